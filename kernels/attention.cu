// y = softmax(scale q kᵀ + biases) v, a block of keys at a time, so that the scores are never stored (FlashAttention).
//
// The queries of all the heads that share a key head are the rows of one matrix, and a block takes a tile of M rows.
// A mainloop takes it through the keys, and an engine (engines/) multiplies. For decoding, the keys are split among
// several blocks, and attention_combine.cu joins their results. This file turns the host's macros into template
// arguments.
#include "kernels/attention/tokens.cuh"
#include "kernels/formats/Q4_0.cuh"
#include "kernels/formats/Q8_0.cuh"
#include ENGINE_FILE
#include MAINLOOP_FILE

struct Attention {
    typedef ENGINE Engine;
    typedef TokenStorage<Q_TYPE, Unquantised, Q_ALIGNED> Q;
    typedef TokenStorage<K_TYPE, K_FORMAT, K_ALIGNED> K;
    typedef TokenStorage<V_TYPE, V_FORMAT, V_ALIGNED> V;
    typedef Y_TYPE Y;
    typedef MASK_TYPE Mask;

    // The widths are padded with zeros to what the engine multiplies, and pass through shared memory in PIECES.
    static constexpr int WIDTH = PADDED_WIDTH, VALUE_WIDTH = PADDED_VALUE_WIDTH, PIECES = WIDTH_PIECES;
    static constexpr int M = TILE_ROWS, N = TILE_KEYS, TEAM_M = TEAM_ROWS, STAGES = RING_STAGES;
    static constexpr int Q_STAGES = QUERY_STAGES;
    static constexpr int BLOCK_THREADS = THREADS;
    static constexpr bool USES_TMA = WITH_TMA, Q_USES_TMA = WITH_QUERY_TMA, IS_Y_ALIGNED = Y_ALIGNED,
                          IS_PAGED = WITH_PAGES;
    static constexpr bool HAS_MASK = WITH_MASK, HAS_EXTENTS = WITH_EXTENTS, HAS_ALIBI = WITH_ALIBI, HAS_CAP = WITH_CAP;
    // Otherwise the scale is positive, and is applied for free along with the exponential.
    static constexpr bool SCALES_FIRST = WITH_SCALE_FIRST;
};

static_assert(Mainloop<Attention>::SHARED_CHUNKS * 16 <= SHARED_BYTES, "the host must provide the shared memory");

// A pointer is null where its tensor is absent. `workspace` and `counters` are scratch memory.
__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    attention(const Byte *__restrict__ q, const Byte *__restrict__ k, const Byte *__restrict__ v, Y_TYPE *y,
              float *log_sum_exp, const MASK_TYPE *__restrict__ mask, const float *__restrict__ slopes,
              const float *__restrict__ sinks, const int *__restrict__ query_lengths,
              const int *__restrict__ key_lengths, const int *__restrict__ block_table, uint4 *workspace,
              unsigned *counters, Problem problem) {
    __block_keeps_together();
    Mainloop<Attention>::run(problem, {q, k, v, y, log_sum_exp, mask, slopes, sinks, query_lengths, key_lengths,
                                       block_table, workspace, counters});
}
