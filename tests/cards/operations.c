#include "operations.h"

#include <stdlib.h>

/* In row-major order, with a buffer of its own. */
#define TENSOR(type, ...)                                                                                              \
    tensor_of(type, (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), (int64_t[]){__VA_ARGS__})

static gpucore_tensor tensor_of(gpucore_type type, int rank, const int64_t *shape) {
    size_t bytes = sizeof(double);
    for (int axis = 0; axis < rank; axis++) bytes *= (size_t)shape[axis];
    gpucore_buffer *buffer = NULL;
    if (gpucore_buffer_create(device, bytes, &buffer) != GPUCORE_OK) abort();
    return gpucore_view(buffer, type, rank, shape);
}

static gpucore_type sum_type(gpucore_type type) { return type == GPUCORE_I8 ? GPUCORE_I32 : type; }

/* ---- GEMM: M, N and K ---- */

enum { A_TRANSPOSED = 1, B_TRANSPOSED = 2, FUSED = 4 };

static gpucore_tensor matrix(gpucore_type type, int64_t rows, int64_t columns, int is_transposed) {
    return is_transposed ? gpucore_permute(TENSOR(type, columns, rows), (int[]){1, 0}) : TENSOR(type, rows, columns);
}

static gpucore_status gemm(const operation *self) {
    int64_t m = self->sizes[0], n = self->sizes[1], k = self->sizes[2];
    int is_quantised = self->type >= GPUCORE_Q8_0 && self->type <= GPUCORE_Q6_K;
    gpucore_type type = is_quantised ? GPUCORE_F16 : self->type;
    gpucore_gemm_options options = {.config = forced_config};
    if (self->form & FUSED)
        options.epilogue = (gpucore_epilogue){
            .bias = TENSOR(type, n), .residual = TENSOR(type, m, n), .activation = GPUCORE_ACTIVATION_GELU};
    return gpucore_gemm(queue, TENSOR(sum_type(type), m, n), matrix(type, m, k, self->form & A_TRANSPOSED),
                        matrix(self->type, k, n, self->form & B_TRANSPOSED), 1, 0, &options);
}

/* ---- Windows of 3 by 3 over 32 images: their side, their channels, the filters and the groups ---- */

enum { DATA_GRADIENT = 1, WEIGHT_GRADIENT = 2, CHANNELS_FIRST = 4 };

static gpucore_tensor images(const operation *self, gpucore_type type, int64_t count, int64_t channels, int64_t side) {
    if (self->form & CHANNELS_FIRST) return TENSOR(type, count, channels, side, side);
    return gpucore_permute(TENSOR(type, count, side, side, channels), (int[]){0, 3, 1, 2});
}

static gpucore_status conv(const operation *self) {
    int64_t side = self->sizes[0], channels = self->sizes[1], filters = self->sizes[2], groups = self->sizes[3];
    gpucore_tensor x = images(self, self->type, 32, channels, side),
                   w = images(self, self->type, filters, channels / groups, 3),
                   y = images(self, sum_type(self->type), 32, filters, side);
    gpucore_conv_options options = {
        .pad_before = {1, 1}, .pad_after = {1, 1}, .groups = (int)groups, .config = forced_config};
    if (self->form & DATA_GRADIENT) return gpucore_conv_data_gradient(queue, x, y, w, &options);
    if (self->form & WEIGHT_GRADIENT) return gpucore_conv_weight_gradient(queue, w, x, y, &options);
    return gpucore_conv(queue, y, x, w, &options);
}

static gpucore_status pool(const operation *self) {
    int64_t side = self->sizes[0], channels = self->sizes[1];
    gpucore_pool_options options = {{3, 3}, {2, 2}, .pad_before = {1, 1}, .pad_after = {1, 1}};
    return gpucore_pool(queue, images(self, self->type, 32, channels, side / 2),
                        images(self, self->type, 32, channels, side), (gpucore_reduction)self->form, &options);
}

/* ---- Rows: how many, and how long ---- */

static gpucore_tensor rows(const operation *self) { return TENSOR(self->type, self->sizes[0], self->sizes[1]); }

static gpucore_status reduce(const operation *self) {
    gpucore_type type = self->form == GPUCORE_REDUCE_ARGMAX ? GPUCORE_I32 : self->type;
    return gpucore_reduce(queue, TENSOR(type, self->sizes[0], 1), rows(self), (gpucore_reduction)self->form, NULL);
}

static gpucore_status softmax(const operation *self) { return gpucore_softmax(queue, rows(self), rows(self), 1, NULL); }

static gpucore_status norm(const operation *self) {
    gpucore_norm_options options = {.weight = TENSOR(self->type, self->sizes[1])};
    return (self->form ? gpucore_layer_norm : gpucore_rms_norm)(queue, rows(self), rows(self), 1, &options);
}

static gpucore_status convert(const operation *self) {
    return gpucore_convert(queue, rows(self), matrix(GPUCORE_F32, self->sizes[0], self->sizes[1], self->form), NULL);
}

/* ---- Attention: queries, keys, the heads' width, and the batch. 32 heads share 8 of keys ---- */

