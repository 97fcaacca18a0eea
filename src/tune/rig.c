/* A product on data of the tuner's own, laid out as the caller's was.
 *
 * Each tensor's buffer holds several sets. The first has small whole numbers, on which every config must give the very
 * bits that the plainest one gives. The others have any numbers, and take turns so that none stays in the cache. */
#include <stdio.h>
#include <string.h>

#include "src/tune/study.h"

enum { GPUCORE_MOST_PRODUCT_CONFIGS = 520, GPUCORE_CONFIG_VALUES = sizeof(gpucore_config) / sizeof(int) };

typedef struct gpucore_rig {
    gpucore_subject subject;
    gpucore_device *device;
    gpucore_product product;
    gpucore_product_class problem;
    gpucore_config configs[GPUCORE_MOST_PRODUCT_CONFIGS];
    size_t set_bytes[GPUCORE_PRODUCT_TENSORS], timed_sets, launches;
    gpucore_buffer *expected, *differs;
} gpucore_rig;

static gpucore_config gpucore_config_of(const int *values) {
    gpucore_config config;
    memcpy(&config, values, sizeof config);
    return config;
}

/* ---- The data ---- */

/* The offset of the last place along M or N, in an operand, C or the residual. */
static int64_t gpucore_mn_reach(const gpucore_product *product, int operand, int which) {
    const gpucore_dimension *dimension = &product->dimensions[operand];
    int64_t outermost = dimension->extent, reach = 0;
    for (int i = 0; operand == product->window_operand && i < product->window_axes; i++) {
        const gpucore_window_axis *axis = &product->window[i];
        outermost /= axis->outputs;
        reach += which == operand ? gpucore_larger(axis->inputs - 1, 0) * axis->input_stride
                                  : (axis->outputs - 1) * (which == GPUCORE_C ? axis->c_stride : axis->residual_stride);
    }
    return reach + (outermost - 1) * (which == operand     ? dimension->stride
                                      : which == GPUCORE_C ? dimension->c_stride
                                                           : dimension->residual_stride);
}

static int64_t gpucore_k_reach(const gpucore_product *product, int operand) {
    int is_window = gpucore_has_window(product, operand);
    int64_t reach = ((is_window || product->filter_is_scattered ? product->channels : product->k) - 1) *
                    product->dimensions[operand].k_stride;
    for (int i = 0; !is_window && product->filter_is_scattered && i < product->window_axes; i++)
        reach += (product->window[i].taps - 1) * product->window[i].filter_stride;
    return reach;
}

/* With room for a chunk past the end, and to a multiple that keeps the next set aligned. */
static size_t gpucore_set_bytes(const gpucore_product *product, int which) {
    int64_t reach = (product->dimensions[product->bias_operand].extent - 1) * product->bias_stride;
    if (which <= GPUCORE_B) reach = gpucore_mn_reach(product, which, which) + gpucore_k_reach(product, which);
    if (which == GPUCORE_C || which == GPUCORE_RESIDUAL)
        reach = gpucore_mn_reach(product, GPUCORE_A, which) + gpucore_mn_reach(product, GPUCORE_B, which);
    for (int i = 0; i < product->batch.count; i++)
        reach += (product->batch.at[i].extent - 1) * product->batch.at[i].strides[which];
    return gpucore_type_bytes(gpucore_stored_type(&product->tensors[which]),
                              gpucore_round_up(reach + 1 + GPUCORE_CHUNK_BYTES, 256));
}

GPUCORE_INTERNAL size_t gpucore_sets_to_outrun_cache(const gpucore_device *device, size_t bytes) {
    const size_t most_sets = 1024, footprint = (size_t)128 << 20;
    if (gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU) return 1;
    return 1 + (footprint / bytes < most_sets ? footprint / bytes : most_sets);
}

static const gpucore_template gpucore_scramble_template = {"kernels/trial.cu", "scramble"};
static const gpucore_template gpucore_compare_template = {"kernels/trial.cu", "compare"};

static void gpucore_trial_step_begin(gpucore_queue *queue, const gpucore_template *source,
                                     const gpucore_product_tensor *tensor, int is_whole, int64_t count, int seed,
                                     gpucore_step *step) {
    int threads = gpucore_streaming_threads(gpucore_device_describe(gpucore_queue_device(queue)));
    gpucore_step_begin(step, source, threads, count > (int64_t)1 << 30);
    gpucore_define_type(&step->instance, "X_TYPE", tensor->format ? GPUCORE_F16 : tensor->type);
    if (tensor->format) gpucore_define_format(&step->instance, tensor->format);
    gpucore_define_number(&step->instance, "IS_WHOLE", is_whole);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_integer(problem, "count", count);
    gpucore_set_integer(problem, "seed", seed);
    step->blocks = gpucore_divide_up(count, threads);
}

