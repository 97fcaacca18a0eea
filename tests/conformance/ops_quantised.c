/* GGUF's formats, against each written out plainly. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "products.h"

enum { BLOCK = 32 }; /* of the types that gpucore can make */

static const gpucore_type quantised_types[] = {GPUCORE_Q8_0, GPUCORE_Q4_0};
static const gpucore_type large_block_types[] = {GPUCORE_Q4_K, GPUCORE_Q6_K};

/* Only powers of two: see draw_block(). */
static double half_at(const unsigned char *bytes) { return ldexp(bytes[1] >> 7 ? -1 : 1, (bytes[1] >> 2 & 31) - 15); }

static double decode_q8_0(const unsigned char *block, int i) { return half_at(block) * (int8_t)block[2 + i]; }

static double decode_q4_0(const unsigned char *block, int i) {
    return half_at(block) * ((block[2 + i % 16] >> i / 16 * 4 & 15) - 8);
}

/* Of a Q4_K block: one of the 8 scales if `kind` is 0, or of the minimums if it is 1. */
static int six_bits(const unsigned char *packed, int kind, int number) {
    int shared = packed[4 * kind + number % 4];
    return number < 4 ? shared % 64 : shared / 64 * 16 + (packed[4 + number] >> 4 * kind & 15);
}

static double decode_q4_k(const unsigned char *block, int i) {
    int quant = block[16 + i / 64 * 32 + i % 32] >> i % 64 / 32 * 4 & 15;
    return half_at(block) * six_bits(block + 4, 0, i / 32) * quant -
           half_at(block + 2) * six_bits(block + 4, 1, i / 32);
}

static double decode_q6_k(const unsigned char *block, int i) {
    int low = block[i / 128 * 64 + i % 64] >> i % 128 / 64 * 4 & 15;
    int high = block[128 + i / 128 * 32 + i % 32] >> i % 128 / 32 * 2 & 3;
    return half_at(block + 208) * (int8_t)block[192 + i / 16] * (high * 16 + low - 32);
}

typedef struct format {
    int elements, halves_at, half_count;
    double (*decode)(const unsigned char *block, int i);
} format;

static const format formats[] = {[GPUCORE_Q8_0] = {32, 0, 1, decode_q8_0},
                                 [GPUCORE_Q4_0] = {32, 0, 1, decode_q4_0},
                                 [GPUCORE_Q4_K] = {256, 0, 2, decode_q4_k},
                                 [GPUCORE_Q6_K] = {256, 208, 1, decode_q6_k}};

/* Its f16 are powers of two, so that small products are exact. */
static void draw_block(const format *facts, unsigned char *block, size_t size) {
    for (size_t i = 0; i < size; i++) block[i] = (unsigned char)random_below(256);
    for (int i = 0; i < facts->half_count; i++) {
        int exponent = random_below(3) - 3, is_negative = random_below(2);
        block[facts->halves_at + 2 * i] = 0;
        block[facts->halves_at + 2 * i + 1] = (unsigned char)(is_negative << 7 | (15 + exponent) << 2);
    }
}

/* A row-major matrix of random blocks. */
static mirror random_blocks(gpucore_type type, int64_t rows, int64_t columns, size_t offset) {
    const format *facts = &formats[type];
    mirror weights = {gpucore_matrix(NULL, type, rows, columns), rows * columns, NULL};
    size_t block_bytes = gpucore_type_bytes(type, facts->elements),
           size = offset + gpucore_type_bytes(type, weights.count);
    unsigned char *bytes = calloc(size, 1);
    weights.values = malloc((size_t)weights.count * sizeof(double));
    for (int64_t number = 0; number < weights.count / facts->elements; number++) {
        unsigned char *block = bytes + offset + (size_t)number * block_bytes;
        draw_block(facts, block, block_bytes);
        for (int i = 0; i < facts->elements; i++)
            weights.values[number * facts->elements + i] = facts->decode(block, i);
    }
    weights.view.buffer = upload(bytes, size);
    weights.view.offset = offset;
    free(bytes);
    return weights;
}

