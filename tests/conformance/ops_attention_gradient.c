/* Attention's gradient, against a plain reference in double. */
#include "attention_cases.h"
#include "products.h"

enum { DQ, DK, DV, SINKS_GRADIENT, RESULTS };

typedef struct gradient_tensors {
    attention_tensors forward;
    mirror dy, results[RESULTS];
} gradient_tensors;

/* Each gradient has the layout of another tensor than its own. */
static gradient_tensors create_gradient(attention_case test) {
    test.has_log_sum_exp = 1;
    gradient_tensors g = {.forward = create_attention(test)};
    attention_tensors *t = &g.forward;
    test = t->test;
    g.dy = create_queries(t, test.value_width, test.q, 1);
    g.results[DQ] = mirror_create(test.y_type, SHAPE(test.batch, test.heads, test.queries, test.width), test.y);
    g.results[DK] = mirror_create(test.y_type, SHAPE(test.batch, test.key_heads, test.keys, test.width), test.v);
    g.results[DV] = mirror_create(test.y_type, SHAPE(test.batch, test.key_heads, test.keys, test.value_width), test.k);
    if (test.has_sinks) g.results[SINKS_GRADIENT] = mirror_create(GPUCORE_F32, SHAPE(test.heads), (layout){.gap = 1});
    t->test.options.sinks_gradient = g.results[SINKS_GRADIENT].view;
    return g;
}

static void destroy_gradient(gradient_tensors *g) {
    destroy_attention(&g->forward);
    mirror_destroy(&g->dy);
    for (int i = 0; i < RESULTS; i++) mirror_destroy(&g->results[i]);
}

static gpucore_status run_gradient(const gradient_tensors *g) {
    const attention_tensors *t = &g->forward;
    return gpucore_attention_gradient(queue, g->results[DQ].view, g->results[DK].view, g->results[DV].view, g->dy.view,
                                      t->y.view, t->q.view, t->k.view, t->v.view, &t->test.options);
}

static void add_line(double *sum, double factor, const double *line, int64_t width) {
    for (int64_t i = 0; i < width; i++) sum[i] += factor * line[i];
}

/* The forward pass is the reference's too, so that this needs none of its kernels. */
static void expect_row(gradient_tensors *g, int64_t row, double *weights) {
    attention_tensors *t = &g->forward;
    const attention_case *test = &t->test;
    query_place at = place_of_row(test, row);
    double *y = t->y.values + row * test->value_width, cap = test->options.soft_cap;
    const double *dy = g->dy.values + row * test->value_width, *q = t->q.values + row * test->width;
    double log_sum_exp = t->log_sum_exp.values[row] = weights_of_row(t, row, weights);
    if (at.query >= queries_of(t, at.sequence)) return;
    memset(y, 0, (size_t)test->value_width * sizeof *y);
    for (int64_t key = 0; key < keys_of(t, at.sequence); key++)
        add_line(y, weights[key], cache_line(t, &t->v, at.sequence, at.head, key), test->value_width);
    for (int64_t i = 0; i < test->value_width; i++) y[i] = round_to_type(y[i], test->y_type);

    double mean = dot(dy, y, test->value_width);
    if (test->has_sinks)
        g->results[SINKS_GRADIENT].values[at.head] -= exp(t->sinks.values[at.head] - log_sum_exp) * mean;
    for (int64_t key = 0; key < keys_of(t, at.sequence); key++) {
        if (weights[key] == 0) continue;
        double slope = dot(dy, cache_line(t, &t->v, at.sequence, at.head, key), test->value_width) - mean;
        slope *= weights[key] * scale_of(test) * (cap != 0 ? 1 - pow(plain_score(t, at, key) / cap, 2) : 1);
        add_line(g->results[DQ].values + row * test->width, slope, cache_line(t, &t->k, at.sequence, at.head, key),
                 test->width);
        add_line(cache_line(t, &g->results[DK], at.sequence, at.head, key), slope, q, test->width);
        add_line(cache_line(t, &g->results[DV], at.sequence, at.head, key), weights[key], dy, test->value_width);
    }
}

/* The results' values become the expected ones. */
static void expect(gradient_tensors *g) {
    const attention_case *test = &g->forward.test;
    double *weights = calloc((size_t)test->keys + 1, sizeof *weights);
    for (int i = 0; i < RESULTS; i++)
        for (int64_t j = 0; j < g->results[i].count; j++) g->results[i].values[j] = 0;
    for (int64_t row = 0; row < test->batch * test->heads * test->queries; row++) expect_row(g, row, weights);
    free(weights);
    mirror_upload(&g->forward.y);
    mirror_upload(&g->forward.log_sum_exp);
}

