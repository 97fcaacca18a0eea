/* The proofs of the operations on elements, rows and windows. */
#include <string.h>

#include "src/ops/proof.h"

GPUCORE_INTERNAL gpucore_sample gpucore_sample_rows(gpucore_proof *proof) {
    return gpucore_sample_real(proof, GPUCORE_PROOF_ROWS, GPUCORE_PROOF_LENGTH, 0, 0);
}

/* A transposition, and a trip through Q8_0, whose error the rounding to integers takes away. */
GPUCORE_INTERNAL void gpucore_convert_proof(gpucore_proof *proof) {
    enum { ROWS = GPUCORE_PROOF_ROWS, LENGTH = GPUCORE_PROOF_LENGTH };
    const gpucore_sample x = gpucore_sample_rows(proof),
                         y = gpucore_sample_result(proof, proof->type, LENGTH, ROWS, 0, 0);
    for (int i = 0; i < x.count; i++) y.at[i % LENGTH * ROWS + i / LENGTH] = x.at[i];
    gpucore_proof_expect(proof, gpucore_convert(proof->queue, y.view, gpucore_transpose(x.view, 0, 1), NULL), &y);

    const gpucore_sample bits = gpucore_sample_whole(proof, proof->type, 2, ROWS, LENGTH);
    const gpucore_sample blocks = gpucore_sample_result(proof, GPUCORE_Q8_0, ROWS, LENGTH, 0, 0);
    const gpucore_sample again = gpucore_sample_result_like(proof, &bits);
    const gpucore_sample whole = gpucore_sample_result(proof, GPUCORE_I32, ROWS, LENGTH, 0, 0);
    memcpy(whole.at, bits.at, (size_t)bits.count * sizeof *bits.at);
    gpucore_status status = gpucore_convert(proof->queue, blocks.view, bits.view, NULL);
    if (status == GPUCORE_OK) status = gpucore_convert(proof->queue, again.view, blocks.view, NULL);
    if (status == GPUCORE_OK) status = gpucore_convert(proof->queue, whole.view, again.view, NULL);
    gpucore_proof_expect(proof, status, &whole);
}

/* Each row's sum, and the place of the first largest in a row so long that it is split. */
GPUCORE_INTERNAL void gpucore_reduce_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_rows(proof);
    const gpucore_sample sums = gpucore_sample_result(proof, proof->type, GPUCORE_PROOF_ROWS, 1, 0, 0);
    for (int i = 0; i < x.count; i++) sums.at[i / GPUCORE_PROOF_LENGTH] += x.at[i];
    gpucore_proof_expect(proof, gpucore_reduce(proof->queue, sums.view, x.view, GPUCORE_REDUCE_SUM, NULL), &sums);

    const gpucore_sample row = gpucore_sample_real(proof, 1 << 17, 0, 0, 0);
    const gpucore_sample place = gpucore_sample_result(proof, GPUCORE_I32, 1, 0, 0, 0);
    *place.at = 100003;
    row.at[(int)*place.at] = row.at[row.count - 1] = 2;
    gpucore_sample_upload(proof, &row);
    gpucore_proof_expect(proof, gpucore_reduce(proof->queue, place.view, row.view, GPUCORE_REDUCE_ARGMAX, NULL),
                         &place);
}

/* Small windows, and one that takes a team of threads. */
GPUCORE_INTERNAL void gpucore_pool_proof(gpucore_proof *proof) {
    enum { CHANNELS = 5, LENGTH = 4200 };
    const gpucore_sample x = gpucore_sample_real(proof, 1, CHANNELS, LENGTH, 0);
    gpucore_pool_options options;
    memset(&options, 0, sizeof options);
    for (int window = 3; window <= LENGTH; window *= LENGTH / 3) {
        const gpucore_sample y = gpucore_sample_result(proof, proof->type, 1, CHANNELS, LENGTH / window, 0);
        for (int i = 0; i < x.count; i++) y.at[i / window] += x.at[i];
        options.window[0] = window;
        gpucore_proof_expect(proof, gpucore_pool(proof->queue, y.view, x.view, GPUCORE_REDUCE_SUM, &options), &y);
    }
}

GPUCORE_INTERNAL double gpucore_host_log_sum_exp(const double *row, int length) {
    double sum = 0;
    for (int i = 0; i < length; i++) sum += gpucore_exponential(row[i]);
    return gpucore_logarithm(sum);
}

