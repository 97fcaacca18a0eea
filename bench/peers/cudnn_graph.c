/* cuDNN's graph API. The algorithms are the execution plans that its heuristics suggest, less those of lower
 * precision: TF32 for f32, and sums kept in 16 bits. */
#include "bench/peers/cudnn.h"

enum { MAX_PLANS = 16, MAX_CONFIGS = 512, MAX_DESCRIPTORS = 3 * 2 * MAX_CONFIGS + 16 };

typedef cudnnBackendDescriptor_t descriptor;

static const cuda_context *cuda;
static cudnnHandle_t handle;

/* The problem that was last prepared. */
static descriptor descriptors[MAX_DESCRIPTORS];
static int descriptor_count;
static descriptor plans[MAX_PLANS];
static int plan_count;

/* The first error since it was last cleared. Building a descriptor takes many calls, and they are judged together. */
static cudnnStatus_t first_error;

static void note(cudnnStatus_t status) {
    if (first_error == CUDNN_STATUS_SUCCESS) first_error = status;
}

static bool all_succeeded(void) {
    cudnnStatus_t status = first_error;
    first_error = CUDNN_STATUS_SUCCESS;
    return cudnn_succeeded(status);
}

/* It lives until the next problem. */
static descriptor create(cudnnBackendDescriptorType_t type) {
    descriptor created = NULL;
    note(cudnnBackendCreateDescriptor(type, &created));
    if (created) descriptors[descriptor_count++] = created;
    return created;
}

static void set(descriptor owner, cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                const void *value) {
    note(cudnnBackendSetAttribute(owner, name, type, 1, value));
}

static void set_integers(descriptor owner, cudnnBackendAttributeName_t name, int count, const int64_t *values) {
    note(cudnnBackendSetAttribute(owner, name, CUDNN_TYPE_INT64, count, values));
}

static void set_descriptor(descriptor owner, cudnnBackendAttributeName_t name, descriptor value) {
    set(owner, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, &value);
}

static descriptor finalize(descriptor finished) {
    note(cudnnBackendFinalize(finished));
    return finished;
}

static const int64_t operand_ids[OPERANDS] = {'x', 'w', 'y'};

static descriptor describe_tensor(const problem *problem, conv_tensor which) {
    gpucore_tensor layout = operand_layout(problem, operand_holding(problem, which));
    cudnnDataType_t type = cudnn_type(layout.type);
    descriptor tensor = create(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    set(tensor, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, &type);
    set_integers(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, layout.rank, layout.shape);
    set_integers(tensor, CUDNN_ATTR_TENSOR_STRIDES, layout.rank, layout.strides);
    set_integers(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, 1, &operand_ids[which]);
    set_integers(tensor, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, 1, &(int64_t){32});
    return finalize(tensor);
}

static descriptor describe_window(const conv_shape *conv) {
    const int64_t padding[] = {conv->pad_h, conv->pad_w}, strides[] = {conv->stride_h, conv->stride_w};
    descriptor window = create(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    set(window, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, &(cudnnDataType_t){CUDNN_DATA_FLOAT});
    set(window, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
        &(cudnnConvolutionMode_t){CUDNN_CROSS_CORRELATION});
    set_integers(window, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, 1, &(int64_t){2});
    set_integers(window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 2, padding);
    set_integers(window, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 2, padding);
    set_integers(window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 2, strides);
    set_integers(window, CUDNN_ATTR_CONVOLUTION_DILATIONS, 2, (int64_t[]){1, 1});
    return finalize(window);
}

/* What cuDNN calls the parts of the forward pass, or of a gradient. */
typedef struct pass_names {
    cudnnBackendDescriptorType_t operation;
    cudnnBackendAttributeName_t tensors[OPERANDS], window, alpha, beta;
} pass_names;

static const pass_names passes[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA},
};

/* cuDNN works out the groups from the shapes. */
static descriptor describe_graph(const problem *problem) {
    const pass_names *names = &passes[problem->operation - OPERATION_CONV];
    descriptor pass = create(names->operation);
    for (conv_tensor tensor = CONV_X; tensor <= CONV_Y; tensor++)
        set_descriptor(pass, names->tensors[tensor], describe_tensor(problem, tensor));
    set_descriptor(pass, names->window, describe_window(&problem->conv));
    set(pass, names->alpha, CUDNN_TYPE_FLOAT, &(float){1});
    set(pass, names->beta, CUDNN_TYPE_FLOAT, &(float){0});

    descriptor graph = create(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    set_descriptor(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, finalize(pass));
    set(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, &handle);
    return finalize(graph);
}

static bool keeps_precision(descriptor config, gpucore_type type) {
    descriptor engine = create(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    int64_t count = 0;
    note(cudnnBackendGetAttribute(config, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &count,
                                  &engine));
    note(cudnnBackendGetAttribute(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                  CUDNN_NUMERICAL_NOTE_TYPE_COUNT, &count, notes));
    if (!all_succeeded()) return false;
    for (int64_t i = 0; i < count; i++) {
        if (notes[i] == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) return false;
        if (notes[i] ==
            (type == GPUCORE_F32 ? CUDNN_NUMERICAL_NOTE_TENSOR_CORE : CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION))
            return false;
    }
    return true;
}

/* Many suggestions turn out not to support the problem. */
static void try_plan(descriptor config) {
    descriptor plan = create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    int64_t count = 0, workspace = 0;
    set(plan, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, &handle);
    set_descriptor(plan, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, config);
    note(cudnnBackendGetAttribute(finalize(plan), CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &count,
                                  &workspace));
    if (all_succeeded() && (size_t)workspace <= cuda->workspace_bytes) plans[plan_count++] = plan;
}

static void add_plans(descriptor graph, cudnnBackendHeurMode_t mode, gpucore_type type) {
    descriptor heuristic = create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR), configs[MAX_CONFIGS];
    set_descriptor(heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
    set(heuristic, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &mode);
    for (int i = 0; i < MAX_CONFIGS; i++) configs[i] = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    int64_t count = 0;
    note(cudnnBackendGetAttribute(finalize(heuristic), CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                                  MAX_CONFIGS, &count, configs));
    if (!all_succeeded()) return;
    for (int i = 0; i < count && i < MAX_CONFIGS && plan_count < MAX_PLANS; i++)
        if (keeps_precision(configs[i], type)) try_plan(configs[i]);
}

int prepare_cudnn_graph(const cuda_context *context, cudnnHandle_t opened, const problem *problem) {
    cuda = context;
    handle = opened;
    while (descriptor_count > 0) cudnnBackendDestroyDescriptor(descriptors[--descriptor_count]);
    plan_count = 0;
    descriptor graph = describe_graph(problem);
    if (!all_succeeded()) return 0;
    add_plans(graph, CUDNN_HEUR_MODE_A, problem->type);
    if (plan_count < MAX_PLANS) add_plans(graph, CUDNN_HEUR_MODE_FALLBACK, problem->type);
    return plan_count;
}

bool run_cudnn_graph(int algorithm, void *const pointers[OPERANDS]) {
    descriptor pack = NULL;
    note(cudnnBackendCreateDescriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR, &pack));
    note(
        cudnnBackendSetAttribute(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, OPERANDS, pointers));
    set_integers(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, OPERANDS, operand_ids);
    set(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, &cuda->workspace);
    note(cudnnBackendExecute(handle, plans[algorithm], finalize(pack)));
    cudnnBackendDestroyDescriptor(pack);
    return all_succeeded();
}
