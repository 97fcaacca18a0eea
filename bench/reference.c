#include "bench/reference.h"

#include <math.h>

#include "bench/inputs.h"

static const double F32_ROUNDOFF = 0x1p-24, F64_ROUNDOFF = 0x1p-53;

/* An input tensor as the host sees it. */
typedef struct input {
    gpucore_tensor layout;
    const float *block;
    int64_t period;
} input;

typedef struct sum {
    double value, squares, terms;
} sum;

static double element(const input *from, int64_t index) { return from->block[index % from->period]; }

static int64_t index_of(const gpucore_tensor *layout, const int64_t *position) {
    int64_t index = 0;
    for (int axis = 0; axis < layout->rank; axis++) index += position[axis] * layout->strides[axis];
    return index;
}

static double at(const input *from, int64_t count, int64_t channel, int64_t y, int64_t x) {
    return element(from, index_of(&from->layout, (int64_t[]){count, channel, y, x, 0, 0}));
}

static void add_term(sum *total, double term, double times) {
    total->value += term * times;
    total->squares += term * term * times;
    total->terms += times;
}

/* Additions round to nearest, so their errors grow with the root of the chain's length. */
static sample sample_of_sum(sum total, double chain, double roundoff) {
    double norm = sqrt(total.squares);
    return (sample){
        .value = total.value, .norm = norm, .tolerance = 8 * sqrt(chain) * roundoff * (norm + fabs(total.value))};
}

static sample sample_of_products(sum total, const problem *problem) {
    if (problem->type == GPUCORE_I8) return (sample){.value = total.value};
    /* The reference's own sum is no more exact than the device's. */
    if (problem->type == GPUCORE_F64) return sample_of_sum(total, total.terms, 2 * F64_ROUNDOFF);
    sample result = sample_of_sum(total, total.terms, F32_ROUNDOFF);
    /* Matrix units truncate instead, once per 16 terms, and those errors add up. */
    if (problem->type != GPUCORE_F32 || problem->allow_tf32)
        result.tolerance += total.terms / 16 * F32_ROUNDOFF * (2 * result.norm + fabs(total.value));
    /* They may also cut both TF32 operands to 11 bits, and they round dequantised weights to as many. */
    if (problem->allow_tf32) result.tolerance += 0x1p-9 * (2 * result.norm + fabs(total.value));
    if (is_quantised(problem->type)) result.tolerance += 0x1p-9 * result.norm;
    return result;
}

/* GELU's slope is at most 1.13, and erf is good to some units in the last place of 1. */
static sample after_epilogue(sample product, double bias, gpucore_type type) {
    double x = product.value + bias, roundoff = type == GPUCORE_F64 ? F64_ROUNDOFF : F32_ROUNDOFF;
    return (sample){.value = x / 2 * erfc(-x / sqrt(2)),
                    .norm = product.norm,
                    .tolerance = 1.13 * product.tolerance + 32 * roundoff * fabs(x)};
}

static sample sample_gemm(const problem *problem, const input *a, const input *b, const int64_t *position) {
    int down = a->layout.rank - 2, across = down + 1;
    int64_t row = position[down] * a->layout.strides[down], column = position[across] * b->layout.strides[across];
    if (problem->gemm.batch > 0) {
        row += position[0] * a->layout.strides[0];
        column += position[0] * b->layout.strides[0];
    }
    sum total = {0};
    for (int64_t k = 0; k < problem->gemm.k; k++)
        add_term(&total,
                 element(a, row + k * a->layout.strides[across]) * element(b, column + k * b->layout.strides[down]), 1);
    sample product = sample_of_products(total, problem);
    return problem->has_epilogue ? after_epilogue(product, bias_of(position[across]), problem->type) : product;
}

static sample sample_conv(const problem *problem, const input *image, const input *filter, const int64_t *position) {
    const conv_shape *conv = &problem->conv;
    int64_t channels = conv->c / conv->groups, first = position[1] / (conv->k / conv->groups) * channels;
    sum total = {0};
    for (int64_t r = 0; r < conv->r; r++) {
        for (int64_t s = 0; s < conv->s; s++) {
            int64_t y = position[2] * conv->stride_h + r - conv->pad_h;
            int64_t x = position[3] * conv->stride_w + s - conv->pad_w;
            if (y < 0 || y >= conv->h || x < 0 || x >= conv->w) continue;
            for (int64_t c = 0; c < channels; c++)
                add_term(&total, at(image, position[0], first + c, y, x) * at(filter, position[1], c, r, s), 1);
        }
    }
    return sample_of_products(total, problem);
}

