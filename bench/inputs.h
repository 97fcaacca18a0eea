/* The inputs' values. Each input repeats one seeded block of random numbers in (-1, 1), so a device fills gigabytes
 * by copying, and the host knows any element without holding the tensor. The block's length is prime: no row or tile
 * lines up with it. */
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include "bench/problem.h"

enum { INPUT_PERIOD = 1048573 };

/* The block, rounded to the type. Element i of the input is block[i % INPUT_PERIOD]. */
const float *input_block(operand which, gpucore_type type);

/* Stores a float that the type can hold exactly. */
void store_element(void *elements, size_t index, gpucore_type type, float value);
double load_element(const void *elements, size_t index, gpucore_type type);

uint64_t next_random(uint64_t *state);

#endif
