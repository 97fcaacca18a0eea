/* Times the front end alone, with no device: on ordinary kernels of growing size, and on sources past its limits.
 * Exits with 1 if a target is missed. Times are the processor's, so other programs disturb them little. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "gpucore.h"
#include "sources.h"

enum { ROUNDS = 15, SMALL_LINES = 1000, LARGE_LINES = 10000 };
static const double most_small_ms = 10, most_growth = 13, most_refusal_ms = 1000, most_refusal_mb = 256;

static const char *const target_names[] = {"cuda", "hip", "opencl", "spirv"};

static double processor_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static gpucore_status translate(const char *source, gpucore_lang_target target, double *ms) {
    const gpucore_header headers[] = {{"self.h", source}, {NULL, NULL}};
    gpucore_lang_request request = {.source = source, .entry = "kernel", .options.headers = headers};
    request.device = (gpucore_lang_device){.target = target, .push_constant_bytes = 128};
    gpucore_lang_program program;
#ifdef __GLIBC__
    malloc_trim(0); /* or small sources alone would find their memory already mapped */
#endif
    double start = processor_ms();
    gpucore_status status = gpucore_lang_translate(&request, &program);
    if (status == GPUCORE_OK) gpucore_lang_program_free(&program);
    *ms = processor_ms() - start;
    return status;
}

static double best_ms(const source_recipe *recipe, int lines, gpucore_lang_target target) {
    char *source = make_source(recipe, lines);
    double best = 0, ms;
    for (int round = 0; round < ROUNDS; round++) {
        if (translate(source, target, &ms) != GPUCORE_OK) {
            fprintf(stderr, "%s\n", gpucore_last_error());
            exit(EXIT_FAILURE);
        }
        if (round == 0 || ms < best) best = ms;
    }
    free(source);
    return best;
}

static int time_kernel(const source_recipe *recipe, gpucore_lang_target target) {
    double small = best_ms(recipe, SMALL_LINES, target), large = best_ms(recipe, LARGE_LINES, target);
    int is_met = small < most_small_ms && large / small < most_growth;
    printf("%-20s %-7s %11.1f %12.1f %7.1f%s\n", recipe->name, target_names[target], small, large, large / small,
           is_met ? "" : "  MISSED");
    return is_met;
}

/* For SPIR-V, which has the most passes. The peak memory is the whole process's, with the source. */
static int time_refusal(const source_recipe *recipe) {
    char *source = make_source(recipe, 0);
    double ms;
    int is_refused = translate(source, GPUCORE_LANG_SPIRV, &ms) == GPUCORE_ERROR_COMPILE;
    free(source);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    double mb = (double)usage.ru_maxrss / 1024;

    const char *message = is_refused ? strstr(gpucore_last_error(), "error: ") + strlen("error: ") : "accepted";
    int is_met = is_refused && ms < most_refusal_ms && mb < most_refusal_mb;
    printf("%-24s %5.0f %5.0f  %.*s%s\n", recipe->name, ms, mb, (int)strcspn(message, ";:\n"), message,
           is_met ? "" : "  MISSED");
    return is_met;
}

/* A process's peak memory never falls, so each refusal gets a new one. */
static int time_refusal_apart(const source_recipe *recipe) {
    pid_t child = fork();
    if (child == 0) exit(time_refusal(recipe) ? EXIT_SUCCESS : EXIT_FAILURE);
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) {
        printf("%-24s crashed  MISSED\n", recipe->name);
        return 0;
    }
    return WEXITSTATUS(status) == EXIT_SUCCESS;
}

int main(void) {
    int misses = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%-24s %5s %5s  %s\n", "past a limit", "ms", "MB", "refusal");
    for (const source_recipe *recipe = excessive_sources; recipe->name; recipe++) misses += !time_refusal_apart(recipe);

    printf("\n%-20s %-7s %11s %12s %7s\n", "ms to translate", "target", "1,000 lines", "10,000 lines", "growth");
    for (const source_recipe *recipe = ordinary_sources; recipe->name; recipe++)
        for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_SPIRV; target++)
            misses += !time_kernel(recipe, (gpucore_lang_target)target);
    return misses ? EXIT_FAILURE : EXIT_SUCCESS;
}
