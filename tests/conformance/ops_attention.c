/* Fused attention, against a plain reference in double. */
#include "attention_cases.h"
#include "products.h"

/* The outputs' values become the expected ones. */
static void check_outputs(attention_tensors *t) {
    const attention_case *test = &t->test;
    double *weights = calloc((size_t)test->keys + 1, sizeof *weights);
    for (int64_t row = 0; row < test->batch * test->heads * test->queries; row++) {
        query_place at = place_of_row(test, row);
        double log_sum_exp = weights_of_row(t, row, weights), *y = t->y.values + row * test->value_width;
        if (test->has_log_sum_exp) t->log_sum_exp.values[row] = log_sum_exp;
        memset(y, 0, (size_t)test->value_width * sizeof *y);
        for (int64_t key = 0; key < keys_of(t, at.sequence); key++) {
            const double *v = cache_line(t, &t->v, at.sequence, at.head, key);
            for (int64_t i = 0; i < test->value_width; i++) y[i] += weights[key] * v[i];
        }
    }
    free(weights);
    mirror_check(&t->y, t->y.values, rounding_of(test->type), describe_case(test));
    if (test->has_log_sum_exp) mirror_check(&t->log_sum_exp, t->log_sum_exp.values, 2e-4, "the log-sum-exp");
}

static void check_attention(attention_case test) {
    attention_tensors t = create_attention(test);
    assert_ok(run_attention(&t));
    check_outputs(&t);
    destroy_attention(&t);
}

/* Most cases are variations of these two, so that they share kernels. */
static attention_case prompt(void) { return (attention_case){GPUCORE_F16, 2, 4, 2, 150, 150, 64, .q = {0}}; }
static attention_case decoding(void) { return (attention_case){GPUCORE_F16, 2, 8, 2, 1, 1500, 64, .q = {0}}; }

static void causal_masks_and_windows(void **state) {
    (void)state;
    static const int shapes[][2] = {{150, 150}, {70, 333}, {200, 67}, {128, 256}, {1, 1}, {3, 700}};
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++)
        for (int kind = 0; kind < 5; kind++) {
            attention_case test = prompt();
            test.batch = 1;
            test.queries = shapes[i][0];
            test.keys = shapes[i][1];
            test.options.causal = kind % 2;
            test.options.window = kind == 4 ? 1 : kind / 2 * 65;
            check_attention(test);
        }
}

static void tokens_may_lie_outside_heads(void **state) {
    (void)state;
    attention_case test = prompt();
    test.q = test.k = test.v = test.y = (layout){.order = "0213", .offset = 8, .padding = 8};
    test.key_heads = 1;
    check_attention(test);
}

static void at_rank_3_there_is_no_batch(void **state) {
    (void)state;
    attention_case test = prompt();
    test.batch = 1;
    attention_tensors t = create_attention(test);
    gpucore_tensor views[] = {t.y.view, t.q.view, t.k.view, t.v.view};
    for (int i = 0; i < 4; i++) views[i] = gpucore_reshape(views[i], 3, SHAPE(views[i].shape[1], 150, 64));
    assert_ok(gpucore_attention(queue, views[0], views[1], views[2], views[3], NULL));
    check_outputs(&t);
    destroy_attention(&t);
}

static void nothing_past_a_length_is_used(void **state) {
    (void)state;
    for (int causal = 0; causal < 2; causal++) {
        attention_case test = prompt();
        test.batch = 6;
        test.heads = 2;
        test.query_lengths = LENGTHS(150, 37, 0, 129, 1000, 5);
        test.key_lengths = LENGTHS(1, 130, 64, 0, 1000, -3);
        test.options.causal = causal;
        check_attention(test);
    }
    attention_case test = decoding();
    test.key_lengths = LENGTHS(1203, 0);
    check_attention(test);
}

static void a_query_that_sees_no_key_gives_zeros(void **state) {
    (void)state;
    attention_case test = with_every_option(prompt(), SHAPE(150, 150));
    test.has_sinks = 0;
    attention_tensors t = create_attention(test);
    for (int64_t i = 0; i < t.mask.count; i++) t.mask.values[i] = -INFINITY;
    mirror_upload(&t.mask);
    assert_ok(run_attention(&t));
    check_outputs(&t);
    mirror_check(&t.y, t.y.values, 0, "a mask that hides all");
    destroy_attention(&t);
}

