// Zeroes a counter in scratch memory, before a kernel whose blocks take tickets from it.
//
// Example: clear_word
__global__ void clear_word(unsigned *word) { *word = 0; }
