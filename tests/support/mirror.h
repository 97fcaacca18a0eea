/* A tensor on the device, with its values on the host. Every byte of its buffer outside the view is 0xff, which is NaN
 * in each floating-point type: reading it spoils a result, and writing it fails the check. */
#ifndef TESTS_SUPPORT_MIRROR_H
#define TESTS_SUPPORT_MIRROR_H

#include "fixture.h"

typedef struct layout {
    const char *order;  /* the axes from outermost to innermost, as "0231"; NULL is row-major */
    int offset;         /* elements before the first */
    int padding;        /* elements after each line */
    int gap;            /* elements between neighbours */
    unsigned backwards; /* a bit for each axis whose stride is negative */
} layout;

typedef struct mirror {
    gpucore_tensor view;
    int64_t count;
    double *values; /* row-major; NaN until they are set */
} mirror;

/* `shape` ends with -1. */
#define SHAPE(...) ((const int64_t[]){__VA_ARGS__, -1})
mirror mirror_create(gpucore_type type, const int64_t *shape, layout how);
void mirror_destroy(mirror *tensor);

/* A mirror of F32 or F64 whose last axis holds the two parts, side by side. */
gpucore_tensor mirror_as_complex(const mirror *parts);

/* These upload the values too. */
void mirror_upload(mirror *tensor); /* rounds the values to the type */
void mirror_fill_whole(mirror *tensor, int low, int high);
void mirror_fill_random(mirror *tensor, double size);

/* The value at a row-major position of `target`, to which the tensor is broadcast. */
double mirror_broadcast(const mirror *tensor, const gpucore_tensor *target, int64_t position);

/* Each element is `expected`, give or take `tolerance` and then rounded to the type. NaN matches only NaN. */
void mirror_check(const mirror *tensor, const double *expected, double tolerance, const char *label);
/* Likewise, where the tolerance is a share of each expected value. */
void mirror_check_relative(const mirror *tensor, const double *expected, double tolerance, const char *label);

double round_to_type(double value, gpucore_type type);
int random_below(int limit);
void random_seed(uint64_t seed);
/* Any order of the axes, which it writes to `order`, with an offset, and gaps or negative strides. */
layout random_layout(int rank, char order[8]);
/* For a test that compiles a kernel for each: few on a CPU, unless $GPUCORE_TEST_CASES asks for more. */
int random_case_count(void);
int device_has(gpucore_capability capability);

#endif
