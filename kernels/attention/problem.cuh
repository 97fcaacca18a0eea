// What the host says of an attention, and a block's share of it.
#pragma once
#include "kernels/tile/global.cuh"

// A paged cache has its pages along `batch`. A mask has its keys along `width`.
struct Strides {
    Index batch, head, token, width;
};

struct Problem {
    Divisor group, page_keys; // `group` query heads share a key head
    Index batches, key_heads, queries, keys, width, value_width, pages;
    Index behind, ahead; // a query sees this many keys on either side of its own position
    Index row_tiles, splits, section_heads;
    float scale, soft_cap;
    Strides q, k, v, y, mask, log_sum_exp;
    Index y_split_stride, log_sum_exp_split_stride;
    Index slope_stride, sink_stride, query_length_stride, key_length_stride, table_batch_stride, table_page_stride;
    int has_sinks, has_log_sum_exp, has_query_lengths, has_key_lengths;
    int is_even; // every tile has the same keys
};

template <typename Attention> struct Tensors {
    const Byte *q, *k, *v;
    typename Attention::Y *y;
    float *log_sum_exp;
    const typename Attention::Mask *mask;
    const float *slopes, *sinks;
    const int *query_lengths, *key_lengths, *block_table;
    uint4 *workspace;
    // The tickets taken, and then each tile's extent under the mask: how many keys there are from the first that it
    // sees on, and up to the last.
    unsigned *counters;
};

// A tile of rows, and the keys that it takes. Row r is query r / group of the key head's query head r % group.
//
// The blocks of keys run backwards from `end_key`. So none reaches past the sequence's length, and a causal diagonal
// crosses as few as it can.
struct Work {
    Index batch, key_head, split;
    Index first_row, rows; // `rows` is the sequence's, and ends at its length
    Index lead;            // the position of its first query
    Index first_key, end_key;
};

struct Row {
    Index head, query;
};

__device__ Row row_at(const Problem &problem, const Work &work, Index row) {
    Index head = work.key_head * problem.group.value + peel(row, problem.group);
    return {head, row};
}

__device__ Index offset_of(const Strides &strides, const Work &work, Row row) {
    return work.batch * strides.batch + row.head * strides.head + row.query * strides.token;
}

__device__ Index work_count(const Problem &problem) {
    return problem.batches * problem.key_heads * problem.row_tiles * problem.splits;
}

__device__ Index length_at(bool is_given, const int *lengths, Index offset, Index most) {
    return is_given ? min(max((Index)lengths[offset], (Index)0), most) : most;
}

// Tiles share an extent along the axes that the mask is broadcast over.
__device__ Index masked_key_heads(const Problem &problem) { return problem.mask.head == 0 ? 1 : problem.key_heads; }
__device__ Index extent_place(Index tile) { return 1 + 2 * tile; }

__device__ Index extent_place(const Problem &problem, const Work &work, Index row_tile) {
    Index batch = problem.mask.batch == 0 ? 0 : work.batch, head = problem.mask.head == 0 ? 0 : work.key_head;
    return extent_place((batch * masked_key_heads(problem) + head) * problem.row_tiles + row_tile);
}

// The work goes in sections, of as many heads as the cache holds the keys of. In each, the last rows go first, as a
// causal mask gives them the most keys.
template <typename Attention>
__device__ Work work_at(const Problem &problem, const Tensors<Attention> &tensors, Index number) {
    Unsigned parts = problem.row_tiles * problem.splits, place = work_count(problem) - 1 - number;
    Unsigned first_head = place / (problem.section_heads * parts) * problem.section_heads;
    Unsigned heads = min((Unsigned)problem.section_heads, problem.batches * problem.key_heads - first_head);
    Unsigned part = (place - first_head * parts) / heads, head = place - first_head * parts - part * heads + first_head;

    Work work;
    work.batch = head / (Unsigned)problem.key_heads;
    work.key_head = head % (Unsigned)problem.key_heads;
    work.split = part % (Unsigned)problem.splits;
    work.first_row = part / (Unsigned)problem.splits * Attention::M;

    Index queries = length_at(problem.has_query_lengths, tensors.query_lengths,
                              work.batch * problem.query_length_stride, problem.queries);
    Index keys =
        length_at(problem.has_key_lengths, tensors.key_lengths, work.batch * problem.key_length_stride, problem.keys);
    work.rows = queries * problem.group.value;
    work.lead = keys - queries;

    Index last_row = max(min(work.first_row + Attention::M, work.rows) - 1, (Index)0);
    Index first = max(divide(work.first_row, problem.group) + work.lead - problem.behind, (Index)0);
    Index end = min(divide(last_row, problem.group) + work.lead + problem.ahead + 1, keys);
    if constexpr (Attention::HAS_EXTENTS) {
        const unsigned *extent = tensors.counters + extent_place(problem, work, work.first_row / Attention::M);
        first = max(first, problem.keys - (Index)extent[0]);
        end = min(end, (Index)extent[1]);
    }
    if (work.first_row >= work.rows || end < first) end = first = 0;

    Unsigned step = problem.splits * Attention::N;
    Index share = ((Unsigned)(end - first) + step - 1) / step * Attention::N;
    work.end_key = max(end - work.split * share, first);
    work.first_key = max(work.end_key - share, first);
    return work;
}
