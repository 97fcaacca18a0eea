// The operands of a user's statements. Each is one parameter of the kernel.
//
// The host writes two files (src/ops/fusion_source.c). "operands" has a typedef OperandN for each, and the macros
// EACH_OPERAND(DO) and EACH_OUTPUT(DO), which give DO(N) for each: the language has no variadic templates. "functions"
// holds the user's texts in `namespace user`, and follows the template, so that the user's macros can't change it.
#pragma once
#include "kernels/common/complex_maths.cuh"
#include "kernels/common/finish.cuh"

namespace fused {

enum Kind { INPUT, OUTPUT, SCALAR, COORDINATE };

template <int COUNT> struct Words { unsigned words[COUNT]; };

// A tensor holds Elements, and the statements see a Value. SLOT is the place of its strides.
template <Kind ITS_KIND, typename ItsElement, typename ItsValue, int ITS_SLOT, int ITS_ACCESS> struct Operand {
    typedef ItsElement Element;
    typedef ItsValue Value;
    static constexpr Kind KIND = ITS_KIND;
    static constexpr int SLOT = ITS_SLOT, ACCESS = ITS_ACCESS;
    typedef Words<KIND == SCALAR ? ((int)sizeof(Element) + 3) / 4 : 1> Bits;
    typedef std::conditional_t<KIND == INPUT, const Element *, std::conditional_t<KIND == OUTPUT, Element *, Bits>>
        Argument;
};

template <typename Scalar, int COUNT> __device__ typename Scalar::Value scalar_of(const Words<COUNT> &bits) {
    uint4 chunk = make_uint4(bits.words[0], bits.words[1 % COUNT], bits.words[2 % COUNT], bits.words[3 % COUNT]);
    return convert<typename Scalar::Value>(element_of<typename Scalar::Element>(chunk, 0));
}

#if __has_include("operands")
#define HAS_STATEMENTS
#include "operands"
#else
#define EACH_OPERAND(DO)
#define EACH_OUTPUT(DO)
#endif

#define FUSED_PARAMETER(n) , fused::Operand##n::Argument operand##n
#define FUSED_ARGUMENT(n) operand##n,
#define FUSED_ARGUMENT_FIELD(n) Operand##n::Argument operand##n;
#define FUSED_VALUE_FIELD(n) Operand##n::Value value##n;

struct Arguments {
    EACH_OPERAND(FUSED_ARGUMENT_FIELD)
};

// The variables of one element. Give the statements no element of an array: NVIDIA's Vulkan would move it to memory.
struct Values {
    EACH_OPERAND(FUSED_VALUE_FIELD)
};

} // namespace fused
