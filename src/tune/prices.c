/* The part of calibration that predictions need: what the model's cycles, operations and bytes cost on one device. */
#include "src/tune/prices.h"

#include <string.h>

#include "src/base/clock.h"
#include "src/tune/measure.h"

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
        2 * (double)a->extent * (double)b->extent * (double)problem->k * (double)problem->batches;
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
    gpucore_accountant accountant = {{1, gpucore_account_product, gpucore_account_traffic, NULL}, &chooser, terms};
    memset(terms, 0, sizeof *terms);
    GPUCORE_TRY(gpucore_device_chooser(gpucore_queue_device(queue), &chooser));
    return gpucore_dry_run(queue, &accountant.watcher, work, context);
}

/* ---- Their prices ---- */

enum { GPUCORE_PRICED_SHAPES = 7 };

static gpucore_probe gpucore_priced_probe(int is_cpu, int number, gpucore_type type) {
    /* Images, their size, filters, channels and taps: GEMMs that are bound by arithmetic, by memory and by launching;
     * two convolutions; a large copy and a tiny one. */
    static const int shapes[2][GPUCORE_PRICED_SHAPES][5] = {{{8, 24, 1536, 1536, 1},
                                                             {40, 48, 192, 96, 1},
                                                             {12, 16, 640, 384, 1},
                                                             {24, 40, 192, 96, 3},
                                                             {20, 12, 384, 320, 3},
                                                             {48, 64, 64, 64, 0},
                                                             {1, 8, 64, 64, 0}},
                                                            {{2, 12, 256, 256, 1},
                                                             {2, 40, 64, 32, 1},
                                                             {1, 8, 64, 64, 1},
                                                             {1, 24, 64, 32, 3},
                                                             {1, 10, 128, 96, 3},
                                                             {4, 64, 64, 64, 0},
                                                             {1, 8, 64, 64, 0}}};
    const int *shape = shapes[is_cpu][number];
    gpucore_probe probe = {
        shape[4] ? GPUCORE_PROBE_NHWC : GPUCORE_PROBE_COPY, type, shape[0], shape[1], shape[2], shape[3], shape[4]};
    return probe;
}

static gpucore_status gpucore_probe_observe(gpucore_probe_work work, gpucore_observation *time,
                                            gpucore_observation *energy, double *most_watts) {
    const gpucore_measure_options options = {0.2, 0};
    gpucore_terms terms;
    gpucore_cost cost;
    GPUCORE_TRY(gpucore_terms_of(work.bed->queue, gpucore_probe_run, &work, &terms));
    GPUCORE_TRY(gpucore_measure(work.bed->queue, gpucore_probe_run, &work, &options, &cost));
    terms.energy[GPUCORE_TERM_SECONDS] = time->total = cost.seconds;
    energy->total = cost.joules;
    memcpy(time->terms, terms.time, sizeof terms.time);
    memcpy(energy->terms, terms.energy, sizeof terms.energy);
    if (cost.watts > *most_watts) *most_watts = cost.watts;
    return GPUCORE_OK;
}

static gpucore_status gpucore_price_operations(const gpucore_test_bed *bed, double deadline, gpucore_prices *prices) {
    int is_cpu = gpucore_device_describe(bed->device)->kind == GPUCORE_DEVICE_CPU;
    gpucore_observation times[2 * GPUCORE_PRICED_SHAPES], energies[2 * GPUCORE_PRICED_SHAPES];
    for (int i = 0; i < 2 * GPUCORE_PRICED_SHAPES; i++) {
        gpucore_type type = i < GPUCORE_PRICED_SHAPES ? GPUCORE_F32 : GPUCORE_F16;
        gpucore_probe_work work = {bed, gpucore_priced_probe(is_cpu, i % GPUCORE_PRICED_SHAPES, type), NULL, 0};
        if (gpucore_seconds() > deadline) return GPUCORE_OK;
        if (i % GPUCORE_PRICED_SHAPES == 0) GPUCORE_TRY(gpucore_test_bed_fill(bed, type));
        GPUCORE_TRY(gpucore_probe_observe(work, &times[i], &energies[i], &prices->most_watts));
    }
    gpucore_fit_weights(times, GPUCORE_COUNT(times), prices->weights.time);
    gpucore_fit_weights(energies, GPUCORE_COUNT(energies), prices->weights.energy);
    prices->are_known = 1;
    return GPUCORE_OK;
}

static gpucore_status gpucore_time_transfer(gpucore_queue *queue, gpucore_buffer *buffer, void *host, size_t bytes,
                                            int reads, double *seconds) {
    double rounds[5];
    for (size_t i = 0; i < GPUCORE_COUNT(rounds); i++) {
        double start = gpucore_seconds();
        GPUCORE_TRY(reads ? gpucore_read(queue, buffer, 0, host, bytes) : gpucore_write(queue, buffer, 0, host, bytes));
        GPUCORE_TRY(gpucore_queue_wait(queue));
        rounds[i] = gpucore_seconds() - start;
    }
    *seconds = gpucore_median(rounds, GPUCORE_COUNT(rounds));
    return GPUCORE_OK;
}

static gpucore_status gpucore_probe_transfers(gpucore_queue *queue, gpucore_buffer *buffer, void *host, size_t bytes,
                                              gpucore_prices *prices) {
    for (int reads = 0; reads <= 1; reads++) {
        double small = 0, large = 0;
        GPUCORE_TRY(gpucore_time_transfer(queue, buffer, host, 256, reads, &small));
        GPUCORE_TRY(gpucore_time_transfer(queue, buffer, host, bytes, reads, &large));
        prices->transfer_seconds[reads] = small;
        prices->seconds_per_byte[reads] = (large > small ? large - small : large) / (double)bytes;
    }
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_prices_measure(const gpucore_test_bed *bed, double deadline,
                                                       gpucore_prices *prices) {
    const size_t transfer_bytes = 8 << 20;
    memset(prices, 0, sizeof *prices);
    GPUCORE_TRY(gpucore_price_operations(bed, deadline, prices));
    if (!prices->are_known) return GPUCORE_OK;
    void *host = gpucore_allocate(transfer_bytes, 1);
    gpucore_status status = host ? gpucore_probe_transfers(bed->queue, bed->outputs, host, transfer_bytes, prices)
                                 : GPUCORE_FAIL_HOST_MEMORY();
    gpucore_free(host);
    prices->are_known = status == GPUCORE_OK;
    return status;
}