/* Of a slice that leaves out each row's first block. */
static void check_dequantising(gpucore_type type, gpucore_type plain, layout how) {
    int64_t block = formats[type].elements;
    mirror weights = random_blocks(type, 5, 4 * block, 2), y = mirror_create(plain, SHAPE(5, 3 * block), how);
    assert_ok(gpucore_convert(queue, y.view, gpucore_slice(weights.view, 1, block, 3 * block), NULL));
    for (int64_t i = 0; i < y.count; i++) y.values[i] = weights.values[i + (i / (3 * block) + 1) * block];
    mirror_check(&y, y.values, 0, "dequantised");
    mirror_destroy(&weights);
    mirror_destroy(&y);
}

static void dequantising(void **state) {
    (void)state;
    check_dequantising(GPUCORE_Q8_0, GPUCORE_F32, (layout){0});
    check_dequantising(GPUCORE_Q4_0, GPUCORE_F16, (layout){.order = "10"});
    check_dequantising(GPUCORE_Q4_0, GPUCORE_F16, (layout){0});
    check_dequantising(GPUCORE_Q4_K, GPUCORE_F32, (layout){.order = "10"});
    check_dequantising(GPUCORE_Q6_K, GPUCORE_F16, (layout){0});
}

/* What one block's values become, by GGUF's reference rules. */
static void quantise_plainly(gpucore_type type, const double *values, double *rounded) {
    float extreme = 0;
    for (int i = 0; i < BLOCK; i++)
        if (fabs(values[i]) > fabsf(extreme)) extreme = (float)values[i];
    float scale = type == GPUCORE_Q8_0 ? fabsf(extreme) / 127 : extreme / -8, inverse = scale != 0 ? 1 / scale : 0;
    for (int i = 0; i < BLOCK; i++) {
        float scaled = (float)values[i] * inverse;
        double quant = type == GPUCORE_Q8_0 ? roundf(scaled) : fminf(15, floorf(scaled + 8.5f)) - 8;
        rounded[i] = quant * round_to_type(scale, GPUCORE_F16);
    }
}

static void quantising(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(40, 64), (layout){.padding = 3});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(40, 64), (layout){0});
    mirror_fill_random(&x, 3);
    memset(x.values, 0, BLOCK * sizeof(double));
    x.values[BLOCK + 7] = NAN;
    mirror_upload(&x);
    for (int i = 0; i < 2; i++) {
        mirror blocks = random_blocks(quantised_types[i], 40, 64, 0);
        assert_ok(gpucore_convert(queue, blocks.view, x.view, NULL));
        assert_ok(gpucore_convert(queue, y.view, blocks.view, NULL));
        for (int64_t first = 0; first < x.count; first += BLOCK)
            quantise_plainly(quantised_types[i], x.values + first, y.values + first);
        for (int j = 0; j < BLOCK; j++) y.values[BLOCK + j] = NAN;
        mirror_check(&y, y.values, 0, "quantised and back");
        mirror_destroy(&blocks);
    }
    mirror_destroy(&x);
    mirror_destroy(&y);
}

/* Some engines round each weight to the activations' type, which changes only Q6_K's largest. */
static void check_sums(mirror *c, const mirror *a, const mirror *b, int k_major) {
    int64_t n = c->view.shape[1], k = a->view.shape[1];
    double *roundings = malloc((size_t)b->count * sizeof(double)), tolerance = 0;
    for (int64_t i = 0; i < b->count; i++) roundings[i] = round_to_type(b->values[i], a->view.type) - b->values[i];
    for (int64_t position = 0; position < c->count; position++) {
        double rounding = 0;
        c->values[position] = 0;
        for (int64_t i = 0; i < k; i++) {
            int64_t at = k_major ? position % n * k + i : i * n + position % n;
            c->values[position] += a->values[position / n * k + i] * b->values[at];
            rounding += a->values[position / n * k + i] * roundings[at];
        }
        tolerance = fmax(tolerance, fabs(rounding));
    }
    mirror_check(c, c->values, tolerance, "quantised weights");
    free(roundings);
}

