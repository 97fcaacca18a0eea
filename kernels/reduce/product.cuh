// The product of floating-point elements, as a fraction and an exponent, so that no order of the factors overflows.
#pragma once
#include "kernels/reduce/scales.cuh"

struct State {
    Value fraction; // from 1/2 to 1 in size, unless it is 0, infinite or NaN
    long long exponent;
};

__device__ double split_off_exponent(double value, int *exponent) { return frexp(value, exponent); }

// frexp, but quicker for a normal number.
__device__ float split_off_exponent(float value, int *exponent) {
    unsigned bits = __float_as_uint(value), biased = bits >> 23 & 0xff;
    if (biased == 0 || biased == 0xff) return frexpf(value, exponent);
    *exponent = (int)biased - 126;
    return __uint_as_float((bits & 0x807fffffu) | 0x3f000000u);
}

__device__ State state_of(Value value, Index position) {
    int exponent;
    Value fraction = split_off_exponent(value, &exponent);
    State state = {fraction, exponent};
    return state;
}

__device__ State empty_state() {
    State state = {(Value)0.5f, 1};
    return state;
}

__device__ State merge(State a, State b) {
    Value product = a.fraction * b.fraction;
    bool is_small = fabs(product) < (Value)0.5f;
    State state = {is_small ? product + product : product, a.exponent + b.exponent - (is_small ? 1 : 0)};
    return state;
}

__device__ void set_power_of_two(int exponent, float &power) { power = __int_as_float((127 + exponent) << 23); }
__device__ void set_power_of_two(int exponent, double &power) {
    power = __longlong_as_double((1023LL + exponent) << 52);
}

// The exponent goes in by thirds, which the type can hold.
__device__ Value result_of(State state, Index count) {
    constexpr int FAR_OUT_OF_RANGE = sizeof(Value) == 4 ? 300 : 3000;
    int exponent = min(max(convert<int>(state.exponent), -FAR_OUT_OF_RANGE), FAR_OUT_OF_RANGE);
    Value third, rest;
    set_power_of_two(exponent / 3, third);
    set_power_of_two(exponent - exponent / 3 * 2, rest);
    return times_power(times_power(times_power(state.fraction, third), third), rest);
}