enum { GRADIENT = 1, QUANTISED_CACHE = 2 };

static gpucore_status attention(const operation *self) {
    int64_t queries = self->sizes[0], keys = self->sizes[1], width = self->sizes[2], batch = self->sizes[3];
    gpucore_type type = self->type, cache = self->form & QUANTISED_CACHE ? GPUCORE_Q8_0 : type;
    gpucore_tensor by_query[4], by_key[4];
    for (int i = 0; i < 4; i++) {
        by_query[i] = TENSOR(type, batch, 32, queries, width);
        by_key[i] = TENSOR(cache, batch, 8, keys, width);
    }
    gpucore_attention_options options = {.causal = 1, .config = forced_config};
    if (!(self->form & GRADIENT))
        return gpucore_attention(queue, by_query[0], by_query[1], by_key[0], by_key[1], &options);
    options.log_sum_exp = TENSOR(GPUCORE_F32, batch, 32, queries);
    return gpucore_attention_gradient(queue, by_query[0], by_key[0], by_key[1], by_query[1], by_query[2], by_query[3],
                                      by_key[2], by_key[3], &options);
}

/* ---- Training ---- */

static gpucore_status batch_norm(const operation *self) {
    int64_t side = self->sizes[0], channels = self->sizes[1];
    gpucore_tensor x = images(self, self->type, 32, channels, side);
    gpucore_batch_norm_options options = {.weight = TENSOR(GPUCORE_F32, channels),
                                          .statistics = TENSOR(GPUCORE_F32, 2, channels),
                                          .activation = GPUCORE_ACTIVATION_RELU};
    if (self->form & DATA_GRADIENT) return gpucore_batch_norm_gradient(queue, x, x, x, NULL, &options);
    return gpucore_batch_norm(queue, x, x, &options);
}

static gpucore_status norm_gradient(const operation *self) {
    gpucore_norm_gradients gradients = {.weight = TENSOR(GPUCORE_F32, self->sizes[1])};
    return gpucore_layer_norm_gradient(queue, rows(self), rows(self), rows(self), 1, &gradients, NULL);
}

static gpucore_status cross_entropy_gradient(const operation *self) {
    return gpucore_cross_entropy_gradient(queue, rows(self), rows(self), TENSOR(GPUCORE_I32, self->sizes[0]), 1, NULL);
}

static gpucore_status softmax_gradient(const operation *self) {
    return gpucore_softmax_gradient(queue, rows(self), rows(self), rows(self), 1, NULL);
}

/* ---- Along rows, by position ---- */

static gpucore_status scan(const operation *self) {
    return gpucore_scan(queue, rows(self), rows(self), 1, GPUCORE_REDUCE_SUM, NULL);
}

static gpucore_status sort(const operation *self) { return gpucore_sort(queue, rows(self), rows(self), 1, NULL); }

static gpucore_status top_k(const operation *self) {
    return gpucore_top_k(queue, TENSOR(self->type, self->sizes[0], 40), TENSOR(GPUCORE_I32, self->sizes[0], 40),
                         rows(self), 1, NULL);
}

const operation main_products[] = {{"large gemm f16", gemm, GPUCORE_F16, {4096, 4096, 4096}, 0},
                                   {"large gemm f32", gemm, GPUCORE_F32, {4096, 4096, 4096}, 0},
                                   {"large gemm i8", gemm, GPUCORE_I8, {4096, 4096, 4096}, 0},
                                   {"attention f16", attention, GPUCORE_F16, {2048, 2048, 128, 2}, 0},
                                   {0}};

const operation usual_operations[] = {
    {"gemm bf16 weights", gemm, GPUCORE_BF16, {4096, 4096, 4096}, B_TRANSPOSED},
    {"one row q4_0", gemm, GPUCORE_Q4_0, {1, 4096, 14336}, B_TRANSPOSED},
    {"conv f16", conv, GPUCORE_F16, {28, 128, 128, 1}, 0},
    {"conv f16 data gradient", conv, GPUCORE_F16, {28, 128, 128, 1}, DATA_GRADIENT},
    {"conv f16 weight gradient", conv, GPUCORE_F16, {28, 128, 128, 1}, WEIGHT_GRADIENT},
    {"attention f16 decoding", attention, GPUCORE_F16, {1, 8192, 128, 1}, 0},
    {"attention f16 gradient", attention, GPUCORE_F16, {2048, 2048, 128, 2}, GRADIENT},
    {"depthwise", conv, GPUCORE_F16, {56, 144, 144, 144}, 0},
    {"pool", pool, GPUCORE_F16, {112, 64}, GPUCORE_REDUCE_MAX},
    {"sum", reduce, GPUCORE_F32, {4096, 4096}, GPUCORE_REDUCE_SUM},
    {"softmax", softmax, GPUCORE_F16, {4096, 4096}, 0},
    {"layer norm", norm, GPUCORE_F16, {4096, 4096}, 1},
    {"convert", convert, GPUCORE_F16, {4096, 4096}, 0},
    {"batch norm", batch_norm, GPUCORE_F16, {56, 64}, 0},
    {"layer norm gradient", norm_gradient, GPUCORE_BF16, {4096, 4096}, 0},
    {"cross-entropy gradient", cross_entropy_gradient, GPUCORE_BF16, {4096, 32000}, 0},
    {"depthwise weight gradient", conv, GPUCORE_F16, {56, 144, 144, 144}, WEIGHT_GRADIENT},
    {"quantise", convert, GPUCORE_Q4_0, {4096, 4096}, 0},
    {"softmax gradient", softmax_gradient, GPUCORE_F16, {4096, 4096}, 0},
    {"scan", scan, GPUCORE_F32, {1, 1 << 24}, 0},
    {"sort", sort, GPUCORE_F32, {1, 1 << 24}, 0},
    {0}};