static sample sample_data_gradient(const problem *problem, const input *dy, const input *filter,
                                   const int64_t *position) {
    const conv_shape *conv = &problem->conv;
    int64_t channels = conv->c / conv->groups, filters = conv->k / conv->groups;
    int64_t first = position[1] / channels * filters;
    sum total = {0};
    for (int64_t r = 0; r < conv->r; r++) {
        for (int64_t s = 0; s < conv->s; s++) {
            int64_t top = position[2] + conv->pad_h - r, left = position[3] + conv->pad_w - s;
            if (top < 0 || left < 0 || top % conv->stride_h != 0 || left % conv->stride_w != 0) continue;
            int64_t y = top / conv->stride_h, x = left / conv->stride_w;
            if (y >= dy->layout.shape[2] || x >= dy->layout.shape[3]) continue;
            for (int64_t k = first; k < first + filters; k++)
                add_term(&total, at(dy, position[0], k, y, x) * at(filter, k, position[1] % channels, r, s), 1);
        }
    }
    return sample_of_products(total, problem);
}

static sample sample_weight_gradient(const problem *problem, const input *image, const input *dy,
                                     const int64_t *position) {
    const conv_shape *conv = &problem->conv;
    int64_t c = position[0] / (conv->k / conv->groups) * (conv->c / conv->groups) + position[1];
    sum total = {0};
    for (int64_t row = 0; row < dy->layout.shape[2]; row++) {
        for (int64_t column = 0; column < dy->layout.shape[3]; column++) {
            int64_t y = row * conv->stride_h + position[2] - conv->pad_h;
            int64_t x = column * conv->stride_w + position[3] - conv->pad_w;
            if (y < 0 || y >= conv->h || x < 0 || x >= conv->w) continue;
            for (int64_t n = 0; n < conv->n; n++)
                add_term(&total, at(image, n, c, y, x) * at(dy, n, position[0], row, column), 1);
        }
    }
    return sample_of_products(total, problem);
}

int64_t peak_index(const problem *problem) {
    const matrix_shape *matrix = &problem->matrix;
    if (problem->operation != OPERATION_REDUCE || matrix->grouping != WHOLE || matrix->how == GPUCORE_REDUCE_SUM)
        return -1;
    int64_t last = matrix->rows * matrix->columns - 1;
    return last - last / 97;
}

static sample sample_reduction(const problem *problem, const input *x, const int64_t *position) {
    const matrix_shape *matrix = &problem->matrix;
    int64_t count =
        (matrix->grouping == BY_ROWS ? 1 : matrix->rows) * (matrix->grouping == BY_COLUMNS ? 1 : matrix->columns);
    int64_t first = index_of(&x->layout, position), step = matrix->grouping == BY_COLUMNS ? matrix->columns : 1;
    int64_t largest_at = peak_index(problem);
    double largest = largest_at >= 0 ? PEAK_VALUE : -HUGE_VAL;
    sum total = {0};
    for (int64_t i = 0; i < count && i < INPUT_PERIOD; i++) {
        double value = element(x, first + i * step);
        int64_t repeats = (count - i + INPUT_PERIOD - 1) / INPUT_PERIOD;
        add_term(&total, value, (double)repeats);
        if (value > largest) {
            largest = value;
            largest_at = i;
        }
    }
    const double longest_chain = 16384; /* a longer sum is expected to be a tree */
    if (matrix->how == GPUCORE_REDUCE_SUM) return sample_of_sum(total, fmin(total.terms, longest_chain), F32_ROUNDOFF);
    return (sample){.value = matrix->how == GPUCORE_REDUCE_MAX ? largest : (double)largest_at};
}

