#include "bench/suites.h"

#include <stdlib.h>
#include <string.h>

static void append_gemm(problem_list *list, gpucore_type type, const char *name, gemm_shape shape) {
    append_problem(list, (problem){.operation = OPERATION_GEMM, .type = type, .name = name, .gemm = shape});
}

/* A square image and filter, padded so that stride 1 keeps the size. */
typedef struct layer {
    int channels, size, filters, window, stride;
} layer;

static problem convolution_of(gpucore_type type, int batch, layer layer) {
    conv_shape shape = {.n = batch, .c = layer.channels, .k = layer.filters, .groups = 1};
    shape.h = shape.w = layer.size;
    shape.r = shape.s = layer.window;
    shape.pad_h = shape.pad_w = layer.window / 2;
    shape.stride_h = shape.stride_w = layer.stride;
    return (problem){.operation = OPERATION_CONV, .type = type, .conv = shape};
}

static problem over_matrix(operation which, gpucore_type type, size_t bytes, int64_t columns) {
    matrix_shape shape = {.rows = (int64_t)(bytes / type_size(type)) / columns, .columns = columns};
    return (problem){.operation = which, .type = type, .matrix = shape};
}

static void append_reduction(problem_list *list, gpucore_type type, size_t bytes, gpucore_reduction how,
                             grouping grouping) {
    problem reduction = over_matrix(OPERATION_REDUCE, type, bytes, 16384);
    reduction.matrix.how = how;
    reduction.matrix.grouping = grouping;
    append_problem(list, reduction);
}

static void append_quick(problem_list *list, gpucore_type type, bool on_cpu) {
    int64_t size = on_cpu ? 512 : 4096;
    append_gemm(list, type, NULL, (gemm_shape){size, size, size, .trans_b = false});
    append_problem(list, convolution_of(type, on_cpu ? 1 : 32, (layer){64, 56, 64, 3, 1}));
    if (type == GPUCORE_F32)
        append_reduction(list, type, (on_cpu ? 32 : 1024) * MEBIBYTE, GPUCORE_REDUCE_SUM, WHOLE);
    else
        append_gemm(list, type, NULL, (gemm_shape){1, size * 7 / 2, size, .trans_b = true});
}

static void append_square(problem_list *list, gpucore_type type, bool on_cpu) {
    (void)on_cpu;
    for (int64_t size = 1024; size <= 8192; size *= 2)
        append_gemm(list, type, NULL, (gemm_shape){size, size, size, .trans_b = false});
}

/* Each has 2^24 results. */
static void append_batches(problem_list *list, gpucore_type type, bool on_cpu) {
    (void)on_cpu;
    for (int64_t size = 8; size <= 256; size *= 2)
        append_gemm(list, type, NULL, (gemm_shape){size, size, size, .batch = (1 << 24) / size / size});
}

/* Llama-3-8B's projections, with the weights stored as [n, k]. */
static void append_llm(problem_list *list, gpucore_type type, bool on_cpu) {
    static const int64_t rows[] = {1, 16, 512, 4096};
    (void)on_cpu;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        append_gemm(list, type, "q,o", (gemm_shape){rows[i], 4096, 4096, .trans_b = true});
        append_gemm(list, type, "k,v", (gemm_shape){rows[i], 1024, 4096, .trans_b = true});
        append_gemm(list, type, "gate,up", (gemm_shape){rows[i], 14336, 4096, .trans_b = true});
        append_gemm(list, type, "down", (gemm_shape){rows[i], 4096, 14336, .trans_b = true});
    }
}

