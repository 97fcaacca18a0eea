/* From a product's strides to its class: which way each tensor runs, and whether it can move in whole chunks. */
#include "src/ops/product.h"

#include <string.h>

#include "kernels/gemm/layouts.h"

GPUCORE_INTERNAL void gpucore_product_swap(gpucore_product *product) {
    gpucore_product_tensor storage = product->tensors[GPUCORE_A];
    product->tensors[GPUCORE_A] = product->tensors[GPUCORE_B];
    product->tensors[GPUCORE_B] = storage;
    gpucore_dimension dimension = product->dimensions[GPUCORE_A];
    product->dimensions[GPUCORE_A] = product->dimensions[GPUCORE_B];
    product->dimensions[GPUCORE_B] = dimension;
    for (int i = 0; i < product->batch.count; i++) {
        int64_t *strides = product->batch.at[i].strides, stride = strides[GPUCORE_A];
        strides[GPUCORE_A] = strides[GPUCORE_B];
        strides[GPUCORE_B] = stride;
    }
    product->bias_operand = 1 - product->bias_operand;
    product->window_operand = 1 - product->window_operand;
}

/* Whether every matrix of the batch starts on a run. */
static int gpucore_origins_keep_runs(const gpucore_product *product, int which, int run) {
    return gpucore_offset_keeps_runs(product->tensors[which].offset, product->tensors[which].type, run) &&
           gpucore_axes_keep_runs(&product->batch, 0, which, run);
}

static void gpucore_classify_matrix(const gpucore_product *product, int which, int run,
                                    gpucore_operand_class *operand) {
    const gpucore_dimension *dimension = &product->dimensions[which];
    operand->k_major = dimension->extent == 1 || gpucore_stride_is_finer(dimension->k_stride, dimension->stride);
    int64_t pitch = operand->k_major ? dimension->stride : dimension->k_stride;
    int64_t width = operand->k_major ? product->k : dimension->extent;
    int64_t lines = operand->k_major ? dimension->extent : product->k;

    /* A chunk may run past M's or N's end, as what it brings from there is never used. Past K's it may not. */
    int ends_well = width % run == 0 || (!operand->k_major && product->tensors[which].has_slack);
    operand->is_aligned = (operand->k_major ? dimension->k_stride : dimension->stride) == 1 && pitch % run == 0 &&
                          ends_well && gpucore_origins_keep_runs(product, which, run);
    operand->is_regular = operand->is_aligned && (pitch >= width || lines == 1) && !product->runs_backwards &&
                          gpucore_larger(gpucore_larger(width, lines), pitch) < (int64_t)1 << 30;
}

/* Blocks are whole chunks once unpacked. */
static void gpucore_classify_quantised(const gpucore_product *product, int which, gpucore_operand_class *operand) {
    const gpucore_dimension *dimension = &product->dimensions[which];
    const int group =
        gpucore_group_elements(gpucore_block_elements(operand->format), gpucore_type_size(operand->format));
    operand->k_major = dimension->k_stride == 1;
    operand->is_aligned = 1;
    operand->has_groups = operand->k_major && product->k % group == 0 && dimension->stride % group == 0 &&
                          gpucore_origins_keep_runs(product, which, group);
}

static void gpucore_classify_scattered_filter(const gpucore_product *product, int which, int run,
                                              gpucore_operand_class *operand) {
    const gpucore_dimension *dimension = &product->dimensions[which];
    operand->is_scattered = 1;
    operand->k_major = dimension->stride != 1;
    if (operand->k_major)
        operand->is_aligned = product->channels_innermost && dimension->k_stride == 1 && product->channels % run == 0 &&
                              dimension->stride % run == 0;
    else
        operand->is_aligned = dimension->extent % run == 0 && dimension->k_stride % run == 0;
    operand->is_aligned &= gpucore_origins_keep_runs(product, which, run);
    for (int i = 0; i < product->window_axes; i++) operand->is_aligned &= product->window[i].filter_stride % run == 0;
}

