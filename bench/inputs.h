/* The inputs' values. Each input repeats one seeded block of random numbers, so a device fills gigabytes by copying,
 * and the host knows any element without holding the tensor. The block's length is prime: no row or tile lines up
 * with it. The numbers are in (-1, 1), or take the whole range of i8. */
#ifndef BENCH_INPUTS_H
#define BENCH_INPUTS_H

#include "bench/problem.h"

enum { INPUT_PERIOD = 1048573 };

/* INPUT_PERIOD, or the elements of a prime number of quantised blocks. */
size_t input_period(gpucore_type type);

/* The block, rounded to the type. Element i of the input is block[i % input_period(type)]. */
const float *input_block(operand which, gpucore_type type);

/* The same block as the device stores it, to free. */
void *encode_input(operand which, gpucore_type type);

/* Every floating-point type holds it exactly. */
float bias_of(int64_t column);

/* Stores a float that the type can hold exactly. */
void store_element(void *elements, size_t index, gpucore_type type, float value);
double load_element(const void *elements, size_t index, gpucore_type type);

uint64_t next_random(uint64_t *state);

#endif
