/* gpucore_predict: the terms of some work, weighed by the device's calibration. */
#include <string.h>

#include "src/base/lock.h"
#include "src/ops/product.h"
#include "src/tune/calibration.h"
#include "src/tune/measure.h"
#include "src/tune/meter.h"

/* ---- Terms ---- */

typedef struct gpucore_accountant {
    gpucore_watcher watcher;
    const gpucore_chooser *chooser;
    gpucore_terms *terms;
} gpucore_accountant;

static void gpucore_account_product(gpucore_watcher *watcher, const gpucore_planned_product *planned) {
    const gpucore_accountant *accountant = (const gpucore_accountant *)watcher;
    const gpucore_product_class *problem = &planned->problem;
    const gpucore_operand_class *a = &problem->operands[GPUCORE_A], *b = &problem->operands[GPUCORE_B];
    int kind = (a->is_window || b->is_window ? GPUCORE_TERM_WIDE_WINDOW_CYCLES : GPUCORE_TERM_WIDE_CYCLES) +
               gpucore_type_is_16_bit(a->type);
    int units =
        gpucore_engine_has_matrix_units(planned->config.engine) ? GPUCORE_TERM_MATRIX_FLOPS : GPUCORE_TERM_PLAIN_FLOPS;
    accountant->terms->time[kind] += gpucore_chooser_cycles(accountant->chooser, problem, &planned->config);
    accountant->terms->energy[units] +=
        2 * (double)a->extent * (double)b->extent * (double)problem->depth * (double)problem->batches;
    accountant->terms->energy[GPUCORE_TERM_BYTES] +=
        gpucore_model_bytes(&accountant->chooser->profile, problem, &planned->config);
}

static void gpucore_account_traffic(gpucore_watcher *watcher, int launches, double bytes) {
    gpucore_terms *terms = ((const gpucore_accountant *)watcher)->terms;
    terms->time[GPUCORE_TERM_MOVING_LAUNCHES] += launches;
    terms->time[GPUCORE_TERM_MOVED_BYTES] += bytes;
    terms->energy[GPUCORE_TERM_BYTES] += bytes;
}

GPUCORE_INTERNAL gpucore_status gpucore_terms_of(gpucore_queue *queue, gpucore_work work, void *context,
                                                 gpucore_terms *terms) {
    gpucore_chooser chooser;
    gpucore_accountant accountant = {{1, gpucore_account_product, gpucore_account_traffic}, &chooser, terms};
    memset(terms, 0, sizeof *terms);
    GPUCORE_TRY(gpucore_device_chooser(gpucore_queue_device(queue), &chooser));
    return gpucore_dry_run(queue, &accountant.watcher, work, context);
}

/* ---- The device's calibration ---- */

typedef struct gpucore_kept_calibration {
    gpucore_lock lock; /* held while calibrating, too, as two at once would spoil each other */
    int is_known;
    gpucore_calibration calibration;
} gpucore_kept_calibration;

static void gpucore_calibration_release(void *state) {
    gpucore_lock_destroy(&((gpucore_kept_calibration *)state)->lock);
    gpucore_free(state);
}

static gpucore_attachment gpucore_calibration_create(gpucore_device *device) {
    gpucore_kept_calibration *kept = GPUCORE_NEW(gpucore_kept_calibration, 1);
    gpucore_attachment attachment = {kept, gpucore_calibration_release};
    (void)device;
    if (kept) gpucore_lock_create(&kept->lock);
    return attachment;
}

/* On a queue of its own, which no watcher, scratch limit or earlier work disturbs. */
static gpucore_status gpucore_find_calibration(gpucore_device *device, gpucore_calibration *calibration) {
    const char *name = gpucore_device_has_meter(device) ? "calibration with energy" : "calibration";
    if (gpucore_device_recall(device, name, calibration, sizeof *calibration)) return GPUCORE_OK;
    gpucore_queue *queue = NULL;
    gpucore_device_log(device, GPUCORE_LOG_INFO, "calibrating the model");
    GPUCORE_TRY(gpucore_queue_create(device, &queue));
    gpucore_status status = gpucore_calibrate(queue, calibration);
    gpucore_queue_destroy(queue);
    if (status == GPUCORE_OK) gpucore_device_remember(device, name, calibration, sizeof *calibration);
    return status;
}

static gpucore_status gpucore_calibration_of(gpucore_queue *queue, gpucore_calibration *calibration) {
    gpucore_device *device = gpucore_queue_device(queue);
    gpucore_kept_calibration *kept = (gpucore_kept_calibration *)gpucore_device_attachment(
        device, GPUCORE_SLOT_CALIBRATION, gpucore_calibration_create);
    memset(calibration, 0, sizeof *calibration);
    if (!kept) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_lock_acquire(&kept->lock);
    gpucore_status status = kept->is_known ? GPUCORE_OK : gpucore_queue_wait(queue);
    if (status == GPUCORE_OK && !kept->is_known) status = gpucore_find_calibration(device, &kept->calibration);
    kept->is_known = status == GPUCORE_OK;
    *calibration = kept->calibration;
    gpucore_lock_release(&kept->lock);
    return status;
}

/* ---- Predictions ---- */

GPUCORE_API gpucore_status gpucore_predict(gpucore_queue *queue, gpucore_work work, void *context, gpucore_cost *cost) {
    GPUCORE_REQUIRE(cost);
    memset(cost, 0, sizeof *cost);
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_REQUIRE(work);
    gpucore_terms terms;
    gpucore_calibration calibration;
    GPUCORE_TRY(gpucore_terms_of(queue, work, context, &terms));
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_calibration_of(queue, &calibration)));
    double seconds = terms.energy[GPUCORE_TERM_SECONDS] = gpucore_weigh(terms.time, calibration.weights.time);
    double joules = gpucore_weigh(terms.energy, calibration.weights.energy),
           most_joules = calibration.most_watts * seconds;
    *cost = gpucore_cost_of(seconds, joules < most_joules ? joules : most_joules);
    return GPUCORE_OK;
}

/* The device is taken to draw what it does between kernels. The host's share is not counted. */
GPUCORE_API gpucore_status gpucore_predict_transfers(gpucore_queue *queue, size_t written_bytes, size_t read_bytes,
                                                     gpucore_cost *cost) {
    GPUCORE_REQUIRE(cost);
    memset(cost, 0, sizeof *cost);
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    gpucore_calibration calibration;
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_calibration_of(queue, &calibration)));
    const size_t bytes[2] = {written_bytes, read_bytes};
    double seconds = 0;
    for (int reads = 0; reads <= 1; reads++)
        if (bytes[reads] > 0)
            seconds += calibration.transfer_seconds[reads] + (double)bytes[reads] * calibration.seconds_per_byte[reads];
    *cost = gpucore_cost_of(seconds, seconds * calibration.weights.energy[GPUCORE_TERM_SECONDS]);
    return GPUCORE_OK;
}
