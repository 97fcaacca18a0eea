// What a Llama needs besides gpucore's operations.
// ELEMENT, float or half, is the activations' type.
typedef ELEMENT Element;

__device__ int own_column() { return blockIdx.x * blockDim.x + threadIdx.x; }

// A thread for each element, and the token in y.
__global__ void embed(float *stream, const Element *table, const int *tokens, int width) {
    int column = own_column(), token = blockIdx.y;
    if (column < width) stream[token * width + column] = table[(size_t)tokens[token] * width + column];
}

// Likewise. A row of `gate_up` holds a token's gates, and then what they let through.
__global__ void gate(Element *gated, const Element *gate_up, int width) {
    int column = own_column(), token = blockIdx.y;
    if (column >= width) return;
    float opening = gate_up[2 * token * width + column], up = gate_up[(2 * token + 1) * width + column];
    gated[token * width + column] = opening / (1 + expf(-opening)) * up;
}

// ---- For benchmarks ----

// Spreads weights evenly between -bound and bound, with a thread for each.
__global__ void randomise(float *weights, long long count, unsigned seed, float bound) {
    long long index = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned bits = (unsigned)index + seed * 0x9e3779b9u;
    for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 15) * 0x2c9277b5u;
    if (index < count) weights[index] = bound * ((float)bits * 0x1p-31f - 1);
}