static sample sample_softmax(const input *x, const int64_t *position) {
    int64_t columns = x->layout.shape[1];
    double total = 0;
    for (int64_t column = 0; column < columns; column++) total += exp(element(x, position[0] * columns + column));
    double value = exp(element(x, index_of(&x->layout, position))) / total;
    return (sample){.value = value, .tolerance = 1e-5 * value};
}

static sample sample_norm(const problem *problem, const input *x, const input *weights, const int64_t *position) {
    const double default_epsilon = 1e-5;
    int64_t columns = x->layout.shape[1];
    sum row = {0};
    for (int64_t column = 0; column < columns; column++) add_term(&row, element(x, position[0] * columns + column), 1);
    bool centres = problem->operation == OPERATION_LAYER_NORM;
    double mean = centres ? row.value / row.terms : 0, weight = element(weights, position[1]);
    double deviation = sqrt(row.squares / row.terms - mean * mean + default_epsilon);
    double scaled = (element(x, index_of(&x->layout, position)) - mean) / deviation * weight;
    return (sample){.value = scaled + (centres ? weight : 0), .tolerance = 1e-5 * fabs(weight)};
}

static sample sample_at(const problem *problem, const input *inputs, const int64_t *position) {
    const input *first = &inputs[FIRST_INPUT], *second = &inputs[SECOND_INPUT];
    switch (problem->operation) {
    case OPERATION_GEMM: return sample_gemm(problem, first, second, position);
    case OPERATION_CONV: return sample_conv(problem, first, second, position);
    case OPERATION_DATA_GRADIENT: return sample_data_gradient(problem, first, second, position);
    case OPERATION_WEIGHT_GRADIENT: return sample_weight_gradient(problem, first, second, position);
    case OPERATION_RMS_NORM:
    case OPERATION_LAYER_NORM: return sample_norm(problem, first, second, position);
    case OPERATION_REDUCE: return sample_reduction(problem, first, position);
    case OPERATION_SOFTMAX: return sample_softmax(first, position);
    default: return (sample){.value = element(first, index_of(&first->layout, position))};
    }
}

/* The corners come first. After them, every other sample lies at the far end of one axis. */
static void choose_position(const gpucore_tensor *output, int number, uint64_t *random, int64_t *position) {
    bool is_corner = number < 1 << output->rank;
    for (int axis = 0; axis < output->rank; axis++) {
        int64_t last = output->shape[axis] - 1;
        if (is_corner)
            position[axis] = number >> axis & 1 ? last : 0;
        else if (number % 2 && number / 2 % output->rank == axis)
            position[axis] = last;
        else
            position[axis] = (int64_t)(next_random(random) % (uint64_t)output->shape[axis]);
    }
}

/* Fewer where each one is a long sum, so that the host spends milliseconds. */
static int count_samples(const problem *problem) {
    const double terms_in_all = 4e6;
    size_t outputs = operand_elements(problem, OUTPUT);
    if (outputs == 1) return 1;
    double terms = fmax(problem_flops(problem) / 2 / (double)outputs, 1);
    return (int)fmax(24, fmin(terms_in_all / terms, MAX_SAMPLES));
}

/* One unit in the last place. */
static double storage_error(gpucore_type type, double value) {
    if (type == GPUCORE_F16) return fmax(fabs(value) * 0x1p-10, 0x1p-24);
    return type == GPUCORE_BF16 ? fabs(value) * 0x1p-7 : 0;
}

void compute_reference(const problem *problem, reference *reference) {
    input inputs[OUTPUT];
    for (operand which = FIRST_INPUT; which < OUTPUT; which++) {
        gpucore_tensor layout = operand_layout(problem, which);
        inputs[which] = (input){layout, input_block(which, layout.type), (int64_t)input_period(layout.type)};
    }
    gpucore_tensor output = operand_layout(problem, OUTPUT);
    uint64_t random = 0;
    reference->count = count_samples(problem);
    for (int number = 0; number < reference->count; number++) {
        int64_t position[GPUCORE_MAX_RANK] = {0};
        choose_position(&output, number, &random, position);
        sample result = sample_at(problem, inputs, position);
        result.index = index_of(&output, position);
        result.tolerance += storage_error(output.type, result.value);
        reference->samples[number] = result;
    }
}
