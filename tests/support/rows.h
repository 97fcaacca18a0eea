/* For the tests of what works along an axis: a mirror's rows, and seeded problems. */
#ifndef TESTS_SUPPORT_ROWS_H
#define TESTS_SUPPORT_ROWS_H

#include <stdlib.h>

#include "mirror.h"

static const layout row_major = {0};
static const gpucore_type real_types[] = {GPUCORE_F32, GPUCORE_F16, GPUCORE_BF16, GPUCORE_F64, GPUCORE_I8,
                                          GPUCORE_U8,  GPUCORE_I16, GPUCORE_U16,  GPUCORE_I32, GPUCORE_U32,
                                          GPUCORE_I64, GPUCORE_U64, GPUCORE_BOOL};

/* The row-major position of a place in a row. */
static inline int64_t position_in_row(const gpucore_tensor *view, int axis, int64_t row, int64_t place) {
    int64_t inner = 1;
    for (int i = axis + 1; i < view->rank; i++) inner *= view->shape[i];
    return (row / inner * view->shape[axis] + place) * inner + row % inner;
}

static inline double *new_values(int64_t count) { return calloc((size_t)count + 1, sizeof(double)); }

static inline int is_floating(gpucore_type type) { return round_to_type(0.5, type) == 0.5; }

/* Each of these cases compiles several kernels, so a CPU gets none unless $GPUCORE_TEST_CASES asks. */
static inline int costly_case_count(void) {
    if (gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU && !getenv("GPUCORE_TEST_CASES"))
        skip_because("on a CPU, these cases need GPUCORE_TEST_CASES");
    const char *seed = getenv("GPUCORE_TEST_SEED");
    random_seed(seed ? strtoull(seed, NULL, 10) : 1);
    return random_case_count();
}

/* They take turns. */
static inline gpucore_type real_type(int number) {
    gpucore_type type = real_types[number % (int)(sizeof real_types / sizeof *real_types)];
    return type == GPUCORE_F64 && !device_has(GPUCORE_CAPABILITY_F64) ? GPUCORE_F32 : type;
}

typedef struct random_rows {
    int rank, axis;
    int64_t shape[GPUCORE_MAX_RANK + 1]; /* it ends with -1 */
} random_rows;

/* Rows of any length from 1 to about 2^17, along any axis. */
static inline random_rows random_rows_of_any_length(void) {
    random_rows rows = {random_below(5) ? 1 + random_below(4) : GPUCORE_MAX_RANK, 0, {0}};
    int length = 1 + random_below(4 << random_below(rows.rank > 4 ? 11 : 16));
    rows.axis = random_below(rows.rank);
    for (int i = 0; i < rows.rank; i++)
        rows.shape[i] = i == rows.axis ? length : rows.rank > 4 ? 2 : 1 + random_below(length > 2000 ? 3 : 7);
    rows.shape[rows.rank] = -1;
    return rows;
}

/* Half of them are row-major. */
static inline mirror mirror_in_any_layout(gpucore_type type, const int64_t *shape) {
    char order[8];
    int rank = 0;
    while (shape[rank] >= 0) rank++;
    return mirror_create(type, shape, random_below(2) ? row_major : random_layout(rank, order));
}

#endif
