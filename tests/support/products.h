/* GEMM and convolution cases, each run and compared with a plain reference in double. */
#ifndef TESTS_SUPPORT_PRODUCTS_H
#define TESTS_SUPPORT_PRODUCTS_H

#include "windows.h"

/* A type of 0 is the operands' for the output, and absent for the bias and the residual. */
typedef struct outputs {
    gpucore_type type, bias, residual;
    layout how;
    const int64_t *residual_shape; /* NULL: the output's */
    int residual_is_output;
    gpucore_activation activation;
    int has_statements; /* in place of the activation: some with operands of every kind, and a second output */
} outputs;

/* By default the inputs are small whole numbers, and every result must be exact. */
typedef struct gemm_case {
    gpucore_type type, b_type; /* b_type 0: the same. It may be Q8_0, if b runs along K */
    int64_t m, n, k;
    const int64_t *batch, *a_batch, *b_batch; /* NULL: none, then c's */
    layout a, b;
    outputs c;
    double alpha, beta; /* alpha 0 means 1 */
    int is_random, allow_tf32;
    const char *config;
} gemm_case;

typedef enum conv_output { FORWARD, DATA_GRADIENT, WEIGHT_GRADIENT, CONV_OUTPUTS } conv_output;

typedef struct conv_case {
    gpucore_type type;
    const int64_t *x_shape, *w_shape;
    layout x, w;
    outputs y;                    /* in a gradient, all but its layout goes for dx or dw */
    gpucore_conv_options options; /* but for the epilogue */
    conv_output output;
    gpucore_type w_type; /* 0: the same */
} conv_case;

/* The case must run, and be right. */
void check_gemm(gemm_case test);
void check_conv(conv_case test);
/* These return 0, having checked nothing, if the case's config isn't meant for this device or this product, and the
 * last error then says why. One that doesn't build, or fails its self-check, fails the test. */
int try_gemm(gemm_case test) __attribute__((warn_unused_result));
int try_conv(conv_case test) __attribute__((warn_unused_result));

/* Whether the device can run it, on F16. */
int has_engine(const char *engine);
/* The engines that this device can run on plain matrices of this type, ended by NULL. */
const char *const *engines_for(gpucore_type type);

#endif
