/* An unaligned operand, or one of bytes that run across K, is gathered element by element, and a quantised one is
 * unpacked, each time a tile needs it. Where that would starve the matrix units, it is first copied to an aligned place
 * in scratch memory. */
#include "src/ops/product.h"

#include <string.h>

/* A copy pays only against a long enough other extent, so no panel may be thinner than that. */
enum {
    GPUCORE_REALIGNED_EXTENT = 512,
    GPUCORE_UNPACKED_EXTENT = 33,
    GPUCORE_PANEL_ALIGNMENT = 128,
    GPUCORE_UNCUT_EXTENT = 2 * (GPUCORE_REALIGNED_EXTENT + GPUCORE_PANEL_ALIGNMENT)
};

/* Bytes are multiplied in runs along K, and nothing transposes them cheaply on the way. */
static int gpucore_transposition_pays(const gpucore_product_class *problem, int which) {
    const gpucore_operand_class *operand = &problem->operands[which];
    return gpucore_type_size(operand->type) == 1 && !operand->k_major && problem->k % GPUCORE_CHUNK_BYTES == 0;
}

GPUCORE_INTERNAL int gpucore_realignment_pays(const gpucore_product_class *problem, int which) {
    const gpucore_operand_class *operand = &problem->operands[which];
    int64_t other_extent = problem->operands[1 - which].extent;
    double multiplies = (double)operand->extent * (double)other_extent * (double)problem->k * (double)problem->batches;
    if (multiplies < 1 << 26 || gpucore_type_size(operand->type) >= 4) return 0;
    if (operand->format) return other_extent >= GPUCORE_UNPACKED_EXTENT;
    int is_awkward = !operand->is_aligned || gpucore_transposition_pays(problem, which);
    return is_awkward && !operand->is_window && !operand->is_scattered && other_extent >= GPUCORE_REALIGNED_EXTENT;
}

GPUCORE_INTERNAL gpucore_realignment gpucore_plan_realignment(const gpucore_product *product,
                                                              const gpucore_product_class *problem, int which) {
    const gpucore_product_tensor *storage = &product->tensors[which];
    const gpucore_dimension *dimension = &product->dimensions[which];
    gpucore_realignment plan;
    plan.bytes = 0;
    if (!gpucore_realignment_pays(problem, which)) return plan;

    memset(&plan.from, 0, sizeof plan.from);
    plan.from.buffer = storage->buffer;
    plan.from.offset = storage->offset;
    plan.from.type = gpucore_stored_type(storage);
    plan.from.rank = 2 + product->batch.count;
    plan.from.shape[0] = dimension->extent;
    plan.from.strides[0] = dimension->stride;
    plan.from.shape[1] = product->k;
    plan.from.strides[1] = dimension->k_stride;
    for (int i = 0; i < product->batch.count; i++) {
        plan.from.strides[2 + i] = product->batch.at[i].strides[which];
        plan.from.shape[2 + i] = plan.from.strides[2 + i] == 0 ? 1 : product->batch.at[i].extent;
    }

    /* Lines may end in a part of a chunk only along M or N. */
    int run = gpucore_chunk_elements(storage->type);
    int inner =
        (problem->operands[which].k_major && product->k % run == 0) || gpucore_transposition_pays(problem, which);
    plan.to = plan.from;
    plan.to.type = storage->type;
    plan.to.strides[inner] = 1;
    plan.to.strides[1 - inner] = gpucore_round_up(plan.to.shape[inner], run);
    int64_t elements = plan.to.strides[1 - inner] * plan.to.shape[1 - inner];
    for (int i = 2; i < plan.to.rank; i++) {
        plan.to.strides[i] = plan.to.shape[i] == 1 ? 0 : elements;
        elements *= plan.to.shape[i];
    }
    plan.bytes = gpucore_round_up(elements * gpucore_type_size(storage->type), 256);
    return plan;
}

GPUCORE_INTERNAL void gpucore_adopt_realignment(gpucore_product *product, int which, const gpucore_tensor *copy) {
    product->tensors[which].offset = 0;
    product->tensors[which].format = GPUCORE_UNQUANTISED;
    product->tensors[which].has_slack = 1;
    product->dimensions[which].stride = copy->strides[0];
    product->dimensions[which].k_stride = copy->strides[1];
    for (int i = 0; i < product->batch.count; i++) product->batch.at[i].strides[which] = copy->strides[2 + i];
}

