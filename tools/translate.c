/* `gpucore check` and `gpucore translate`: the front end, with no device. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef GPUCORE_EXTERN /* the front end is internal, so this file has its own copy */
#include "gpucore.h"
#include "tools/commands.h"

enum { MAX_ITEMS = 1024 };

typedef struct job {
    const char *command, *path, *entry, *target;
    const char *defines[MAX_ITEMS + 1], *folders[MAX_ITEMS + 1];
    gpucore_header headers[MAX_ITEMS + 1];
    int define_count, folder_count, header_count;
    int wants_lines;
    gpucore_arena texts;
    gpucore_lang_request request;
    int entry_count, failures;
    const char *first_entry;
} job;

static const char *const target_names[] = {"cuda", "hip", "opencl", "glsl"}; /* as gpucore_lang_target */

/* ---- The command line ---- */

static int usage_error(const job *job, const char *problem, const char *word) {
    fprintf(stderr, "gpucore %s: %s%s; see gpucore %s --help\n", job->command, problem, word, job->command);
    return EXIT_USAGE;
}

/* Where the option's value goes, or NULL for an unknown option. `*length` is the length of its name. */
static const char **option_slot(job *job, const char *word, size_t *length) {
    int translates = strcmp(job->command, "translate") == 0;
    *length = word[1] == '-' ? strcspn(word, "=") : 2;
    if (word[1] == 'D') return &job->defines[job->define_count++];
    if (word[1] == 'I') return &job->folders[job->folder_count++];
    if (*length == 7 && strncmp(word, "--entry", 7) == 0) return &job->entry;
    return translates && *length == 4 && strncmp(word, "--to", 4) == 0 ? &job->target : NULL;
}

static int read_arguments(job *job, int argc, char **argv) {
    job->command = argv[0];
    if (argc > MAX_ITEMS) return usage_error(job, "too many arguments", "");
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        if (word[0] != '-' || !word[1]) {
            if (job->path) return usage_error(job, "one file at a time, so not also ", word);
            job->path = word;
        } else if (strcmp(word, "--lines") == 0) {
            job->wants_lines = 1;
        } else {
            size_t length;
            const char **slot = option_slot(job, word, &length);
            if (!slot) return usage_error(job, "there is no option ", word);
            *slot = word[length] ? word + length + (word[1] == '-') : argv[++i];
            if (!*slot) return usage_error(job, "a value must follow ", word);
        }
    }
    return job->path ? EXIT_SUCCESS : usage_error(job, "which file?", "");
}

/* ---- Files ---- */

/* NULL if it cannot be read, or is not text. */
static const char *read_text(job *job, const char *path) {
    gpucore_text text = {0};
    const char *copy = NULL;
    if (gpucore_file_read(path, &text) && (!text.length || strlen(text.data) == text.length))
        copy = gpucore_arena_copy(&job->texts, text.data, text.length);
    gpucore_text_free(&text);
    return copy;
}

static void load_includes(job *job, const char *path, const char *text);

/* Looks beside the including file, then in the -I folders. A header found nowhere is left to the front end. */
static void load_header(job *job, const char *includer, const char *name) {
    for (int i = 0; i < job->header_count; i++)
        if (strcmp(job->headers[i].name, name) == 0) return;
    const char *slash = strrchr(includer, '/');
    for (int i = -1; i < job->folder_count && job->header_count < MAX_ITEMS; i++) {
        gpucore_path path;
        if (i >= 0)
            gpucore_path_format(&path, "%s/%s", job->folders[i], name);
        else
            gpucore_path_format(&path, "%.*s%s", slash && name[0] != '/' ? (int)(slash - includer + 1) : 0, includer,
                                name);
        const char *text = read_text(job, path.text);
        if (!text) continue;
        job->headers[job->header_count++] = (gpucore_header){name, text};
        load_includes(job, path.text, text);
        return;
    }
}

static void load_includes(job *job, const char *path, const char *text) {
    for (const char *at = strchr(text, '#'); at; at = strchr(at, '#')) {
        at += 1 + strspn(at + 1, " \t");
        if (strncmp(at, "include", 7) != 0) continue;
        at += 7 + strspn(at + 7, " \t");
        if (*at != '"' && *at != '<') continue;
        const char *name = gpucore_arena_copy(&job->texts, at + 1, strcspn(at + 1, "\">\n"));
        if (name) load_header(job, path, name);
    }
}

