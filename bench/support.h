/* Small things that every part of the benchmark uses. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MEBIBYTE ((size_t)1 << 20)

/* Keeps the message for last_failure(), and returns false. */
bool failure(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *last_failure(void);

/* realloc that exits when the host runs out of memory. */
void *resize(void *memory, size_t count, size_t size);

/* Finds out before a run, and changes nothing. */
bool can_write(const char *path);

double host_seconds(void);

/* Sorts the values. */
double median(double *values, size_t count);

#endif
