/* A 16-bit input with its channels first, or with 3 of them, is gathered element by element, for every window that
 * covers it, and the matrix units starve. So a large one is first copied to scratch memory with its channels last, and
 * padded with zeros to 4 or to a multiple of 8. The filter follows suit. */
#include "src/ops/conv.h"

#include <string.h>

typedef struct gpucore_repacking {
    gpucore_convolution conv; /* on the copies */
    gpucore_realignment copies[2];
} gpucore_repacking;

static int64_t gpucore_padded_channels(const gpucore_convolution *conv) {
    return gpucore_round_up(conv->channels.extent, conv->channels.extent <= 4 ? 4 : 8);
}

/* Adds an axis outside those that the copy has. `stride` comes back as the copy's. */
static void gpucore_repack_axis(gpucore_realignment *copy, int64_t extent, int64_t *stride) {
    int axis = copy->from.rank;
    copy->from.shape[axis] = copy->to.shape[axis] = extent;
    copy->from.strides[axis] = *stride;
    copy->to.strides[axis] = gpucore_tensor_count(&copy->to);
    copy->from.rank = copy->to.rank = axis + 1;
    *stride = extent > 1 ? copy->to.strides[axis] : 0;
}

static gpucore_realignment gpucore_repack_operand(gpucore_convolution *conv, int which) {
    gpucore_product_tensor *storage = &conv->product.tensors[which];
    gpucore_realignment copy;
    memset(&copy, 0, sizeof copy);
    copy.from.buffer = storage->buffer;
    copy.from.offset = storage->offset;
    copy.from.type = copy.to.type = storage->type;
    storage->offset = 0;

    gpucore_repack_axis(&copy, conv->channels.extent, &conv->channels.strides[which]);
    copy.to.shape[0] = gpucore_padded_channels(conv);
    for (int i = 0; i < conv->axis_count; i++) {
        gpucore_window_axis *axis = &conv->axes[i];
        if (which == GPUCORE_A)
            gpucore_repack_axis(&copy, axis->inputs, &axis->input_stride);
        else
            gpucore_repack_axis(&copy, axis->taps, &axis->filter_stride);
    }
    gpucore_axis *dimension = which == GPUCORE_A ? &conv->images : &conv->filters;
    gpucore_repack_axis(&copy, dimension->extent, &dimension->strides[which]);
    gpucore_repack_axis(&copy, conv->groups.extent, &conv->groups.strides[which]);
    copy.bytes = gpucore_round_up(gpucore_tensor_count(&copy.to) * gpucore_type_size(storage->type), 256);
    return copy;
}

static int gpucore_operand_is_gathered(const gpucore_product *product, int role) {
    int which = role == GPUCORE_A ? product->window_operand : 1 - product->window_operand;
    gpucore_operand_class operand = gpucore_product_classify(product).operands[which];
    return !operand.is_aligned && !operand.has_halves;
}

static gpucore_repacking gpucore_plan_repacking(const gpucore_convolution *conv) {
    gpucore_repacking plan;
    plan.conv = *conv;
    plan.copies[GPUCORE_A] = gpucore_repack_operand(&plan.conv, GPUCORE_A);
    plan.copies[GPUCORE_B].bytes = 0;
    gpucore_product product = gpucore_conv_product(&plan.conv);
    if (gpucore_padded_channels(conv) > conv->channels.extent || gpucore_operand_is_gathered(&product, GPUCORE_B))
        plan.copies[GPUCORE_B] = gpucore_repack_operand(&plan.conv, GPUCORE_B);
    plan.conv.channels.extent = gpucore_padded_channels(conv);
    return plan;
}

static int gpucore_conv_uses_matrix_units(const gpucore_device_info *info, const gpucore_convolution *conv) {
    gpucore_type type = conv->product.tensors[GPUCORE_A].type;
    unsigned units = type == GPUCORE_F16 ? GPUCORE_CAPABILITY_MATRIX_F16 : GPUCORE_CAPABILITY_MATRIX_BF16;
    return gpucore_type_is_16_bit(type) && conv->product.tensors[GPUCORE_B].type == type && info->capabilities & units;
}

