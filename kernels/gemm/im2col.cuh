// Convolution as an implicit GEMM: Addressings (tile/global.cuh) that find a matrix's elements in its tensors.
//
// K runs over (tap, channel) if CHANNELS_INNERMOST, and else over (channel, tap).
#pragma once
#include "kernels/gemm/problem.cuh"

// Takes an axis's tap off a place along K, innermost first.
template <bool CHANNELS_INNERMOST> __device__ Index peel_tap(Index &k, const Window &window, int axis) {
    return CHANNELS_INNERMOST && axis == WINDOW_RANK - 1 ? k : peel(k, window.axes[axis].taps);
}

// The input, whose MN runs over the output's pixels, and then the images.
template <bool CHANNELS_INNERMOST> struct Im2col {
    struct Part {
        Index offset;
        Index position[WINDOW_RANK]; // the two parts add up to a place in the padded image
    };

    Index mn_stride, k_stride; // between images, and between channels
    Window window;

    __device__ Part mn_part(Index pixel) const {
        Part part = {};
#pragma unroll
        for (int i = 0; i < WINDOW_RANK; i++) {
            Index output = peel(pixel, window.axes[i].outputs);
            part.position[i] = output * window.axes[i].step - window.axes[i].padding;
            part.offset += part.position[i] * window.axes[i].input_stride;
        }
        part.offset += pixel * mn_stride;
        return part;
    }

    __device__ Part k_part(Index k) const {
        Index channel = CHANNELS_INNERMOST ? peel(k, window.channels) : 0;
        Part part = {};
#pragma unroll
        for (int i = 0; i < WINDOW_RANK; i++) {
            part.position[i] = peel_tap<CHANNELS_INNERMOST>(k, window, i) * window.axes[i].dilation;
            part.offset += part.position[i] * window.axes[i].input_stride;
        }
        part.offset += (CHANNELS_INNERMOST ? channel : k) * k_stride;
        return part;
    }

    // The padding is not.
    __device__ bool is_stored(const Part &mn, const Part &k) const {
        bool is_inside = true;
#pragma unroll
        for (int i = 0; i < WINDOW_RANK; i++)
            is_inside = is_inside && (Unsigned)(mn.position[i] + k.position[i]) < (Unsigned)window.axes[i].inputs;
        return is_inside;
    }
};

// A filter whose K one stride doesn't describe.
template <bool CHANNELS_INNERMOST> struct ScatteredFilter {
    struct Part {
        Index offset;
    };

    Index mn_stride, k_stride; // between filters, and between channels
    Window window;

    __device__ Part mn_part(Index filter) const { return {filter * mn_stride}; }

    __device__ Part k_part(Index k) const {
        Index channel = CHANNELS_INNERMOST ? peel(k, window.channels) : 0;
        Part part = {0};
#pragma unroll
        for (int i = 0; i < WINDOW_RANK; i++)
            part.offset += peel_tap<CHANNELS_INNERMOST>(k, window, i) * window.axes[i].filter_stride;
        part.offset += (CHANNELS_INNERMOST ? channel : k) * k_stride;
        return part;
    }

    __device__ bool is_stored(const Part &mn, const Part &k) const { return true; }
};
