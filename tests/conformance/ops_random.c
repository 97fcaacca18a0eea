/* Random numbers, against Philox's published vectors and against docs/random.md written out plainly. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "mirror.h"

__extension__ typedef unsigned __int128 uint128;

/* Its position carries into the high word. */
static const gpucore_generator usual = {0x0123456789abcdef, 0xfedcba9876543210, 0xfffffff0};

static void philox(gpucore_generator from, uint32_t words[4]) {
    uint32_t key[2] = {(uint32_t)from.seed, (uint32_t)(from.seed >> 32)};
    const uint64_t counter[2] = {from.position, from.stream};
    memcpy(words, counter, sizeof counter);
    for (int round = 0; round < 10; round++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
        uint64_t first = (uint64_t)words[0] * 0xd2511f53, second = (uint64_t)words[2] * 0xcd9e8d57;
        const uint32_t next[4] = {(uint32_t)(second >> 32) ^ words[1] ^ key[0], (uint32_t)second,
                                  (uint32_t)(first >> 32) ^ words[3] ^ key[1], (uint32_t)first};
        memcpy(words, next, sizeof next);
    }
}

static uint32_t word_at(gpucore_generator from, int64_t index) {
    uint32_t words[4];
    from.position += (uint64_t)index / 4;
    philox(from, words);
    return words[index % 4];
}

static uint64_t long_word_at(gpucore_generator from, int64_t index) {
    return (uint64_t)word_at(from, 2 * index + 1) << 32 | word_at(from, 2 * index);
}

static float uniform_at(gpucore_generator from, int64_t index) { return (float)(word_at(from, index) >> 8) * 0x1p-24F; }

static double double_at(gpucore_generator from, int64_t index) {
    return (double)(long_word_at(from, index) >> 11) * 0x1p-53;
}

static double normal_at(gpucore_generator from, int64_t index) {
    uint32_t angle = word_at(from, index | 1);
    double radius = sqrt(-2 * log((double)fmaf((float)word_at(from, index & ~1), 0x1p-32F, 0x1p-33F)));
    return (angle % 2 ? -radius : radius) * (index % 2 ? sin : cos)((int32_t)angle * 0x1p-32 * acos(-1));
}

static int64_t integer_at(gpucore_generator from, int64_t index, int64_t low, int64_t high) {
    uint128 range = (uint64_t)high - (uint64_t)low, product = long_word_at(from, index) * range;
    if (range > UINT64_C(1) << 32)
        product = long_word_at(from, 2 * index) * range + (long_word_at(from, 2 * index + 1) * range >> 64);
    return (int64_t)((uint64_t)low + (uint64_t)(product >> 64));
}

static gpucore_tensor new_vector(gpucore_type type, int64_t count) {
    gpucore_buffer *buffer;
    assert_ok(gpucore_buffer_create(device, gpucore_type_bytes(type, count), &buffer));
    return gpucore_view(buffer, type, 1, &count);
}

static void read_and_destroy(gpucore_tensor vector, void *data) {
    assert_ok(gpucore_read(queue, vector.buffer, 0, data, gpucore_buffer_size(vector.buffer)));
    gpucore_buffer_destroy(vector.buffer);
}

