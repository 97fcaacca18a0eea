// Each of these once gave a wrong result on the driver that it names. All run as one block of 8 threads.
#include "expect.cuh"

// Mesa 22: threads that had left a loop kept on computing.
TEST(values_after_loops) {
    int t = threadIdx.x + zero, i = t % 4, last = 0;
    do last = i * 3 + t;
    while (++i < 3);
    EXPECT(last == (t % 4 == 3 ? 9 : 6) + t);

    for (i = t % 4;;) {
        last = i * 3 + t;
        if (++i >= 3) break;
    }
    EXPECT(last == (t % 4 == 3 ? 9 : 6) + t);

    for (i = t % 4; last = i * 3 + t, ++i < 3;) {
    }
    EXPECT(last == (t % 4 == 3 ? 9 : 6) + t);
}

// Mesa 22: a widened int was compared with 64-bit constants, and converted, as if it had no sign.
TEST(widened_signs) {
    scratch[threadIdx.x] = -2;
    __syncthreads();
    int negative = scratch[threadIdx.x ^ 1];
    double real = (long long)negative;
    EXPECT(!(6ll < negative));
    EXPECT(real < 0);
    EXPECT(fmax(real, 0.0) == zero);
    unsigned long long wrapped = negative;
    if (!zero && wrapped >> 63) wrapped += 10 + zero;
    EXPECT(wrapped == 8);
}

// NVIDIA's Vulkan and Mesa 26: sums that were not assigned to a plain variable were regrouped.
TEST(sums_keep_their_order) {
    struct {
        int count;
        float total;
    } tally = {0, 16777216.0f + zero};
    tally.total++;
    tally.total++;
    EXPECT(tally.total == 16777216);

    float *stored = (float *)scratch + threadIdx.x, small = 1 + zero;
    *stored = small + 1e9f - 1e9f;
    EXPECT(*stored == 0);
}

// NVIDIA's Vulkan: a float that became 64 bits and then 32 was converted straight to 32.
TEST(low_word_of_a_conversion) {
    float large = 0x1p32f * (threadIdx.x + 1 + zero) + 4096;
    EXPECT((unsigned)(unsigned long long)large == 4096);
    EXPECT(((long long)-large & 8191) == 4096);
}

// PoCL 3.1: rint gave nonsense where the compiler could tell that its argument was past an int's range.
TEST(rounding_large_numbers) {
    EXPECT(rintf(0x1p32f) == 0x1p32f + zero);
    EXPECT(rintf(0x1p32f * (threadIdx.x + 1)) == 0x1p32f * (threadIdx.x + 1 + zero));
    EXPECT(rint(1e19) == 1e19 + zero && rint(0x1p40 + 0.5) == 0x1p40 + zero);
}

// glslang: tracing `precise` back through a struct that is assigned to itself took all the host's memory.
TEST(struct_chosen_from_itself) {
    struct Best {
        float value;
        int index;
    } best = {0.5f, -1};
    for (int i = 0; i < 4 + zero; i++) best = i % 3 > best.value ? Best{float(i % 3), i} : best;
    float value = best.value;
    EXPECT(value == 2 && best.index == 2);
}

// NVIDIA's Vulkan, in some large kernels: the lowest bit of an even 64-bit number, not zero, counted as set.
TEST(lowest_bit) {
    long long *wide = (long long *)scratch + threadIdx.x;
    *wide = 0x500000016 + threadIdx.x;
    __syncthreads();
    int rows[2][3] = {{1, 2, 3}, {4, 5, 6 + zero}}, is_odd = threadIdx.x % 2;
    EXPECT(rows[(int)*wide & 1][2] == 3 + 3 * is_odd && (*wide & 1) * 33 == 33 * is_odd);
}

// lavapipe: trunc, and so round, kept the fraction of a double that a float could not hold.
TEST(truncating_large_doubles) {
    double x = 0x1p28 + threadIdx.x + zero + 0.875;
    EXPECT(trunc(x) == 0x1p28 + threadIdx.x && trunc(-x) == -0x1p28 - threadIdx.x);
    EXPECT(round(x) == 0x1p28 + threadIdx.x + 1);
}