static void gpucore_pad_step(const gpucore_device_info *info, const gpucore_tensor *y, const gpucore_tensor *x,
                             gpucore_step *step) {
    static const gpucore_template pad = {"kernels/pad.cu", "pad"};
    const int own_runs = 4;
    int threads = gpucore_streaming_threads(info);
    int run = (int)gpucore_smaller(y->shape[0], gpucore_chunk_elements(y->type));
    int64_t runs = gpucore_tensor_count(y) / run;
    gpucore_axes lines = gpucore_axes_of(x, y, ~1u);
    gpucore_axes_sort(&lines, GPUCORE_Y);
    gpucore_axes_merge(&lines);
    gpucore_axes_pad(&lines);

    gpucore_step_begin(step, &pad, threads, gpucore_tensors_are_wide(x, y));
    gpucore_define_type(&step->instance, "X_TYPE", x->type);
    gpucore_define_number(&step->instance, "AXES", lines.count);
    gpucore_define_number(&step->instance, "RUN", run);
    gpucore_define_number(&step->instance, "OWN_RUNS", own_runs);
    gpucore_set_tensor(step, "x", x);
    gpucore_set_tensor(step, "y", y);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_integer(problem, "count", runs);
    gpucore_set_divisor(problem, "line_runs", y->shape[0] / run);
    gpucore_set_integer(problem, "width", x->shape[0]);
    gpucore_set_integer(problem, "stride", x->strides[0]);
    gpucore_set_axes(problem, "lines", &lines);
    step->blocks = gpucore_divide_up(runs, (int64_t)threads * own_runs);
}

GPUCORE_INTERNAL void gpucore_realignment_step(const gpucore_device_info *info, const gpucore_realignment *copy,
                                               gpucore_step *step) {
    if (gpucore_type_is_quantised(copy->from.type)) {
        gpucore_quantise_step(info, &copy->to, &copy->from, step);
        gpucore_define_type(&step->instance, "OPERAND_TYPE", copy->to.type);
    } else if (copy->to.shape[0] > copy->from.shape[0]) {
        gpucore_pad_step(info, &copy->to, &copy->from, step);
    } else {
        gpucore_convert_step(info, &copy->to, &copy->from, step);
    }
}

static gpucore_product gpucore_product_panel(const gpucore_product *product, int which, int64_t first, int64_t count) {
    gpucore_product panel = *product;
    const gpucore_dimension *dimension = &product->dimensions[which];
    panel.dimensions[which].extent = count;
    gpucore_product_advance(&panel.tensors[which], first * dimension->stride);
    gpucore_product_advance(&panel.tensors[GPUCORE_C], first * dimension->c_stride);
    gpucore_product_advance(&panel.tensors[GPUCORE_RESIDUAL], first * dimension->residual_stride);
    if (product->bias_operand == which)
        gpucore_product_advance(&panel.tensors[GPUCORE_BIAS], first * product->bias_stride);
    return panel;
}

GPUCORE_INTERNAL int gpucore_product_halve(const gpucore_product *product, const gpucore_product_class *problem,
                                           int64_t room, gpucore_product halves[2]) {
    int64_t bytes = 0, thinnest_bytes = 0, most_bytes = 0;
    int cut = GPUCORE_A;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        if (!gpucore_realignment_pays(problem, which)) continue;
        int64_t own = gpucore_plan_realignment(product, problem, which).bytes;
        int64_t lines = product->dimensions[which].extent;
        bytes += own;
        thinnest_bytes += own / lines * gpucore_smaller(lines, GPUCORE_UNCUT_EXTENT);
        if (lines <= GPUCORE_UNCUT_EXTENT || own <= most_bytes) continue;
        cut = which;
        most_bytes = own;
    }
    if (most_bytes == 0 || bytes <= room || thinnest_bytes > room) return 0;

    int64_t extent = product->dimensions[cut].extent, half = gpucore_round_up(extent / 2, GPUCORE_PANEL_ALIGNMENT);
    halves[0] = gpucore_product_panel(product, cut, 0, half);
    halves[1] = gpucore_product_panel(product, cut, half, extent - half);
    return 1;
}