/* The distinct convolutions of ResNet-50 v1.5, which strides in the 3x3 layers. */
static void append_resnet(problem_list *list, gpucore_type type, bool on_cpu) {
    static const layer layers[] = {
        {3, 224, 64, 7, 2},   {64, 56, 64, 1, 1},    {64, 56, 64, 3, 1},    {64, 56, 256, 1, 1},
        {256, 56, 64, 1, 1},  {256, 56, 128, 1, 1},  {128, 56, 128, 3, 2},  {256, 56, 512, 1, 2},
        {128, 28, 512, 1, 1}, {512, 28, 128, 1, 1},  {128, 28, 128, 3, 1},  {512, 28, 256, 1, 1},
        {256, 28, 256, 3, 2}, {512, 28, 1024, 1, 2}, {256, 14, 1024, 1, 1}, {1024, 14, 256, 1, 1},
        {256, 14, 256, 3, 1}, {1024, 14, 512, 1, 1}, {512, 14, 512, 3, 2},  {1024, 14, 2048, 1, 2},
        {512, 7, 2048, 1, 1}, {2048, 7, 512, 1, 1},  {512, 7, 512, 3, 1},
    };
    (void)on_cpu;
    for (size_t i = 0; i < COUNT_OF(layers); i++) append_problem(list, convolution_of(type, 32, layers[i]));
}

/* The distinct depthwise convolutions of MobileNetV2. */
static void append_depthwise(problem_list *list, gpucore_type type, bool on_cpu) {
    static const layer layers[] = {
        {32, 112, 32, 3, 1},  {96, 112, 96, 3, 2},  {144, 56, 144, 3, 1}, {144, 56, 144, 3, 2}, {192, 28, 192, 3, 1},
        {192, 28, 192, 3, 2}, {384, 14, 384, 3, 1}, {576, 14, 576, 3, 1}, {576, 14, 576, 3, 2}, {960, 7, 960, 3, 1},
    };
    (void)on_cpu;
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        problem depthwise = convolution_of(type, 32, layers[i]);
        depthwise.conv.groups = layers[i].channels;
        append_problem(list, depthwise);
    }
}

static void append_gradients(problem_list *list, gpucore_type type, bool on_cpu) {
    problem_list layers = {0};
    append_resnet(&layers, type, on_cpu);
    append_depthwise(&layers, type, on_cpu);
    for (operation which = OPERATION_DATA_GRADIENT; which <= OPERATION_WEIGHT_GRADIENT; which++)
        for (size_t i = 0; i < layers.count; i++) {
            layers.items[i].operation = which;
            append_problem(list, layers.items[i]);
        }
    free(layers.items);
}

static void append_reduce(problem_list *list, gpucore_type type, bool on_cpu) {
    static const gpucore_reduction reductions[] = {GPUCORE_REDUCE_SUM, GPUCORE_REDUCE_MAX, GPUCORE_REDUCE_ARGMAX};
    static const operation by_rows[] = {OPERATION_SOFTMAX, OPERATION_RMS_NORM, OPERATION_LAYER_NORM,
                                        OPERATION_TRANSPOSE};
    const size_t bytes = 1024 * MEBIBYTE;
    (void)on_cpu;
    for (grouping grouping = WHOLE; grouping <= BY_COLUMNS; grouping++)
        for (size_t i = 0; i < COUNT_OF(reductions); i++) append_reduction(list, type, bytes, reductions[i], grouping);
    for (size_t i = 0; i < COUNT_OF(by_rows); i++)
        for (int64_t columns = 1024; columns <= 16384; columns *= 4)
            append_problem(list, over_matrix(by_rows[i], type, bytes, columns));
    append_problem(list, over_matrix(OPERATION_CONVERT, type, bytes, 16384));
}

const suite *find_suite(const char *name) {
    static const suite suites[] = {
        {"quick", append_quick, {GPUCORE_F32, GPUCORE_F16}},
        {"square", append_square, {GPUCORE_F32, GPUCORE_F16, GPUCORE_BF16}},
        {"batches", append_batches, {GPUCORE_F32, GPUCORE_F16}},
        {"llm", append_llm, {GPUCORE_F16}},
        {"resnet", append_resnet, {GPUCORE_F16}},
        {"depthwise", append_depthwise, {GPUCORE_F16}},
        {"gradients", append_gradients, {GPUCORE_F16}},
        {"reduce", append_reduce, {GPUCORE_F32}},
        {"overhead", NULL, {0}},
    };
    for (size_t i = 0; i < COUNT_OF(suites); i++)
        if (strcmp(suites[i].name, name) == 0) return &suites[i];
    return NULL;
}
