/* Calibrating a device: fitting its profile, judging that on probes that the fit never saw, and pricing its cycles. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/hash.h"
#include "src/base/lock.h"
#include "src/tune/meter.h"
#include "src/tune/prices.h"
#include "src/tune/timings.h"

/* ---- The device's prices ---- */

typedef struct gpucore_kept_prices {
    gpucore_lock lock; /* held while calibrating, too, as two at once would spoil each other */
    gpucore_prices prices;
} gpucore_kept_prices;

static void gpucore_kept_prices_release(void *state) {
    gpucore_lock_destroy(&((gpucore_kept_prices *)state)->lock);
    gpucore_free(state);
}

static gpucore_attachment gpucore_kept_prices_create(gpucore_device *device) {
    gpucore_kept_prices *kept = GPUCORE_NEW(gpucore_kept_prices, 1);
    gpucore_attachment attachment = {kept, gpucore_kept_prices_release};
    (void)device;
    if (kept) gpucore_lock_create(&kept->lock);
    return attachment;
}

static gpucore_kept_prices *gpucore_kept_prices_of(gpucore_device *device) {
    if (!gpucore_tunings_of(device)) return NULL;
    return (gpucore_kept_prices *)gpucore_device_state(device, "calibration", gpucore_kept_prices_create);
}

typedef struct gpucore_prices_name {
    char text[48];
} gpucore_prices_name;

/* In the kernel cache. They hold for one profile's cycles. */
static gpucore_prices_name gpucore_name_prices(gpucore_device *device) {
    gpucore_chooser chooser;
    gpucore_prices_name name;
    gpucore_tunings_give_profiles(gpucore_tunings_of(device), &chooser);
    snprintf(name.text, sizeof name.text, "prices %016llx%s",
             (unsigned long long)gpucore_hash(0, &chooser.profile, sizeof chooser.profile),
             gpucore_device_has_meter(device) ? " with energy" : "");
    return name;
}

static gpucore_status gpucore_calibrate_prices(const gpucore_test_bed *bed, double deadline, gpucore_prices *prices) {
    GPUCORE_TRY(gpucore_prices_measure(bed, deadline, prices));
    if (prices->are_known)
        gpucore_device_remember(bed->device, gpucore_name_prices(bed->device).text, prices, sizeof *prices);
    return GPUCORE_OK;
}

