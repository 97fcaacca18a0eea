#include "bench/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "bench/inputs.h"

/* An output up to this size is read whole, and none of it may be NaN. A larger one is read sample by sample. */
static const size_t MAX_WHOLE_READ = 2 * MEBIBYTE;

typedef union any_element {
    uint16_t half;
    int32_t integer;
    float single;
    double wide;
} any_element;

static bool write_input(machine *machine, gpucore_type type, int64_t index, float value) {
    any_element element;
    store_element(&element, 0, type, value);
    return machine->write(FIRST_INPUT, (size_t)index * type_size(type), &element, type_size(type));
}

static outcome run_once(const contender *contender, const problem *problem, int algorithm) {
    machine *machine = contender->machine;
    int64_t peak = peak_index(problem);
    if (!machine->poison(OUTPUT, operand_bytes(problem, OUTPUT))) return OUTCOME_FAILED;
    if (peak >= 0 && !write_input(machine, problem->type, peak, PEAK_VALUE)) return OUTCOME_FAILED;
    outcome result = contender->run(contender, &(call){.problem = problem, .algorithm = algorithm});
    if (peak < 0) return result;
    float original = input_block(FIRST_INPUT, problem->type)[peak % INPUT_PERIOD];
    return write_input(machine, problem->type, peak, original) ? result : OUTCOME_FAILED;
}

static outcome compare(const sample *expected, double actual, double slack) {
    double tolerance = expected->tolerance + slack * expected->norm;
    if (fabs(actual - expected->value) <= tolerance) return OUTCOME_OK;
    failure("output %" PRId64 " is %.9g, and should be %.9g within %.2g", expected->index, actual, expected->value,
            tolerance);
    return OUTCOME_WRONG;
}

static outcome check_samples(const contender *contender, gpucore_type type, const reference *reference) {
    outcome result = OUTCOME_OK;
    for (int i = 0; i < reference->count && result == OUTCOME_OK; i++) {
        const sample *expected = &reference->samples[i];
        any_element element;
        if (!contender->machine->read(OUTPUT, (size_t)expected->index * type_size(type), &element, type_size(type)))
            return OUTCOME_FAILED;
        result = compare(expected, load_element(&element, 0, type), contender->slack);
    }
    return result;
}

static outcome check_whole(const contender *contender, gpucore_type type, size_t size, const reference *reference) {
    void *output = resize(NULL, size, 1);
    outcome result = contender->machine->read(OUTPUT, 0, output, size) ? OUTCOME_OK : OUTCOME_FAILED;
    for (int i = 0; i < reference->count && result == OUTCOME_OK; i++) {
        const sample *expected = &reference->samples[i];
        result = compare(expected, load_element(output, (size_t)expected->index, type), contender->slack);
    }
    for (size_t i = 0; i < size / type_size(type) && result == OUTCOME_OK; i++) {
        if (isfinite(load_element(output, i, type))) continue;
        failure("output %zu is not finite, or was never written", i);
        result = OUTCOME_WRONG;
    }
    free(output);
    return result;
}

outcome check_result(const contender *contender, const problem *problem, int algorithm, const reference *reference) {
    outcome result = run_once(contender, problem, algorithm);
    if (result != OUTCOME_OK) return result;
    gpucore_type type = operand_layout(problem, OUTPUT).type;
    size_t size = operand_bytes(problem, OUTPUT);
    return size <= MAX_WHOLE_READ ? check_whole(contender, type, size, reference)
                                  : check_samples(contender, type, reference);
}
