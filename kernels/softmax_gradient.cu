// The gradient of softmax, or of its logarithm. training/groups.cuh shares out the rows: x is the forward pass's
// result, and y is dx.
//
//   LOGARITHM
//   IS_MASKED   1 if the forward pass had a mask. What it gave a masked element is a constant, whose dy is left out
#include "kernels/training/groups.cuh"

struct Options {
    Value scale;
};

struct Row : SumsTwo {
    Value scale, sum;

    static __device__ bool is_masked(const Member &member) {
        return IS_MASKED && (LOGARITHM ? isinf(member.x) : member.x == 0);
    }

    __device__ void add(TwoSums &sums, const Member &member) const {
        if (!is_masked(member)) sums.first += LOGARITHM ? member.dy : member.dy * member.x;
    }

    __device__ Results results_of(const Member &member) const {
        if (is_masked(member)) return {0, 0};
        if constexpr (LOGARITHM) return {scale * (member.dy - exp(member.x) * sum), 0};
        return {scale * member.x * (member.dy - sum), 0};
    }
};

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    softmax_gradient(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second,
                     Groups groups, Options options) {
    Tensors tensors = {x, y, dy, other, second};
    Share share = own_share(groups);
    Row row = {};
    TwoSums sums[1];
    sum_members(row, tensors, groups, share, sums);
    row.scale = options.scale, row.sum = sums[0].first;
    write_members(row, tensors, groups, share);
}
