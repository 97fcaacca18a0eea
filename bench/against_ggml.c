/* Times f16 GEMM on Vulkan beside ggml's Vulkan backend, in turns, and checks that the two agree.
 *
 * Both do the same work: A is [m, k], the weights are [n, k], and the sums and C are f32. Each turn queues the product
 * many times and waits once, on the host's clock. The arguments are shapes, as in 512x4096x4096.
 * docs/benchmarks.md says how to build it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <ggml-alloc.h>
#include <ggml-vulkan.h>

#include "bench/support.h"
#include "gpucore.h"

enum { TURNS = 5, MOST_REPEATS = 400 };

typedef struct shape {
    int m, n, k;
} shape;

typedef struct contest {
    gpucore_device *device;
    gpucore_queue *queue;
    ggml_backend_t backend;
} contest;

static void must(gpucore_status status) {
    if (status == GPUCORE_OK) return;
    fprintf(stderr, "%s\n", gpucore_last_error());
    exit(1);
}

/* Gives the tensor random values, and gives back a copy of it. */
static gpucore_tensor share_random_matrix(const contest *contest, struct ggml_tensor *theirs) {
    size_t count = (size_t)ggml_nelements(theirs), bytes = ggml_nbytes(theirs);
    ggml_fp16_t *values = resize(NULL, count, sizeof *values);
    uint32_t state = (uint32_t)count;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        values[i] = (ggml_fp16_t)((state >> 16 & 0x8fff) | 0x3000); /* 1/8 to 2, of either sign */
    }
    gpucore_buffer *buffer = NULL;
    ggml_backend_tensor_set(theirs, values, 0, bytes);
    must(gpucore_buffer_create(contest->device, bytes, &buffer));
    must(gpucore_write(contest->queue, buffer, 0, values, bytes));
    free(values);
    return gpucore_matrix(buffer, GPUCORE_F16, theirs->ne[1], theirs->ne[0]);
}

static bool last_rows_agree(const contest *contest, gpucore_tensor ours, const struct ggml_tensor *theirs, shape size) {
    size_t bytes = (size_t)size.n * sizeof(float), offset = (size_t)(size.m - 1) * bytes;
    float *rows = resize(NULL, 2, bytes);
    must(gpucore_read(contest->queue, ours.buffer, offset, rows, bytes));
    ggml_backend_tensor_get(theirs, rows + size.n, offset, bytes);
    bool agree = true;
    for (int i = 0; i < size.n; i++) agree &= fabsf(rows[i] - rows[size.n + i]) < 1e-3F * sqrtf((float)size.k);
    free(rows);
    return agree;
}

static bool compare(const contest *contest, shape size) {
    double operations = 2.0 * size.m * size.n * size.k;
    int repeats = (int)fmin(MOST_REPEATS, ceil(5e12 / operations));
    struct ggml_context *context =
        ggml_init((struct ggml_init_params){3 * ggml_tensor_overhead() + ggml_graph_overhead(), NULL, true});
    struct ggml_tensor *their_a = ggml_new_tensor_2d(context, GGML_TYPE_F16, size.k, size.m),
                       *their_b = ggml_new_tensor_2d(context, GGML_TYPE_F16, size.k, size.n),
                       *their_c = ggml_mul_mat(context, their_b, their_a);
    ggml_mul_mat_set_prec(their_c, GGML_PREC_F32);
    ggml_backend_buffer_t their_memory = ggml_backend_alloc_ctx_tensors(context, contest->backend);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, their_c);
    for (int i = 1; i < repeats; i++) ggml_graph_add_node(graph, their_c);

    gpucore_buffer *results = NULL;
    must(gpucore_buffer_create(contest->device, ggml_nbytes(their_c), &results));
    gpucore_tensor a = share_random_matrix(contest, their_a),
                   b = gpucore_transpose(share_random_matrix(contest, their_b), 0, 1),
                   c = gpucore_matrix(results, GPUCORE_F32, size.m, size.n);

    double ours[1 + TURNS], theirs[1 + TURNS]; /* the first turn compiles */
    for (int turn = 0; turn <= TURNS; turn++) {
        double start = host_seconds();
        for (int i = 0; i < repeats; i++) must(gpucore_gemm(contest->queue, c, a, b, 1, 0, NULL));
        must(gpucore_queue_wait(contest->queue));
        ours[turn] = host_seconds() - start;
        ggml_backend_graph_compute(contest->backend, graph);
        theirs[turn] = host_seconds() - start - ours[turn];
    }
    double our_time = median(ours + 1, TURNS) / repeats, their_time = median(theirs + 1, TURNS) / repeats;
    bool agree = last_rows_agree(contest, c, their_c, size);
    printf("%5d x %5d x %5d  gpucore %8.1f us  ggml %8.1f us  %s %.2f  %s\n", size.m, size.n, size.k, our_time * 1e6,
           their_time * 1e6, agree ? "ratio" : "THE RESULTS DIFFER", their_time / our_time,
           gpucore_queue_last_plan(contest->queue).config);
    fflush(stdout);

    gpucore_buffer_destroy(a.buffer);
    gpucore_buffer_destroy(b.buffer);
    gpucore_buffer_destroy(results);
    ggml_backend_buffer_free(their_memory);
    ggml_free(context);
    return agree;
}

int main(int count, char **arguments) {
    contest contest = {NULL, NULL, NULL};
    if (count < 2 || ggml_backend_vk_get_device_count() == 0) {
        fprintf(stderr, "usage: %s MxNxK..., where ggml finds a Vulkan GPU\n", arguments[0]);
        return 2;
    }
    char name[256], which[300];
    ggml_backend_vk_get_device_description(0, name, sizeof name);
    snprintf(which, sizeof which, "vulkan:%s", name);
    contest.backend = ggml_backend_vk_init(0);
    must(gpucore_device_open(&(gpucore_device_options){.which = which}, &contest.device));
    must(gpucore_queue_create(contest.device, &contest.queue));
    puts(name);

    bool all_agree = true;
    for (int i = 1; i < count; i++) {
        shape size = {0, 0, 0};
        if (sscanf(arguments[i], "%dx%dx%d", &size.m, &size.n, &size.k) != 3 || size.m < 1 || size.n < 1 ||
            size.k < 1) {
            fprintf(stderr, "%s is no shape, such as 512x4096x4096\n", arguments[i]);
            return 2;
        }
        all_agree &= compare(&contest, size);
    }
    gpucore_device_close(contest.device);
    ggml_backend_free(contest.backend);
    return !all_agree;
}
