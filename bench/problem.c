#include "bench/problem.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

static const precision precisions[PRECISIONS] = {
    {"f32", GPUCORE_F32, false},   {"f16", GPUCORE_F16, false},   {"bf16", GPUCORE_BF16, false},
    {"f64", GPUCORE_F64, false},   {"tf32", GPUCORE_F32, true},   {"i8", GPUCORE_I8, false},
    {"q8_0", GPUCORE_Q8_0, false}, {"q4_0", GPUCORE_Q4_0, false},
};

void append_problem(problem_list *list, problem item) {
    list->items = resize(list->items, list->count + 1, sizeof item);
    list->items[list->count++] = item;
}

const precision *find_precision(const char *name) {
    for (size_t i = 0; i < PRECISIONS; i++)
        if (strcasecmp(name, precisions[i].name) == 0) return &precisions[i];
    return NULL;
}

const char *precision_name(const problem *problem) {
    for (size_t i = 0; i < PRECISIONS; i++)
        if (precisions[i].type == problem->type && precisions[i].allow_tf32 == problem->allow_tf32)
            return precisions[i].name;
    return "?";
}

bool is_quantised(gpucore_type type) { return type == GPUCORE_Q8_0 || type == GPUCORE_Q4_0; }

size_t type_size(gpucore_type type) {
    switch (type) {
    case GPUCORE_I8: return 1;
    case GPUCORE_F16:
    case GPUCORE_BF16: return 2;
    case GPUCORE_F64: return 8;
    case GPUCORE_Q8_0: return 2 + QUANTS_PER_BLOCK;
    case GPUCORE_Q4_0: return 2 + QUANTS_PER_BLOCK / 2;
    default: return 4;
    }
}

size_t type_bytes(gpucore_type type, size_t elements) {
    return (is_quantised(type) ? elements / QUANTS_PER_BLOCK : elements) * type_size(type);
}

const char *operation_name(operation which) {
    static const char *const names[] = {"gemm",    "conv",      "data-gradient", "weight-gradient",
                                        "reduce",  "softmax",   "rms-norm",      "layer-norm",
                                        "convert", "transpose", "copy"};
    return names[which];
}

bool is_convolution(const problem *problem) {
    return problem->operation >= OPERATION_CONV && problem->operation <= OPERATION_WEIGHT_GRADIENT;
}

bool has_channels_first(const problem *problem) {
    return problem->conv.order == USUAL_ORDER ? problem->type == GPUCORE_F32 : problem->conv.order == NCHW;
}

/* A gradient's operands are the forward pass's, with y in the place of the tensor that it makes. */
operand operand_holding(const problem *problem, conv_tensor tensor) {
    static const operand operands[][OPERANDS] = {
        {FIRST_INPUT, SECOND_INPUT, OUTPUT}, {OUTPUT, SECOND_INPUT, FIRST_INPUT}, {FIRST_INPUT, OUTPUT, SECOND_INPUT}};
    return operands[problem->operation - OPERATION_CONV][tensor];
}

static gpucore_tensor matrix_layout(gpucore_type type, int64_t rows, int64_t columns, bool transposed) {
    return (gpucore_tensor){.type = type,
                            .rank = 2,
                            .shape = {rows, columns},
                            .strides = {transposed ? 1 : columns, transposed ? rows : 1}};
}

static gpucore_tensor image_layout(const problem *problem, int64_t n, int64_t c, int64_t h, int64_t w) {
    gpucore_type type = problem->type;
    if (has_channels_first(problem))
        return (gpucore_tensor){.type = type, .rank = 4, .shape = {n, c, h, w}, .strides = {c * h * w, h * w, w, 1}};
    return (gpucore_tensor){.type = type, .rank = 4, .shape = {n, c, h, w}, .strides = {h * w * c, 1, w * c, c}};
}

