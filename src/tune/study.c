#include "src/tune/study.h"

#include <string.h>

#include "src/base/clock.h"
#include "src/base/hash.h"
#include "src/tune/measure.h"
#include "src/tune/meter.h"

/* The tuning file's word for an outcome. */
static const char *gpucore_outcome_name(gpucore_trial_outcome outcome) {
    static const char *const names[] = {"measured", "not built", "not launched", GPUCORE_FOUND_WRONG};
    return names[outcome - GPUCORE_TRIAL_MEASURED];
}

static gpucore_individual gpucore_individual_of(const gpucore_study *study, const gpucore_trial *trial) {
    gpucore_individual individual;
    memset(&individual, 0, sizeof individual);
    individual.objectives[0] = trial->cost.seconds;
    if (study->objective != GPUCORE_OBJECTIVE_TIME)
        individual.objectives[1] =
            study->objective == GPUCORE_OBJECTIVE_ENERGY ? trial->cost.joules : trial->cost.watts;
    /* A meter that failed once must not make a config look free. */
    if (study->objective != GPUCORE_OBJECTIVE_TIME && trial->cost.joules == 0) individual.objectives[1] = 1e300;
    individual.violation = trial->outcome != GPUCORE_TRIAL_MEASURED;
    return individual;
}

/* ---- Beginning and ending ---- */

GPUCORE_INTERNAL gpucore_objective gpucore_objective_within_reach(gpucore_device *device, gpucore_objective objective) {
    return objective == GPUCORE_OBJECTIVE_TIME || gpucore_device_has_meter(device) ? objective : GPUCORE_OBJECTIVE_TIME;
}

GPUCORE_INTERNAL gpucore_status gpucore_tuning_check(gpucore_queue *queue, gpucore_objective objective) {
    gpucore_device *device = gpucore_queue_device(queue);
    if ((int)objective < GPUCORE_OBJECTIVE_TIME || (int)objective > GPUCORE_OBJECTIVE_POWER)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`objective` is %d, which is not a gpucore_objective",
                            (int)objective);
    const gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    if (watcher && watcher->is_dry)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "it was called by work that is being tuned or predicted");
    if (gpucore_objective_within_reach(device, objective) != objective)
        gpucore_device_log(device, GPUCORE_LOG_WARNING, "energy is unavailable, so tuning is by time");
    return gpucore_tunings_check_file(device);
}

static gpucore_attempt *gpucore_inquiry_add(gpucore_inquiry *inquiry, size_t point) {
    gpucore_config_text config;
    inquiry->subject->spell(inquiry->subject, gpucore_point_values(&inquiry->subject->points, point), &config);
    gpucore_attempt *attempt = (gpucore_attempt *)gpucore_arena_allocate(&inquiry->arena, sizeof *attempt);
    if (attempt) attempt->trial.config = gpucore_arena_copy(&inquiry->arena, config.text, strlen(config.text));
    if (!attempt || !attempt->trial.config) return NULL;
    attempt->point = point;
    /* The default comes first, though a search that resumes may meet it later. */
    size_t place = inquiry->study.trial_count++;
    for (; point == 0 && place > 0; place--) inquiry->trials[place] = inquiry->trials[place - 1];
    inquiry->trials[place] = &attempt->trial;
    return attempt;
}

typedef struct gpucore_resumption {
    gpucore_inquiry *inquiry;
    gpucore_table findings; /* by config */
    int lacks_memory;
} gpucore_resumption;

static void gpucore_note_finding(void *context, const gpucore_finding *finding) {
    gpucore_resumption *resumption = (gpucore_resumption *)context;
    gpucore_attempt *earlier = (gpucore_attempt *)gpucore_arena_allocate(&resumption->inquiry->arena, sizeof *earlier);
    if (!earlier || !gpucore_table_put(&resumption->findings, finding->config, strlen(finding->config), earlier)) {
        resumption->lacks_memory = 1;
        return;
    }
    earlier->was_on_front = strcmp(finding->standing, GPUCORE_ON_FRONT) == 0;
    earlier->trial.cost = finding->cost;
    earlier->trial.outcome = GPUCORE_TRIAL_MEASURED;
    for (int outcome = GPUCORE_TRIAL_NOT_BUILT; outcome <= GPUCORE_TRIAL_WRONG; outcome++)
        if (strcmp(finding->standing, gpucore_outcome_name((gpucore_trial_outcome)outcome)) == 0)
            earlier->trial.outcome = (gpucore_trial_outcome)outcome;
}

