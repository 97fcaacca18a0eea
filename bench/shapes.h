/* Lists of GEMM or convolution sizes, from CSV files. docs/benchmarks.md describes the columns. */
#ifndef BENCH_SHAPES_H
#define BENCH_SHAPES_H

#include "bench/problem.h"

/* Both append problems that have no type yet. A failure's message gives the line and the cause. */
bool parse_shapes(const void *bytes, size_t size, problem_list *list);
bool read_shapes(const char *path, problem_list *list);

#endif
