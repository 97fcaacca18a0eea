/* Gather, the scatters and gpucore_histogram. */
#include <math.h>
#include <string.h>

#include "rows.h"

typedef enum indexed_kind { GATHER, SCATTER, SCATTER_ADD } indexed_kind;

/* Where an element of `moved` lies in `table`, or -1 if its index is out of range. */
static int64_t position_in_table(const gpucore_tensor *table, const gpucore_tensor *moved, const mirror *indices,
                                 int axis, int wraps, int64_t position) {
    int64_t inner = 1, picked = 1;
    for (int i = axis + 1; i < table->rank; i++) inner *= table->shape[i];
    for (int i = axis; i <= axis + moved->rank - table->rank; i++) picked *= moved->shape[i];
    double index = indices->view.rank == table->rank ? mirror_broadcast(indices, moved, position)
                                                     : indices->values[position / inner % picked];
    const int64_t extent = table->shape[axis];
    if (wraps && index < 0) index += (double)extent;
    return index < 0 || index >= (double)extent
               ? -1
               : (position / inner / picked * extent + (int64_t)index) * inner + position % inner;
}

static void check_indexed(indexed_kind kind, mirror *y, mirror *x, const mirror *indices, int axis,
                          gpucore_index_options options) {
    const mirror *table = kind == GATHER ? x : y, *moved = kind == GATHER ? y : x;
    double *expected = new_values(y->count);
    int has_bad_index = 0;
    mirror_fill_whole(x, -9, 9);
    mirror_fill_whole(y, 20, 30);
    memcpy(expected, y->values, (size_t)y->count * sizeof *expected);
    for (int64_t i = 0; i < moved->count; i++) {
        const int64_t at = position_in_table(&table->view, &moved->view, indices, axis, options.wrap_negative, i);
        has_bad_index |= at < 0;
        if (at >= 0 && kind == GATHER) expected[i] = x->values[at];
        if (at >= 0 && kind != GATHER) expected[at] = x->values[i] + (kind == SCATTER_ADD ? expected[at] : 0);
    }
    assert_ok((kind == GATHER    ? gpucore_gather
               : kind == SCATTER ? gpucore_scatter
                                 : gpucore_scatter_add)(queue, y->view, x->view, indices->view, axis, &options));
    if (has_bad_index) assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "an index is out of range");
    mirror_check(y, expected, 0, kind == GATHER ? "gather" : "scatter");
    free(expected);
}

/* `count` rows of a table, with indices from `low` to `high`. */
static void check_rows(indexed_kind kind, int64_t extent, int64_t count, int low, int high,
                       gpucore_index_options options) {
    mirror table = mirror_create(GPUCORE_F32, SHAPE(extent, 8), row_major),
           rows = mirror_create(GPUCORE_F32, SHAPE(count, 8), row_major);
    mirror indices = mirror_create(GPUCORE_I64, SHAPE(count), row_major);
    mirror_fill_whole(&indices, low, high);
    check_indexed(kind, kind == GATHER ? &rows : &table, kind == GATHER ? &table : &rows, &indices, 0, options);
    mirror_destroy(&table);
    mirror_destroy(&rows);
    mirror_destroy(&indices);
}

static void rows_of_a_table(void **state) {
    (void)state;
    for (indexed_kind kind = GATHER; kind <= SCATTER_ADD; kind++) {
        check_rows(kind, 50, 0, 0, 0, (gpucore_index_options){0});
        check_rows(kind, 50, 300, 0, 49, (gpucore_index_options){0});
        check_rows(kind, 50, 300, -50, 49, (gpucore_index_options){.wrap_negative = 1});
        check_rows(kind, 3, 1024, 1, 1, (gpucore_index_options){0});
        check_rows(kind, 3, 1000, 0, 2, (gpucore_index_options){0});
    }
}

static void an_index_out_of_range_touches_nothing(void **state) {
    (void)state;
    for (indexed_kind kind = GATHER; kind <= SCATTER_ADD; kind++) {
        check_rows(kind, 10, 300, -1, 9, (gpucore_index_options){0});
        check_rows(kind, 10, 300, 0, 10, (gpucore_index_options){0});
        check_rows(kind, 10, 300, -11, 9, (gpucore_index_options){.wrap_negative = 1});
        check_rows(kind, 0, 5, 0, 0, (gpucore_index_options){0});
    }
}

