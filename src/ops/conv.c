/* gpucore_conv and its two gradients, which are convolutions too, with the tensors in other roles. */
#include "src/ops/conv.h"

#include <string.h>

#include "src/ops/proof.h"

static gpucore_status gpucore_conv_begin(gpucore_queue *queue, const gpucore_conv_call *call, int made,
                                         gpucore_epilogue_statements *statements, gpucore_convolution *conv,
                                         gpucore_config *request) {
    const gpucore_tensor *tensors[3];
    const char *names[3];
    for (int role = GPUCORE_A; role <= GPUCORE_C; role++) {
        tensors[role] = &call->tensors[gpucore_conv_tensor_in_role(made, role)];
        names[role] = call->names[gpucore_conv_tensor_in_role(made, role)];
    }
    GPUCORE_TRY(gpucore_check_output(queue, tensors[GPUCORE_C], names[GPUCORE_C]));
    for (int role = GPUCORE_A; role <= GPUCORE_B; role++) {
        GPUCORE_TRY(gpucore_check_tensor(queue, tensors[role], names[role]));
        GPUCORE_TRY(gpucore_check_unquantised(tensors[role], names[role]));
    }
    GPUCORE_TRY(gpucore_conv_check_shapes(call));

    gpucore_tensor residual;
    GPUCORE_TRY(gpucore_product_begin(queue, tensors, names, &call->options->epilogue, gpucore_grouped_axis(made),
                                      &conv->product, &residual));
    if (gpucore_epilogue_has_statements(&call->options->epilogue))
        GPUCORE_TRY(gpucore_product_take_statements(queue, tensors, names, &call->options->epilogue, statements,
                                                    &conv->product));
    conv->product.allows_tf32 = call->options->allow_tf32;
    gpucore_conv_describe(call, made, &residual, conv);
    return gpucore_config_parse(call->options->config, request);
}

/* Of its input, its filter and its output. */
static double gpucore_conv_bytes(const gpucore_convolution *conv) {
    double images = (double)conv->images.extent, filters = (double)conv->filters.extent,
           channels = (double)conv->channels.extent;
    double counts[3] = {images * channels, filters * channels, images * filters}, bytes = 0;
    for (int i = 0; i < conv->axis_count; i++) {
        counts[GPUCORE_A] *= (double)conv->axes[i].inputs;
        counts[GPUCORE_B] *= (double)conv->axes[i].taps;
        counts[GPUCORE_C] *= (double)conv->axes[i].outputs;
    }
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++)
        bytes += counts[which] * gpucore_type_size(conv->product.tensors[which].type);
    return bytes * (double)conv->groups.extent;
}

static gpucore_status gpucore_conv_run_depthwise(gpucore_queue *queue, const gpucore_convolution *conv,
                                                 const gpucore_step *steps, int count, gpucore_pass pass) {
    GPUCORE_TRY(gpucore_steps_run(queue, steps, count, pass));
    if (pass == GPUCORE_PASS_QUEUE) gpucore_operation_report(queue, "depthwise", count, gpucore_conv_bytes(conv));
    return GPUCORE_OK;
}

static gpucore_status gpucore_conv_run(gpucore_queue *queue, const gpucore_convolution *conv,
                                       const gpucore_config *request, gpucore_pass pass) {
    if (gpucore_conv_is_depthwise(conv) && gpucore_request_is_open(request)) {
        gpucore_step step;
        gpucore_depthwise_step(gpucore_device_describe(gpucore_queue_device(queue)), conv, &step);
        return gpucore_conv_run_depthwise(queue, conv, &step, 1, pass);
    }
    return gpucore_conv_multiply(queue, conv, request, pass);
}

/* A phase that no tap reaches has nothing for a forced engine to multiply. Such phases go first, so that the plan tells
 * of one that had. */