// Mesa 26: an integer that became a float, and then a double or an integer, was never rounded.
TEST(rounding_on_the_way) {
    scratch[threadIdx.x] = 0x1000001;
    __syncthreads();
    int odd = scratch[threadIdx.x ^ 1];
    float from_signed = odd, from_unsigned = (unsigned)odd, from_wide = (long long)odd << 8;
    EXPECT((double)from_signed - odd == -1 && (double)from_unsigned - odd == -1);
    EXPECT((double)from_wide == 0x1p32 + zero && (int)from_signed == 0x1000000);
}

// PoCL 3.1: after a barrier in a branch that the whole block took, every thread followed thread 0.
TEST(barrier_in_a_uniform_branch) {
    int t = threadIdx.x, *own = scratch + 2 * t;
    if (zero == 0) {
        __syncthreads();
        if (t == 0) own[0]++;
    }
    if (t == 1) own[1]++;
    __syncthreads();
    EXPECT(own[0] == (t == 0) && own[1] == (t == 1));
}

// PoCL 3.1: likewise in loops that a block might skip, where it also crashed.
TEST(barriers_in_nested_loops) {
    int t = threadIdx.x, rounds = ~scratch[0] & 1, *own = scratch + 16 + 4 * t, total = 0;
    for (int outer = rounds; outer > 0; outer >>= 1) {
        if (t >= 3)
            total += t;
        else if (scratch[t] == 0)
            own[0] += t;
        __syncthreads();
        for (int inner = 0; inner < rounds; inner++) {
            __syncthreads();
            if (t >= 3)
                total += t;
            else if (scratch[t] == 0)
                own[1] += t;
        }
        for (int i = t; i < 5; i++) own[1] += 100 + scratch[i];
    }
    own[2] = total;
    EXPECT(own[1] == (t < 3 ? t : 0) + 100 * max(5 - t, 0) && total == (t < 3 ? 0 : 2 * t));
}

// PoCL 3.1: after such a loop, a condition that the loop had tested too chose the values from before it.
TEST(condition_in_and_after_a_loop) {
    __shared__ int tile[8];
    int t = threadIdx.x, total = 0;
    bool is_early = t < 5 + zero, is_even = t % 2 == zero;
    for (int round = 0; round <= zero; round++) {
        tile[t] = t;
        __syncthreads();
        if (is_early && is_even)
            for (int i = 0; i < 8; i++) total += tile[i];
        __syncthreads();
    }
    if (is_early && is_even) scratch[t] = total;
    __syncthreads();
    EXPECT(scratch[t] == (t < 5 && t % 2 == 0 ? 28 : 0));
}

// Mesa 26: only floats had been told to keep their NaNs.
TEST(double_nan_survives) {
    double nothing = scratch[threadIdx.x], undefined = nothing / nothing;
    EXPECT(isnan(undefined - undefined) && !(undefined - undefined == 0));
}

// NVIDIA's Vulkan: a double NaN with its sign set, as inf - inf gives, passed for finite.
TEST(negative_double_nan) {
    double huge = 0x1p1023 * (scratch[threadIdx.x] + 1), made = huge * 4 - huge * 8;
    double given = __longlong_as_double(-0x8000000000000ll + scratch[threadIdx.x]);
    EXPECT(isnan(given) && !isfinite(given) && !isinf(given));
    EXPECT(!isfinite(made) && isinf(-huge * 4) && !isnan(-huge * 4) && isfinite(-huge));
}

// NVIDIA, with nvcc too: a negated -32768 widened to +32768.
TEST(negated_short) {
    short *shorts = (short *)scratch;
    shorts[threadIdx.x] = -32768;
    __syncthreads();
    short negated = shorts[threadIdx.x ^ 1], scaled = shorts[threadIdx.x ^ 2];
    negated = -negated;
    scaled *= -1;
    EXPECT(negated + zero == -32768 && scaled + zero == -32768);
}

