/* The rotary position embedding, against a plain reference in double. */
#include <math.h>
#include <stdlib.h>

#include "mirror.h"

typedef struct rope_case {
    gpucore_type type, y_type;
    int64_t heads, tokens, width;
    layout x, y;
    gpucore_rope_options options; /* but for its tensors */
    gpucore_type position_type;   /* 0: no positions */
    int has_factors, is_in_place;
} rope_case;

enum { BATCH = 2 };

static void rotate_line(const gpucore_rope_options *options, const double *factors, double position, const double *x,
                        double *y, int64_t width) {
    int64_t pairs = (options->rotary_width ? options->rotary_width : width) / 2;
    double base = options->base != 0 ? options->base : 10000, scale = options->scale != 0 ? options->scale : 1;
    for (int64_t i = 2 * pairs; i < width; i++) y[i] = x[i];
    for (int64_t i = 0; i < pairs; i++) {
        double angle = position * pow(base, -(double)i / (double)pairs) / (factors ? factors[i] : 1);
        double cosine = scale * cos(angle), sine = scale * sin(options->inverse ? -angle : angle);
        int64_t first = options->interleaved ? 2 * i : i, second = options->interleaved ? 2 * i + 1 : pairs + i;
        y[first] = x[first] * cosine - x[second] * sine;
        y[second] = x[second] * cosine + x[first] * sine;
    }
}

static mirror random_tensor(gpucore_type type, const int64_t *shape, layout how) {
    mirror made = mirror_create(type, shape, how);
    mirror_fill_random(&made, 1);
    return made;
}

static void check_rope(rope_case test) {
    const int64_t *shape = SHAPE(BATCH, test.heads, test.tokens, test.width);
    mirror x = random_tensor(test.type, shape, test.x), y = mirror_create(test.y_type, shape, test.y);
    mirror positions = {0}, factors = {0};
    if (test.position_type) {
        positions = mirror_create(test.position_type, SHAPE(BATCH, test.tokens), (layout){"10", .offset = 1});
        mirror_fill_whole(&positions, -1000, 2000000);
    }
    if (test.has_factors) {
        int64_t pairs = (test.options.rotary_width ? test.options.rotary_width : test.width) / 2;
        factors = mirror_create(GPUCORE_F32, SHAPE(pairs), (layout){.gap = 1});
        for (int64_t i = 0; i < pairs; i++)
            factors.values[i] = i == 3 ? 1e30 : ldexp(700 + random_below(999), (int)i % 6 - 10);
        mirror_upload(&factors);
    }
    test.options.positions = positions.view;
    test.options.frequency_factors = factors.view;
    assert_ok(gpucore_rope(queue, test.is_in_place ? x.view : y.view, x.view, &test.options));

    for (int64_t line = 0; line < x.count / test.width; line++) {
        int64_t token = line % test.tokens, sequence = line / test.tokens / test.heads;
        double position = positions.values ? positions.values[sequence * test.tokens + token] : (double)token;
        rotate_line(&test.options, factors.values, position, x.values + line * test.width, y.values + line * test.width,
                    test.width);
    }
    mirror_check(test.is_in_place ? &x : &y, y.values, test.has_factors ? 1e-5 : 2e-6, "rope");
    mirror_destroy(&x);
    mirror_destroy(&y);
    mirror_destroy(&positions);
    mirror_destroy(&factors);
}

static void both_pairings_far_into_a_context(void **state) {
    (void)state;
    for (int interleaved = 0; interleaved < 2; interleaved++) {
        rope_case test = {GPUCORE_F32, GPUCORE_F32, 19, 5, 128, .options.interleaved = interleaved};
        check_rope(test);
        test.position_type = GPUCORE_I32;
        test.options.base = 500000;
        test.x.order = "0213";
        check_rope(test);
        test.options.rotary_width = 40;
        test.width = 84;
        test.options.scale = 1.25;
        test.has_factors = test.is_in_place = test.options.inverse = 1;
        check_rope(test);
    }
    check_rope((rope_case){GPUCORE_F32, GPUCORE_F32, 1, 3, 1024, .options.base = 1e8, .position_type = GPUCORE_I32});
    check_rope((rope_case){GPUCORE_F32, GPUCORE_F32, 1, 3, 8, .options.base = 1, .position_type = GPUCORE_I32});
    check_rope((rope_case){GPUCORE_F32, GPUCORE_F32, 3, 0, 8, .x = {0}});
}

static void any_types_and_strides(void **state) {
    (void)state;
    for (int seed = 1; seed <= 4; seed++) {
        char x_order[8] = "", y_order[8] = "";
        random_seed((uint64_t)seed);
        rope_case test = {GPUCORE_BF16, GPUCORE_F16, 3, 4, 10 + seed, .position_type = GPUCORE_I64};
        test.x = random_layout(4, x_order);
        test.y = random_layout(4, y_order);
        test.options.rotary_width = 10;
        check_rope(test);
    }
}