static gpucore_status gpucore_inquiry_resume(gpucore_inquiry *inquiry) {
    const gpucore_subject *subject = inquiry->subject;
    gpucore_resumption resumption = {inquiry, {NULL, 0, 0}, 0};
    gpucore_tunings_visit(inquiry->tunings, &subject->key, inquiry->study.objective, gpucore_note_finding, &resumption);
    for (size_t point = 0; resumption.findings.entry_count > 0 && point < subject->points.count; point++) {
        gpucore_config_text config;
        subject->spell(subject, gpucore_point_values(&subject->points, point), &config);
        const gpucore_attempt *earlier =
            (const gpucore_attempt *)gpucore_table_find(&resumption.findings, config.text, strlen(config.text));
        /* The default always gets another chance, as the others must beat it. */
        if (earlier && point == 0 && earlier->trial.outcome != GPUCORE_TRIAL_MEASURED) continue;
        gpucore_attempt *attempt = earlier ? gpucore_inquiry_add(inquiry, point) : NULL;
        resumption.lacks_memory |= earlier && !attempt;
        if (!attempt) continue;
        attempt->trial.outcome = earlier->trial.outcome;
        attempt->trial.cost = earlier->trial.cost;
        attempt->was_on_front = earlier->was_on_front;
        gpucore_explorer_take(&inquiry->explorer, point);
        gpucore_explorer_learn(&inquiry->explorer, point, gpucore_individual_of(&inquiry->study, &attempt->trial));
    }
    gpucore_table_free(&resumption.findings);
    return resumption.lacks_memory ? GPUCORE_FAIL_HOST_MEMORY() : GPUCORE_OK;
}

static gpucore_status gpucore_inquiry_begin(gpucore_inquiry *inquiry, const gpucore_tune_options *options) {
    gpucore_device *device = gpucore_queue_device(inquiry->queue);
    const gpucore_subject *subject = inquiry->subject;
    gpucore_study *study = &inquiry->study;
    inquiry->tunings = gpucore_tunings_of(device);
    inquiry->trials = GPUCORE_NEW(gpucore_trial *, subject->points.count);
    study->problem = gpucore_arena_copy(&inquiry->arena, subject->key.problem, strlen(subject->key.problem));
    if (!inquiry->tunings || !inquiry->trials || !study->problem) return GPUCORE_FAIL_HOST_MEMORY();
    study->objective = gpucore_objective_within_reach(device, options->objective);
    study->config_count = subject->points.count;
    study->trials = (const gpucore_trial *const *)inquiry->trials;
    inquiry->measuring.meter_seconds = options->meter_seconds > 0 ? options->meter_seconds : 0.2;
    inquiry->measuring.skip_energy = study->objective == GPUCORE_OBJECTIVE_TIME;
    GPUCORE_TRY(gpucore_explorer_begin(&inquiry->explorer, subject->points, options->search, options->seed));
    return gpucore_inquiry_resume(inquiry);
}

GPUCORE_INTERNAL gpucore_status gpucore_inquiry_create(gpucore_queue *queue, gpucore_subject *subject,
                                                       const gpucore_tune_options *options, gpucore_inquiry **inquiry) {
    *inquiry = GPUCORE_NEW(gpucore_inquiry, 1);
    if (!*inquiry) {
        subject->destroy(subject);
        return GPUCORE_FAIL_HOST_MEMORY();
    }
    (*inquiry)->queue = queue;
    (*inquiry)->subject = subject;
    gpucore_status status = gpucore_inquiry_begin(*inquiry, options);
    if (status == GPUCORE_OK) return status;
    gpucore_inquiry_destroy(*inquiry);
    *inquiry = NULL;
    return status;
}