/* Activations [rows, depth] times weights whose blocks run along the depth, or along the columns. */
static void check_product(gpucore_type type, gpucore_type activations, const int64_t sizes[3], int k_major,
                          layout c_layout, const char *config) {
    int64_t m = sizes[0], n = sizes[1], k = sizes[2];
    mirror a = mirror_create(activations, SHAPE(m, k), (layout){0}),
           c = mirror_create(GPUCORE_F32, SHAPE(m, n), c_layout);
    mirror b = random_blocks(type, k_major ? n : k, k_major ? k : n, 0);
    mirror_fill_whole(&a, -2, 2);
    assert_ok(gpucore_gemm(queue, c.view, a.view, k_major ? gpucore_transpose(b.view, 0, 1) : b.view, 1, 0,
                           &(gpucore_gemm_options){.config = config}));
    check_sums(&c, &a, &b, k_major);
    mirror_destroy(&a);
    mirror_destroy(&b);
    mirror_destroy(&c);
}

static void products(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        gpucore_type type = quantised_types[i], activations = i ? GPUCORE_F16 : GPUCORE_F32;
        check_product(type, activations, SHAPE(1, 77, 2304), 1, (layout){0}, "stream columns=16 depth=512 slices=4");
        check_product(type, activations, SHAPE(3, 40, 1280), 1, (layout){0}, NULL);
        check_product(type, activations, SHAPE(1, 77, 576), 1, (layout){0}, NULL);
        check_product(type, GPUCORE_F16, SHAPE(140, 72, 160), 1, (layout){.order = i ? "10" : NULL}, NULL);
        check_product(type, GPUCORE_F32, SHAPE(40, 96, 37), 0, (layout){0}, NULL);
    }
}

/* Through shared memory with a last step that isn't whole, then the loader in a stream and in a tile. */
static void products_of_large_blocks(void **state) {
    (void)state;
    check_product(GPUCORE_Q4_K, GPUCORE_F16, SHAPE(1, 21, 1280), 1, (layout){0},
                  "stream columns=16 depth=512 slices=4");
    check_product(GPUCORE_Q6_K, GPUCORE_F32, SHAPE(1, 11, 4096), 1, (layout){0},
                  "stream columns=4 depth=2048 slices=2");
    check_product(GPUCORE_Q6_K, GPUCORE_F16, SHAPE(1, 21, 768), 1, (layout){0}, NULL);
    check_product(GPUCORE_Q4_K, GPUCORE_F32, SHAPE(40, 512, 37), 0, (layout){0}, NULL);
}

static void a_split_product_cuts_whole_blocks(void **state) {
    (void)state;
    gpucore_device_set *set = NULL;
    mirror a = mirror_create(GPUCORE_F32, SHAPE(40, 37), (layout){0}), b = random_blocks(GPUCORE_Q4_K, 37, 768, 0);
    mirror c = mirror_create(GPUCORE_F32, SHAPE(40, 768), (layout){0});
    mirror_fill_whole(&a, -2, 2);
    assert_ok(gpucore_device_set_create(&device, 1, &(gpucore_device_set_options){100 << 10, (double[]){1}}, &set));
    assert_ok(gpucore_gemm_split(set, c.view, a.view, b.view, 1, 0, NULL));
    assert_int_equal(gpucore_device_set_share(set, 0)->tile_columns % 256, 0);
    assert_true(gpucore_device_set_share(set, 0)->tile_columns < 768);
    check_sums(&c, &a, &b, 0);
    gpucore_device_set_destroy(set);
    mirror_destroy(&a);
    mirror_destroy(&b);
    mirror_destroy(&c);
}

/* Many rows get the weights unpacked in scratch memory: whole, in panels, or with no room, not at all. */
static void many_rows(void **state) {
    (void)state;
    check_product(GPUCORE_Q4_0, GPUCORE_F16, SHAPE(260, 2080, 128), 0, (layout){0}, NULL);
    const size_t limits[] = {0, 900 << 10, 64 << 20};
    for (int i = 0; i < 3; i++) {
        assert_ok(gpucore_queue_limit_scratch(queue, limits[i]));
        check_product(quantised_types[i > 0], GPUCORE_F16, SHAPE(260, 3001, 192), 1, (layout){0}, NULL);
    }
}

