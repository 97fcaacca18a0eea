/* cuDNN as a peer. Its algorithms are those of its two interfaces, taken in turns. */
#include "bench/peers/cudnn.h"

static const cuda_context *cuda;
static cudnnHandle_t handle;
static int graph_count, classic_count; /* for the problem that was last prepared */

bool cudnn_succeeded(cudnnStatus_t status) {
    return status == CUDNN_STATUS_SUCCESS || failure("%s", cudnnGetErrorString(status));
}

cudnnDataType_t cudnn_type(gpucore_type type) {
    return type == GPUCORE_F16 ? CUDNN_DATA_HALF : type == GPUCORE_BF16 ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
}

static bool open_library(void) {
    return cudnn_succeeded(cudnnCreate(&handle)) && cudnn_succeeded(cudnnSetStream(handle, cuda->stream));
}

static int prepare(const problem *problem) {
    if (!handle && !open_library()) return 0;
    graph_count = prepare_cudnn_graph(cuda, handle, problem);
    classic_count = prepare_cudnn_classic(cuda, handle, problem);
    return graph_count + classic_count;
}

static outcome run(const contender *self, const call *call) {
    void *pointers[OPERANDS];
    (void)self;
    for (conv_tensor tensor = CONV_X; tensor <= CONV_Y; tensor++) {
        operand which = operand_holding(call->problem, tensor);
        pointers[tensor] = cuda->buffers[which] + call->offsets[which];
    }
    int pairs = graph_count < classic_count ? graph_count : classic_count;
    bool is_paired = call->algorithm < 2 * pairs;
    bool is_graph = is_paired ? call->algorithm % 2 == 0 : graph_count > classic_count;
    int algorithm = is_paired ? call->algorithm / 2 : call->algorithm - pairs;
    bool ok = is_graph ? run_cudnn_graph(algorithm, pointers) : run_cudnn_classic(algorithm, pointers);
    return ok ? OUTCOME_OK : OUTCOME_FAILED;
}

static bool accepts(const problem *problem) { return is_convolution(problem) && !problem->allow_tf32; }

contender cudnn_contender(const cuda_context *context) {
    cuda = context;
    return (contender){.name = "cuDNN",
                       .machine = cuda->machine,
                       .is_peer = true,
                       .slack = 1e-2, /* its Winograd and FFT algorithms round more than a direct sum does */
                       .accepts = accepts,
                       .prepare = prepare,
                       .run = run};
}
