/* The proofs of the operations for training. */
#include <string.h>

#include "src/ops/proof.h"

GPUCORE_INTERNAL void gpucore_batch_norm_proof(gpucore_proof *proof) {
    enum { IMAGES = 6, CHANNELS = 10, LENGTH = 200 };
    const gpucore_sample x = gpucore_sample_real(proof, IMAGES, CHANNELS, LENGTH, 0);
    const gpucore_sample dy = gpucore_sample_real(proof, IMAGES, CHANNELS, LENGTH, 0);
    const gpucore_sample y = gpucore_sample_result_like(proof, &x), dx = gpucore_sample_result_like(proof, &x);
    gpucore_host_norm(&x, LENGTH, CHANNELS, y.at, dy.at, dx.at);
    gpucore_batch_norm_options options;
    memset(&options, 0, sizeof options);
    options.statistics = gpucore_sample_result(proof, GPUCORE_F32, 2, CHANNELS, 0, 0).view;
    gpucore_proof_expect(proof, gpucore_batch_norm(proof->queue, y.view, x.view, &options), &y);
    gpucore_proof_expect(proof, gpucore_batch_norm_gradient(proof->queue, dx.view, dy.view, x.view, NULL, &options),
                         &dx);
}

GPUCORE_INTERNAL void gpucore_norm_gradient_proof(gpucore_proof *proof) {
    const gpucore_sample x = gpucore_sample_rows(proof), dy = gpucore_sample_rows(proof);
    const gpucore_sample y = gpucore_sample_result_like(proof, &x), dx = gpucore_sample_result_like(proof, &x);
    const gpucore_sample d_weight = gpucore_sample_result(proof, proof->type, GPUCORE_PROOF_LENGTH, 0, 0, 0);
    gpucore_host_norm(&x, GPUCORE_PROOF_LENGTH, GPUCORE_PROOF_ROWS, y.at, dy.at, dx.at);
    for (int i = 0; i < x.count; i++) d_weight.at[i % GPUCORE_PROOF_LENGTH] += dy.at[i] * y.at[i];
    gpucore_norm_gradients gradients;
    memset(&gradients, 0, sizeof gradients);
    gradients.weight = d_weight.view;
    const gpucore_status status =
        gpucore_layer_norm_gradient(proof->queue, dx.view, dy.view, x.view, 1, &gradients, NULL);
    gpucore_proof_expect(proof, status, &dx);
    gpucore_proof_expect(proof, status, &d_weight);
}

/* Its formula holds for any y. */
GPUCORE_INTERNAL void gpucore_softmax_gradient_proof(gpucore_proof *proof) {
    const gpucore_sample y = gpucore_sample_rows(proof), dy = gpucore_sample_rows(proof);
    const gpucore_sample dx = gpucore_sample_result_like(proof, &y);
    double sums[GPUCORE_PROOF_ROWS] = {0};
    for (int i = 0; i < y.count; i++) sums[i / GPUCORE_PROOF_LENGTH] += dy.at[i] * y.at[i];
    for (int i = 0; i < y.count; i++) dx.at[i] = y.at[i] * (dy.at[i] - sums[i / GPUCORE_PROOF_LENGTH]);
    gpucore_proof_expect(proof, gpucore_softmax_gradient(proof->queue, dx.view, dy.view, y.view, 1, NULL), &dx);
}

GPUCORE_INTERNAL void gpucore_pool_gradient_proof(gpucore_proof *proof) {
    enum { CHANNELS = 5, WINDOWS = 400, WINDOW = 3 };
    const gpucore_sample x = gpucore_sample_real(proof, 1, CHANNELS, WINDOWS * WINDOW, 0);
    const gpucore_sample dy = gpucore_sample_real(proof, 1, CHANNELS, WINDOWS, 0),
                         dx = gpucore_sample_result_like(proof, &x);
    for (int window = 0; window < dy.count; window++) {
        int largest = window * WINDOW;
        for (int i = largest + 1; i < (window + 1) * WINDOW; i++)
            if (x.at[i] > x.at[largest]) largest = i;
        dx.at[largest] = dy.at[window];
    }
    gpucore_pool_options options;
    memset(&options, 0, sizeof options);
    options.window[0] = WINDOW;
    gpucore_proof_expect(
        proof, gpucore_pool_gradient(proof->queue, dx.view, dy.view, x.view, GPUCORE_REDUCE_MAX, &options), &dx);
}

GPUCORE_INTERNAL void gpucore_cross_entropy_proof(gpucore_proof *proof) {
    enum { ROWS = GPUCORE_PROOF_ROWS, CLASSES = GPUCORE_PROOF_LENGTH };
    const gpucore_sample x = gpucore_sample_rows(proof),
                         labels = gpucore_sample_whole(proof, GPUCORE_I32, CLASSES, ROWS, 0);
    const gpucore_sample loss = gpucore_sample_result(proof, GPUCORE_F32, 1, 0, 0, 0),
                         dx = gpucore_sample_result_like(proof, &x);
    for (int row = 0; row < ROWS; row++) {
        const int start = row * CLASSES, right = start + (int)labels.at[row];
        const double logarithm = gpucore_host_log_sum_exp(x.at + start, CLASSES);
        *loss.at += logarithm - x.at[right];
        for (int i = start; i < start + CLASSES; i++)
            dx.at[i] = gpucore_exponential(x.at[i] - logarithm) - (i == right);
    }
    gpucore_cross_entropy_options options;
    memset(&options, 0, sizeof options);
    options.reduction = GPUCORE_LOSS_SUM;
    gpucore_proof_expect(proof, gpucore_cross_entropy(proof->queue, loss.view, x.view, labels.view, 1, &options),
                         &loss);
    gpucore_proof_expect(proof, gpucore_cross_entropy_gradient(proof->queue, dx.view, x.view, labels.view, 1, &options),
                         &dx);
}
