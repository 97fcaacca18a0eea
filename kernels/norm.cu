// y = (x - mean) / sqrt(variance + epsilon) * weight + bias along one axis. reduce/held.cuh shares out the work.
//
//   HOW   MOMENTS for layer norm. SUM_SQUARES for RMS norm, which takes the mean to be 0
//   ONE_PIECE   1 if a team holds its whole row, and so keeps no state in its registers while it reads
//   HAS_WEIGHT, WEIGHT_TYPE, HAS_BIAS, BIAS_TYPE
#include "kernels/reduce/held.cuh"
#include "kernels/reduce/scales.cuh"

typedef WEIGHT_TYPE Weight;
typedef BIAS_TYPE Bias;

struct Options {
    Index weight_stride, bias_stride;
    Value epsilon;
};

// The result is the same at any scale (reduce/scales.cuh), so x goes to one at which its variance is right.
struct Normaliser {
    int scale;
    Value mean, variance; // with epsilon
};

__device__ Value variance_at(int scale, Value squares, const Rows &rows, const Options &options) {
    return squares / (Value)(rows.length * RUN) + at_scale(at_scale(options.epsilon, scale), scale);
}

__device__ void read_at(int scale, const Rows &rows, const X *x, Index position, Value (&run)[RUN]) {
    load_run(run_at(x, rows.x_stride, position, 0), run);
#pragma unroll
    for (int j = 0; j < RUN; j++) run[j] = at_scale(run[j], scale);
}

#if HOW == MOMENTS
// Squares are taken around the mean, as their sum would otherwise lose the variance of values far from zero.
template <int RUNS> __device__ State summarise(Index first, Index end, const Value (&runs)[RUNS][RUN]) {
    Value count = 0, excess = 0;
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        if (first + i * LANES >= end) continue;
        count += RUN;
#pragma unroll
        for (int j = 0; j < RUN; j++) excess += runs[i][j] - runs[0][0];
    }
    State state = {count, runs[0][0] + excess / count, 0};
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        if (first + i * LANES >= end) continue;
#pragma unroll
        for (int j = 0; j < RUN; j++) state.squares += (runs[i][j] - state.mean) * (runs[i][j] - state.mean);
    }
    return state;
}

// The moments are the plain ones, whichever scale the row needs: a second set would take too many registers.
__device__ Normaliser normaliser_of(State whole, const Rows &rows, const Options &options) {
    constexpr float TINY = 0x1p-100f;
    Value variance = variance_at(PLAIN, whole.squares, rows, options);
    Normaliser normaliser = {!isfinite(variance)                 ? SHRUNK
                             : SCALES > GROWN && variance < TINY ? GROWN
                                                                 : PLAIN,
                             whole.mean, variance};
    return normaliser;
}

__device__ bool takes_slow_path(Normaliser normaliser) { return any_team(normaliser.scale != PLAIN); }

// Takes the moments again, at that scale. Every thread of the block calls this.
__device__ Normaliser settle(Normaliser plain, const Rows &rows, const Options &options, const X *x, Index length) {
    State state = empty_state();
#pragma unroll 1
    for (Index position = own_lane(); position < (plain.scale == PLAIN ? 0 : length); position += LANES) {
        Value run[1][RUN];
        read_at(plain.scale, rows, x, position, run[0]);
        state = merge(state, summarise(0, 1, run));
    }
    state = merge_team(state);
    Normaliser scaled = {plain.scale, state.mean, variance_at(plain.scale, state.squares, rows, options)};
    // A constant row's mean may be too large to grow, and its plain moments are exact.
    if (plain.scale != PLAIN && isfinite(scaled.variance)) return scaled;
    plain.scale = PLAIN;
    return plain;
}

#else
__device__ State summarise(Index first, Index end, const Value (&held)[HELD][RUN]) {
    State state = empty_state();
#pragma unroll
    for (int i = 0; i < HELD; i++)
#pragma unroll
        for (int j = 0; j < RUN; j++) state = merge(state, state_of(held[i][j], 0));
    return state;
}

