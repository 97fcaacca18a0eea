// Counts the elements of a cooperative matrix that aren't where engines/coopmat_open.cuh expects them.
#include "kernels/engines/coopmat_open.cuh"

typedef OpenCoopmat<half> Engine;
constexpr int SIDE = 16;

struct IsAstray {
    __device__ float operator()(float number, int row, int column) const { return number != row * SIDE + column; }
};

__global__ void __launch_bounds__(THREADS) coopmat_layout(unsigned *strays) {
    for (unsigned i = threadIdx.x; i < SIDE * SIDE; i += THREADS) ((float *)shared_chunks)[i] = i;
    __shared_barrier();
    Accumulator<Engine, SIDE, SIDE> numbers;
    UnpackedTile<Engine, SIDE, SIDE> tile;
    numbers.load(0, SIDE / 4);
    tile.unpack(numbers, 0);
    tile.map(IsAstray());
    for (int i = 0; i < BLOCK_VALUES; i++) atomicAdd(strays, (unsigned)tile.values[i]);
}