/* An index is never cut to 32 bits. */
static void distinct_places_need_no_sort(void **state) {
    (void)state;
    mirror y = mirror_create(GPUCORE_F16, SHAPE(2, 5, 4), row_major),
           x = mirror_create(GPUCORE_F32, SHAPE(2, 3, 4), row_major);
    mirror indices = mirror_create(GPUCORE_I64, SHAPE(3), row_major);
    memcpy(indices.values, (double[]){4, 0x1p32 + 1, 0}, 3 * sizeof(double));
    mirror_upload(&indices);
    check_indexed(SCATTER, &y, &x, &indices, 1, (gpucore_index_options){.distinct = 1});
    mirror_destroy(&y);
    mirror_destroy(&x);
    mirror_destroy(&indices);
}

static void rounded_additions_repeat(void **state) {
    (void)state;
    enum { EXTENT = 3, COLUMNS = 8 };
    const int64_t count = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? 1000 : 1000000;
    mirror y = mirror_create(GPUCORE_F32, SHAPE(EXTENT, COLUMNS), row_major),
           x = mirror_create(GPUCORE_F32, SHAPE(count, COLUMNS), row_major);
    mirror indices = mirror_create(GPUCORE_I64, SHAPE(count), row_major);
    double expected[EXTENT * COLUMNS] = {0};
    float runs[2][EXTENT * COLUMNS];
    mirror_fill_random(&x, 1);
    mirror_fill_whole(&indices, 0, EXTENT - 1);
    for (int64_t i = 0; i < x.count; i++)
        expected[(int)indices.values[i / COLUMNS] * COLUMNS + i % COLUMNS] += x.values[i];
    for (int run = 0; run < 5; run++) {
        mirror_fill_whole(&y, 0, 0);
        assert_ok(gpucore_scatter_add(queue, y.view, x.view, indices.view, 0, NULL));
        assert_ok(gpucore_read(queue, y.view.buffer, 0, runs[run > 0], sizeof *runs));
        if (run) assert_memory_equal(runs[0], runs[1], sizeof *runs);
    }
    mirror_check(&y, expected, 1e-6 * sqrt((double)count), "rounded additions");
    mirror_destroy(&y);
    mirror_destroy(&x);
    mirror_destroy(&indices);
}

/* gpucore_convert, which has its own test, gives the table's values. */
static void check_embedding(gpucore_type format, layout of_y) {
    enum { TOKENS = 6, WIDTH = 512, COUNT = 2 * 3 };
    const size_t size = gpucore_type_bytes(format, TOKENS * WIDTH);
    unsigned char *bytes = malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)(random_below(256) & (i % 2 ? 0xbf : 0xff)); /* no scale is NaN */
    const gpucore_tensor table = gpucore_matrix(upload(bytes, size), format, TOKENS, WIDTH);
    mirror plain = mirror_create(GPUCORE_F32, SHAPE(TOKENS, WIDTH), row_major),
           y = mirror_create(GPUCORE_F32, SHAPE(2, 3, WIDTH), of_y);
    mirror tokens = mirror_create(GPUCORE_I32, SHAPE(2, 3), row_major);
    float values[TOKENS][WIDTH];
    double expected[COUNT * WIDTH];
    mirror_fill_whole(&tokens, 0, TOKENS - 1);
    assert_ok(gpucore_convert(queue, plain.view, table, NULL));
    assert_ok(gpucore_read(queue, plain.view.buffer, 0, values, sizeof values));
    for (int i = 0; i < COUNT * WIDTH; i++) expected[i] = values[TOKENS - 1 - (int)tokens.values[i / WIDTH]][i % WIDTH];
    assert_ok(gpucore_gather(queue, y.view, gpucore_flip(table, 0), tokens.view, 0, NULL));
    mirror_check(&y, expected, 1e-4, "embedding");
    gpucore_buffer_destroy(table.buffer);
    free(bytes);
    mirror_destroy(&plain);
    mirror_destroy(&y);
    mirror_destroy(&tokens);
}

static void quantised_embedding(void **state) {
    (void)state;
    check_embedding(GPUCORE_Q4_K, row_major);
}

static void other_quantised_embeddings(void **state) {
    (void)state;
    const gpucore_type formats[] = {GPUCORE_Q8_0, GPUCORE_Q4_0, GPUCORE_Q6_K};
    for (int i = 0, cases = costly_case_count(); i < cases && i < 6; i++)
        check_embedding(formats[i % 3], (layout){.gap = i % 2});
}

