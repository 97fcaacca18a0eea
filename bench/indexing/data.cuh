// The inputs and the checksum that gpucore's program and CUB's share. run.py makes the same logits for PyTorch.

enum { BITS, STEPS, REAL_STEPS, LOGITS, COIN_FLIPS };

__device__ unsigned scramble(unsigned bits) {
    bits = (bits ^ bits >> 16) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 15) * 0x297a2d39u;
    return bits ^ bits >> 16;
}

// Steps are -1, 0 or 1, so that their sums are exact in any order. Logits are bell-shaped.
__global__ void make_data(unsigned *words, unsigned count, int kind, unsigned seed) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = scramble(i + seed * 0x40000000u), more = scramble(bits);
    if (i >= count) return;
    int step = (int)(bits % 3) - 1,
        bell = (int)((bits >> 16) + (bits & 0xffff) + (more >> 16) + (more & 0xffff)) - 131070;
    if (kind == BITS) words[i] = bits;
    if (kind == STEPS) words[i] = (unsigned)step;
    if (kind == REAL_STEPS) words[i] = __float_as_uint((float)step);
    if (kind == LOGITS) words[i] = __float_as_uint((float)bell * (1.0f / 16384));
    if (kind == COIN_FLIPS) words[i] = bits & 0x01010101u;
}

// It depends on every word and on its position.
__global__ void add_checksum(unsigned *sum, const unsigned *words, unsigned count) {
    unsigned own = 0;
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        own += scramble(words[i] + scramble(i));
    atomicAdd(sum, own);
}