/* The costs are in elements gathered, and were measured on an H100. */
static int gpucore_repacking_pays(const gpucore_device_info *info, const gpucore_convolution *conv,
                                  const gpucore_product *product) {
    const double launches_cost = 4e6, weight_cost = 6;
    const int64_t tile_filters = 128;
    if (!gpucore_conv_uses_matrix_units(info, conv) || conv->channels.extent < 2) return 0;

    double channels = (double)conv->groups.extent * (double)conv->channels.extent;
    double inputs = channels * (double)conv->images.extent, weights = channels * (double)conv->filters.extent;
    double gathered = inputs * (double)gpucore_divide_up(conv->filters.extent, tile_filters);
    for (int i = 0; i < conv->axis_count; i++) {
        inputs *= (double)conv->axes[i].inputs;
        weights *= (double)conv->axes[i].taps;
        gathered *= (double)conv->axes[i].outputs * (double)conv->axes[i].taps;
    }
    return inputs > 0 && gathered >= inputs + weight_cost * weights + launches_cost &&
           gpucore_operand_is_gathered(product, GPUCORE_A);
}

static gpucore_convolution gpucore_conv_of_images(const gpucore_convolution *conv, int64_t first, int64_t most) {
    gpucore_convolution part = *conv;
    part.images.extent = gpucore_smaller(most, conv->images.extent - first);
    for (int which = 0; which < GPUCORE_PRODUCT_TENSORS; which++)
        gpucore_product_advance(&part.product.tensors[which], first * conv->images.strides[which]);
    return part;
}

/* How many images to copy at a time; 0 if not even one fits. */
static int64_t gpucore_images_that_fit(const gpucore_convolution *conv, int64_t room) {
    gpucore_convolution one = gpucore_conv_of_images(conv, 0, 1);
    int64_t filter_bytes = gpucore_repack_operand(&one, GPUCORE_B).bytes;
    int64_t most = (room - filter_bytes) / gpucore_repack_operand(&one, GPUCORE_A).bytes;
    return most < 1 ? 0 : gpucore_divide_up(conv->images.extent, gpucore_divide_up(conv->images.extent, most));
}

static gpucore_status gpucore_conv_run_repacked(gpucore_queue *queue, const gpucore_convolution *conv, int64_t images,
                                                const gpucore_config *request, gpucore_pass pass) {
    for (int64_t first = 0; first < conv->images.extent; first += images) {
        gpucore_convolution part = gpucore_conv_of_images(conv, first, images);
        gpucore_repacking plan = gpucore_plan_repacking(&part);
        gpucore_product product = gpucore_conv_product(&plan.conv);
        const gpucore_realignment copies[2] = {plan.copies[product.window_operand],
                                               plan.copies[1 - product.window_operand]};
        GPUCORE_TRY(gpucore_product_run_on_copies(queue, &product, copies, request, pass));
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_conv_multiply(gpucore_queue *queue, const gpucore_convolution *conv,
                                                      const gpucore_config *request, gpucore_pass pass) {
    gpucore_product product = gpucore_conv_product(conv);
    int64_t images = 0;
    if (gpucore_repacking_pays(gpucore_device_describe(gpucore_queue_device(queue)), conv, &product))
        images = gpucore_images_that_fit(conv, (int64_t)gpucore_queue_scratch_limit(queue) - GPUCORE_WORKSPACE_BYTES);
    /* If memory is short, or a forced config doesn't take the copies, the operands stay where they are. */
    if (images > 0 && gpucore_conv_run_repacked(queue, conv, images, request, GPUCORE_PASS_PREPARE) == GPUCORE_OK)
        return pass == GPUCORE_PASS_PREPARE ? GPUCORE_OK
                                            : gpucore_conv_run_repacked(queue, conv, images, request, pass);
    return gpucore_product_run(queue, &product, request, pass);
}