/* From kat_vectors, in Random123. */
static void published_vectors(void **state) {
    (void)state;
    static const struct {
        gpucore_generator generator;
        uint32_t words[4];
    } vectors[] = {{{0, 0, 0}, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                   {{UINT64_MAX, UINT64_MAX, UINT64_MAX}, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
                   {{0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88},
                    {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
    for (int i = 0; i < 3; i++) {
        uint32_t words[4];
        gpucore_generator generator = vectors[i].generator;
        philox(generator, words);
        assert_memory_equal(words, vectors[i].words, sizeof words);
        gpucore_tensor y = new_vector(i ? GPUCORE_U32 : GPUCORE_I64, i ? 4 : 2);
        assert_ok(gpucore_random_bits(queue, y, &generator));
        read_and_destroy(y, words);
        assert_memory_equal(words, vectors[i].words, sizeof words);
        assert_int_equal(generator.position, vectors[i].generator.position + 1);
    }
}

static void uniform_bits_are_the_same_in_every_layout(void **state) {
    (void)state;
    const layout layouts[] = {{0}, {.order = "201", .offset = 1, .gap = 1}};
    for (int i = 0; i < 2; i++) {
        gpucore_generator generator = usual;
        mirror y = mirror_create(GPUCORE_F32, SHAPE(3, 101, 37), layouts[i]);
        assert_ok(gpucore_random_uniform(queue, y.view, &generator, -0.75, 2.5));
        for (int64_t j = 0; j < y.count; j++) y.values[j] = fmaf(uniform_at(usual, j), 3.25F, -0.75F);
        mirror_check(&y, y.values, 0, "uniform");
        assert_int_equal(generator.position, usual.position + (uint64_t)(y.count + 3) / 4);
        mirror_destroy(&y);
    }
}

/* The nearest BF16 to the low end is below it. */
static void rounding_stays_in_the_range(void **state) {
    (void)state;
    gpucore_generator generator = usual;
    mirror y = mirror_create(GPUCORE_BF16, SHAPE(30, 64), (layout){.padding = 8});
    assert_ok(gpucore_random_uniform(queue, y.view, &generator, -0x1.018p0, -0.5));
    for (int64_t i = 0; i < y.count; i++)
        y.values[i] = fmin(fmax(fmaf(uniform_at(usual, i), 0x1.018p0F - 0.5F, -0x1.018p0F), -1), -0x1.02p-1);
    mirror_check(&y, y.values, 0, "uniform");
    mirror_destroy(&y);
}

static void normals(void **state) {
    (void)state;
    gpucore_generator generator = usual;
    mirror y = mirror_create(GPUCORE_F32, SHAPE(200001), (layout){0});
    assert_ok(gpucore_random_normal(queue, y.view, &generator, 0, 1));
    for (int64_t i = 0; i < y.count; i++) y.values[i] = normal_at(usual, i);
    mirror_check(&y, y.values, 2e-6, "normal");

    /* The reference itself is normal, and neighbours are unrelated: each share is within 4 standard errors. */
    for (int halves = -6; halves <= 6; halves++) {
        double expected = erfc(-halves / sqrt(8)) / 2, below = 0, both_below = 0, count = (double)y.count - 1;
        for (int64_t i = 1; i < y.count; i++) {
            below += y.values[i] < halves / 2.0;
            both_below += y.values[i] < halves / 2.0 && y.values[i - 1] < 0;
        }
        assert_true(fabs(below / count - expected) < 4 * sqrt(expected / count));
        assert_true(fabs(both_below / count - expected / 2) < 4 * sqrt(expected / count));
    }

    gpucore_generator second = generator;
    assert_ok(gpucore_random_normal(queue, y.view, &generator, 10, 0.25));
    for (int64_t i = 0; i < y.count; i++) y.values[i] = 10 + normal_at(second, i) / 4;
    mirror_check(&y, y.values, 2e-6, "a second call");
    mirror_destroy(&y);
}

static void doubles(void **state) {
    (void)state;
    if (!device_has(GPUCORE_CAPABILITY_F64)) skip_because("the device lacks F64");
    gpucore_generator generator = usual;
    mirror y = mirror_create(GPUCORE_F64, SHAPE(1001), (layout){0});
    assert_ok(gpucore_random_uniform(queue, y.view, &generator, 1, 4));
    for (int64_t i = 0; i < y.count; i++) y.values[i] = fma(double_at(usual, i), 3, 1);
    mirror_check(&y, y.values, 0, "uniform");

    generator = usual;
    assert_ok(gpucore_random_normal(queue, y.view, &generator, 0, 1));
    for (int64_t i = 0; i < y.count; i++)
        y.values[i] =
            sqrt(-2 * log(1 - double_at(usual, i & ~1))) * (i % 2 ? sin : cos)(2 * acos(-1) * double_at(usual, i | 1));
    mirror_check(&y, y.values, 1e-14, "normal");
    mirror_destroy(&y);
}

static void integers(void **state) {
    (void)state;
    enum { COUNT = 1001 };
    gpucore_generator generator = usual;
    mirror y = mirror_create(GPUCORE_I8, SHAPE(COUNT), (layout){0});
    assert_ok(gpucore_random_integers(queue, y.view, &generator, -3, 128));
    for (int64_t i = 0; i < COUNT; i++) y.values[i] = (double)integer_at(usual, i, -3, 128);
    mirror_check(&y, y.values, 0, "integers");
    mirror_destroy(&y);

    int64_t numbers[COUNT];
    gpucore_tensor wide = new_vector(GPUCORE_I64, COUNT);
    generator = usual;
    assert_ok(gpucore_random_integers(queue, wide, &generator, INT64_MIN, INT64_MAX / 2));
    read_and_destroy(wide, numbers);
    for (int64_t i = 0; i < COUNT; i++) assert_int_equal(numbers[i], integer_at(usual, i, INT64_MIN, INT64_MAX / 2));
}

static void kernels_draw_the_same_numbers(void **state) {
    (void)state;
    enum { COUNT = 96, OWN = 3, KINDS = 3 };
    static const char *const source =
        "__global__ void draw(float (*out)[3], unsigned long long seed, unsigned long long stream) {\n"
        "    int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    out[i][0] = gpucore::random_uniform(seed, i, stream);\n"
        "    out[i][1] = gpucore::random_normal(seed, i, stream);\n"
        "    out[i][2] = gpucore::random_integer(-5, 1000, seed, i, stream);\n"
        "    gpucore::Generator uniform(seed, i), normal(seed, i), integer(seed, i);\n"
        "    for (int k = 0; k < 3; k++) {\n"
        "        float *own = out[96 * (1 + k) + i];\n"
        "        own[0] = uniform.uniform(), own[1] = normal.normal(), own[2] = integer.integer(-5, 1000);\n"
        "    }\n"
        "}\n";
    gpucore_kernel *kernel;
    assert_ok(gpucore_kernel_create(device, source, "draw", NULL, &kernel));
    for (int threads = 32; threads <= COUNT; threads += 64) {
        mirror y = mirror_create(GPUCORE_F32, SHAPE(1 + OWN, COUNT, KINDS), (layout){0});
        gpucore_arg args[] = {gpucore_arg_buffer(y.view.buffer, y.view.offset), gpucore_arg_uint(usual.seed),
                              gpucore_arg_uint(usual.stream)};
        gpucore_grid grid = gpucore_grid_for(COUNT, threads);
        assert_ok(gpucore_launch(queue, kernel, &grid, args, 3));
        for (int64_t i = 0; i < y.count / KINDS; i++) {
            gpucore_generator from = {usual.seed, i < COUNT ? usual.stream : (uint64_t)i % COUNT, 0};
            int64_t index = i < COUNT ? i : i / COUNT - 1;
            y.values[KINDS * i] = uniform_at(from, index);
            y.values[KINDS * i + 1] = normal_at(from, index);
            y.values[KINDS * i + 2] = (double)integer_at(from, index, -5, 1000);
        }
        mirror_check(&y, y.values, 2e-6, "drawn in a kernel");
        mirror_destroy(&y);
    }
    gpucore_kernel_destroy(kernel);
}

static void a_map_draws_them_too(void **state) {
    (void)state;
    const gpucore_generator from = {7, 3, 0};
    mirror y = mirror_create(GPUCORE_F32, SHAPE(30, 7), (layout){.order = "10"});
    assert_ok(gpucore_map(
        queue, "y = gpucore::random_uniform(seed, i, 3)",
        GPUCORE_OPERANDS(gpucore_output("y", y.view), gpucore_integer("seed", 7), gpucore_position("i")), NULL));
    for (int64_t i = 0; i < y.count; i++) y.values[i] = uniform_at(from, i);
    mirror_check(&y, y.values, 0, "drawn in a map");
    mirror_destroy(&y);
}

/* Small on a CPU. */
static void past_two_billion_elements(void **state) {
    (void)state;
    int64_t count = (gpucore_device_describe(device)->kind == GPUCORE_DEVICE_DISCRETE ? INT64_C(1) << 31 : 0) + 100;
    uint8_t last[50];
    gpucore_generator generator = usual;
    gpucore_tensor y = new_vector(GPUCORE_U8, count);
    assert_ok(gpucore_random_bits(queue, y, &generator));
    assert_ok(gpucore_read(queue, y.buffer, (size_t)count - sizeof last, last, sizeof last));
    for (int i = 0; i < 50; i++) assert_int_equal(last[i], word_at(usual, count - 50 + i) & 0xff);
    gpucore_buffer_destroy(y.buffer);
}

static void refusals_leave_the_generator_alone(void **state) {
    (void)state;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    gpucore_generator generator = usual;
    gpucore_tensor halves = new_vector(GPUCORE_F16, 8), bytes = new_vector(GPUCORE_U8, 8);
    assert_refused(gpucore_random_uniform(queue, halves, NULL, 0, 1), invalid, "generator is NULL");
    assert_refused(gpucore_random_uniform(queue, bytes, &generator, 0, 1), invalid, "must be floating-point");
    assert_refused(gpucore_random_uniform(queue, halves, &generator, 1, 0), invalid, "greater than high");
    assert_refused(gpucore_random_uniform(queue, halves, &generator, 0, 1e5), invalid, "in the range of F16");
    assert_refused(gpucore_random_normal(queue, halves, &generator, 0, NAN), invalid, "must be numbers");
    assert_refused(gpucore_random_normal(queue, halves, &generator, 0, -1), invalid, "is negative");
    assert_refused(gpucore_random_bits(queue, halves, &generator), invalid, "an integer type");
    assert_refused(gpucore_random_integers(queue, bytes, &generator, 3, 3), invalid, "less than high");
    assert_refused(gpucore_random_integers(queue, bytes, &generator, 0, 257), invalid, "from 0 to 256");
    assert_refused(gpucore_random_integers(queue, bytes, &generator, -1, 1), invalid, "from -1 to 0");
    assert_ok(gpucore_random_normal(queue, gpucore_slice(halves, 0, 8, 0), &generator, 0, 1));
    assert_int_equal(generator.position, usual.position);
    gpucore_buffer_destroy(halves.buffer);
    gpucore_buffer_destroy(bytes.buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_vectors),
        cmocka_unit_test(uniform_bits_are_the_same_in_every_layout),
        cmocka_unit_test(rounding_stays_in_the_range),
        cmocka_unit_test(normals),
        cmocka_unit_test(doubles),
        cmocka_unit_test(integers),
        cmocka_unit_test(kernels_draw_the_same_numbers),
        cmocka_unit_test(a_map_draws_them_too),
        cmocka_unit_test(past_two_billion_elements),
        cmocka_unit_test(refusals_leave_the_generator_alone),
    };
    return RUN_ON_DEVICE("random", tests);
}