// NVIDIA's Vulkan: a doubled 64-bit number was compared without its new sign.
TEST(doubled_into_the_sign) {
    long long *wide = (long long *)scratch;
    wide[threadIdx.x] = 0x7fffffffffffffffll - threadIdx.x;
    __syncthreads();
    long long large = wide[threadIdx.x ^ 1];
    int result = 5;
    if ((long long)((unsigned long long)large * 2) > 1) result = (int)((zero + 1) / (large | 1));
    EXPECT(result == 5);
}

// NVIDIA's Vulkan: where `true` was the index into an array of structs or of arrays, the access went astray.
TEST(true_as_an_index) {
    scratch[threadIdx.x] = -3;
    __syncthreads();
    int value = scratch[threadIdx.x ^ 1];
    bool is_set = value != 0;
    int3 points[2] = {{value, 1, 2}, {zero, 3, 4}};
    points[is_set].x = (int)(long long)(float)value;
    bool flags[2][3] = {{false}, {true, is_set, false}};
    EXPECT(points[1].x == -3 && flags[flags[1][1] & 1][0]);

    int chosen = 0;
    if (is_set) chosen = 1;
    points[chosen].y = (int)(long long)(float)value;
    EXPECT(points[1].y == -3);
}

// Mesa: a product with a zero that the compiler could see was 0, even of a NaN.
TEST(nan_times_zero) {
    float undefined = __int_as_float(0x7fc00000 + zero), nothing = 0;
    EXPECT(isnan(undefined * nothing) && isnan(nothing * undefined + 1) && isnan(fmaf(undefined, nothing, 1)));
    EXPECT(isnan(undefined * 0.0));
}

// lavapipe: a branch more than 80 deep was taken by every thread, and its `else` by none. A jump nests what follows it.
#define TEN(F, tens)                                                                                                   \
    F(tens##0) F(tens##1) F(tens##2) F(tens##3) F(tens##4) F(tens##5) F(tens##6) F(tens##7) F(tens##8) F(tens##9)
#define NINETY(F) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4) TEN(F, 5) TEN(F, 6) TEN(F, 7) TEN(F, 8) TEN(F, 9)
#define ELSE_IF(n)                                                                                                     \
    if (x == n)                                                                                                        \
        *own = n;                                                                                                      \
    else
#define RETURN_IF(n)                                                                                                   \
    if (x == n) return atomicAdd(own, n);
#define CHOOSE(n) x == n ? atomicAdd(own, n):
__device__ int early_returns(int x, int *own) {
    NINETY(RETURN_IF)
    return -1;
}
template <int N> __device__ void nested_calls(int x, int *own) {
    if constexpr (N < 100)
        if (x >= N) atomicAdd(own, 1), nested_calls<N + 1>(x, own);
}
TEST(deep_nesting) {
    int x = 93 + threadIdx.x + zero, *own = scratch + threadIdx.x, found = x < 100 ? x : 0;
    NINETY(ELSE_IF) *own = 0;
    EXPECT(*own == found);
    EXPECT(early_returns(x, own) == (found ? x : -1) && *own == 2 * found);
    __syncthreads();
    EXPECT((NINETY(CHOOSE) 0) == 2 * found && *own == 3 * found);
    nested_calls<10>(x, own);
    EXPECT(*own == 3 * found + min(x, 99) - 9);
}

// PoCL 3.1: a thread that changed a struct argument changed it for the rest of its block.
struct Counts {
    int values[4];
};
extern "C" __global__ void changed_struct_argument(int *totals, Counts counts) {
    counts.values[threadIdx.x % 4] += 10;
    totals[threadIdx.x] = counts.values[0] + counts.values[1] + counts.values[2] + counts.values[3];
}

// Mesa 26's lavapipe read from an address that all threads share, even in a short branch that none took.
extern "C" __global__ void optional_pointer(int *totals, const int *offset) {
    int added = 7;
    if (offset) added = offset[0];
    totals[threadIdx.x] += added;
}
