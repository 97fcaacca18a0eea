// The gradients of layer norm and RMS norm. training/groups.cuh shares out the work: y is dx, and `other` the weight.
//
//   CENTRES   1 for layer norm
//
// In `rows` a group is a row. It leaves each row's Normaliser for `columns`, in which the rows are the members.
#include "kernels/training/statistics.cuh"

constexpr bool HAS_COLUMNS = HAS_WEIGHT_GRADIENT || HAS_BIAS_GRADIENT;

struct Options {
    Value epsilon, length;
    Index weight_gradient_stride, bias_gradient_stride;
};

struct Row : SumsTwo {
    Normaliser normaliser;
    TwoSums means;

    static __device__ Value gradient(const Member &member) {
        return is_swept(AT_OTHER) ? member.dy * member.other : member.dy;
    }

    __device__ void add(TwoSums &sums, const Member &member) const {
        if (CENTRES) sums.first += gradient(member);
        sums.second += gradient(member) * normaliser.normalise(member.x);
    }

    __device__ Results results_of(const Member &member) const {
        return {input_gradient(normaliser, means, normaliser.normalise(member.x), gradient(member)), 0};
    }
};

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    rows(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second,
         Normaliser *normalisers, Groups groups, Options options) {
    Tensors tensors = {x, y, dy, other, second};
    Share share = own_share(groups);
    Moments moments[1];
    TwoSums sums[1];
    Row row;
    sum_members(SumsMoments<false>{}, tensors, groups, share, moments);
    row.normaliser = settle<CENTRES>(moments[0], options.epsilon, tensors, groups, share).normaliser;
    sum_members(row, tensors, groups, share, sums);
    row.means = {sums[0].first / options.length, sums[0].second / options.length};
    write_members(row, tensors, groups, share);
    if (HAS_COLUMNS && share.leads) normalisers[share.group] = row.normaliser;
}

struct Column : SumsTwo {
    const Normaliser *normalisers;

    __device__ void add(TwoSums &sums, const Member &member) const {
        Normaliser normaliser = normalisers[member.number];
        sums.first += member.dy;
        sums.second += member.dy * normaliser.normalise(member.x);
    }
};

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    columns(const X_TYPE *x, Y_TYPE *y, const DY_TYPE *dy, const OTHER_TYPE *other, SECOND_TYPE *second,
            const Normaliser *__restrict__ normalisers, WEIGHT_GRADIENT_TYPE *weight_gradient,
            BIAS_GRADIENT_TYPE *bias_gradient, TwoSums *parts, Groups groups, Options options) {
    Share share = own_share(groups);
    Column column;
    column.normalisers = normalisers;
    TwoSums sums[SLOTS];
    sum_groups(column, {x, y, dy, other, second}, groups, share, parts, sums);
    ParameterGradients gradients = {weight_gradient, bias_gradient, options.weight_gradient_stride,
                                    options.bias_gradient_stride};
    if (STAGE != PARTS && share.leads) gradients.store(share.group, sums[0]);
}
