/* ---- Operations ----
 *
 * docs/operations.md gives the rules for types, NaN, empty tensors and aliasing, which are the same on every backend.
 */

/* What GEMM and convolution do to each result, at the precision of the sum, before they round and store it:
 * activation(result + bias + residual). GELU is the erf form. */
typedef enum gpucore_activation {
    GPUCORE_ACTIVATION_NONE = 0,
    GPUCORE_ACTIVATION_RELU,
    GPUCORE_ACTIVATION_GELU,
    GPUCORE_ACTIVATION_SILU
} gpucore_activation;
typedef struct gpucore_epilogue {
    gpucore_tensor bias;     /* rank 1: a value per column or output channel. Absent while all zero */
    gpucore_tensor residual; /* broadcast to the output. Likewise */
    gpucore_activation activation;
    /* In place of that formula, statements as for gpucore_map that change the variable `result`, such as
     * "result = tanhf(result * scale + bias)". They see `bias` and `residual` where those are given, and their
     * operands, which are broadcast to the output. */
    const char *statements;
    const struct gpucore_operand *operands;
    size_t operand_count;
    const char *definitions;
} gpucore_epilogue;

/* c[..., m, n] = alpha * a[..., m, k] b[..., k, n] + beta * c. Leading axes broadcast as in NumPy. */
typedef struct gpucore_gemm_options {
    gpucore_epilogue epilogue;
    const char *config; /* NULL: the library chooses. Else an engine, parameters or both: docs/engines.md */
    int allow_tf32;     /* F32 operands may be rounded to 11 bits, where matrix units are faster for it */
} gpucore_gemm_options;
GPUCORE_API gpucore_status gpucore_gemm(gpucore_queue *queue, gpucore_tensor c, gpucore_tensor a, gpucore_tensor b,
                                        double alpha, double beta, const gpucore_gemm_options *options);

/* y[n, k, ...] = x[n, c, ...] cross-correlated with w[k, c / groups, ...], over 1 to 3 spatial axes.
 * y's extents must be those that floor division gives. The arrays follow the spatial axes in order.
 * A zero stride, dilation or group count means 1. */
typedef struct gpucore_conv_options {
    int stride[3], dilation[3], pad_before[3], pad_after[3];
    int groups;
    gpucore_epilogue epilogue;
    const char *config; /* these two as in gpucore_gemm_options */
    int allow_tf32;
} gpucore_conv_options;
GPUCORE_API gpucore_status gpucore_conv(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_tensor w,
                                        const gpucore_conv_options *options);

/* The gradients of that convolution, with its shapes and its options. The epilogue applies to the gradient, so a
 * residual that is the output itself accumulates; a bias follows dx's channels, or dw's filters.
 * The data gradient is also the transposed convolution of dy, with w as PyTorch's ConvTranspose stores it. */
GPUCORE_API gpucore_status gpucore_conv_data_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                      gpucore_tensor w, const gpucore_conv_options *options);
GPUCORE_API gpucore_status gpucore_conv_weight_gradient(gpucore_queue *queue, gpucore_tensor dw, gpucore_tensor x,
                                                        gpucore_tensor dy, const gpucore_conv_options *options);

/* y has x's rank; the axes reduced are those where y's extent is 1. The arg forms write I32 or I64:
 * the row-major position within the reduced axes. */
typedef enum gpucore_reduction {
    GPUCORE_REDUCE_SUM = 1,
    GPUCORE_REDUCE_MEAN,
    GPUCORE_REDUCE_PRODUCT,
    GPUCORE_REDUCE_MIN,
    GPUCORE_REDUCE_MAX,
    GPUCORE_REDUCE_ARGMIN,
    GPUCORE_REDUCE_ARGMAX,
    GPUCORE_REDUCE_L1,
    GPUCORE_REDUCE_L2,
    GPUCORE_REDUCE_SUM_SQUARES,
    GPUCORE_REDUCE_LOG_SUM_EXP
} gpucore_reduction;
typedef struct gpucore_reduce_options gpucore_reduce_options;
GPUCORE_API gpucore_status gpucore_reduce(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                          gpucore_reduction how, const gpucore_reduce_options *options);

/* y[n, c, ...] is the MAX, MIN, MEAN or SUM of each window of x[n, c, ...], over 1 to 3 spatial axes.
 * The padding holds no elements. y's extents and the arrays are as in gpucore_conv, but that a zero stride means the
 * window's extent. */
typedef struct gpucore_pool_options {
    int window[3], stride[3], dilation[3], pad_before[3], pad_after[3];
    int count_padding; /* MEAN counts the padding too, as PyTorch does by default */
    int ceil_mode;     /* as in PyTorch: a last window may overhang the padding, and the overhang is never counted */
} gpucore_pool_options;
GPUCORE_API gpucore_status gpucore_pool(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, gpucore_reduction how,
                                        const gpucore_pool_options *options);

/* y = exp(scale * x), over its sum along an axis. Masked elements are left out whatever they hold, and give 0. */
typedef struct gpucore_softmax_options {
    double scale; /* positive; 0 means 1 */
    /* I32 or I64, broadcast to x's shape with 1 for the axis: only so many at the start of a row count.
     * The device reads it when the call runs. Absent while all zero */
    gpucore_tensor length;
    /* The axis before `axis` holds queries. The last sees the whole length, and each other one element fewer than the
     * next, as with a cache of earlier keys. */
    int causal;
} gpucore_softmax_options;
GPUCORE_API gpucore_status gpucore_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                           const gpucore_softmax_options *options);
/* Its logarithm, without underflow. Masked elements give -inf. */
GPUCORE_API gpucore_status gpucore_log_softmax(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                               const gpucore_softmax_options *options);

typedef struct gpucore_norm_options {
    double epsilon;              /* positive; 0 means 1e-5 */
    gpucore_tensor weight, bias; /* rank 1: a value for each place on the axis. Absent while all zero */
} gpucore_norm_options;
/* y = x / sqrt(mean(x^2) + epsilon) * weight + bias, along an axis. */
GPUCORE_API gpucore_status gpucore_rms_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                            const gpucore_norm_options *options);
/* The same, after subtracting each row's mean from it. */
GPUCORE_API gpucore_status gpucore_layer_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                              const gpucore_norm_options *options);

/* y = x, element by element: changes layout and type, and broadcasts. It rounds to nearest even;
 * into an integer type it saturates, and NaN becomes 0. */
typedef struct gpucore_convert_options gpucore_convert_options;
GPUCORE_API gpucore_status gpucore_convert(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                           const gpucore_convert_options *options);

/* How the last operation on a queue ran. Both strings are empty before the first, and after one with nothing to do. */
typedef struct gpucore_plan {
    char engine[16];  /* "fma", "mma", "wgmma", ...; for the other operations, their template's name */
    char config[160]; /* the engine, then any parameters: "wgmma rows=128 ...", "reduce threads=0 ..." */
} gpucore_plan;
GPUCORE_API gpucore_plan gpucore_queue_last_plan(gpucore_queue *queue);
