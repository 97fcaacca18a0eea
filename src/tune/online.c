/* Tuning during an application's calls. After one has been queued, the tuner may take a step of a study, on its own
 * data. So the call itself runs once, and only ever with the default or with a finished study's choice. */
#include <string.h>

#include "src/base/clock.h"
#include "src/base/thread.h"
#include "src/tune/study.h"

enum { GPUCORE_TALLIES = 256, GPUCORE_ONLINE_FINAL_ROUNDS = 3 };

/* How much of the application's time a problem has taken, by the model. */
typedef struct gpucore_tally {
    gpucore_product_class problem;
    double cycles;
    int is_settled;
} gpucore_tally;

typedef struct gpucore_online_tuner {
    gpucore_watcher watcher;
    gpucore_queue *queue;
    gpucore_online_options options;
    gpucore_chooser chooser;
    double start, spent_seconds, step_seconds; /* the last is what a step is expected to take */
    gpucore_tally tallies[GPUCORE_TALLIES];
    size_t tally_count;

    gpucore_inquiry *inquiry; /* NULL between studies */
    size_t trials, final_turn;
    int is_in_final;
    gpucore_attempt *attempt; /* that the thread is building, or has built */
    gpucore_thread thread;
    gpucore_flag is_built;
} gpucore_online_tuner;

/* ---- Which problem ---- */

/* NULL once there are too many. */
static gpucore_tally *gpucore_tally_for(gpucore_online_tuner *tuner, const gpucore_product_class *problem) {
    for (size_t i = 0; i < tuner->tally_count; i++)
        if (gpucore_classes_match(&tuner->tallies[i].problem, problem)) return &tuner->tallies[i];
    if (tuner->tally_count == GPUCORE_TALLIES) return NULL;
    gpucore_tally *tally = &tuner->tallies[tuner->tally_count++];
    tally->problem = *problem;
    return tally;
}

/* Within half of the heaviest will do, which keeps a problem that never comes again from holding up the others for
 * long. */
static int gpucore_tally_is_next(const gpucore_online_tuner *tuner, const gpucore_tally *tally) {
    for (size_t i = 0; i < tuner->tally_count; i++)
        if (!tuner->tallies[i].is_settled && tuner->tallies[i].cycles > 2 * tally->cycles) return 0;
    return !tally->is_settled;
}

static void gpucore_note_front(void *has_front, const gpucore_finding *finding) {
    *(int *)has_front |= strcmp(finding->standing, GPUCORE_ON_FRONT) == 0;
}

static gpucore_status gpucore_online_begin(gpucore_online_tuner *tuner, const gpucore_planned_product *planned) {
    gpucore_device *device = gpucore_queue_device(tuner->queue);
    gpucore_tune_options options;
    memset(&options, 0, sizeof options);
    options.objective = gpucore_objective_within_reach(device, tuner->options.objective);
    gpucore_tuning_key key = gpucore_product_key(&planned->problem);
    int has_front = 0;
    gpucore_tunings_visit(gpucore_tunings_of(device), &key, options.objective, gpucore_note_front, &has_front);
    if (has_front) return GPUCORE_OK;

    gpucore_subject *rig = NULL;
    GPUCORE_TRY(gpucore_rig_create(tuner->queue, planned, &rig));
    GPUCORE_TRY(gpucore_inquiry_create(tuner->queue, rig, &options, &tuner->inquiry));
    tuner->trials = tuner->inquiry->study.trial_count;
    tuner->is_in_final = 0;
    tuner->final_turn = 0;
    return gpucore_queue_wait(tuner->queue);
}

/* ---- Steps ---- */

static void gpucore_online_build(void *context) {
    gpucore_online_tuner *tuner = (gpucore_online_tuner *)context;
    gpucore_inquiry_build(tuner->inquiry, tuner->attempt);
    gpucore_flag_raise(&tuner->is_built);
}

static void gpucore_online_end_study(gpucore_online_tuner *tuner) {
    if (tuner->attempt) gpucore_thread_join(&tuner->thread);
    tuner->attempt = NULL;
    gpucore_inquiry_destroy(tuner->inquiry);
    tuner->inquiry = NULL;
}

/* NULL after the last round. */
static gpucore_attempt *gpucore_next_finalist(gpucore_online_tuner *tuner) {
    size_t count = tuner->inquiry->study.trial_count;
    while (tuner->final_turn < GPUCORE_ONLINE_FINAL_ROUNDS * count) {
        gpucore_attempt *attempt = gpucore_attempt_at(tuner->inquiry, tuner->final_turn++ % count);
        if (attempt->trial.is_finalist) return attempt;
    }
    return NULL;
}

