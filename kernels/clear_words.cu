// Zeroes counters in scratch memory, before a kernel that counts in them.
//
// Example: clear_words
struct Problem {
    unsigned count;
};

__global__ void __launch_bounds__(THREADS) clear_words(unsigned *words, Problem problem) {
    unsigned word = blockIdx.x * THREADS + threadIdx.x;
    if (word < problem.count) words[word] = 0;
}
