#include "bench/ours.h"

#include <string.h>

static gpucore_device *device;
static gpucore_queue *queue;
static gpucore_event *start, *stop;
static gpucore_buffer *buffers[BUFFERS];

bool succeeded(gpucore_status status) { return status == GPUCORE_OK || failure("%s", gpucore_last_error()); }

static bool reallocate(int buffer, size_t size) {
    gpucore_buffer_destroy(buffers[buffer]);
    buffers[buffer] = NULL;
    return succeeded(gpucore_queue_wait(queue)) && succeeded(gpucore_buffer_create(device, size, &buffers[buffer]));
}

static bool write_buffer(int buffer, size_t offset, const void *data, size_t size) {
    return succeeded(gpucore_write(queue, buffers[buffer], offset, data, size));
}

static bool read_buffer(int buffer, size_t offset, void *data, size_t size) {
    return succeeded(gpucore_read(queue, buffers[buffer], offset, data, size));
}

static bool copy_buffer(int to, size_t to_offset, int from, size_t from_offset, size_t size) {
    return succeeded(gpucore_copy(queue, buffers[to], to_offset, buffers[from], from_offset, size));
}

static bool poison(int buffer, size_t size) {
    const uint32_t ones = UINT32_MAX;
    return succeeded(gpucore_fill(queue, buffers[buffer], 0, size, &ones, size % sizeof ones ? 1 : sizeof ones));
}

static bool start_clock(void) { return succeeded(gpucore_event_record(queue, start)); }

static bool stop_clock(double *seconds) {
    return succeeded(gpucore_event_record(queue, stop)) && succeeded(gpucore_event_elapsed(start, stop, seconds));
}

static machine our_machine;

machine *open_our_machine(gpucore_device *opened) {
    device = opened;
    memset(buffers, 0, sizeof buffers);
    our_machine = (machine){.reallocate = reallocate,
                            .write = write_buffer,
                            .read = read_buffer,
                            .copy = copy_buffer,
                            .poison = poison,
                            .start_clock = start_clock,
                            .stop_clock = stop_clock};
    bool ok = succeeded(gpucore_queue_create(device, &queue)) && succeeded(gpucore_event_create(device, &start)) &&
              succeeded(gpucore_event_create(device, &stop));
    return ok ? &our_machine : NULL;
}

gpucore_queue *our_queue(void) { return queue; }

static gpucore_tensor tensor_of(const call *call, operand which) {
    gpucore_tensor tensor = operand_layout(call->problem, which);
    tensor.buffer = buffers[which];
    tensor.offset = call->offsets[which];
    return tensor;
}

static gpucore_gemm_options gemm_options(const problem *problem, const char *config) {
    gpucore_gemm_options options = {.config = config, .allow_tf32 = problem->allow_tf32};
    if (problem->has_epilogue) {
        options.epilogue.bias = gpucore_view(buffers[BIAS], operand_layout(problem, OUTPUT).type, 1, &problem->gemm.n);
        options.epilogue.activation = GPUCORE_ACTIVATION_GELU;
    }
    return options;
}

static gpucore_conv_options conv_options(const problem *problem, const char *config) {
    const conv_shape *conv = &problem->conv;
    return (gpucore_conv_options){.stride = {conv->stride_h, conv->stride_w},
                                  .pad_before = {conv->pad_h, conv->pad_w},
                                  .pad_after = {conv->pad_h, conv->pad_w},
                                  .groups = conv->groups,
                                  .config = config,
                                  .allow_tf32 = problem->allow_tf32};
}

gpucore_status queue_call(const call *call, const char *config) {
    const problem *problem = call->problem;
    gpucore_tensor input = tensor_of(call, FIRST_INPUT), second = tensor_of(call, SECOND_INPUT);
    gpucore_tensor output = tensor_of(call, OUTPUT);
    gpucore_conv_options window = conv_options(problem, config);
    switch (problem->operation) {
    case OPERATION_GEMM: {
        gpucore_gemm_options options = gemm_options(problem, config);
        return gpucore_gemm(queue, output, input, second, 1, 0, &options);
    }
    case OPERATION_CONV: return gpucore_conv(queue, output, input, second, &window);
    case OPERATION_DATA_GRADIENT: return gpucore_conv_data_gradient(queue, output, input, second, &window);
    case OPERATION_WEIGHT_GRADIENT: return gpucore_conv_weight_gradient(queue, output, input, second, &window);
    case OPERATION_RMS_NORM:
        return gpucore_rms_norm(queue, output, input, -1, &(gpucore_norm_options){.weight = second});
    case OPERATION_LAYER_NORM:
        return gpucore_layer_norm(queue, output, input, -1, &(gpucore_norm_options){.weight = second, .bias = second});
    case OPERATION_REDUCE: return gpucore_reduce(queue, output, input, problem->matrix.how, NULL);
    case OPERATION_SOFTMAX: return gpucore_softmax(queue, output, input, -1, NULL);
    default: return gpucore_convert(queue, output, input, NULL);
    }
}

static outcome run(const contender *self, const call *call) {
    gpucore_status status = queue_call(call, self->config);
    if (succeeded(status)) return OUTCOME_OK;
    if (!self->config && status == GPUCORE_ERROR_UNSUPPORTED && call->problem->type == GPUCORE_F64)
        return OUTCOME_SKIPPED;
    bool is_refusal = status == GPUCORE_ERROR_INVALID || status == GPUCORE_ERROR_UNSUPPORTED;
    return self->config && is_refusal ? OUTCOME_REFUSED : OUTCOME_FAILED;
}

static bool takes_config(const problem *problem) {
    return problem->operation == OPERATION_GEMM || is_convolution(problem);
}

static bool is_gemm(const problem *problem) { return problem->operation == OPERATION_GEMM; }

static gpucore_plan last_plan(void) { return gpucore_queue_last_plan(queue); }

contender our_contender(const char *config, bool adds_epilogue) {
    return (contender){.name = "gpucore",
                       .machine = &our_machine,
                       .config = config,
                       .adds_epilogue = adds_epilogue,
                       .accepts = adds_epilogue ? is_gemm
                                  : config      ? takes_config
                                                : NULL,
                       .run = run,
                       .last_plan = last_plan};
}
