// One pass of a stable radix sort of long rows, from the lowest digit up. No block ever waits for another.
//
// A row is groups of tiles. `count_digits` counts each digit in each group, and the host has those counts scanned,
// which gives `group_starts`. It also leaves in `tile_starts` how often each digit came earlier in a tile's own group,
// which fits 16 bits. `move_keys` then sorts a tile in shared memory, and stores each digit's keys in their place.
//
//   KEY_TYPE, FLOAT_KEYS, DIGIT_BITS, AXES
//   ITEMS                          the keys of one thread
//   CONTIGUOUS                     every row is
//   STORES_KEYS                    there are `sorted_keys`
//   VALUE_WORDS                    of a value that moves with its key: 0 if there is none, and 2 for 16 bytes
//   VALUE_TYPE, SORTED_VALUE_TYPE  the unsigned types of such a word. With no `values`, it is the key's position
// clang-format off
// Example: count_digits, KEY_TYPE=unsigned, FLOAT_KEYS=1, DIGIT_BITS=8, AXES=1, ITEMS=16, CONTIGUOUS=1
// Example: move_keys, KEY_TYPE=unsigned, FLOAT_KEYS=1, DIGIT_BITS=8, AXES=1, ITEMS=16, CONTIGUOUS=1, STORES_KEYS=1, VALUE_WORDS=1, VALUE_TYPE=unsigned, SORTED_VALUE_TYPE=unsigned
// clang-format on
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/digits.cuh"

enum { OF_KEYS, OF_SORTED_KEYS, OF_VALUES, OF_SORTED_VALUES };
constexpr int TILE = THREADS * ITEMS, MOST_GROUP_TILES = 8;

struct Problem {
    Rows rows;
    Order order;
    Divisor tiles, groups; // of one row
    int group_shift;       // a group has 2^group_shift tiles
    int shift;             // of this pass's digit
    int same_shift;        // a compiler that can't see this finds digits again, and keeps none in registers
    unsigned digit_flips;  // of integers: those bits of the digit that its code has otherwise
};

__device__ Index step_of(const Problem &problem, int tensor) { return CONTIGUOUS ? 1 : problem.rows.steps[tensor]; }

__device__ unsigned digit_of_key(Code key, const Problem &problem, int shift) {
    return FLOAT_KEYS ? digit_of(code_of(key, problem.order), shift)
                      : ((unsigned)(key >> shift) ^ problem.digit_flips) % RADIX;
}

// Loads every SPACING-th of a tile's `count` elements, from the thread's `first` on.
template <int SPACING, typename Element, typename Held>
__device__ void load_items(const Element *tile, Index step, int first, int count, Held padding, Held (&items)[ITEMS]) {
    const Element *own = tile + first * step;
    if (count == TILE) {
#pragma unroll
        for (int i = 0; i < ITEMS; i++) items[i] = (Held)own[i * SPACING * step];
    } else {
#pragma unroll
        for (int i = 0; i < ITEMS; i++)
            items[i] = first + i * SPACING < count ? (Held)own[i * SPACING * step] : padding;
    }
}

// A row's last tile is padded with keys that sort last. They are counted, which moves no other key, and never stored.
__global__ void __launch_bounds__(THREADS)
    count_digits(const Key *keys, Unsigned *group_counts, unsigned short *tile_starts, Problem problem) {
    __shared__ unsigned counts[MOST_GROUP_TILES][RADIX];
    // From the end, so that the cache has the start when move_keys reads it again.
    Index row = (Index)(gridDim.x - 1 - blockIdx.x), group = peel(row, problem.groups),
          step = step_of(problem, OF_KEYS);
    Index first_tile = group << problem.group_shift;
    int tiles = (int)min(problem.tiles.value - first_tile, (Index)1 << problem.group_shift), self = (int)threadIdx.x;
    if (self < RADIX) {
#pragma unroll
        for (int tile = 0; tile < MOST_GROUP_TILES; tile++) counts[tile][self] = 0;
    }
    __shared_barrier();

    keys += locate(problem.rows.axes, row).of[OF_KEYS];
    for (int tile = 0; tile < tiles; tile++) {
        Index position = (first_tile + tile) * TILE;
        int count = (int)min(problem.rows.length - position, (Index)TILE);
        Code items[ITEMS];
        load_items<THREADS>(keys + position * step, step, self, count, last_key(problem.order), items);
#pragma unroll
        for (int i = 0; i < ITEMS; i++) atomicAdd(&counts[tile][digit_of_key(items[i], problem, problem.shift)], 1u);
    }
    __shared_barrier();

    if (self >= RADIX) return;
    unsigned sum = 0;
    for (int tile = 0; tile < tiles; tile++) {
        tile_starts[(row * problem.tiles.value + first_tile + tile) * (Index)RADIX + self] = (unsigned short)sum;
        sum += counts[tile][self];
    }
    group_counts[(row * (Index)RADIX + self) * problem.groups.value + group] = sum;
}

