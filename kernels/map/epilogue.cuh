// The hook through which every result of a GEMM or a convolution passes on its way to C. Its statements are the user's,
// or else the built-in ones below, which have no operands.
//
//   ACCUMULATOR_TYPE, HAS_BIAS, HAS_RESIDUAL, ACTIVATION
//   EPILOGUE_AXES, EPILOGUE_SLOTS   with a user's statements
//
// The kernel takes EPILOGUE_PARAMETERS last, and makes its Hook from EPILOGUE_ARGUMENTS.
#pragma once
#include "kernels/common/index.cuh"
#include "kernels/map/operands.cuh"

namespace user {
#ifdef HAS_STATEMENTS
__device__ void gpucore_statements(fused::Values &gpucore_values, ACCUMULATOR_TYPE &result, ACCUMULATOR_TYPE bias,
                                   ACCUMULATOR_TYPE residual);
#else
__device__ void gpucore_statements(fused::Values &gpucore_values, ACCUMULATOR_TYPE &result, ACCUMULATOR_TYPE bias,
                                   ACCUMULATOR_TYPE residual) {
    if (HAS_BIAS) result += bias;
    if (HAS_RESIDUAL) result += residual;
    result = activate<ACTIVATION>(result);
}
#endif
} // namespace user

namespace fused {

#ifdef HAS_STATEMENTS
// An operand's element is found from the result's offset in C. So the operands need not follow the product through its
// exchanges, phases and panels.
struct Locator {
    Index c_origin;                   // of this launch's C, from the lowest element of the whole
    Divisor c_strides[EPILOGUE_AXES]; // rising from 1
    Index origins[EPILOGUE_SLOTS], strides[EPILOGUE_SLOTS][EPILOGUE_AXES];
};

template <int SLOT> __device__ Index offset_for(const Locator &locator, Index c_offset) {
    Index rest = locator.c_origin + c_offset, offset = locator.origins[SLOT];
#pragma unroll
    for (int axis = EPILOGUE_AXES - 1; axis > 0; axis--) {
        Index coordinate = divide(rest, locator.c_strides[axis]);
        rest -= coordinate * locator.c_strides[axis].value;
        offset += coordinate * locator.strides[SLOT][axis];
    }
    return offset + rest * locator.strides[SLOT][0];
}

// A run of up to ACCESS results meets an aligned run of the operand, and one of up to -ACCESS a single element.
template <typename Op, int COUNT>
__device__ void load_operand(typename Op::Argument argument, const Locator &locator, Index c_offset,
                             typename Op::Value (&run)[COUNT]) {
    if constexpr (Op::KIND != SCALAR && Op::KIND != COORDINATE && COUNT <= Op::ACCESS) {
        load_run(argument + offset_for<Op::SLOT>(locator, c_offset), run);
    } else {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            Index offset = offset_for<Op::SLOT>(locator, c_offset + (COUNT <= -Op::ACCESS ? 0 : i));
            if constexpr (Op::KIND == SCALAR)
                run[i] = scalar_of<Op>(argument);
            else if constexpr (Op::KIND == COORDINATE)
                run[i] = offset;
            else
                run[i] = convert<typename Op::Value>(argument[offset]);
        }
    }
}

template <typename Op, int COUNT>
__device__ void store_operand(typename Op::Element *tensor, const Locator &locator, Index c_offset,
                              const typename Op::Value (&run)[COUNT]) {
    if constexpr (COUNT <= Op::ACCESS) {
        store_run(tensor + offset_for<Op::SLOT>(locator, c_offset), run);
    } else {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            tensor[offset_for<Op::SLOT>(locator, c_offset + i)] = convert<typename Op::Element>(run[i]);
    }
}

#define EPILOGUE_PARAMETERS , fused::Locator locator EACH_OPERAND(FUSED_PARAMETER)
#define EPILOGUE_ARGUMENTS                                                                                             \
    {                                                                                                                  \
        locator, { EACH_OPERAND(FUSED_ARGUMENT) }                                                                      \
    }
#else
#define EPILOGUE_PARAMETERS
#define EPILOGUE_ARGUMENTS                                                                                             \
    {}
#endif

#define LOAD_OPERAND_RUN(n)                                                                                            \
    Operand##n::Value run##n[COUNT];                                                                                   \
    load_operand<Operand##n>(arguments.operand##n, locator, c_offset, run##n);
#define OPERAND_OF_RUN(n) run##n[i],
#define KEEP_IN_RUN(n) run##n[i] = values.value##n;
#define STORE_OPERAND_RUN(n)                                                                                           \
    if (is_inside) store_operand<Operand##n>(arguments.operand##n, locator, c_offset, run##n);

struct Hook {
#ifdef HAS_STATEMENTS
    Locator locator;
    Arguments arguments;
    static constexpr bool READS = true;
#else
    static constexpr bool READS = false;
#endif

    // For neighbouring results, from this offset in C. Unless `is_inside`, they are only copies of those.
    template <typename Sum, int COUNT>
    __device__ void finish(Index c_offset, bool is_inside, Sum (&results)[COUNT], const Sum (&bias)[COUNT],
                           const Sum (&residual)[COUNT]) const {
        EACH_OPERAND(LOAD_OPERAND_RUN)
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            Values values = {EACH_OPERAND(OPERAND_OF_RUN)};
            Sum result = results[i];
            user::gpucore_statements(values, result, bias[i], residual[i]);
            results[i] = result;
            EACH_OUTPUT(KEEP_IN_RUN)
        }
        EACH_OUTPUT(STORE_OPERAND_RUN)
    }
};

} // namespace fused
