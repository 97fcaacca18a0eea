/* What a reduction is computed in, and the macros of kernels/reduce/operators.cuh. */
#include "src/ops/rows.h"

/* As in that file. */
enum { GPUCORE_REDUCE_MOMENTS = GPUCORE_REDUCE_LOG_SUM_EXP + 1 };

static int gpucore_reduction_is_fractional(gpucore_reduction how) {
    return how == GPUCORE_REDUCE_MEAN || how == GPUCORE_REDUCE_L2 || how == GPUCORE_REDUCE_LOG_SUM_EXP;
}

static gpucore_type gpucore_real_type_for(gpucore_type y, gpucore_type x) {
    return x == GPUCORE_F64 || y == GPUCORE_F64 ? GPUCORE_F64 : GPUCORE_F32;
}

GPUCORE_INTERNAL gpucore_type gpucore_reduction_value_type(gpucore_type y, gpucore_type x, gpucore_reduction how) {
    return gpucore_type_is_whole(x) && !gpucore_reduction_is_fractional(how) ? GPUCORE_I64
                                                                             : gpucore_real_type_for(y, x);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_reduced_type(gpucore_type y, gpucore_type x, gpucore_reduction how) {
    if (!gpucore_type_is_whole(y) || gpucore_reduction_value_type(y, x, how) == GPUCORE_I64) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but this reduction of %s gives a floating-point result",
                        gpucore_type_name(y), gpucore_type_name(x));
}

/* See kernels/reduce/scales.cuh. A sum of magnitudes overflows only where its result does. */
static int gpucore_reducer_scales(const gpucore_reducer *reducer, gpucore_type value) {
    gpucore_reduction how = reducer->how;
    int fills_range = value == reducer->x || (value == GPUCORE_F32 && reducer->x == GPUCORE_BF16);
    if (value == GPUCORE_I64) return 1;
    if (how == GPUCORE_REDUCE_SUM || how == GPUCORE_REDUCE_MEAN) return fills_range ? 2 : 1;
    if (how != GPUCORE_REDUCE_L2 && how != GPUCORE_REDUCE_SUM_SQUARES) return 1;
    if (fills_range) return reducer->drowns_tiny_squares ? 2 : 3;
    return reducer->x == GPUCORE_I64 && value == GPUCORE_F32 ? 2 : 1;
}

static int gpucore_reducer_may_wrap(const gpucore_reducer *reducer, int is_wide) {
    int size = gpucore_type_size(reducer->x);
    return reducer->how == GPUCORE_REDUCE_PRODUCT || size == 8 ||
           (size == 4 && (is_wide || reducer->how == GPUCORE_REDUCE_SUM_SQUARES));
}

GPUCORE_INTERNAL void gpucore_define_reducer(gpucore_step *step, const gpucore_reducer *reducer) {
    gpucore_instance *instance = &step->instance;
    gpucore_type value = gpucore_reduction_value_type(reducer->y, reducer->x, reducer->how);
    gpucore_define_type(instance, "VALUE_TYPE", value);
    gpucore_define_number(instance, "IS_WHOLE", value == GPUCORE_I64);
    gpucore_define_number(instance, "HOW", reducer->centres ? (int)GPUCORE_REDUCE_MOMENTS : (int)reducer->how);
    gpucore_define_number(instance, "SCALES", gpucore_reducer_scales(reducer, value));
    gpucore_define_type(instance, "ESTIMATE_TYPE", gpucore_real_type_for(reducer->y, reducer->x));
    gpucore_define_number(instance, "ESTIMATES",
                          value == GPUCORE_I64 && reducer->y != GPUCORE_I64 &&
                              gpucore_reducer_may_wrap(reducer, step->is_wide));
}
