#include "src/tune/timings.h"

#include <float.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/config/tunings.h"
#include "src/tune/measure.h"
#include "src/tune/parallel.h"

/* ---- The probes' problems ---- */

typedef struct gpucore_classifier {
    gpucore_watcher watcher;
    gpucore_product_class problem;
    int launches;
} gpucore_classifier;

static void gpucore_classifier_see_product(gpucore_watcher *watcher, const gpucore_planned_product *planned) {
    ((gpucore_classifier *)watcher)->problem = planned->problem;
    ((gpucore_classifier *)watcher)->launches++;
}

static void gpucore_classifier_see_traffic(gpucore_watcher *watcher, int launches, double bytes) {
    (void)bytes;
    ((gpucore_classifier *)watcher)->launches += launches;
}

GPUCORE_INTERNAL gpucore_status gpucore_timetable_begin(gpucore_timetable *table) {
    gpucore_device_kind kind = gpucore_device_describe(table->bed->device)->kind;
    for (int probe = 0; probe < GPUCORE_PROBES; probe++) {
        table->probes[probe] = gpucore_probe_draw(kind, gpucore_family_of(probe), probe / GPUCORE_PROBE_FAMILIES);
        /* Any other engine would first prove itself, which is better done in parallel. */
        gpucore_probe_work work = {table->bed, table->probes[probe], "fma", 0};
        gpucore_classifier classifier;
        memset(&classifier, 0, sizeof classifier);
        classifier.watcher.is_dry = 1;
        classifier.watcher.see_product = gpucore_classifier_see_product;
        classifier.watcher.see_traffic = gpucore_classifier_see_traffic;
        GPUCORE_TRY(gpucore_dry_run(table->bed->queue, &classifier.watcher, gpucore_probe_run, &work));
        if (classifier.launches == 1) table->problems[probe].problem = classifier.problem;
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_timing *gpucore_timetable_ask(gpucore_timetable *table, int probe,
                                                       const gpucore_config *config, int urgency) {
    gpucore_timed_problem *timed = &table->problems[probe];
    size_t place = 0;
    while (place < timed->count && memcmp(&timed->timings[place].config, config, sizeof *config) != 0) place++;
    if (place == GPUCORE_MOST_TIMINGS) return NULL;
    if (place == timed->count) timed->timings[timed->count++].config = *config;
    if (timed->timings[place].seconds == 0) table->orders[probe][place].urgency = urgency;
    return &timed->timings[place];
}

/* ---- Building. A config runs once on each of its probes, as some drivers compile only then. ---- */

typedef struct gpucore_probe_builder {
    gpucore_timetable *table;
    int number;
    double deadline;
} gpucore_probe_builder;

static gpucore_probe_work gpucore_timing_work(const gpucore_timetable *table, int probe, size_t place,
                                              gpucore_plan *plan) {
    gpucore_probe_work work = {table->bed, table->probes[probe], plan->config, 0};
    gpucore_config_print(&table->problems[probe].timings[place].config, plan);
    return work;
}

/* What lacks memory beside the others may fit alone, so it is left to the timing. */
static void gpucore_probe_builder_run(void *context) {
    const gpucore_probe_builder *builder = (const gpucore_probe_builder *)context;
    gpucore_timetable *table = builder->table;
    gpucore_queue *queue = NULL;
    gpucore_status status = gpucore_queue_create(table->bed->device, &queue);
    for (int probe = 0; probe < GPUCORE_PROBES; probe++)
        for (size_t place = 0; place < table->problems[probe].count; place++) {
            gpucore_timing_order *order = &table->orders[probe][place];
            if (order->wave != table->waves || order->builder != builder->number) continue;
            gpucore_plan plan;
            gpucore_probe_work work = gpucore_timing_work(table, probe, place, &plan);
            int has_time = gpucore_seconds() < builder->deadline;
            if (has_time && status == GPUCORE_OK) status = gpucore_probe_run(&work, queue);
            if (has_time && status == GPUCORE_OK) status = gpucore_queue_wait(queue);
            order->is_built = has_time && (status == GPUCORE_OK || gpucore_failure_may_pass(status));
        }
    gpucore_queue_destroy(queue);
}

static int gpucore_configs_share_kernel(gpucore_config a, const gpucore_config *b) {
    if ((a.splits > 1) != (b->splits > 1)) return 0;
    a.splits = b->splits;
    return memcmp(&a, b, sizeof a) == 0;
}

/* Gives the builder the most urgent timing, and all that use its kernel. Returns 0 if none is left. */
static int gpucore_timetable_assign(gpucore_timetable *table, int builder) {
    const gpucore_config *config = NULL;
    int family = 0, most_urgency = 0;
    for (int probe = 0; probe < GPUCORE_PROBES; probe++)
        for (size_t place = 0; place < table->problems[probe].count; place++) {
            if (table->orders[probe][place].urgency <= most_urgency) continue;
            most_urgency = table->orders[probe][place].urgency;
            config = &table->problems[probe].timings[place].config;
            family = gpucore_family_of(probe);
        }
    for (int probe = family; config && probe < GPUCORE_PROBES; probe += GPUCORE_PROBE_FAMILIES)
        for (size_t place = 0; place < table->problems[probe].count; place++) {
            const gpucore_timing_order assigned = {0, table->waves, builder, 0};
            if (table->orders[probe][place].urgency > 0 &&
                gpucore_configs_share_kernel(table->problems[probe].timings[place].config, config))
                table->orders[probe][place] = assigned;
        }
    return config != NULL;
}

/* ---- Timing ---- */

static gpucore_status gpucore_timetable_time(gpucore_timetable *table, int probe, size_t place) {
    const gpucore_measure_options time_alone = {0, 1};
    gpucore_timing *timing = &table->problems[probe].timings[place];
    gpucore_queue *queue = table->bed->queue;
    gpucore_plan plan;
    gpucore_probe_work work = gpucore_timing_work(table, probe, place, &plan);
    gpucore_cost cost;
    gpucore_status status = gpucore_measure(queue, gpucore_probe_run, &work, &time_alone, &cost);
    if (gpucore_failure_may_pass(status)) return status;
    if (status != GPUCORE_OK) return gpucore_queue_check(queue, "timing a config");
    if (timing->seconds == 0 || cost.seconds < timing->seconds) timing->seconds = cost.seconds;
    gpucore_device_log(table->bed->device, GPUCORE_LOG_DEBUG, "timed\t%d\t%s\t%s\t%lld ns", probe,
                       gpucore_product_key(&table->problems[probe].problem).problem, plan.config,
                       (long long)(cost.seconds * 1e9));

    const gpucore_calibrate_options *options = table->options;
    double share = (gpucore_seconds() - table->start) / options->budget_seconds;
    if (options->progress && share >= 0 && share < 1) options->progress(options->progress_context, share);
    return GPUCORE_OK;
}

/* Nothing is timed while it compiles, as that would disturb it. `count` comes back as the number of kernels. */
static gpucore_status gpucore_timetable_run_wave(gpucore_timetable *table, double deadline, size_t *count) {
    gpucore_probe_builder builders[GPUCORE_MOST_PARALLEL_JOBS];
    size_t assigned = 0;
    table->waves++;
    for (; assigned < *count && gpucore_timetable_assign(table, (int)assigned); assigned++) {
        gpucore_probe_builder builder = {table, (int)assigned, deadline};
        builders[assigned] = builder;
    }
    *count = assigned;
    gpucore_run_in_parallel(gpucore_probe_builder_run, builders, sizeof *builders, assigned);
    GPUCORE_TRY(gpucore_queue_check(table->bed->queue, "building the probes"));
    for (int probe = 0; probe < GPUCORE_PROBES; probe++)
        for (size_t place = 0; place < table->problems[probe].count; place++) {
            const gpucore_timing_order *order = &table->orders[probe][place];
            if (order->wave == table->waves && order->is_built && gpucore_seconds() < deadline)
                GPUCORE_TRY(gpucore_timetable_time(table, probe, place));
        }
    return GPUCORE_OK;
}

/* Some drivers compile one kernel at a time, so waves start small, and shrink to what the time left can pay for.
 * The very first runs whatever the time. */
GPUCORE_INTERNAL gpucore_status gpucore_timetable_run(gpucore_timetable *table, double share) {
    int64_t most = gpucore_smaller(gpucore_core_count(), GPUCORE_MOST_PARALLEL_JOBS);
    double deadline = gpucore_timetable_deadline(table, share), start = gpucore_seconds();
    size_t count = (size_t)gpucore_smaller(most, 2);
    while (count > 0 && (start < deadline || table->waves == 0)) {
        GPUCORE_TRY(gpucore_timetable_run_wave(table, table->waves == 0 ? DBL_MAX : deadline, &count));
        double end = gpucore_seconds(), growth = (deadline - end) / (end - start + 1e-6);
        if (!(growth < 3)) growth = 3;
        count = growth > 0 ? (size_t)gpucore_smaller((int64_t)(growth * (double)count), most) : 0;
        start = end;
    }
    memset(table->orders, 0, sizeof table->orders);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_timetable_repeat(gpucore_timetable *table, int probe) {
    for (size_t place = table->problems[probe].count; place-- > 0;)
        if (table->problems[probe].timings[place].seconds > 0) GPUCORE_TRY(gpucore_timetable_time(table, probe, place));
    return GPUCORE_OK;
}
