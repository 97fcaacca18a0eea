/* A GEMM on several devices. Each takes a band of c's rows, and streams it through its memory in tiles. */
#ifndef GPUCORE_MULTI_H
#define GPUCORE_MULTI_H

#include "src/base/hash.h"
#include "src/base/memory.h"
#include "src/base/thread.h"
#include "src/ops/product.h"

enum { GPUCORE_MATRICES = GPUCORE_C + 1, GPUCORE_SLOTS = 2 /* of each matrix: one is used while the other moves */ };

/* Indexed by GPUCORE_A, GPUCORE_B and GPUCORE_C. */
typedef struct gpucore_multiplication {
    gpucore_tensor matrices[GPUCORE_MATRICES];
    int inner_axes[GPUCORE_MATRICES]; /* along which each is contiguous */
    double alpha, beta;
    int allow_tf32;
} gpucore_multiplication;

/* Of one device, each in a second. */
typedef struct gpucore_rates {
    double flops, pinned_bytes, staged_bytes;
} gpucore_rates;

typedef struct gpucore_tiling {
    int64_t rows, columns, depth;
} gpucore_tiling;

/* A device of a set. */
typedef struct gpucore_set_member {
    gpucore_device *device;
    gpucore_queue *receiver, *multiplier, *sender;
    uint64_t tile_bytes; /* the most that all its tiles may take */
    double given_speed;  /* or 0 */
    gpucore_table known_rates;
    gpucore_arena rate_memory;

    /* For one call. */
    gpucore_rates rates;
    gpucore_multiplication band;
    gpucore_tiling tiling;
    gpucore_share share;
    gpucore_thread thread;
    int has_thread;
    gpucore_status status;
    gpucore_saved_error error;
} gpucore_set_member;

static inline gpucore_tiling gpucore_whole_of(const gpucore_multiplication *work) {
    const gpucore_tensor *c = &work->matrices[GPUCORE_C];
    gpucore_tiling whole = {c->shape[0], c->shape[1], work->matrices[GPUCORE_A].shape[1]};
    return whole;
}

static inline int64_t gpucore_cut_along(const gpucore_multiplication *work, int which, int axis) {
    return gpucore_larger(32, work->inner_axes[which] == axis ? gpucore_block_elements(work->matrices[which].type) : 1);
}

/* Bands and tiles start on multiples of these, so on whole quantised blocks. */
static inline gpucore_tiling gpucore_cuts_of(const gpucore_multiplication *work) {
    gpucore_tiling cuts = {
        gpucore_cut_along(work, GPUCORE_A, 0), gpucore_cut_along(work, GPUCORE_B, 1),
        gpucore_larger(gpucore_cut_along(work, GPUCORE_A, 1), gpucore_cut_along(work, GPUCORE_B, 0))};
    return cuts;
}

static inline int64_t gpucore_tile_extent(const gpucore_tiling *tiling, int which, int axis) {
    if (axis == 0) return which == GPUCORE_B ? tiling->depth : tiling->rows;
    return which == GPUCORE_A ? tiling->depth : tiling->columns;
}

static inline size_t gpucore_tile_bytes(const gpucore_tiling *tiling, int which, gpucore_type type) {
    return gpucore_type_bytes(type, gpucore_tile_extent(tiling, which, 0) * gpucore_tile_extent(tiling, which, 1));
}

/* A dense tile, with the matrix's type and orientation. */
static inline gpucore_tensor gpucore_tile_in(gpucore_buffer *buffer, const gpucore_multiplication *work, int which,
                                             const gpucore_tiling *tiling) {
    int inner = work->inner_axes[which];
    gpucore_tensor lines =
        gpucore_matrix(buffer, work->matrices[which].type, gpucore_tile_extent(tiling, which, !inner),
                       gpucore_tile_extent(tiling, which, inner));
    return inner ? lines : gpucore_transpose(lines, 0, 1);
}

/* A 16-bit c is summed over its depth's tiles in a tile of this type instead. */
static inline gpucore_type gpucore_running_sum_type(const gpucore_multiplication *work) {
    gpucore_type type = work->matrices[GPUCORE_C].type;
    return gpucore_type_is_16_bit(type) ? GPUCORE_F32 : type;
}

/* ---- rates.c ---- */

/* Sets the member's rates for these types, and measures them the first time. */
GPUCORE_INTERNAL gpucore_status gpucore_member_find_rates(gpucore_set_member *member,
                                                          const gpucore_multiplication *work);

/* ---- shares.c ---- */

/* Gives each member its band, which may be empty. */
GPUCORE_INTERNAL void gpucore_deal_bands(gpucore_set_member *members, size_t count, const gpucore_multiplication *work);
GPUCORE_INTERNAL gpucore_status gpucore_member_choose_tiling(gpucore_set_member *member);

/* ---- stream.c ---- */

/* Multiplies its band, and waits. */
GPUCORE_INTERNAL gpucore_status gpucore_member_stream(gpucore_set_member *member);

#endif