#ifdef VALUE_WORDS
typedef VALUE_TYPE Word;
typedef SORTED_VALUE_TYPE SortedWord;
typedef std::conditional<(sizeof(Word) < sizeof(SortedWord)), Word, SortedWord>::type
    MovedWord; // positions may be narrowed
typedef std::conditional<sizeof(MovedWord) == 8, MovedWord, unsigned>::type HeldWord;
typedef std::conditional<VALUE_WORDS != 0 && (sizeof(MovedWord) > sizeof(Key)), MovedWord, Key>::type Staged;

constexpr int WARPS = THREADS / 32;
extern __shared__ __align__(8) Staged staged[]; // TILE of them
__shared__ unsigned next_places[WARPS][RADIX];  // in the sorted tile, for each warp's next key of each digit
__shared__ Index moves[RADIX];                  // from a digit's places there to its positions in the row

// `next_places` holds each warp's counts, and gets where its keys start. Gives where the thread's digit does.
__device__ unsigned place_digits() {
    unsigned total = 0;
    if (threadIdx.x < RADIX) {
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) total += next_places[warp][threadIdx.x];
    }
    unsigned start = count_lower_digits(total), place = start;
    if (threadIdx.x < RADIX) {
#pragma unroll
        for (int warp = 0; warp < WARPS; warp++) {
            unsigned count = next_places[warp][threadIdx.x];
            next_places[warp][threadIdx.x] = place;
            place += count;
        }
    }
    return start;
}

// A warp has 32 * ITEMS neighbouring keys, and `stage_keys` gives them their places 32 at a time. Its lanes that have
// the same digit are peers.
#if __GPUCORE_PTX || __GPUCORE_HIP || __GPUCORE_SUBGROUP >= 32
__device__ unsigned lanes_that_agree(unsigned digit, unsigned bit) {
#if __GPUCORE_PTX
    unsigned lanes; // the compiler would make three times as many instructions of the plain form
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(digit & 1u << bit));
    return lanes;
#else
    bool is_set = (digit & 1u << bit) != 0;
    unsigned votes = __ballot_sync(~0u, is_set);
    return is_set ? votes : ~votes;
#endif
}

__device__ void stage_keys(const Code (&keys)[ITEMS], unsigned (&places)[ITEMS], const Problem &problem) {
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        unsigned digit = digit_of_key(keys[i], problem, problem.shift), peers = ~0u;
#pragma unroll
        for (unsigned bit = 0; bit < DIGIT_BITS; bit++) peers &= lanes_that_agree(digit, bit);
        places[i] = next_places[warp][digit] + __popc(peers & ((1u << lane) - 1));
        __syncwarp();
        if (peers >> lane == 1) next_places[warp][digit] = places[i] + 1;
        __syncwarp();
        staged[places[i]] = (Staged)keys[i];
    }
}
#else
// Each vote would cost barriers here, so peers find each other by signing a word of `staged`.
__device__ void stage_keys(const Code (&keys)[ITEMS], unsigned (&places)[ITEMS], const Problem &problem) {
    static_assert(TILE * sizeof(Staged) >= WARPS * RADIX * 4, "a word for each digit of each warp");
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32, *lanes_with = (unsigned *)staged + warp * RADIX;
    for (unsigned digit = lane; digit < RADIX; digit += 32) lanes_with[digit] = 0;
#pragma unroll 1
    for (int i = 0; i < ITEMS; i++) {
        unsigned digit = digit_of_key(keys[i], problem, problem.shift);
        __shared_barrier();
        atomicOr(&lanes_with[digit], 1u << lane);
        __shared_barrier();
        unsigned peers = lanes_with[digit];
        places[i] = next_places[warp][digit] + __popc(peers & ((1u << lane) - 1));
        __shared_barrier();
        if (peers >> lane == 1) {
            next_places[warp][digit] = places[i] + 1;
            lanes_with[digit] = 0;
        }
    }
    __shared_barrier();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) staged[places[i]] = (Staged)keys[i];
}
#endif

