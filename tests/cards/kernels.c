/* Calls the operations as if on a card that is absent, and keeps the kernels that they launch. cards.py runs it:
 *
 *   kernels FOLDER LIST FILTER CONFIG vulkan|metal
 *   kernels FOLDER LIST FILTER CONFIG cuda|hip|opencl TARGET UNITS SHARED_KIB [SUBGROUP_SIZE EXTENSIONS]
 *
 * Under Vulkan the driver is the card's own, on a shim; `metal` adds MoltenVK's matrices, and builds nothing. For the
 * others any OpenCL device is opened, and described anew. Each launch prints a line of tab-separated fields. Unless
 * FOLDER has a HASH.json for its kernel, it gets HASH.source and HASH.output: hiprtc's or NVRTC's code, or what a
 * Vulkan driver printed. Intel's compiler is left to cards.py. */
#define _POSIX_C_SOURCE 200809L
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../templates/examples.h"
#include "operations.h"

gpucore_device *device;
gpucore_queue *queue;
const char *forced_config;

static const char *folder, *target, *running;
static int is_for_metal;
static gpucore_backend driver;

static void must(gpucore_status status, const char *what) {
    if (status == GPUCORE_OK) return;
    fprintf(stderr, "%s: %s\n", what, gpucore_last_error());
    exit(status == GPUCORE_ERROR_NO_DEVICE ? 77 : 1);
}

/* ---- Keeping kernels ---- */

typedef struct kept_kernel {
    const gpucore_kernel_source *source;
    unsigned long long hash;
    char options[GPUCORE_CL_OPTIONS_CAPACITY];
} kept_kernel;

static gpucore_path path_of(const kept_kernel *kernel, const char *extension) {
    gpucore_path path;
    gpucore_path_format(&path, "%s/%016llx.%s", folder, kernel->hash, extension);
    return path;
}

static void write_file(gpucore_path path, const void *data, size_t size) {
    FILE *file = fopen(path.text, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0) abort();
}

/* Takes over the descriptors. */
static void print_to(int output, int errors) {
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    close(output);
    close(errors);
}

