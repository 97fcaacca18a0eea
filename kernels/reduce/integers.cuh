// Sums and products of integers, in 64 bits that wrap around. So a result that fits I64, or U64 for those, is exact.
//
//   ESTIMATES, ESTIMATE_TYPE   1 if one may not fit, and y has another type: it then gets the result in floating point
#pragma once

typedef ESTIMATE_TYPE Estimate;

struct State {
    unsigned long long wrapped;
#if ESTIMATES
    Estimate estimate;
#endif
};

template <typename Number> __device__ Number term_of(Value value) {
    Number term = (Number)value;
    return HOW == SUM_SQUARES ? term * term : HOW == L1 && value < 0 ? (Number)0 - term : term;
}

template <typename Number> __device__ Number combine(Number a, Number b) { return HOW == PRODUCT ? a * b : a + b; }

__device__ State state_of(Value value, Index position) {
    State state = {term_of<unsigned long long>(value)};
#if ESTIMATES
    state.estimate = term_of<Estimate>(value);
#endif
    return state;
}

__device__ State empty_state() { return state_of(HOW == PRODUCT ? 1 : 0, 0); }

__device__ State merge(State a, State b) {
    a.wrapped = combine(a.wrapped, b.wrapped);
#if ESTIMATES
    a.estimate = combine(a.estimate, b.estimate);
#endif
    return a;
}

#if ESTIMATES
// A product's estimate is NaN where a factor of 0 met an overflow, and the wrapped one is then right.
__device__ Y_TYPE result_of(State state, Index count) {
    constexpr float NEAR_THE_END = std::is_same_v<Value, long long> ? 0x1.8p62f : 0x1.cp63f;
    bool may_have_wrapped = !is_nan(state.estimate) && fabs(state.estimate) > (Estimate)NEAR_THE_END;
    return may_have_wrapped ? convert<Y_TYPE>(state.estimate) : convert<Y_TYPE>((Value)state.wrapped);
}
#else
__device__ Value result_of(State state, Index count) { return (Value)state.wrapped; }
#endif
