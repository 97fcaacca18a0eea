/* The proofs of GEMM and convolution. */
#include <string.h>

#include "src/ops/product.h"
#include "src/ops/proof.h"

/* b is [n, k], as weights are. */
static void gpucore_prove_product(gpucore_proof *proof, const gpucore_sample *a, const gpucore_sample *b,
                                  const char *config) {
    const int m = (int)a->view.shape[0], n = (int)b->view.shape[0], k = (int)a->view.shape[1];
    const gpucore_sample c =
        gpucore_sample_result(proof, a->view.type == GPUCORE_I8 ? GPUCORE_I32 : proof->type, m, n, 0, 0);
    for (int i = 0; i < c.count; i++)
        for (int j = 0; j < k; j++) c.at[i] += a->at[i / n * k + j] * b->at[i % n * k + j];
    gpucore_gemm_options options;
    memset(&options, 0, sizeof options);
    options.config = proof->config ? proof->config : config;
    options.allow_tf32 = proof->config != NULL;
    gpucore_proof_expect(
        proof, gpucore_gemm(proof->queue, c.view, a->view, gpucore_transpose(b->view, 0, 1), 1, 0, &options), &c);
}

/* Only a product too large to check would copy its operands of itself. */
static void gpucore_prove_padding(gpucore_proof *proof) {
    enum { LINES = 50, LENGTH = 37, PADDED = 40 };
    const gpucore_sample x = gpucore_sample_real(proof, LINES, LENGTH, 0, 0);
    const gpucore_sample y = gpucore_sample_result(proof, proof->type, LINES, PADDED, 0, 0);
    for (int i = 0; i < x.count; i++) y.at[i / LENGTH * PADDED + i % LENGTH] = x.at[i];
    const gpucore_realignment copy = {0, gpucore_transpose(x.view, 0, 1), gpucore_transpose(y.view, 0, 1)};
    gpucore_step step;
    gpucore_realignment_step(gpucore_device_describe(gpucore_queue_device(proof->queue)), &copy, &step);
    gpucore_proof_expect(proof, gpucore_steps_run(proof->queue, &step, 1, GPUCORE_PASS_QUEUE), &y);
}

GPUCORE_INTERNAL void gpucore_gemm_proof(gpucore_proof *proof) {
    enum { M = 72, N = 136, K = 528 };
    const gpucore_sample a = gpucore_sample_real(proof, M, K, 0, 0), row = gpucore_sample_real(proof, 1, K, 0, 0);
    const gpucore_sample b = gpucore_sample_real(proof, N, K, 0, 0);
    gpucore_prove_product(proof, &row, &b, NULL);
    gpucore_prove_product(proof, &a, &b, "splits=2");
    if (proof->type != GPUCORE_F32 && !proof->config) gpucore_prove_padding(proof);
}

GPUCORE_INTERNAL void gpucore_integer_gemm_proof(gpucore_proof *proof) {
    const gpucore_sample a = gpucore_sample_whole(proof, GPUCORE_I8, 128, 72, 272);
    const gpucore_sample b = gpucore_sample_whole(proof, GPUCORE_I8, 128, 136, 272);
    gpucore_prove_product(proof, &a, &b, NULL);
}

GPUCORE_INTERNAL void gpucore_quantised_gemm_proof(gpucore_proof *proof) {
    const gpucore_sample a = gpucore_sample_real(proof, 1, 2304, 0, 0);
    const gpucore_sample b = gpucore_sample_whole(proof, GPUCORE_Q8_0, 16, 40, 2304);
    gpucore_prove_product(proof, &a, &b, NULL);
}

/* ---- Convolution, along one axis ---- */

typedef struct gpucore_conv_samples {
    gpucore_sample x, w, dy, y, dx, dw;
    gpucore_conv_options options;
} gpucore_conv_samples;

enum { GPUCORE_PROOF_CHANNELS = 24 };

static gpucore_conv_samples gpucore_conv_samples_of(gpucore_proof *proof, int groups) {
    enum { IMAGES = 2, CHANNELS = GPUCORE_PROOF_CHANNELS, LENGTH = 75, TAPS = 3 };
    const int own = CHANNELS / groups;
    gpucore_conv_samples conv;
    memset(&conv, 0, sizeof conv);
    conv.options.groups = groups;
    conv.options.pad_before[0] = conv.options.pad_after[0] = 1;
    conv.x = gpucore_sample_real(proof, IMAGES, CHANNELS, LENGTH, 0);
    conv.dy = gpucore_sample_real(proof, IMAGES, CHANNELS, LENGTH, 0);
    conv.w = gpucore_sample_real(proof, CHANNELS, own, TAPS, 0);
    conv.y = gpucore_sample_result_like(proof, &conv.dy);
    conv.dx = gpucore_sample_result_like(proof, &conv.x);
    conv.dw = gpucore_sample_result_like(proof, &conv.w);
    for (int out = 0; out < conv.y.count; out++)
        for (int tap = 0; tap < own * TAPS; tap++) {
            const int line = out / LENGTH, place = out % LENGTH + tap % TAPS - 1;
            const int in = (line / own * own + tap / TAPS) * LENGTH + place,
                      weight = line % CHANNELS * own * TAPS + tap;
            if (place < 0 || place == LENGTH) continue;
            conv.y.at[out] += conv.x.at[in] * conv.w.at[weight];
            conv.dx.at[in] += conv.dy.at[out] * conv.w.at[weight];
            conv.dw.at[weight] += conv.dy.at[out] * conv.x.at[in];
        }
    return conv;
}

/* With one group, and depthwise. */
GPUCORE_INTERNAL void gpucore_conv_proof(gpucore_proof *proof) {
    for (int groups = 1; groups <= GPUCORE_PROOF_CHANNELS; groups *= GPUCORE_PROOF_CHANNELS) {
        const gpucore_conv_samples c = gpucore_conv_samples_of(proof, groups);
        gpucore_proof_expect(proof, gpucore_conv(proof->queue, c.y.view, c.x.view, c.w.view, &c.options), &c.y);
    }
    if (proof->type != GPUCORE_F32) gpucore_prove_padding(proof);
}

GPUCORE_INTERNAL void gpucore_conv_gradient_proof(gpucore_proof *proof) {
    gpucore_queue *queue = proof->queue;
    for (int groups = 1; groups <= GPUCORE_PROOF_CHANNELS; groups *= GPUCORE_PROOF_CHANNELS) {
        const gpucore_conv_samples c = gpucore_conv_samples_of(proof, groups);
        gpucore_proof_expect(proof, gpucore_conv_data_gradient(queue, c.dx.view, c.dy.view, c.w.view, &c.options),
                             &c.dx);
        gpucore_proof_expect(proof, gpucore_conv_weight_gradient(queue, c.dw.view, c.x.view, c.dy.view, &c.options),
                             &c.dw);
    }
}
