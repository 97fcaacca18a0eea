/* What the tests of attention and of its gradient share: a case, its tensors, and the softmax's weights in double. */
#ifndef TESTS_CONFORMANCE_ATTENTION_CASES_H
#define TESTS_CONFORMANCE_ATTENTION_CASES_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mirror.h"

#define LENGTHS(...) ((const int[]){__VA_ARGS__})

/* Whatever lies past a length holds NaN, and so does a page that no sequence uses. */
typedef struct attention_case {
    gpucore_type type;
    int64_t batch, heads, key_heads, queries, keys, width;
    int64_t value_width;             /* 0: the same */
    gpucore_type cache_type, y_type; /* likewise */
    layout q, k, v, y;
    gpucore_attention_options options; /* but for its tensors */
    const int *query_lengths, *key_lengths;
    int page_keys;             /* 0: no pages */
    const int64_t *mask_shape; /* NULL: none. It hides a third of the keys, and all of them from the second query */
    gpucore_type mask_type;    /* 0: the same */
    int has_alibi, has_sinks, has_log_sum_exp;
} attention_case;

typedef struct attention_tensors {
    attention_case test; /* with its defaults filled in */
    mirror q, k, v, y, mask, slopes, sinks, query_lengths, key_lengths, block_table, log_sum_exp;
} attention_tensors;

/* Where a line starts among the values of a tensor of rank 4. */
static inline double *line_of(const mirror *tensor, int64_t outer, int64_t head, int64_t token) {
    const int64_t *shape = tensor->view.shape;
    return tensor->values + ((outer * shape[1] + head) * shape[2] + token) * shape[3];
}

static inline int64_t length_of(const mirror *lengths, int64_t sequence, int64_t extent) {
    return lengths->values ? (int64_t)fmin(fmax(lengths->values[sequence], 0), (double)extent) : extent;
}

static inline int64_t queries_of(const attention_tensors *t, int64_t sequence) {
    return length_of(&t->query_lengths, sequence, t->test.queries);
}

static inline int64_t keys_of(const attention_tensors *t, int64_t sequence) {
    return length_of(&t->key_lengths, sequence, t->test.keys);
}

/* Of k, v or their gradients, for one of q's heads. */
static inline double *cache_line(const attention_tensors *t, const mirror *cache, int64_t sequence, int64_t head,
                                 int64_t key) {
    int64_t key_head = head / (t->test.heads / t->test.key_heads), page_keys = t->test.page_keys;
    if (!page_keys) return line_of(cache, sequence, key_head, key);
    double page = t->block_table.values[(sequence * t->test.keys + key) / page_keys];
    return line_of(cache, (int64_t)page, key_head, key % page_keys);
}

static inline double random_within(double size) { return size * (random_below(1 << 30) * 0x1p-29 - 1); }

static inline mirror create_lengths(const int *lengths, int64_t batch) {
    if (!lengths) return (mirror){0};
    mirror made = mirror_create(GPUCORE_I32, SHAPE(batch), (layout){.offset = 1});
    for (int64_t i = 0; i < batch; i++) made.values[i] = lengths[i];
    mirror_upload(&made);
    return made;
}

static inline mirror create_per_head(int is_wanted, int64_t heads, double low, double high) {
    if (!is_wanted) return (mirror){0};
    mirror made = mirror_create(GPUCORE_F32, SHAPE(heads), (layout){.offset = 1});
    for (int64_t i = 0; i < heads; i++) made.values[i] = (low + high) / 2 + random_within((high - low) / 2);
    mirror_upload(&made);
    return made;
}

/* The pages are shuffled. An entry past a sequence's length is -1. */
static inline void create_block_table(attention_tensors *t) {
    int64_t pages = t->test.keys / t->test.page_keys;
    mirror *table = &t->block_table;
    *table = mirror_create(GPUCORE_I32, SHAPE(t->test.batch, pages), (layout){.padding = 1});
    for (int i = 0; i < table->count; i++) {
        int other = random_below(i + 1);
        table->values[i] = table->values[other];
        table->values[other] = i;
    }
    for (int64_t i = 0; i < table->count; i++)
        if (i % pages * t->test.page_keys >= keys_of(t, i / pages)) table->values[i] = -1;
    mirror_upload(table);
}

