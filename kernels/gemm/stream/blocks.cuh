// Streaming whole groups of quantised blocks through multiply-adds. A step goes to shared memory, with A as floats, and
// a thread takes portions (layouts.h) in WARP_N columns, which share its reads of A.
#pragma once
#include "kernels/common/multiply_add.cuh"
#include "kernels/gemm/stream/groups.cuh"

// A pair of small blocks, which is one portion, in registers.
template <int WORDS> struct HeldBytes {
    unsigned words[WORDS];

    __device__ void load(int start) {
#pragma unroll
        for (int i = 0; i < WORDS; i++) words[i] = ((const unsigned *)shared_chunks)[start + i];
    }

    __device__ unsigned pair_at(unsigned at) const { return words[at / 4] >> at % 4 * 8; }
    __device__ unsigned quants_at(unsigned at) const { return pair_at(at); }
};

// A pair of large blocks, of which a thread reads only its portion's bytes.
struct SharedBytes {
    int start;

    __device__ void load(int first) { start = first; }
    __device__ unsigned pair_at(unsigned at) const {
        return ((const unsigned *)shared_chunks)[start + (int)(at / 4)] >> at % 4 * 8;
    }
    __device__ unsigned quants_at(unsigned at) const { return pair_at(at); }
};

template <typename Gemm> struct BlockStream {
    typedef Groups<Gemm> Step;
    typedef typename Step::Format Format;
    typedef typename Gemm::A::Element Activation;
    // A block has a part in each of its pair's portions.
    static constexpr int PART = GPUCORE_PORTION_ELEMENTS / 2, PARTS = Step::BLOCK / PART, PART_CHUNKS = PART / 4;
    static constexpr int STEP_PORTIONS = Gemm::K / GPUCORE_PORTION_ELEMENTS;
    typedef std::conditional_t<PARTS == 1, HeldBytes<Step::PAIR_WORDS>, SharedBytes> Pair;
    static constexpr int M = Gemm::M, OWN_N = Gemm::WARP_N, COLUMN_LANES = Gemm::N / OWN_N,
                         SHARERS = Step::DEALT / COLUMN_LANES;
    static constexpr int STAGE_CHUNKS = gpucore_stream_step_chunks(M, Gemm::N, Gemm::K, Step::BLOCK, Step::BLOCK_BYTES);

    static __device__ int own_column(int i) { return (int)(threadIdx.x % COLUMN_LANES) + i * COLUMN_LANES; }
    static __device__ int own_share() { return (int)(threadIdx.x / COLUMN_LANES); }

    // A thread's part of a step, on its way to shared memory. Past K's end it is zeros.
    struct Fetched {
        uint4 b[Step::OWN_B_CHUNKS], a[Step::OWN_A_CHUNKS];
    };

    static __device__ void fetch(const Problem &problem, const Inputs &inputs, const Work &work, Index k,
                                 Fetched &fetched) {
#pragma unroll
        for (int i = 0; i < Step::OWN_B_CHUNKS; i++) {
            unsigned number = threadIdx.x + i * Step::DEALT;
            Source source = Step::b_source(problem, work, k, number);
            fetched.b[i] = make_uint4(0, 0, 0, 0);
            if (number < Step::B_CHUNKS && source.exists) fetched.b[i] = ((const uint4 *)inputs.b)[source.offset];
        }
#pragma unroll
        for (int i = 0; i < Step::OWN_A_CHUNKS; i++) {
            Source source = Step::a_source(problem, work, k, threadIdx.x + i * Step::DEALT);
            fetched.a[i] = make_uint4(0, 0, 0, 0);
            if (source.exists) fetched.a[i] = *(const uint4 *)((const Activation *)inputs.a + source.offset);
        }
    }

    // The parts of a pair's two blocks are interleaved, which makes each portion a line.
    static __device__ void put_as_floats(unsigned number, uint4 activations) {
        unsigned first = number * (Step::A_CHUNK / 4), part = first / PART_CHUNKS % (2 * PARTS);
        first += (part % PARTS * 2 + part / PARTS - part) * PART_CHUNKS;
#pragma unroll
        for (int chunk = 0; chunk < Step::A_CHUNK / 4; chunk++) {
            uint4 floats = make_uint4(0, 0, 0, 0);
#pragma unroll
            for (int i = 0; i < 4; i++)
                put_element(floats, i, widen(element_of<Activation>(activations, chunk * 4 + i)));
            shared_chunks[Step::A_START + first + first / (2 * PART_CHUNKS) + chunk] = floats;
        }
    }

    static __device__ void put(const Fetched &fetched) {
#pragma unroll
        for (int i = 0; i < Step::OWN_B_CHUNKS; i++) {
            unsigned number = threadIdx.x + i * Step::DEALT;
            if (number < Step::B_CHUNKS) shared_chunks[Step::b_place(number)] = fetched.b[i];
        }
#pragma unroll
        for (int i = 0; i < Step::OWN_A_CHUNKS; i++)
            if (threadIdx.x + i * Step::DEALT < Step::A_CHUNKS)
                put_as_floats(threadIdx.x + i * Step::DEALT, fetched.a[i]);
    }

    // Adds the four products from element `first` of a run and those after it, of the block at byte `at`.
    static __device__ float add_four(const Pair &pair, unsigned at, unsigned run, unsigned first, uint4 activations,
                                     unsigned zero, float total) {
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            Quants quants = Format::quants(pair, at + first % RUN_ELEMENTS + i / 2 * 2, run + first / RUN_ELEMENTS);
            float quant = quant_value<Format>(quants.bytes, quants.shift + i % 2 * 8, zero);
            total = multiply_add(quant, element_of<float>(activations, i), total);
        }
        return total;
    }

    // The elements that share a Scale, from the portion's `first`. Their activations start at chunk `row`.
    static __device__ void multiply_scaled(const Pair (&pairs)[OWN_N], unsigned part, unsigned first, int row,
                                           unsigned zero, float (&sums)[OWN_N]) {
        unsigned at = first / PART * Step::BLOCK_BYTES,
                 run = part * (PART / RUN_ELEMENTS) + first % PART / RUN_ELEMENTS;
        float totals[OWN_N] = {}, activations_sum = 0;
#pragma unroll
        for (unsigned done = 0; done < Format::SCALE_ELEMENTS; done += 4) {
            uint4 activations = shared_chunks[row + (int)((first + done) / 4)];
#pragma unroll
            for (int n = 0; n < OWN_N; n++) totals[n] = add_four(pairs[n], at, run, done, activations, zero, totals[n]);
            if constexpr (Format::HAS_OFFSET) {
#pragma unroll
                for (int i = 0; i < 4; i++) activations_sum += element_of<float>(activations, i);
            }
        }
#pragma unroll
        for (int n = 0; n < OWN_N; n++) {
            Scale scale = Format::scale(pairs[n], at, run);
            sums[n] = multiply_add(scale.factor, totals[n], sums[n]);
            if (Format::HAS_OFFSET) sums[n] = multiply_add(scale.offset, activations_sum, sums[n]);
        }
    }

    static __device__ void multiply_portion(int portion, unsigned zero, float (&sums)[M][OWN_N]) {
        Pair pairs[OWN_N];
#pragma unroll
        for (int n = 0; n < OWN_N; n++)
            pairs[n].load(own_column(n) * Step::LINE_PITCH * 4 + portion / PARTS * Step::PAIR_WORDS);
#pragma unroll
        for (unsigned first = 0; first < GPUCORE_PORTION_ELEMENTS; first += Format::SCALE_ELEMENTS)
#pragma unroll
            for (int m = 0; m < M; m++)
                multiply_scaled(pairs, (unsigned)portion % PARTS, first,
                                Step::A_START + (m * STEP_PORTIONS + portion) * GPUCORE_PORTION_PITCH, zero, sums[m]);
    }

    static __device__ void multiply(const Problem &problem, const Inputs &inputs, const Work &work,
                                    float (&sums)[M][OWN_N]) {
        unsigned zero = (unsigned)problem.k % Step::GROUP_ELEMENTS;
        Fetched fetched;
        fetch(problem, inputs, work, work.k, fetched);
#pragma unroll 1
        for (Index k = work.k; k < work.k_end; k += Gemm::K) {
            __shared_barrier();
            put(fetched);
            fetch(problem, inputs, work, k + Gemm::K, fetched);
            __shared_barrier();
#pragma unroll 1
            for (int first = 0; first < STEP_PORTIONS; first += SHARERS)
                multiply_portion(first + own_share(), zero, sums);
        }
    }
};

template <typename Gemm> using Mainloop = Streaming<Gemm, BlockStream<Gemm>>;
