// From a step's two products to the weights P, and to the scores' gradients dS.
//
// A row's statistics are what to add to its scores' exponents, and D. The block's own rows keep theirs in registers.
// Where the rows are the other side, they are the tile's columns, and a step's statistics are in shared memory.
#pragma once
#include "kernels/attention/exponential.cuh"
#include "kernels/attention_gradient/share.cuh"
#include "kernels/common/multiply_add.cuh"

// A thread's part of a team's tile.
template <typename Gradient, typename Layout> struct Weigher {
    static constexpr bool OWNS_KEYS = Gradient::OWNS_KEYS;
    static constexpr int ROWS = Layout::ROWS, COUNT = Layout::COUNT;

    Index first_own;
    Span met_by_all;
    float2 own_statistics[ROWS];
    int statistics_start; // a chunk

    __device__ void start(const Call<Gradient> &call, const Share<Gradient> &share, int m) {
        first_own = share.first_own + m;
        met_by_all = share.template met_by_tile<true>(call.problem, first_own, Gradient::TEAM_M);
        if constexpr (!OWNS_KEYS) {
#pragma unroll
            for (int slot = 0; slot < ROWS; slot++)
                own_statistics[slot] =
                    share.statistics(call)[min(first_own + Layout::row(slot), call.backward.statistics_pitch - 1)];
        }
    }

    // Every layout gives a thread its columns in aligned pairs.
    __device__ float2 statistics_of(int i) const {
        if constexpr (OWNS_KEYS) {
            uint4 pair = shared_chunks[statistics_start + Layout::column(i - i % 2) / 2];
            return make_float2(__uint_as_float(i % 2 ? pair.z : pair.x), __uint_as_float(i % 2 ? pair.w : pair.y));
        } else {
            return own_statistics[Layout::row_slot(i)];
        }
    }

    __device__ float add_biases(const Call<Gradient> &call, const Share<Gradient> &share, Index first_other, int i,
                                float score) const {
        const Problem &problem = call.problem;
        Index own = first_own + Layout::row(Layout::row_slot(i)), other = first_other + Layout::column(i);
        Index key = min(OWNS_KEYS ? own : other, share.keys - 1);
        Row row = row_at(problem, share.work, min(OWNS_KEYS ? other : own, share.work.rows - 1));
        if (Gradient::HAS_ALIBI)
            score -= call.slopes[row.head * problem.slope_stride] * fabsf((float)(row.query + share.work.lead - key));
        if (!Gradient::HAS_MASK) return score;
        float bias = convert<float>(call.mask[offset_of(problem.mask, share.work, row) + key * problem.mask.width]);
        return bias == -INFINITY ? bias : score + bias;
    }

    // These go by recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
    template <int FIRST = 0, typename Tile>
    __device__ void exponentiate(const Call<Gradient> &call, const Share<Gradient> &share, Index first_other,
                                 Tile &scores, Tile &slopes) const {
        const Problem &problem = call.problem;
#pragma unroll
        for (int i = FIRST; i < smaller(FIRST + 8, COUNT); i++) {
            float2 statistics = statistics_of(i);
            if constexpr (Gradient::SCALES_FIRST) {
                float score = scores.values[i] * problem.scale;
                if constexpr (Gradient::HAS_CAP) {
                    float tangent = tanhf(score * (1 / problem.soft_cap));
                    score = problem.soft_cap * tangent;
                    if (Gradient::SUMS_KEYS)
                        slopes.values[i] = (slopes.values[i] - statistics.y) * (1 - tangent * tangent);
                }
                scores.values[i] =
                    power_of_two((add_biases(call, share, first_other, i, score) + statistics.x) * LOG2_E);
            } else {
                scores.values[i] = power_of_two(multiply_add(scores.values[i], problem.scale * LOG2_E, statistics.x));
            }
        }
        if constexpr (FIRST + 8 < COUNT) exponentiate<FIRST + 8>(call, share, first_other, scores, slopes);
    }

    template <typename Tile>
    __device__ void hide_unmet(const Problem &problem, const Share<Gradient> &share, Index first_other,
                               Tile &weights) const {
        int firsts[ROWS], ends[ROWS];
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            Span met = share.met_by(problem, first_own + Layout::row(slot));
            firsts[slot] = (int)min(max(met.first - first_other, (Index)0), (Index)Gradient::N) - Layout::column(0);
            ends[slot] = (int)min(max(met.end - first_other, (Index)0), (Index)Gradient::N) - Layout::column(0);
        }
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            int slot = Layout::row_slot(i), column = Layout::column(i) - Layout::column(0);
            weights.values[i] = column >= firsts[slot] && column < ends[slot] ? weights.values[i] : 0;
        }
    }

    // The scores become the weights. `slopes`, which holds dy vᵀ, is used only under a soft cap.
    template <typename Tile>
    __device__ void weigh(const Call<Gradient> &call, const Share<Gradient> &share, Index first_other, Tile &scores,
                          Tile &slopes) const {
        exponentiate(call, share, first_other, scores, slopes);
        if (first_other < met_by_all.first || first_other + Gradient::N > met_by_all.end)
            hide_unmet(call.problem, share, first_other, scores);
    }

    // And then `slopes` becomes dS.
    template <int FIRST = 0, typename Tile> __device__ void differentiate(const Tile &weights, Tile &slopes) const {
#pragma unroll
        for (int i = FIRST; i < smaller(FIRST + 8, COUNT); i++)
            slopes.values[i] =
                weights.values[i] * (Gradient::HAS_CAP ? slopes.values[i] : slopes.values[i] - statistics_of(i).y);
        if constexpr (FIRST + 8 < COUNT) differentiate<FIRST + 8>(weights, slopes);
    }
};
