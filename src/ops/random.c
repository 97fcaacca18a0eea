/* The gpucore_random_ functions, through kernels/random.cu. */
#include "src/ops/call.h"

#include <float.h>

#include "src/ops/proof.h"

/* As in that file. */
typedef enum gpucore_distribution {
    GPUCORE_DISTRIBUTION_BITS,
    GPUCORE_DISTRIBUTION_INTEGERS,
    GPUCORE_DISTRIBUTION_UNIFORM,
    GPUCORE_DISTRIBUTION_NORMAL
} gpucore_distribution;

/* A call's details. */
typedef struct gpucore_drawing {
    gpucore_distribution distribution;
    gpucore_generator *generator;
    double start, scale, end; /* of real numbers */
    int64_t low, high;        /* of integers */
} gpucore_drawing;

static uint64_t gpucore_drawing_range(const gpucore_drawing *drawing) {
    return (uint64_t)drawing->high - (uint64_t)drawing->low;
}

/* An integer takes 32 bits more than its range, or 64, so that its bias can't be seen. */
static int gpucore_draws_per_block(const gpucore_drawing *drawing, gpucore_type type) {
    if (drawing->distribution != GPUCORE_DISTRIBUTION_INTEGERS) return gpucore_type_size(type) == 8 ? 2 : 4;
    return gpucore_drawing_range(drawing) > UINT64_C(1) << 32 ? 1 : 2;
}

static void gpucore_set_drawing(gpucore_fields problem, const gpucore_drawing *drawing) {
    gpucore_set_integer(problem, "seed", (int64_t)drawing->generator->seed);
    gpucore_set_integer(problem, "stream", (int64_t)drawing->generator->stream);
    gpucore_set_integer(problem, "position", (int64_t)drawing->generator->position);
    if (drawing->distribution >= GPUCORE_DISTRIBUTION_UNIFORM) {
        gpucore_set_real(problem, "start", drawing->start);
        gpucore_set_real(problem, "scale", drawing->scale);
        gpucore_set_real(problem, "end", drawing->end);
    } else {
        gpucore_set_integer(problem, "start", drawing->low);
        gpucore_set_integer(problem, "scale", (int64_t)gpucore_drawing_range(drawing));
        gpucore_set_integer(problem, "end", drawing->high);
    }
}

static int gpucore_random_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                               size_t scratch_limit, gpucore_launches *launches) {
    static const gpucore_template source = {"kernels/random.cu", "fill"};
    const gpucore_drawing *drawing = (const gpucore_drawing *)call->details;
    const gpucore_tensor *y = &call->tensors[GPUCORE_Y];
    const int own_runs = 8;
    (void)values;
    (void)scratch_limit;
    gpucore_axes axes = gpucore_axes_of(y, y, ~0u);
    gpucore_axes_merge(&axes);
    gpucore_axes_pad(&axes);
    int draws = gpucore_draws_per_block(drawing, y->type), threads = gpucore_streaming_threads(hardware.info);
    int run = (int)gpucore_smaller(gpucore_chunk_elements(y->type), 8);
    gpucore_axes whole_runs = axes;
    if (axes.count == 1) whole_runs.at[0].extent = run; /* the kernel stores the last few one by one */
    int is_packed = gpucore_tensor_has_runs(y, &whole_runs, GPUCORE_Y, run);
    if (!is_packed) run = draws;

    gpucore_step *step = launches->steps;
    gpucore_type real = y->type == GPUCORE_F64 ? GPUCORE_F64 : GPUCORE_F32;
    gpucore_step_begin(step, &source, threads, gpucore_tensors_are_wide(y, y));
    gpucore_define_type(&step->instance, "Y_TYPE", y->type);
    gpucore_define_type(&step->instance, "VALUE_TYPE", gpucore_type_is_whole(y->type) ? GPUCORE_I64 : real);
    gpucore_define_number(&step->instance, "DISTRIBUTION", (int)drawing->distribution);
    gpucore_define_number(&step->instance, "AXES", axes.count);
    gpucore_define_number(&step->instance, "DRAWS", draws);
    gpucore_define_number(&step->instance, "RUN", run);
    gpucore_define_number(&step->instance, "IS_PACKED", is_packed);
    gpucore_define_number(&step->instance, "OWN_RUNS", own_runs);
    gpucore_set_tensor(step, "y", y);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_drawing(problem, drawing);
    gpucore_set_integer(problem, "count", gpucore_tensor_count(y));
    gpucore_set_axes(problem, "axes", &axes);
    step->blocks = gpucore_divide_up(gpucore_tensor_count(y), (int64_t)threads * own_runs * run);
    return 1;
}