/* Measures what was built, if anything, and has the next one built in the background. */
static gpucore_status gpucore_online_advance(gpucore_online_tuner *tuner) {
    gpucore_inquiry *inquiry = tuner->inquiry;
    gpucore_attempt *attempt = tuner->attempt;
    if (attempt) {
        gpucore_thread_join(&tuner->thread);
        tuner->attempt = NULL;
        GPUCORE_TRY(tuner->is_in_final ? gpucore_inquiry_retry(inquiry, attempt)
                                       : gpucore_inquiry_try(inquiry, attempt));
    }
    int has_searched = inquiry->explorer.is_taken[0] &&
                       (tuner->trials >= tuner->options.max_trials || gpucore_inquiry_is_exhausted(inquiry));
    if (has_searched && !tuner->is_in_final) gpucore_inquiry_nominate(inquiry);
    tuner->is_in_final = has_searched;
    attempt = has_searched ? gpucore_next_finalist(tuner) : gpucore_inquiry_propose(inquiry);
    if (!attempt && !has_searched) return GPUCORE_FAIL_HOST_MEMORY();
    if (!attempt) {
        GPUCORE_TRY(gpucore_inquiry_conclude(inquiry));
        gpucore_device_log(gpucore_queue_device(tuner->queue), GPUCORE_LOG_INFO, "online tuning finished %s",
                           inquiry->study.problem);
        gpucore_online_end_study(tuner);
        return GPUCORE_OK;
    }
    tuner->trials++;
    tuner->attempt = attempt;
    tuner->is_built = 0;
    if (gpucore_thread_start(&tuner->thread, gpucore_online_build, tuner)) return GPUCORE_OK;
    tuner->attempt = NULL;
    return GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "no thread could be started");
}

/* The tuner's troubles are not the call's: it gives up on the problem, and tells the log. */
static void gpucore_online_step(gpucore_online_tuner *tuner, const gpucore_planned_product *planned) {
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_status status = gpucore_queue_wait(tuner->queue);
    double start = gpucore_seconds();
    if (status == GPUCORE_OK)
        status = tuner->inquiry ? gpucore_online_advance(tuner) : gpucore_online_begin(tuner, planned);
    if (status != GPUCORE_OK) {
        gpucore_device_log(gpucore_queue_device(tuner->queue), GPUCORE_LOG_WARNING,
                           "online tuning gave up on a problem: %s", gpucore_last_error());
        gpucore_online_end_study(tuner);
    }
    gpucore_restore_error(&earlier);
    double seconds = gpucore_seconds() - start;
    if (seconds < 0) return;
    tuner->spent_seconds += seconds;
    tuner->step_seconds = (tuner->step_seconds + seconds) / 2;
}

static void gpucore_online_see(gpucore_watcher *watcher, const gpucore_planned_product *planned) {
    gpucore_online_tuner *tuner = (gpucore_online_tuner *)watcher;
    gpucore_tally *tally = gpucore_request_is_open(&planned->request) && planned->problem.k > 0
                               ? gpucore_tally_for(tuner, &planned->problem)
                               : NULL;
    if (tally && !tally->is_settled)
        tally->cycles += gpucore_chooser_cycles(&tuner->chooser, &planned->problem, &planned->config);

    if (gpucore_queue_is_recording(tuner->queue)) return;
    double allowed_seconds = tuner->options.share * (gpucore_seconds() - tuner->start);
    if (tuner->spent_seconds + tuner->step_seconds > allowed_seconds) return;
    if (tuner->inquiry ? tuner->attempt && !gpucore_flag_is_raised(&tuner->is_built)
                       : !tally || !gpucore_tally_is_next(tuner, tally))
        return;
    if (!tuner->inquiry) tally->is_settled = 1;
    gpucore_online_step(tuner, planned);
}

static void gpucore_online_release(void *state) {
    gpucore_online_end_study((gpucore_online_tuner *)state);
    gpucore_free(state);
}

GPUCORE_API void gpucore_queue_stop_tuning(gpucore_queue *queue) {
    gpucore_attachment *attachment = queue ? gpucore_queue_attachment(queue) : NULL;
    if (!attachment || !attachment->release) return;
    attachment->release(attachment->state);
    memset(attachment, 0, sizeof *attachment);
}

GPUCORE_API gpucore_status gpucore_queue_tune_online(gpucore_queue *queue, const gpucore_online_options *given) {
    gpucore_online_options options = {GPUCORE_OBJECTIVE_TIME, 0, 0};
    GPUCORE_TRY(gpucore_queue_check(queue, __func__));
    if (given) options = *given;
    if (!(options.share >= 0 && options.share <= 1))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `share` must be from 0 to 1", __func__);
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_tuning_check(queue, options.objective)));
    if (options.share == 0) options.share = 0.05;
    if (options.max_trials == 0) options.max_trials = 32;
    gpucore_chooser chooser;
    GPUCORE_TRY(gpucore_device_chooser(gpucore_queue_device(queue), &chooser));

    gpucore_online_tuner *tuner = GPUCORE_NEW(gpucore_online_tuner, 1);
    if (!tuner) return GPUCORE_FAIL_HOST_MEMORY();
    tuner->watcher.see_product = gpucore_online_see;
    tuner->queue = queue;
    tuner->options = options;
    tuner->chooser = chooser;
    tuner->start = gpucore_seconds();
    tuner->step_seconds = 0.5; /* the first sets up the data, and may compile */
    gpucore_queue_stop_tuning(queue);
    gpucore_attachment attachment = {tuner, gpucore_online_release};
    *gpucore_queue_attachment(queue) = attachment;
    return GPUCORE_OK;
}