static void random_indexing(void **state) {
    (void)state;
    const gpucore_type index_types[] = {GPUCORE_I32, GPUCORE_I64, GPUCORE_U8, GPUCORE_I16, GPUCORE_U64};
    for (int i = 0, cases = costly_case_count(); i < cases; i++) {
        const indexed_kind kind = (indexed_kind)(i % 3);
        random_rows rows = random_rows_of_any_length();
        if (random_below(2) && rows.axis < rows.rank - 1) rows.shape[rows.rank - 1] = 16;
        const int64_t count = rows.shape[rows.axis], extent = 1 + random_below(4 << random_below(8));
        const gpucore_type type = real_type(i / 3 + i % 3 * 5), sum_type = is_floating(type) ? type : GPUCORE_I64;
        mirror moved = mirror_in_any_layout(type, rows.shape);
        rows.shape[rows.axis] = extent;
        mirror table = mirror_in_any_layout(kind == SCATTER_ADD ? sum_type
                                            : random_below(2)   ? type
                                                                : real_type(random_below(13)),
                                            rows.shape);
        rows.shape[rows.axis] = count;
        if (random_below(2)) rows.shape[random_below(rows.rank)] = 1;
        mirror indices = mirror_in_any_layout(index_types[i % 5], random_below(2) ? rows.shape : SHAPE(count));
        mirror_fill_whole(&indices, (int)-extent, (int)extent - (i % 4 != 0));
        check_indexed(kind, kind == GATHER ? &moved : &table, kind == GATHER ? &table : &moved, &indices, rows.axis,
                      (gpucore_index_options){.wrap_negative = 1});
        mirror_destroy(&moved);
        mirror_destroy(&table);
        mirror_destroy(&indices);
    }
}

/* ---- Histograms ---- */

/* `edges` are those that the options stand for. */
static void check_histogram(const mirror *x, const double *edges, int bins, layout of_counts,
                            const gpucore_histogram_options *options) {
    mirror counts = mirror_create(of_counts.gap ? GPUCORE_I32 : GPUCORE_I64, SHAPE(bins), of_counts);
    double *expected = new_values(bins);
    for (int64_t i = 0; i < x->count; i++) {
        if (!(x->values[i] >= edges[0] && x->values[i] <= edges[bins])) continue;
        int bin = bins - 1;
        while (edges[bin] > x->values[i]) bin--;
        expected[bin]++;
    }
    assert_ok(gpucore_histogram(queue, counts.view, x->view, options));
    mirror_check(&counts, expected, 0, "histogram");
    free(expected);
    mirror_destroy(&counts);
}

/* Elements lie on the edges, and just beside them. */
static void check_even_bins(gpucore_type type, int bins, double low, double high, layout of_counts) {
    mirror x = mirror_create(type, SHAPE(3, 7001), row_major);
    double *edges = new_values(bins + 1);
    for (int i = 0; i <= bins; i++) edges[i] = i == bins ? high : low + i * ((high - low) / bins);
    for (int i = 0; is_floating(type) && type != GPUCORE_F64 && i <= bins; i++) edges[i] = (float)edges[i];
    for (int64_t i = 0; i < x.count; i++)
        x.values[i] = edges[random_below(bins + 1)] * (1 + (random_below(3) - 1) * 0x1p-23);
    memcpy(x.values, (double[]){NAN, INFINITY, -INFINITY}, 3 * sizeof(double));
    mirror_upload(&x);
    check_histogram(&x, edges, bins, of_counts, &(gpucore_histogram_options){.low = low, .high = high});
    free(edges);
    mirror_destroy(&x);
}

static void even_bins(void **state) {
    (void)state;
    check_even_bins(GPUCORE_F32, 1, 0, 1, row_major);
    check_even_bins(GPUCORE_F32, 64, -3, 5, row_major);
    if (device_has(GPUCORE_CAPABILITY_F64)) check_even_bins(GPUCORE_F32, 1000, 0.1, 0.8, row_major);
}

static void even_bins_of_other_types(void **state) {
    (void)state;
    for (int i = 0, cases = costly_case_count(); i < cases && i < 13; i++)
        check_even_bins(real_type(i), 16 << i % 4 * 3, -28, 100, (layout){.gap = i % 2});
}

