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
    if (gpucore_type_is_complex(x)) return x == GPUCORE_COMPLEX128 || y == GPUCORE_COMPLEX128 ? GPUCORE_COMPLEX128 : x;
    if (!gpucore_type_is_whole(x) || gpucore_reduction_is_fractional(how)) return gpucore_real_type_for(y, x);
    int is_unsigned = x == GPUCORE_U64 || (y == GPUCORE_U64 && gpucore_type_facts_of(x)->kind != GPUCORE_NUMBER_SIGNED);
    return is_unsigned ? GPUCORE_U64 : GPUCORE_I64;
}

GPUCORE_INTERNAL gpucore_status gpucore_check_reduced_type(gpucore_type y, const char *name, gpucore_type x,
                                                           gpucore_reduction how) {
    int is_complex = gpucore_type_is_complex(x);
    if (is_complex != gpucore_type_is_complex(y) || (is_complex && how > GPUCORE_REDUCE_PRODUCT))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "%s is reduced to %s, but complex numbers have only a SUM, a MEAN and a PRODUCT, which are "
                            "complex too: for their magnitudes, use gpucore_map_reduce with \"y = abs(x)\"",
                            gpucore_type_name(x), gpucore_type_name(y));
    if (!gpucore_type_is_whole(y) || gpucore_type_is_whole(gpucore_reduction_value_type(y, x, how))) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but this reduction of %s gives a floating-point result", name,
                        gpucore_type_name(y), gpucore_type_name(x));
}

static gpucore_status gpucore_check_position_type(gpucore_type y, const char *name, gpucore_type x, int64_t terms) {
    if (gpucore_type_is_complex(x))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x is %s, which has no order", gpucore_type_name(x));
    if (y != GPUCORE_I32 && y != GPUCORE_I64)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but a position is I32 or I64", name,
                            gpucore_type_name(y));
    if (y == GPUCORE_I64 || terms - 1 <= INT32_MAX) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is I32, which can't hold a position among %lld: make it I64", name,
                        (long long)terms);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_reduction(const gpucore_tensor *y, const char *name, gpucore_type x,
                                                        gpucore_reduction how, int64_t terms) {
    if (how < GPUCORE_REDUCE_SUM || how > GPUCORE_REDUCE_LOG_SUM_EXP)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "how is %d, which is not a gpucore_reduction", (int)how);
    GPUCORE_TRY(gpucore_reduction_gives_position(how) ? gpucore_check_position_type(y->type, name, x, terms)
                                                      : gpucore_check_reduced_type(y->type, name, x, how));
    if (terms == 0 && how >= GPUCORE_REDUCE_MIN && how <= GPUCORE_REDUCE_ARGMAX && gpucore_tensor_count(y) > 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "an axis to reduce is empty, and no elements have no minimum or maximum");
    return GPUCORE_OK;
}

/* See kernels/reduce/scales.cuh. A sum of magnitudes overflows only where its result does. */
static int gpucore_reducer_scales(const gpucore_reducer *reducer, gpucore_type value) {
    gpucore_reduction how = reducer->how;
    int fills_range = value == reducer->x || (value == GPUCORE_F32 && reducer->x == GPUCORE_BF16);
    if (value != GPUCORE_F32 && value != GPUCORE_F64) return 1;
    if (how == GPUCORE_REDUCE_SUM || how == GPUCORE_REDUCE_MEAN) return fills_range ? 2 : 1;
    if (how != GPUCORE_REDUCE_L2 && how != GPUCORE_REDUCE_SUM_SQUARES) return 1;
    if (fills_range) return reducer->drowns_tiny_squares ? 2 : 3;
    return gpucore_type_size(reducer->x) == 8 && value == GPUCORE_F32 ? 2 : 1;
}

static int gpucore_reducer_may_wrap(const gpucore_reducer *reducer, int is_wide) {
    int size = gpucore_type_size(reducer->x);
    int term_size = reducer->how == GPUCORE_REDUCE_SUM_SQUARES ? 2 * size : size;
    return reducer->how == GPUCORE_REDUCE_PRODUCT || term_size >= 8 || (term_size == 4 && is_wide);
}

GPUCORE_INTERNAL void gpucore_define_reducer(gpucore_step *step, const gpucore_reducer *reducer) {
    gpucore_instance *instance = &step->instance;
    gpucore_type value = gpucore_reduction_value_type(reducer->y, reducer->x, reducer->how);
    gpucore_define_type(instance, "VALUE_TYPE", value);
    int is_whole = value == GPUCORE_I64 || value == GPUCORE_U64;
    gpucore_define_number(instance, "IS_WHOLE", is_whole);
    if (gpucore_type_is_complex(value)) gpucore_define_number(instance, "IS_COMPLEX", 1);
    gpucore_define_number(instance, "HOW", reducer->centres ? (int)GPUCORE_REDUCE_MOMENTS : (int)reducer->how);
    gpucore_define_number(instance, "SCALES", gpucore_reducer_scales(reducer, value));
    gpucore_define_type(instance, "ESTIMATE_TYPE", gpucore_real_type_for(reducer->y, reducer->x));
    gpucore_define_number(instance, "ESTIMATES",
                          is_whole && reducer->y != value && gpucore_reducer_may_wrap(reducer, step->is_wide));
}