static gpucore_status gpucore_conv_run_phases(gpucore_queue *queue, const gpucore_convolution *conv,
                                              const gpucore_config *request, gpucore_pass pass) {
    gpucore_config open_request;
    GPUCORE_TRY(gpucore_config_parse(NULL, &open_request));
    for (int has_taps = 0; has_taps <= 1; has_taps++)
        for (int64_t number = 0; number < gpucore_conv_phase_count(conv); number++) {
            gpucore_convolution phase = gpucore_conv_phase(conv, number);
            if ((phase.channels.extent > 0) == has_taps)
                GPUCORE_TRY(gpucore_conv_run(queue, &phase, has_taps ? request : &open_request, pass));
        }
    return GPUCORE_OK;
}

static gpucore_status gpucore_conv_run_weight_gradient(gpucore_queue *queue, const gpucore_conv_call *call,
                                                       const gpucore_convolution *conv, const gpucore_config *request) {
    gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    gpucore_step steps[2];
    gpucore_buffer *scratch = NULL;
    size_t limit = gpucore_request_is_open(request) ? gpucore_queue_scratch_limit(queue) : 0;
    size_t bytes = gpucore_depthwise_gradient_steps(hardware, call, conv, limit, NULL, steps);
    if (bytes == 0 || gpucore_queue_scratch(queue, bytes, &scratch) != GPUCORE_OK)
        return gpucore_conv_run(queue, conv, request, GPUCORE_PASS_QUEUE);
    gpucore_depthwise_gradient_steps(hardware, call, conv, limit, scratch, steps);
    return gpucore_conv_run_depthwise(queue, conv, steps, 2, GPUCORE_PASS_QUEUE);
}

static gpucore_status gpucore_conv_make(gpucore_queue *queue, const gpucore_conv_call *call, int made) {
    gpucore_convolution conv;
    gpucore_config request;
    gpucore_epilogue_statements statements;
    GPUCORE_TRY(gpucore_conv_begin(queue, call, made, &statements, &conv, &request));
    if (gpucore_tensor_count(&call->tensors[made]) == 0) return GPUCORE_OK;
    if (made == GPUCORE_Y) return gpucore_conv_run(queue, &conv, &request, GPUCORE_PASS_QUEUE);
    if (made == GPUCORE_W) return gpucore_conv_run_weight_gradient(queue, call, &conv, &request);

    if (gpucore_conv_phase_count(&conv) > 1)
        GPUCORE_TRY(gpucore_conv_run_phases(queue, &conv, &request, GPUCORE_PASS_PREPARE));
    return gpucore_conv_run_phases(queue, &conv, &request, GPUCORE_PASS_QUEUE);
}

static gpucore_status gpucore_conv_operation(gpucore_queue *queue, const char *operation, gpucore_conv_call call,
                                             int made, gpucore_prover prover) {
    gpucore_conv_options defaults;
    if (!call.options) call.options = (const gpucore_conv_options *)memset(&defaults, 0, sizeof defaults);
    call.groups = call.options->groups ? call.options->groups : 1;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, operation, prover, call.tensors[GPUCORE_X].type));
    return gpucore_operation_end(operation, gpucore_conv_make(queue, &call, made));
}

GPUCORE_API gpucore_status gpucore_conv(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_tensor w,
                                        const gpucore_conv_options *options) {
    gpucore_conv_call call = {{x, y, w}, {"x", "y", "w"}, options, 0};
    return gpucore_conv_operation(queue, __func__, call, GPUCORE_Y, gpucore_conv_proof);
}

GPUCORE_API gpucore_status gpucore_conv_data_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                      gpucore_tensor w, const gpucore_conv_options *options) {
    gpucore_conv_call call = {{dx, dy, w}, {"dx", "dy", "w"}, options, 0};
    return gpucore_conv_operation(queue, __func__, call, GPUCORE_X, gpucore_conv_gradient_proof);
}

GPUCORE_API gpucore_status gpucore_conv_weight_gradient(gpucore_queue *queue, gpucore_tensor dw, gpucore_tensor x,
                                                        gpucore_tensor dy, const gpucore_conv_options *options) {
    gpucore_conv_call call = {{x, dy, dw}, {"x", "dy", "dw"}, options, 0};
    return gpucore_conv_operation(queue, __func__, call, GPUCORE_W, gpucore_conv_gradient_proof);
}