/* Ones times a Q8_0 matrix of zeros, but for `quant` times 1024 at the end of its last column. */
static void check_large_weight(gpucore_type activations, int64_t m, int64_t n, int64_t k, int quant) {
    size_t size = gpucore_type_bytes(GPUCORE_Q8_0, n * k);
    unsigned char *bytes = calloc(size, 1);
    bytes[size - BLOCK - 1] = (15 + 10) << 2;
    bytes[size - 1] = (unsigned char)quant;
    gpucore_tensor b = gpucore_matrix(upload(bytes, size), GPUCORE_Q8_0, n, k);
    mirror a = mirror_create(activations, SHAPE(m, k), (layout){0}),
           c = mirror_create(GPUCORE_F32, SHAPE(m, n), (layout){0});
    mirror_fill_whole(&a, 1, 1);
    assert_ok(gpucore_gemm(queue, c.view, a.view, gpucore_transpose(b, 0, 1), 1, 0, NULL));
    gpucore_status status = gpucore_queue_wait(queue);
    for (int64_t i = 0; i < c.count; i++) c.values[i] = i % n == n - 1 ? quant * 1024 : 0;
    if (status != GPUCORE_OK && abs(quant) * 1024 > 65504 && activations == GPUCORE_F16)
        assert_refused(status, GPUCORE_ERROR_UNSUPPORTED, "beyond 65504");
    else
        assert_ok(status);
    if (status == GPUCORE_OK) mirror_check(&c, c.values, 0, "a large weight");
    free(bytes);
    gpucore_buffer_destroy(b.buffer);
    mirror_destroy(&a);
    mirror_destroy(&c);
}

/* In a stream, in a tile's loader, and unpacked to scratch memory. */
static void weights_beyond_f16_are_right_or_reported(void **state) {
    (void)state;
    for (int quant = 63; quant >= -64; quant -= 127) {
        check_large_weight(GPUCORE_F16, 1, 77, 576, quant);
        check_large_weight(GPUCORE_F16, 140, 72, 160, quant);
        check_large_weight(GPUCORE_F16, 260, 2080, 128, quant);
    }
    check_large_weight(GPUCORE_F32, 140, 72, 160, 127);
}

/* The configs that only quantised weights can use. */
static void streaming_configs(void **state) {
    (void)state;
    if (gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU)
        skip_because("a CPU driver takes minutes to compile them");
    const char *const configs[] = {"stream rows=1 columns=8 depth=4096 warp_columns=2 slices=8",
                                   "stream rows=1 columns=16 depth=2048 warp_columns=2 slices=8",
                                   "stream rows=1 columns=16 depth=1024 warp_columns=2 slices=4 splits=3",
                                   "stream rows=4 columns=16 depth=1024 warp_columns=1 slices=8"};
    for (int i = 0; i < 4; i++)
        check_product(GPUCORE_Q4_0, GPUCORE_F16, SHAPE(5, 21, 4352), 1, (layout){0}, configs[i]);
    for (int i = 0; i < 2; i++) {
        check_product(large_block_types[i], GPUCORE_F32, SHAPE(2, 21, 6144), 1, (layout){0}, configs[1]);
        check_product(large_block_types[i], GPUCORE_F16, SHAPE(5, 21, 6144), 1, (layout){0},
                      "stream rows=2 columns=8 depth=2048 warp_columns=1 slices=4");
        check_product(large_block_types[i], GPUCORE_F16, SHAPE(140, 72, 512), 1, (layout){0}, NULL);
    }
}

