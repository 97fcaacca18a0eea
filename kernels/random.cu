// Fills y with random numbers. An element's value follows from its row-major position alone.
//
//   Y_TYPE, VALUE_TYPE   the second is what a number is made in
//   DISTRIBUTION, AXES
//   DRAWS       the elements that one block of Philox makes
//   RUN         the elements that a thread makes at once, in whole blocks
//   IS_PACKED   1 if a whole run is aligned neighbours in y
//   OWN_RUNS    the runs of one thread
//
// Example: fill, Y_TYPE=half, VALUE_TYPE=float, DISTRIBUTION=3, AXES=1, DRAWS=4, RUN=8, IS_PACKED=1, OWN_RUNS=4
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

constexpr int BITS = 0, INTEGERS = 1, UNIFORM = 2, NORMAL = 3;

typedef Y_TYPE Y;
typedef VALUE_TYPE Value;

struct Problem {
    long long seed, stream, position;
    Value start, scale, end; // a number is start + scale times a standard one; a uniform one stays below the end
    Index count;
    Axis axes[AXES]; // in row-major order, innermost first
};

template <typename Real> __device__ Real next_after(Real value, bool is_upwards) {
    typedef std::conditional_t<sizeof(Real) == 8, unsigned long long, unsigned> Bits;
    constexpr Bits SIGN = (Bits)1 << (8 * sizeof(Real) - 1);
    Bits bits = bits_of(value);
    if ((bits & ~SIGN) == 0) bits = is_upwards ? 0 : SIGN;
    bits = (bits < SIGN) == is_upwards ? bits + 1 : bits - 1;
    from_bits((unsigned)bits, (unsigned)((unsigned long long)bits >> 32), value);
    return value;
}

// The least and the greatest Y in the range, which rounding could otherwise leave.
struct Bounds {
    Value least, greatest;
};

template <typename Real> __device__ Bounds bounds_of(const Problem &problem) {
    Real least = convert<Real>(problem.start), greatest = convert<Real>(problem.end);
    return {widen(widen(least) < problem.start ? next_after(least, true) : least),
            widen(widen(greatest) >= problem.end ? next_after(greatest, false) : greatest)};
}

template <int COUNT> __device__ auto word_of(uint4 block, int i) {
    if constexpr (COUNT == 4)
        return gpucore::__word(block, i);
    else
        return gpucore::__long_word(block, i);
}

template <int KIND> __device__ Value draw(const Problem &problem, const Bounds &bounds, uint4 block, int i) {
    if constexpr (KIND == BITS) {
        return std::is_same_v<Y, bool> ? word_of<DRAWS>(block, i) & 1 : (Y)word_of<DRAWS>(block, i);
    } else if constexpr (KIND == INTEGERS) {
        return problem.start +
               gpucore::__below(problem.scale, word_of<2>(block, i), DRAWS == 1 ? word_of<2>(block, 1) : 0);
    } else if constexpr (KIND == UNIFORM) {
        Value value = fma(gpucore::__uniform(word_of<DRAWS>(block, i)), problem.scale, problem.start);
        value = value < bounds.greatest ? value : bounds.greatest;
        return value > bounds.least ? value : bounds.least;
    } else {
        auto pair = gpucore::__normals(word_of<DRAWS>(block, i & ~1), word_of<DRAWS>(block, i | 1));
        return __multiply_add(i % 2 ? pair.y : pair.x, problem.scale, problem.start);
    }
}

template <int KIND> __device__ void fill_runs(Y *y, const Problem &problem) {
    Bounds bounds = {};
    if constexpr (KIND == UNIFORM) bounds = bounds_of<Y>(problem);
    Index number = (Index)blockIdx.x * (THREADS * OWN_RUNS) + (Index)threadIdx.x;
#pragma unroll 1
    for (int own = 0; own < OWN_RUNS && number * RUN < problem.count; own++, number += THREADS) {
        Y run[RUN];
#pragma unroll
        for (int first = 0; first < RUN; first += DRAWS) {
            Unsigned blocks_before = number * (RUN / DRAWS) + first / DRAWS;
            uint4 block =
                gpucore::random_block(problem.seed, (uint64_t)problem.position + blocks_before, problem.stream);
#pragma unroll
            for (int i = 0; i < DRAWS; i++) run[first + i] = (Y)draw<KIND>(problem, bounds, block, i);
        }
        if (IS_PACKED && number * RUN + RUN <= problem.count) {
            store_run(y + (AXES == 1 ? number * RUN : locate(problem.axes, number * RUN).y), run);
            continue;
        }
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (number * RUN + i < problem.count) y[locate(problem.axes, number * RUN + i).y] = run[i];
    }
}

__global__ void __launch_bounds__(THREADS) fill(Y *y, Problem problem) { fill_runs<DISTRIBUTION>(y, problem); }
