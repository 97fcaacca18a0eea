// The epilogue that the host's macros describe.
#pragma once
#include "kernels/gemm/epilogue.cuh"

struct EpilogueOptions {
    typedef ACCUMULATOR_TYPE Sum;
    typedef GEMM_C_TYPE Element;
    typedef BIAS_TYPE Bias;
    typedef RESIDUAL_TYPE Residual;
    static constexpr bool IS_ALIGNED = GEMM_C_ALIGNED; // C, the bias and the residual move in whole chunks along N
    static constexpr bool ADDS_C = GEMM_HAS_BETA, ADDS_RESIDUAL = HAS_RESIDUAL;
    static constexpr int BIAS_ALONG = GEMM_BIAS_ALONG;
    static constexpr int SCATTERED_ALONG = GEMM_SCATTERED_ALONG; // the pixels, where one stride doesn't describe them
};

typedef Epilogue<EpilogueOptions> ChosenEpilogue;
