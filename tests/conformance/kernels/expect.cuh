// A self-checking kernel takes a report, 64 KiB of zeroed scratch memory, and a zero that no compiler can see through.
// These files are plain CUDA, so nvcc's build of them must pass too.
#pragma once
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math.h>
#include <stdint.h>

struct Report {
    int failed_line, has_passed;
};

#define TEST(name) extern "C" __global__ void name(Report *report, int *scratch, int zero)
#define EXPECT(...) ((__VA_ARGS__) ? report->has_passed = 1 : report->failed_line = __LINE__)
