/* gpucore_predict: the terms of some work, at the device's prices. */
#include <string.h>

#include "src/tune/prices.h"

GPUCORE_API gpucore_status gpucore_predict(gpucore_queue *queue, gpucore_work work, void *context, gpucore_cost *cost) {
    GPUCORE_REQUIRE(cost);
    memset(cost, 0, sizeof *cost);
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    GPUCORE_REQUIRE(work);
    gpucore_terms terms;
    gpucore_prices prices;
    GPUCORE_TRY(gpucore_terms_of(queue, work, context, &terms));
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_prices_of(queue, &prices)));
    double seconds = terms.energy[GPUCORE_TERM_SECONDS] = gpucore_weigh(terms.time, prices.weights.time);
    double joules = gpucore_weigh(terms.energy, prices.weights.energy), most_joules = prices.most_watts * seconds;
    *cost = gpucore_cost_of(seconds, joules < most_joules ? joules : most_joules);
    return GPUCORE_OK;
}

/* The device is taken to draw what it does between kernels. The host's share is not counted. */
GPUCORE_API gpucore_status gpucore_predict_transfers(gpucore_queue *queue, size_t written_bytes, size_t read_bytes,
                                                     gpucore_cost *cost) {
    GPUCORE_REQUIRE(cost);
    memset(cost, 0, sizeof *cost);
    GPUCORE_TRY(gpucore_queue_check_running(queue, __func__));
    gpucore_prices prices;
    GPUCORE_TRY(gpucore_operation_end(__func__, gpucore_prices_of(queue, &prices)));
    const size_t bytes[2] = {written_bytes, read_bytes};
    double seconds = 0;
    for (int reads = 0; reads <= 1; reads++)
        if (bytes[reads] > 0)
            seconds += prices.transfer_seconds[reads] + (double)bytes[reads] * prices.seconds_per_byte[reads];
    *cost = gpucore_cost_of(seconds, seconds * prices.weights.energy[GPUCORE_TERM_SECONDS]);
    return GPUCORE_OK;
}
