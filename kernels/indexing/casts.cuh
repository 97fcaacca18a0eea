// Reading and writing runs for integer arithmetic that wraps around, where load_run and store_run would saturate.
#pragma once
#include "kernels/common/elements.cuh"

template <typename T> constexpr bool is_integer() {
    typedef decltype(widen(*(T *)0)) Wide;
    return std::is_same<Wide, long long>::value || std::is_same<Wide, unsigned long long>::value;
}

template <typename To, typename From> __device__ To cast(From value) {
    if constexpr (is_integer<To>() && is_integer<From>())
        return (To)value;
    else
        return convert<To>(value);
}

// A run is aligned, and at most 16 bytes. One that is stored is a single element, or at least 4 bytes.
template <typename Element, typename Value, int COUNT>
__device__ void load_and_cast(const Element *from, Value (&run)[COUNT]) {
    if constexpr (COUNT == 1) {
        run[0] = cast<Value>(*from);
    } else {
        uint4 chunk = load_packed<COUNT>(from);
#pragma unroll
        for (int i = 0; i < COUNT; i++) run[i] = cast<Value>(element_of<Element>(chunk, i));
    }
}

template <typename Element, typename Value, int COUNT>
__device__ void cast_and_store(Element *to, const Value (&run)[COUNT]) {
    if constexpr (COUNT == 1) {
        *to = cast<Element>(run[0]);
    } else {
        uint4 chunk = make_uint4(0, 0, 0, 0);
#pragma unroll
        for (int i = 0; i < COUNT; i++) put_element(chunk, i, cast<Element>(run[i]));
        store_packed<COUNT>(to, chunk);
    }
}
