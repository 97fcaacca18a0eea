/* Runs kernels that check themselves, from the .cu files in tests/conformance/kernels. See expect.cuh there. */
#ifndef TESTS_SUPPORT_SELF_CHECKING_H
#define TESTS_SUPPORT_SELF_CHECKING_H

#include "fixture.h"

typedef struct self_check {
    const char *entry;
    gpucore_grid grid;
    unsigned needs; /* capabilities, without which the test is skipped */
} self_check;

/* A kernel from one of those files. */
gpucore_kernel *load_test_kernel(const char *file, const char *entry);
/* One test per kernel. Returns main's exit status. */
int run_self_checks(const char *file, const self_check *checks, size_t count);

#endif
