// A block's share of a gradient: a tile of its own tokens, and the tokens of the other side that it meets.
//
// The two sides are the keys, and the rows, which are the queries of all the heads that share a key head. Each side has
// two tensors. Those as wide as a key, q and k, give the scores. Those as wide as a value, dy and v, give dy vᵀ.
#pragma once
#include "kernels/attention/tokens.cuh"
#include "kernels/attention_gradient/layouts.h"

// What the host says besides the Problem.
struct Backward {
    Strides dy, key_sums, value_sums;
    Index tiles, section_heads; // a key head's tiles; the heads whose tokens the cache holds
    Index statistics_pitch;     // a key head's rows, rounded up to whole chunks
};

template <typename Gradient> struct Call {
    Problem problem;
    Backward backward;
    const Byte *q, *k, *v, *dy;
    typename Gradient::Result *key_sums, *value_sums;
    const float2 *statistics;
    const typename Gradient::Mask *mask;
    const float *slopes;
    const int *query_lengths, *key_lengths;
    unsigned *tickets;

    __device__ Index tile_count() const { return problem.batches * problem.key_heads * backward.tiles; }
};

struct Span {
    Index first, end;
};

template <typename Gradient> struct Share {
    static constexpr bool OWNS_KEYS = Gradient::OWNS_KEYS;

    Work work;           // of which only the batch, the key head, the rows and the lead are set
    Index queries, keys; // the sequence's
    Index first_own;
    Span others;

    __device__ Index own_count() const { return OWNS_KEYS ? keys : work.rows; }

    // The other side's tokens that one of the block's meets. Both ends rise with it.
    __device__ Span met_by(const Problem &problem, Index own) const {
        if constexpr (OWNS_KEYS) {
            Index query = own - work.lead;
            return {min(max(query - problem.ahead, (Index)0), queries) * problem.group.value,
                    min(max(query + problem.behind + 1, (Index)0), queries) * problem.group.value};
        } else {
            Index position = divide(own, problem.group) + work.lead;
            return {max(position - problem.behind, (Index)0), min(position + problem.ahead + 1, keys)};
        }
    }

    // Those that any of these meets, or that all of them do.
    template <bool BY_ALL> __device__ Span met_by_tile(const Problem &problem, Index first, int count) const {
        if (first >= own_count()) return {0, 0};
        Span low = met_by(problem, first), high = met_by(problem, min(first + count, own_count()) - 1);
        return {BY_ALL ? high.first : low.first, BY_ALL ? low.end : high.end};
    }

    // The tiles go in sections of heads. In each, those that a causal mask gives the most work go first.
    __device__ void start(const Call<Gradient> &call, Index number) {
        const Problem &problem = call.problem;
        Unsigned tiles = call.backward.tiles, section_heads = call.backward.section_heads;
        Unsigned first_head = (Unsigned)number / (section_heads * tiles) * section_heads;
        Unsigned heads = min(section_heads, problem.batches * problem.key_heads - first_head);
        Unsigned place = number - first_head * tiles, tile = place / heads, head = first_head + place - tile * heads;

        work.batch = head / (Unsigned)problem.key_heads;
        work.key_head = head % (Unsigned)problem.key_heads;
        queries = length_at(problem.has_query_lengths, call.query_lengths, work.batch * problem.query_length_stride,
                            problem.queries);
        keys =
            length_at(problem.has_key_lengths, call.key_lengths, work.batch * problem.key_length_stride, problem.keys);
        work.rows = queries * problem.group.value;
        work.lead = keys - queries;
        first_own = (OWNS_KEYS ? tile : tiles - 1 - tile) * Gradient::M;
        others = met_by_tile<false>(problem, first_own, Gradient::M);
        if (others.first < others.end) others.first -= others.first & 1; // a chunk has two rows' statistics
    }

    __device__ const float2 *statistics(const Call<Gradient> &call) const {
        return call.statistics + (work.batch * call.problem.key_heads + work.key_head) * call.backward.statistics_pitch;
    }

    template <bool IS_KEY> __device__ Index offset(const Problem &problem, const Strides &strides, Index token) const {
        Row key = {work.key_head, token};
        return offset_of(strides, work, IS_KEY ? key : row_at(problem, work, token));
    }
};

// One of the four inputs, from a token on, as TokenLoader wants it.
template <typename Gradient, bool IS_OWN, bool IS_VALUE> struct Tokens {
    static constexpr bool IS_KEY = IS_OWN == Gradient::OWNS_KEYS;

    const Call<Gradient> &call;
    const Share<Gradient> &share;
    Index first;

    __device__ Strides strides() const {
        if constexpr (IS_KEY)
            return IS_VALUE ? call.problem.v : call.problem.k;
        else
            return IS_VALUE ? call.backward.dy : call.problem.q;
    }

    __device__ typename Gradient::Storage storage() const {
        const Byte *data = IS_KEY ? (IS_VALUE ? call.v : call.k) : (IS_VALUE ? call.dy : call.q);
        return {data, IS_VALUE ? call.problem.value_width : call.problem.width, strides().width};
    }

    __device__ Line line(int number) const {
        Index token = first + number;
        return {share.template offset<IS_KEY>(call.problem, strides(), token),
                token < (IS_OWN ? share.own_count() : share.others.end)};
    }
};