/* Three documents in one sequence, each causal. What the mask hides from a whole tile is never read. */
static void blocks_that_a_mask_hides_are_skipped(void **state) {
    (void)state;
    attention_case test = {GPUCORE_F16, 2, 4, 2, 200, 700, 64, .mask_shape = SHAPE(2, 1, 200, 700)};
    attention_tensors t = create_attention(test);
    for (int64_t i = 0; i < t.mask.count; i++) {
        int64_t key = i % 700, position = i / 700 % 200 + 256 + i / 700 / 200 * 50;
        if (key > position || key < 256 + (position - 256) / 90 * 90) t.mask.values[i] = -INFINITY;
    }
    mirror_upload(&t.mask);
    for (int64_t i = 0; i < t.v.count; i++)
        if (i / 64 % 700 >= 512) t.v.values[i] = NAN;
    mirror_upload(&t.v);
    for (int64_t i = 0; i < t.v.count; i++)
        if (isnan(t.v.values[i])) t.v.values[i] = 0;
    assert_ok(run_attention(&t));
    check_outputs(&t);
    destroy_attention(&t);
}

static void empty_tensors(void **state) {
    (void)state;
    attention_case no_keys = prompt(), no_queries = prompt(), no_batch = prompt();
    no_keys.keys = no_queries.queries = no_batch.batch = 0;
    check_attention(no_keys);
    check_attention(no_queries);
    check_attention(no_batch);
}

/* Their exponentials would overflow, or all vanish, unless the highest is taken off first. */
static void scores_may_be_far_from_zero(void **state) {
    (void)state;
    for (int sign = -1; sign <= 1; sign += 2) {
        attention_tensors t = create_attention(prompt());
        for (int64_t i = 0; i < t.q.count; i += 64) t.q.values[i] = sign * 40;
        for (int64_t i = 0; i < t.k.count; i += 64) t.k.values[i] = 40;
        mirror_upload(&t.q);
        mirror_upload(&t.k);
        assert_ok(run_attention(&t));
        check_outputs(&t);
        destroy_attention(&t);
    }
}

static void every_option_on_every_engine(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        if (strcmp(*engine, "stream") == 0 || (is_on_cpu() && strcmp(*engine, "fma") != 0)) continue;
        attention_case plain = prompt(), test = with_every_option(prompt(), SHAPE(2, 1, 150, 150));
        test.query_lengths = LENGTHS(150, 77);
        test.key_lengths = LENGTHS(149, 140);
        plain.options.config = test.options.config = *engine;
        if (!is_on_cpu()) check_attention(plain);
        check_attention(test);
        assert_string_equal(gpucore_queue_last_plan(queue).engine, *engine);
    }
}

static void each_option_alone(void **state) {
    (void)state;
    skip_where_compiling_is_slow();
    for (int kind = 0; kind < 14; kind++) {
        attention_case test = kind % 2 ? decoding() : prompt();
        const int64_t *whole_mask = SHAPE(2, test.heads, test.queries, test.keys), *key_mask = SHAPE(test.keys);
        test.mask_shape = kind / 2 == 0 ? whole_mask : kind / 2 == 1 ? key_mask : NULL;
        test.options.soft_cap = kind / 2 == 2 ? 30 : 0;
        test.has_alibi = kind / 2 == 3;
        test.has_sinks = kind / 2 == 4;
        test.has_log_sum_exp = kind / 2 == 5;
        test.y_type = kind / 2 == 6 ? GPUCORE_F32 : GPUCORE_F16;
        check_attention(test);
    }
}

