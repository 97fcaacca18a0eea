// Every part of the tile layer in one kernel: y = softmax(q kᵀ / 4, with later keys masked) v, a block of keys at a
// time.
//
// q is [M, HEAD_WIDTH], k is [keys, HEAD_WIDTH], v is [keys, VALUE_WIDTH], and y has `rows` of v's width. The host
// gives the capitals, with ENGINE and its file.
#include "kernels/tile/loader.cuh"
#include "kernels/tile/multiply.cuh"
#include "kernels/tile/unpack.cuh"
#include ENGINE_FILE

typedef ENGINE Engine;
typedef Engine::Sum Sum;
constexpr int TEAMS = THREADS / Engine::LANES, KEY_BLOCKS = 2;

typedef TileLoader<GlobalMatrix<ELEMENT, true>, TEAMS * TEAM_M, HEAD_WIDTH, THREADS, Engine::COPIES> QLoader;
typedef TileLoader<GlobalMatrix<ELEMENT, true>, BLOCK_KEYS, HEAD_WIDTH, THREADS, Engine::COPIES> KLoader;
typedef TileLoader<GlobalMatrix<ELEMENT, false>, VALUE_WIDTH, BLOCK_KEYS, THREADS, Engine::COPIES> VLoader;
typedef SharedTile<Engine, QLoader::Shape> QTile;
typedef SharedTile<Engine, KLoader::Shape> KTile;
typedef SharedTile<Engine, VLoader::Shape> VTile;
typedef UnpackedTile<Engine, TEAM_M, BLOCK_KEYS> Scores;
typedef UnpackedTile<Engine, TEAM_M, VALUE_WIDTH> Outputs;
typedef RegisterOperand<Engine, TEAM_M, BLOCK_KEYS> Weights;

constexpr int ROWS = Scores::ROWS, SCRATCH_START = QTile::CHUNKS + KTile::CHUNKS + VTile::CHUNKS;
constexpr int SCRATCH = larger(larger(Scores::SCRATCH_CHUNKS, Outputs::SCRATCH_CHUNKS), Weights::SCRATCH_CHUNKS);
static_assert((SCRATCH_START + TEAMS * SCRATCH) * 16 <= SHARED_BYTES, "the tiles must fit");

// Row r sees the keys up to r + BLOCK_KEYS - 5.
struct ScaleAndMask {
    int lead;
    __device__ Sum operator()(Sum score, int row, int key) const { return key <= row + lead ? score / 4 : -1e30f; }
};
struct Larger {
    __device__ Sum operator()(Sum a, Sum b) const { return fmaxf(a, b); }
};
struct Plus {
    __device__ Sum operator()(Sum a, Sum b) const { return a + b; }
};
struct ExpOfDifference {
    __device__ Sum operator()(Sum a, Sum b) const { return __expf(fmaxf(a - b, -80)); }
};

template <typename Loader, typename Tile>
__device__ void load(const ELEMENT *matrix, Index extent, Strided strides, Index mn, KStep step, Tile tile) {
    Loader loader;
    loader.start({(const Byte *)matrix, 0, extent, strides}, mn);
    loader.load(step, tile);
}

__global__ void __launch_bounds__(THREADS)
    attention(float *y, const ELEMENT *q, const ELEMENT *k, const ELEMENT *v, int rows) {
    constexpr int KEYS = KEY_BLOCKS * BLOCK_KEYS;
    QTile queries = {0};
    KTile keys = {QTile::CHUNKS};
    VTile values = {QTile::CHUNKS + KTile::CHUNKS};
    int m = (int)Engine::team() * TEAM_M, scratch = SCRATCH_START + (int)Engine::team() * SCRATCH;
    load<QLoader>(q, rows, {HEAD_WIDTH, 1}, 0, {0, HEAD_WIDTH, true}, queries);

    Accumulator<Engine, TEAM_M, VALUE_WIDTH> weighted;
    Outputs outputs;
    Sum highest[ROWS], totals[ROWS], factors[ROWS];
    weighted.clear();
#pragma unroll
    for (int i = 0; i < ROWS; i++) highest[i] = -1e30f, totals[i] = 0;

#pragma unroll 1
    for (int first = 0; first < KEYS; first += BLOCK_KEYS) {
        __shared_barrier();
        load<KLoader>(k, KEYS, {HEAD_WIDTH, 1}, first, {0, HEAD_WIDTH, true}, keys);
        load<VLoader>(v, VALUE_WIDTH, {1, VALUE_WIDTH}, 0, {first, KEYS, true}, values);
        await_tiles<Engine>();

        Accumulator<Engine, TEAM_M, BLOCK_KEYS> products;
        products.clear();
        multiply_add_tiles<Engine, HEAD_WIDTH>(products, queries, keys, {m, 0, 0});

        Scores scores;
        Sum found[ROWS];
        scores.unpack(products, scratch);
        scores.map(ScaleAndMask{m + BLOCK_KEYS - 5 - first});
        scores.reduce_rows(Larger(), -1e30f, found);
#pragma unroll
        for (int i = 0; i < ROWS; i++) {
            factors[i] = ExpOfDifference()(highest[i], fmaxf(highest[i], found[i]));
            highest[i] = fmaxf(highest[i], found[i]);
        }
        scores.map_rows(ExpOfDifference(), highest);
        scores.reduce_rows(Plus(), 0, found);
#pragma unroll
        for (int i = 0; i < ROWS; i++) totals[i] = totals[i] * factors[i] + found[i];

        outputs.unpack(weighted, scratch);
        outputs.map_rows(Times(), factors);
        outputs.pack(weighted, scratch);

        Weights weights;
        weights.take(scores, scratch);
        multiply_add_operand<Engine>(weighted, weights, values, 0);
    }

#pragma unroll
    for (int i = 0; i < ROWS; i++) factors[i] = 1 / totals[i];
    outputs.unpack(weighted, scratch);
    outputs.map_rows(Times(), factors);
    outputs.store(y + m * VALUE_WIDTH, VALUE_WIDTH, rows - m, VALUE_WIDTH);
}