/* Rounds the values, which are within 2, to blocks whose scales are powers of 2, so that every type holds them. */
static inline void upload_quantised(mirror *cache, gpucore_type type) {
    const int64_t *shape = cache->view.shape, *strides = cache->view.strides;
    size_t size = gpucore_buffer_size(cache->view.buffer);
    unsigned char *bytes = memset(malloc(size), 0xff, size);
    for (int64_t first = 0; first < cache->count; first += 32) {
        int64_t line = first / shape[3], token = line % shape[2], head = line / shape[2] % shape[1];
        int64_t element = line / shape[2] / shape[1] * strides[0] + head * strides[1] + token * strides[2];
        unsigned char *block = bytes + gpucore_type_bytes(type, element + first % shape[3]);
        double *values = cache->values + first, largest = type == GPUCORE_Q8_0 ? 127 : 7;
        if (isnan(values[0])) continue;
        int exponent = (type == GPUCORE_Q8_0 ? -6 : -2) - random_below(2);
        memset(block, 0, gpucore_type_bytes(type, 32));
        block[1] = (unsigned char)((exponent + 15) << 2);
        for (int i = 0; i < 32; i++) {
            int quant = (int)fmin(fmax(nearbyint(ldexp(values[i], -exponent)), -largest), largest);
            values[i] = ldexp(quant, exponent);
            if (type == GPUCORE_Q8_0)
                block[2 + i] = (unsigned char)quant;
            else
                block[2 + i % 16] |= (unsigned char)((quant + 8) << i / 16 * 4);
        }
    }
    cache->view.type = type;
    assert_ok(gpucore_write(queue, cache->view.buffer, 0, bytes, size));
    free(bytes);
}

static inline mirror create_cache(const attention_tensors *t, int64_t width, layout how, double size) {
    const attention_case *test = &t->test;
    int64_t tokens = test->page_keys ? test->page_keys : test->keys;
    int64_t outer = test->page_keys ? t->block_table.count + 1 : test->batch;
    mirror cache = mirror_create(test->type, SHAPE(outer, test->key_heads, tokens, width), how);
    for (int64_t sequence = 0; sequence < test->batch; sequence++)
        for (int64_t head = 0; head < test->heads; head += test->heads / test->key_heads)
            for (int64_t key = 0; key < keys_of(t, sequence); key++) {
                double *line = cache_line(t, &cache, sequence, head, key);
                for (int64_t i = 0; i < width; i++) line[i] = random_within(size);
            }
    if (test->cache_type == test->type)
        mirror_upload(&cache);
    else
        upload_quantised(&cache, test->cache_type);
    return cache;
}

/* A tensor with a line for each query. */
static inline mirror create_queries(const attention_tensors *t, int64_t width, layout how, double size) {
    const attention_case *test = &t->test;
    mirror made = mirror_create(test->type, SHAPE(test->batch, test->heads, test->queries, width), how);
    for (int64_t i = 0; i < made.count; i++)
        if (i / width % test->queries < queries_of(t, i / width / test->queries / test->heads))
            made.values[i] = random_within(size);
    mirror_upload(&made);
    return made;
}

static inline void create_mask(attention_tensors *t) {
    mirror *mask = &t->mask;
    *mask = mirror_create(t->test.mask_type, t->test.mask_shape, (layout){.padding = (int)(t->test.keys % 2)});
    int rank = mask->view.rank;
    int64_t keys = mask->view.shape[rank - 1], queries = rank > 1 ? mask->view.shape[rank - 2] : 1;
    int is_per_sequence = rank == 4 && mask->view.shape[0] == t->test.batch;
    for (int64_t i = 0; i < mask->count; i++) {
        mask->values[i] = random_below(3) == 0 || i / keys % queries == 1 ? -INFINITY : random_within(3);
        if (is_per_sequence && i % keys >= keys_of(t, i / (mask->count / t->test.batch))) mask->values[i] = NAN;
    }
    mirror_upload(mask);
}

