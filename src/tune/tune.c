/* gpucore_tune: each problem's search and its final, within a budget of time. */
#include <string.h>

#include "src/base/clock.h"
#include "src/tune/measure.h"
#include "src/tune/parallel.h"
#include "src/tune/study.h"

/* One problem's share of the call. */
typedef struct gpucore_campaign {
    const gpucore_tune_options *options;
    gpucore_inquiry *inquiry;
    size_t position, count; /* among the problems */
    double start, deadline;
    double build_seconds, trial_seconds; /* for one config, lately */
    size_t wave_size, trials;
} gpucore_campaign;

/* ---- Compiling in parallel ---- */

typedef struct gpucore_builder {
    gpucore_inquiry *inquiry;
    gpucore_attempt *attempt;
} gpucore_builder;

static void gpucore_builder_run(void *context) {
    const gpucore_builder *builder = (const gpucore_builder *)context;
    gpucore_inquiry_build(builder->inquiry, builder->attempt);
}

/* ---- The search ---- */

static void gpucore_campaign_report(const gpucore_campaign *campaign, int is_over) {
    const gpucore_tune_options *options = campaign->options;
    if (!options->progress) return;
    size_t most_trials = options->max_trials ? options->max_trials : campaign->inquiry->study.config_count;
    double by_time = (gpucore_seconds() - campaign->start) / (campaign->deadline - campaign->start);
    double by_trials = (double)campaign->trials / (double)most_trials,
           share = by_time > by_trials ? by_time : by_trials;
    if (is_over || !(share >= 0 && share < 1)) share = 1;
    options->progress(options->progress_context, ((double)campaign->position + share) / (double)campaign->count);
}

static size_t gpucore_final_rounds(const gpucore_inquiry *inquiry) {
    return inquiry->measuring.skip_energy ? (size_t)GPUCORE_MOST_FINAL_ROUNDS : 2;
}

/* As many as the cores can compile, and the time that the final leaves can pay for. Some drivers compile one kernel at
 * a time, so waves start small. */
static size_t gpucore_next_wave_size(const gpucore_campaign *campaign) {
    gpucore_inquiry *inquiry = campaign->inquiry;
    if (gpucore_inquiry_is_exhausted(inquiry)) return 0;
    if (!inquiry->explorer.is_taken[0]) return 1;
    double for_final = (double)(gpucore_inquiry_nominate(inquiry) * gpucore_final_rounds(inquiry)) *
                       gpucore_inquiry_retry_seconds(inquiry);
    double half_budget = (campaign->deadline - campaign->start) / 2;
    if (for_final > half_budget) for_final = half_budget;
    double affordable = (campaign->deadline - gpucore_seconds() - for_final) /
                        (campaign->build_seconds + campaign->trial_seconds + 1e-6);
    int64_t size = gpucore_smaller(gpucore_larger(4 * (int64_t)campaign->wave_size, 1), gpucore_core_count());
    size = gpucore_smaller(size, GPUCORE_MOST_PARALLEL_JOBS);
    size = gpucore_smaller(size, (int64_t)gpucore_explorer_room(&inquiry->explorer));
    size = gpucore_smaller(size, (int64_t)(inquiry->study.config_count - inquiry->explorer.taken_count));
    size_t most_trials = campaign->options->max_trials;
    if (most_trials > 0 && most_trials - campaign->trials < (size_t)size)
        size = (int64_t)(most_trials - campaign->trials);
    return affordable < 1 ? 0 : (size_t)(affordable < (double)size ? (int64_t)affordable : size);
}

/* Nothing is measured while it compiles, as that would disturb it. */
static gpucore_status gpucore_run_wave(gpucore_campaign *campaign) {
    gpucore_builder builders[GPUCORE_MOST_PARALLEL_JOBS];
    size_t count = campaign->wave_size;
    for (size_t i = 0; i < count; i++) {
        builders[i].inquiry = campaign->inquiry;
        builders[i].attempt = gpucore_inquiry_propose(campaign->inquiry);
        if (!builders[i].attempt) return GPUCORE_FAIL_HOST_MEMORY();
    }
    double start = gpucore_seconds();
    gpucore_run_in_parallel(gpucore_builder_run, builders, sizeof *builders, count);
    double built = gpucore_seconds();
    for (size_t i = 0; i < count; i++) {
        GPUCORE_TRY(gpucore_inquiry_try(campaign->inquiry, builders[i].attempt));
        campaign->trials++;
        gpucore_campaign_report(campaign, 0);
    }
    campaign->build_seconds = (built - start) / (double)count;
    campaign->trial_seconds = (gpucore_seconds() - built) / (double)count;
    return GPUCORE_OK;
}