static gpucore_status build_pipeline(const kept_kernel *kernel) {
    gpucore_loaded_kernel loaded = {0};
    int output = dup(STDOUT_FILENO), errors = dup(STDERR_FILENO);
    int log = open(path_of(kernel, "output").text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    print_to(log, dup(log));
    gpucore_status status = driver.compile_kernel(device->handle, kernel->source, NULL, &loaded);
    print_to(output, errors);
    return status;
}

static gpucore_status build(const kept_kernel *kernel) {
    const char *text = kernel->source->program.text;
    gpucore_lang_target language = device->adapter->traits.language.target;
    write_file(path_of(kernel, "source"), text, kernel->source->text_bytes);
    if (!target) return is_for_metal ? GPUCORE_OK : build_pipeline(kernel);
    if (language == GPUCORE_LANG_OPENCL) return GPUCORE_OK;
    gpucore_text code = {0};
    GPUCORE_TRY((language == GPUCORE_LANG_HIP ? gpucore_hip_compile : gpucore_cuda_compile)(target, text, &code));
    write_file(path_of(kernel, "output"), code.data, code.length);
    gpucore_text_free(&code);
    return GPUCORE_OK;
}

/* The size of the line or instruction at the start of the text, and whether it only gives a place in the source. */
static size_t next_piece(const char *text, size_t left, int *is_place) {
    enum { OP_LINE = 8 };
    if (target) {
        const char *newline = memchr(text, '\n', left);
        *is_place = strncmp(text, "#line ", 6) == 0;
        return newline ? (size_t)(newline + 1 - text) : left;
    }
    uint32_t word;
    memcpy(&word, text, sizeof word);
    *is_place = (word & 0xffff) == OP_LINE;
    return (word >> 16) * sizeof word;
}

/* Places change with any edit above them, and change no code. */
static unsigned long long hash_of(const gpucore_kernel_source *source, const char *options) {
    const size_t spirv_header_bytes = 20;
    uint64_t hash = gpucore_hash(source->fixed_shared_bytes, options, strlen(options));
    for (size_t at = target ? 0 : spirv_header_bytes, size = 0; at < source->text_bytes; at += size) {
        int is_place = 0;
        size = next_piece(source->program.text + at, source->text_bytes - at, &is_place);
        if (!is_place) hash = gpucore_hash(hash, source->program.text + at, size);
    }
    return hash;
}

static gpucore_status keep_kernel(void *handle, const gpucore_kernel_source *source, gpucore_text *binary,
                                  gpucore_loaded_kernel *loaded) {
    (void)binary;
    kept_kernel *kernel = loaded->handle = calloc(1, sizeof *kernel);
    if (!kernel) abort();
    kernel->source = source;
    if (device->adapter->traits.language.target == GPUCORE_LANG_OPENCL)
        gpucore_cl_write_options(handle, source, kernel->options);
    kernel->hash = hash_of(source, kernel->options);
    /* Or the library would go on to its second choice. */
    if (access(path_of(kernel, "json").text, F_OK) != 0) must(build(kernel), running);
    return GPUCORE_OK;
}

static void print_kernel(const kept_kernel *kernel) {
    const gpucore_kernel_source *source = kernel->source;
    printf("kernel\t%016llx\t%s\t%d\t%zu\t%s\n", kernel->hash, source->file_name, source->fixed_threads,
           source->fixed_shared_bytes, kernel->options);
}

/* ---- A backend that does nothing else ---- */

static gpucore_status print_launch(void *handle, void *kernel, const gpucore_dispatch *dispatch) {
    (void)handle, (void)dispatch;
    print_kernel(kernel);
    return GPUCORE_OK;
}

static gpucore_status pretend_memory(void *handle, gpucore_memory *memory) {
    static uint64_t count;
    (void)handle;
    memory->address = ++count << 36;
    memory->handle = calloc(1, 1);
    return GPUCORE_OK;
}

static void keep_memory(void *handle, const gpucore_memory *memory) { (void)handle, (void)memory; }
static void keep_built(void *handle, void *kernel) { (void)handle, (void)kernel; }

static gpucore_status skip_upload(void *handle, const gpucore_memory *to, size_t at, const void *data, size_t size) {
    (void)handle, (void)to, (void)at, (void)data, (void)size;
    return GPUCORE_OK;
}

static gpucore_status skip_copy(void *handle, const gpucore_row_copy *copy) {
    (void)handle, (void)copy;
    return GPUCORE_OK;
}

static gpucore_status skip_fill(void *handle, const gpucore_memory *to, size_t at, size_t size, uint32_t word) {
    (void)handle, (void)to, (void)at, (void)size, (void)word;
    return GPUCORE_OK;
}

static void replace_backend(void) {
    driver = device->backend;
    device->backend.compile_kernel = keep_kernel;
    device->backend.destroy_kernel = keep_built;
    device->backend.launch = print_launch;
    device->backend.create_memory = pretend_memory;
    device->backend.destroy_memory = keep_memory;
    device->backend.upload = skip_upload;
    device->backend.copy = skip_copy;
    device->backend.fill = skip_fill;
    device->adapter->info.max_buffer_bytes = device->adapter->info.memory_bytes = (uint64_t)1 << 36;
    device->adapter->traits.runs_nothing = 1;
}

/* ---- Cards that no driver here describes ---- */

static size_t intel_subgroup_size;

static int32_t answer_as_intel(gpucore_cl_device_id id, uint32_t property, size_t capacity, void *to, size_t *size) {
    (void)id, (void)capacity;
    if (property != GPUCORE_CL_DEVICE_SUB_GROUP_SIZES_INTEL) return GPUCORE_CL_INVALID_VALUE;
    if (to) memcpy(to, &intel_subgroup_size, sizeof intel_subgroup_size);
    if (size) *size = sizeof intel_subgroup_size;
    return 0;
}

static void describe_intel(gpucore_adapter *adapter, char **words) {
    gpucore_cl_api api = {.clGetDeviceInfo = answer_as_intel};
    gpucore_cl_query query = {.api = &api};
    intel_subgroup_size = strtoul(words[0], NULL, 10);
    snprintf(adapter->vendor, sizeof adapter->vendor, "Intel(R) Corporation");
    snprintf(adapter->driver, sizeof adapter->driver, "Intel(R) OpenCL Graphics");
    adapter->info.max_threads = 512;
    gpucore_cl_describe_features(&query, words[1], adapter);
}

static void describe_nvidia(gpucore_adapter *adapter) {
    gpucore_device_traits *traits = &adapter->traits;
    snprintf(adapter->vendor, sizeof adapter->vendor, "NVIDIA");
    traits->language.target = GPUCORE_LANG_CUDA;
    gpucore_lang_device_set_driver(&traits->language, GPUCORE_LANG_DRIVER_NVIDIA, 0);
    traits->ptx_level = (int)strtol(target + strlen("sm_"), NULL, 10);
    traits->copies_words = traits->ptx_level >= 80;
    traits->has_clusters = traits->ptx_level >= 90;
    traits->wave_size = 32;
    gpucore_find_dot_products(traits);
}

static void describe_amd(gpucore_adapter *adapter) {
    gpucore_device_traits *traits = &adapter->traits;
    snprintf(adapter->vendor, sizeof adapter->vendor, "AMD");
    snprintf(traits->amd_target, sizeof traits->amd_target, "%s", target);
    traits->language.target = GPUCORE_LANG_HIP;
    traits->wave_size = strncmp(target, "gfx9", 4) == 0 ? 64 : 32;
    gpucore_find_dot_products(traits);
}

static void describe_card(const char *backend, char **words) {
    gpucore_adapter *adapter = device->adapter;
    gpucore_device_info *info = &adapter->info;
    target = words[0];
    memset(&adapter->traits, 0, sizeof adapter->traits);
    snprintf(adapter->name, sizeof adapter->name, "%s", target);
    snprintf(adapter->driver, sizeof adapter->driver, "none");
    adapter->stack_bytes = 0;
    info->kind = GPUCORE_DEVICE_DISCRETE;
    info->max_threads = 1024;
    info->compute_units = (int)strtol(words[1], NULL, 10);
    info->max_shared_bytes = adapter->traits.shared_bytes = strtoul(words[2], NULL, 10) << 10;
    info->capabilities = GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS | GPUCORE_CAPABILITY_ATOMICS_64;
    if (strcmp(backend, "opencl") == 0) describe_intel(adapter, words + 3);
    if (strcmp(backend, "cuda") == 0) describe_nvidia(adapter);
    if (strcmp(backend, "hip") == 0) describe_amd(adapter);
    adapter->traits.language.capabilities = info->capabilities;
}

/* ---- Running ---- */

static void run_operations(const operation *each, const char *filter) {
    for (; each->name; each++) {
        int lacks_type = each->type == GPUCORE_F64 && !(device->adapter->info.capabilities & GPUCORE_CAPABILITY_F64);
        if (lacks_type || fnmatch(filter, each->name, 0) != 0) continue;
        running = each->name;
        must(each->run(each), running);
        printf("operation\t%s\t%s\n", running, gpucore_queue_last_plan(queue).config);
    }
}

static int is_built(const char *path) {
    for (const gpucore_owned *each = device->kernels; each; each = each->next)
        if (strcmp(((const gpucore_kernel_object *)each)->source.file_name, path) == 0) return 1;
    return 0;
}

/* So a new template joins in by itself, until operations.c has a call for it. */
static void build_examples(const char *filter) {
    for (const gpucore_embedded_file *file = gpucore_kernel_files(); file->path; file++) {
        example_step example;
        if (fnmatch("*.cu", file->path, 0) != 0 || fnmatch(filter, file->path, 0) != 0 || is_built(file->path))
            continue;
        if (!example_of(file, 0, &example)) {
            printf("missing\t%s\n", file->path);
            continue;
        }
        gpucore_arena arena = {0};
        gpucore_lang_request request;
        gpucore_kernel *kernel = NULL;
        running = file->path;
        must(gpucore_instance_request(&example.step.instance, &arena, &request), running);
        must(gpucore_builtin_build(device, running, strlen(running), &request, &kernel), running);
        print_kernel(gpucore_kernel_behind(kernel)->handle);
        printf("operation\t%s\t\n", running);
        gpucore_arena_free(&arena);
    }
}

int main(int argc, char **argv) {
    if (argc < 6) return 2;
    const char *list = argv[2], *filter = argv[3], *backend = argv[5];
    is_for_metal = strcmp(backend, "metal") == 0;
    int is_vulkan = is_for_metal || strcmp(backend, "vulkan") == 0;
    folder = argv[1];
    forced_config = argv[4][0] ? argv[4] : NULL;
    must(gpucore_device_open(&(gpucore_device_options){.which = is_vulkan ? "vulkan" : "opencl", .tuning_file = ""},
                             &device),
         "opening a device");
    if (!is_vulkan) describe_card(backend, argv + 6);
    if (is_for_metal) device->adapter->traits.f16.subgroup = (gpucore_matrix_shape){8, 8, 8};
    replace_backend();
    must(gpucore_queue_create(device, &queue), "making a queue");
    run_operations(main_products, filter);
    if (strcmp(list, "products") != 0) run_operations(usual_operations, filter);
    if (strcmp(list, "all") == 0) run_operations(further_operations, filter);
    if (strcmp(list, "products") != 0) build_examples(filter);
    fflush(stdout);
    _exit(0); /* the driver must not meet the pretended memory */
}
