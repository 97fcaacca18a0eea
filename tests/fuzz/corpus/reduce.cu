// entry reduce
#define WIDE 0
#define X_TYPE half
#define Y_TYPE float
#define VALUE_TYPE float
#define HOW 6
#define KEPT_AXES 1
#define REDUCED_AXES 2
#define THREADS 256
#define LANES 64
#define LANES_ADJACENT 1
#define RUN 8
#define HELD 2
#include "kernels/reduce.cu"
