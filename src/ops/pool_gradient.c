/* gpucore_pool_gradient, through kernels/pool_gradient.cu. */
#include "src/ops/conv.h"
#include "src/ops/proof.h"
#include "src/ops/training.h"

typedef struct gpucore_pool_gradient_call {
    gpucore_tensor dx, dy, x;
    gpucore_reduction how;
    const gpucore_pool_options *options;
    gpucore_type value;
    gpucore_tensor winners; /* dense, in dy's shape and in the order of the threads */
    int channels_come_last, run, is_wide;
} gpucore_pool_gradient_call;

static int gpucore_pooling_picks(gpucore_reduction how) {
    return how == GPUCORE_REDUCE_MAX || how == GPUCORE_REDUCE_MIN;
}

static int gpucore_has_channel_runs(const gpucore_tensor *tensor, int run) {
    int fits = tensor->strides[1] == 1 && tensor->shape[1] % run == 0 &&
               gpucore_offset_keeps_runs(tensor->offset, tensor->type, run);
    for (int i = 0; i < tensor->rank; i++) fits &= i == 1 || gpucore_stride_of(tensor, i) % run == 0;
    return fits;
}

static void gpucore_pool_gradient_lay_out(gpucore_pool_gradient_call *call) {
    const gpucore_pool_options *options = call->options;
    const gpucore_tensor *const tensors[] = {&call->dx, &call->dy, &call->x};
    int last = call->dx.rank - 1, tensor_count = 2 + gpucore_pooling_picks(call->how);
    int64_t taps = 1;
    call->is_wide = 0;
    for (int i = 0; i < last - 1; i++) {
        int64_t span = (int64_t)options->window[i] * gpucore_larger(options->dilation[i], 1);
        taps *= options->window[i];
        call->is_wide |= span + options->stride[i] + options->pad_before[i] + options->pad_after[i] > 1 << 28;
    }
    call->is_wide |= taps > 1 << 30;

    gpucore_tensor *winners = &call->winners;
    *winners = call->dy;
    winners->type = taps <= 256 ? GPUCORE_U8 : GPUCORE_I32;
    call->channels_come_last =
        gpucore_stride_is_finer(gpucore_stride_of(&call->dx, 1), gpucore_stride_of(&call->dx, last));
    int64_t stride = call->channels_come_last ? winners->shape[1] : 1;
    for (int i = last; i >= 0; i--) {
        int is_inner = i == 1 && call->channels_come_last;
        winners->strides[i] = is_inner ? 1 : stride;
        if (!is_inner) stride *= winners->shape[i];
    }

    int run = (int)gpucore_smaller(gpucore_chunk_elements(winners->type), 8), fits = call->channels_come_last;
    for (int i = 0; i < tensor_count; i++) run = (int)gpucore_smaller(run, gpucore_chunk_elements(tensors[i]->type));
    for (int i = 0; i < tensor_count; i++) {
        fits &= gpucore_has_channel_runs(tensors[i], run);
        call->is_wide |= gpucore_tensors_are_wide(tensors[i], tensors[i]);
    }
    call->run = fits ? run : 1;
}

static void gpucore_set_pool_strides(gpucore_fields fields, const gpucore_pool_gradient_call *call,
                                     const gpucore_tensor *input, int axis) {
    int run = axis == 1 ? call->run : 1;
    gpucore_fields strides = gpucore_struct_field(fields, "strides", 0);
    gpucore_set_integer(strides, "input", gpucore_stride_of(input, axis) * run);
    gpucore_set_integer(strides, "output", gpucore_stride_of(&call->dy, axis) * run);
    gpucore_set_integer(strides, "winner", gpucore_stride_of(&call->winners, axis) * run);
}

static void gpucore_set_pool_planes(gpucore_fields problem, const gpucore_pool_gradient_call *call,
                                    const gpucore_tensor *input) {
    int64_t channels = input->shape[1] / call->run;
    const int64_t extents[] = {call->channels_come_last ? channels : 1, call->channels_come_last ? 1 : channels,
                               input->shape[0]};
    for (int i = 0; i < 3; i++) {
        gpucore_fields plane = gpucore_struct_field(problem, "planes", i);
        gpucore_set_divisor(plane, "extent", extents[i]);
        gpucore_set_pool_strides(plane, call, input, i < 2 ? 1 : 0);
    }
}

/* Returns how many taps, or windows, a thread tries on this axis. */
static int64_t gpucore_set_pool_axis(gpucore_fields fields, const gpucore_pool_gradient_call *call,
                                     const gpucore_tensor *input, int axis) {
    const gpucore_pool_options *options = call->options;
    int64_t taps = options->window[axis - 2], dilation = gpucore_larger(options->dilation[axis - 2], 1);
    int64_t step = options->stride[axis - 2] ? options->stride[axis - 2] : taps,
            padding = options->pad_before[axis - 2];
    int64_t tries = input == &call->x
                        ? taps
                        : gpucore_smaller(gpucore_divide_up((taps - 1) * dilation + 1, step), call->dy.shape[axis]);
    gpucore_set_divisor(fields, "inputs", input->shape[axis]);
    gpucore_set_divisor(fields, "outputs", call->dy.shape[axis]);
    gpucore_set_divisor(fields, "step", step);
    gpucore_set_divisor(fields, "dilation", dilation);
    gpucore_set_divisor(fields, "tries", tries);
    gpucore_set_integer(fields, "taps", taps);
    gpucore_set_integer(fields, "padding", padding);
    gpucore_set_integer(fields, "counted_start", options->count_padding ? -padding : 0);
    gpucore_set_integer(fields, "counted_end",
                        input->shape[axis] + (options->count_padding ? options->pad_after[axis - 2] : 0));
    gpucore_set_pool_strides(fields, call, input, axis);
    return tries;
}