/* The second sequence's first token is padding. In pages, the sequences' ones alternate. */
static void check_cache_update(int page_keys) {
    enum { TOKENS = 3, HEADS = 2, WIDTH = 32, VALUE_WIDTH = 24, KEYS = 12 };
    static const double places[BATCH * TOKENS] = {3, 4, 11, -1, 0, 7};
    int64_t keys = page_keys ? page_keys : KEYS, outer = BATCH * KEYS / keys;
    mirror x = random_tensor(GPUCORE_F16, SHAPE(BATCH, 5, TOKENS, WIDTH), (layout){0});
    mirror k = random_tensor(GPUCORE_F16, SHAPE(BATCH, HEADS, TOKENS, WIDTH), (layout){.order = "0213"});
    mirror v = random_tensor(GPUCORE_F16, SHAPE(BATCH, HEADS, TOKENS, VALUE_WIDTH), (layout){0});
    mirror key_cache = random_tensor(GPUCORE_F16, SHAPE(outer, HEADS, keys, WIDTH), (layout){0});
    mirror value_cache = random_tensor(GPUCORE_F16, SHAPE(outer, HEADS, keys, VALUE_WIDTH), (layout){.order = "0213"});
    mirror positions = mirror_create(GPUCORE_I32, SHAPE(BATCH, TOKENS), (layout){0});
    mirror table = mirror_create(GPUCORE_I32, SHAPE(BATCH, KEYS / keys), (layout){0});
    for (int64_t i = 0; i < table.count; i++) {
        int64_t page = i % (KEYS / keys) * BATCH + i * keys / KEYS;
        table.values[i] = (double)page;
    }
    mirror_upload(&table);
    gpucore_rope_options options = {.positions = positions.view,
                                    .cache = {k.view, v.view, key_cache.view, .value_cache = value_cache.view}};
    if (page_keys) options.cache.block_table = table.view;

    gpucore_graph *graph = NULL;
    assert_ok(gpucore_graph_create(device, &graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    assert_ok(gpucore_rope(queue, x.view, x.view, &options));
    assert_ok(gpucore_graph_end(queue));
    for (int i = 0; i < BATCH * TOKENS; i++) positions.values[i] = places[i];
    mirror_upload(&positions);
    assert_ok(gpucore_graph_replay(queue, graph));

    for (int64_t line = 0; line < k.count / WIDTH; line++) {
        int64_t sequence = line / TOKENS / HEADS, position = (int64_t)places[sequence * TOKENS + line % TOKENS];
        if (position < 0) continue;
        int64_t slot = ((position / keys * BATCH + sequence) * HEADS + line / TOKENS % HEADS) * keys + position % keys;
        rotate_line(&options, NULL, (double)position, k.values + line * WIDTH, key_cache.values + slot * WIDTH, WIDTH);
        for (int i = 0; i < VALUE_WIDTH; i++)
            value_cache.values[slot * VALUE_WIDTH + i] = v.values[line * VALUE_WIDTH + i];
    }
    for (int is_past_the_end = 0; is_past_the_end < 2; is_past_the_end++) {
        mirror_check(&key_cache, key_cache.values, 2e-6, "the keys");
        mirror_check(&value_cache, value_cache.values, 0, "the values");
        positions.values[2] = KEYS;
        mirror_upload(&positions);
        assert_ok(gpucore_graph_replay(queue, graph));
        assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "inside_the_cache");
    }
    gpucore_graph_destroy(graph);
    mirror *all[] = {&x, &k, &v, &key_cache, &value_cache, &positions, &table};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) mirror_destroy(all[i]);
}

static void a_graph_puts_keys_and_values_in_a_cache(void **state) {
    (void)state;
    check_cache_update(0);
    check_cache_update(4);
}

static void refusals(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(3, 5, 14), (layout){0});
    mirror list = mirror_create(GPUCORE_I32, SHAPE(4), (layout){0});
    mirror y = mirror_create(GPUCORE_F32, SHAPE(3, 5, 14), (layout){0});
    const struct {
        gpucore_rope_options options;
        const char *words;
    } cases[] = {
        {{.rotary_width = 7}, "even"},
        {{.rotary_width = 16}, "14"},
        {{.base = 0.5}, "base"},
        {{.base = NAN}, "base"},
        {{.scale = INFINITY}, "scale"},
        {{.positions = list.view}, "5]"},
        {{.positions = x.view}, "I32"},
        {{.frequency_factors = gpucore_slice(gpucore_reshape(x.view, 1, SHAPE(210)), 0, 0, 4)}, "7]"},
        {{.cache.k = x.view}, "key_cache"},
        {{.cache = {x.view, x.view, y.view, .value_cache = y.view}}, "overlaps"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        assert_refused(gpucore_rope(queue, y.view, x.view, &cases[i].options), GPUCORE_ERROR_INVALID, cases[i].words);
    assert_refused(gpucore_rope(queue, gpucore_slice(y.view, 1, 0, 4), x.view, NULL), GPUCORE_ERROR_INVALID,
                   "3, 5, 14]");
    assert_refused(gpucore_rope(queue, y.view, list.view, NULL), GPUCORE_ERROR_INVALID, "x");
    mirror_check(&y, y.values, 0, "y after the refusals");
    mirror_destroy(&x);
    mirror_destroy(&y);
    mirror_destroy(&list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_pairings_far_into_a_context),
        cmocka_unit_test(any_types_and_strides),
        cmocka_unit_test(a_graph_puts_keys_and_values_in_a_cache),
        cmocka_unit_test(refusals),
    };
    return RUN_ON_DEVICE("rope", tests);
}
