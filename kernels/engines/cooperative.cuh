// What Vulkan's two cooperative-matrix engines share. They multiply f16 or bf16 into floats, or bytes into ints.
#pragma once
#include "kernels/tile/engine.cuh"

// As SPIR-V numbers them.
constexpr int WORKGROUP_SCOPE = 2, SUBGROUP_SCOPE = 3;
constexpr int USE_A = 0, USE_B = 1, USE_ACCUMULATOR = 2;
constexpr int ROW_MAJOR = 0, COLUMN_MAJOR = 1;
constexpr int ALL_SIGNED = 0xf;                        // of a product's operands
constexpr int SEES_SHARED = 0x30, SHOWS_SHARED = 0x28; // of an access, so that barriers order it

template <typename T> struct Component;
template <> struct Component<half> { typedef __native("TypeFloat(16)") Type; };
template <> struct Component<__nv_bfloat16> {
    typedef __native("Capability(BFloat16CooperativeMatrixKHR); TypeFloat(16, 0)") Type;
};
template <> struct Component<float> { typedef __native("TypeFloat(32)") Type; };
template <> struct Component<signed char> { typedef __native("TypeInt(8, 1)") Type; };
template <> struct Component<int> { typedef __native("TypeInt(32, 1)") Type; };

template <typename T, int SCOPE, int ROWS, int COLUMNS, int USE> struct CooperativeMatrix {
    typedef typename Component<T>::Type Scalar;
    typedef __native("TypeCooperativeMatrixKHR($0, $1, $2, $3, $4)", Scalar, SCOPE, ROWS, COLUMNS, USE) Type;
};

template <typename Element> using SumOf = std::conditional_t<sizeof(Element) == 1, int, float>;

template <typename Shape> struct PaddedOrder {
    static constexpr int BYTES = sizeof(typename Shape::Element);
    static constexpr int PITCH = gpucore_padded_pitch(Shape::MN, Shape::K, Shape::K_MAJOR, BYTES);
    static constexpr int CHUNKS = gpucore_padded_tile_chunks(Shape::MN, Shape::K, Shape::K_MAJOR, BYTES);

    static __device__ int place(int start, int line, int chunk) { return start + line * PITCH + chunk; }
};

// MN by K of an operand.
template <typename Element, int SCOPE, int USE, int MN, int K> struct OperandMatrix {
    typedef typename Component<Element>::Type Scalar;

    typename CooperativeMatrix<Element, SCOPE, USE == USE_A ? MN : K, USE == USE_A ? K : MN, USE>::Type matrix;

    template <typename Tile> __device__ void load(Tile tile, int mn, int k, int stride = MN) {
        typedef typename Tile::Shape Shape;
        constexpr int PITCH = PaddedOrder<Shape>::PITCH, LINE = Shape::K_MAJOR ? K : MN;
        constexpr int LAYOUT = Shape::K_MAJOR == (USE == USE_A) ? ROW_MAJOR : COLUMN_MAJOR;
        int place = tile.place_of(mn, k);
        if constexpr (LINE >= Shape::CHUNK) {
            __native("$0 = CooperativeMatrixLoadKHR(&$1, $2, $3, #4, Workgroup)", matrix, shared_chunks[place], LAYOUT,
                     PITCH, SEES_SHARED);
        } else {
            int word = 4 * place + (int)((unsigned)(Shape::K_MAJOR ? k : mn) % Shape::CHUNK * sizeof(Element) / 4);
            __native("$0 = CooperativeMatrixLoadKHR(&$1, $2, $3, #4, Workgroup)", matrix,
                     ((const unsigned *)shared_chunks)[word], LAYOUT, 4 * PITCH, SEES_SHARED);
        }
    }
};

template <typename Sum, int SCOPE, int M, int N> struct SumMatrix {
    typedef typename Component<Sum>::Type Scalar;

    typename CooperativeMatrix<Sum, SCOPE, M, N, USE_ACCUMULATOR>::Type matrix;

    // Of the ways to fill a matrix, only a constant reaches Metal.
    __device__ void clear() { __native("$0 = ConstantComposite(Constant<$1>(0))", matrix, Scalar); }

    template <typename A, typename B> __device__ void multiply_add(const A &a, const B &b) {
        if constexpr (std::is_same_v<Sum, int>)
            __native("$0 = CooperativeMatrixMulAddKHR($1, $2, $0, #3)", matrix, a.matrix, b.matrix, ALL_SIGNED);
        else
            __native("$0 = CooperativeMatrixMulAddKHR($1, $2, $0)", matrix, a.matrix, b.matrix);
    }

    __device__ void load(int start, int pitch) {
        __native("$0 = CooperativeMatrixLoadKHR(&$1, $2, $3, #4, Workgroup)", matrix, shared_chunks[start], ROW_MAJOR,
                 pitch, SEES_SHARED);
    }

    __device__ void store(int start, int pitch) const {
        __native("CooperativeMatrixStoreKHR(&$1, $0, $2, $3, #4, Workgroup)", matrix, shared_chunks[start], ROW_MAJOR,
                 pitch, SHOWS_SHARED);
    }
};
