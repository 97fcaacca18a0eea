__device__ float warp_sum(float x) {
    for (int step = 16; step; step /= 2) x += __shfl_xor_sync(~0u, x, step);
    return x;
}
__global__ void k(float *out, unsigned long long *count, int n) {
    __shared__ int seen;
    if (threadIdx.x >= n) return;
    for (int i = 0; i < n; i++) {
        if (out[i] < 0) continue;
        atomicMax(&seen, i);
        __syncthreads();
    }
    if (threadIdx.x < 32) atomicAdd(out, warp_sum(expf(out[threadIdx.x])));
    atomicAdd(count, __ballot_sync(~0u, seen) + __syncthreads_count(n));
}
