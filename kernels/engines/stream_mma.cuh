// The stream engine for quantised weights and up to 8 rows of f16, on NVIDIA's tensor cores. With multiply-adds,
// unpacking takes longer than reading.
#pragma once

#define STREAMS_TO_TENSOR_CORES 1
#include "kernels/engines/stream.cuh"
