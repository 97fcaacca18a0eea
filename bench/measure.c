#include "bench/measure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/check.h"

enum { MIN_ROUNDS = 3, MAX_ROUNDS = 1000, MAX_CALLS = 200, MIN_ALGORITHMS = 3 };
static const double ROUND_SECONDS = 2e-3, BRIEF_ROUND_SECONDS = 5e-4;
static const double METERED_ROUND_SECONDS = 1e-2;
static const double TRIAL_SECONDS = 3e-4;
static const double MAX_HEAD_START = 5e-3;

/* One contender at work on one problem. */
typedef struct entry {
    const contender *contender;
    const method *method;
    measurement *result;
    problem problem;
    rotation rotation;
    int algorithm;
    double queueing_seconds; /* the host's time for one call, in the last round */
    double rounds[MAX_ROUNDS];
} entry;

method method_for(const gpucore_device_info *device, double seconds, bool check_only) {
    return (method){.seconds = seconds,
                    .footprint = check_only ? 0 : footprint_beyond_cache(device),
                    .check_only = check_only,
                    .run_ahead = device->kind != GPUCORE_DEVICE_CPU};
}

void set_outcome(measurement *measurement, outcome outcome) {
    measurement->outcome = outcome;
    snprintf(measurement->message, sizeof measurement->message, "%s", outcome == OUTCOME_OK ? "" : last_failure());
}

static bool queue_calls(entry *entry, int count) {
    const contender *contender = entry->contender;
    call call = {.problem = &entry->problem, .algorithm = entry->algorithm};
    for (int i = 0; i < count; i++) {
        size_t set = contender->machine->calls++ % entry->rotation.sets;
        for (operand which = FIRST_INPUT; which < OPERANDS; which++)
            call.offsets[which] = set * entry->rotation.strides[which];
        if (contender->run(contender, &call) != OUTCOME_OK) return false;
    }
    return true;
}

/* Queues work that lasts until the host has queued the round, or a short kernel's time would be the host's.
 * An untimed call follows it, to take the cost of changing from copies to kernels. */
static bool give_host_head_start(entry *entry, int calls) {
    if (!entry->method->run_ahead) return true;
    double seconds = fmin(1e-4 + 1.5 * calls * entry->queueing_seconds, MAX_HEAD_START);
    return keep_busy(entry->contender->machine, seconds) && queue_calls(entry, calls > 1);
}

/* The device's time for one of these back-to-back calls. */
static bool time_round(entry *entry, int calls, double *seconds) {
    machine *machine = entry->contender->machine;
    if (!give_host_head_start(entry, calls) || !machine->start_clock()) return false;
    double start = host_seconds();
    if (!queue_calls(entry, calls)) return false;
    entry->queueing_seconds = (host_seconds() - start) / calls;
    if (!machine->stop_clock(seconds)) return false;
    *seconds /= calls;
    return *seconds > 0 || failure("the device's clock did not advance");
}

/* But no more than the host can queue within its head start: some of cuDNN's plans take it 200 microseconds a call. */
static int calls_to_last(const entry *entry, double total_seconds, double call_seconds) {
    double most = entry->method->run_ahead ? floor(MAX_HEAD_START / 1.5 / entry->queueing_seconds) : MAX_CALLS;
    return (int)fmax(fmin(ceil(total_seconds / call_seconds), fmin(most, MAX_CALLS)), 1);
}

/* The first call loads the kernel, and the second shows how long a head start the host needs. Neither counts. */
static bool time_trial(entry *entry, double *seconds) {
    entry->queueing_seconds = 0;
    if (!queue_calls(entry, 1) || !time_round(entry, 1, seconds)) return false;
    if (*seconds > MAX_HEAD_START) return true;
    double again;
    if (!time_round(entry, calls_to_last(entry, TRIAL_SECONDS, *seconds), seconds)) return false;
    if (!time_round(entry, calls_to_last(entry, TRIAL_SECONDS, *seconds), &again)) return false;
    *seconds = fmin(*seconds, again);
    return true;
}

/* A problem that is slow even at best gets only the likeliest few tried. One slow algorithm doesn't end the search. */
static bool choose_algorithm(entry *entry, int algorithms) {
    int best = -1;
    double best_seconds = HUGE_VAL;
    for (int algorithm = 0; algorithm < algorithms; algorithm++) {
        if (best >= 0 && algorithm >= MIN_ALGORITHMS && 2 * algorithm * best_seconds > entry->method->seconds) break;
        double seconds;
        entry->algorithm = algorithm;
        if (time_trial(entry, &seconds) && seconds < best_seconds) {
            best = algorithm;
            best_seconds = seconds;
        }
    }
    entry->algorithm = best;
    return best >= 0;
}

/* A problem's reference, kept while the contenders that follow do the same work. */
typedef struct reference_cache {
    const problem *work;
    reference reference;
} reference_cache;

static const reference *reference_for(const problem *work, reference_cache *cache) {
    const problem *last = cache->work;
    if (!last || last->operation != work->operation || last->type != work->type ||
        last->has_epilogue != work->has_epilogue)
        compute_reference(work, &cache->reference);
    cache->work = work;
    return &cache->reference;
}

