// The reductions, each as a state that can start empty, stand for one element, merge with another, and give a result.
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

// As in gpucore_reduction.
#define SUM 1
#define MEAN 2
#define PRODUCT 3
#define MIN 4
#define MAX 5
#define ARGMIN 6
#define ARGMAX 7
#define L1 8
#define L2 9
#define SUM_SQUARES 10
#define LOG_SUM_EXP 11
// For layer norm.
#define MOMENTS 12

typedef VALUE_TYPE Value;

__device__ void set_highest(float &value) { value = __uint_as_float(0x7f800000u); }
__device__ void set_highest(double &value) { value = __longlong_as_double(0x7ff0000000000000LL); }
__device__ void set_highest(long long &value) { value = 9223372036854775807LL; }
__device__ void set_lowest(float &value) { value = __uint_as_float(0xff800000u); }
__device__ void set_lowest(double &value) { value = __longlong_as_double((long long)0xfff0000000000000ULL); }
__device__ void set_lowest(long long &value) { value = -9223372036854775807LL - 1; }

// Integers wrap around.
template <typename Real> __device__ Real add(Real a, Real b) { return a + b; }
template <typename Real> __device__ Real multiply(Real a, Real b) { return a * b; }
__device__ long long add(long long a, long long b) {
    return (long long)((unsigned long long)a + (unsigned long long)b);
}
__device__ long long multiply(long long a, long long b) {
    return (long long)((unsigned long long)a * (unsigned long long)b);
}

__device__ float exponential(float x) { return expf(x); }
__device__ float logarithm(float x) { return logf(x); }
__device__ float square_root(float x) { return sqrtf(x); }
__device__ double exponential(double x) { return exp(x); }
__device__ double logarithm(double x) { return log(x); }
__device__ double square_root(double x) { return sqrt(x); }

// Whether a is strictly more extreme than b. NaN is the most extreme of all.
__device__ bool beats(Value a, Value b) {
    bool is_beyond = HOW == MIN || HOW == ARGMIN ? a < b : a > b;
    return !is_nan(b) && (is_beyond || is_nan(a));
}

__device__ Value least_extreme() {
    Value value;
    if (HOW == MIN || HOW == ARGMIN)
        set_highest(value);
    else
        set_lowest(value);
    return value;
}

#if HOW == ARGMIN || HOW == ARGMAX
struct State {
    Value value;
    Index position;
};

__device__ State state_of(Value value, Index position) {
    State state = {value, position};
    return state;
}

// If nothing beats it, then every element is as extreme, and the first is the answer.
__device__ State empty_state() { return state_of(least_extreme(), 0); }

// Merging is quicker where b is known to lie after a, as no tie needs breaking.
__device__ State extend(State a, State b) {
    bool takes_b = beats(b.value, a.value);
    return state_of(takes_b ? b.value : a.value, takes_b ? b.position : a.position);
}

__device__ State merge(State a, State b) {
    bool takes_b = beats(b.value, a.value) || (b.position < a.position && !beats(a.value, b.value));
    return state_of(takes_b ? b.value : a.value, takes_b ? b.position : a.position);
}

__device__ Index result_of(State state, Index count) { return state.position; }

#elif HOW == LOG_SUM_EXP
// The sum of exp(x - peak), which can't overflow. With SCALED, that of exp(scale * (x - peak)).
struct State {
    Value peak, total;
#if SCALED
    Value scale;
#endif
};

__device__ State state_of(Value value, Index position) {
    State state = {value, 1};
    return state;
}

__device__ State empty_state() {
    State state = {least_extreme(), 0};
    return state;
}

__device__ State merge(State a, State b) {
    bool b_is_higher = beats(b.peak, a.peak);
    // Equal infinities must not be subtracted.
    Value gap = a.peak == b.peak ? (Value)0 : b_is_higher ? a.peak - b.peak : b.peak - a.peak;
#if SCALED
    gap *= a.scale;
#endif
    Value shrink = exponential(gap);
    a.peak = b_is_higher ? b.peak : a.peak;
    a.total = b_is_higher ? b.total + a.total * shrink : a.total + b.total * shrink;
    return a;
}

__device__ Value result_of(State state, Index count) {
    return count == 0 ? state.peak : state.peak + logarithm(state.total);
}

#elif HOW == MOMENTS
struct State {
    Value count, mean;
    Value squares; // of the distances from the mean
};

__device__ State empty_state() {
    State state = {0, 0, 0};
    return state;
}

// Chan, Golub and LeVeque's update.
__device__ State merge(State a, State b) {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    Value gap = b.mean - a.mean, shift = gap * (b.count / (a.count + b.count));
    State state = {a.count + b.count, a.mean + shift, a.squares + b.squares + gap * shift * a.count};
    return state;
}

#else
struct State {
    Value value;
};

__device__ State state_of(Value value, Index position) {
    State state = {value};
    if (HOW == L1 && value < 0) state.value = multiply(value, (Value)-1);
    if (HOW == L2 || HOW == SUM_SQUARES) state.value = multiply(value, value);
    return state;
}

__device__ State empty_state() {
    State state = {HOW == MIN || HOW == MAX ? least_extreme() : (Value)(HOW == PRODUCT ? 1 : 0)};
    return state;
}

__device__ State merge(State a, State b) {
    if (HOW == MIN || HOW == MAX)
        a.value = beats(b.value, a.value) ? b.value : a.value;
    else
        a.value = HOW == PRODUCT ? multiply(a.value, b.value) : add(a.value, b.value);
    return a;
}

__device__ Value result_of(State state, Index count) {
#if HOW == MEAN
    return count == 0 ? (Value)__uint_as_float(0x7fc00000u) : state.value / (Value)count;
#elif HOW == L2
    return square_root(state.value);
#else
    return state.value;
#endif
}
#endif

#if HOW != ARGMIN && HOW != ARGMAX
__device__ State extend(State a, State b) { return merge(a, b); }
#endif
