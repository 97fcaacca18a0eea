/* PoCL needs a folder to write in, and doesn't say so. Each try is a process of its own, since PoCL starts only once.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fixture.h"
#include "hardships.h"
#include "scratch_folder.h"

static int the_message_names_the_folder(const char *home) {
    gpucore_kernel *kernel = NULL;
    setenv("HOME", home, 1);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("POCL_CACHE_DIR");
    unsetenv("POCL_KERNEL_CACHE");
    give_up_root();
    gpucore_status status = gpucore_device_open(&(gpucore_device_options){.cache_dir = ""}, &device);
    if (status == GPUCORE_OK) status = gpucore_kernel_create(device, "__global__ void k() {}", "k", NULL, &kernel);
    const char *message = gpucore_last_error();
    fprintf(stderr, "%s\n", message);
    return status != GPUCORE_OK && strstr(message, home) && strstr(message, "POCL_CACHE_DIR") &&
           !strstr(message, "install");
}

static void whether_or_not_the_folder_exists(void **state) {
    const char *const steps[] = {"", "/.cache", "/.cache/pocl", "/.cache/pocl/kcache"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        char path[512];
        snprintf(path, sizeof path, "%s%s", (const char *)*state, steps[i]);
        mkdir(path, 0);
        assert_int_equal(chmod(path, 0555), 0);
        int succeeds = child_succeeds(start_child(the_message_names_the_folder, *state));
        assert_int_equal(chmod(path, 0755), 0);
        assert_true(succeeds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {test_in_folder(whether_or_not_the_folder_exists)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
