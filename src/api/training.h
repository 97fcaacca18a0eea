/* ---- Training ----
 *
 * A gradient takes its forward pass's options, and overwrites its outputs. The tensors are floating-point, each of any
 * such type, and the arithmetic is f32 unless one is F64. An optional tensor is absent while it is all zero.
 * The same call gives the same bits. docs/training.md has the rules.
 */

/* y = activation((x - mean) / sqrt(variance + epsilon) * weight + bias + residual), for each channel of x[n, c, ...].
 */
typedef struct gpucore_batch_norm_options {
    double epsilon;              /* positive; 0 means 1e-5 */
    gpucore_tensor weight, bias; /* [c]; optional */
    /* [c]; optional in training, which moves them by `momentum` towards the batch's mean and unbiased variance. */
    gpucore_tensor running_mean, running_variance;
    double momentum;  /* up to 1; 0 means 0.1 */
    int is_inference; /* normalises by the running statistics, and leaves them as they are */
    /* [2, c], F32 or F64: training saves the mean and the inverse deviation here. Only its gradient needs them. */
    gpucore_tensor statistics;
    gpucore_tensor residual;       /* with x's shape; optional */
    gpucore_activation activation; /* NONE or RELU */
} gpucore_batch_norm_options;
GPUCORE_API gpucore_status gpucore_batch_norm(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x,
                                              const gpucore_batch_norm_options *options);

/* Where a norm's other gradients go. Each is optional, and so is the struct. */
typedef struct gpucore_norm_gradients {
    gpucore_tensor weight, bias;
    gpucore_tensor residual; /* only for batch norm */
} gpucore_norm_gradients;
GPUCORE_API gpucore_status gpucore_batch_norm_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                       gpucore_tensor x, const gpucore_norm_gradients *gradients,
                                                       const gpucore_batch_norm_options *options);
GPUCORE_API gpucore_status gpucore_rms_norm_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                     gpucore_tensor x, int axis,
                                                     const gpucore_norm_gradients *gradients,
                                                     const gpucore_norm_options *options);
GPUCORE_API gpucore_status gpucore_layer_norm_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                       gpucore_tensor x, int axis,
                                                       const gpucore_norm_gradients *gradients,
                                                       const gpucore_norm_options *options);

/* These two take the forward pass's result, y. */
GPUCORE_API gpucore_status gpucore_softmax_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                    gpucore_tensor y, int axis, const gpucore_softmax_options *options);
GPUCORE_API gpucore_status gpucore_log_softmax_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                        gpucore_tensor y, int axis,
                                                        const gpucore_softmax_options *options);

/* Only MAX and MIN need x. A window's gradient goes to the first of its equal extremes. */
GPUCORE_API gpucore_status gpucore_pool_gradient(gpucore_queue *queue, gpucore_tensor dx, gpucore_tensor dy,
                                                 gpucore_tensor x, gpucore_reduction how,
                                                 const gpucore_pool_options *options);

typedef enum gpucore_loss_reduction {
    GPUCORE_LOSS_MEAN = 0, /* over the rows that aren't ignored, by their labels' weights. The loss has one element */
    GPUCORE_LOSS_SUM,
    GPUCORE_LOSS_EACH /* the loss has the logits' shape without the axis */
} gpucore_loss_reduction;

/* -sum(targets * log_softmax(logits)) along an axis, as in PyTorch. The targets are either integer labels, with the
 * logits' shape without the axis, or probabilities, with the logits' shape. A label that is out of range makes its row
 * NaN, and the next wait fails. */
typedef struct gpucore_cross_entropy_options {
    gpucore_loss_reduction reduction;
    double label_smoothing;       /* from 0 to 1 */
    gpucore_tensor class_weights; /* [classes]; optional */
    const int64_t *ignored_label; /* its rows have no loss and no gradient. NULL means -100 */
    gpucore_tensor loss_gradient; /* for the gradient: broadcast to the loss. Absent, it is 1 */
} gpucore_cross_entropy_options;
GPUCORE_API gpucore_status gpucore_cross_entropy(gpucore_queue *queue, gpucore_tensor loss, gpucore_tensor logits,
                                                 gpucore_tensor targets, int axis,
                                                 const gpucore_cross_entropy_options *options);
GPUCORE_API gpucore_status gpucore_cross_entropy_gradient(gpucore_queue *queue, gpucore_tensor dlogits,
                                                          gpucore_tensor logits, gpucore_tensor targets, int axis,
                                                          const gpucore_cross_entropy_options *options);
