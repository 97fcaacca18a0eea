// The sum of the tiles before a block's own, for a scan in one pass. A block waits for earlier ones, so this is only
// for devices that start blocks in order and keep them running.
//
// The tiles' sums are the leaves of a tree whose nodes have 32 children, and a node is published by the block of its
// last leaf. Warp L adds up the earlier siblings at level L. So no wait depends on a chain of others, and the order of
// the additions, and with it every bit of the result, depends on the tile's number alone.
//
// The includer gives what slots.cuh asks for.
#pragma once

constexpr int TREE_LEVELS = 4; // for fewer than 2^20 tiles

// A word of a node, with 1 in its upper half once it is there. One access moves both, so no fence is needed.
typedef unsigned long long Flagged;
constexpr int WORDS = sizeof(Value) / 4;

__device__ void publish(volatile Flagged *tree, unsigned node, Value sum) {
    uint4 chunk = make_uint4(0, 0, 0, 0);
    put_element(chunk, 0, sum);
    const unsigned words[4] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
    for (int i = 0; i < WORDS; i++) tree[node * WORDS + i] = 1ull << 32 | words[i];
}

__device__ Value await_node(volatile Flagged *tree, unsigned node) {
    unsigned words[4] = {0, 0, 0, 0}, is_there;
    do {
        is_there = 1;
#pragma unroll
        for (int i = 0; i < WORDS; i++) {
            Flagged word = tree[node * WORDS + i];
            words[i] = (unsigned)word;
            is_there &= (unsigned)(word >> 32);
        }
    } while (!is_there);
    return element_of<Value>(make_uint4(words[0], words[1], words[2], words[3]), 0);
}

// Each tree has room for 2 * tiles nodes, all zero at first. The whole block calls this, and it has a barrier.
__device__ Value look_back(Flagged *trees, Index which_tree, unsigned tile, unsigned tiles, Value own_sum) {
    __shared__ Value level_sums[TREE_LEVELS];
    volatile Flagged *tree = trees + which_tree * (Index)(2 * tiles * WORDS);
    if (threadIdx.x == 0) publish(tree, tile, own_sum);

    unsigned level = min(threadIdx.x / 32, (unsigned)TREE_LEVELS), lane = threadIdx.x % 32;
    unsigned node = tile >> 5 * level, siblings = node % 32;
    unsigned level_start = 2 * (tiles - (tiles >> level)), next_level_start = 2 * (tiles - (tiles >> (level + 1)));
    bool completes_parent = lane == 31 && ((tile + 1) & ((32u << 5 * level) - 1)) == 0;
    Value child = own_sum;
    if (lane < siblings || (completes_parent && level > 0))
        child = await_node(tree, level_start + node - siblings + lane);

    Value sum = lane < siblings ? child : identity();
#pragma unroll
    for (int flips = 1; flips < 32; flips *= 2) sum = combine(sum, __shfl_xor_sync(~0u, sum, flips));
    if (completes_parent) publish(tree, next_level_start + node / 32, combine(sum, child));
    if (lane == 0 && level < TREE_LEVELS) level_sums[level] = sum;
    __shared_barrier();

    sum = level_sums[TREE_LEVELS - 1];
#pragma unroll
    for (int i = TREE_LEVELS - 2; i >= 0; i--) sum = combine(sum, level_sums[i]);
    return sum;
}
