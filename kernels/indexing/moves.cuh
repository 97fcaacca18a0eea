// Moves a run of RUN neighbours from x to y, converted as by gpucore_convert.
//
//   X_TYPE, Y_TYPE  if they are the same, a run is one element, whose bits are copied
//   FORMAT          if defined, x is quantised, and X_TYPE is the pairs of bytes of its blocks
#pragma once
#include "kernels/common/elements.cuh"
#ifdef FORMAT
#include "kernels/formats/chosen.cuh"
#endif

typedef X_TYPE X;
typedef Y_TYPE Y;

__device__ void move_run(Y *to, const X *x, Index offset) {
#ifdef FORMAT
    // Rounded down, since a negative stride leads to blocks before the first.
    unsigned first = (unsigned)offset % ChosenFormat::BLOCK_ELEMENTS;
    Index block = (offset - (Index)first) / ChosenFormat::BLOCK_ELEMENTS;
    float values[larger(RUN, 2)];
    dequantise<ChosenFormat>(x + block * (ChosenFormat::BLOCK_BYTES / 2), first & ~1u, values);
    if constexpr (RUN == 1)
        *to = convert<Y>(first % 2 ? values[1] : values[0]);
    else
        store_run(to, values);
#else
    if constexpr (std::is_same<X, Y>::value) {
        *to = x[offset];
    } else {
        Y run[RUN];
        load_run(x + offset, run);
        store_run(to, run);
    }
#endif
}
