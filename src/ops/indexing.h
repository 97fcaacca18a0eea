/* What the scans, sorts and indexing operations share. */
#ifndef GPUCORE_OPS_INDEXING_H
#define GPUCORE_OPS_INDEXING_H

#include "src/ops/job.h"

static const gpucore_tensor gpucore_no_tensor = {NULL, 0, (gpucore_type)0, 0, {0}, {0}, NULL, NULL, 0};

/* ---- Checks (indexing.c) ---- */

/* Makes the axis count from the first. */
GPUCORE_INTERNAL gpucore_status gpucore_check_axis_of(const gpucore_tensor *tensor, const char *name, int *axis);
GPUCORE_INTERNAL gpucore_status gpucore_check_shape_matches(const gpucore_tensor *tensor, const char *name,
                                                            const gpucore_tensor *model, const char *model_name);
GPUCORE_INTERNAL gpucore_status gpucore_check_type_matches(const gpucore_tensor *tensor, const char *name,
                                                           const gpucore_tensor *model, const char *model_name);
GPUCORE_INTERNAL gpucore_status gpucore_check_rank_one(const gpucore_tensor *tensor, const char *name);
/* An input whose elements have an order. */
GPUCORE_INTERNAL gpucore_status gpucore_check_keys(gpucore_queue *queue, const gpucore_tensor *keys, const char *name);
/* An output for indices or counts of up to `most`. */
GPUCORE_INTERNAL gpucore_status gpucore_check_counter(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                      const char *name, int64_t most);
/* y's type can hold a sum of x's elements. */
GPUCORE_INTERNAL gpucore_status gpucore_check_accumulates(const gpucore_tensor *y, const gpucore_tensor *x);

/* ---- Types (indexing.c) ---- */

/* The unsigned type of 1, 2, 4 or 8 bytes. */
GPUCORE_INTERNAL gpucore_type gpucore_unsigned_type(int bytes);
/* Likewise, as a macro, and uint4 for 16. */
GPUCORE_INTERNAL void gpucore_define_bits(gpucore_instance *instance, const char *name, int bytes);
/* What sums and products are computed in. For integers it is unsigned, so that they wrap around. */
GPUCORE_INTERNAL gpucore_type gpucore_running_type(gpucore_type y, gpucore_type x);

/* Of kernels/common/index.cuh. */
static inline gpucore_type gpucore_unsigned_index_type(int is_wide) { return is_wide ? GPUCORE_U64 : GPUCORE_U32; }

static inline int64_t gpucore_dense_bytes(const gpucore_tensor *tensor) {
    return gpucore_tensor_is_absent(tensor) ? 0
                                            : (int64_t)gpucore_type_bytes(tensor->type, gpucore_tensor_count(tensor));
}

/* The least shift of 1 that reaches the value. */
static inline int gpucore_shift_for(int64_t value) {
    int shift = 0;
    while ((int64_t)1 << shift < value) shift++;
    return shift;
}

/* ---- The structs of kernels/indexing/rows.cuh and order.cuh (indexing.c) ---- */

enum { GPUCORE_JOINT_TENSORS = 4 };
/* The first tensor's axes in `mask`, joined where they can be. They stay in row-major order unless `may_reorder`. */
GPUCORE_INTERNAL gpucore_axes gpucore_joint_axes(const gpucore_tensor *tensors, int count, unsigned mask,
                                                 int may_reorder);
GPUCORE_INTERNAL void gpucore_set_joint_axes(gpucore_fields fields, const char *name, const gpucore_axes *axes);
/* Any may be absent. */
GPUCORE_INTERNAL int gpucore_any_is_wide(const gpucore_tensor *tensors, int count);

typedef struct gpucore_joint_rows {
    int64_t count;
    gpucore_axis along;
    gpucore_axes others;
    int is_wide;
} gpucore_joint_rows;
GPUCORE_INTERNAL gpucore_joint_rows gpucore_joint_rows_of(const gpucore_tensor *tensors, int count, int axis);
/* Begins a step with AXES, and gives its parameter `problem`, with `rows` set. */
GPUCORE_INTERNAL gpucore_fields gpucore_begin_on_rows(gpucore_step *step, const gpucore_template *source, int threads,
                                                      const gpucore_joint_rows *rows);

typedef struct gpucore_key_order {
    int is_descending, has_nan_first;
} gpucore_key_order;
/* Defines the macros of order.cuh, and sets `order`. */
GPUCORE_INTERNAL void gpucore_set_key_order(gpucore_fields problem, gpucore_type type, gpucore_key_order order);

/* ---- Parts that other jobs call on. Their tensors have passed the checks, and have elements. ---- */

/* Turns each row of a matrix into its exclusive sums (scan.c). */
GPUCORE_INTERNAL gpucore_status gpucore_job_sum_up(gpucore_job *job, const gpucore_tensor *matrix);

/* Either output may be absent. With no values, sorted ones are the keys' positions (sort.c, radix_sort.c). */
enum { GPUCORE_KEYS, GPUCORE_SORTED_KEYS, GPUCORE_VALUES, GPUCORE_SORTED_VALUES };
typedef struct gpucore_sorting {
    gpucore_tensor tensors[GPUCORE_JOINT_TENSORS];
    int axis;
    gpucore_key_order order;
    int is_in_place; /* an output may be its input */
    int key_bits;    /* no key has a higher one set; 0 for all */
} gpucore_sorting;
/* The outputs may be shorter than the inputs, and then get the start of each sorted row. */
GPUCORE_INTERNAL gpucore_status gpucore_job_sort(gpucore_job *job, const gpucore_sorting *sorting);
GPUCORE_INTERNAL gpucore_status gpucore_job_radix_sort(gpucore_job *job, const gpucore_sorting *sorting);
/* y = x, bit for bit if their sizes are equal, and otherwise as unsigned integers (indexing.c). */
GPUCORE_INTERNAL gpucore_status gpucore_job_copy(gpucore_job *job, const gpucore_tensor *y, const gpucore_tensor *x);

#endif