static inline attention_tensors create_attention(attention_case test) {
    if (!test.value_width) test.value_width = test.width;
    if (!test.cache_type) test.cache_type = test.type;
    if (!test.y_type) test.y_type = test.type;
    if (!test.mask_type) test.mask_type = test.type;
    attention_tensors t = {.test = test};
    t.query_lengths = create_lengths(test.query_lengths, test.batch);
    t.key_lengths = create_lengths(test.key_lengths, test.batch);
    if (test.page_keys) create_block_table(&t);
    if (test.mask_shape) create_mask(&t);
    t.q = create_queries(&t, test.width, test.q, 3);
    t.k = create_cache(&t, test.width, test.k, 2);
    t.v = create_cache(&t, test.value_width, test.v, 1);
    t.y = mirror_create(test.y_type, SHAPE(test.batch, test.heads, test.queries, test.value_width), test.y);
    t.slopes = create_per_head(test.has_alibi, test.heads, 0, 0.1);
    t.sinks = create_per_head(test.has_sinks, test.heads, 0, 6);
    if (test.has_log_sum_exp)
        t.log_sum_exp = mirror_create(GPUCORE_F32, SHAPE(test.batch, test.heads, test.queries),
                                      (layout){.order = test.y.order ? "021" : NULL, .offset = test.y.offset});

    gpucore_attention_options *options = &t.test.options;
    options->mask = t.mask.view;
    options->alibi_slopes = t.slopes.view;
    options->sinks = t.sinks.view;
    options->query_lengths = t.query_lengths.view;
    options->key_lengths = t.key_lengths.view;
    options->block_table = t.block_table.view;
    options->log_sum_exp = t.log_sum_exp.view;
    return t;
}

static inline void destroy_attention(attention_tensors *t) {
    mirror *all[] = {&t->q,     &t->k,           &t->v,           &t->y,           &t->mask,         &t->slopes,
                     &t->sinks, &t->key_lengths, &t->block_table, &t->log_sum_exp, &t->query_lengths};
    for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) mirror_destroy(all[i]);
}

static inline gpucore_status run_attention(const attention_tensors *t) {
    return gpucore_attention(queue, t->y.view, t->q.view, t->k.view, t->v.view, &t->test.options);
}

static inline double dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static inline double scale_of(const attention_case *test) {
    return test->options.scale != 0 ? test->options.scale : 1 / sqrt((double)test->width);
}

typedef struct query_place {
    int64_t sequence, head, query;
} query_place;

static inline query_place place_of_row(const attention_case *test, int64_t row) {
    return (query_place){row / test->queries / test->heads, row / test->queries % test->heads, row % test->queries};
}

/* Scaled and soft-capped, but without the biases. */
static inline double plain_score(const attention_tensors *t, query_place at, int64_t key) {
    const double *q = line_of(&t->q, at.sequence, at.head, at.query);
    double score = scale_of(&t->test) * dot(q, cache_line(t, &t->k, at.sequence, at.head, key), t->test.width);
    double cap = t->test.options.soft_cap;
    return cap != 0 ? cap * tanh(score / cap) : score;
}

static inline double biased_score(const attention_tensors *t, int64_t row, int64_t key) {
    const attention_case *test = &t->test;
    query_place at = place_of_row(test, row);
    int64_t distance = keys_of(t, at.sequence) - queries_of(t, at.sequence) + at.query - key;
    if (at.query >= queries_of(t, at.sequence) || key >= keys_of(t, at.sequence)) return -INFINITY;
    if (test->options.causal && distance < 0) return -INFINITY;
    if (test->options.window && llabs(distance) >= test->options.window) return -INFINITY;
    double score = plain_score(t, at, key);
    gpucore_tensor scores = {.rank = 4, .shape = {test->batch, test->heads, test->queries, test->keys}};
    if (t->mask.values) score += mirror_broadcast(&t->mask, &scores, row * test->keys + key);
    return t->slopes.values ? score - t->slopes.values[at.head] * (double)llabs(distance) : score;
}

/* Fills in a weight for each key, and returns the log-sum-exp. Rows run through the batch, heads and queries. */
static inline double weights_of_row(const attention_tensors *t, int64_t row, double *weights) {
    query_place at = place_of_row(&t->test, row);
    double sink = t->sinks.values && at.query < queries_of(t, at.sequence) ? t->sinks.values[at.head] : -INFINITY;
    double highest = fmax(sink, -1e300);
    for (int64_t key = 0; key < t->test.keys; key++) highest = fmax(highest, weights[key] = biased_score(t, row, key));
    double total = exp(sink - highest);
    for (int64_t key = 0; key < t->test.keys; key++) total += weights[key] = exp(weights[key] - highest);
    for (int64_t key = 0; key < t->test.keys && total > 0; key++) weights[key] /= total;
    return highest + log(total);
}

