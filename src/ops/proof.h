/* The self-check of an operation. On a driver that we haven't tested, its first call for each type is preceded by its
 * proof: a few small calls that reach all of its templates, and whose results the host works out too. */
#ifndef GPUCORE_OPS_PROOF_H
#define GPUCORE_OPS_PROOF_H

#include "src/base/maths.h"
#include "src/ops/ops.h"

/* It keeps its first failure, so a proof needs no checks between its steps. */
typedef struct gpucore_proof {
    gpucore_queue *queue;
    gpucore_type type;  /* F32, F16 or BF16 */
    const char *config; /* for GEMM */
    gpucore_status status;
    int is_wrong; /* the failure is a wrong result */

    gpucore_buffer *buffer; /* these three hold all its samples */
    double *values;
    unsigned char *bytes;
    size_t taken;
} gpucore_proof;
typedef void (*gpucore_prover)(gpucore_proof *proof);

enum { GPUCORE_PROOF_ELEMENTS = 1 << 19 }; /* the most in all of a proof's samples */

/* A dense tensor, and the host's copy. Every type holds its first values exactly. */
typedef struct gpucore_sample {
    gpucore_tensor view;
    double *at;
    int count;
} gpucore_sample;

/* The shape ends at the first 0. Values are whole numbers from 0 to `limit` - 1, or else quarters from -1 to 1. */
GPUCORE_INTERNAL gpucore_sample gpucore_sample_whole(gpucore_proof *proof, gpucore_type type, int limit, int rows,
                                                     int columns);
GPUCORE_INTERNAL gpucore_sample gpucore_sample_real(gpucore_proof *proof, int first, int second, int third, int fourth);
enum { GPUCORE_PROOF_ROWS = 37, GPUCORE_PROOF_LENGTH = 320 };
GPUCORE_INTERNAL gpucore_sample gpucore_sample_rows(gpucore_proof *proof); /* a real one of that shape */
/* An output, whose values start as zeros on the host, for the proof to put the right ones in. */
GPUCORE_INTERNAL gpucore_sample gpucore_sample_result(gpucore_proof *proof, gpucore_type type, int first, int second,
                                                      int third, int fourth);
GPUCORE_INTERNAL gpucore_sample gpucore_sample_result_like(gpucore_proof *proof, const gpucore_sample *other);
GPUCORE_INTERNAL void gpucore_sample_upload(gpucore_proof *proof, const gpucore_sample *sample); /* once changed */
/* Notes an operation's status, and then compares its output with the host's. */
GPUCORE_INTERNAL void gpucore_proof_expect(gpucore_proof *proof, gpucore_status status, const gpucore_sample *output);

/* Stores an element that the type holds exactly, and returns its end. */
GPUCORE_INTERNAL unsigned char *gpucore_put_exactly(unsigned char *to, double value, gpucore_type type);

/* On a queue of its own. `proof` comes with its type and config, and leaves with its outcome. */
GPUCORE_INTERNAL void gpucore_proof_run(gpucore_device *device, gpucore_prover prover, gpucore_proof *proof);
GPUCORE_INTERNAL gpucore_status gpucore_prove_once(gpucore_queue *queue, const char *operation, gpucore_prover prover,
                                                   gpucore_type type);

/* gpucore_operation_begin, for an operation with a proof. `type` is one of the call's, unchecked. */
static inline gpucore_status gpucore_operation_begin_proved(gpucore_queue *queue, const char *operation,
                                                            gpucore_prover prover, gpucore_type type) {
    GPUCORE_TRY(gpucore_operation_begin(queue, operation));
    return gpucore_queue_trusts_driver(queue) ? GPUCORE_OK : gpucore_prove_once(queue, operation, prover, type);
}

/* Whether an engine that has passed gpucore_self_check is also worth choosing. */
struct gpucore_config;
GPUCORE_INTERNAL gpucore_status gpucore_engine_pays(gpucore_queue *queue, const struct gpucore_config *config,
                                                    gpucore_type type, int *pays);

/* gpucore_NAME_proof is the proof of each of these. A program holds only those of the operations that it calls. */
/* clang-format off */
#define GPUCORE_FOR_EACH_PROOF(X) \
    X(gemm) X(integer_gemm) X(quantised_gemm) X(conv) X(conv_gradient) X(convert) X(reduce) X(pool) X(softmax) \
    X(norm) X(attention) X(map) X(random) X(attention_gradient) X(rope) X(batch_norm) X(norm_gradient) \
    X(softmax_gradient) X(pool_gradient) X(cross_entropy) X(scan) X(sort) X(top_k) X(search) X(compact) X(histogram) \
    X(gather) X(scatter)
/* clang-format on */
#define GPUCORE_DECLARE_PROOF(name) GPUCORE_INTERNAL void gpucore_##name##_proof(gpucore_proof *proof);
GPUCORE_FOR_EACH_PROOF(GPUCORE_DECLARE_PROOF)

static inline gpucore_prover gpucore_gemm_proof_for(gpucore_type b_type) {
    if (b_type == GPUCORE_I8) return gpucore_integer_gemm_proof;
    return gpucore_type_exists(b_type) && gpucore_type_is_quantised(b_type) ? gpucore_quantised_gemm_proof
                                                                            : gpucore_gemm_proof;
}

/* The norms' results and gradients on the host. Element i belongs to group i / run % groups. `dy` and `dx` may be NULL.
 */
GPUCORE_INTERNAL void gpucore_host_norm(const gpucore_sample *x, int run, int groups, double *y, const double *dy,
                                        double *dx);
/* The logarithm of a softmax's denominator. */
GPUCORE_INTERNAL double gpucore_host_log_sum_exp(const double *row, int length);

#endif
