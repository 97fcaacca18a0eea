/* gpucore_gemm: from matrices to a product. */
#include "src/ops/product.h"

#include <float.h>
#include <string.h>

#include "src/ops/proof.h"

enum { GPUCORE_THIN_EXTENT = 8 };

GPUCORE_INTERNAL gpucore_status gpucore_gemm_check_shapes(const gpucore_tensor *c, const gpucore_tensor *a,
                                                          const gpucore_tensor *b) {
    if (a->rank < 2 || b->rank < 2 || c->rank < 2)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a, b and c have ranks %d, %d and %d, but each needs at least 2",
                            a->rank, b->rank, c->rank);
    if (a->shape[a->rank - 1] != b->shape[b->rank - 2])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a is %s and b is %s, but b must have a row for each column of a",
                            gpucore_shape_text_of(a).text, gpucore_shape_text_of(b).text);
    if (c->shape[c->rank - 2] != a->shape[a->rank - 2] || c->shape[c->rank - 1] != b->shape[b->rank - 1])
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "c is %s, but a times b has %lld rows and %lld columns",
                            gpucore_shape_text_of(c).text, (long long)a->shape[a->rank - 2],
                            (long long)b->shape[b->rank - 1]);
    return GPUCORE_OK;
}

static gpucore_status gpucore_gemm_check_blocks(const gpucore_tensor *operand, const char *name) {
    if (!gpucore_type_is_quantised(operand->type) || gpucore_tensor_count(operand) == 0) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_check_forwards(operand, name));
    if (gpucore_stride_of(operand, operand->rank - 1) == 1 || gpucore_stride_of(operand, operand->rank - 2) == 1)
        return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is %s, so its blocks must run along its rows or its columns", name,
                        gpucore_type_name(operand->type));
}

static gpucore_status gpucore_gemm_check_scale(double scale, const char *name, gpucore_type output) {
    double size = scale < 0 ? -scale : scale;
    if (gpucore_type_is_whole(output) && !(scale >= INT32_MIN && scale <= INT32_MAX && scale == (int32_t)scale))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s must be a whole number that I32 can hold, for a product of I8",
                            name);
    if (output != GPUCORE_F64 && ((size > 0 && size < FLT_MIN) || (size > FLT_MAX && size <= DBL_MAX)))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s is too %s for F32, in which this product is summed", name,
                            size < 1 ? "small" : "large");
    return GPUCORE_OK;
}

/* The rows and the leading axes, as far as they can be merged: matrices that share b are one taller matrix. */
static void gpucore_gemm_describe_rows(gpucore_product *product, const gpucore_tensor *const tensors[4]) {
    const gpucore_tensor *c = tensors[GPUCORE_C];
    int row_axis = c->rank - 2;
    gpucore_axes axes;
    memset(&axes, 0, sizeof axes);
    for (int i = row_axis; i >= 0; i--) {
        if (c->shape[i] == 1) continue;
        gpucore_axis *axis = &axes.at[axes.count++];
        axis->extent = c->shape[i];
        for (int which = GPUCORE_A; which <= GPUCORE_RESIDUAL; which++)
            axis->strides[which] = which == GPUCORE_B && i == row_axis ? 0 : gpucore_stride_of(tensors[which], i);
    }
    gpucore_axes_merge(&axes);

    int has_rows = axes.count > 0 && axes.at[0].strides[GPUCORE_B] == 0;
    gpucore_dimension *rows = &product->dimensions[GPUCORE_A];
    rows->extent = 1;
    if (has_rows) {
        rows->extent = axes.at[0].extent;
        rows->stride = axes.at[0].strides[GPUCORE_A];
        rows->c_stride = axes.at[0].strides[GPUCORE_C];
        rows->residual_stride = axes.at[0].strides[GPUCORE_RESIDUAL];
    }
    for (int i = has_rows; i < axes.count; i++) product->batch.at[product->batch.count++] = axes.at[i];
}

static void gpucore_gemm_describe(gpucore_product *product, const gpucore_tensor *const tensors[4]) {
    int last = tensors[GPUCORE_C]->rank - 1;
    gpucore_dimension *rows = &product->dimensions[GPUCORE_A], *columns = &product->dimensions[GPUCORE_B];
    gpucore_gemm_describe_rows(product, tensors);
    columns->extent = tensors[GPUCORE_C]->shape[last];
    columns->stride = gpucore_stride_of(tensors[GPUCORE_B], last);
    columns->c_stride = gpucore_stride_of(tensors[GPUCORE_C], last);
    columns->residual_stride = gpucore_stride_of(tensors[GPUCORE_RESIDUAL], last);
    rows->k_stride = gpucore_stride_of(tensors[GPUCORE_A], last);
    columns->k_stride = gpucore_stride_of(tensors[GPUCORE_B], last - 1);
    product->k = product->alpha == 0 ? 0 : tensors[GPUCORE_A]->shape[last];

    /* The template stores along rows. But above all it wants a thin dimension to be the rows, as its tiles can be
     * thinner.
     */
    int is_thin = gpucore_smaller(rows->extent, columns->extent) <= GPUCORE_THIN_EXTENT &&
                  gpucore_larger(rows->extent, columns->extent) > GPUCORE_THIN_EXTENT;
    if (is_thin ? columns->extent < rows->extent : gpucore_stride_is_finer(rows->c_stride, columns->c_stride))
        gpucore_product_swap(product);
}