static outcome prepare_and_check(entry *entry, reference_cache *cache) {
    const contender *contender = entry->contender;
    if (!is_defined(&entry->problem)) return OUTCOME_SKIPPED;
    entry->rotation = plan_rotation(&entry->problem, entry->method->footprint);
    if (!reserve_operands(contender->machine, &entry->rotation)) return OUTCOME_SKIPPED;
    if (!fill_inputs(contender->machine, &entry->problem)) return OUTCOME_FAILED;
    int algorithms = contender->prepare ? contender->prepare(&entry->problem) : 1;
    if (algorithms == 0) return OUTCOME_SKIPPED;
    if (algorithms > 1 && !entry->method->check_only && !choose_algorithm(entry, algorithms)) return OUTCOME_SKIPPED;
    outcome result =
        entry->method->is_brief
            ? contender->run(contender, &(call){.problem = &entry->problem, .algorithm = entry->algorithm})
            : check_result(contender, &entry->problem, entry->algorithm, reference_for(&entry->problem, cache));
    if (contender->last_plan && (result == OUTCOME_OK || result == OUTCOME_WRONG))
        entry->result->plan = contender->last_plan();
    return result;
}

/* Sizes the rounds, and so warms up. One call's time includes the clock's cost, so it is measured again in a batch. */
static bool calibrate(entry *entry) {
    machine *machine = entry->contender->machine;
    double seconds, round_seconds = entry->method->is_brief ? BRIEF_ROUND_SECONDS : ROUND_SECONDS;
    entry->queueing_seconds = 0;
    /* A later contender may have lost a shared buffer in trying to enlarge it. */
    if (!reserve_operands(machine, &entry->rotation) || !fill_inputs(machine, &entry->problem)) return false;
    if (!time_round(entry, 1, &seconds)) return false;
    int calls = calls_to_last(entry, round_seconds, seconds);
    if (calls > 1 && !time_round(entry, calls, &seconds)) return false;
    entry->result->calls_per_round = calls_to_last(entry, round_seconds, seconds);
    return true;
}

/* The contenders take turns, forwards and then backwards, so that heat and clock changes reach all alike. */
static void time_entries(entry *entries, size_t count, double budget) {
    for (size_t i = 0; i < count; i++)
        if (entries[i].result->outcome == OUTCOME_OK && !calibrate(&entries[i]))
            set_outcome(entries[i].result, OUTCOME_FAILED);
    double deadline = host_seconds() + budget;
    int rounds = 0;
    for (; rounds < MIN_ROUNDS || (rounds < MAX_ROUNDS && host_seconds() < deadline); rounds++) {
        for (size_t turn = 0; turn < count; turn++) {
            entry *entry = &entries[rounds % 2 ? count - 1 - turn : turn];
            measurement *result = entry->result;
            if (result->outcome == OUTCOME_OK && !time_round(entry, result->calls_per_round, &entry->rounds[rounds]))
                set_outcome(result, OUTCOME_FAILED);
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (entries[i].result->outcome != OUTCOME_OK) continue;
        entries[i].result->rounds = rounds;
        entries[i].result->seconds = median(entries[i].rounds, (size_t)rounds);
    }
}

/* A peer has a stream of its own, so its round is waited for. Long rounds make the gaps between them count for little.
 */
static int calls_to_meter(const entry *entry) {
    return (int)fmin(ceil(METERED_ROUND_SECONDS / entry->result->seconds), 10 * MAX_CALLS);
}

static gpucore_status run_metered_round(void *context, gpucore_queue *queue) {
    entry *entry = context;
    machine *machine = entry->contender->machine;
    double seconds;
    (void)queue;
    bool ok = machine->start_clock() && queue_calls(entry, calls_to_meter(entry)) && machine->stop_clock(&seconds);
    return ok ? GPUCORE_OK : GPUCORE_ERROR_DEVICE;
}

static void meter_entries(entry *entries, size_t count, gpucore_queue *queue) {
    for (entry *entry = entries; entry < entries + count; entry++) {
        gpucore_cost cost;
        if (entry->result->seconds > 0 &&
            gpucore_measure(queue, run_metered_round, entry, &(gpucore_measure_options){.meter_seconds = 0.2}, &cost) ==
                GPUCORE_OK)
            entry->result->joules = cost.joules / calls_to_meter(entry);
    }
}

/* No peer reads quantised weights, so they get the same shape in f16. */
static problem work_for(const contender *contender, problem given) {
    if (contender->only_copies)
        return (problem){.operation = OPERATION_COPY, .type = given.type, .matrix = given.matrix};
    if (contender->is_peer && is_quantised(given.type)) given.type = GPUCORE_F16;
    given.has_epilogue = contender->adds_epilogue;
    return given;
}

size_t measure(const problem *problem, const contender_list *contenders, const method *method,
               measurement *measurements) {
    reference_cache cache = {0};
    entry *entries = resize(NULL, contenders->count, sizeof *entries);
    size_t count = 0;
    bool any_of_ours_is_right = false;
    for (size_t i = 0; i < contenders->count; i++) {
        const contender *contender = &contenders->items[i];
        if (contender->accepts && !contender->accepts(problem)) continue;
        if (contender->is_peer && !any_of_ours_is_right) continue;
        struct problem work = work_for(contender, *problem);
        measurement *result = &measurements[count];
        *result = (measurement){.contender = contender, .flops = problem_flops(&work), .bytes = problem_bytes(&work)};
        entries[count] = (entry){.contender = contender, .method = method, .result = result, .problem = work};
        set_outcome(result, prepare_and_check(&entries[count++], &cache));
        any_of_ours_is_right |= !contender->is_peer && result->outcome == OUTCOME_OK;
    }
    if (any_of_ours_is_right && !method->check_only) time_entries(entries, count, method->seconds);
    if (method->metered_queue) meter_entries(entries, count, method->metered_queue);
    free(entries);
    return count;
}
