/* gpucore_convert, through kernels/convert.cu. */
#include "src/ops/call.h"
#include "src/ops/proof.h"

enum { GPUCORE_COPY_OWN_RUNS = 4 };

static const gpucore_template gpucore_copy_template = {"kernels/convert.cu", "copy"};
static const gpucore_template gpucore_transpose_template = {"kernels/convert.cu", "transpose"};

/* If x's finest axis isn't y's, and both are long enough to be worth a tile, makes it the second. */
static int gpucore_convert_finds_transpose(gpucore_axes *axes) {
    int finest = 0;
    for (int i = 1; i < axes->count; i++)
        if (gpucore_stride_is_finer(axes->at[i].strides[GPUCORE_X], axes->at[finest].strides[GPUCORE_X])) finest = i;
    if (finest == 0 || axes->at[0].strides[GPUCORE_X] == 0) return 0;
    if (axes->at[0].extent < 8 || axes->at[finest].extent < 8) return 0;

    gpucore_axis second = axes->at[1];
    axes->at[1] = axes->at[finest];
    axes->at[finest] = second;
    return 1;
}

static int gpucore_convert_run(const gpucore_axes *axes, int transposes, const gpucore_tensor *y,
                               const gpucore_tensor *x) {
    gpucore_axes x_axes = *axes;
    if (transposes) gpucore_axes_sort(&x_axes, GPUCORE_X);
    int run = gpucore_shared_run(x, y);
    int fits = gpucore_tensor_has_runs(x, &x_axes, GPUCORE_X, run) && gpucore_tensor_has_runs(y, axes, GPUCORE_Y, run);
    return fits ? run : 1;
}

/* A large tile gives each thread several reads in flight. */
static int gpucore_transpose_tile(const gpucore_device_info *info, const gpucore_axes *axes, gpucore_type type) {
    int is_roomy = info->max_threads >= 256 && info->max_shared_bytes >= 32 << 10 && gpucore_type_size(type) <= 4;
    return is_roomy && gpucore_smaller(axes->at[0].extent, axes->at[1].extent) > 32 ? 64 : 32;
}

GPUCORE_INTERNAL void gpucore_convert_step(const gpucore_device_info *info, const gpucore_tensor *y,
                                           const gpucore_tensor *x, gpucore_step *step) {
    gpucore_axes axes = gpucore_axes_of(x, y, ~0u);
    gpucore_axes_sort(&axes, GPUCORE_Y);
    gpucore_axes_merge(&axes);
    gpucore_axes_pad(&axes);
    int transposes = gpucore_convert_finds_transpose(&axes), run = gpucore_convert_run(&axes, transposes, y, x);
    int tile = transposes ? gpucore_transpose_tile(info, &axes, x->type) : 32;
    if (!transposes) gpucore_axes_count_runs(&axes, run);

    int threads = gpucore_streaming_threads(info);
    gpucore_step_begin(step, transposes ? &gpucore_transpose_template : &gpucore_copy_template, threads,
                       gpucore_tensors_are_wide(x, y));
    gpucore_define_type(&step->instance, "X_TYPE", x->type);
    gpucore_define_type(&step->instance, "Y_TYPE", y->type);
    gpucore_define_number(&step->instance, "AXES", axes.count);
    gpucore_define_number(&step->instance, "RUN", run);
    gpucore_define_number(&step->instance, "OWN_RUNS", GPUCORE_COPY_OWN_RUNS);
    gpucore_define_number(&step->instance, "TILE", tile);
    gpucore_set_tensor(step, "x", x);
    gpucore_set_tensor(step, "y", y);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_integer(problem, "count", gpucore_axes_size(&axes));
    gpucore_set_axes(problem, "axes", &axes);

    if (transposes) {
        for (int i = 0; i < 2; i++) axes.at[i].extent = gpucore_divide_up(axes.at[i].extent, tile);
        step->blocks = gpucore_axes_size(&axes);
    } else {
        step->blocks = gpucore_divide_up(gpucore_axes_size(&axes), (int64_t)threads * GPUCORE_COPY_OWN_RUNS);
    }
}

static int gpucore_convert_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                                size_t scratch_limit, gpucore_launches *launches) {
    const gpucore_tensor *x = &call->tensors[GPUCORE_X], *y = &call->tensors[GPUCORE_Y];
    (void)values;
    (void)scratch_limit;
    if (gpucore_type_is_quantised(x->type) || gpucore_type_is_quantised(y->type))
        gpucore_quantise_step(hardware.info, y, x, launches->steps);
    else
        gpucore_convert_step(hardware.info, y, x, launches->steps);
    return 1;
}

static void gpucore_convert_call(gpucore_op_call *call, const gpucore_tensor *y, const gpucore_tensor *x) {
    static const gpucore_operation operation = {"convert", gpucore_convert_plan, NULL, 0, NULL};
    gpucore_call_begin(call, &operation, y, x);
}

static gpucore_status gpucore_convert_tensors(gpucore_queue *queue, const gpucore_tensor *y, gpucore_tensor *x) {
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_broadcast(x, "x", y, "y", 0));
    GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 1));
    if (gpucore_type_is_quantised(y->type)) GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
    if (gpucore_type_is_complex(x->type) && !gpucore_type_is_complex(y->type))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "x is %s and y is %s: say which part you want, as gpucore_map's "
                            "\"y = x.real\" does",
                            gpucore_type_name(x->type), gpucore_type_name(y->type));
    if (!gpucore_type_facts_of(y->type)->is_writable)
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "y is %s, which gpucore reads but can't make",
                            gpucore_type_name(y->type));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    gpucore_op_call call;
    gpucore_convert_call(&call, y, x);
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_convert(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                           const gpucore_convert_options *options) {
    (void)options;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, "gpucore_convert", gpucore_convert_proof, y.type));
    return gpucore_operation_end("gpucore_convert", gpucore_convert_tensors(queue, &y, &x));
}
