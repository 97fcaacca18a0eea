/* cudnnConvolutionForward, with each of its algorithms that fits the problem and the workspace. */
#include "bench/peers/cudnn.h"

static const cudnnConvolutionFwdAlgo_t all_algorithms[] = {
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
    CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED,
    CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD,
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
    CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING,
    CUDNN_CONVOLUTION_FWD_ALGO_FFT,
    CUDNN_CONVOLUTION_FWD_ALGO_GEMM,
};

static const cuda_context *cuda;
static cudnnHandle_t handle;

/* The problem that was last prepared. */
static cudnnTensorDescriptor_t input, output;
static cudnnFilterDescriptor_t filter;
static cudnnConvolutionDescriptor_t window;
static cudnnConvolutionFwdAlgo_t algorithms[COUNT_OF(all_algorithms)];

static bool create_descriptors(void) {
    return cudnn_succeeded(cudnnCreateTensorDescriptor(&input)) &&
           cudnn_succeeded(cudnnCreateTensorDescriptor(&output)) &&
           cudnn_succeeded(cudnnCreateFilterDescriptor(&filter)) &&
           cudnn_succeeded(cudnnCreateConvolutionDescriptor(&window));
}

static bool describe(const problem *problem) {
    const conv_shape *conv = &problem->conv;
    bool is_f32 = problem->type == GPUCORE_F32;
    cudnnDataType_t type = cudnn_type(problem->type);
    cudnnTensorFormat_t format = is_f32 ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC;
    gpucore_tensor result = operand_layout(problem, OUTPUT);
    int n = (int)conv->n, c = (int)conv->c, k = (int)conv->k, height = (int)result.shape[2],
        width = (int)result.shape[3];
    return cudnn_succeeded(cudnnSetTensor4dDescriptor(input, format, type, n, c, (int)conv->h, (int)conv->w)) &&
           cudnn_succeeded(cudnnSetTensor4dDescriptor(output, format, type, n, k, height, width)) &&
           cudnn_succeeded(cudnnSetFilter4dDescriptor(filter, type, format, k, c, (int)conv->r, (int)conv->s)) &&
           cudnn_succeeded(cudnnSetConvolution2dDescriptor(window, conv->pad_h, conv->pad_w, conv->stride_h,
                                                           conv->stride_w, 1, 1, CUDNN_CROSS_CORRELATION,
                                                           CUDNN_DATA_FLOAT)) &&
           cudnn_succeeded(cudnnSetConvolutionMathType(window, is_f32 ? CUDNN_FMA_MATH : CUDNN_TENSOR_OP_MATH));
}

int prepare_cudnn_classic(const cuda_context *context, cudnnHandle_t opened, const problem *problem) {
    cuda = context;
    handle = opened;
    if (!(window || create_descriptors()) || !describe(problem)) return 0;
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(all_algorithms); i++) {
        size_t workspace;
        cudnnStatus_t status = cudnnGetConvolutionForwardWorkspaceSize(handle, input, filter, window, output,
                                                                       all_algorithms[i], &workspace);
        if (cudnn_succeeded(status) && workspace <= cuda->workspace_bytes) algorithms[count++] = all_algorithms[i];
    }
    return count;
}

bool run_cudnn_classic(int algorithm, void *const pointers[OPERANDS]) {
    const float one = 1, zero = 0;
    return cudnn_succeeded(cudnnConvolutionForward(
        handle, &one, input, pointers[FIRST_INPUT], filter, pointers[SECOND_INPUT], window, algorithms[algorithm],
        cuda->workspace, cuda->workspace_bytes, &zero, output, pointers[OUTPUT]));
}
