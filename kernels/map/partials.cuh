// A partial result of a reduction of a user's terms: one state for each output.
//
//   HOW and the other macros of reduce/operators.cuh; if it is undefined, the user's `combine` and `identity` serve
#pragma once
#include "kernels/map/tiles.cuh"

namespace user {
__device__ void gpucore_identity(fused::Values &gpucore_values);
__device__ void gpucore_combine(fused::Values &gpucore_values, const fused::Values &gpucore_other);
__device__ void gpucore_finish(fused::Values &gpucore_values);
} // namespace user

#ifdef HOW
#include "kernels/reduce/operators.cuh"
#define GIVES_POSITION (HOW == ARGMIN || HOW == ARGMAX)
#else
#define GIVES_POSITION 0
#endif

namespace fused {

template <typename Op> __device__ typename Op::Value scalar_or_zero(typename Op::Argument argument) {
    if constexpr (Op::KIND == SCALAR)
        return scalar_of<Op>(argument);
    else
        return (typename Op::Value)0;
}

#define SCALAR_OR_ZERO(n) scalar_or_zero<Operand##n>(arguments.operand##n),

__device__ Values scalars_of(const Arguments &arguments) { return {EACH_OPERAND(SCALAR_OR_ZERO)}; }

#ifdef HOW
#define STATE_FIELD(n) State state##n;
#define STATE_OF_TERM(n) state_of(convert<Value>(terms.value##n), position),
#define RESULT_OF_STATE(n) results.value##n = convert<Operand##n::Value>(result_of(partial.state##n, count));
#define EMPTY_STATE(n) empty_state(),
#define MERGED_STATE(n) merge(a.state##n, b.state##n),
#else
#define STATE_FIELD(n) Operand##n::Value state##n;
#define STATE_OF_TERM(n) terms.value##n,
#define RESULT_OF_STATE(n) results.value##n = partial.state##n;
#endif

struct Partial {
    EACH_OUTPUT(STATE_FIELD)
};

__device__ Partial partial_of(const Values &terms, Index position) { return {EACH_OUTPUT(STATE_OF_TERM)}; }

// `count` is that of its terms.
__device__ Values results_of(const Arguments &arguments, const Partial &partial, Index count) {
    Values results = scalars_of(arguments);
    EACH_OUTPUT(RESULT_OF_STATE)
    return results;
}

#ifdef HOW
__device__ Partial empty_partial(const Arguments &arguments) { return {EACH_OUTPUT(EMPTY_STATE)}; }
__device__ Partial merged(const Arguments &arguments, Partial a, Partial b) { return {EACH_OUTPUT(MERGED_STATE)}; }
#else
__device__ Partial empty_partial(const Arguments &arguments) {
    Values values = scalars_of(arguments);
    user::gpucore_identity(values);
    return partial_of(values, 0);
}

__device__ Partial merged(const Arguments &arguments, Partial a, Partial b) {
    Values values = results_of(arguments, a, 0), other = results_of(arguments, b, 0);
    user::gpucore_combine(values, other);
    return partial_of(values, 0);
}
#endif

} // namespace fused