static gpucore_status gpucore_random_check_integers(const gpucore_drawing *drawing, gpucore_type type) {
    gpucore_number_kind kind = gpucore_type_facts_of(type)->kind;
    int bits = kind == GPUCORE_NUMBER_BOOL ? 1 : 8 * gpucore_type_size(type) - (kind == GPUCORE_NUMBER_SIGNED);
    int64_t greatest = bits >= 63 ? INT64_MAX : (INT64_C(1) << bits) - 1;
    if (drawing->low >= drawing->high)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "low is %lld, but must be less than high, %lld",
                            (long long)drawing->low, (long long)drawing->high);
    if (drawing->low < (kind == GPUCORE_NUMBER_SIGNED ? -greatest - 1 : 0) || drawing->high - 1 > greatest)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, which can't hold every number from %lld to %lld",
                            gpucore_type_name(type), (long long)drawing->low, (long long)drawing->high - 1);
    return GPUCORE_OK;
}

static gpucore_status gpucore_random_check_reals(const gpucore_drawing *drawing, gpucore_type type) {
    int is_uniform = drawing->distribution == GPUCORE_DISTRIBUTION_UNIFORM;
    double most_scale = type == GPUCORE_F64 ? DBL_MAX : FLT_MAX;
    double most = type == GPUCORE_F16 ? 65504 : type == GPUCORE_BF16 ? 3.3895313892515355e38 : most_scale;
    if (!(drawing->start >= -most && drawing->start <= most && drawing->end <= most && drawing->scale <= most_scale))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s must be numbers in the range of %s",
                            is_uniform ? "low, high and their difference" : "the mean and the standard deviation",
                            gpucore_type_name(type));
    if (drawing->scale >= 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                        is_uniform ? "low is greater than high" : "the standard deviation is negative");
}

static gpucore_status gpucore_random_tensor(gpucore_queue *queue, const gpucore_tensor *y,
                                            const gpucore_drawing *drawing) {
    static const gpucore_operation operation = {"random", gpucore_random_plan, NULL, 0, NULL};
    int is_real = drawing->distribution >= GPUCORE_DISTRIBUTION_UNIFORM;
    if (!drawing->generator) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "generator is NULL");
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_real(y, "y"));
    if (is_real == gpucore_type_is_whole(y->type))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "y is %s, but must be %s", gpucore_type_name(y->type),
                            is_real ? "floating-point" : "of an integer type");
    if (is_real) GPUCORE_TRY(gpucore_random_check_reals(drawing, y->type));
    if (drawing->distribution == GPUCORE_DISTRIBUTION_INTEGERS)
        GPUCORE_TRY(gpucore_random_check_integers(drawing, y->type));
    int64_t count = gpucore_tensor_count(y);
    if (count == 0) return GPUCORE_OK;

    gpucore_op_call call;
    gpucore_call_begin(&call, &operation, y, y);
    call.details = drawing;
    GPUCORE_TRY(gpucore_call_queue(queue, &call));
    drawing->generator->position += (uint64_t)gpucore_divide_up(count, gpucore_draws_per_block(drawing, y->type));
    return GPUCORE_OK;
}

static gpucore_status gpucore_random_operation(gpucore_queue *queue, const char *name, const gpucore_tensor *y,
                                               const gpucore_drawing *drawing) {
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, name, gpucore_random_proof, y->type));
    return gpucore_operation_end(name, gpucore_random_tensor(queue, y, drawing));
}

GPUCORE_API gpucore_status gpucore_random_uniform(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator,
                                                  double low, double high) {
    gpucore_drawing drawing = {GPUCORE_DISTRIBUTION_UNIFORM, generator, low, high - low, high, 0, 0};
    return gpucore_random_operation(queue, __func__, &y, &drawing);
}

GPUCORE_API gpucore_status gpucore_random_normal(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator,
                                                 double mean, double standard_deviation) {
    gpucore_drawing drawing = {GPUCORE_DISTRIBUTION_NORMAL, generator, mean, standard_deviation, 0, 0, 0};
    return gpucore_random_operation(queue, __func__, &y, &drawing);
}

GPUCORE_API gpucore_status gpucore_random_integers(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator,
                                                   int64_t low, int64_t high) {
    gpucore_drawing drawing = {GPUCORE_DISTRIBUTION_INTEGERS, generator, 0, 0, 0, low, high};
    return gpucore_random_operation(queue, __func__, &y, &drawing);
}

GPUCORE_API gpucore_status gpucore_random_bits(gpucore_queue *queue, gpucore_tensor y, gpucore_generator *generator) {
    gpucore_drawing drawing = {GPUCORE_DISTRIBUTION_BITS, generator, 0, 0, 0, 0, 0};
    return gpucore_random_operation(queue, __func__, &y, &drawing);
}
