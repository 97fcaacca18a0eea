/* cudnnConvolutionForward, BackwardData and BackwardFilter, with each algorithm that fits the problem and the
 * workspace. */
#include "bench/peers/cudnn.h"

enum { MOST_ALGORITHMS = 8, NO_MORE = -1 };

static const int forward_algorithms[MOST_ALGORITHMS] = {
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM,
    CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD_NONFUSED,
    CUDNN_CONVOLUTION_FWD_ALGO_WINOGRAD,
    CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM,
    CUDNN_CONVOLUTION_FWD_ALGO_FFT_TILING,
    CUDNN_CONVOLUTION_FWD_ALGO_FFT,
    CUDNN_CONVOLUTION_FWD_ALGO_GEMM,
    NO_MORE,
};
static const int data_algorithms[MOST_ALGORITHMS] = {
    CUDNN_CONVOLUTION_BWD_DATA_ALGO_1,
    CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD_NONFUSED,
    CUDNN_CONVOLUTION_BWD_DATA_ALGO_WINOGRAD,
    CUDNN_CONVOLUTION_BWD_DATA_ALGO_0,
    CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT_TILING,
    CUDNN_CONVOLUTION_BWD_DATA_ALGO_FFT,
    NO_MORE,
};
static const int filter_algorithms[MOST_ALGORITHMS] = {
    CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1,
    CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0,
    CUDNN_CONVOLUTION_BWD_FILTER_ALGO_WINOGRAD_NONFUSED,
    CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3,
    CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT_TILING,
    CUDNN_CONVOLUTION_BWD_FILTER_ALGO_FFT,
    NO_MORE,
};

static const cuda_context *cuda;
static cudnnHandle_t handle;

/* The problem that was last prepared. */
static cudnnTensorDescriptor_t input, output;
static cudnnFilterDescriptor_t filter;
static cudnnConvolutionDescriptor_t window;
static operation pass;
static int algorithms[MOST_ALGORITHMS];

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
    cudnnTensorFormat_t format = has_channels_first(problem) ? CUDNN_TENSOR_NCHW : CUDNN_TENSOR_NHWC;
    gpucore_tensor result = operand_layout(problem, operand_holding(problem, CONV_Y));
    int n = (int)conv->n, c = (int)conv->c, k = (int)conv->k, height = (int)result.shape[2],
        width = (int)result.shape[3];
    return cudnn_succeeded(cudnnSetTensor4dDescriptor(input, format, type, n, c, (int)conv->h, (int)conv->w)) &&
           cudnn_succeeded(cudnnSetTensor4dDescriptor(output, format, type, n, k, height, width)) &&
           cudnn_succeeded(
               cudnnSetFilter4dDescriptor(filter, type, format, k, c / conv->groups, (int)conv->r, (int)conv->s)) &&
           cudnn_succeeded(cudnnSetConvolution2dDescriptor(window, conv->pad_h, conv->pad_w, conv->stride_h,
                                                           conv->stride_w, 1, 1, CUDNN_CROSS_CORRELATION,
                                                           CUDNN_DATA_FLOAT)) &&
           cudnn_succeeded(cudnnSetConvolutionGroupCount(window, conv->groups)) &&
           cudnn_succeeded(cudnnSetConvolutionMathType(window, is_f32 ? CUDNN_FMA_MATH : CUDNN_TENSOR_OP_MATH));
}

static cudnnStatus_t ask_workspace(int algorithm, size_t *bytes) {
    if (pass == OPERATION_DATA_GRADIENT)
        return cudnnGetConvolutionBackwardDataWorkspaceSize(handle, filter, output, window, input, algorithm, bytes);
    if (pass == OPERATION_WEIGHT_GRADIENT)
        return cudnnGetConvolutionBackwardFilterWorkspaceSize(handle, input, output, window, filter, algorithm, bytes);
    return cudnnGetConvolutionForwardWorkspaceSize(handle, input, filter, window, output, algorithm, bytes);
}

int prepare_cudnn_classic(const cuda_context *context, cudnnHandle_t opened, const problem *problem) {
    static const int *const all_algorithms[] = {forward_algorithms, data_algorithms, filter_algorithms};
    cuda = context;
    handle = opened;
    pass = problem->operation;
    if (!(window || create_descriptors()) || !describe(problem)) return 0;
    int count = 0;
    for (const int *algorithm = all_algorithms[pass - OPERATION_CONV]; *algorithm != NO_MORE; algorithm++) {
        size_t workspace;
        if (cudnn_succeeded(ask_workspace(*algorithm, &workspace)) && workspace <= cuda->workspace_bytes)
            algorithms[count++] = *algorithm;
    }
    return count;
}

bool run_cudnn_classic(int algorithm, void *const pointers[OPERANDS]) {
    const float one = 1, zero = 0;
    void *x = pointers[CONV_X], *w = pointers[CONV_W], *y = pointers[CONV_Y];
    if (pass == OPERATION_DATA_GRADIENT)
        return cudnn_succeeded(cudnnConvolutionBackwardData(handle, &one, filter, w, output, y, window,
                                                            algorithms[algorithm], cuda->workspace,
                                                            cuda->workspace_bytes, &zero, input, x));
    if (pass == OPERATION_WEIGHT_GRADIENT)
        return cudnn_succeeded(cudnnConvolutionBackwardFilter(handle, &one, input, x, output, y, window,
                                                              algorithms[algorithm], cuda->workspace,
                                                              cuda->workspace_bytes, &zero, filter, w));
    return cudnn_succeeded(cudnnConvolutionForward(handle, &one, input, x, filter, w, window, algorithms[algorithm],
                                                   cuda->workspace, cuda->workspace_bytes, &zero, output, y));
}
