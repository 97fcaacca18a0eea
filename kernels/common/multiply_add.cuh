// One multiply-add, in the type of the sums.
#pragma once

__device__ float multiply_add(float a, float b, float sum) { return __multiply_add(a, b, sum); }
__device__ double multiply_add(double a, double b, double sum) { return __multiply_add(a, b, sum); }
__device__ int multiply_add(int a, int b, int sum) { return (int)((unsigned)(a * b) + (unsigned)sum); }
