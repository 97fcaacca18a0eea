/* For the tests of the language's arithmetic. */
#ifndef TESTS_CONFORMANCE_EVALUATION_H
#define TESTS_CONFORMANCE_EVALUATION_H

#include "self_checking.h"

/* Runs a kernel whose parameters are its results, its operands and their count, with a thread for each. */
static inline void evaluate_kernel(const char *file, const char *entry, int count, const void *operands,
                                   size_t operand_bytes, void *results, size_t result_bytes) {
    gpucore_kernel *kernel = load_test_kernel(file, entry);
    gpucore_buffer *in = upload(operands, operand_bytes), *out = upload(results, result_bytes);
    gpucore_arg args[] = {gpucore_arg_buffer(out, 0), gpucore_arg_buffer(in, 0), gpucore_arg_int(count)};
    gpucore_grid grid = gpucore_grid_for(count, 64);
    assert_ok(gpucore_launch(queue, kernel, &grid, args, 3));
    assert_ok(gpucore_read(queue, out, 0, results, result_bytes));
    gpucore_buffer_destroy(in);
    gpucore_buffer_destroy(out);
    gpucore_kernel_destroy(kernel);
}

#endif