const operation further_operations[] = {
    {"large gemm f16 weights", gemm, GPUCORE_F16, {4096, 4096, 4096}, B_TRANSPOSED},
    {"large gemm f32 weights", gemm, GPUCORE_F32, {4096, 4096, 4096}, B_TRANSPOSED},
    {"large gemm i8 weights", gemm, GPUCORE_I8, {4096, 4096, 4096}, B_TRANSPOSED},
    {"gemm f16 transposed", gemm, GPUCORE_F16, {4096, 4096, 4096}, A_TRANSPOSED},
    {"gemm f16 fused", gemm, GPUCORE_F16, {2048, 8192, 2048}, B_TRANSPOSED | FUSED},
    {"gemm f16 odd", gemm, GPUCORE_F16, {2047, 2049, 2051}, 0},
    {"gemm f32 odd", gemm, GPUCORE_F32, {2047, 2049, 2051}, 0},
    {"gemm i8 odd", gemm, GPUCORE_I8, {2047, 2049, 2051}, 0},
    {"gemm f16 small", gemm, GPUCORE_F16, {256, 256, 256}, 0},
    {"gemm f32 small", gemm, GPUCORE_F32, {256, 256, 256}, 0},
    {"gemm f16 thin", gemm, GPUCORE_F16, {16, 4096, 4096}, B_TRANSPOSED},
    {"gemm f32 thin", gemm, GPUCORE_F32, {16, 4096, 4096}, B_TRANSPOSED},
    {"gemm f64", gemm, GPUCORE_F64, {4096, 4096, 4096}, 0},
    {"gemm f16 by q4_0", gemm, GPUCORE_Q4_0, {512, 4096, 4096}, B_TRANSPOSED},
    {"one row f16", gemm, GPUCORE_F16, {1, 4096, 4096}, B_TRANSPOSED},
    {"one row q8_0", gemm, GPUCORE_Q8_0, {1, 4096, 14336}, B_TRANSPOSED},
    {"one row q4_k", gemm, GPUCORE_Q4_K, {1, 4096, 14336}, B_TRANSPOSED},
    {"one row q6_k", gemm, GPUCORE_Q6_K, {1, 4096, 14336}, B_TRANSPOSED},
    {"eight rows q4_0", gemm, GPUCORE_Q4_0, {8, 4096, 14336}, B_TRANSPOSED},
    {"conv f32", conv, GPUCORE_F32, {28, 128, 128, 1}, 0},
    {"conv i8", conv, GPUCORE_I8, {28, 128, 128, 1}, 0},
    {"conv f16 channels first", conv, GPUCORE_F16, {28, 128, 128, 1}, CHANNELS_FIRST},
    {"conv f32 channels first", conv, GPUCORE_F32, {28, 128, 128, 1}, CHANNELS_FIRST},
    {"conv f16 first layer", conv, GPUCORE_F16, {224, 3, 64, 1}, 0},
    {"attention bf16 narrow", attention, GPUCORE_BF16, {2048, 2048, 64, 2}, 0},
    {"attention f16 wide", attention, GPUCORE_F16, {2048, 2048, 256, 2}, 0},
    {"attention f32", attention, GPUCORE_F32, {2048, 2048, 64, 2}, 0},
    {"attention f16 decoding q8_0", attention, GPUCORE_F16, {1, 8192, 128, 1}, QUANTISED_CACHE},
    {"sort rows", sort, GPUCORE_F32, {4096, 1024}, 0},
    {"top k", top_k, GPUCORE_F32, {8, 131072}, 0},
    {"mean pool", pool, GPUCORE_F32, {112, 64}, GPUCORE_REDUCE_MEAN},
    {"argmax", reduce, GPUCORE_F32, {8, 131072}, GPUCORE_REDUCE_ARGMAX},
    {"log-sum-exp", reduce, GPUCORE_F32, {4096, 4096}, GPUCORE_REDUCE_LOG_SUM_EXP},
    {"long softmax", softmax, GPUCORE_F32, {512, 32768}, 0},
    {"rms norm", norm, GPUCORE_F32, {4096, 8192}, 0},
    {"transpose", convert, GPUCORE_F16, {4096, 4096}, 1},
    {"batch norm gradient", batch_norm, GPUCORE_F16, {56, 64}, DATA_GRADIENT},
    {0}};