static gpucore_status gpucore_find_prices(gpucore_queue *queue, gpucore_prices *prices) {
    gpucore_device *device = gpucore_queue_device(queue);
    GPUCORE_TRY(gpucore_queue_wait(queue));
    if (gpucore_device_recall(device, gpucore_name_prices(device).text, prices, sizeof *prices)) return GPUCORE_OK;
    gpucore_device_log(device, GPUCORE_LOG_INFO, "calibrating the model");
    gpucore_test_bed bed;
    gpucore_status status = gpucore_test_bed_open(device, &bed);
    if (status == GPUCORE_OK) status = gpucore_calibrate_prices(&bed, DBL_MAX, prices);
    gpucore_test_bed_close(&bed);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_prices_of(gpucore_queue *queue, gpucore_prices *prices) {
    gpucore_kept_prices *kept = gpucore_kept_prices_of(gpucore_queue_device(queue));
    memset(prices, 0, sizeof *prices);
    if (!kept) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_lock_acquire(&kept->lock);
    gpucore_status status = kept->prices.are_known ? GPUCORE_OK : gpucore_find_prices(queue, &kept->prices);
    *prices = kept->prices;
    gpucore_lock_release(&kept->lock);
    return status;
}

/* ---- Fitting ---- */

/* Times each probe's `most` best configs by the chooser, the best first. */
static gpucore_status gpucore_time_favourites(gpucore_timetable *table, const gpucore_chooser *chooser, size_t most,
                                              double share) {
    gpucore_config request, configs[GPUCORE_MOST_TIMINGS];
    double cycles[GPUCORE_MOST_TIMINGS];
    GPUCORE_TRY(gpucore_config_parse(NULL, &request));
    for (int probe = 0; probe < GPUCORE_FITTED_PROBES; probe++) {
        gpucore_shortlist list = {configs, cycles, most, 0};
        if (table->problems[probe].problem.k == 0) continue;
        GPUCORE_TRY(gpucore_chooser_rank(chooser, &table->problems[probe].problem, &request, &list));
        for (size_t i = 0; i < list.count; i++) gpucore_timetable_ask(table, probe, &configs[i], (int)(most - i));
    }
    return gpucore_timetable_run(table, share);
}

/* A first fit may favour configs that weren't timed, and a second one sees whether it was right to. */
static gpucore_status gpucore_fit_device(gpucore_timetable *table, const gpucore_chooser *shipped,
                                         gpucore_chooser *fitted, gpucore_calibration *result) {
    const size_t first_configs = 18, second_configs = 3;
    *fitted = *shipped;
    GPUCORE_TRY(gpucore_time_favourites(table, shipped, first_configs, 0.6));
    gpucore_fit_profile(fitted, table->problems, GPUCORE_FITTED_PROBES);
    GPUCORE_TRY(gpucore_time_favourites(table, fitted, second_configs, 0.72));
    *fitted = *shipped;
    gpucore_fit_errors errors = gpucore_fit_profile(fitted, table->problems, GPUCORE_FITTED_PROBES);
    result->shipped_error = errors.before;
    result->fitted_error = errors.after;
    for (int probe = 0; probe < GPUCORE_FITTED_PROBES; probe++)
        for (size_t i = 0; i < table->problems[probe].count; i++)
            result->timing_count += table->problems[probe].timings[i].seconds > 0;
    if (result->timing_count > 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "none of the probes' configs could be built and run");
}

/* ---- Judging ---- */

enum { GPUCORE_HELD_OUT_PROBES = GPUCORE_PROBES - GPUCORE_FITTED_PROBES };

typedef struct gpucore_contender {
    gpucore_chooser chooser;
    const gpucore_timing *picks[GPUCORE_HELD_OUT_PROBES]; /* NULL where all contenders pick the same */
} gpucore_contender;

enum { GPUCORE_SHIPPED, GPUCORE_IN_USE, GPUCORE_FITTED, GPUCORE_CONTENDERS };

static gpucore_status gpucore_ask_for_picks(gpucore_timetable *table, gpucore_contender *contenders, int held_out) {
    int probe = GPUCORE_FITTED_PROBES + held_out, differ = 0;
    const gpucore_product_class *problem = &table->problems[probe].problem;
    gpucore_config request, picks[GPUCORE_CONTENDERS];
    GPUCORE_TRY(gpucore_config_parse(NULL, &request));
    for (int i = 0; i < GPUCORE_CONTENDERS && problem->k > 0; i++) {
        GPUCORE_TRY(
            gpucore_choose_sound_config(table->bed->queue, &contenders[i].chooser, problem, &request, &picks[i]));
        differ |= memcmp(&picks[i], &picks[0], sizeof *picks) != 0;
    }
    for (int i = 0; i < GPUCORE_CONTENDERS; i++)
        contenders[i].picks[held_out] = differ ? gpucore_timetable_ask(table, probe, &picks[i], 1) : NULL;
    return GPUCORE_OK;
}

static gpucore_status gpucore_time_picks(gpucore_timetable *table, gpucore_contender *contenders) {
    const int repeats = 2;
    for (int i = 0; i < GPUCORE_HELD_OUT_PROBES; i++) GPUCORE_TRY(gpucore_ask_for_picks(table, contenders, i));
    GPUCORE_TRY(gpucore_timetable_run(table, 0.95));
    double deadline = gpucore_timetable_deadline(table, 1);
    for (int turn = 0; turn < repeats * GPUCORE_HELD_OUT_PROBES && gpucore_seconds() < deadline; turn++)
        GPUCORE_TRY(gpucore_timetable_repeat(table, GPUCORE_FITTED_PROBES + turn % GPUCORE_HELD_OUT_PROBES));
    return GPUCORE_OK;
}

/* The logarithm of the challenger's speed over the holder's. A pick that wasn't timed counts against the challenger. */
static double gpucore_gain_on(const gpucore_timing *challenger, const gpucore_timing *holder) {
    const double unknown = -0.1;
    if (challenger == holder) return 0;
    if (challenger->seconds == 0 || holder->seconds == 0) return unknown;
    return gpucore_logarithm(holder->seconds / challenger->seconds);
}

static double gpucore_mean_gain(const gpucore_contender *challenger, const gpucore_contender *holder) {
    double sum = 0;
    for (int i = 0; i < GPUCORE_HELD_OUT_PROBES; i++) sum += gpucore_gain_on(challenger->picks[i], holder->picks[i]);
    return sum / (int)GPUCORE_HELD_OUT_PROBES;
}

/* Its mean gain must exceed its standard error, and no family may lose more than 5% beyond that gain. */
static int gpucore_contender_beats(const gpucore_contender *challenger, const gpucore_contender *holder) {
    const double tolerated_loss = 0.05, count = GPUCORE_HELD_OUT_PROBES;
    double mean = gpucore_mean_gain(challenger, holder), variance = 0, families[GPUCORE_PROBE_FAMILIES] = {0};
    for (int i = 0; i < GPUCORE_HELD_OUT_PROBES; i++) {
        double gain = gpucore_gain_on(challenger->picks[i], holder->picks[i]);
        variance += (gain - mean) * (gain - mean) / (count - 1);
        families[gpucore_family_of(i)] += gain / (int)GPUCORE_HELD_OUT_PER_FAMILY;
    }
    for (int family = 0; family < GPUCORE_PROBE_FAMILIES; family++)
        if (families[family] < -(tolerated_loss + mean)) return 0;
    return mean > 0 && mean * mean > variance / count;
}

static int gpucore_best_contender(const gpucore_contender *contenders) {
    const gpucore_contender *shipped = &contenders[GPUCORE_SHIPPED], *in_use = &contenders[GPUCORE_IN_USE];
    int best = gpucore_contender_beats(shipped, in_use) ? GPUCORE_SHIPPED : GPUCORE_IN_USE;
    int is_better = gpucore_contender_beats(&contenders[GPUCORE_FITTED], &contenders[best]) &&
                    gpucore_mean_gain(&contenders[GPUCORE_FITTED], shipped) >= 0;
    return is_better ? (int)GPUCORE_FITTED : best;
}

/* ---- The call ---- */

typedef struct gpucore_calibrator {
    gpucore_test_bed bed;
    gpucore_timetable table;
    gpucore_contender contenders[GPUCORE_CONTENDERS];
} gpucore_calibrator;

static gpucore_status gpucore_print_fitted(const gpucore_chooser *fitted, gpucore_calibration *result) {
    gpucore_text text = {NULL, 0, 0, 0};
    gpucore_profile_print_file(fitted->hardware, &fitted->profile, &text);
    int has_failed = text.failed;
    if (!has_failed) snprintf(result->profile, sizeof result->profile, "%s", text.data);
    gpucore_text_free(&text);
    return has_failed ? GPUCORE_FAIL_HOST_MEMORY() : GPUCORE_OK;
}

static gpucore_status gpucore_calibrator_run(gpucore_calibrator *calibrator, gpucore_prices *prices,
                                             gpucore_calibration *result) {
    gpucore_device *device = calibrator->bed.device;
    gpucore_timetable *table = &calibrator->table;
    gpucore_contender *contenders = calibrator->contenders;
    gpucore_chooser *shipped = &contenders[GPUCORE_SHIPPED].chooser, *fitted = &contenders[GPUCORE_FITTED].chooser;
    *shipped = gpucore_chooser_for(gpucore_hardware_of(device));
    GPUCORE_TRY(gpucore_device_chooser(device, &contenders[GPUCORE_IN_USE].chooser));
    GPUCORE_TRY(gpucore_test_bed_fill(&calibrator->bed, GPUCORE_F16));
    GPUCORE_TRY(gpucore_timetable_begin(table));
    GPUCORE_TRY(gpucore_fit_device(table, shipped, fitted, result));
    GPUCORE_TRY(gpucore_print_fitted(fitted, result));
    GPUCORE_TRY(gpucore_time_picks(table, contenders));

    int best = gpucore_best_contender(contenders);
    GPUCORE_TRY(gpucore_tunings_save_profile(gpucore_tunings_of(device), &contenders[best].chooser.profile));
    result->is_adopted = best == GPUCORE_FITTED;
    result->speed_up =
        gpucore_exponential(gpucore_mean_gain(&contenders[GPUCORE_FITTED], &contenders[GPUCORE_SHIPPED]));
    return gpucore_calibrate_prices(&calibrator->bed, gpucore_timetable_deadline(table, 1), prices);
}

static gpucore_status gpucore_calibrate_device(gpucore_device *device, const gpucore_calibrate_options *options,
                                               gpucore_calibration *result) {
    double start = gpucore_seconds();
    GPUCORE_TRY(gpucore_device_wait(device));
    gpucore_kept_prices *kept = gpucore_kept_prices_of(device);
    if (!kept) return GPUCORE_FAIL_HOST_MEMORY();
    GPUCORE_TRY(gpucore_tunings_check_file(device));
    gpucore_calibrator *calibrator = GPUCORE_NEW(gpucore_calibrator, 1);
    if (!calibrator) return GPUCORE_FAIL_HOST_MEMORY();
    calibrator->table.bed = &calibrator->bed;
    calibrator->table.options = options;
    calibrator->table.start = start;
    gpucore_lock_acquire(&kept->lock);
    gpucore_status status = gpucore_test_bed_open(device, &calibrator->bed);
    if (status == GPUCORE_OK) status = gpucore_calibrator_run(calibrator, &kept->prices, result);
    gpucore_test_bed_close(&calibrator->bed);
    gpucore_lock_release(&kept->lock);
    gpucore_free(calibrator);
    return status;
}

GPUCORE_API gpucore_status gpucore_calibrate(gpucore_device *device, const gpucore_calibrate_options *given,
                                             gpucore_calibration *result) {
    gpucore_calibrate_options options = {0, NULL, NULL};
    gpucore_calibration unwanted;
    if (!result) result = &unwanted;
    memset(result, 0, sizeof *result);
    GPUCORE_REQUIRE(device);
    if (given) options = *given;
    if (!(options.budget_seconds >= 0))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s: `budget_seconds` must be 0 or more", __func__);
    if (options.budget_seconds == 0) options.budget_seconds = 100;
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_calibrate_device(device, &options, result)));
    if (options.progress) options.progress(options.progress_context, 1);
    return GPUCORE_OK;
}