__device__ Normaliser normaliser_of(State whole, const Rows &rows, const Options &options) {
    Value variances[SCALES];
#pragma unroll
    for (int scale = 0; scale < SCALES; scale++)
        variances[scale] = variance_at(scale, whole.sums[scale], rows, options);
    int scale = best_scale(variances);
    Normaliser normaliser = {scale, 0, pick_scale(variances, scale)};
    return normaliser;
}

__device__ bool takes_slow_path(Normaliser normaliser) { return normaliser.scale != PLAIN; }

__device__ Normaliser settle(Normaliser normaliser, const Rows &rows, const Options &options, const X *x,
                             Index length) {
    return normaliser;
}
#endif

template <int RUNS>
__device__ void write_runs(const Rows &rows, const Options &options, Y *y, const Weight *weight, const Bias *bias,
                           Index first, Value mean, Value inverse_deviation, Value (&runs)[RUNS][RUN]) {
#pragma unroll
    for (int i = 0; i < RUNS; i++) {
        if (first + i * LANES >= rows.length) continue;
        Value weights[RUN], biases[RUN];
        if (HAS_WEIGHT) load_run(run_at(weight, options.weight_stride, first, i), weights);
        if (HAS_BIAS) load_run(run_at(bias, options.bias_stride, first, i), biases);
#pragma unroll
        for (int j = 0; j < RUN; j++) {
            runs[i][j] = (runs[i][j] - mean) * inverse_deviation;
            if (HAS_WEIGHT) runs[i][j] *= weights[j];
            if (HAS_BIAS) runs[i][j] += biases[j];
        }
        store_run(run_at(y, rows.y_stride, first, i), runs[i]);
    }
}

// For the rare row that needs another scale. It goes a run at a time and ends the kernel, so it takes no registers from
// the usual path, which has none to spare: past 64, NVIDIA's OpenCL and Vulkan fit half as many large blocks.
__device__ void normalise_slowly(const Rows &rows, const Options &options, const X *x, Y *y, const Weight *weight,
                                 const Bias *bias, Normaliser normaliser) {
    Row row = own_row(rows);
    normaliser = settle(normaliser, rows, options, x + row.origin.x, row.length);
    Value inverse_deviation = 1 / sqrt(normaliser.variance);
#pragma unroll 1
    for (Index position = own_lane(); position < row.length; position += LANES) {
        Value run[1][RUN];
        read_at(normaliser.scale, rows, x + row.origin.x, position, run[0]);
        write_runs(rows, options, y + row.origin.y, weight, bias, position, normaliser.mean, inverse_deviation, run);
    }
}

__global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    norm(const X *x, Y *y, const Weight *__restrict__ weight, const Bias *__restrict__ bias, Rows rows,
         Options options) {
    Row row = own_row(rows);

    Value held[HELD][RUN];
    State whole = empty_state();
    Index pieces = ONE_PIECE ? 1 : (row.length - own_lane() + PIECE - 1) / PIECE;
#pragma unroll 1
    for (Index piece = 0; piece < pieces; piece++) {
        Index first = own_lane() + piece * PIECE;
        read_held(rows, x + row.origin.x, first, row.length, 0, held);
        if (first < row.length) whole = merge(whole, summarise(first, row.length, held));
    }
    Normaliser normaliser = normaliser_of(merge_team(whole), rows, options);
    if constexpr (SCALES > 1) {
        if (takes_slow_path(normaliser)) {
            normalise_slowly(rows, options, x, y, weight, bias, normaliser);
            return;
        }
    }
    Value inverse_deviation = 1 / sqrt(normaliser.variance);

    // Backwards, because the last piece is still in the registers, and those before it may be in the cache.
#pragma unroll 1
    for (Index piece = pieces - 1; piece >= 0; piece--) {
        Index first = own_lane() + piece * PIECE;
        if (piece < pieces - 1) read_held(rows, x + row.origin.x, first, row.length, 0, held);
        if (first < row.length)
            write_runs(rows, options, y + row.origin.y, weight, bias, first, normaliser.mean, inverse_deviation, held);
    }
}
