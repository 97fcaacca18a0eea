// The reductions, each as a State that can start empty, stand for one element, merge with another, and give a result.
//
//   X_TYPE, Y_TYPE, HOW
//   VALUE_TYPE, IS_WHOLE   what it is computed in, and whether that is an integer
//   IS_COMPLEX             defined if it is complex
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

// As in gpucore_reduction.
#define SUM 1
#define MEAN 2
#define PRODUCT 3
#define MIN 4
#define MAX 5
#define ARGMIN 6
#define ARGMAX 7
#define L1 8
#define L2 9
#define SUM_SQUARES 10
#define LOG_SUM_EXP 11
// For layer norm.
#define MOMENTS 12

typedef VALUE_TYPE Value;

#if HOW == MIN || HOW == MAX || HOW == ARGMIN || HOW == ARGMAX
#include "kernels/reduce/picks.cuh"
#elif HOW == LOG_SUM_EXP
#include "kernels/reduce/log_sum_exp.cuh"
#elif HOW == MOMENTS
#include "kernels/reduce/moments.cuh"
#elif defined(IS_COMPLEX)
#include "kernels/reduce/complex.cuh"
#elif IS_WHOLE
#include "kernels/reduce/integers.cuh"
#elif HOW == PRODUCT
#include "kernels/reduce/product.cuh"
#else
#include "kernels/reduce/sums.cuh"
#endif

#if HOW != ARGMIN && HOW != ARGMAX
// Merges a b that is known to lie after a.
__device__ State extend(State a, State b) { return merge(a, b); }
#endif
