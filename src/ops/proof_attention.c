/* The proofs of attention, its gradient and RoPE. */
#include <string.h>

#include "src/ops/proof.h"

/* Two heads of queries share one of keys, and the mask is causal. */
typedef struct gpucore_attention_samples {
    gpucore_sample q, k, v, dy, y, log_sum_exp, dq, dk, dv;
    gpucore_attention_options options;
} gpucore_attention_samples;

enum { GPUCORE_PROOF_KEYS = 300, GPUCORE_PROOF_WIDTH = 64 };

static double gpucore_host_dot(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < GPUCORE_PROOF_WIDTH; i++) sum += a[i] * b[i];
    return sum;
}

static void gpucore_host_add_scaled(double *to, double factor, const double *from) {
    for (int i = 0; i < GPUCORE_PROOF_WIDTH; i++) to[i] += factor * from[i];
}

static void gpucore_host_attend(const gpucore_attention_samples *s, int row, int first, int end) {
    enum { WIDTH = GPUCORE_PROOF_WIDTH };
    const int own = row * WIDTH;
    double weights[GPUCORE_PROOF_KEYS] = {0};
    for (int j = first; j < end; j++)
        weights[j] = s->options.scale * gpucore_host_dot(s->q.at + own, s->k.at + j * WIDTH);
    s->log_sum_exp.at[row] = gpucore_host_log_sum_exp(weights + first, end - first);
    for (int j = first; j < end; j++) {
        weights[j] = gpucore_exponential(weights[j] - s->log_sum_exp.at[row]);
        gpucore_host_add_scaled(s->y.at + own, weights[j], s->v.at + j * WIDTH);
    }
    const double *dy = s->dy.at + own, mean = gpucore_host_dot(dy, s->y.at + own);
    for (int j = first; j < end; j++) {
        const double d_score = s->options.scale * weights[j] * (gpucore_host_dot(dy, s->v.at + j * WIDTH) - mean);
        gpucore_host_add_scaled(s->dv.at + j * WIDTH, weights[j], dy);
        gpucore_host_add_scaled(s->dq.at + own, d_score, s->k.at + j * WIDTH);
        gpucore_host_add_scaled(s->dk.at + j * WIDTH, d_score, s->q.at + own);
    }
}

static gpucore_tensor gpucore_mask_of_first_keys(gpucore_proof *proof, int hidden) {
    const gpucore_sample mask = gpucore_sample_result(proof, GPUCORE_F32, GPUCORE_PROOF_KEYS, 0, 0, 0);
    const uint64_t bits = 0xfff0000000000000u; /* of minus infinity */
    for (int j = 0; j < hidden; j++) memcpy(&mask.at[j], &bits, sizeof bits);
    gpucore_sample_upload(proof, &mask);
    return mask.view;
}

static gpucore_attention_samples gpucore_prove_attention(gpucore_proof *proof, int queries, int hidden_keys,
                                                         const char *config) {
    gpucore_attention_samples s;
    memset(&s, 0, sizeof s);
    s.q = gpucore_sample_real(proof, 1, 2, queries, GPUCORE_PROOF_WIDTH);
    s.dy = gpucore_sample_real(proof, 1, 2, queries, GPUCORE_PROOF_WIDTH);
    s.k = gpucore_sample_real(proof, 1, 1, GPUCORE_PROOF_KEYS, GPUCORE_PROOF_WIDTH);
    s.v = gpucore_sample_real(proof, 1, 1, GPUCORE_PROOF_KEYS, GPUCORE_PROOF_WIDTH);
    s.y = gpucore_sample_result_like(proof, &s.q);
    s.dq = gpucore_sample_result_like(proof, &s.q);
    s.dk = gpucore_sample_result_like(proof, &s.k);
    s.dv = gpucore_sample_result_like(proof, &s.v);
    s.log_sum_exp = gpucore_sample_result(proof, GPUCORE_F32, 1, 2, queries, 0);
    s.options.scale = 0.25;
    s.options.causal = 1;
    s.options.log_sum_exp = s.log_sum_exp.view;
    s.options.config = config;
    if (hidden_keys) s.options.mask = gpucore_mask_of_first_keys(proof, hidden_keys);
    for (int row = 0; row < 2 * queries; row++)
        gpucore_host_attend(&s, row, hidden_keys, GPUCORE_PROOF_KEYS - queries + row % queries + 1);
    gpucore_proof_expect(proof, gpucore_attention(proof->queue, s.y.view, s.q.view, s.k.view, s.v.view, &s.options),
                         &s.y);
    return s;
}

/* A prompt whose first keys are hidden, and then one token whose keys are split. */
GPUCORE_INTERNAL void gpucore_attention_proof(gpucore_proof *proof) {
    gpucore_prove_attention(proof, 70, 130, NULL);
    gpucore_prove_attention(proof, 1, 0, "splits=2");
}

GPUCORE_INTERNAL void gpucore_attention_gradient_proof(gpucore_proof *proof) {
    const gpucore_attention_samples s = gpucore_prove_attention(proof, 70, 0, NULL);
    const gpucore_status status = gpucore_attention_gradient(proof->queue, s.dq.view, s.dk.view, s.dv.view, s.dy.view,
                                                             s.y.view, s.q.view, s.k.view, s.v.view, &s.options);
    gpucore_proof_expect(proof, status, &s.dq);
    gpucore_proof_expect(proof, status, &s.dk);
    gpucore_proof_expect(proof, status, &s.dv);
}

/* With a base of 1, every pair turns by one radian more for each token. */
GPUCORE_INTERNAL void gpucore_rope_proof(gpucore_proof *proof) {
    enum { TOKENS = 50, HALF = GPUCORE_PROOF_WIDTH / 2 };
    const double cos_1 = 0.5403023058681398, sin_1 = 0.8414709848078965;
    const gpucore_sample x = gpucore_sample_real(proof, 1, 1, TOKENS, 2 * HALF),
                         y = gpucore_sample_result_like(proof, &x);
    double cosine = 1, sine = 0;
    for (int start = 0; start < x.count; start += 2 * HALF) {
        for (int i = start; i < start + HALF; i++) {
            y.at[i] = x.at[i] * cosine - x.at[i + HALF] * sine;
            y.at[i + HALF] = x.at[i] * sine + x.at[i + HALF] * cosine;
        }
        const double next_cosine = cosine * cos_1 - sine * sin_1;
        sine = sine * cos_1 + cosine * sin_1;
        cosine = next_cosine;
    }
    gpucore_rope_options options;
    memset(&options, 0, sizeof options);
    options.base = 1;
    gpucore_proof_expect(proof, gpucore_rope(proof->queue, y.view, x.view, &options), &y);
}