/* Whether all the input's strides are whole runs, but for those of the window axis `skipped`, if any. */
static int gpucore_window_keeps_runs(const gpucore_product *product, const gpucore_window_axis *skipped, int run) {
    for (int i = 0; i < product->window_axes; i++)
        if (&product->window[i] != skipped && product->window[i].input_stride % run != 0) return 0;
    return 1;
}

/* Whether neighbouring pixels read neighbouring inputs, in whole runs. */
static int gpucore_pixels_have_runs(const gpucore_product *product, const gpucore_dimension *dimension, int run) {
    const gpucore_window_axis *finest = gpucore_finest_pixel_axis(product);
    if (dimension->k_stride % run != 0 || !gpucore_window_keeps_runs(product, finest, run)) return 0;
    if (!finest) return dimension->stride == 1 && dimension->extent % run == 0;
    return finest->taps == 1 && finest->step == 1 && finest->padding == 0 && finest->input_stride == 1 &&
           finest->outputs == finest->inputs && finest->outputs % run == 0 && dimension->stride % run == 0;
}

static void gpucore_classify_window(const gpucore_product *product, int which, int run,
                                    gpucore_operand_class *operand) {
    const gpucore_dimension *dimension = &product->dimensions[which];
    const gpucore_window_axis *inner = &product->window[0];
    operand->is_window = 1;
    for (int i = 0; i < product->window_axes; i++) {
        const gpucore_window_axis *axis = &product->window[i];
        operand->repeats *= gpucore_smaller(gpucore_divide_up(axis->taps, axis->step), axis->outputs);
    }
    /* With channels first, a weight gradient has its long lines along the taps. */
    int taps_are_finest = inner->taps > inner->outputs && dimension->stride != 1;
    operand->k_major = product->channels_innermost ? dimension->k_stride == 1 : taps_are_finest;
    if (operand->k_major)
        operand->is_aligned = product->channels_innermost && product->channels % run == 0 &&
                              dimension->stride % run == 0 && gpucore_window_keeps_runs(product, NULL, run);
    else
        operand->is_aligned = gpucore_pixels_have_runs(product, dimension, run);
    operand->is_aligned &= gpucore_origins_keep_runs(product, which, run);
}

/* It counts as aligned if it can be read in runs of this length. */
static gpucore_operand_class gpucore_classify_operand(const gpucore_product *product, int which, int run) {
    gpucore_operand_class operand;
    memset(&operand, 0, sizeof operand);
    operand.type = product->tensors[which].type;
    operand.format = product->tensors[which].format;
    operand.extent = product->dimensions[which].extent;
    operand.repeats = 1;
    if (gpucore_has_window(product, which))
        gpucore_classify_window(product, which, run, &operand);
    else if (operand.format)
        gpucore_classify_quantised(product, which, &operand);
    else if (product->filter_is_scattered)
        gpucore_classify_scattered_filter(product, which, run, &operand);
    else
        gpucore_classify_matrix(product, which, run, &operand);
    return operand;
}

/* A step works out offsets past K's end, though it reads nothing there. Only the outermost axis overruns. */
static double gpucore_k_overshoot(const gpucore_product *product, int which) {
    const int64_t longest_step = 4096;
    int is_window = gpucore_has_window(product, which);
    int64_t inner_k = 1;
    double stride = (double)product->dimensions[which].k_stride;
    if (is_window || product->filter_is_scattered) {
        const gpucore_window_axis *outer = &product->window[product->window_axes - 1];
        int64_t outer_extent = product->channels_innermost ? outer->taps : product->channels;
        inner_k = gpucore_larger(product->k / gpucore_larger(outer_extent, 1), 1);
        double tap_stride = (double)gpucore_absolute(outer->dilation) * (double)outer->input_stride;
        if (product->channels_innermost) stride = is_window ? tap_stride : (double)outer->filter_stride;
    }
    return (double)gpucore_divide_up(longest_step, inner_k) * (stride < 0 ? -stride : stride);
}

