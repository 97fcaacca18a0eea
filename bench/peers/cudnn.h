/* cuDNN has two interfaces, and each is much faster than the other on some layers, so both are searched.
 * A prepare function returns how many algorithms it has for the problem, the likeliest first.
 * A run function takes the pointers to x, w and y, in that order. */
#ifndef BENCH_PEERS_CUDNN_H
#define BENCH_PEERS_CUDNN_H

#include <cudnn.h>

#include "bench/peers/cuda.h"

int prepare_cudnn_graph(const cuda_context *context, cudnnHandle_t handle, const problem *problem);
bool run_cudnn_graph(int algorithm, void *const pointers[OPERANDS]);

int prepare_cudnn_classic(const cuda_context *context, cudnnHandle_t handle, const problem *problem);
bool run_cudnn_classic(int algorithm, void *const pointers[OPERANDS]);

bool cudnn_succeeded(cudnnStatus_t status);
cudnnDataType_t cudnn_type(gpucore_type type);

#endif
