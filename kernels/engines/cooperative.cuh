// What Vulkan's two cooperative-matrix engines share. They multiply f16 or bf16.
#pragma once
#include "kernels/tile/engine.cuh"

__native("#extension GL_KHR_cooperative_matrix : require");
__native("#extension GL_KHR_memory_scope_semantics : require");
__native("#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require");
__native("#extension GL_EXT_bfloat16 : enable");
__native("#pragma use_vulkan_memory_model");

template <typename Element> struct GlslScalar;
template <> struct GlslScalar<half> { typedef __native("float16_t") Type; };
template <> struct GlslScalar<__nv_bfloat16> { typedef __native("bfloat16_t") Type; };

// As GLSL numbers them.
constexpr int WORKGROUP_SCOPE = 2, SUBGROUP_SCOPE = 3;
constexpr int USE_A = 0, USE_B = 1, USE_ACCUMULATOR = 2;
constexpr int ROW_MAJOR = 0, COLUMN_MAJOR = 1;

template <typename Shape> struct PaddedOrder {
    static constexpr int BYTES = sizeof(typename Shape::Element);
    static constexpr int PITCH = gpucore_padded_pitch(Shape::MN, Shape::K, Shape::K_MAJOR, BYTES);
    static constexpr int CHUNKS = gpucore_padded_tile_chunks(Shape::MN, Shape::K, Shape::K_MAJOR, BYTES);

    static __device__ int place(int start, int line, int chunk) { return start + line * PITCH + chunk; }
};

// MN by K of an operand.
template <typename Element, int SCOPE, int USE, int MN, int K> struct OperandMatrix {
    typedef typename GlslScalar<Element>::Type Scalar;
    typedef __native("coopmat<$0, $1, $2, $3, $4>", Scalar, SCOPE, USE == USE_A ? MN : K, USE == USE_A ? K : MN,
                     USE) Matrix;

    Matrix matrix;

    template <typename Tile> __device__ void load(Tile tile, int mn, int k, int stride = MN) {
        typedef typename Tile::Shape Shape;
        __native("coopMatLoad($0, $1, $2, $3, $4);", matrix, shared_chunks, (unsigned)tile.place_of(mn, k),
                 PaddedOrder<Shape>::PITCH, Shape::K_MAJOR == (USE == USE_A) ? ROW_MAJOR : COLUMN_MAJOR);
    }
};

template <int SCOPE, int M, int N> struct SumMatrix {
    typedef __native("coopmat<float, $0, $1, $2, $3>", SCOPE, M, N, USE_ACCUMULATOR) Matrix;

    Matrix matrix;

    __device__ void clear() { __native("$0 = $1(0);", matrix, Matrix); }

    template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
        __native("$0 = coopMatMulAdd($1, $2, $0);", matrix, a.matrix, b.matrix);
    }

    __device__ void load(int start, int pitch) {
        __native("coopMatLoad($0, $1, $2, $3, $4);", matrix, shared_chunks, (unsigned)start, pitch, ROW_MAJOR);
    }

    __device__ void store(int start, int pitch) const {
        __native("coopMatStore($0, $1, $2, $3, $4);", matrix, shared_chunks, (unsigned)start, pitch, ROW_MAJOR);
    }
};