GPUCORE_INTERNAL void gpucore_inquiry_dismiss(gpucore_inquiry *inquiry) {
    if (!inquiry->subject) return;
    for (size_t i = 0; i < inquiry->study.trial_count; i++)
        gpucore_kernel_destroy(gpucore_attempt_at(inquiry, i)->kernel);
    gpucore_explorer_end(&inquiry->explorer);
    inquiry->subject->destroy(inquiry->subject);
    inquiry->subject = NULL;
}

GPUCORE_INTERNAL void gpucore_inquiry_destroy(gpucore_inquiry *inquiry) {
    if (!inquiry) return;
    gpucore_inquiry_dismiss(inquiry);
    gpucore_arena_free(&inquiry->arena);
    gpucore_free((void *)inquiry->trials);
    gpucore_free(inquiry);
}

/* ---- Trials ---- */

GPUCORE_INTERNAL int gpucore_inquiry_is_exhausted(const gpucore_inquiry *inquiry) {
    return inquiry->explorer.taken_count == inquiry->study.config_count;
}

GPUCORE_INTERNAL gpucore_attempt *gpucore_inquiry_propose(gpucore_inquiry *inquiry) {
    return gpucore_inquiry_add(inquiry, gpucore_explorer_propose(&inquiry->explorer));
}

static void gpucore_inquiry_log(const gpucore_inquiry *inquiry, const gpucore_attempt *attempt, const char *trouble) {
    gpucore_device_log(gpucore_queue_device(inquiry->queue), GPUCORE_LOG_INFO, "tuning skips %s: %s",
                       attempt->trial.config, trouble);
}

GPUCORE_INTERNAL void gpucore_inquiry_build(gpucore_inquiry *inquiry, gpucore_attempt *attempt) {
    gpucore_subject *subject = inquiry->subject;
    if (attempt->is_built) return;
    attempt->status = subject->build(subject, gpucore_point_values(&subject->points, attempt->point), &attempt->kernel);
    attempt->is_built = 1;
    if (attempt->status != GPUCORE_OK) gpucore_inquiry_log(inquiry, attempt, gpucore_last_error());
}

typedef struct gpucore_candidate {
    gpucore_subject *subject;
    gpucore_kernel *kernel;
    const int *values;
} gpucore_candidate;

static gpucore_status gpucore_launch_candidate(void *context, gpucore_queue *queue) {
    const gpucore_candidate *candidate = (const gpucore_candidate *)context;
    return candidate->subject->launch(candidate->subject, queue, candidate->kernel, candidate->values);
}

/* A build that lacked memory beside the others may fit alone. If not, its message is now this thread's. */
static gpucore_status gpucore_inquiry_ready(gpucore_inquiry *inquiry, gpucore_attempt *attempt) {
    if (gpucore_failure_may_pass(attempt->status)) attempt->is_built = 0;
    gpucore_inquiry_build(inquiry, attempt);
    return gpucore_queue_check(inquiry->queue, "before a trial");
}

static gpucore_trial_outcome gpucore_inquiry_run(gpucore_inquiry *inquiry, gpucore_attempt *attempt,
                                                 gpucore_measure_options measuring, gpucore_cost *cost) {
    gpucore_subject *subject = inquiry->subject;
    gpucore_candidate candidate = {subject, attempt->kernel, gpucore_point_values(&subject->points, attempt->point)};
    if (attempt->status != GPUCORE_OK) return GPUCORE_TRIAL_NOT_BUILT;
    gpucore_status status = GPUCORE_OK;
    if (!attempt->is_checked)
        status = subject->check(subject, inquiry->queue, candidate.kernel, candidate.values, &attempt->is_checked);
    if (status == GPUCORE_OK && !attempt->is_checked) {
        gpucore_inquiry_log(inquiry, attempt, "its output is wrong");
        return GPUCORE_TRIAL_WRONG;
    }
    double start = gpucore_seconds(), lately = inquiry->measuring_seconds;
    if (status == GPUCORE_OK)
        status = gpucore_measure(inquiry->queue, gpucore_launch_candidate, &candidate, &measuring, cost);
    if (status == GPUCORE_OK) status = gpucore_queue_wait(inquiry->queue);
    inquiry->measuring_seconds =
        lately > 0 ? 0.8 * lately + 0.2 * (gpucore_seconds() - start) : gpucore_seconds() - start;
    attempt->status = status;
    if (status == GPUCORE_OK) return GPUCORE_TRIAL_MEASURED;
    gpucore_inquiry_log(inquiry, attempt, gpucore_last_error());
    memset(cost, 0, sizeof *cost);
    return GPUCORE_TRIAL_NOT_LAUNCHED;
}