/* Of a weight, which is rounded to the type before it is multiplied; in F32, of the scores' sums. */
static inline double rounding_of(gpucore_type type) {
    return type == GPUCORE_BF16 ? 0x1p-8 : type == GPUCORE_F16 ? 0x1p-11 : 0x1p-17;
}

static inline const char *describe_case(const attention_case *test) {
    static char text[200];
    snprintf(text, sizeof text,
             "types %d and %d, batch %d, %d heads on %d, %d queries on %d keys, widths %d and %d, causal %d, window %d",
             (int)test->type, (int)test->cache_type, (int)test->batch, (int)test->heads, (int)test->key_heads,
             (int)test->queries, (int)test->keys, (int)test->width, (int)test->value_width, test->options.causal,
             (int)test->options.window);
    return text;
}

/* All of a tensor's buffer, which the caller frees. */
static inline void *download(const mirror *tensor) {
    size_t size = gpucore_buffer_size(tensor->view.buffer);
    void *bytes = malloc(size);
    assert_ok(gpucore_read(queue, tensor->view.buffer, 0, bytes, size));
    return bytes;
}

static inline int is_on_cpu(void) { return gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU; }

static inline attention_case with_every_option(attention_case test, const int64_t *mask_shape) {
    test.options = (gpucore_attention_options){.scale = 0.15, .soft_cap = 4, .causal = 1, .window = 100};
    test.mask_shape = mask_shape;
    test.has_alibi = test.has_sinks = test.has_log_sum_exp = 1;
    return test;
}

static inline void skip_where_compiling_is_slow(void) {
    if (is_on_cpu() && !getenv("GPUCORE_TEST_CASES")) skip_because("a CPU compiles slowly: set GPUCORE_TEST_CASES");
}

/* What a random case points to. */
typedef struct case_storage {
    char orders[4][8];
    int query_lengths[3], key_lengths[3];
    int64_t mask_shape[5];
} case_storage;

static inline layout usual_or_random_layout(char order[8]) {
    return random_below(4) == 0 ? random_layout(4, order) : (layout){.order = random_below(2) ? "0213" : NULL};
}

/* Any shape, layouts and options, but for pages and a quantised cache. */
static inline attention_case random_attention_case(case_storage *storage) {
    static const gpucore_type types[] = {GPUCORE_F16, GPUCORE_BF16, GPUCORE_F16, GPUCORE_F32};
    static const int widths[] = {32, 64, 64, 80, 96, 128, 128, 192, 256};
    int longest = is_on_cpu() ? 90 : 330;
    attention_case test = {.type = types[random_below(4)]};
    test.batch = 1 + random_below(3);
    test.key_heads = 1 + random_below(2);
    test.heads = test.key_heads * (1 + random_below(3));
    test.queries = 1 + random_below(random_below(3) ? longest : 5);
    test.keys = random_below(3) ? 1 + random_below(2 * longest) : test.queries;
    test.width = random_below(4) ? widths[random_below(9)] : 1 + random_below(256);
    test.value_width = random_below(4) ? test.width : widths[random_below(9)] - random_below(2);
    layout *layouts[] = {&test.q, &test.k, &test.v, &test.y};
    for (int i = 0; i < 4; i++) *layouts[i] = usual_or_random_layout(storage->orders[i]);
    test.options.causal = random_below(2);
    if (random_below(3) == 0) test.options.window = 1 + random_below(longest);
    if (random_below(4) == 0) test.options.scale = (random_below(2) ? 0.6 : -0.6) / sqrt((double)test.width);
    if (random_below(4) == 0) test.options.soft_cap = 1 + random_below(30);
    test.has_alibi = random_below(4) == 0;
    test.has_sinks = random_below(4) == 0;
    test.has_log_sum_exp = random_below(2);
    for (int i = 0; i < 3; i++) {
        storage->query_lengths[i] = random_below((int)test.queries + 2);
        storage->key_lengths[i] = random_below((int)test.keys + 2);
    }
    if (random_below(3) == 0) test.query_lengths = storage->query_lengths;
    if (random_below(2) == 0) test.key_lengths = storage->key_lengths;
    const int64_t whole[] = {test.batch, test.heads, test.queries, test.keys, -1};
    for (int i = 0; i < 5; i++) storage->mask_shape[i] = i >= 3 || random_below(2) ? whole[i] : 1;
    if (random_below(3) == 0) test.mask_shape = storage->mask_shape + random_below(3);
    if (random_below(3) == 0) test.mask_type = GPUCORE_F32;
    return test;
}

#endif