static void types_and_widths(void **state) {
    (void)state;
    static const int cases[][3] = {
        {GPUCORE_F32, 7, 33},    {GPUCORE_BF16, 192, 128}, {GPUCORE_F16, 256, 256}, {GPUCORE_F32, 256, 256},
        {GPUCORE_F16, 128, 128}, {GPUCORE_BF16, 80, 80},   {GPUCORE_F16, 96, 96},   {GPUCORE_F16, 1, 255},
    };
    for (size_t i = 0; i < (is_on_cpu() ? 1 : sizeof cases / sizeof cases[0]); i++) {
        attention_case test = {(gpucore_type)cases[i][0], 1, 3, 3, 140, 270, cases[i][1], cases[i][2], .q = {0}};
        test.options.causal = 1;
        check_attention(test);
        test.queries = 2;
        if (!is_on_cpu()) check_attention(test);
    }
}

static void paged_and_quantised_caches(void **state) {
    (void)state;
    static const gpucore_type caches[] = {GPUCORE_Q8_0, GPUCORE_Q4_0, GPUCORE_F16};
    static const int pages[] = {16, 0, 1, 256, 48};
    for (int kind = 0; kind < (is_on_cpu() ? 2 : 15); kind++) {
        attention_case test = decoding();
        test.queries = kind % 4 == 3 ? 140 : 1 + kind % 4;
        test.keys = 768;
        test.cache_type = caches[kind % 3];
        test.page_keys = pages[kind % 5];
        test.k = test.v = (layout){.order = kind % 2 ? "0213" : NULL};
        test.key_lengths = LENGTHS(701, 33);
        test.options.causal = 1;
        check_attention(kind ? test : with_every_option(test, SHAPE(768)));
    }
}

static void a_page_outside_the_cache_fails_the_next_wait(void **state) {
    (void)state;
    attention_case test = decoding();
    test.page_keys = 20;
    attention_tensors t = create_attention(test);
    assert_ok(run_attention(&t));
    check_outputs(&t);
    t.block_table.values[3] = (double)t.k.view.shape[0];
    mirror_upload(&t.block_table);
    assert_ok(run_attention(&t));
    assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "");
    destroy_attention(&t);
}

