// A and B, as the matrices that a tile of C is made of.
#pragma once
#include "kernels/gemm/im2col.cuh"
#include "kernels/gemm/scheduler.cuh"
#include "kernels/tile/global.cuh"

// What a mainloop is given to read, and scratch memory for its own use.
struct Inputs {
    const Byte *a, *b;
    uint4 *workspace;
};

template <typename Matrix, int ALONG, typename Sizes>
__device__ Matrix operand_of(const Sizes &problem, const Inputs &inputs, const Work &work) {
    Dimension dimension = dimension_of<ALONG>(problem);
    Matrix matrix;
    matrix.data = ALONG == ALONG_M ? inputs.a : inputs.b;
    matrix.origin = ALONG == ALONG_M ? work.origins.a : work.origins.b;
    matrix.extent = dimension.extent;
    matrix.addressing.mn_stride = dimension.stride;
    matrix.addressing.k_stride = Matrix::K_MAJOR && Matrix::READS == 1 ? 1 : dimension.k_stride;
    if constexpr (!std::is_same_v<decltype(matrix.addressing), Strided>) matrix.addressing.window = problem.window;
    return matrix;
}
