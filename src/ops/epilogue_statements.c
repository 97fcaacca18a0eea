/* A user's statements as the epilogue of a GEMM or a convolution: see kernels/map/epilogue.cuh. */
#include "src/ops/product.h"

#include <string.h>

static gpucore_status gpucore_check_epilogue_variable(const gpucore_epilogue *epilogue, const char *name,
                                                      int is_given) {
    for (size_t i = 0; is_given && i < epilogue->operand_count; i++)
        if (strcmp(epilogue->operands[i].name, name) == 0)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "an operand is called %s, which is the epilogue's own variable",
                                name);
    if (!is_given || strstr(epilogue->statements, name) ||
        (epilogue->definitions && strstr(epilogue->definitions, name)))
        return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        "the statements never use `%s`. They take the place of \"result = result + bias + residual\"",
                        name);
}

static gpucore_status gpucore_check_epilogue_apart(const gpucore_fusion *fusion, const gpucore_tensor *const tensors[3],
                                                   const char *const names[3], const gpucore_epilogue *epilogue) {
    const gpucore_tensor *const others[] = {tensors[GPUCORE_A], tensors[GPUCORE_B], &epilogue->bias,
                                            &epilogue->residual};
    const char *const other_names[] = {names[GPUCORE_A], names[GPUCORE_B], "the bias", "the residual"};
    for (int i = 0; i < fusion->count; i++) {
        const gpucore_operand *given = &fusion->given[i];
        if (!gpucore_operand_is_tensor(given)) continue;
        int is_input = given->kind == GPUCORE_OPERAND_INPUT;
        GPUCORE_TRY(gpucore_check_apart(tensors[GPUCORE_C], names[GPUCORE_C], &fusion->views[fusion->operands[i].slot],
                                        given->name, is_input));
        for (size_t other = 0; !is_input && other < GPUCORE_COUNT(others); other++)
            if (others[other]->buffer)
                GPUCORE_TRY(gpucore_check_apart(&given->tensor, given->name, others[other], other_names[other], 0));
    }
    return gpucore_fusion_check_apart(fusion, 1);
}

/* Turns the views so that the last one, C's, has no negative stride. */
static void gpucore_face_c_forwards(gpucore_epilogue_statements *statements) {
    gpucore_fusion *fusion = &statements->fusion;
    const gpucore_tensor c = fusion->views[fusion->slots - 1];
    for (int slot = 0; slot < fusion->slots; slot++) {
        gpucore_tensor *view = &fusion->views[slot];
        statements->origins[slot] = 0;
        for (int axis = 0; axis < c.rank; axis++) {
            if (gpucore_stride_of(&c, axis) >= 0) continue;
            statements->origins[slot] += (c.shape[axis] - 1) * view->strides[axis];
            view->strides[axis] = -view->strides[axis];
        }
        view->offset += (size_t)(statements->origins[slot] * gpucore_type_size(view->type));
    }
}

/* Dividing an offset by C's strides gives its coordinates only if each stride passes all that the finer axes reach. */
static gpucore_status gpucore_find_epilogue_axes(gpucore_epilogue_statements *statements, const char *c_name) {
    gpucore_fused_axes *axes = &statements->axes;
    int c = statements->fusion.slots - 1;
    gpucore_fused_axes_of(&statements->fusion, c, 0, axes);
    if (axes->at[0].strides[c] == 0) axes->at[0].strides[c] = 1;
    if (axes->at[0].strides[c] != 1) gpucore_fused_axes_insert(axes, 0, 0)->strides[c] = 1;
    int64_t reach = 0;
    for (const gpucore_fused_axis *axis = axes->at; axis < axes->at + axes->count; axis++) {
        if (axis->strides[c] <= reach)
            return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                                "%s's axes interleave in memory, so its epilogue can't have statements", c_name);
        reach += (axis->extent - 1) * axis->strides[c];
    }
    return GPUCORE_OK;
}

static int gpucore_epilogue_access(const gpucore_epilogue_statements *statements, int slot) {
    const gpucore_fused_axis *finest = statements->axes.at;
    int run = 8;
    while (finest->extent % run != 0) run /= 2;
    if (finest->strides[slot] == 0) return -run;
    while (run > 1 && !gpucore_slot_has_runs(&statements->fusion, &statements->axes, slot, 0, run)) run /= 2;
    return run;
}

