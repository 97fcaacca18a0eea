/* A product: what GEMM and convolution both become. It mirrors kernels/gemm/problem.cuh. */
#ifndef GPUCORE_OPS_PRODUCT_H
#define GPUCORE_OPS_PRODUCT_H

#include "src/config/chooser.h"
#include "src/ops/fusion.h"

/* With GPUCORE_A and GPUCORE_B, these index a product's tensors and an axis's strides. */
enum { GPUCORE_C = 2, GPUCORE_RESIDUAL, GPUCORE_BIAS, GPUCORE_PRODUCT_TENSORS };

typedef struct gpucore_product_tensor {
    gpucore_buffer *buffer; /* NULL: absent */
    size_t offset;
    gpucore_type type;   /* if quantised, what it is unpacked to */
    gpucore_type format; /* or GPUCORE_UNQUANTISED */
    int has_slack;       /* the buffer goes on for a chunk past the last element */
} gpucore_product_tensor;

typedef struct gpucore_dimension {
    int64_t extent;
    int64_t stride, k_stride; /* of its operand; of a convolution's input, between images and between channels */
    int64_t c_stride, residual_stride;
} gpucore_dimension;

/* Three spatial axes, and one that the images or the channels may take. */
enum { GPUCORE_MAX_WINDOW_AXES = 4 };

typedef struct gpucore_window_axis {
    int64_t outputs, taps, inputs, step, dilation, padding;
    int64_t input_stride, filter_stride, c_stride, residual_stride;
} gpucore_window_axis;

/* The last of the fusion's views is the whole of C. All are turned so that its strides are positive. */
typedef struct gpucore_epilogue_statements {
    gpucore_fusion fusion;
    gpucore_fused_axes axes;
    int64_t origins[GPUCORE_MAX_SLOTS]; /* of each turned view, from the caller's */
} gpucore_epilogue_statements;

typedef struct gpucore_product {
    gpucore_product_tensor tensors[GPUCORE_PRODUCT_TENSORS];
    gpucore_dimension dimensions[2];
    int64_t k;
    gpucore_axes batch;
    double alpha, beta;
    int bias_operand;
    int64_t bias_stride;
    gpucore_activation activation;
    const gpucore_epilogue_statements *statements; /* NULL for the built-in ones */
    int allows_tf32, is_wide;
    int runs_backwards; /* one of the caller's tensors has a negative stride */

    int window_axes, window_operand;
    int channels_innermost, filter_is_scattered;
    int64_t channels;
    gpucore_window_axis window[GPUCORE_MAX_WINDOW_AXES]; /* innermost first */
} gpucore_product;

static inline gpucore_type gpucore_accumulator_type(gpucore_type operand) {
    return operand == GPUCORE_F64 ? GPUCORE_F64 : operand == GPUCORE_I8 ? GPUCORE_I32 : GPUCORE_F32;
}

static inline int gpucore_has_window(const gpucore_product *product, int operand) {
    return product->window_axes > 0 && product->window_operand == operand;
}

/* NULL if the window's axes each have one output. */
static inline const gpucore_window_axis *gpucore_finest_pixel_axis(const gpucore_product *product) {
    for (int i = 0; i < product->window_axes; i++)
        if (product->window[i].outputs > 1) return &product->window[i];
    return NULL;
}

static inline gpucore_type gpucore_stored_type(const gpucore_product_tensor *tensor) {
    return tensor->format ? tensor->format : tensor->type;
}

/* Moves a tensor's start: by whole blocks, if it is quantised. */
static inline void gpucore_product_advance(gpucore_product_tensor *tensor, int64_t elements) {
    if (!tensor->buffer) return;
    tensor->offset += tensor->format ? gpucore_type_bytes(tensor->format, elements)
                                     : (size_t)(elements * gpucore_type_size(tensor->type));
}

/* ---- Describing one (gemm.c, epilogue.c, epilogue_statements.c) ---- */

