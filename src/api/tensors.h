/* ---- Tensors ---- */

typedef enum gpucore_type {
    GPUCORE_F32 = 1,
    GPUCORE_F16,
    GPUCORE_BF16,
    GPUCORE_F64,
    GPUCORE_I8,
    GPUCORE_U8,
    GPUCORE_I32,
    GPUCORE_I64,
    /* GGUF's blocks, byte for byte. They run along the axis of stride 1; strides count elements. */
    GPUCORE_Q8_0, /* blocks of 32 */
    GPUCORE_Q4_0,
    GPUCORE_Q4_K, /* blocks of 256, which can only be read */
    GPUCORE_Q6_K,
    GPUCORE_BOOL, /* a byte, 0 or 1 */
    GPUCORE_I16,
    GPUCORE_U16,
    GPUCORE_U32,
    GPUCORE_U64,
    GPUCORE_COMPLEX64, /* two F32: the real part, then the imaginary one */
    GPUCORE_COMPLEX128 /* two F64 */
} gpucore_type;

/* A tensor is a view of a buffer, passed by value. Strides alone express transposes, leading dimensions,
 * column-major storage, NHWC, batches, broadcasts (0) and reversals (below 0). A negative axis counts from the end.
 * The struct may gain fields at its end, with zero as their default. */
#define GPUCORE_MAX_RANK 8
typedef struct gpucore_tensor {
    gpucore_buffer *buffer;
    size_t offset; /* bytes to element [0, 0, ...]: a multiple of its size, or of 2 for a quantised type */
    gpucore_type type;
    int rank;
    int64_t shape[GPUCORE_MAX_RANK];
    int64_t strides[GPUCORE_MAX_RANK]; /* elements */
    const char *error;                 /* NULL, or why the view is wrong */
    void *host;                        /* in place of a buffer, for gpucore_gemm_split: the host's plain memory */
    int is_read_only;                  /* no operation takes it as an output */
} gpucore_tensor;

/* The bytes that `count` neighbouring elements take; 0 if the type is unknown, or they aren't whole blocks. */
GPUCORE_API size_t gpucore_type_bytes(gpucore_type type, int64_t count);

/* These can't fail: a wrong argument gives a tensor that the next operation refuses, with the reason.
 * The first three are row-major. */
GPUCORE_API gpucore_tensor gpucore_view(gpucore_buffer *buffer, gpucore_type type, int rank, const int64_t *shape);
GPUCORE_API gpucore_tensor gpucore_matrix(gpucore_buffer *buffer, gpucore_type type, int64_t rows, int64_t columns);
GPUCORE_API gpucore_tensor gpucore_host_matrix(void *data, gpucore_type type, int64_t rows, int64_t columns);
GPUCORE_API gpucore_tensor gpucore_transpose(gpucore_tensor tensor, int axis_a, int axis_b);
GPUCORE_API gpucore_tensor gpucore_slice(gpucore_tensor tensor, int axis, int64_t start, int64_t count);
GPUCORE_API gpucore_tensor gpucore_flip(gpucore_tensor tensor, int axis); /* the last element comes first */
/* Axis i of the result is axis axes[i] of the tensor: {0, 3, 1, 2} shows NHWC storage as [n, c, h, w]. */
GPUCORE_API gpucore_tensor gpucore_permute(gpucore_tensor tensor, const int *axes);
/* The same elements in the same row-major order, where strides can express that. One extent may be -1: the rest. */
GPUCORE_API gpucore_tensor gpucore_reshape(gpucore_tensor tensor, int rank, const int64_t *shape);