GPUCORE_INTERNAL gpucore_status gpucore_product_take_statements(
    gpucore_queue *queue, const gpucore_tensor *const tensors[3], const char *const names[3],
    const gpucore_epilogue *epilogue, gpucore_epilogue_statements *statements, gpucore_product *product) {
    static const char *const parameters[] = {
        ", ACCUMULATOR_TYPE &result, ACCUMULATOR_TYPE, ACCUMULATOR_TYPE",
        ", ACCUMULATOR_TYPE &result, const ACCUMULATOR_TYPE bias, ACCUMULATOR_TYPE",
        ", ACCUMULATOR_TYPE &result, ACCUMULATOR_TYPE, const ACCUMULATOR_TYPE residual",
        ", ACCUMULATOR_TYPE &result, const ACCUMULATOR_TYPE bias, const ACCUMULATOR_TYPE residual"};
    const gpucore_tensor *c = tensors[GPUCORE_C];
    gpucore_fusion *fusion = &statements->fusion;
    int has_bias = epilogue->bias.buffer != NULL, has_residual = epilogue->residual.buffer != NULL;
    GPUCORE_TRY(gpucore_fusion_begin(queue, epilogue->statements, epilogue->operands, epilogue->operand_count,
                                     c->type == GPUCORE_F64, fusion));
    fusion->texts[GPUCORE_DEFINITIONS] = epilogue->definitions;
    fusion->parameters = parameters[has_bias + 2 * has_residual];
    if (epilogue->activation != GPUCORE_ACTIVATION_NONE)
        return GPUCORE_FAIL(
            GPUCORE_ERROR_INVALID,
            "an epilogue has statements or an activation, but not both: write \"result = gelu(result)\"");
    GPUCORE_TRY(gpucore_check_epilogue_variable(epilogue, "result", 1));
    GPUCORE_TRY(gpucore_check_epilogue_variable(epilogue, "bias", has_bias));
    GPUCORE_TRY(gpucore_check_epilogue_variable(epilogue, "residual", has_residual));
    GPUCORE_TRY(gpucore_fusion_shape(fusion, c, names[GPUCORE_C], c, names[GPUCORE_C]));
    GPUCORE_TRY(gpucore_check_epilogue_apart(fusion, tensors, names, epilogue));
    if (gpucore_tensor_count(c) == 0) return GPUCORE_OK;

    fusion->views[fusion->slots++] = *c;
    gpucore_face_c_forwards(statements);
    GPUCORE_TRY(gpucore_find_epilogue_axes(statements, names[GPUCORE_C]));
    for (int i = 0; i < fusion->count; i++) {
        gpucore_fused_operand *operand = &fusion->operands[i];
        if (operand->kind == GPUCORE_FUSED_SCALAR) continue;
        operand->access = gpucore_epilogue_access(statements, operand->slot);
        product->is_wide |= gpucore_tensors_are_wide(&fusion->views[operand->slot], c);
    }
    product->statements = statements;
    return GPUCORE_OK;
}

GPUCORE_INTERNAL void gpucore_set_epilogue_statements(gpucore_step *step, const gpucore_product *product) {
    const gpucore_epilogue_statements *statements = product->statements;
    const gpucore_fused_axes *axes = &statements->axes;
    int c = axes->slots - 1, slots = (int)gpucore_larger(c, 1);
    const gpucore_tensor *whole = &statements->fusion.views[c];
    gpucore_set_fusion(step, &statements->fusion);
    gpucore_define_number(&step->instance, "EPILOGUE_AXES", axes->count);
    gpucore_define_number(&step->instance, "EPILOGUE_SLOTS", slots);

    gpucore_fields locator = gpucore_struct_parameter(step, "locator");
    gpucore_set_integer(locator, "c_origin",
                        (int64_t)(product->tensors[GPUCORE_C].offset - whole->offset) / gpucore_type_size(whole->type));
    for (int i = 0; i < axes->count; i++) gpucore_set_divisor_element(locator, "c_strides", i, axes->at[i].strides[c]);
    for (int slot = 0; slot < slots; slot++) {
        gpucore_set_element(locator, "origins", slot, statements->origins[slot]);
        for (int i = 0; i < axes->count; i++)
            gpucore_set_element(locator, "strides", slot * axes->count + i, axes->at[i].strides[slot]);
    }
}
