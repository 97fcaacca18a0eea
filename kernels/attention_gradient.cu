// The gradients of attention. With the weights P = exp(scores - log-sum-exp), and D the rows' sums of dy y:
//
//   dv = Pᵀ dy      dS = P (dy vᵀ - D)      dq = scale dS k      dk = scale dSᵀ q
//
// A block owns a tile of queries, or of keys, and takes it past all the tokens of the other side. So no two blocks add
// to one result, and every run gives the same bits. The price is that each launch works out P and dS again.
// attention_statistics.cu runs first. This file turns the host's macros into template arguments.
#include "kernels/attention_gradient/share.cuh"
#include ENGINE_FILE
#include MAINLOOP_FILE

struct Gradient {
    typedef ENGINE Engine;
    typedef Q_TYPE Element;
    typedef RESULT_TYPE Result;
    typedef MASK_TYPE Mask;
    typedef TokenStorage<Element, Unquantised, INPUTS_ALIGNED> Storage;

    static constexpr bool OWNS_KEYS = WITH_OWN_KEYS;
    static constexpr bool SUMS_KEYS = WITH_KEY_SUMS, SUMS_VALUES = WITH_VALUE_SUMS; // dq or dk; dv
    static constexpr int WIDTH = PADDED_WIDTH, VALUE_WIDTH = PADDED_VALUE_WIDTH, PIECES = WIDTH_PIECES;
    // A tile has M of the block's own tokens, and a step takes N of the others.
    static constexpr int M = TILE_ROWS, N = TILE_KEYS, TEAM_M = TEAM_ROWS, STAGES = RING_STAGES;
    static constexpr int BLOCK_THREADS = THREADS;
    static constexpr bool HOLDS_OWN = WITH_HELD_TOKENS, ARE_RESULTS_ALIGNED = RESULTS_ALIGNED;
    // A CPU keeps the sums in memory anyway, and is slow to compile a loop over them that is unrolled.
    static constexpr bool INDEXES_SUMS = WITH_INDEXED_SUMS;
    static constexpr bool HAS_MASK = WITH_MASK, HAS_ALIBI = WITH_ALIBI, HAS_CAP = WITH_CAP;
    static constexpr bool SCALES_FIRST = HAS_MASK || HAS_ALIBI || HAS_CAP;
};

static_assert(Mainloop<Gradient>::SHARED_CHUNKS * 16 <= SHARED_BYTES, "the host must provide the shared memory");

// A pointer is null where its tensor is absent. `tickets` counts the tiles that persistent blocks have taken.
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    attention_gradient(const Byte *__restrict__ q, const Byte *__restrict__ k, const Byte *__restrict__ v,
                       const Byte *__restrict__ dy, RESULT_TYPE *key_sums, RESULT_TYPE *value_sums,
                       const float2 *__restrict__ statistics, const MASK_TYPE *__restrict__ mask,
                       const float *__restrict__ slopes, const int *__restrict__ query_lengths,
                       const int *__restrict__ key_lengths, unsigned *tickets, Problem problem, Backward backward) {
    __block_keeps_together();
    Mainloop<Gradient>::run({problem, backward, q, k, v, dy, key_sums, value_sums, statistics, mask, slopes,
                             query_lengths, key_lengths, tickets});
}
