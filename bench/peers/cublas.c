/* cuBLAS as a peer. Algorithm 0 is cublasGemmEx or its batched form, and the others are what cuBLASLt's heuristic
 * suggests. 16-bit types sum in f32, and f32 uses TF32 only if the problem allows it. cuBLAS is column-major, so it
 * computes the transpose: C' = B' A'. */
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
    switch (type) {
    case GPUCORE_F16: return CUDA_R_16F;
    case GPUCORE_BF16: return CUDA_R_16BF;
    case GPUCORE_F64: return CUDA_R_64F;
    case GPUCORE_I8: return CUDA_R_8I;
    case GPUCORE_I32: return CUDA_R_32I;
    default: return CUDA_R_32F;
    }
}

/* How the sums are made, with alpha and beta in their type. */
typedef struct arithmetic {
    cublasComputeType_t compute;
    cudaDataType_t scale_type;
    const void *one, *zero;
} arithmetic;

static arithmetic arithmetic_of(const problem *problem) {
    static const float floats[] = {1, 0};
    static const double doubles[] = {1, 0};
    static const int32_t integers[] = {1, 0};
    if (problem->type == GPUCORE_F64) return (arithmetic){CUBLAS_COMPUTE_64F, CUDA_R_64F, &doubles[0], &doubles[1]};
    if (problem->type == GPUCORE_I8) return (arithmetic){CUBLAS_COMPUTE_32I, CUDA_R_32I, &integers[0], &integers[1]};
    return (arithmetic){problem->allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F, &floats[0],
                        &floats[1]};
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
    int32_t batch = (int32_t)problem->gemm.batch;
    gpucore_tensor layout = operand_layout(problem, which);
    size_t count = (batch ? (size_t)layout.strides[0] : operand_elements(problem, which)) / (size_t)length;
    if (!succeeded(
            cublasLtMatrixLayoutCreate(&layouts[which], data_type(layout.type), (uint64_t)length, count, length)))
        return false;
    return batch == 0 ||
           (succeeded(cublasLtMatrixLayoutSetAttribute(layouts[which], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch,
                                                       sizeof batch)) &&
            succeeded(cublasLtMatrixLayoutSetAttribute(layouts[which], CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                                       &layout.strides[0], sizeof layout.strides[0])));
}

static bool describe(const problem *problem) {
    if (matmul) cublasLtMatmulDescDestroy(matmul);
    matmul = NULL;
    cublasOperation_t left = transposition(problem->gemm.trans_b), right = transposition(problem->gemm.trans_a);
    arithmetic sums = arithmetic_of(problem);
    return succeeded(cublasLtMatmulDescCreate(&matmul, sums.compute, sums.scale_type)) &&
           succeeded(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSA, &left, sizeof left)) &&
           succeeded(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_TRANSB, &right, sizeof right)) &&
           describe_operand(problem, FIRST_INPUT) && describe_operand(problem, SECOND_INPUT) &&
           describe_operand(problem, OUTPUT);
}

static bool ask_heuristic(gpucore_type type, int *count) {
    uint64_t workspace = cuda->workspace_bytes;
    /* The other ways to join a split sum round its parts to the output's type. */
    uint32_t schemes = type_size(type) == 2 ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_MASK;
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
    if (!(lt_handle || open_library()) || !describe(problem)) return 0;
    return ask_heuristic(problem->type, &count) ? 1 + count : 1;
}

static outcome run(const contender *self, const call *call) {
    arithmetic sums = arithmetic_of(call->problem);
    const gemm_shape *gemm = &call->problem->gemm;
    cudaDataType_t type = data_type(call->problem->type);
    cudaDataType_t c_type = data_type(operand_layout(call->problem, OUTPUT).type);
    const char *a = cuda->buffers[FIRST_INPUT] + call->offsets[FIRST_INPUT];
    const char *b = cuda->buffers[SECOND_INPUT] + call->offsets[SECOND_INPUT];
    char *c = cuda->buffers[OUTPUT] + call->offsets[OUTPUT];
    cublasStatus_t status;
    (void)self;
    if (call->algorithm == 0 && gemm->batch > 0)
        status = cublasGemmStridedBatchedEx(
            handle, transposition(gemm->trans_b), transposition(gemm->trans_a), (int)gemm->n, (int)gemm->m,
            (int)gemm->k, sums.one, b, type, leading_dimension(gemm, SECOND_INPUT), gemm->k * gemm->n, a, type,
            leading_dimension(gemm, FIRST_INPUT), gemm->m * gemm->k, sums.zero, c, c_type,
            leading_dimension(gemm, OUTPUT), gemm->m * gemm->n, (int)gemm->batch, sums.compute, CUBLAS_GEMM_DEFAULT);
    else if (call->algorithm == 0)
        status = cublasGemmEx(handle, transposition(gemm->trans_b), transposition(gemm->trans_a), (int)gemm->n,
                              (int)gemm->m, (int)gemm->k, sums.one, b, type, leading_dimension(gemm, SECOND_INPUT), a,
                              type, leading_dimension(gemm, FIRST_INPUT), sums.zero, c, c_type,
                              leading_dimension(gemm, OUTPUT), sums.compute, CUBLAS_GEMM_DEFAULT);
    else
        status =
            cublasLtMatmul(lt_handle, matmul, sums.one, b, layouts[SECOND_INPUT], a, layouts[FIRST_INPUT], sums.zero, c,
                           layouts[OUTPUT], c, layouts[OUTPUT], &suggestions[call->algorithm - 1].algo, cuda->workspace,
                           cuda->workspace_bytes, cuda->stream);
    if (succeeded(status)) return OUTCOME_OK;
    /* It takes i8 only in some layouts and alignments. */
    bool is_refusal = status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE;
    return is_refusal && type == CUDA_R_8I ? OUTCOME_SKIPPED : OUTCOME_FAILED;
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