/* The step that finds the winners in x, or the one that makes dx. */
static gpucore_step *gpucore_add_pool_gradient_step(gpucore_queue *queue, const gpucore_pool_gradient_call *call,
                                                    const gpucore_tensor *input, gpucore_launches *launches) {
    static const gpucore_template sources[] = {{"kernels/pool_gradient.cu", "spread"},
                                               {"kernels/pool_gradient.cu", "find_winners"}};
    int finds = input == &call->x,
        threads = gpucore_streaming_threads(gpucore_device_describe(gpucore_queue_device(queue)));
    int64_t count = gpucore_tensor_count(finds ? &call->dy : &call->dx) / call->run, tries = 1;
    gpucore_step *step = &launches->steps[launches->count++];
    gpucore_step_begin(step, &sources[finds], threads, call->is_wide);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_pool_planes(problem, call, input);
    for (int axis = 2; axis < input->rank; axis++)
        tries *=
            gpucore_set_pool_axis(gpucore_struct_field(problem, "axes", input->rank - 1 - axis), call, input, axis);
    gpucore_set_integer(problem, "count", count);
    gpucore_set_integer(problem, "tries", tries);
    gpucore_set_scratch(step, "winners", 0);

    int in_flight = tries == 1 ? 1 : tries % 3 == 0 ? 3 : 4;
    gpucore_define_type(&step->instance, "X_TYPE", input->type);
    gpucore_define_type(&step->instance, "DY_TYPE", call->dy.type);
    gpucore_define_type(&step->instance, "VALUE_TYPE", call->value);
    gpucore_define_type(&step->instance, "WINNER_TYPE", call->winners.type);
    gpucore_define_number(&step->instance, "HOW", (int)call->how);
    gpucore_define_number(&step->instance, "AXES", input->rank - 2);
    gpucore_define_number(&step->instance, "RUN", call->run);
    gpucore_define_number(&step->instance, "IN_FLIGHT", in_flight);
    step->blocks = gpucore_divide_up(count, threads);
    step->loop_rounds = tries / in_flight;
    return step;
}

static gpucore_status gpucore_pool_gradient_tensors(gpucore_queue *queue, gpucore_pool_gradient_call *call) {
    int picks = gpucore_pooling_picks(call->how);
    const gpucore_role roles[] = {
        {"dx", &call->dx, NULL, GPUCORE_ROLE_OUTPUT | GPUCORE_ROLE_IN_PLACE},
        {"dy", &call->dy, NULL, 0},
        {"x", &call->x, &call->dx, GPUCORE_ROLE_IN_PLACE | (picks ? 0u : (unsigned)GPUCORE_ROLE_OPTIONAL)}};
    GPUCORE_TRY(gpucore_check_roles(queue, roles, GPUCORE_COUNT(roles), &call->value));
    GPUCORE_TRY(gpucore_pool_check_windows(&call->dy, &call->dx, call->how, call->options));
    if (gpucore_tensor_count(&call->dx) == 0) return GPUCORE_OK;
    gpucore_pool_gradient_lay_out(call);

    gpucore_launches launches;
    launches.count = 0, launches.scratch_bytes = 0;
    int64_t winner_count = picks ? gpucore_tensor_count(&call->dy) : 0;
    gpucore_reserve_scratch(&launches, winner_count * gpucore_type_size(call->winners.type));
    if (winner_count > 0)
        gpucore_set_tensor(gpucore_add_pool_gradient_step(queue, call, &call->x, &launches), "x", &call->x);
    gpucore_step *spread = gpucore_add_pool_gradient_step(queue, call, &call->dx, &launches);
    gpucore_set_tensor(spread, "dy", &call->dy);
    gpucore_set_tensor(spread, "dx", &call->dx);
    return gpucore_launches_queue(queue, "pool", &launches,
                                  (double)gpucore_tensor_bytes(&call->dx) * (1 + picks) +
                                      (double)gpucore_tensor_bytes(&call->dy));
}

GPUCORE_API gpucore_status gpucore_pool_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                 gpucore_tensor x, gpucore_reduction how,
                                                 const gpucore_pool_options *options) {
    gpucore_pool_gradient_call call = {dx, dy, x, how, options, GPUCORE_F32, dy, 0, 0, 0};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_pool_gradient_proof, dy.type));
    return gpucore_operation_end(__func__, gpucore_pool_gradient_tensors(queue, &call));
}