/* dS is rounded too. It grows with the root of v's width, and the scale falls with that of k's. */
static void check_results(const gradient_tensors *g) {
    static const char *const names[] = {"dq", "dk", "dv", "the sinks' gradient"};
    const attention_case *test = &g->forward.test;
    const double growth = fmax(1, sqrt((double)test->value_width / (double)test->width) / 4);
    for (int i = 0; i < RESULTS && g->results[i].values; i++) {
        const mirror *result = &g->results[i];
        double largest = 1;
        char label[240];
        for (int64_t j = 0; j < result->count; j++) largest = fmax(largest, fabs(result->values[j]));
        snprintf(label, sizeof label, "%s: %s", names[i], describe_case(test));
        mirror_check(result, result->values, (i == DV ? 1 : growth) * largest * rounding_of(test->type), label);
    }
}

static void check_gradient(attention_case test) {
    gradient_tensors g = create_gradient(test);
    expect(&g);
    assert_ok(run_gradient(&g));
    check_results(&g);
    destroy_gradient(&g);
}

/* Most cases are variations of this, so that they share kernels. */
static attention_case usual(void) {
    return (attention_case){GPUCORE_F16, 2, 4, 2, 150, 150, is_on_cpu() ? 32 : 64, .q = {0}};
}

static void causal_masks_and_windows(void **state) {
    (void)state;
    static const int shapes[][2] = {{150, 150}, {70, 333}, {201, 67}, {128, 256}, {1, 1}};
    for (size_t i = 0; i < sizeof shapes / sizeof shapes[0]; i++)
        for (int kind = 0; kind < 5; kind++) {
            attention_case test = usual();
            test.batch = 1;
            test.heads = 2 + kind % 3 * 2;
            test.queries = shapes[i][0];
            test.keys = shapes[i][1];
            test.options.causal = kind % 2;
            test.options.window = kind == 4 ? 1 : kind / 2 * 65;
            check_gradient(test);
        }
}

static void nothing_past_a_length_is_used(void **state) {
    (void)state;
    for (int causal = 0; causal < 2; causal++) {
        attention_case test = usual();
        test.batch = 6;
        test.heads = 2;
        test.q = test.v = (layout){.order = "0213", .offset = 8, .padding = 8};
        test.query_lengths = LENGTHS(150, 37, 0, 129, 1000, 5);
        test.key_lengths = LENGTHS(1, 130, 64, 0, 1000, -3);
        test.options.causal = causal;
        check_gradient(test);
    }
}

static void more_tiles_than_the_device_runs_at_once(void **state) {
    (void)state;
    attention_case test = usual();
    test.batch = is_on_cpu() ? 10 : 250;
    test.queries = 20;
    test.keys = 70;
    check_gradient(test);
}

static void empty_sums_are_zero(void **state) {
    (void)state;
    attention_case cases[] = {usual(), usual(), usual()};
    cases[0].keys = cases[1].queries = cases[2].batch = 0;
    cases[2].has_sinks = 1;
    for (int i = 0; i < 3; i++) check_gradient(cases[i]);
}

static void every_option_on_every_engine(void **state) {
    (void)state;
    for (const char *const *engine = engines_for(GPUCORE_F16); *engine; engine++) {
        if (strcmp(*engine, "stream") == 0 || (is_on_cpu() && strcmp(*engine, "fma") != 0)) continue;
        attention_case plain = usual(), test = with_every_option(usual(), SHAPE(2, 1, 150, 150));
        test.width = 48;
        test.value_width = 24;
        test.query_lengths = LENGTHS(150, 77);
        test.key_lengths = LENGTHS(149, 140);
        plain.options.config = test.options.config = *engine;
        /* lavapipe takes minutes to compile a larger tile. */
        if (is_on_cpu() && strcmp(*engine, "coopmat") == 0)
            test.options.config = "coopmat rows=16 warp_rows=8 columns=16 depth=16";
        if (!is_on_cpu()) check_gradient(plain);
        check_gradient(test);
        assert_string_equal(gpucore_queue_last_plan(queue).engine, *engine);
    }
}