static gpucore_tensor factor_layout(const gemm_shape *gemm, gpucore_type type, operand which) {
    if (which == SECOND_INPUT) return matrix_layout(type, gemm->k, gemm->n, gemm->trans_b);
    if (is_quantised(type)) type = GPUCORE_F16;
    if (which == FIRST_INPUT) return matrix_layout(type, gemm->m, gemm->k, gemm->trans_a);
    return matrix_layout(type == GPUCORE_I8 ? GPUCORE_I32 : type, gemm->m, gemm->n, false);
}

static gpucore_tensor gemm_layout(const gemm_shape *gemm, gpucore_type type, operand which) {
    gpucore_tensor one = factor_layout(gemm, type, which);
    if (gemm->batch == 0) return one;
    return (gpucore_tensor){.type = one.type,
                            .rank = 3,
                            .shape = {gemm->batch, one.shape[0], one.shape[1]},
                            .strides = {one.shape[0] * one.shape[1], one.strides[0], one.strides[1]}};
}

static gpucore_tensor conv_layout(const problem *problem, operand which) {
    const conv_shape *conv = &problem->conv;
    if (which == operand_holding(problem, CONV_X)) return image_layout(problem, conv->n, conv->c, conv->h, conv->w);
    if (which == operand_holding(problem, CONV_W))
        return image_layout(problem, conv->k, conv->c / conv->groups, conv->r, conv->s);
    int64_t height = (conv->h + 2 * (int64_t)conv->pad_h - conv->r) / conv->stride_h + 1;
    int64_t width = (conv->w + 2 * (int64_t)conv->pad_w - conv->s) / conv->stride_w + 1;
    return image_layout(problem, conv->n, conv->k, height, width);
}

static gpucore_tensor reduced_layout(const matrix_shape *matrix, gpucore_type type) {
    if (matrix->how == GPUCORE_REDUCE_SUM) type = GPUCORE_F32;
    if (matrix->how == GPUCORE_REDUCE_ARGMAX) type = GPUCORE_I32;
    return matrix_layout(type, matrix->grouping == BY_ROWS ? matrix->rows : 1,
                         matrix->grouping == BY_COLUMNS ? matrix->columns : 1, false);
}

gpucore_tensor operand_layout(const problem *problem, operand which) {
    gpucore_type type = problem->type;
    if (problem->operation == OPERATION_GEMM) return gemm_layout(&problem->gemm, type, which);
    if (is_convolution(problem)) return conv_layout(problem, which);
    bool is_norm = problem->operation == OPERATION_RMS_NORM || problem->operation == OPERATION_LAYER_NORM;
    if (which == SECOND_INPUT)
        return (gpucore_tensor){.type = type, .rank = is_norm, .shape = {problem->matrix.columns}, .strides = {1}};
    if (which == OUTPUT && problem->operation == OPERATION_REDUCE) return reduced_layout(&problem->matrix, type);
    if (which == OUTPUT && problem->operation == OPERATION_CONVERT)
        type = type == GPUCORE_F32 ? GPUCORE_F16 : GPUCORE_F32;
    bool transposed = which == OUTPUT && problem->operation == OPERATION_TRANSPOSE;
    return matrix_layout(type, problem->matrix.rows, problem->matrix.columns, transposed);
}

size_t operand_elements(const problem *problem, operand which) {
    gpucore_tensor layout = operand_layout(problem, which);
    size_t elements = layout.rank > 0;
    for (int axis = 0; axis < layout.rank; axis++) elements *= (size_t)layout.shape[axis];
    return elements;
}

size_t operand_bytes(const problem *problem, operand which) {
    return type_bytes(operand_layout(problem, which).type, operand_elements(problem, which));
}

