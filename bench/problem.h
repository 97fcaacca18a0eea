/* One case of a benchmark: an operation, its sizes and its type. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include "bench/support.h"
#include "gpucore.h"

typedef enum operation {
    OPERATION_GEMM,
    OPERATION_CONV,
    OPERATION_DATA_GRADIENT,
    OPERATION_WEIGHT_GRADIENT,
    OPERATION_REDUCE,
    OPERATION_SOFTMAX,
    OPERATION_RMS_NORM,   /* the second input is its weight */
    OPERATION_LAYER_NORM, /* and here its bias too */
    OPERATION_CONVERT,
    OPERATION_TRANSPOSE,
    OPERATION_COPY
} operation;

/* C[m, n] = A[m, k] B[k, n], row-major. With trans_a, A is stored as [k, m]; with trans_b, B as [n, k]. */
typedef struct gemm_shape {
    int64_t m, n, k;
    bool trans_a, trans_b;
    int64_t batch; /* of products, each with matrices of its own; 0 for a single one */
} gemm_shape;

/* The usual one is NCHW for f32, and NHWC for the 16-bit types. */
typedef enum image_order { USUAL_ORDER, NCHW, NHWC } image_order;

/* Input [n, c, h, w] and filter [k, c / groups, r, s]. */
typedef struct conv_shape {
    int64_t n, c, h, w, k, r, s;
    int pad_h, pad_w, stride_h, stride_w;
    int groups;
    image_order order;
} conv_shape;

typedef enum grouping { WHOLE, BY_ROWS, BY_COLUMNS } grouping;

/* The input of every other operation. */
typedef struct matrix_shape {
    int64_t rows, columns;
    gpucore_reduction how; /* sum, max or argmax */
    grouping grouping;
} matrix_shape;

typedef struct problem {
    operation operation;
    gpucore_type type; /* of the inputs; a quantised one is B's alone, beside f16 */
    bool allow_tf32;
    bool has_epilogue; /* a bias of the output's type, then GELU */
    const char *name;  /* what a model calls it, or NULL */
    gemm_shape gemm;
    conv_shape conv;
    matrix_shape matrix;
} problem;

typedef struct problem_list {
    problem *items;
    size_t count;
} problem_list;

typedef enum operand { FIRST_INPUT, SECOND_INPUT, OUTPUT, OPERANDS } operand;

/* A convolution's tensors, or their gradients. */
typedef enum conv_tensor { CONV_X, CONV_W, CONV_Y } conv_tensor;

typedef struct label {
    char text[128];
} label;

/* What --type names. */
typedef struct precision {
    const char *name;
    gpucore_type type;
    bool allow_tf32;
} precision;

enum { PRECISIONS = 8, QUANTS_PER_BLOCK = 32 };

void append_problem(problem_list *list, problem item);

const precision *find_precision(const char *name); /* in any letter case; or NULL */
const char *precision_name(const problem *problem);

bool is_quantised(gpucore_type type);
size_t type_size(gpucore_type type); /* of an element, or of a quantised type's block */
size_t type_bytes(gpucore_type type, size_t elements);
const char *operation_name(operation which);

bool is_convolution(const problem *problem); /* or a gradient of one */
bool has_channels_first(const problem *problem);
operand operand_holding(const problem *problem, conv_tensor tensor);

/* The operand's type, shape and strides, with no buffer. It is dense. An absent operand has rank 0. */
gpucore_tensor operand_layout(const problem *problem, operand which);
size_t operand_elements(const problem *problem, operand which);
size_t operand_bytes(const problem *problem, operand which);

/* Whether the operation, the shape and the type go together. If not, last_failure() says why. */
bool is_defined(const problem *problem);

double problem_flops(const problem *problem); /* 0 for the operations that only move memory */
double problem_bytes(const problem *problem); /* each input read once, and the output written once */
label problem_label(const problem *problem);

#endif
