/* What kernels print, and by when. The host's printf is the reference. */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "mirror.h"

static char printed[1 << 16];
static FILE *capture;
static int original_stdout;

static const char *backend(void) { return gpucore_device_describe(device)->backend; }

static void start_capture(void) {
    capture = tmpfile();
    assert_non_null(capture);
    fflush(stdout);
    original_stdout = dup(STDOUT_FILENO);
    dup2(fileno(capture), STDOUT_FILENO);
}

static long end_capture(void) {
    fflush(stdout);
    dup2(original_stdout, STDOUT_FILENO);
    close(original_stdout);
    long length = lseek(fileno(capture), 0, SEEK_END);
    rewind(capture);
    printed[fread(printed, 1, sizeof printed - 1, capture)] = '\0';
    fclose(capture);
    return length;
}

static gpucore_kernel *build(const char *source) {
    gpucore_kernel *kernel = NULL;
    assert_ok(gpucore_kernel_create(device, source, "k", NULL, &kernel));
    return kernel;
}

static gpucore_status launch(gpucore_kernel *kernel, int blocks, int threads, int argument) {
    gpucore_arg arg = gpucore_arg_int(argument);
    return gpucore_launch(queue, kernel, &(gpucore_grid){{blocks}, {threads}, 0}, &arg, 1);
}

/* Gives how many bytes it printed, of which `printed` has the first. */
static long print_from(gpucore_kernel *kernel, int blocks, int threads, int argument) {
    start_capture();
    gpucore_status status = launch(kernel, blocks, threads, argument), waited = gpucore_queue_wait(queue);
    long length = end_capture();
    assert_ok(status);
    assert_ok(waited);
    return length;
}

#define EACH_KIND(n)                                                                                                   \
    printf("%d|%-5u|%04x|%c|%lld|%llx|%8.3f|%e|%s|100%%\n", -(n), (unsigned)(n), (unsigned)(n), 'a' + (n) % 26,        \
           -10000000000LL * (n), (unsigned long long)(n) << 40, (float)(n) / 8, (float)(n)*1024, "text")
#define SPELL(...) #__VA_ARGS__
#define EXPAND_AND_SPELL(...) SPELL(__VA_ARGS__)

static void each_conversion_reads_as_the_host_s(void **state) {
    (void)state;
    char expected[256];
    gpucore_kernel *kernel = build("__global__ void k(int n) {" EXPAND_AND_SPELL(EACH_KIND(n)) "; }");
    start_capture();
    EACH_KIND(43);
    end_capture();
    snprintf(expected, sizeof expected, "%.255s", printed);

    print_from(kernel, 1, 1, 43);
    assert_string_equal(printed, expected);
}

static void a_double_keeps_its_digits(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_F64) || strcmp(backend(), "opencl") == 0)
        skip_because("doubles may print as floats here");
    gpucore_kernel *kernel = build("__global__ void k(int n) { printf(\"%.12f %d\", 1 + 0x1p-30 * n, n); }");
    print_from(kernel, 1, 1, 1);
    assert_string_equal(printed, "1.000000000931 1");
}

static void every_thread_of_every_replay_prints_once(void **state) {
    (void)state;
    enum { BLOCKS = 5, THREADS = 40, REPLAYS = 2 };
    gpucore_kernel *kernel = build("__global__ void k(int n) { printf(\"<%d>\\n\", blockIdx.x * n + threadIdx.x); }");
    gpucore_graph *graph = NULL;
    assert_ok(gpucore_graph_create(device, &graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    assert_ok(launch(kernel, BLOCKS, THREADS, THREADS));
    assert_ok(gpucore_graph_end(queue));
    gpucore_status status = GPUCORE_OK;
    start_capture();
    for (int i = 0; i < REPLAYS && status == GPUCORE_OK; i++) {
        status = gpucore_graph_replay(queue, graph);
        if (status == GPUCORE_OK) status = gpucore_queue_wait(queue);
    }
    end_capture();
    assert_ok(status);
    for (int thread = 0; thread < BLOCKS * THREADS; thread++) {
        char line[16];
        int count = 0;
        snprintf(line, sizeof line, "<%d>\n", thread);
        for (const char *at = strstr(printed, line); at; at = strstr(at + 1, line)) count++;
        assert_int_equal(count, REPLAYS);
    }
}

static void too_much_output_loses_only_its_end(void **state) {
    (void)state;
    if (strcmp(backend(), "vulkan") != 0) skip_because("the other drivers have limits of their own");
    gpucore_kernel *kernel = build("__global__ void k(int n) { printf(\"%c\", n); }");
    const long record_bytes = 12; /* its length, its format and its value */
    assert_int_equal(print_from(kernel, 1 << 14, 64, 'x'), (8 << 20) / record_bytes);
    print_from(kernel, 1, 1, 'y');
    assert_string_equal(printed, "y");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_conversion_reads_as_the_host_s),
        cmocka_unit_test(a_double_keeps_its_digits),
        cmocka_unit_test(every_thread_of_every_replay_prints_once),
        cmocka_unit_test(too_much_output_loses_only_its_end),
    };
    return RUN_ON_DEVICE("runtime_printf", tests);
}
