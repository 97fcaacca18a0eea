/* One case of a benchmark: an operation, its sizes and its type. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include "bench/support.h"
#include "gpucore.h"

typedef enum operation {
    OPERATION_GEMM,
    OPERATION_CONV,
    OPERATION_REDUCE,
    OPERATION_SOFTMAX,
    OPERATION_CONVERT,
    OPERATION_TRANSPOSE,
    OPERATION_COPY
} operation;

/* C[m, n] = A[m, k] B[k, n], row-major. With trans_a, A is stored as [k, m]; with trans_b, B as [n, k]. */
typedef struct gemm_shape {
    int64_t m, n, k;
    bool trans_a, trans_b;
} gemm_shape;

/* Input [n, c, h, w] and filter [k, c, r, s]: stored in that order for f32, and channels last for 16-bit types. */
typedef struct conv_shape {
    int64_t n, c, h, w, k, r, s;
    int pad_h, pad_w, stride_h, stride_w;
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
    gpucore_type type;
    const char *name; /* what a model calls it, or NULL */
    gemm_shape gemm;
    conv_shape conv;
    matrix_shape matrix;
} problem;

typedef struct problem_list {
    problem *items;
    size_t count;
} problem_list;

typedef enum operand { FIRST_INPUT, SECOND_INPUT, OUTPUT, OPERANDS } operand;

typedef struct label {
    char text[128];
} label;

void append_problem(problem_list *list, problem item);

const char *type_name(gpucore_type type);
size_t type_size(gpucore_type type);
const char *operation_name(operation which);

/* The operand's type, shape and strides, with no buffer. It is dense. An absent operand has rank 0. */
gpucore_tensor operand_layout(const problem *problem, operand which);
size_t operand_bytes(const problem *problem, operand which);

double problem_flops(const problem *problem); /* 0 for the operations that only move memory */
double problem_bytes(const problem *problem); /* each input read once, and the output written once */
label problem_label(const problem *problem);

#endif
