/* `gpucore check` and `gpucore translate`: the front end, with no device. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GPUCORE_SEPARATE_SOURCES /* for the front end's types, which gpucore.h keeps to its implementation */
#include "bench/selection.h"
#include "bench/support.h"
#include "src/lang/lang.h"
#include "tools/commands.h"

extern const gpucore_lang_calls gpucore_front_end; /* in tools/implementation.c */

typedef struct job {
    const char *command, *path, *entry, *target;
    word_list defines, folders;
    bool wants_lines;
    char *source;
    gpucore_lang_request request;
    int entry_count, failures;
    char *first_entry;
} job;

static const char *const target_names[] = {"cuda", "hip", "opencl", "spirv"}; /* as gpucore_lang_target */

static int complain(const job *job, int exit_status) {
    fprintf(stderr, "gpucore %s: %s\n", job->command, last_failure());
    return exit_status;
}

/* ---- The command line ---- */

enum { NO_OPTION = 1 }; /* getopt_long's letter for any other argument */

static bool apply_option(void *context, int letter, const char *value, const char *spelling) {
    job *job = context;
    switch (letter) {
    case NO_OPTION:
        if (job->path) return failure("one file at a time, so not also %s", value);
        job->path = value;
        return true;
    case 'D': return add_word(&job->defines, value);
    case 'I': return add_word(&job->folders, value);
    case 'e': job->entry = value; return true;
    case 'l': job->wants_lines = true; return true;
    case 't': job->target = value; return true;
    case ':': return failure("%s needs a value", spelling);
    default: return failure("there is no option '%s'; --help lists them", spelling);
    }
}

static bool read_arguments(job *job, int argc, char **argv) {
    static const struct option of_translate[] = {{"to", required_argument, NULL, 't'},
                                                 {"lines", no_argument, NULL, 'l'},
                                                 {"entry", required_argument, NULL, 'e'},
                                                 {NULL, 0, NULL, 0}};
    const struct option *known = of_translate + (strcmp(job->command, "check") == 0); /* which takes no --to */
    if (!read_options(argc, argv, "-:D:I:", known, apply_option, job)) return false;
    return job->path || failure("which file? --help shows how to name it");
}

static bool read_source(job *job) {
    FILE *file = fopen(job->path, "rb");
    size_t capacity = 0;
    ssize_t length = file ? getdelim(&job->source, &capacity, '\0', file) : -1;
    int cause = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    if (cause) return failure("cannot read %s: %s", job->path, strerror(cause));
    if (length > 0 && !job->source[length - 1]) return failure("cannot read %s as UTF-8 text", job->path);

    add_word(&job->defines, NULL);
    add_word(&job->folders, NULL);
    job->request.source = length > 0 ? job->source : "";
    job->request.options.file_name = job->path;
    job->request.options.defines = job->defines.items;
    job->request.options.include_folders = job->folders.items;
    job->request.omits_line_directives = !job->wants_lines;
    return true;
}

/* ---- Translating ---- */

/* A device with every capability and no subgroups, which is where the most is left to the front end. */
static gpucore_lang_device capable_device(gpucore_lang_target target) {
    gpucore_lang_device device = {.target = target, .push_constant_bytes = 128, .preserves_nan = 1};
    device.capabilities = GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS | GPUCORE_CAPABILITY_ATOMICS_64 |
                          GPUCORE_CAPABILITY_PRINTF;
    if (target == GPUCORE_LANG_CUDA) gpucore_front_end.set_driver(&device, GPUCORE_LANG_DRIVER_NVIDIA, 0);
    return device;
}

static int report_error(void) {
    fprintf(stderr, "%s\n", gpucore_last_error());
    return EXIT_FAILURE;
}

static void print_verdict(const char *entry, unsigned needs) {
    static const char *const names[] = {"f64", "f64 maths", "64-bit atomics", "printf"}; /* as gpucore_capability */
    printf("%s: ok", entry);
    const char *separator = ", on a device with ";
    for (size_t bit = 0; bit < COUNT_OF(names); bit++) {
        if (!(needs >> bit & 1)) continue;
        printf("%s%s", separator, names[bit]);
        separator = ", ";
    }
    printf("\n");
}

static void check_entry(void *context, const char *entry) {
    job *job = context;
    gpucore_lang_request request = job->request;
    request.entry = entry;
    job->entry_count++;
    unsigned needs = 0;
    for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_SPIRV; target++) {
        gpucore_lang_program program;
        request.device = capable_device((gpucore_lang_target)target);

        if (gpucore_front_end.translate(&request, &program) != GPUCORE_OK) {
            printf("%s: refused\n", entry);
            fflush(stdout);
            job->failures += report_error();
            return;
        }
        needs |= program.capabilities;
        gpucore_front_end.program_free(&program);
    }
    print_verdict(entry, needs);
}

static void note_entry(void *context, const char *entry) {
    job *job = context;
    if (job->entry_count++ == 0)
        job->first_entry = memcpy(resize(NULL, strlen(entry) + 1, 1), entry, strlen(entry) + 1);
    if (job->entry_count == 2)
        fprintf(stderr, "gpucore translate: choose a kernel with --entry:\n  %s\n", job->first_entry);
    if (job->entry_count >= 2) fprintf(stderr, "  %s\n", entry);
}

static int visit_entries(job *job, gpucore_lang_entry_visitor visit) {
    if (job->entry)
        visit(job, job->entry);
    else if (gpucore_front_end.visit_entries(&job->request, visit, job) != GPUCORE_OK)
        return report_error();
    if (!job->entry_count) fprintf(stderr, "%s: error: the source has no __global__ function\n", job->path);
    return job->entry_count && !job->failures ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int check(job *job) { return visit_entries(job, check_entry); }

static int translate(job *job) {
    size_t target = 0;
    while (job->target && target < COUNT_OF(target_names) && strcmp(job->target, target_names[target]) != 0) target++;
    if (!job->target || target == COUNT_OF(target_names)) {
        failure("--to must be cuda, hip, opencl or spirv");
        return complain(job, EXIT_USAGE);
    }
    if (target == GPUCORE_LANG_SPIRV && isatty(STDOUT_FILENO)) {
        failure("SPIR-V is binary; send it to a file, or pipe it to spirv-dis");
        return complain(job, EXIT_USAGE);
    }
    if (visit_entries(job, note_entry) != EXIT_SUCCESS) return EXIT_FAILURE;
    if (job->entry_count > 1) return EXIT_USAGE;

    gpucore_lang_program program;
    job->request.entry = job->first_entry;
    job->request.device = capable_device((gpucore_lang_target)target);
    if (gpucore_front_end.translate(&job->request, &program) != GPUCORE_OK) return report_error();
    bool is_written = fwrite(program.text, 1, program.text_bytes, stdout) == program.text_bytes && fflush(stdout) == 0;
    if (!is_written) failure("cannot write the translation: %s", strerror(errno));
    gpucore_front_end.program_free(&program);
    return is_written ? EXIT_SUCCESS : complain(job, EXIT_FAILURE);
}

static int run_job(int argc, char **argv, int (*work)(job *)) {
    job job = {.command = argv[0]};
    int status = !read_arguments(&job, argc, argv) ? complain(&job, EXIT_USAGE)
                 : !read_source(&job)              ? complain(&job, EXIT_FAILURE)
                                                   : work(&job);
    free(job.defines.items);
    free(job.folders.items);
    free(job.source);
    free(job.first_entry);
    return status;
}

int run_check(int argc, char **argv) { return run_job(argc, argv, check); }
int run_translate(int argc, char **argv) { return run_job(argc, argv, translate); }
