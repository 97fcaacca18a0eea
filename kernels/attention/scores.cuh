// From products to scores: the scale, the soft cap, the biases, and the keys that a row doesn't see.
#pragma once
#include "kernels/attention/problem.cuh"

// A thread's rows of a team's tile, whose first is `m` rows into the work.
template <typename Attention, typename Layout> struct Scorer {
    static constexpr int ROWS = Layout::ROWS;

    Index positions[ROWS], mask_offsets[ROWS];
    float slopes[ROWS];
    Index first_seen, end_seen; // by all of the team's rows

    __device__ void start(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, int m) {
        Index first_row = work.first_row + m, last_row = max(work.rows - 1, (Index)0);
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            Row row = row_at(problem, work, min(first_row + Layout::row(slot), last_row));
            positions[slot] = row.query + work.lead;
            if (Attention::HAS_MASK) mask_offsets[slot] = offset_of(problem.mask, work, row);
            if (Attention::HAS_ALIBI) slopes[slot] = tensors.slopes[row.head * problem.slope_stride];
        }
        Index last_position = divide(min(first_row + Attention::TEAM_M - 1, last_row), problem.group) + work.lead;
        first_seen = max(last_position - problem.behind, work.first_key);
        end_seen = divide(first_row, problem.group) + work.lead + problem.ahead + 1;
    }

    __device__ float biased(const Problem &problem, const Tensors<Attention> &tensors, float product, int slot,
                            Index key) const {
        float score = product * problem.scale;
        if (Attention::HAS_CAP) score = problem.soft_cap * tanhf(score * (1 / problem.soft_cap));
        if (Attention::HAS_ALIBI) score -= slopes[slot] * fabsf((float)(positions[slot] - key));
        if (!Attention::HAS_MASK) return score;
        float bias = convert<float>(tensors.mask[mask_offsets[slot] + max(key, (Index)0) * problem.mask.width]);
        return bias == -INFINITY ? bias : score + bias;
    }

    // By recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
    template <int FIRST = 0, typename Tile>
    __device__ void add_biases(const Problem &problem, const Tensors<Attention> &tensors, Index first_key,
                               Tile &scores) const {
        constexpr int END = smaller(FIRST + 8, Layout::COUNT);
#pragma unroll
        for (int i = FIRST; i < END; i++)
            scores.values[i] =
                biased(problem, tensors, scores.values[i], Layout::row_slot(i), first_key + Layout::column(i));
        if constexpr (END < Layout::COUNT) add_biases<END>(problem, tensors, first_key, scores);
    }

    // Hides the keys before each row's first, or those from its end on.
    template <bool BEFORE, typename Tile>
    __device__ void hide(const Problem &problem, const Work &work, Index first_key, Tile &scores) const {
        int bounds[ROWS];
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) {
            Index bound =
                BEFORE ? max(positions[slot] - problem.behind, work.first_key) : positions[slot] + problem.ahead + 1;
            bounds[slot] = (int)min(max(bound - first_key, (Index)0), (Index)Attention::N) - Layout::column(0);
        }
#pragma unroll
        for (int i = 0; i < Layout::COUNT; i++) {
            bool is_before = Layout::column(i) - Layout::column(0) < bounds[Layout::row_slot(i)];
            scores.values[i] = is_before == BEFORE ? -INFINITY : scores.values[i];
        }
    }

    // Of the block of keys from `first_key` on.
    template <typename Tile>
    __device__ void score(const Problem &problem, const Tensors<Attention> &tensors, const Work &work, Index first_key,
                          Tile &products) const {
        if constexpr (Attention::SCALES_FIRST) add_biases(problem, tensors, first_key, products);
        if (first_key < first_seen) hide<true>(problem, work, first_key, products);
        if (first_key + Attention::N > end_seen) hide<false>(problem, work, first_key, products);
    }
};