GPUCORE_INTERNAL gpucore_status gpucore_gemm_check_shapes(const gpucore_tensor *c, const gpucore_tensor *a,
                                                          const gpucore_tensor *b);

GPUCORE_INTERNAL void gpucore_product_hold(gpucore_product *product, int which, const gpucore_tensor *tensor);

/* Checks the types and the epilogue against the output, whose `channel_axis` the bias follows, and fills in the
 * product's tensors. The other checks are done. `residual` comes back with the output's shape. */
GPUCORE_INTERNAL gpucore_status gpucore_product_begin(gpucore_queue *queue, const gpucore_tensor *const tensors[3],
                                                      const char *const names[3], const gpucore_epilogue *epilogue,
                                                      int channel_axis, gpucore_product *product,
                                                      gpucore_tensor *residual);

static inline int gpucore_epilogue_has_statements(const gpucore_epilogue *epilogue) {
    return epilogue->statements || epilogue->operand_count > 0;
}
/* After that, for such an epilogue. The product then points to `statements`. */
GPUCORE_INTERNAL gpucore_status gpucore_product_take_statements(
    gpucore_queue *queue, const gpucore_tensor *const tensors[3], const char *const names[3],
    const gpucore_epilogue *epilogue, gpucore_epilogue_statements *statements, gpucore_product *product);
GPUCORE_INTERNAL void gpucore_set_epilogue_statements(gpucore_step *step, const gpucore_product *product);

/* ---- Classifying it (classify.c) ---- */

/* Exchanges the operands: C's transpose is the product of their transposes. */
GPUCORE_INTERNAL void gpucore_product_swap(gpucore_product *product);
GPUCORE_INTERNAL gpucore_product_class gpucore_product_classify(const gpucore_product *product);
/* Whether one stride walks M or N in C, and one in the residual. `dimension` comes back with those, or else as it was.
 */
GPUCORE_INTERNAL int gpucore_dimension_is_even(const gpucore_product *product, int operand,
                                               gpucore_dimension *dimension);

/* ---- Aligned copies of its operands (realign.c) ---- */

typedef struct gpucore_realignment {
    int64_t bytes;           /* 0: the operand stays where it is */
    gpucore_tensor from, to; /* if `to` is longer on its first axis, it is dense, and zeros fill the rest */
} gpucore_realignment;

GPUCORE_INTERNAL void gpucore_realignment_step(const gpucore_device_info *info, const gpucore_realignment *copy,
                                               gpucore_step *step);
GPUCORE_INTERNAL int gpucore_realignment_pays(const gpucore_product_class *problem, int which);
GPUCORE_INTERNAL gpucore_realignment gpucore_plan_realignment(const gpucore_product *product,
                                                              const gpucore_product_class *problem, int which);
GPUCORE_INTERNAL void gpucore_adopt_realignment(gpucore_product *product, int which, const gpucore_tensor *copy);
/* If the copies take more than `room` bytes, and those of thinner panels wouldn't, cuts the product in two. */
GPUCORE_INTERNAL int gpucore_product_halve(const gpucore_product *product, const gpucore_product_class *problem,
                                           int64_t room, gpucore_product halves[2]);

/* ---- Launching it (product_instance.c, product_steps.c, product.c, self_check.c) ---- */

/* Returns how many steps there are: two if K is split. `scratch` holds gpucore_product_scratch_bytes. */
GPUCORE_INTERNAL int gpucore_product_steps(gpucore_hardware hardware, const gpucore_product *product,
                                           const gpucore_product_class *problem, const gpucore_config *config,
                                           gpucore_buffer *scratch, gpucore_step steps[2]);
GPUCORE_INTERNAL size_t gpucore_product_scratch_bytes(const gpucore_product_class *problem,
                                                      const gpucore_config *config);

/* For attention too, where coopmat may be open: its sums' layout is known. The caller defines GEMM_A_TYPE. */
GPUCORE_INTERNAL void gpucore_define_engine(gpucore_instance *instance, const gpucore_device_traits *traits, int id,
                                            int is_open, gpucore_matrix_shape unit);