/* The finalists take turns, forwards and then backwards, so that heat reaches all alike. The first round always runs.
 */
static gpucore_status gpucore_run_final(gpucore_campaign *campaign) {
    gpucore_inquiry *inquiry = campaign->inquiry;
    size_t count = inquiry->study.trial_count;
    double round_seconds = 0;
    gpucore_inquiry_nominate(inquiry);
    for (size_t round = 0; round < GPUCORE_MOST_FINAL_ROUNDS; round++) {
        double start = gpucore_seconds();
        if (round > 0 && (start + round_seconds > campaign->deadline || round > gpucore_final_rounds(inquiry))) break;
        for (size_t turn = 0; turn < count; turn++) {
            gpucore_attempt *attempt = gpucore_attempt_at(inquiry, round % 2 ? count - 1 - turn : turn);
            if (!attempt->trial.is_finalist) continue;
            gpucore_inquiry_build(inquiry, attempt);
            GPUCORE_TRY(gpucore_inquiry_retry(inquiry, attempt));
            gpucore_campaign_report(campaign, 0);
        }
        round_seconds = gpucore_seconds() - start;
    }
    return gpucore_inquiry_conclude(inquiry);
}

static gpucore_status gpucore_run_campaign(gpucore_campaign *campaign) {
    for (campaign->wave_size = gpucore_next_wave_size(campaign); campaign->wave_size > 0;
         campaign->wave_size = gpucore_next_wave_size(campaign))
        GPUCORE_TRY(gpucore_run_wave(campaign));
    GPUCORE_TRY(gpucore_run_final(campaign));
    gpucore_campaign_report(campaign, 1);
    return GPUCORE_OK;
}

/* ---- The problems ---- */

/* The distinct problems that some work has. */
typedef struct gpucore_collector {
    gpucore_watcher watcher;
    gpucore_text products, calls; /* arrays of gpucore_planned_product and of gpucore_op_call */
    gpucore_text keys;            /* and of gpucore_tuning_key */
} gpucore_collector;

static int gpucore_collector_adds(gpucore_collector *collector, gpucore_tuning_key key) {
    const gpucore_tuning_key *known = (const gpucore_tuning_key *)(const void *)collector->keys.data;
    for (size_t i = 0; i < collector->keys.length / sizeof *known; i++)
        if (strcmp(known[i].problem, key.problem) == 0 && strcmp(known[i].template_name, key.template_name) == 0)
            return 0;
    gpucore_text_append_bytes(&collector->keys, &key, sizeof key);
    return 1;
}

/* The rigs lay their data out forwards, so views with negative strides are not tuned. */
static void gpucore_collect_product(gpucore_watcher *watcher, const gpucore_planned_product *planned) {
    gpucore_collector *collector = (gpucore_collector *)watcher;
    if (planned->problem.k > 0 && !planned->product.runs_backwards &&
        gpucore_collector_adds(collector, gpucore_product_key(&planned->problem)))
        gpucore_text_append_bytes(&collector->products, planned, sizeof *planned);
}

static void gpucore_collect_call(gpucore_watcher *watcher, const gpucore_op_call *call) {
    gpucore_collector *collector = (gpucore_collector *)watcher;
    for (int i = 0; i < call->tensor_count; i++)
        if (call->tensors[i].buffer && gpucore_tensor_reach(&call->tensors[i]).before > 0) return;
    if (call->operation->parameter_count > 0 && gpucore_tensor_count(&call->tensors[GPUCORE_X]) > 0 &&
        gpucore_collector_adds(collector, gpucore_call_key(call)))
        gpucore_text_append_bytes(&collector->calls, call, sizeof *call);
}