static gpucore_status gpucore_gemm_tensors(gpucore_queue *queue, const gpucore_tensor *c, gpucore_tensor *a,
                                           gpucore_tensor *b, double alpha, double beta,
                                           const gpucore_gemm_options *options, gpucore_pass pass) {
    static const char *const names[3] = {"a", "b", "c"};
    gpucore_tensor residual;
    const gpucore_tensor *const tensors[4] = {a, b, c, &residual};
    gpucore_config request;
    gpucore_product product;
    gpucore_epilogue_statements statements;
    GPUCORE_TRY(gpucore_check_output(queue, c, "c"));
    GPUCORE_TRY(gpucore_check_tensor(queue, a, "a"));
    GPUCORE_TRY(gpucore_check_tensor(queue, b, "b"));
    GPUCORE_TRY(gpucore_gemm_check_shapes(c, a, b));
    GPUCORE_TRY(gpucore_gemm_check_blocks(a, "a"));
    GPUCORE_TRY(gpucore_gemm_check_blocks(b, "b"));
    GPUCORE_TRY(gpucore_product_begin(queue, tensors, names, &options->epilogue, c->rank - 1, &product, &residual));
    if (gpucore_epilogue_has_statements(&options->epilogue))
        GPUCORE_TRY(gpucore_product_take_statements(queue, tensors, names, &options->epilogue, &statements, &product));
    GPUCORE_TRY(gpucore_broadcast(a, "a", c, "c", 2));
    GPUCORE_TRY(gpucore_broadcast(b, "b", c, "c", 2));
    GPUCORE_TRY(gpucore_gemm_check_scale(alpha, "alpha", c->type));
    GPUCORE_TRY(gpucore_gemm_check_scale(beta, "beta", c->type));
    GPUCORE_TRY(gpucore_config_parse(options->config, &request));
    if (gpucore_tensor_count(c) == 0) return GPUCORE_OK;

    product.alpha = alpha;
    product.beta = beta;
    product.allows_tf32 = options->allow_tf32;
    gpucore_gemm_describe(&product, tensors);
    return gpucore_product_run(queue, &product, &request, pass);
}

/* ---- A complex product is four real ones, of the tensors' parts ---- */

static gpucore_tensor gpucore_complex_part(const gpucore_tensor *tensor, int is_imaginary) {
    gpucore_tensor part = *tensor;
    part.type = tensor->type == GPUCORE_COMPLEX64 ? GPUCORE_F32 : GPUCORE_F64;
    part.offset += (size_t)(is_imaginary * gpucore_type_size(part.type));
    for (int i = 0; i < part.rank; i++) part.strides[i] = 2 * gpucore_stride_of(tensor, i);
    return part;
}

static gpucore_status gpucore_gemm_complex(gpucore_queue *queue, const gpucore_tensor *c, const gpucore_tensor *a,
                                           const gpucore_tensor *b, double alpha, double beta,
                                           const gpucore_gemm_options *options) {
    const gpucore_epilogue *epilogue = &options->epilogue;
    GPUCORE_TRY(gpucore_check_output(queue, c, "c"));
    GPUCORE_TRY(gpucore_check_tensor(queue, a, "a"));
    GPUCORE_TRY(gpucore_check_tensor(queue, b, "b"));
    if (a->type != c->type || b->type != c->type)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a is %s and b is %s, but both must be %s, as c is",
                            gpucore_type_name(a->type), gpucore_type_name(b->type), gpucore_type_name(c->type));
    if (!gpucore_tensor_is_absent(&epilogue->bias) || !gpucore_tensor_is_absent(&epilogue->residual) ||
        epilogue->activation != GPUCORE_ACTIVATION_NONE || gpucore_epilogue_has_statements(epilogue))
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "a complex product has no epilogue: follow it with gpucore_map");

    for (int pass = GPUCORE_PASS_PREPARE; pass <= GPUCORE_PASS_QUEUE; pass++)
        for (int term = 0; term < 4; term++) {
            int a_part = term / 2, b_part = term % 2;
            gpucore_tensor to = gpucore_complex_part(c, a_part != b_part);
            gpucore_tensor left = gpucore_complex_part(a, a_part), right = gpucore_complex_part(b, b_part);
            GPUCORE_TRY(gpucore_gemm_tensors(queue, &to, &left, &right, a_part && b_part ? -alpha : alpha,
                                             a_part ? 1 : beta, options, (gpucore_pass)pass));
        }
    return GPUCORE_OK;
}

GPUCORE_API gpucore_status gpucore_gemm(gpucore_queue *queue, gpucore_tensor c, gpucore_tensor a, gpucore_tensor b,
                                        double alpha, double beta, const gpucore_gemm_options *options) {
    gpucore_gemm_options defaults;
    if (!options) options = (const gpucore_gemm_options *)memset(&defaults, 0, sizeof defaults);
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, "gpucore_gemm", gpucore_gemm_proof_for(b.type), b.type));
    gpucore_status status = gpucore_type_is_complex(c.type)
                                ? gpucore_gemm_complex(queue, &c, &a, &b, alpha, beta, options)
                                : gpucore_gemm_tensors(queue, &c, &a, &b, alpha, beta, options, GPUCORE_PASS_QUEUE);
    return gpucore_operation_end("gpucore_gemm", status);
}