// A whole tile has its own copy of these loops, which has no branch.
template <bool IS_WHOLE>
__device__ void store_keys(Key *to, Index start, int count, const Problem &problem, Index (&targets)[ITEMS]) {
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        int place = (int)threadIdx.x + i * THREADS;
        Key key = (Key)staged[place];
        targets[i] = moves[digit_of_key(key, problem, problem.shift)] + place;
        if (STORES_KEYS && (IS_WHOLE || place < count)) to[start + targets[i] * step_of(problem, OF_SORTED_KEYS)] = key;
    }
}

template <bool IS_WHOLE>
__device__ void store_words(SortedWord *to, Index start, int count, const Problem &problem,
                            const Index (&targets)[ITEMS]) {
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        int place = (int)threadIdx.x + i * THREADS;
        if (IS_WHOLE || place < count)
            to[(start + targets[i] * step_of(problem, OF_SORTED_VALUES)) * VALUE_WORDS] = (SortedWord)staged[place];
    }
}

__global__ void __launch_bounds__(THREADS, THREADS > 512 ? 1 : 2)
    move_keys(const Key *keys, Key *sorted_keys, const Word *values, SortedWord *sorted_values,
              const Unsigned *group_starts, const unsigned short *tile_starts, Problem problem) {
    Index row = (Index)blockIdx.x, tile = peel(row, problem.tiles), position = tile * TILE;
    JointOffsets start = locate(problem.rows.axes, row);
    int self = (int)threadIdx.x, warp = self / 32, first = warp * 32 * ITEMS + self % 32;
    int count = (int)min(problem.rows.length - position, (Index)TILE);

    Code items[ITEMS];
    Index step = step_of(problem, OF_KEYS), digit_start = 0;
    load_items<32>(keys + (start.of[OF_KEYS] + position * step), step, first, count, last_key(problem.order), items);
    if (self < RADIX)
        digit_start =
            (Index)group_starts[(row * (Index)RADIX + self) * problem.groups.value + (tile >> problem.group_shift)] +
            tile_starts[(Index)blockIdx.x * (Index)RADIX + self];
#pragma unroll
    for (int digit = 0; digit < RADIX; digit += 32) next_places[warp][(digit + self % 32) % RADIX] = 0;
    __shared_barrier();
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
        atomicAdd(&next_places[warp][digit_of_key(items[i], problem, problem.same_shift)], 1u);
    __shared_barrier();
    digit_start -= (Index)place_digits();
    if (self < RADIX) moves[self] = digit_start;
    __shared_barrier();
    unsigned places[ITEMS];
    stage_keys(items, places, problem);

    HeldWord words[ITEMS];
    step = step_of(problem, OF_VALUES) * VALUE_WORDS;
    Index first_word = start.of[OF_VALUES] * VALUE_WORDS + position * step;
    if (VALUE_WORDS && values) {
        load_items<32>(values + first_word, step, first, count, (HeldWord)0, words);
    } else {
#pragma unroll
        for (int i = 0; i < ITEMS; i++) words[i] = (HeldWord)(position + first + i * 32);
    }
    __shared_barrier();

    Index targets[ITEMS];
    if (count == TILE)
        store_keys<true>(sorted_keys, start.of[OF_SORTED_KEYS], count, problem, targets);
    else
        store_keys<false>(sorted_keys, start.of[OF_SORTED_KEYS], count, problem, targets);

#pragma unroll
    for (int word = 0; word < VALUE_WORDS; word++) {
        if (word > 0) load_items<32>(values + (first_word + word), step, first, count, (HeldWord)0, words);
        __shared_barrier();
#pragma unroll
        for (int i = 0; i < ITEMS; i++) staged[places[i]] = (Staged)words[i];
        __shared_barrier();
        if (count == TILE)
            store_words<true>(sorted_values + word, start.of[OF_SORTED_VALUES], count, problem, targets);
        else
            store_words<false>(sorted_values + word, start.of[OF_SORTED_VALUES], count, problem, targets);
    }
}
#endif
