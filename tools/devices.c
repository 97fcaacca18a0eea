/* `gpucore devices`: exits 0 if it found one. */
#include <stdio.h>
#include <stdlib.h>

#include "gpucore.h"
#include "tools/commands.h"

static void print_size(const char *label, uint64_t bytes) {
    const char *units[] = {"B", "KiB", "MiB", "GiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; amount >= 1024 && unit < 3; unit++) amount /= 1024;
    if (bytes) printf("    %-16s%.*f %s\n", label, amount == (int)amount ? 0 : 1, amount, units[unit]);
}

static void print_capabilities(unsigned capabilities) {
    const struct {
        gpucore_capability bit;
        const char *name;
    } known[] = {{GPUCORE_CAPABILITY_F64, "f64"},
                 {GPUCORE_CAPABILITY_F64_MATHS, "f64 maths"},
                 {GPUCORE_CAPABILITY_ATOMICS_64, "64-bit atomics"},
                 {GPUCORE_CAPABILITY_PRINTF, "printf"},
                 {GPUCORE_CAPABILITY_MATRIX_F16, "f16 matrix units"},
                 {GPUCORE_CAPABILITY_MATRIX_BF16, "bf16 matrix units"}};
    printf("    %-16s%s", "capabilities", capabilities ? "" : "none");
    const char *separator = "";
    for (size_t i = 0; i < sizeof known / sizeof known[0]; i++) {
        if (!(capabilities & known[i].bit)) continue;
        printf("%s%s", separator, known[i].name);
        separator = ", ";
    }
    printf("\n");
}

static void print_device(const gpucore_device_info *info) {
    const char *kinds[] = {[GPUCORE_DEVICE_DISCRETE] = "discrete GPU",
                           [GPUCORE_DEVICE_INTEGRATED] = "integrated GPU",
                           [GPUCORE_DEVICE_CPU] = "CPU"};
    printf("%s:#%d  %s\n", info->backend, info->index, info->name);
    printf("    %-16s%s (%s)\n", "kind", kinds[info->kind], info->vendor);
    printf("    %-16s%s\n", "driver", info->driver);
    if (info->pci_address[0]) printf("    %-16s%s\n", "PCI address", info->pci_address);
    if (info->compute_units) printf("    %-16s%d\n", "compute units", info->compute_units);
    print_size("memory", info->memory_bytes);
    print_size("largest buffer", info->max_buffer_bytes);
    print_size("cache", info->cache_bytes);
    print_size("shared memory", info->max_shared_bytes);
    printf("    %-16s%d threads\n", "largest block", info->max_threads);
    print_capabilities(info->capabilities);
}

static int list_backend(const char *backend) {
    gpucore_device_list *list = NULL;
    gpucore_status status = gpucore_device_list_create(backend, &list);
    if (status != GPUCORE_OK) {
        fprintf(stderr, "gpucore devices: %s\n", gpucore_last_error());
        return status == GPUCORE_ERROR_INVALID ? EXIT_USAGE : EXIT_FAILURE;
    }
    size_t count = gpucore_device_list_count(list);
    for (size_t i = 0; i < count; i++) print_device(gpucore_device_list_get(list, i));
    if (!count) printf("%s: no device\n    %s\n", backend, gpucore_device_list_problem(list, backend));
    fflush(stdout); /* so that it survives a later driver's crash */
    gpucore_device_list_destroy(list);
    return count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_devices(int argc, char **argv) {
    if (argc > 2) {
        fprintf(stderr, "gpucore devices: give one backend, or none\n");
        return EXIT_USAGE;
    }
    if (argc == 2) return list_backend(argv[1]);

    const char *backends[] = {"cuda", "hip", "opencl", "vulkan"};
    int status = EXIT_FAILURE;
    for (size_t i = 0; i < sizeof backends / sizeof backends[0]; i++)
        if (list_backend(backends[i]) == EXIT_SUCCESS) status = EXIT_SUCCESS;
    return status;
}
