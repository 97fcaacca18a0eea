// The rotary position embedding, which may also put a token's keys and values in a cache.
//
// A block works on one token. It finds each pair's sine and cosine, and each thread moves an item: two runs of
// one head's line, which hold whole pairs.
//
//   X_TYPE, Y_TYPE, POSITION_TYPE, RUN, INTERLEAVED
//   MOST_PAIRS     room for the angles
//   CACHE          0 for none, 1 for one with a row for each sequence, 2 for one in pages
//
// Example: rope, X_TYPE=half, Y_TYPE=half, POSITION_TYPE=int, RUN=8, INTERLEAVED=0, MOST_PAIRS=512, CACHE=2
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

typedef X_TYPE X;
typedef Y_TYPE Y;

// ---- Angles. In f32, one at position 100,000 would be off by 0.004. So they are fractions of 64 bits, which count
// turns, and whole turns overflow. ----

typedef unsigned long long Fraction;
constexpr Fraction TURNS_IN_A_RADIAN = 0x28be60db9391054aull;
constexpr int PAIR_BITS = 9;

// The factor is a 24-bit number times a power of 2. A second guess at that number's reciprocal mends the first.
__device__ Fraction divide_turns(Fraction turns, float factor) {
    unsigned bits = __float_as_uint(factor), whole = (bits & 0x7fffff) | 0x800000;
    float guess = __fdividef(0x1p47f, (float)whole);
    int rest = (int)(0 - (unsigned)guess * whole); // of 2^47
    Fraction reciprocal = ((Fraction)(unsigned)guess << 39) + (Fraction)(long long)((float)rest * guess * 0x1p-8f);
    Fraction quotient = __umul64hi(turns, reciprocal);
    int shift = 128 - (int)(bits >> 23 & 0xff);
    quotient = abs(shift) > 63 ? 0 : shift > 0 ? quotient << shift : quotient >> -shift;
    return bits >> 31 ? 0 - quotient : quotient;
}

// ---- Lines ----

struct Strides {
    Index batch, head, token, width;
};

// From one tensor to another.
struct Route {
    Strides from, to;
    Divisor line_items;
    Index items, width; // the items of all of a token's heads
};

struct Problem {
    Divisor tokens, token_blocks, page_keys;
    Route queries, keys, values;
    int pairs, has_positions, has_factors;
    float cosine_scale, sine_scale;
    Fraction half_ratios[PAIR_BITS]; // of the frequencies of pairs that are 1, 2, 4 and so on apart
    Index position_batch_stride, position_token_stride, factor_stride;
    Index table_batch_stride, table_page_stride, pages;
    long long cache_keys;
};

struct Token {
    Index batch, token;
};

__shared__ float2 rotations[MOST_PAIRS];

__device__ void find_rotations(const Problem &problem, long long position, const float *factors) {
    for (int pair = (int)threadIdx.x; pair < problem.pairs; pair += THREADS) {
        float factor = problem.has_factors ? factors[pair * problem.factor_stride] : 1;
        Fraction turns = TURNS_IN_A_RADIAN;
#pragma unroll
        for (int bit = 0; bit < PAIR_BITS; bit++)
            if (pair >> bit & 1) turns = __umul64hi(turns, 2 * problem.half_ratios[bit]);
        float half_turns = (float)(int)(divide_turns(turns, factor) * (Fraction)position >> 32) * 0x1p-31f;
        rotations[pair] =
            make_float2(cospif(half_turns) * problem.cosine_scale, sinpif(half_turns) * problem.sine_scale);
    }
    __shared_barrier();
}

// Two runs of a line.
struct Item {
    Index head, first_pair, places[2];
    bool is_rotated;
    uint4 packed[2];

    __device__ void load(const X *from, const Route &route, Token token, Index number, int pairs) {
        first_pair = peel(number, route.line_items) * RUN;
        head = number;
        is_rotated = first_pair < pairs;
        places[0] = is_rotated && !INTERLEAVED ? first_pair : 2 * first_pair;
        places[1] = places[0] + (is_rotated && !INTERLEAVED ? pairs : RUN);
        from += token.batch * route.from.batch + head * route.from.head + token.token * route.from.token;
#pragma unroll
        for (int run = 0; run < 2; run++)
            if (places[run] < route.width) packed[run] = load_packed<RUN>(from + places[run] * route.from.width);
    }

    __device__ void rotate(float (&runs)[2][RUN]) const {
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            int first = INTERLEAVED ? 2 * i : i, second = INTERLEAVED ? 2 * i + 1 : RUN + i;
            float2 rotation = rotations[first_pair + i];
            float real = runs[first / RUN][first % RUN], imaginary = runs[second / RUN][second % RUN];
            runs[first / RUN][first % RUN] = real * rotation.x - imaginary * rotation.y;
            runs[second / RUN][second % RUN] = imaginary * rotation.x + real * rotation.y;
        }
    }

    __device__ void store(Y *to, const Route &route, Token token) const {
        float runs[2][RUN];
#pragma unroll
        for (int i = 0; i < 2 * RUN; i++)
            runs[i / RUN][i % RUN] = convert<float>(element_of<X>(packed[i / RUN], i % RUN));
        if (is_rotated) rotate(runs);
        to += token.batch * route.to.batch + head * route.to.head + token.token * route.to.token;
#pragma unroll
        for (int run = 0; run < 2; run++)
            if (places[run] < route.width) store_run(to + places[run] * route.to.width, runs[run]);
    }
};

// Whether the cache has a place for the token.
__device__ bool find_slot(const Problem &problem, const int *block_table, long long position, Token &slot) {
    if (position >= problem.cache_keys) return false;
    slot.token = (Index)position;
    if constexpr (CACHE == 2) {
        Index page = slot.token;
        slot.token = peel(page, problem.page_keys);
        slot.batch = block_table[slot.batch * problem.table_batch_stride + page * problem.table_page_stride];
    }
    return slot.batch >= 0 && slot.batch < problem.pages;
}

__global__ void __launch_bounds__(THREADS)
    rope(const X *x, Y *y, const POSITION_TYPE *positions, const float *frequency_factors, const X *k, const X *v,
         Y *key_cache, Y *value_cache, const int *block_table, Problem problem) {
    Token own = {(Index)blockIdx.x, 0};
    Index number = peel(own.batch, problem.token_blocks) * THREADS + (Index)threadIdx.x;
    own.token = peel(own.batch, problem.tokens);
    long long position = own.token;
    if (problem.has_positions)
        position = positions[own.batch * problem.position_batch_stride + own.token * problem.position_token_stride];

    // Decoding waits for this kernel, so the tensors share one short path, and an item is read before the angles are
    // found.
    const Index key_number = number - problem.queries.items, value_number = key_number - problem.keys.items;
    const bool is_query = CACHE == 0 || key_number < 0, is_value = CACHE != 0 && value_number >= 0;
    const Route route = is_query ? problem.queries : is_value ? problem.values : problem.keys;
    number = is_query ? number : is_value ? value_number : key_number;
    Item item = {};
    if (number < route.items)
        item.load(is_query ? x : is_value ? v : k, route, own, number, is_value ? 0 : problem.pairs);
    find_rotations(problem, position, frequency_factors);

    if (number >= route.items || (!is_query && position < 0)) return;
    if constexpr (CACHE != 0) {
        bool token_is_inside_the_cache = is_query || find_slot(problem, block_table, position, own);
        assert(token_is_inside_the_cache);
    }
    item.store(is_query ? y : is_value ? value_cache : key_cache, route, own);
}
