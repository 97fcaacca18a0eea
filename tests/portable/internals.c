/* With no argument, checks what the library asks of the system, and the translator. With one, runs every operation's
 * proof on the default device. */
#include <stdio.h>
#include <string.h>

#include "gpucore.h"

enum { EXIT_SKIPPED = 77 };

static int failures;

static void expect(int holds, const char *what) {
    printf("%s: %s\n", what, holds ? "ok" : gpucore_last_error());
    fflush(stdout);
    failures += !holds;
}

static void each_backend_has_a_device_or_a_reason(void) {
    for (int number = 0; number < GPUCORE_BACKEND_COUNT; number++) {
        const char *name = gpucore_backend_name(number);
        gpucore_device_list *list = NULL;
        const int is_listed = gpucore_device_list_create(name, &list) == GPUCORE_OK;
        expect(is_listed && (gpucore_device_list_count(list) || *gpucore_device_list_problem(list, name)), name);
        gpucore_device_list_destroy(list);
    }
}

static void the_cache_keeps_bytes(void) {
    const gpucore_logger logger = gpucore_logger_for(NULL, NULL);
    const char bytes[] = "line\r\nline\n\x1a";
    gpucore_text key = {NULL, 0, 0, 0}, value = {NULL, 0, 0, 0};
    gpucore_cache cache;
    gpucore_cache_open(&cache, "a cache", "", &logger);
    gpucore_text_format(&key, "%llu", (unsigned long long)gpucore_microseconds());
    gpucore_cache_store(&cache, &key, bytes, sizeof bytes);
    expect(gpucore_cache_load(&cache, &key, &value) && value.length == sizeof bytes &&
               memcmp(value.data, bytes, sizeof bytes) == 0,
           "the cache");
    gpucore_cache_close(&cache);
    gpucore_text_free(&key);
    gpucore_text_free(&value);
}

/* An error leaves the translator by longjmp. */
static void kernels_are_translated_or_refused(void) {
    for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_SPIRV; target++) {
        gpucore_lang_request request;
        gpucore_lang_program program;
        memset(&request, 0, sizeof request);
        request.device.target = (gpucore_lang_target)target;
        request.device.push_constant_bytes = 128;
        request.entry = "k";
        request.source =
            "static_assert(sizeof(long long) == 8 && (1ll << 40) / 3 == 366503875925 && 0.1f != 0.1, \"\");\n"
            "__global__ void k(float *x, int n) { if (threadIdx.x < n) x[threadIdx.x] = expf(x[0]); }";
        const int is_translated = gpucore_lang_translate(&request, &program) == GPUCORE_OK;
        expect(is_translated && program.parameter_count == 2, "a kernel");
        if (is_translated) gpucore_lang_program_free(&program);
        request.source = "__global__ void k(int *x) {\n    *x = y;\n}\n";
        expect(gpucore_lang_translate(&request, &program) == GPUCORE_ERROR_COMPILE &&
                   strstr(gpucore_last_error(), ":2:10: "),
               "a wrong kernel");
    }
}

static void prove(gpucore_device *device, gpucore_prover prover, const char *name) {
    gpucore_proof proof;
    memset(&proof, 0, sizeof proof);
    proof.type = GPUCORE_F32;
    gpucore_proof_run(device, prover, &proof);
    expect(proof.status == GPUCORE_OK, name);
}

static int prove_operations(void) {
    gpucore_device *device = NULL;
    const gpucore_status status = gpucore_device_open(NULL, &device);
    expect(status == GPUCORE_OK, "the device");
    if (status != GPUCORE_OK) return status == GPUCORE_ERROR_NO_DEVICE ? EXIT_SKIPPED : 1;
#define PROVE(name) prove(device, gpucore_##name##_proof, #name);
    GPUCORE_FOR_EACH_PROOF(PROVE)
    gpucore_device_close(device);
    return failures != 0;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) return prove_operations();
    each_backend_has_a_device_or_a_reason();
    the_cache_keeps_bytes();
    kernels_are_translated_or_refused();
    return failures != 0;
}
