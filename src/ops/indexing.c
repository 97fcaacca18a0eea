#include "src/ops/indexing.h"

/* ---- Checks ---- */

GPUCORE_INTERNAL gpucore_status gpucore_check_axis_of(const gpucore_tensor *tensor, const char *name, int *axis) {
    int number = gpucore_axis_number(tensor, *axis);
    if (number < 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "axis is %d, but %s has rank %d", *axis, name, tensor->rank);
    *axis = number;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_check_shape_matches(const gpucore_tensor *tensor, const char *name,
                                                            const gpucore_tensor *model, const char *model_name) {
    int fits = tensor->rank == model->rank;
    for (int i = 0; fits && i < model->rank; i++) fits = tensor->shape[i] == model->shape[i];
    if (fits) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be %s, to match %s", name,
                        gpucore_shape_text_of(tensor).text, gpucore_shape_text_of(model).text, model_name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_type_matches(const gpucore_tensor *tensor, const char *name,
                                                           const gpucore_tensor *model, const char *model_name) {
    if (tensor->type == model->type) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be %s, to match %s", name,
                        gpucore_type_name(tensor->type), gpucore_type_name(model->type), model_name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_rank_one(const gpucore_tensor *tensor, const char *name) {
    if (tensor->rank == 1) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must have rank 1", name,
                        gpucore_shape_text_of(tensor).text);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_keys(gpucore_queue *queue, const gpucore_tensor *keys, const char *name) {
    GPUCORE_TRY(gpucore_check_tensor(queue, keys, name));
    return gpucore_check_real(keys, name);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_counter(gpucore_queue *queue, const gpucore_tensor *tensor,
                                                      const char *name, int64_t most) {
    GPUCORE_TRY(gpucore_check_output(queue, tensor, name));
    gpucore_type type = tensor->type;
    if (!gpucore_type_is_whole(type) || gpucore_type_size(type) < 4)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but must be I32, I64, U32 or U64", name,
                            gpucore_type_name(type));
    if (gpucore_type_size(type) == 8 || most <= (type == GPUCORE_I32 ? (int64_t)INT32_MAX : (int64_t)UINT32_MAX))
        return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but may have to hold %lld: make it I64", name,
                        gpucore_type_name(type), (long long)most);
}

GPUCORE_INTERNAL gpucore_status gpucore_check_accumulates(const gpucore_tensor *y, const gpucore_tensor *x) {
    GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
    GPUCORE_TRY(gpucore_check_unquantised(y, "y"));
    const char *wanted = NULL;
    if (y->type == GPUCORE_BOOL) wanted = "a number";
    if (gpucore_type_is_whole(y->type) && !gpucore_type_is_whole(x->type)) wanted = "floating-point";
    if (gpucore_type_is_complex(x->type) && !gpucore_type_is_complex(y->type)) wanted = "complex";
    if (!wanted) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must be %s, since x is %s", gpucore_type_name(y->type),
                        wanted, gpucore_type_name(x->type));
}

/* ---- Types ---- */

GPUCORE_INTERNAL gpucore_type gpucore_unsigned_type(int bytes) {
    return bytes == 1 ? GPUCORE_U8 : bytes == 2 ? GPUCORE_U16 : bytes == 4 ? GPUCORE_U32 : GPUCORE_U64;
}

GPUCORE_INTERNAL void gpucore_define_bits(gpucore_instance *instance, const char *name, int bytes) {
    if (bytes == GPUCORE_CHUNK_BYTES)
        gpucore_define_word(instance, name, 0, "uint4");
    else
        gpucore_define_type(instance, name, gpucore_unsigned_type(bytes));
}

GPUCORE_INTERNAL gpucore_type gpucore_running_type(gpucore_type y, gpucore_type x) {
    if (gpucore_type_is_whole(y)) return gpucore_unsigned_index_type(gpucore_type_size(y) == 8);
    int is_double = y == GPUCORE_F64 || x == GPUCORE_F64 || y == GPUCORE_COMPLEX128 || x == GPUCORE_COMPLEX128;
    if (gpucore_type_is_complex(y)) return is_double ? GPUCORE_COMPLEX128 : GPUCORE_COMPLEX64;
    return is_double ? GPUCORE_F64 : GPUCORE_F32;
}

GPUCORE_INTERNAL gpucore_status gpucore_job_copy(gpucore_job *job, const gpucore_tensor *y, const gpucore_tensor *x) {
    gpucore_tensor tensors[2] = {*x, *y};
    for (gpucore_tensor *tensor = tensors; tensor < tensors + 2; tensor++)
        if (!gpucore_type_is_complex(tensor->type))
            tensor->type = gpucore_unsigned_type(gpucore_type_size(tensor->type));
    gpucore_step step;
    gpucore_convert_step(job->hardware.info, &tensors[GPUCORE_Y], &tensors[GPUCORE_X], &step);
    return gpucore_job_launch(job, &step);
}

/* ---- The kernels' structs ---- */

GPUCORE_INTERNAL gpucore_axes gpucore_joint_axes(const gpucore_tensor *tensors, int count, unsigned mask,
                                                 int may_reorder) {
    gpucore_axes axes;
    gpucore_axes_gather(&axes, tensors, count, mask);
    if (may_reorder) gpucore_axes_sort(&axes, 0);
    gpucore_axes_merge(&axes);
    gpucore_axes_pad(&axes);
    return axes;
}

GPUCORE_INTERNAL void gpucore_set_joint_axes(gpucore_fields fields, const char *name, const gpucore_axes *axes) {
    for (int i = 0; i < axes->count; i++) {
        gpucore_fields axis = gpucore_struct_field(fields, name, i);
        gpucore_set_divisor(axis, "extent", axes->at[i].extent);
        for (int tensor = 0; tensor < GPUCORE_JOINT_TENSORS; tensor++)
            gpucore_set_element(axis, "strides", tensor, axes->at[i].strides[tensor]);
    }
}

GPUCORE_INTERNAL int gpucore_any_is_wide(const gpucore_tensor *tensors, int count) {
    int is_wide = 0;
    for (int i = 0; i < count; i++) is_wide |= gpucore_tensors_are_wide(&tensors[i], &tensors[i]);
    return is_wide;
}

GPUCORE_INTERNAL gpucore_joint_rows gpucore_joint_rows_of(const gpucore_tensor *tensors, int count, int axis) {
    gpucore_joint_rows rows;
    rows.along = gpucore_joint_axes(tensors, count, 1u << axis, 0).at[0];
    rows.others = gpucore_joint_axes(tensors, count, ~(1u << axis), 1);
    rows.count = gpucore_axes_size(&rows.others);
    rows.is_wide = gpucore_any_is_wide(tensors, count);
    return rows;
}

GPUCORE_INTERNAL gpucore_fields gpucore_begin_on_rows(gpucore_step *step, const gpucore_template *source, int threads,
                                                      const gpucore_joint_rows *rows) {
    gpucore_step_begin(step, source, threads, rows->is_wide);
    gpucore_define_number(&step->instance, "AXES", rows->others.count);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem"),
                   fields = gpucore_struct_field(problem, "rows", 0);
    gpucore_set_integer(fields, "count", rows->count);
    gpucore_set_integer(fields, "length", rows->along.extent);
    for (int tensor = 0; tensor < GPUCORE_JOINT_TENSORS; tensor++)
        gpucore_set_element(fields, "steps", tensor, rows->along.strides[tensor]);
    gpucore_set_joint_axes(fields, "axes", &rows->others);
    return problem;
}

GPUCORE_INTERNAL void gpucore_set_key_order(gpucore_fields problem, gpucore_type type, gpucore_key_order order) {
    gpucore_define_bits(&problem.step->instance, "KEY_TYPE", gpucore_type_size(type));
    gpucore_define_number(&problem.step->instance, "FLOAT_KEYS", !gpucore_type_is_whole(type));
    gpucore_fields fields = gpucore_struct_field(problem, "order", 0);
    gpucore_set_integer(fields, "is_signed", gpucore_type_facts_of(type)->kind == GPUCORE_NUMBER_SIGNED);
    gpucore_set_integer(fields, "fraction_bits",
                        type == GPUCORE_F64   ? 52
                        : type == GPUCORE_F32 ? 23
                        : type == GPUCORE_F16 ? 10
                                              : 7);
    gpucore_set_integer(fields, "is_descending", order.is_descending != 0);
    gpucore_set_integer(fields, "has_nan_first", order.has_nan_first != 0);
}