/* The products come first. */
static gpucore_status gpucore_collected_subject(gpucore_queue *queue, const gpucore_collector *collector,
                                                size_t position, gpucore_subject **subject) {
    const gpucore_planned_product *products = (const gpucore_planned_product *)(const void *)collector->products.data;
    const gpucore_op_call *calls = (const gpucore_op_call *)(const void *)collector->calls.data;
    size_t product_count = collector->products.length / sizeof *products;
    return position < product_count ? gpucore_rig_create(queue, &products[position], subject)
                                    : gpucore_call_rig_create(queue, &calls[position - product_count], subject);
}

/* `collector` is NULL for a user's kernel. What one problem leaves of the budget goes to those after it. */
static gpucore_status gpucore_tune_each(gpucore_queue *queue, const gpucore_tunable *tunable,
                                        const gpucore_collector *collector, const gpucore_tune_options *options,
                                        gpucore_tuning *tuning) {
    size_t count = collector ? collector->keys.length / sizeof(gpucore_tuning_key) : 1;
    double deadline = gpucore_seconds() + (options->budget_seconds > 0 ? options->budget_seconds : 30);
    tuning->inquiries = GPUCORE_NEW(gpucore_inquiry *, count + 1);
    if (!tuning->inquiries) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < count; i++) {
        double now = gpucore_seconds();
        gpucore_campaign campaign = {options, NULL, i, count, now, now + (deadline - now) / (double)(count - i),
                                     0,       0,    0, 0};
        gpucore_subject *subject = NULL;
        GPUCORE_TRY(collector ? gpucore_collected_subject(queue, collector, i, &subject)
                              : gpucore_user_subject_create(gpucore_queue_device(queue), tunable, &subject));
        GPUCORE_TRY(gpucore_inquiry_create(queue, subject, options, &campaign.inquiry));
        tuning->inquiries[tuning->count++] = campaign.inquiry;
        GPUCORE_TRY(gpucore_run_campaign(&campaign));
        gpucore_inquiry_dismiss(campaign.inquiry);
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_tune_all(gpucore_queue *queue, const gpucore_tunable *tunable,
                                       const gpucore_tune_options *options, gpucore_tuning *tuning) {
    if (!tunable->operations == !tunable->source)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a tunable needs either `operations` or a kernel's `source`");
    if ((int)options->search < GPUCORE_SEARCH_NSGA2 || (int)options->search > GPUCORE_SEARCH_EXHAUSTIVE)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`search` is %d, which is not a gpucore_search",
                            (int)options->search);
    if (!(options->budget_seconds >= 0) || !(options->meter_seconds >= 0 && options->meter_seconds <= 3600))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "`budget_seconds` must be 0 or more, and `meter_seconds` from 0 to 3600");
    GPUCORE_TRY(gpucore_tuning_check(queue, options->objective));
    /* No config may be blamed for earlier work that faults. */
    GPUCORE_TRY(gpucore_queue_wait(queue));
    if (tunable->source) return gpucore_tune_each(queue, tunable, NULL, options, tuning);

    gpucore_collector collector;
    memset(&collector, 0, sizeof collector);
    collector.watcher.is_dry = 1;
    collector.watcher.see_product = gpucore_collect_product;
    collector.watcher.see_call = gpucore_collect_call;
    gpucore_status status = gpucore_dry_run(queue, &collector.watcher, tunable->operations, tunable->context);
    if (status == GPUCORE_OK && (collector.products.failed || collector.calls.failed || collector.keys.failed))
        status = GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_tune_each(queue, tunable, &collector, options, tuning);
    gpucore_text_free(&collector.products);
    gpucore_text_free(&collector.calls);
    gpucore_text_free(&collector.keys);
    return status;
}

GPUCORE_API gpucore_status gpucore_tune(gpucore_queue *queue, const gpucore_tunable *tunable,
                                        const gpucore_tune_options *options, gpucore_tuning **tuning) {
    gpucore_tune_options defaults;
    if (tuning) *tuning = NULL;
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_REQUIRE(tunable);
    if (!options) options = (const gpucore_tune_options *)memset(&defaults, 0, sizeof defaults);
    gpucore_tuning *made = gpucore_tuning_create(gpucore_queue_device(queue));
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = gpucore_tune_all(queue, tunable, options, made);
    if (status == GPUCORE_OK && tuning)
        *tuning = made;
    else
        gpucore_tuning_destroy(made);
    return status == GPUCORE_ERROR_COMPILE ? status : gpucore_operation_end(__func__, status);
}
