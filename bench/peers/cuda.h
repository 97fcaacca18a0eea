/* What the peers on the CUDA runtime share. */
#ifndef BENCH_PEERS_CUDA_H
#define BENCH_PEERS_CUDA_H

#include <cuda_runtime_api.h>

#include "bench/contender.h"

typedef struct cuda_context {
    machine *machine;
    cudaStream_t stream;
    char *buffers[BUFFERS];
    void *workspace;
    size_t workspace_bytes;
} cuda_context;

/* The context outlives them. */
contender cublas_contender(const cuda_context *context);
contender cudnn_contender(const cuda_context *context);

#endif