GPUCORE_INTERNAL void gpucore_softmax_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_rows(proof), y = gpucore_sample_result_like(proof, &x);
    double logarithm = 0;
    for (int i = 0; i < x.count; i++) {
        if (i % GPUCORE_PROOF_LENGTH == 0) logarithm = gpucore_host_log_sum_exp(x.at + i, GPUCORE_PROOF_LENGTH);
        y.at[i] = gpucore_exponential(x.at[i] - logarithm);
    }
    gpucore_proof_expect(proof, gpucore_softmax(proof->queue, y.view, x.view, 1, NULL), &y);
}

GPUCORE_INTERNAL void gpucore_host_norm(const gpucore_sample *x, int run, int groups, double *y, const double *dy,
                                        double *dx) {
    const double share = (double)groups / x->count, epsilon = 1e-5;
    for (int group = 0; group < groups; group++) {
        double mean = 0, square = 0, mean_dy = 0, mean_dy_x = 0;
        for (int start = group * run; start < x->count; start += groups * run)
            for (int i = start; i < start + run; i++) {
                mean += share * x->at[i];
                square += share * x->at[i] * x->at[i];
                mean_dy += dy ? share * dy[i] : 0;
                mean_dy_x += dy ? share * dy[i] * x->at[i] : 0;
            }
        const double scale = gpucore_exponential(-gpucore_logarithm(square - mean * mean + epsilon) / 2);
        for (int start = group * run; start < x->count; start += groups * run)
            for (int i = start; i < start + run; i++) {
                y[i] = (x->at[i] - mean) * scale;
                if (dy) dx[i] = scale * (dy[i] - mean_dy - y[i] * scale * (mean_dy_x - mean * mean_dy));
            }
    }
}

GPUCORE_INTERNAL void gpucore_norm_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_rows(proof), y = gpucore_sample_result_like(proof, &x);
    gpucore_host_norm(&x, GPUCORE_PROOF_LENGTH, GPUCORE_PROOF_ROWS, y.at, NULL, NULL);
    gpucore_proof_expect(proof, gpucore_layer_norm(proof->queue, y.view, x.view, 1, NULL), &y);
}

GPUCORE_INTERNAL void gpucore_map_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_rows(proof), w = gpucore_sample_real(proof, GPUCORE_PROOF_LENGTH, 0, 0, 0);
    const gpucore_sample y = gpucore_sample_result_like(proof, &x);
    const gpucore_sample sums = gpucore_sample_result(proof, proof->type, GPUCORE_PROOF_ROWS, 1, 0, 0);
    for (int i = 0; i < x.count; i++) {
        y.at[i] = x.at[i] * w.at[i % GPUCORE_PROOF_LENGTH];
        sums.at[i / GPUCORE_PROOF_LENGTH] += y.at[i];
    }
    gpucore_operand operands[] = {gpucore_output("y", y.view), gpucore_input("x", x.view), gpucore_input("w", w.view)};
    gpucore_proof_expect(proof, gpucore_map(proof->queue, "y = x * w", operands, 3, NULL), &y);
    operands[0] = gpucore_output("y", sums.view);
    gpucore_proof_expect(proof, gpucore_map_reduce(proof->queue, "y = x * w", operands, 3, GPUCORE_REDUCE_SUM, NULL),
                         &sums);
}

/* Philox4x32-10, in stream 0. */
static uint32_t gpucore_host_random_word(uint32_t seed, int position) {
    uint32_t words[4] = {(uint32_t)position / 4, 0, 0, 0}, key[2] = {seed, 0};
    for (int round = 0; round < 10; round++, key[0] += 0x9e3779b9u, key[1] += 0xbb67ae85u) {
        const uint64_t first = (uint64_t)0xd2511f53u * words[0], second = (uint64_t)0xcd9e8d57u * words[2];
        words[0] = (uint32_t)(second >> 32) ^ words[1] ^ key[0];
        words[1] = (uint32_t)second;
        words[2] = (uint32_t)(first >> 32) ^ words[3] ^ key[1];
        words[3] = (uint32_t)first;
    }
    return words[position % 4];
}

GPUCORE_INTERNAL void gpucore_random_proof(gpucore_proof *proof) {
    gpucore_generator generator = {7, 0, 0};
    const gpucore_sample y = gpucore_sample_result(proof, proof->type, 3001, 0, 0, 0);
    for (int i = 0; i < y.count; i++) y.at[i] = (gpucore_host_random_word(7, i) >> 8) / (double)(1 << 24);
    gpucore_proof_expect(proof, gpucore_random_uniform(proof->queue, y.view, &generator, 0, 1), &y);
}
