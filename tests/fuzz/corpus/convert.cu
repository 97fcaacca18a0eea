// entry transpose
#define WIDE 0
#define X_TYPE double
#define Y_TYPE half
#define AXES 2
#define RUN 4
#define TILE 32
#define OWN_RUNS 4
#define THREADS 256
#include "kernels/convert.cu"