static void bins_between_edges(void **state) {
    (void)state;
    mirror x = mirror_create(GPUCORE_F32, SHAPE(5000), row_major),
           edges = mirror_create(GPUCORE_F32, SHAPE(6), row_major);
    memcpy(edges.values, (double[]){-7, -2.5, 0, 0, 1, 8}, 6 * sizeof(double));
    mirror_upload(&edges);
    mirror_fill_whole(&x, -9, 9);
    x.values[0] = NAN;
    mirror_upload(&x);
    check_histogram(&x, edges.values, 5, row_major, &(gpucore_histogram_options){.edges = edges.view});
    mirror_destroy(&x);
    mirror_destroy(&edges);
}

static void bins_by_index(void **state) {
    (void)state;
    const int32_t values[] = {2, 0, 2, 2, 3, -1};
    const gpucore_tensor x = gpucore_view(upload(values, sizeof values), GPUCORE_I32, 1, (int64_t[]){6});
    mirror counts = mirror_create(GPUCORE_I64, SHAPE(3), row_major);
    assert_ok(gpucore_histogram(queue, counts.view, gpucore_slice(x, 0, 0, 4), NULL));
    mirror_check(&counts, (double[]){1, 0, 3}, 0, "bins by index");
    assert_ok(gpucore_histogram(queue, counts.view, gpucore_slice(x, 0, 0, 0), NULL));
    mirror_check(&counts, (double[]){0, 0, 0}, 0, "no elements");
    assert_ok(gpucore_histogram(queue, counts.view, x, NULL));
    assert_refused(gpucore_queue_wait(queue), GPUCORE_ERROR_DEVICE, "an index is out of range");
    mirror_check(&counts, (double[]){1, 0, 3}, 0, "with bad indices");
    gpucore_buffer_destroy(x.buffer);
    mirror_destroy(&counts);
}

static void wrong_calls_are_refused(void **state) {
    (void)state;
    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    mirror a = mirror_create(GPUCORE_F32, SHAPE(8, 2), row_major),
           b = mirror_create(GPUCORE_F32, SHAPE(8, 2), row_major);
    mirror whole = mirror_create(GPUCORE_I32, SHAPE(3), row_major);
    const gpucore_tensor x = a.view, y = b.view, indices = whole.view;
    assert_refused(gpucore_gather(queue, y, x, indices, 0, NULL), invalid, "y is [8, 2], but must be [3, 2]");
    assert_refused(gpucore_gather(queue, y, x, indices, 2, NULL), invalid, "axis is 2, but x has rank 2");
    assert_refused(gpucore_gather(queue, y, x, x, 0, NULL), invalid, "must have an integer type");
    assert_refused(gpucore_gather(queue, x, x, indices, 0, NULL), invalid, "y overlaps x");
    assert_refused(gpucore_scatter(queue, y, x, indices, 0, NULL), invalid, "doesn't broadcast to y[indices], [3, 2]");
    assert_refused(gpucore_scatter_add(queue, indices, x, indices, 0, NULL), invalid, "must be floating-point");
    assert_refused(gpucore_histogram(queue, indices, x, NULL), invalid, "need a range or edges");
    assert_refused(gpucore_histogram(queue, indices, x, &(gpucore_histogram_options){.low = 1}), invalid,
                   "finite and rise");
    assert_refused(gpucore_histogram(queue, indices, x, &(gpucore_histogram_options){.high = NAN}), invalid,
                   "finite and rise");
    assert_refused(gpucore_histogram(queue, indices, x, &(gpucore_histogram_options){.edges = y}), invalid,
                   "must be [4]");
    mirror_destroy(&a);
    mirror_destroy(&b);
    mirror_destroy(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_a_table),
        cmocka_unit_test(an_index_out_of_range_touches_nothing),
        cmocka_unit_test(distinct_places_need_no_sort),
        cmocka_unit_test(rounded_additions_repeat),
        cmocka_unit_test(quantised_embedding),
        cmocka_unit_test(other_quantised_embeddings),
        cmocka_unit_test(random_indexing),
        cmocka_unit_test(even_bins),
        cmocka_unit_test(even_bins_of_other_types),
        cmocka_unit_test(bins_between_edges),
        cmocka_unit_test(bins_by_index),
        cmocka_unit_test(wrong_calls_are_refused),
    };
    return RUN_ON_DEVICE("ops_indexing", tests);
}
