/* The header links no maths library. These are right to about 15 digits. */
#ifndef GPUCORE_BASE_MATHS_H
#define GPUCORE_BASE_MATHS_H

#include "src/api.h"

GPUCORE_INTERNAL double gpucore_logarithm(double value); /* of a positive, finite number */
GPUCORE_INTERNAL double gpucore_exponential(double value);

#endif
