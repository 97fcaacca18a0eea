// Axes that up to four tensors share. Each kernel says which tensor has which number.
#pragma once
#include "kernels/common/index.cuh"

constexpr int JOINT_TENSORS = 4;

struct JointAxis {
    Divisor extent;
    Index strides[JOINT_TENSORS];
};

struct JointOffsets {
    Index of[JOINT_TENSORS];
};

// The axes are listed innermost first.
template <int COUNT> __device__ JointOffsets locate(const JointAxis (&axes)[COUNT], Index position) {
    JointOffsets offsets = {};
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        Index coordinate = i == COUNT - 1 ? position : peel(position, axes[i].extent);
#pragma unroll
        for (int tensor = 0; tensor < JOINT_TENSORS; tensor++)
            offsets.of[tensor] += coordinate * axes[i].strides[tensor];
    }
    return offsets;
}

// The rows along one axis, which AXES others number.
struct Rows {
    Index count, length;
    Index steps[JOINT_TENSORS]; // between a row's elements
    JointAxis axes[AXES];
};