/* A config's other launches may fail an assert too. That is reported once, and spares the device. */
static gpucore_status gpucore_inquiry_drain(const gpucore_inquiry *inquiry) {
    gpucore_status status = gpucore_queue_wait(inquiry->queue);
    if (status == GPUCORE_OK || gpucore_failure_may_pass(status)) return status;
    return gpucore_queue_check(inquiry->queue, "after a trial");
}

/* The file is believed for good, so a config that met a passing failure is left out of it. The others are judged
 * against the default, and can't do without it.
 * A config that lost the device is saved first, so that the next run goes on without it. */
static gpucore_status gpucore_inquiry_record(gpucore_inquiry *inquiry, const gpucore_attempt *attempt) {
    const gpucore_trial *trial = &attempt->trial;
    if (gpucore_failure_may_pass(attempt->status))
        return attempt->point == 0 ? attempt->status : gpucore_inquiry_drain(inquiry);
    gpucore_finding finding = {trial->config, gpucore_outcome_name(trial->outcome), trial->cost};
    GPUCORE_TRY(gpucore_tunings_save(inquiry->tunings, &inquiry->subject->key, inquiry->study.objective, &finding, 1));
    return gpucore_inquiry_drain(inquiry);
}

GPUCORE_INTERNAL gpucore_status gpucore_inquiry_try(gpucore_inquiry *inquiry, gpucore_attempt *attempt) {
    gpucore_trial *trial = &attempt->trial;
    GPUCORE_TRY(gpucore_inquiry_ready(inquiry, attempt));
    trial->outcome = gpucore_inquiry_run(inquiry, attempt, inquiry->measuring, &trial->cost);
    gpucore_explorer_learn(&inquiry->explorer, attempt->point, gpucore_individual_of(&inquiry->study, trial));
    return gpucore_inquiry_record(inquiry, attempt);
}

/* ---- The final ---- */

/* A short window is good enough to search by, but not to publish. */
static double gpucore_final_window(const gpucore_inquiry *inquiry) {
    return inquiry->measuring.meter_seconds > 0.5 ? inquiry->measuring.meter_seconds : 0.5;
}

GPUCORE_INTERNAL double gpucore_inquiry_retry_seconds(const gpucore_inquiry *inquiry) {
    double longer_by = gpucore_final_window(inquiry) - inquiry->measuring.meter_seconds;
    return inquiry->measuring_seconds + (inquiry->measuring.skip_energy ? 0 : longer_by);
}

/* Counts no further than `enough`. */
static size_t gpucore_count_betters(const gpucore_study *study, const gpucore_trial *trial, int among_finalists,
                                    size_t enough) {
    gpucore_individual own = gpucore_individual_of(study, trial);
    size_t betters = 0;
    for (size_t i = 0; i < study->trial_count && betters < enough; i++) {
        gpucore_individual other = gpucore_individual_of(study, study->trials[i]);
        betters += (study->trials[i]->is_finalist || !among_finalists) && gpucore_dominates(&other, &own);
    }
    return betters;
}

/* The default and the front. Noise may have misplaced those just behind it, so they come too. */
GPUCORE_INTERNAL size_t gpucore_inquiry_nominate(gpucore_inquiry *inquiry) {
    static const size_t places[] = {4, 2, 1}; /* by objective: a front of power is long enough as it is */
    size_t count = 0, enough = places[inquiry->study.objective];
    for (size_t i = 0; i < inquiry->study.trial_count; i++) {
        gpucore_attempt *attempt = gpucore_attempt_at(inquiry, i);
        gpucore_trial *trial = &attempt->trial;
        trial->is_finalist = trial->outcome == GPUCORE_TRIAL_MEASURED &&
                             (attempt->point == 0 || attempt->was_on_front ||
                              gpucore_count_betters(&inquiry->study, trial, 0, enough) < enough);
        count += (size_t)trial->is_finalist;
    }
    return count;
}