static void a_graph_replays_as_the_context_grows(void **state) {
    (void)state;
    attention_case test = decoding();
    test.key_lengths = LENGTHS(1500, 1500);
    attention_tensors t = create_attention(test);
    gpucore_graph *graph = NULL;
    assert_ok(gpucore_graph_create(device, &graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    assert_ok(run_attention(&t));
    assert_ok(gpucore_graph_end(queue));
    for (int length = 1; length < 1500; length = length * 2 + 1) {
        t.key_lengths.values[0] = length;
        t.key_lengths.values[1] = length + 1;
        mirror_upload(&t.key_lengths);
        assert_ok(gpucore_graph_replay(queue, graph));
        check_outputs(&t);
    }
    gpucore_graph_destroy(graph);
    destroy_attention(&t);
}

static void every_run_gives_the_same_bits(void **state) {
    (void)state;
    attention_case cases[] = {prompt(), decoding()};
    for (int i = 0; i < 2; i++) {
        attention_tensors t = create_attention(cases[i]);
        assert_ok(run_attention(&t));
        void *first = download(&t.y);
        for (int run = 0; run < (is_on_cpu() ? 2 : 50); run++) {
            assert_ok(run_attention(&t));
            void *again = download(&t.y);
            assert_memory_equal(first, again, gpucore_buffer_size(t.y.view.buffer));
            free(again);
        }
        free(first);
        destroy_attention(&t);
    }
}

static void it_needs_no_scratch_memory(void **state) {
    (void)state;
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    check_attention(prompt());
    check_attention(decoding());
    assert_ok(gpucore_queue_limit_scratch(queue, (size_t)64 << 20));
}

static void random_cases(void **state) {
    (void)state;
    for (int seed = 1; seed <= random_case_count() - 3 * is_on_cpu(); seed++) {
        case_storage storage;
        random_seed((uint64_t)seed);
        attention_case test = random_attention_case(&storage);
        if (random_below(4) == 0 && !test.mask_shape) {
            test.page_keys = 1 + random_below(40);
            test.keys = (test.keys / test.page_keys + 1) * test.page_keys;
        }
        check_attention(test);
    }
}

static void assert_wrong(const attention_tensors *t, gpucore_tensor *part, gpucore_tensor wrong, const char *words) {
    gpucore_tensor right = *part;
    *part = wrong;
    assert_refused(run_attention(t), GPUCORE_ERROR_INVALID, words);
    *part = right;
}

static void assert_too_short(const attention_tensors *t, gpucore_tensor *part, int axis) {
    char expected[24];
    snprintf(expected, sizeof expected, "%lld", (long long)part->shape[axis]);
    assert_wrong(t, part, gpucore_slice(*part, axis, 0, 2), expected);
}

static void a_refusal_names_the_expected_extent(void **state) {
    (void)state;
    attention_case test = {GPUCORE_F16, 5, 21, 7, 13, 17, 24, 40, .query_lengths = LENGTHS(1, 2, 3, 4, 5)};
    test.key_lengths = test.query_lengths;
    attention_tensors t = create_attention(with_every_option(test, SHAPE(5, 21, 13, 17)));
    gpucore_attention_options *options = &t.test.options;
    for (int axis = 0; axis < 4; axis++) {
        assert_too_short(&t, &t.y.view, axis);
        assert_too_short(&t, &options->mask, axis);
    }
    for (int axis = 0; axis < 3; axis++) {
        assert_too_short(&t, &t.v.view, axis);
        assert_too_short(&t, &options->log_sum_exp, axis);
    }
    assert_too_short(&t, &t.k.view, 0);
    assert_too_short(&t, &t.k.view, 3);
    gpucore_tensor *lists[] = {&options->alibi_slopes, &options->sinks, &options->query_lengths, &options->key_lengths};
    for (int i = 0; i < 4; i++) assert_too_short(&t, lists[i], 0);

    assert_wrong(&t, &options->key_lengths, gpucore_slice(options->sinks, 0, 0, 5), "");
    gpucore_tensor other_type = t.k.view;
    other_type.type = GPUCORE_BF16;
    assert_int_not_equal(gpucore_attention(queue, t.y.view, t.q.view, other_type, t.v.view, options), GPUCORE_OK);
    assert_wrong(&t, &t.q.view, gpucore_slice(t.y.view, 3, 1, 24), "overlap");
    options->window = -1;
    assert_refused(run_attention(&t), GPUCORE_ERROR_INVALID, "window");
    options->window = 0;
    t.v.view = gpucore_slice(t.v.view, 1, 0, 2);
    assert_wrong(&t, &t.k.view, gpucore_slice(t.k.view, 1, 0, 2), "21");
    mirror_check(&t.y, t.y.values, 0, "y after the refusals");
    destroy_attention(&t);

    t = create_attention((attention_case){GPUCORE_F16, 1, 1, 1, 1, 1, 257, .q = {0}});
    assert_refused(run_attention(&t), GPUCORE_ERROR_UNSUPPORTED, "256");
    destroy_attention(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(causal_masks_and_windows),
        cmocka_unit_test(tokens_may_lie_outside_heads),
        cmocka_unit_test(at_rank_3_there_is_no_batch),
        cmocka_unit_test(nothing_past_a_length_is_used),
        cmocka_unit_test(a_query_that_sees_no_key_gives_zeros),
        cmocka_unit_test(blocks_that_a_mask_hides_are_skipped),
        cmocka_unit_test(empty_tensors),
        cmocka_unit_test(scores_may_be_far_from_zero),
        cmocka_unit_test(every_option_on_every_engine),
        cmocka_unit_test(each_option_alone),
        cmocka_unit_test(types_and_widths),
        cmocka_unit_test(paged_and_quantised_caches),
        cmocka_unit_test(a_page_outside_the_cache_fails_the_next_wait),
        cmocka_unit_test(a_graph_replays_as_the_context_grows),
        cmocka_unit_test(every_run_gives_the_same_bits),
        cmocka_unit_test(it_needs_no_scratch_memory),
        cmocka_unit_test(random_cases),
        cmocka_unit_test(a_refusal_names_the_expected_extent),
    };
    return RUN_ON_DEVICE("attention", tests);
}
