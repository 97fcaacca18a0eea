/* cuBLAS as a peer. Algorithm 0 is cublasGemmEx, and the others are what cuBLASLt's heuristic suggests.
 * All sum in f32, without TF32. cuBLAS is column-major, so it computes the transpose: C' = B' A'. */
#include <cublasLt.h>
#include <cublas_v2.h>

#include "bench/peers/cuda.h"

enum { MAX_SUGGESTIONS = 12 };

static const cuda_context *cuda;
static cublasHandle_t handle;
static cublasLtHandle_t lt_handle;

/* The problem that was last prepared. */
static cublasLtMatmulDesc_t matmul;
static cublasLtMatrixLayout_t layouts[OPERANDS];
static cublasLtMatmulHeuristicResult_t suggestions[MAX_SUGGESTIONS];

static bool succeeded(cublasStatus_t status) {
    return status == CUBLAS_STATUS_SUCCESS || failure("%s", cublasGetStatusString(status));
}

static cudaDataType_t data_type(gpucore_type type) {
    return type == GPUCORE_F16 ? CUDA_R_16F : type == GPUCORE_BF16 ? CUDA_R_16BF : CUDA_R_32F;
}

static cublasOperation_t transposition(bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; }

/* The length of the operand's rows in memory. */
static int leading_dimension(const gemm_shape *gemm, operand which) {
    if (which == FIRST_INPUT) return (int)(gemm->trans_a ? gemm->m : gemm->k);
    return (int)(which == SECOND_INPUT && gemm->trans_b ? gemm->k : gemm->n);
}

static bool open_library(void) {
    return succeeded(cublasCreate(&handle)) && succeeded(cublasSetStream(handle, cuda->stream)) &&
           succeeded(cublasSetWorkspace(handle, cuda->workspace, cuda->workspace_bytes)) &&
           succeeded(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)) &&
           succeeded(cublasLtCreate(&lt_handle));
}

static bool describe_operand(const problem *problem, operand which) {
    if (layouts[which]) cublasLtMatrixLayoutDestroy(layouts[which]);
    layouts[which] = NULL;
    int length = leading_dimension(&problem->gemm, which);
    size_t count = operand_bytes(problem, which) / type_size(problem->type) / (size_t)length;
    return succeeded(
        cublasLtMatrixLayoutCreate(&layouts[which], data_type(problem->type), (uint64_t)length, count, length));
}

static bool describe(const problem *problem) {
    if (matmul) cublasLtMatmulDescDestroy(matmul);
    matmul = NULL;
    cublasOperation_t left = transposition(problem->gemm.trans_b), right = transposition(problem->gemm.trans_a);
    return succeeded(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F)) &&
           succeeded(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &left, sizeof left)) &&
           succeeded(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSB, &right, sizeof right)) &&
           describe_operand(problem, FIRST_INPUT) && describe_operand(problem, SECOND_INPUT) &&
           describe_operand(problem, OUTPUT);
}

static bool ask_heuristic(gpucore_type type, int *count) {
    uint64_t workspace = cuda->workspace_bytes;
    /* The other ways to join a split sum round its parts to the output's type. */
    uint32_t schemes = type == GPUCORE_F32 ? CUBLASLT_REDUCTION_SCHEME_MASK : CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    cublasLtMatmulPreference_t preference;
    if (!succeeded(cublasLtMatmulPreferenceCreate(&preference))) return false;
    bool ok = succeeded(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                             &workspace, sizeof workspace)) &&
              succeeded(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                                             &schemes, sizeof schemes)) &&
              succeeded(cublasLtMatmulAlgoGetHeuristic(lt_handle, matmul, layouts[SECOND_INPUT], layouts[FIRST_INPUT],
                                                       layouts[OUTPUT], layouts[OUTPUT], preference, MAX_SUGGESTIONS,
                                                       suggestions, count));
    cublasLtMatmulPreferenceDestroy(preference);
    return ok;
}

static int prepare(const problem *problem) {
    int count = 0;
    bool ok = (lt_handle || open_library()) && describe(problem) && ask_heuristic(problem->type, &count);
    return ok ? 1 + count : 0;
}

static outcome run(const contender *self, const call *call) {
    const float one = 1, zero = 0;
    const gemm_shape *gemm = &call->problem->gemm;
    cudaDataType_t type = data_type(call->problem->type);
    const char *a = cuda->buffers[FIRST_INPUT] + call->offsets[FIRST_INPUT];
    const char *b = cuda->buffers[SECOND_INPUT] + call->offsets[SECOND_INPUT];
    char *c = cuda->buffers[OUTPUT] + call->offsets[OUTPUT];
    cublasStatus_t status;
    (void)self;
    if (call->algorithm == 0)
        status = cublasGemmEx(handle, transposition(gemm->trans_b), transposition(gemm->trans_a), (int)gemm->n,
                              (int)gemm->m, (int)gemm->k, &one, b, type, leading_dimension(gemm, SECOND_INPUT), a, type,
                              leading_dimension(gemm, FIRST_INPUT), &zero, c, type, leading_dimension(gemm, OUTPUT),
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    else
        status = cublasLtMatmul(lt_handle, matmul, &one, b, layouts[SECOND_INPUT], a, layouts[FIRST_INPUT], &zero, c,
                                layouts[OUTPUT], c, layouts[OUTPUT], &suggestions[call->algorithm - 1].algo,
                                cuda->workspace, cuda->workspace_bytes, cuda->stream);
    return succeeded(status) ? OUTCOME_OK : OUTCOME_FAILED;
}

static bool accepts(const problem *problem) { return problem->operation == OPERATION_GEMM; }

contender cublas_contender(const cuda_context *context) {
    cuda = context;
    return (contender){.name = "cuBLAS",
                       .machine = cuda->machine,
                       .is_peer = true,
                       .accepts = accepts,
                       .prepare = prepare,
                       .run = run};
}