GPUCORE_INTERNAL gpucore_status gpucore_inquiry_retry(gpucore_inquiry *inquiry, gpucore_attempt *attempt) {
    gpucore_cost cost = {0, 0, 0};
    gpucore_measure_options measuring = {gpucore_final_window(inquiry), inquiry->measuring.skip_energy};
    GPUCORE_TRY(gpucore_inquiry_ready(inquiry, attempt));
    attempt->trial.outcome = gpucore_inquiry_run(inquiry, attempt, measuring, &cost);
    if (attempt->trial.outcome != GPUCORE_TRIAL_MEASURED) {
        attempt->trial.is_finalist = 0;
        attempt->trial.cost = cost;
        return gpucore_inquiry_record(inquiry, attempt);
    }
    attempt->seconds[attempt->rounds] = cost.seconds;
    attempt->joules[attempt->rounds++] = cost.joules;
    return GPUCORE_OK;
}

/* Of a finished search, the file keeps the front, and the failures so that they aren't tried again. */
GPUCORE_INTERNAL gpucore_status gpucore_inquiry_conclude(gpucore_inquiry *inquiry) {
    gpucore_study *study = &inquiry->study;
    gpucore_finding *findings = GPUCORE_NEW(gpucore_finding, study->trial_count + 1);
    if (!findings) return GPUCORE_FAIL_HOST_MEMORY();
    for (size_t i = 0; i < study->trial_count; i++) {
        gpucore_attempt *attempt = gpucore_attempt_at(inquiry, i);
        if (!attempt->trial.is_finalist || attempt->rounds == 0) continue;
        double seconds = gpucore_median(attempt->seconds, attempt->rounds),
               joules = gpucore_median(attempt->joules, attempt->rounds);
        attempt->trial.cost = gpucore_cost_of(seconds, attempt->joules[0] > 0 ? joules : 0);
    }
    for (size_t i = 0; i < study->trial_count; i++) {
        gpucore_trial *trial = inquiry->trials[i];
        trial->is_on_front = trial->is_finalist && gpucore_count_betters(study, trial, 1, 1) == 0;
        int is_at_fault = trial->outcome != GPUCORE_TRIAL_MEASURED &&
                          !gpucore_failure_may_pass(gpucore_attempt_at(inquiry, i)->status);
        const char *failure = is_at_fault ? gpucore_outcome_name(trial->outcome) : NULL;
        gpucore_finding finding = {trial->config, trial->is_on_front ? GPUCORE_ON_FRONT : failure, trial->cost};
        findings[i] = finding;
    }
    gpucore_status status =
        gpucore_tunings_save(inquiry->tunings, &inquiry->subject->key, study->objective, findings, study->trial_count);
    gpucore_free(findings);
    return status;
}

GPUCORE_API const gpucore_trial *gpucore_study_pick(const gpucore_study *study, gpucore_policy policy,
                                                    double cap_watts) {
    const gpucore_trial *best = NULL;
    if (!study || (int)policy < GPUCORE_POLICY_AS_TUNED || (int)policy > GPUCORE_POLICY_POWER_CAP ||
        (policy == GPUCORE_POLICY_POWER_CAP && !(cap_watts >= 0)))
        return NULL;
    if (policy == GPUCORE_POLICY_AS_TUNED)
        policy = study->objective == GPUCORE_OBJECTIVE_ENERGY ? GPUCORE_POLICY_LEAST_ENERGY : GPUCORE_POLICY_FASTEST;
    for (size_t i = 0; i < study->trial_count; i++) {
        const gpucore_trial *trial = study->trials[i];
        if (trial->is_on_front && (!best || gpucore_policy_prefers(policy, cap_watts, trial->cost, best->cost)))
            best = trial;
    }
    return best;
}