static void types_and_widths(void **state) {
    (void)state;
    skip_where_compiling_is_slow();
    static const int cases[][4] = {
        {GPUCORE_F32, 252, 132, GPUCORE_F32},
        {GPUCORE_BF16, 192, 128, GPUCORE_F32},
        {GPUCORE_F16, 256, 256, 0},
        {GPUCORE_F16, 128, 128, 0},
        {GPUCORE_BF16, 80, 80, 0},
        {GPUCORE_F16, 1, 255, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        attention_case test = {(gpucore_type)cases[i][0], 1, 2, 1, 90, 200, cases[i][1], cases[i][2],
                               .options.causal = 1};
        test.y_type = (gpucore_type)cases[i][3];
        check_gradient(test);
    }
}

static void every_run_gives_the_same_bits_with_or_without_scratch_memory(void **state) {
    (void)state;
    gradient_tensors g = create_gradient(usual());
    gpucore_graph *graph = NULL;
    void *first[3];
    expect(&g);
    assert_ok(gpucore_queue_limit_scratch(queue, 0));
    assert_ok(gpucore_graph_create(device, &graph));
    assert_ok(gpucore_graph_begin(queue, graph));
    assert_ok(run_gradient(&g));
    assert_ok(gpucore_graph_end(queue));
    assert_ok(gpucore_queue_limit_scratch(queue, (size_t)64 << 20));
    assert_ok(gpucore_graph_replay(queue, graph));
    check_results(&g);
    for (int i = 0; i < 3; i++) first[i] = download(&g.results[i]);
    for (int run = 0; run < (is_on_cpu() ? 2 : 50); run++) {
        assert_ok(run % 2 ? gpucore_graph_replay(queue, graph) : run_gradient(&g));
        for (int i = 0; i < 3; i++) {
            void *again = download(&g.results[i]);
            assert_memory_equal(first[i], again, gpucore_buffer_size(g.results[i].view.buffer));
            free(again);
        }
    }
    for (int i = 0; i < 3; i++) free(first[i]);
    gpucore_graph_destroy(graph);
    destroy_gradient(&g);
}

/* Each is two or three kernels. */
static void random_cases(void **state) {
    (void)state;
    skip_where_compiling_is_slow();
    for (int seed = 1; seed <= random_case_count() / 2; seed++) {
        case_storage storage;
        random_seed((uint64_t)seed + 100);
        check_gradient(random_attention_case(&storage));
    }
}

static void refusals(void **state) {
    (void)state;
    gradient_tensors g = create_gradient((attention_case){GPUCORE_F16, 3, 4, 4, 13, 13, 32, .has_sinks = 1});
    gpucore_attention_options *options = &g.forward.test.options;
    gpucore_tensor *dq = &g.results[DQ].view, *dk = &g.results[DK].view, absent = {0}, in_bf16 = g.dy.view,
                   quantised = g.forward.k.view;
    in_bf16.type = GPUCORE_BF16;
    quantised.type = GPUCORE_Q8_0;
    const struct {
        gpucore_tensor *part, wrong;
        const char *words;
    } cases[] = {
        {dq, gpucore_slice(*dq, 2, 0, 12), "must be [3, 4, 13, 32]"},
        {&g.dy.view, gpucore_slice(g.dy.view, 3, 0, 8), "must be [3, 4, 13, 32]"},
        {&g.dy.view, in_bf16, "must be F16"},
        {dq, *dk, "dq overlaps dk"},
        {dk, g.dy.view, "dk overlaps dy"},
        {dk, g.forward.k.view, "dk overlaps k"},
        {&options->log_sum_exp, absent, "log_sum_exp"},
        {&options->sinks, absent, "no sinks"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        gpucore_tensor right = *cases[i].part;
        *cases[i].part = cases[i].wrong;
        assert_refused(run_gradient(&g), GPUCORE_ERROR_INVALID, cases[i].words);
        *cases[i].part = right;
    }
    g.forward.k.view = quantised;
    assert_refused(run_gradient(&g), GPUCORE_ERROR_UNSUPPORTED, "quantised");
    for (int i = 0; i < RESULTS; i++) mirror_check(&g.results[i], g.results[i].values, 0, "after the refusals");
    destroy_gradient(&g);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(causal_masks_and_windows),
        cmocka_unit_test(nothing_past_a_length_is_used),
        cmocka_unit_test(more_tiles_than_the_device_runs_at_once),
        cmocka_unit_test(empty_sums_are_zero),
        cmocka_unit_test(every_option_on_every_engine),
        cmocka_unit_test(types_and_widths),
        cmocka_unit_test(every_run_gives_the_same_bits_with_or_without_scratch_memory),
        cmocka_unit_test(random_cases),
        cmocka_unit_test(refusals),
    };
    return RUN_ON_DEVICE("attention_gradient", tests);
}
