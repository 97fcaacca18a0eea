/* The checks that GEMM and convolution share: of types, of the epilogue, and of overlaps. */
#include "src/ops/product.h"

#include <string.h>

static int gpucore_weights_suit(gpucore_type weights, gpucore_type activations) {
    if (gpucore_type_is_quantised(weights)) return activations == GPUCORE_F32 || activations == GPUCORE_F16;
    if (gpucore_type_is_complex(weights)) return 0;
    if (weights == activations) return !gpucore_type_is_whole(weights) || weights == GPUCORE_I8;
    return gpucore_type_is_16_bit(weights) && activations == GPUCORE_F32;
}

static gpucore_status gpucore_check_operand_types(gpucore_type a, gpucore_type b, const char *const names[3]) {
    if (gpucore_weights_suit(a, b) || gpucore_weights_suit(b, a)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        "%s is %s and %s is %s, but both must be F32, F16, BF16, F64 or I8; or F32 meets F16 or BF16; "
                        "or F32 or F16 meets a quantised type",
                        names[GPUCORE_A], gpucore_type_name(a), names[GPUCORE_B], gpucore_type_name(b));
}

/* Of the output, the bias or the residual: the type of the sums, or a 16-bit operand's. */
static gpucore_status gpucore_check_result_type(const gpucore_product *product, gpucore_type type, const char *name) {
    gpucore_type a = product->tensors[GPUCORE_A].type, b = product->tensors[GPUCORE_B].type;
    gpucore_type sum = gpucore_accumulator_type(a), narrow = gpucore_type_is_16_bit(a)   ? a
                                                             : gpucore_type_is_16_bit(b) ? b
                                                                                         : sum;
    if (type == sum || type == narrow) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, but a product of %s and %s takes %s%s%s", name,
                        gpucore_type_name(type), gpucore_type_name(a), gpucore_type_name(b), gpucore_type_name(narrow),
                        narrow == sum ? "" : " or ", narrow == sum ? "" : gpucore_type_name(sum));
}

GPUCORE_INTERNAL void gpucore_product_hold(gpucore_product *product, int which, const gpucore_tensor *tensor) {
    gpucore_product_tensor *storage = &product->tensors[which];
    gpucore_reach reach = gpucore_tensor_reach(tensor);
    storage->buffer = tensor->buffer;
    storage->offset = tensor->offset;
    storage->type = tensor->type;
    storage->format = gpucore_type_is_quantised(tensor->type) ? tensor->type : GPUCORE_UNQUANTISED;
    storage->has_slack = tensor->offset + reach.after + GPUCORE_CHUNK_BYTES <= gpucore_buffer_size(tensor->buffer);
    product->runs_backwards |= reach.before > 0;
    product->is_wide |= gpucore_tensors_are_wide(tensor, tensor);
}

static gpucore_status gpucore_product_take_bias(gpucore_queue *queue, gpucore_product *product,
                                                const gpucore_tensor *bias, const gpucore_tensor *output,
                                                const char *output_name, int channel_axis) {
    GPUCORE_TRY(gpucore_check_vector(queue, bias, "the bias", output, output_name, channel_axis));
    GPUCORE_TRY(gpucore_check_result_type(product, bias->type, "the bias"));
    gpucore_product_hold(product, GPUCORE_BIAS, bias);
    product->bias_stride = gpucore_stride_of(bias, 0);
    return GPUCORE_OK;
}

static gpucore_status gpucore_product_take_residual(gpucore_queue *queue, gpucore_product *product,
                                                    gpucore_tensor *residual, const gpucore_tensor *output,
                                                    const char *output_name) {
    GPUCORE_TRY(gpucore_check_tensor(queue, residual, "the residual"));
    GPUCORE_TRY(gpucore_check_result_type(product, residual->type, "the residual"));
    GPUCORE_TRY(gpucore_broadcast(residual, "the residual", output, output_name, 0));
    GPUCORE_TRY(gpucore_check_apart(output, output_name, residual, "the residual", 1));
    gpucore_product_hold(product, GPUCORE_RESIDUAL, residual);
    return GPUCORE_OK;
}

static gpucore_status gpucore_check_activation(gpucore_activation activation, gpucore_type output) {
    if ((int)activation < GPUCORE_ACTIVATION_NONE || activation > GPUCORE_ACTIVATION_SILU)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the activation is %d, which is not a gpucore_activation",
                            (int)activation);
    if (activation > GPUCORE_ACTIVATION_RELU && gpucore_type_is_whole(output))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the only activation for integers is RELU");
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_product_begin(gpucore_queue *queue, const gpucore_tensor *const tensors[3],
                                                      const char *const names[3], const gpucore_epilogue *epilogue,
                                                      int channel_axis, gpucore_product *product,
                                                      gpucore_tensor *residual) {
    const gpucore_tensor *output = tensors[GPUCORE_C];
    memset(product, 0, sizeof *product);
    for (int i = GPUCORE_A; i <= GPUCORE_C; i++) gpucore_product_hold(product, i, tensors[i]);
    GPUCORE_TRY(gpucore_check_operand_types(tensors[GPUCORE_A]->type, tensors[GPUCORE_B]->type, names));
    for (int i = GPUCORE_A; i <= GPUCORE_B; i++)
        if (product->tensors[i].format) product->tensors[i].type = tensors[1 - i]->type;
    GPUCORE_TRY(gpucore_check_result_type(product, output->type, names[GPUCORE_C]));
    for (int i = GPUCORE_A; i <= GPUCORE_B; i++)
        GPUCORE_TRY(gpucore_check_apart(output, names[GPUCORE_C], tensors[i], names[i], 0));

    GPUCORE_TRY(gpucore_check_activation(epilogue->activation, output->type));
    product->activation = epilogue->activation;
    product->alpha = 1;
    product->bias_operand = GPUCORE_B;
    if (!gpucore_tensor_is_absent(&epilogue->bias))
        GPUCORE_TRY(gpucore_product_take_bias(queue, product, &epilogue->bias, output, names[GPUCORE_C], channel_axis));

    memset(residual, 0, sizeof *residual);
    if (gpucore_tensor_is_absent(&epilogue->residual)) return GPUCORE_OK;
    *residual = epilogue->residual;
    return gpucore_product_take_residual(queue, product, residual, output, names[GPUCORE_C]);
}
