// The digits of keys' codes, for radix sort and radix select. Thread D looks after digit D.
//
//   DIGIT_BITS  from 4 to 8
#pragma once
#include "kernels/indexing/order.cuh"

constexpr unsigned RADIX = 1u << DIGIT_BITS, DIGIT_RAKE = 16;
static_assert(THREADS >= RADIX, "each digit needs a thread");

__device__ unsigned digit_of(Code code, int shift) { return (unsigned)(code >> shift) % RADIX; }

__shared__ unsigned digit_counts[RADIX + RADIX / DIGIT_RAKE], rake_counts[RADIX / DIGIT_RAKE];

// Takes the count of the thread's digit, and gives the sum of the lower digits' counts. The whole block calls this.
// It has barriers, and needs another before its next call.
__device__ unsigned count_lower_digits(unsigned count) {
    unsigned digit = threadIdx.x % RADIX, rake = digit / DIGIT_RAKE, lower = 0;
    if (threadIdx.x < RADIX) digit_counts[digit + rake] = count;
    __shared_barrier();
    if (threadIdx.x < RADIX / DIGIT_RAKE) {
        unsigned raked[DIGIT_RAKE], sum = 0;
#pragma unroll
        for (unsigned i = 0; i < DIGIT_RAKE; i++) raked[i] = digit_counts[digit * (DIGIT_RAKE + 1) + i];
#pragma unroll
        for (unsigned i = 0; i < DIGIT_RAKE; i++) {
            digit_counts[digit * (DIGIT_RAKE + 1) + i] = sum;
            sum += raked[i];
        }
        rake_counts[digit] = sum;
    }
    __shared_barrier();
#pragma unroll
    for (unsigned i = 0; i < RADIX / DIGIT_RAKE; i++) lower += i < rake ? rake_counts[i] : 0;
    return lower + digit_counts[digit + rake];
}