static int load_source(job *job) {
    job->request.source = read_text(job, job->path);
    if (!job->request.source) {
        fprintf(stderr, "gpucore %s: cannot read %s as text\n", job->command, job->path);
        return EXIT_FAILURE;
    }
    load_includes(job, job->path, job->request.source);
    job->request.options.file_name = job->path;
    job->request.options.defines = job->defines;
    job->request.options.headers = job->headers;
    job->request.omits_line_directives = !job->wants_lines;
    return EXIT_SUCCESS;
}

/* ---- Translating ---- */

/* A device with every capability and no subgroups, which is where the most is left to the front end. */
static gpucore_lang_device capable_device(gpucore_lang_target target) {
    gpucore_lang_device device = {.target = target, .push_constant_bytes = 128, .preserves_nan = 1};
    device.capabilities = GPUCORE_CAPABILITY_F64 | GPUCORE_CAPABILITY_F64_MATHS | GPUCORE_CAPABILITY_ATOMICS_64 |
                          GPUCORE_CAPABILITY_PRINTF;
    if (target == GPUCORE_LANG_CUDA) gpucore_lang_device_set_driver(&device, GPUCORE_LANG_DRIVER_NVIDIA, 0);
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
    for (size_t bit = 0; bit < GPUCORE_COUNT(names); bit++) {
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
    for (int target = GPUCORE_LANG_CUDA; target <= GPUCORE_LANG_GLSL; target++) {
        gpucore_lang_program program;
        request.device = capable_device((gpucore_lang_target)target);

        if (gpucore_lang_translate(&request, &program) != GPUCORE_OK) {
            printf("%s: refused\n", entry);
            fflush(stdout);
            job->failures += report_error();
            return;
        }
        needs |= program.capabilities;
        gpucore_lang_program_free(&program);
    }
    print_verdict(entry, needs);
}

static void note_entry(void *context, const char *entry) {
    job *job = context;
    if (job->entry_count++ == 0) job->first_entry = gpucore_arena_copy(&job->texts, entry, strlen(entry));
    if (job->entry_count == 2)
        fprintf(stderr, "gpucore translate: choose a kernel with --entry:\n  %s\n", job->first_entry);
    if (job->entry_count >= 2) fprintf(stderr, "  %s\n", entry);
}

static int visit_entries(job *job, gpucore_lang_entry_visitor visit) {
    if (job->entry)
        visit(job, job->entry);
    else if (gpucore_lang_visit_entries(&job->request, visit, job) != GPUCORE_OK)
        return report_error();
    if (!job->entry_count) fprintf(stderr, "%s: error: the source has no __global__ function\n", job->path);
    return job->entry_count && !job->failures ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int check(job *job) { return visit_entries(job, check_entry); }

static int translate(job *job) {
    size_t target = 0;
    while (job->target && target < GPUCORE_COUNT(target_names) && strcmp(job->target, target_names[target]) != 0)
        target++;
    if (!job->target || target == GPUCORE_COUNT(target_names))
        return usage_error(job, "--to must be cuda, hip, opencl or glsl", "");
    if (visit_entries(job, note_entry) != EXIT_SUCCESS) return EXIT_FAILURE;
    if (job->entry_count > 1) return EXIT_USAGE;

    gpucore_lang_program program;
    job->request.entry = job->first_entry;
    job->request.device = capable_device((gpucore_lang_target)target);
    if (target == GPUCORE_LANG_GLSL)
        job->request.device.capabilities &= ~(unsigned)(GPUCORE_CAPABILITY_F64_MATHS | GPUCORE_CAPABILITY_PRINTF);
    if (gpucore_lang_translate(&job->request, &program) != GPUCORE_OK) return report_error();
    fputs(program.text, stdout);
    gpucore_lang_program_free(&program);
    return EXIT_SUCCESS;
}

static int run_job(int argc, char **argv, int (*work)(job *)) {
    job job = {0};
    int status = read_arguments(&job, argc, argv);
    if (status == EXIT_SUCCESS) status = load_source(&job);
    if (status == EXIT_SUCCESS) status = work(&job);
    gpucore_arena_free(&job.texts);
    return status;
}

int run_check(int argc, char **argv) { return run_job(argc, argv, check); }
int run_translate(int argc, char **argv) { return run_job(argc, argv, translate); }
