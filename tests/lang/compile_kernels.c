/* Compiles the conformance kernels for GPUs that need not be here: `compile_kernels FOLDER sm_80|gfx942|...`. */
#include <stdio.h>

#include "tests/templates/compile_once.h"
#include "translating.h"

enum { SKIPPED = 77 };

static const char *folder, *architecture;

static gpucore_status compile(const char *text) {
    gpucore_text binary = {0};
    gpucore_status status = compile_once(architecture, text, &binary);
    gpucore_text_free(&binary);
    return status;
}

static gpucore_text read_kernels(const char *name) {
    gpucore_path path;
    gpucore_text text = {0};
    gpucore_path_format(&path, "%s/%s", folder, name);
    assert_true(gpucore_file_read(path.text, &text));
    return text;
}

typedef struct job {
    gpucore_lang_request request;
    int entries, compiled;
} job;

static void compile_entry(void *context, const char *entry) {
    job *job = context;
    gpucore_lang_program program;
    job->request.entry = entry;
    job->entries++;
    if (gpucore_lang_translate(&job->request, &program) == GPUCORE_OK && compile(program.text) == GPUCORE_OK)
        job->compiled++;
    else
        print_error("%s: %s\n", entry, gpucore_last_error());
    gpucore_lang_program_free(&program);
}

static void every_kernel_compiles(void **state) {
    (void)state;
    static const char *const files[] = {"c.cu",     "cpp.cu",      "classes.cu", "overloads.cu",  "threads.cu",
                                        "maths.cu", "rounding.cu", "faults.cu",  "regressions.cu"};
    gpucore_text expect = read_kernels("expect.cuh");
    const gpucore_header headers[] = {{"expect.cuh", expect.data}, {NULL, NULL}};
    for (size_t i = 0; i < GPUCORE_COUNT(files); i++) {
        gpucore_text source = read_kernels(files[i]);
        job job = {request_for(architecture[0] == 's' ? GPUCORE_LANG_CUDA : GPUCORE_LANG_HIP, source.data), 0, 0};
        if (architecture[0] == 's') gpucore_lang_device_set_driver(&job.request.device, GPUCORE_LANG_DRIVER_NVIDIA, 0);
        job.request.options.headers = headers;
        job.request.options.file_name = files[i];
        assert_int_equal(gpucore_lang_visit_entries(&job.request, compile_entry, &job), GPUCORE_OK);
        assert_true(job.entries > 0);
        assert_int_equal(job.compiled, job.entries);
        gpucore_text_free(&source);
    }
    gpucore_text_free(&expect);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    folder = argv[1];
    architecture = argv[2];
    if (compile("extern \"C\" __global__ void k() {}") == GPUCORE_ERROR_NO_DEVICE) {
        printf("skipped: %s\n", gpucore_last_error());
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_compiles)};
    return cmocka_run_group_tests_name(architecture, tests, NULL, NULL);
}