bool is_defined(const problem *problem) {
    gpucore_type type = problem->type;
    if (problem->allow_tf32 && problem_flops(problem) == 0) return failure("tf32 is only for GEMM and convolution");
    if (problem->operation != OPERATION_GEMM)
        return type == GPUCORE_F32 || type == GPUCORE_F16 || type == GPUCORE_BF16 ||
               failure("%s is only for GEMM", precision_name(problem));
    if (type == GPUCORE_I8 && problem->has_epilogue) return failure("integers have no GELU");
    int64_t row_length = problem->gemm.trans_b ? problem->gemm.k : problem->gemm.n;
    return !is_quantised(type) || row_length % QUANTS_PER_BLOCK == 0 ||
           failure("B's rows of %" PRId64 " are not whole blocks of %d", row_length, QUANTS_PER_BLOCK);
}

double problem_flops(const problem *problem) {
    if (problem->operation == OPERATION_GEMM)
        return 2 * (double)operand_elements(problem, OUTPUT) * (double)problem->gemm.k;
    if (!is_convolution(problem)) return 0;
    size_t filter = operand_elements(problem, operand_holding(problem, CONV_W)) / (size_t)problem->conv.k;
    return 2 * (double)operand_elements(problem, operand_holding(problem, CONV_Y)) * (double)filter;
}

double problem_bytes(const problem *problem) {
    return (double)(operand_bytes(problem, FIRST_INPUT) + operand_bytes(problem, SECOND_INPUT) +
                    operand_bytes(problem, OUTPUT));
}

static void describe_gemm(const gemm_shape *gemm, char *text, size_t size) {
    char batch[24] = "";
    if (gemm->batch > 0) snprintf(batch, sizeof batch, " b%" PRId64, gemm->batch);
    snprintf(text, size, "%" PRId64 "x%" PRId64 "x%" PRId64 " %c%c%s", gemm->m, gemm->n, gemm->k,
             gemm->trans_a ? 'T' : 'N', gemm->trans_b ? 'T' : 'N', batch);
}

/* "3" where both axes agree, else "3,1". */
static void describe_pair(int along_h, int along_w, char text[24]) {
    if (along_h == along_w)
        snprintf(text, 24, "%d", along_h);
    else
        snprintf(text, 24, "%d,%d", along_h, along_w);
}

static void describe_conv(const problem *problem, char *text, size_t size) {
    static const char *const outputs[] = {"", "dx ", "dw "}, *const orders[] = {"", " nchw", " nhwc"};
    const conv_shape *conv = &problem->conv;
    char padding[24], stride[24], groups[16] = "";
    describe_pair(conv->pad_h, conv->pad_w, padding);
    describe_pair(conv->stride_h, conv->stride_w, stride);
    if (conv->groups > 1) snprintf(groups, sizeof groups, " g%d", conv->groups);
    snprintf(text, size,
             "%s%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64 " k%" PRId64 " %" PRId64 "x%" PRId64 " p%s s%s%s%s",
             outputs[problem->operation - OPERATION_CONV], conv->n, conv->c, conv->h, conv->w, conv->k, conv->r,
             conv->s, padding, stride, groups, orders[conv->order]);
}

static void describe_matrix(const problem *problem, char *text, size_t size) {
    static const char *const groupings[] = {"", " by rows", " by columns"};
    const matrix_shape *matrix = &problem->matrix;
    const char *verb = operation_name(problem->operation);
    if (problem->operation == OPERATION_REDUCE)
        verb = matrix->how == GPUCORE_REDUCE_SUM ? "sum" : matrix->how == GPUCORE_REDUCE_MAX ? "max" : "argmax";
    snprintf(text, size, "%s %" PRId64 "x%" PRId64 "%s", verb, matrix->rows, matrix->columns,
             groupings[matrix->grouping]);
}

label problem_label(const problem *problem) {
    label result;
    size_t used = problem->name ? (size_t)snprintf(result.text, sizeof result.text, "%.24s ", problem->name) : 0;
    char *rest = result.text + used;
    size_t room = sizeof result.text - used;
    if (problem->operation == OPERATION_GEMM)
        describe_gemm(&problem->gemm, rest, room);
    else if (is_convolution(problem))
        describe_conv(problem, rest, room);
    else
        describe_matrix(problem, rest, room);
    return result;
}