static void streaming_through_tensor_cores(void **state) {
    (void)state;
    if (!has_engine("mma")) skip_because(gpucore_last_error());
    const char *const on_tensor_cores[] = {"stream_mma rows=1 columns=16", "stream_mma rows=1 columns=8",
                                           "stream_mma rows=8 splits=2", "stream_mma rows=1 depth=1024 stages=3"};
    for (int i = 0; i < 8; i++)
        check_product(quantised_types[i % 2], GPUCORE_F16, SHAPE(11, 21, 4352), 1, (layout){0}, on_tensor_cores[i / 2]);
    /* Q4_K's K may end within a pair of blocks. Q6_K's is whole groups of 8. */
    const char *const with_large_blocks[] = {"stream_mma rows=1 columns=16 depth=2048",
                                             "stream_mma rows=8 columns=8 depth=2048 slices=2 stages=2 splits=2"};
    for (int i = 0; i < 4; i++)
        check_product(large_block_types[i % 2], GPUCORE_F16, SHAPE(11, 21, i % 2 ? 10240 : 8448), 1, (layout){0},
                      with_large_blocks[i / 2]);
}

static void refusals(void **state) {
    (void)state;
    mirror weights = random_blocks(GPUCORE_Q4_0, 4, 64, 0), y = mirror_create(GPUCORE_F32, SHAPE(4, 64), (layout){0});
    gpucore_tensor half = gpucore_slice(y.view, 1, 0, 32), ragged = gpucore_slice(weights.view, 1, 0, 40);
    assert_refused(gpucore_convert(queue, half, ragged, NULL), GPUCORE_ERROR_INVALID, "multiples of 32");
    assert_refused(gpucore_convert(queue, half, gpucore_slice(weights.view, 1, 16, 32), NULL), GPUCORE_ERROR_INVALID,
                   "on a whole block");
    assert_refused(gpucore_softmax(queue, y.view, weights.view, 1, NULL), GPUCORE_ERROR_INVALID, "x is Q4_0");
    assert_refused(gpucore_convert(queue, y.view, gpucore_matrix(weights.view.buffer, GPUCORE_Q8_0, 4, 64), NULL),
                   GPUCORE_ERROR_INVALID, "it spans 272 bytes");
    gpucore_tensor along_batch =
        gpucore_permute(gpucore_reshape(weights.view, 3, (int64_t[]){2, 2, 64}), (int[]){2, 0, 1});
    gpucore_tensor products = gpucore_reshape(y.view, 3, (int64_t[]){64, 2, 2});
    assert_refused(gpucore_gemm(queue, products, products, along_batch, 1, 0, NULL), GPUCORE_ERROR_INVALID,
                   "its rows or its columns");
    assert_int_equal(gpucore_slice(weights.view, 1, 32, 32).offset, 18);
    assert_int_equal(gpucore_type_bytes(GPUCORE_Q4_0, 40), 0);
    mirror_destroy(&weights);
    mirror_destroy(&y);
}

static void refusals_of_large_blocks(void **state) {
    (void)state;
    mirror weights = random_blocks(GPUCORE_Q6_K, 2, 512, 0), y = mirror_create(GPUCORE_F32, SHAPE(2, 512), (layout){0});
    gpucore_tensor half = gpucore_slice(y.view, 1, 0, 256);
    assert_refused(gpucore_convert(queue, weights.view, y.view, NULL), GPUCORE_ERROR_UNSUPPORTED, "can't make");
    assert_refused(gpucore_convert(queue, half, gpucore_slice(weights.view, 1, 0, 288), NULL), GPUCORE_ERROR_INVALID,
                   "whole blocks");
    assert_refused(gpucore_convert(queue, half, gpucore_slice(weights.view, 1, 32, 256), NULL), GPUCORE_ERROR_INVALID,
                   "on a whole block");
    mirror_destroy(&weights);
    mirror_destroy(&y);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dequantising),
        cmocka_unit_test(quantising),
        cmocka_unit_test(products),
        cmocka_unit_test(many_rows),
        cmocka_unit_test(weights_beyond_f16_are_right_or_reported),
        cmocka_unit_test(streaming_configs),
        cmocka_unit_test(streaming_through_tensor_cores),
        cmocka_unit_test(refusals),
        cmocka_unit_test(products_of_large_blocks),
        cmocka_unit_test(refusals_of_large_blocks),
        cmocka_unit_test(a_split_product_cuts_whole_blocks),
    };
    return RUN_ON_DEVICE("quantised", tests);
}