GPUCORE_INTERNAL gpucore_status gpucore_scramble(gpucore_queue *queue, const gpucore_product_tensor *tensor,
                                                 size_t bytes, int is_whole, int seed) {
    gpucore_step step;
    int64_t count = (int64_t)bytes / (tensor->format ? 2 : gpucore_type_size(tensor->type));
    gpucore_trial_step_begin(queue, &gpucore_scramble_template, tensor, is_whole, count, seed, &step);
    gpucore_set_buffer(&step, "x", tensor->buffer, tensor->offset);
    return gpucore_steps_run(queue, &step, 1, GPUCORE_PASS_QUEUE);
}

static gpucore_status gpucore_rig_fill(gpucore_rig *rig, gpucore_queue *queue, int which) {
    gpucore_product_tensor *tensor = &rig->product.tensors[which];
    size_t bytes = rig->set_bytes[which];
    GPUCORE_TRY(gpucore_buffer_create(rig->device, bytes * (1 + rig->timed_sets), &tensor->buffer));
    GPUCORE_TRY(gpucore_scramble(queue, tensor, bytes, 1, which));
    gpucore_product_tensor timed = *tensor;
    timed.offset = bytes;
    return gpucore_scramble(queue, &timed, bytes * rig->timed_sets, 0, which);
}

/* ---- Running ---- */

static gpucore_status gpucore_rig_run(gpucore_rig *rig, gpucore_queue *queue, const gpucore_config *config,
                                      size_t set) {
    gpucore_product product = rig->product;
    for (int which = 0; which < GPUCORE_PRODUCT_TENSORS; which++)
        product.tensors[which].offset = set * rig->set_bytes[which];
    gpucore_buffer *scratch = NULL;
    gpucore_step steps[2];
    size_t scratch_bytes = gpucore_product_scratch_bytes(&rig->problem, config);
    if (scratch_bytes > 0) GPUCORE_TRY(gpucore_queue_scratch(queue, scratch_bytes, &scratch));
    int count =
        gpucore_product_steps(gpucore_hardware_of(rig->device), &product, &rig->problem, config, scratch, steps);
    return gpucore_steps_run(queue, steps, count, GPUCORE_PASS_QUEUE);
}

static gpucore_status gpucore_rig_launch(gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                                         const int *values) {
    gpucore_rig *rig = (gpucore_rig *)subject;
    gpucore_config config = gpucore_config_of(values);
    (void)kernel;
    return gpucore_rig_run(rig, queue, &config, 1 + rig->launches++ % rig->timed_sets);
}

/* What a config leaves unwritten, or writes between C's elements, shows against the noise. */
static gpucore_status gpucore_rig_run_exactly(gpucore_rig *rig, gpucore_queue *queue, const gpucore_config *config) {
    GPUCORE_TRY(gpucore_scramble(queue, &rig->product.tensors[GPUCORE_C], rig->set_bytes[GPUCORE_C], 1, GPUCORE_C));
    return gpucore_rig_run(rig, queue, config, 0);
}

static gpucore_status gpucore_rig_check(gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                                        const int *values, int *is_right) {
    gpucore_rig *rig = (gpucore_rig *)subject;
    gpucore_config config = gpucore_config_of(values);
    (void)kernel;
    GPUCORE_TRY(gpucore_self_check(queue, &config, rig->problem.operands[GPUCORE_A].type, is_right));
    if (!*is_right) return GPUCORE_OK;

    int32_t differs = 0;
    gpucore_step step;
    gpucore_product_tensor words = {rig->product.tensors[GPUCORE_C].buffer, 0, GPUCORE_I32, GPUCORE_UNQUANTISED, 0};
    *is_right = 0;
    gpucore_trial_step_begin(queue, &gpucore_compare_template, &words, 0, (int64_t)rig->set_bytes[GPUCORE_C] / 4, 0,
                             &step);
    gpucore_set_buffer(&step, "found", words.buffer, 0);
    gpucore_set_buffer(&step, "expected", rig->expected, 0);
    gpucore_set_buffer(&step, "differs", rig->differs, 0);
    GPUCORE_TRY(gpucore_fill(queue, rig->differs, 0, sizeof differs, &differs, sizeof differs));
    GPUCORE_TRY(gpucore_rig_run_exactly(rig, queue, &config));
    GPUCORE_TRY(gpucore_steps_run(queue, &step, 1, GPUCORE_PASS_QUEUE));
    GPUCORE_TRY(gpucore_read(queue, rig->differs, 0, &differs, sizeof differs));
    *is_right = !differs;
    return GPUCORE_OK;
}

static gpucore_status gpucore_rig_build(gpucore_subject *subject, const int *values, gpucore_kernel **kernel) {
    const gpucore_rig *rig = (const gpucore_rig *)subject;
    gpucore_config config = gpucore_config_of(values);
    gpucore_step steps[2];
    gpucore_kernel *kept_by_device[2];
    (void)kernel;
    int count =
        gpucore_product_steps(gpucore_hardware_of(rig->device), &rig->product, &rig->problem, &config, NULL, steps);
    return gpucore_steps_compile(rig->device, steps, count, kept_by_device);
}

