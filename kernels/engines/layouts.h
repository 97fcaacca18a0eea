/* How much shared memory the engines' tiles take, in chunks of 16 bytes. The host includes this too, as C. */
#ifndef GPUCORE_ENGINE_LAYOUTS_H
#define GPUCORE_ENGINE_LAYOUTS_H

#ifdef __GPUCORE__
#define GPUCORE_LAYOUT constexpr
#else
#define GPUCORE_LAYOUT static inline
#endif

/* An operand's tile is MN by K, and arrives in lines that run along one of those. */
GPUCORE_LAYOUT int gpucore_tile_lines(int mn, int k, int k_major) { return k_major ? mn : k; }

GPUCORE_LAYOUT int gpucore_line_chunks(int mn, int k, int k_major, int element_bytes) {
    return (k_major ? k : mn) * element_bytes / 16;
}

/* mma, wgmma and AMD's engines spread the lines over the banks by permuting chunks, which takes no room. */
GPUCORE_LAYOUT int gpucore_swizzled_tile_chunks(int mn, int k, int element_bytes) {
    return mn * k * element_bytes / 16;
}

/* A cooperative matrix is read at a pitch, so its lines are padded instead. */
GPUCORE_LAYOUT int gpucore_padded_pitch(int mn, int k, int k_major, int element_bytes) {
    return gpucore_line_chunks(mn, k, k_major, element_bytes) + 1;
}

GPUCORE_LAYOUT int gpucore_padded_tile_chunks(int mn, int k, int k_major, int element_bytes) {
    return gpucore_tile_lines(mn, k, k_major) * gpucore_padded_pitch(mn, k, k_major, element_bytes);
}

/* xmx keeps panels of 32 bytes of K. A chunk of padding after each 8 of MN spreads a transposing store over the banks,
 * and two after each panel spread any other. */
GPUCORE_LAYOUT int gpucore_xmx_panel_chunks(int mn) { return mn * 2 + mn / 8 + 2; }

GPUCORE_LAYOUT int gpucore_xmx_tile_chunks(int mn, int k, int element_bytes) {
    return k * element_bytes / 32 * gpucore_xmx_panel_chunks(mn);
}

/* fma keeps [K][MN] in the accumulator's type. The padding spreads a transposing store over the banks. */
GPUCORE_LAYOUT int gpucore_fma_pitch(int mn, int k_major, int sum_bytes) {
    return mn * sum_bytes / 16 + (k_major ? 1 : 0);
}

GPUCORE_LAYOUT int gpucore_fma_tile_chunks(int mn, int k, int k_major, int sum_bytes) {
    return k * gpucore_fma_pitch(mn, k_major, sum_bytes);
}

/* Of rows that an accumulator stores. The padding spreads them over the banks. */
GPUCORE_LAYOUT int gpucore_sums_pitch(int n, int sum_bytes) { return n * sum_bytes / 16 + 2; }

#endif