/* M's or N's axes in C or in the residual, merged. */
static gpucore_axes gpucore_output_axes(const gpucore_product *product, int operand, int which) {
    const gpucore_dimension *dimension = &product->dimensions[operand];
    gpucore_axes axes;
    gpucore_axis outermost = {dimension->extent,
                              {which == GPUCORE_C ? dimension->c_stride : dimension->residual_stride, 0, 0, 0, 0}};
    axes.count = 0;
    for (int i = 0; gpucore_has_window(product, operand) && i < product->window_axes; i++) {
        const gpucore_window_axis *window = &product->window[i];
        gpucore_axis axis = {window->outputs,
                             {which == GPUCORE_C ? window->c_stride : window->residual_stride, 0, 0, 0, 0}};
        if (axis.extent > 1) axes.at[axes.count++] = axis;
        outermost.extent /= axis.extent;
    }
    if (outermost.extent > 1 || axes.count == 0) axes.at[axes.count++] = outermost;
    gpucore_axes_merge(&axes);
    return axes;
}

GPUCORE_INTERNAL int gpucore_dimension_is_even(const gpucore_product *product, int operand,
                                               gpucore_dimension *dimension) {
    *dimension = product->dimensions[operand];
    if (!gpucore_has_window(product, operand)) return 1;
    gpucore_axes c = gpucore_output_axes(product, operand, GPUCORE_C);
    gpucore_axes residual = gpucore_output_axes(product, operand, GPUCORE_RESIDUAL);
    if (c.count > 1 || (residual.count > 1 && product->tensors[GPUCORE_RESIDUAL].buffer)) return 0;
    dimension->c_stride = c.at[0].strides[0];
    dimension->residual_stride = residual.at[0].strides[0];
    return 1;
}

static int gpucore_output_has_runs(const gpucore_product *product, int which, int run) {
    gpucore_axes rows = gpucore_output_axes(product, GPUCORE_A, which);
    gpucore_axes columns = gpucore_output_axes(product, GPUCORE_B, which);
    return gpucore_axes_have_runs(&columns, 0, run) && gpucore_axes_keep_runs(&rows, 0, 0, run) &&
           gpucore_origins_keep_runs(product, which, run);
}

static int gpucore_epilogue_has_runs(const gpucore_product *product) {
    int run = gpucore_chunk_elements(product->tensors[GPUCORE_C].type);
    if (product->tensors[GPUCORE_BIAS].buffer && product->bias_operand == GPUCORE_B &&
        (product->bias_stride != 1 || !gpucore_origins_keep_runs(product, GPUCORE_BIAS, run)))
        return 0;
    if (product->tensors[GPUCORE_RESIDUAL].buffer && !gpucore_output_has_runs(product, GPUCORE_RESIDUAL, run)) return 0;
    return gpucore_output_has_runs(product, GPUCORE_C, run);
}

GPUCORE_INTERNAL gpucore_product_class gpucore_product_classify(const gpucore_product *product) {
    gpucore_product_class problem;
    memset(&problem, 0, sizeof problem);
    problem.k = product->k;
    problem.batches = gpucore_axes_size(&product->batch);
    problem.batch_axes = product->batch.count;
    problem.c_type = product->tensors[GPUCORE_C].type;
    problem.accumulator_type = gpucore_accumulator_type(product->tensors[GPUCORE_A].type);
    problem.c_is_aligned = gpucore_epilogue_has_runs(product);
    problem.c_has_even_rows = gpucore_output_axes(product, GPUCORE_B, GPUCORE_C).count == 1;
    problem.allows_tf32 = product->allows_tf32;
    problem.is_wide = product->is_wide;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        gpucore_type type = product->tensors[which].type;
        int run = gpucore_chunk_elements(type);
        gpucore_operand_class operand = gpucore_classify_operand(product, which, run);
        if (!operand.is_aligned && operand.k_major && gpucore_type_is_16_bit(type))
            operand.has_halves = gpucore_classify_operand(product, which, run / 2).is_aligned;
        problem.operands[which] = operand;
        problem.is_wide |= gpucore_k_overshoot(product, which) > 1 << 30;
    }
    return problem;
}
