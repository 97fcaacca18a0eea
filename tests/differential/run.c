/* Runs the programs that generate.py wrote on $GPUCORE_DEVICE, and compares their results with the host's.
 *
 *     differential FILE [WORKERS [PROGRAMS_PER_KERNEL]]
 *
 * The workers are processes, since some drivers compile one kernel at a time in each.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpucore.h"

enum { THREADS = 8, INPUTS = 8, SCRATCH_BYTES = 128 }; /* as in program.py */
enum { MAX_BATCH = 32, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

typedef struct program {
    unsigned long seed;
    uint32_t expected[THREADS];
    const char *text;
} program;

typedef struct suite {
    uint64_t inputs[THREADS * INPUTS];
    const char *prelude;
    program *programs;
    int count;
} suite;

typedef struct worker {
    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_buffer *results, *inputs, *scratch;
} worker;

static void require(int condition, const char *complaint) {
    if (condition) return;
    fprintf(stderr, "%s\n", complaint);
    exit(EXIT_FAILURE);
}

static void must(gpucore_status status) { require(status == GPUCORE_OK, gpucore_last_error()); }

/* Cuts the text into pieces where it lies. */
static suite parse_suite(char *text) {
    static const char first_mark[] = "//inputs", mark[] = "\n//program";
    suite parsed = {0};
    require(strncmp(text, first_mark, strlen(first_mark)) == 0, "this file is not from generate.py");
    text += strlen(first_mark);
    for (int i = 0; i < THREADS * INPUTS; i++) parsed.inputs[i] = strtoull(text, &text, 16);
    parsed.prelude = text;

    for (const char *at = text; (at = strstr(at, mark)); at++) parsed.count++;
    require(parsed.count > 0, "this file holds no program");
    parsed.programs = calloc((size_t)parsed.count, sizeof(program));
    require(parsed.programs != NULL, "out of memory");
    for (program *next = parsed.programs; (text = strstr(text, mark)); next++) {
        *text = '\0';
        next->seed = strtoul(text + strlen(mark), &text, 10);
        for (int i = 0; i < THREADS; i++) next->expected[i] = (uint32_t)strtoul(text, &text, 16);
        next->text = text;
    }
    return parsed;
}

/* One kernel, in which each block runs one program. */
static char *join_programs(const suite *all, const program *batch, int count) {
    char *source;
    size_t size;
    FILE *out = open_memstream(&source, &size);
    require(out != NULL, "out of memory");
    fputs(all->prelude, out);
    for (int i = 0; i < count; i++) fputs(batch[i].text, out);
    fprintf(out,
            "\n__global__ void batch(unsigned *results, const unsigned long long *inputs, char *scratch) {\n"
            "    int thread = threadIdx.x, slot = blockIdx.x * blockDim.x + thread;\n"
            "    inputs += thread * %d, scratch += slot * %d;\n",
            INPUTS, SCRATCH_BYTES);
    for (int i = 0; i < count; i++)
        fprintf(out, "    if (blockIdx.x == %d) results[slot] = p%lu::run(inputs, scratch, thread);\n", i,
                batch[i].seed);
    fputs("}\n", out);
    require(fclose(out) == 0, "out of memory");
    return source;
}

static int count_disagreements(const program *batch, int count, uint32_t results[][THREADS]) {
    int failures = 0;
    for (int i = 0; i < count; i++) {
        int thread = 0;
        while (thread < THREADS && results[i][thread] == batch[i].expected[thread]) thread++;
        if (thread == THREADS) continue;
        printf("program %lu: thread %d gives %x, and the host %x\n", batch[i].seed, thread, results[i][thread],
               batch[i].expected[thread]);
        failures++;
    }
    return failures;
}

/* Returns how many of the programs failed. */
static int run_batch(const worker *self, const suite *all, const program *batch, int count) {
    char *source = join_programs(all, batch, count);
    gpucore_kernel *kernel;
    gpucore_status status = gpucore_kernel_create(self->device, source, "batch", NULL, &kernel);
    free(source);
    if (status != GPUCORE_OK && count == 1) {
        printf("program %lu: %s\n", batch->seed, gpucore_last_error());
        return 1;
    }
    if (status != GPUCORE_OK) {
        int half = count / 2, failures = run_batch(self, all, batch, half);
        return failures + run_batch(self, all, batch + half, count - half);
    }

    uint32_t results[MAX_BATCH][THREADS], zero = 0;
    gpucore_grid grid = {.blocks = {count}, .threads = {THREADS}};
    gpucore_arg arguments[] = {gpucore_arg_buffer(self->results, 0), gpucore_arg_buffer(self->inputs, 0),
                               gpucore_arg_buffer(self->scratch, 0)};
    must(gpucore_fill(self->queue, self->results, 0, sizeof results, &zero, sizeof zero));
    must(gpucore_launch(self->queue, kernel, &grid, arguments, 3));
    must(gpucore_read(self->queue, self->results, 0, results, sizeof results));
    gpucore_kernel_destroy(kernel);
    return count_disagreements(batch, count, results);
}

/* Returns an exit status. */
static int run_share(const suite *all, int first, int end, int batch_size) {
    worker self;
    gpucore_device_options options = {.cache_dir = ""};
    gpucore_status status = gpucore_device_open(&options, &self.device);
    if (status == GPUCORE_ERROR_NO_DEVICE) {
        printf("skipped: %s\n", gpucore_last_error());
        return EXIT_SKIPPED;
    }
    must(status);
    must(gpucore_queue_create(self.device, &self.queue));
    must(gpucore_buffer_create(self.device, sizeof(uint32_t[MAX_BATCH][THREADS]), &self.results));
    must(gpucore_buffer_create(self.device, sizeof(char[MAX_BATCH][THREADS][SCRATCH_BYTES]), &self.scratch));
    must(gpucore_buffer_create(self.device, sizeof all->inputs, &self.inputs));
    must(gpucore_write(self.queue, self.inputs, 0, all->inputs, sizeof all->inputs));

    int failures = 0;
    for (int i = first; i < end; i += batch_size)
        failures += run_batch(&self, all, all->programs + i, end - i < batch_size ? end - i : batch_size);
    const gpucore_device_info *info = gpucore_device_describe(self.device);
    printf("%d of %d programs agree with the host on %s: %s\n", end - first - failures, end - first, info->backend,
           info->name);
    gpucore_device_close(self.device);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_workers(const suite *all, int workers, int batch_size) {
    for (int i = 0; i < workers; i++) {
        pid_t child = fork();
        require(child >= 0, "cannot start a worker");
        if (!child) exit(run_share(all, all->count * i / workers, all->count * (i + 1) / workers, batch_size));
    }
    int result = EXIT_SUCCESS;
    for (int status; wait(&status) > 0;) {
        if (WIFSIGNALED(status)) printf("a worker died of signal %d\n", WTERMSIG(status));
        int code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
        if (code != EXIT_SUCCESS && result != EXIT_FAILURE) result = code;
    }
    return result;
}

int main(int argc, char **argv) {
    int workers = argc > 2 ? atoi(argv[2]) : 1, batch_size = argc > 3 ? atoi(argv[3]) : 10;
    if (argc < 2 || workers < 1 || batch_size < 1 || batch_size > MAX_BATCH) {
        fprintf(stderr, "usage: %s FILE [WORKERS [PROGRAMS_PER_KERNEL, at most %d]]\n", argv[0], MAX_BATCH);
        return EXIT_USAGE;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    FILE *file = fopen(argv[1], "r");
    char *text = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        perror(argv[1]);
        exit(EXIT_FAILURE);
    }
    fclose(file);

    suite all = parse_suite(text);
    int result = run_workers(&all, workers, batch_size);
    free(all.programs);
    free(text);
    return result;
}