GPUCORE_INTERNAL void gpucore_define_gemm(gpucore_instance *instance, const gpucore_device_traits *traits,
                                          const gpucore_product *product, const gpucore_product_class *problem,
                                          const gpucore_config *config, const gpucore_resources *resources);
GPUCORE_INTERNAL void gpucore_define_epilogue(gpucore_instance *instance, const gpucore_product *product,
                                              const gpucore_product_class *problem);
/* For kernels/formats/chosen.cuh (quantise.c). */
GPUCORE_INTERNAL void gpucore_define_format(gpucore_instance *instance, gpucore_type format);

/* What the depthwise templates use too. */
GPUCORE_INTERNAL void gpucore_finish_step(gpucore_hardware hardware, const gpucore_product *product,
                                          const gpucore_product_class *problem, const gpucore_config *config,
                                          gpucore_buffer *scratch, gpucore_step *step);
GPUCORE_INTERNAL void gpucore_define_finish(gpucore_instance *instance, const gpucore_product *product);
/* The parameter `name` gets one of the product's tensors. */
static inline void gpucore_set_product_tensor(gpucore_step *step, const char *name, const gpucore_product *product,
                                              int which) {
    gpucore_set_buffer(step, name, product->tensors[which].buffer, product->tensors[which].offset);
}

/* Arrays of BatchAxis and WindowAxis (geometry.c). */
GPUCORE_INTERNAL void gpucore_set_batch_axes(gpucore_fields fields, const char *name, const gpucore_axis *axes,
                                             int count);
GPUCORE_INTERNAL void gpucore_set_window_axes(gpucore_fields fields, const char *name, const gpucore_window_axis *axes,
                                              int count);

/* What a queue's watcher is shown. The product is on any copies of its operands. */
typedef struct gpucore_planned_product {
    gpucore_product product;
    gpucore_product_class problem;
    gpucore_config request, config;
} gpucore_planned_product;

GPUCORE_INTERNAL gpucore_status gpucore_product_run(gpucore_queue *queue, const gpucore_product *product,
                                                    const gpucore_config *request, gpucore_pass pass);
/* For a product that is described as it will be after these copies, which fit the queue's scratch memory. */
GPUCORE_INTERNAL gpucore_status gpucore_product_run_on_copies(gpucore_queue *queue, const gpucore_product *product,
                                                              const gpucore_realignment copies[2],
                                                              const gpucore_config *request, gpucore_pass pass);

/* With the last error for the reason. */
GPUCORE_INTERNAL void gpucore_log_unbuildable(gpucore_device *device, const gpucore_config *config);

/* Whether the hardware feature that a config leans on gives right answers. The first use runs a known product. */
GPUCORE_INTERNAL gpucore_status gpucore_self_check(gpucore_queue *queue, const gpucore_config *config,
                                                   gpucore_type type, int *is_sound);

/* ---- Choosing its config (product_choice.c) ---- */

/* With the device's own profile. */
GPUCORE_INTERNAL gpucore_status gpucore_device_chooser(gpucore_device *device, gpucore_chooser *chooser);
/* The chooser's pick, among the configs that have proved themselves. It excludes the features that fail to. */
GPUCORE_INTERNAL gpucore_status gpucore_choose_sound_config(gpucore_queue *queue, gpucore_chooser *chooser,
                                                            const gpucore_product_class *problem,
                                                            const gpucore_config *request, gpucore_config *config);
/* A tuned config, or else that pick. With `exclusions`, which may be NULL, the queue's last choice is made anew. */
GPUCORE_INTERNAL gpucore_status gpucore_choose_config(gpucore_queue *queue, const gpucore_product_class *problem,
                                                      const gpucore_config *request,
                                                      const gpucore_exclusions *exclusions, gpucore_config *config);

#endif
