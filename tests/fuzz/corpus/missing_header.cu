#include "absent.h"
#include <cudnn.h>
#include <lib/../absent.h>
#ifndef GUARD_H
#define GUARD_H
#line 40 "other.cu"
#if defined(WIDE) && __has_include("wide.h") || CUDNN_MAJOR > 8
namespace wide {
typedef double real;
}
using namespace wide;
#define SIZE __COUNTER__
#elif !defined NARROW
#undef SIZE
void host(int n) {}
#endif
template <typename T> __device__ T twice(T x) { return x * 2; }
extern "C" {
__global__ void k(long *p) { *p = twice(INT64_C(1)) + __LINE__ + UINTPTR_MAX; }
}
int main() {}
#endif