static void gpucore_rig_spell(const gpucore_subject *subject, const int *values, gpucore_config_text *text) {
    gpucore_config config = gpucore_config_of(values);
    gpucore_plan plan;
    (void)subject;
    gpucore_config_print(&config, &plan);
    snprintf(text->text, sizeof text->text, "%s", plan.config);
}

/* ---- Setting up ---- */

static void gpucore_rig_destroy(gpucore_subject *subject) {
    gpucore_rig *rig = (gpucore_rig *)subject;
    for (int which = 0; which < GPUCORE_PRODUCT_TENSORS; which++)
        gpucore_buffer_destroy(rig->product.tensors[which].buffer);
    gpucore_buffer_destroy(rig->expected);
    gpucore_buffer_destroy(rig->differs);
    gpucore_free(rig);
}

/* The untuned choice comes first, even where the request leaves it out: the tuned one will take its place. */
static gpucore_status gpucore_rig_list_configs(gpucore_rig *rig, gpucore_queue *queue, const gpucore_config *request) {
    gpucore_config open_request, *configs = rig->configs;
    double cycles[GPUCORE_MOST_PRODUCT_CONFIGS];
    gpucore_shortlist others = {configs + 1, cycles, GPUCORE_MOST_PRODUCT_CONFIGS - 1, 0};
    gpucore_chooser chooser;
    GPUCORE_TRY(gpucore_device_chooser(rig->device, &chooser));
    GPUCORE_TRY(gpucore_config_parse(NULL, &open_request));
    GPUCORE_TRY(gpucore_choose_sound_config(queue, &chooser, &rig->problem, &open_request, &configs[0]));
    gpucore_chooser_survey(&chooser, &rig->problem, request, &others);
    size_t count = 1;
    for (size_t i = 1; i <= others.count; i++)
        if (memcmp(&configs[i], &configs[0], sizeof *configs) != 0) configs[count++] = configs[i];
    gpucore_points points = {(int *)(void *)configs, GPUCORE_CONFIG_VALUES, count, 1};
    rig->subject.points = points;
    return GPUCORE_OK;
}

static gpucore_status gpucore_rig_prepare(gpucore_rig *rig, gpucore_queue *queue,
                                          const gpucore_planned_product *planned) {
    size_t total = 0;
    for (int which = 0; which < GPUCORE_PRODUCT_TENSORS; which++)
        if (planned->product.tensors[which].buffer)
            total += rig->set_bytes[which] = gpucore_set_bytes(&rig->product, which);
    rig->timed_sets = gpucore_sets_to_outrun_cache(rig->device, total);
    for (int which = 0; which < GPUCORE_PRODUCT_TENSORS; which++)
        if (rig->set_bytes[which] > 0) GPUCORE_TRY(gpucore_rig_fill(rig, queue, which));
    GPUCORE_TRY(gpucore_rig_list_configs(rig, queue, &planned->request));

    gpucore_engine fma = gpucore_engine_of(GPUCORE_ENGINE_FMA);
    gpucore_config plainest = fma.candidates[fma.candidate_count - 1];
    plainest.splits = (int)gpucore_config_least_splits(gpucore_hardware_of(rig->device), &rig->problem, &plainest);
    plainest.splits = gpucore_config_filled_splits(&rig->problem, &plainest);
    GPUCORE_TRY(gpucore_buffer_create(rig->device, sizeof(int32_t), &rig->differs));
    GPUCORE_TRY(gpucore_buffer_create(rig->device, rig->set_bytes[GPUCORE_C], &rig->expected));
    GPUCORE_TRY(gpucore_rig_run_exactly(rig, queue, &plainest));
    return gpucore_copy(queue, rig->expected, 0, rig->product.tensors[GPUCORE_C].buffer, 0, rig->set_bytes[GPUCORE_C]);
}

GPUCORE_INTERNAL gpucore_status gpucore_rig_create(gpucore_queue *queue, const gpucore_planned_product *planned,
                                                   gpucore_subject **subject) {
    gpucore_rig *rig = GPUCORE_NEW(gpucore_rig, 1);
    if (!rig) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_subject methods = {gpucore_product_key(&planned->problem),
                               {NULL, 0, 0, 0},
                               gpucore_rig_spell,
                               gpucore_rig_build,
                               gpucore_rig_check,
                               gpucore_rig_launch,
                               gpucore_rig_destroy};
    rig->subject = methods;
    rig->device = gpucore_queue_device(queue);
    rig->problem = planned->problem;
    rig->product = planned->product;
    rig->product.statements = NULL; /* their operands are the caller's, and a config is chosen without them */
    /* The kernel stays the same, the sums stay exact, and C stays bounded however often it runs. */
    rig->product.alpha = 1;
    rig->product.beta = planned->product.beta == 0 ? 0 : -1;
    for (int which = 0; which < GPUCORE_PRODUCT_TENSORS; which++) {
        rig->product.tensors[which].buffer = NULL;
        rig->product.tensors[which].offset = 0;
    }
    gpucore_status status = gpucore_rig_prepare(rig, queue, planned);
    if (status == GPUCORE_OK)
        *subject = &rig->subject;
    else
        gpucore_rig_destroy(&rig->subject);
    return status;
}
