/* Running a product: classify it, choose a config that has proved itself, find scratch memory, and launch. */
#include "src/ops/product.h"

#include <string.h>

#include "src/base/hash.h"

enum { GPUCORE_REMEMBERED_FAILURES = 64 };

/* What a queue remembers of its products. */
typedef struct gpucore_product_history {
    /* The latest kernels that didn't build, which each new size would otherwise compile again. */
    size_t failure_count;
    uint64_t failures[GPUCORE_REMEMBERED_FAILURES];
    /* Spelling a config out is a tenth of a small call, and most have the config of the last. */
    gpucore_config config;
    gpucore_plan plan;
} gpucore_product_history;

static uint64_t gpucore_step_hash(const gpucore_step *step) {
    return gpucore_hash(0, &step->instance, gpucore_instance_key_size(&step->instance));
}

static int gpucore_step_failed_before(const gpucore_product_history *history, const gpucore_step *step) {
    uint64_t hash = history->failure_count > 0 ? gpucore_step_hash(step) : 0;
    for (size_t i = 0; i < history->failure_count && i < GPUCORE_REMEMBERED_FAILURES; i++)
        if (history->failures[i] == hash) return 1;
    return 0;
}

GPUCORE_INTERNAL void gpucore_log_unbuildable(gpucore_device *device, const gpucore_config *config) {
    gpucore_plan plan;
    gpucore_config_print(config, &plan);
    gpucore_device_log(device, GPUCORE_LOG_WARNING, "%s doesn't build: %s", plan.config, gpucore_last_error());
}

/* ---- One launch, with its copies ---- */

typedef struct gpucore_product_launch {
    gpucore_planned_product planned;
    gpucore_realignment copies[2]; /* of A and B */
    gpucore_pass pass;
    gpucore_step steps[4];    /* two copies, the product, and the sum of its splits */
    int count, multiply_step; /* the copies come before it */
    int has_scratch;          /* that is found; after that, a failure may leave C partly written */
} gpucore_product_launch;

/* An f32 accumulator that adds ones stalls at 2^24. The chooser splits K well before that, where it is free to. */
static gpucore_status gpucore_check_sums_are_short(const gpucore_planned_product *planned) {
    const gpucore_product_class *problem = &planned->problem;
    if (problem->accumulator_type != GPUCORE_F32 || problem->k <= (int64_t)planned->config.splits << 24)
        return GPUCORE_OK;
    return GPUCORE_FAIL(
        GPUCORE_ERROR_UNSUPPORTED,
        "K is %lld, and an f32 sum of more than 2^24 terms needs more split-K, and scratch memory for it",
        (long long)problem->k);
}

static gpucore_status gpucore_launch_plan_steps(gpucore_queue *queue, gpucore_product_launch *launch) {
    gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    gpucore_planned_product *planned = &launch->planned;
    size_t used =
        (size_t)gpucore_round_up((int64_t)gpucore_product_scratch_bytes(&planned->problem, &planned->config), 256);
    size_t bytes = used + (size_t)(launch->copies[GPUCORE_A].bytes + launch->copies[GPUCORE_B].bytes);
    gpucore_buffer *scratch = NULL;
    launch->has_scratch = 0;
    GPUCORE_TRY(gpucore_check_sums_are_short(planned));
    if (bytes > 0) GPUCORE_TRY(gpucore_queue_scratch(queue, bytes, &scratch));
    launch->has_scratch = 1;

    int count = 0;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        if (launch->copies[which].bytes == 0) continue;
        gpucore_realignment copy = launch->copies[which];
        planned->product.tensors[which].buffer = copy.to.buffer = scratch;
        planned->product.tensors[which].offset = copy.to.offset = used;
        used += (size_t)copy.bytes;
        gpucore_realignment_step(hardware.info, &copy, &launch->steps[count++]);
    }
    launch->multiply_step = count;
    launch->count = count + gpucore_product_steps(hardware, &planned->product, &planned->problem, &planned->config,
                                                  scratch, &launch->steps[count]);
    return GPUCORE_OK;
}

/* Steps are built in order, so the first that the device lacks is the one that failed. */
static int gpucore_config_is_to_blame(gpucore_device *device, const gpucore_product_launch *launch) {
    int built = 0;
    while (built < launch->count && gpucore_step_is_built(device, &launch->steps[built])) built++;
    return built == launch->multiply_step;
}

/* `is_unbuildable` says that it failed for a reason that another config may not meet. */
static gpucore_status gpucore_launch_try(gpucore_queue *queue, gpucore_product_launch *launch,
                                         gpucore_product_history *history, int *is_unbuildable) {
    *is_unbuildable = 0;
    GPUCORE_TRY(gpucore_launch_plan_steps(queue, launch));
    const gpucore_step *multiply = &launch->steps[launch->multiply_step];
    *is_unbuildable = gpucore_step_failed_before(history, multiply);
    if (*is_unbuildable) return GPUCORE_ERROR_UNSUPPORTED;

    gpucore_status status = gpucore_steps_run(queue, launch->steps, launch->count, launch->pass);
    *is_unbuildable = gpucore_failure_is_kernels(status) && !gpucore_error_is_in_statements() &&
                      gpucore_config_is_to_blame(gpucore_queue_device(queue), launch);
    if (!*is_unbuildable) return status;
    gpucore_log_unbuildable(gpucore_queue_device(queue), &launch->planned.config);
    history->failures[history->failure_count++ % GPUCORE_REMEMBERED_FAILURES] = gpucore_step_hash(multiply);
    return status;
}

/* A driver may have a limit that one config passes and the next doesn't. If none builds, the first is tried afresh, so
 * that the caller hears the driver's reason. */
static gpucore_status gpucore_launch_any_config(gpucore_queue *queue, gpucore_product_launch *launch,
                                                gpucore_product_history *history) {
    gpucore_planned_product *planned = &launch->planned;
    GPUCORE_TRY(gpucore_choose_config(queue, &planned->problem, &planned->request, NULL, &planned->config));

    gpucore_exclusions exclusions;
    exclusions.features = 0;
    for (exclusions.count = 0; exclusions.count < GPUCORE_MOST_EXCLUSIONS;) {
        int is_unbuildable = 0;
        gpucore_status status = gpucore_launch_try(queue, launch, history, &is_unbuildable);
        if (!is_unbuildable) return status;
        exclusions.configs[exclusions.count++] = planned->config;
        status = gpucore_choose_config(queue, &planned->problem, &planned->request, &exclusions, &planned->config);
        if (status == GPUCORE_ERROR_UNSUPPORTED) break;
        GPUCORE_TRY(status);
    }
    history->failure_count = 0;
    planned->config = exclusions.configs[0];
    GPUCORE_TRY(gpucore_launch_plan_steps(queue, launch));
    return gpucore_steps_run(queue, launch->steps, launch->count, launch->pass);
}

/* The launch has begun, and has its copies. */
static gpucore_status gpucore_launch_on_copies(gpucore_queue *queue, gpucore_product_launch *launch,
                                               int64_t scratch_limit) {
    int64_t copy_bytes = launch->copies[GPUCORE_A].bytes + launch->copies[GPUCORE_B].bytes;
    launch->planned.problem.scratch_bytes = (size_t)(scratch_limit - copy_bytes) / 256 * 256;
    gpucore_product_history *history =
        (gpucore_product_history *)gpucore_queue_state(queue, "products", sizeof *history);
    if (!history) return GPUCORE_FAIL_HOST_MEMORY();
    GPUCORE_TRY(gpucore_launch_any_config(queue, launch, history));
    if (launch->pass == GPUCORE_PASS_PREPARE) return GPUCORE_OK;
    if (memcmp(&history->config, &launch->planned.config, sizeof history->config) != 0) {
        history->config = launch->planned.config;
        gpucore_config_print(&history->config, &history->plan);
    }
    *gpucore_queue_plan(queue) = history->plan;

    gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    if (watcher && watcher->see_traffic) watcher->see_traffic(watcher, launch->multiply_step, 2 * (double)copy_bytes);
    if (watcher && watcher->see_product) watcher->see_product(watcher, &launch->planned);
    return GPUCORE_OK;
}

static void gpucore_launch_begin(gpucore_product_launch *launch, const gpucore_product *product,
                                 const gpucore_product_class *problem, const gpucore_config *request,
                                 gpucore_pass pass) {
    launch->planned.product = *product;
    launch->planned.problem = *problem;
    launch->planned.request = *request;
    launch->pass = pass;
    launch->has_scratch = 0;
}

GPUCORE_INTERNAL gpucore_status gpucore_product_run_on_copies(gpucore_queue *queue, const gpucore_product *product,
                                                              const gpucore_realignment copies[2],
                                                              const gpucore_config *request, gpucore_pass pass) {
    gpucore_product_class problem = gpucore_product_classify(product);
    gpucore_product_launch launch;
    gpucore_launch_begin(&launch, product, &problem, request, pass);
    launch.copies[GPUCORE_A] = copies[GPUCORE_A];
    launch.copies[GPUCORE_B] = copies[GPUCORE_B];
    return gpucore_launch_on_copies(queue, &launch, (int64_t)gpucore_queue_scratch_limit(queue));
}

/* With whichever aligned copies pay, and fit. */
static gpucore_status gpucore_launch_within(gpucore_queue *queue, gpucore_product_launch *launch,
                                            int64_t scratch_limit) {
    gpucore_planned_product *planned = &launch->planned;
    gpucore_realignment *copies = launch->copies;
    int64_t copy_bytes = 0;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        copies[which].bytes = 0;
        if (!gpucore_realignment_pays(&planned->problem, which)) continue;
        copies[which] = gpucore_plan_realignment(&planned->product, &planned->problem, which);
        if (copies[which].bytes > scratch_limit - GPUCORE_WORKSPACE_BYTES - copy_bytes) copies[which].bytes = 0;
        if (copies[which].bytes > 0) gpucore_adopt_realignment(&planned->product, which, &copies[which].to);
        copy_bytes += copies[which].bytes;
    }
    if (copy_bytes > 0) planned->problem = gpucore_product_classify(&planned->product);
    return gpucore_launch_on_copies(queue, launch, scratch_limit);
}

/* ---- A whole product ---- */

static gpucore_status gpucore_product_run_whole(gpucore_queue *queue, const gpucore_product *product,
                                                const gpucore_product_class *problem, const gpucore_config *request,
                                                gpucore_pass pass) {
    gpucore_product_launch launch;
    gpucore_launch_begin(&launch, product, problem, request, pass);
    gpucore_status status = gpucore_launch_within(queue, &launch, (int64_t)gpucore_queue_scratch_limit(queue));
    if (status != GPUCORE_ERROR_MEMORY || launch.has_scratch) return status;
    gpucore_launch_begin(&launch, product, problem, request, pass);
    return gpucore_launch_within(queue, &launch, 0);
}

/* Every panel is prepared before the first is queued. */
static gpucore_status gpucore_product_run_panels(gpucore_queue *queue, const gpucore_product *product,
                                                 const gpucore_config *request, gpucore_pass pass, int is_prepared) {
    int64_t scratch_limit = (int64_t)gpucore_queue_scratch_limit(queue);
    gpucore_product_class problem = gpucore_product_classify(product);
    gpucore_product halves[2];
    if (gpucore_product_halve(product, &problem, scratch_limit - GPUCORE_WORKSPACE_BYTES, halves)) {
        if (pass == GPUCORE_PASS_QUEUE && !is_prepared)
            GPUCORE_TRY(gpucore_product_run_panels(queue, product, request, GPUCORE_PASS_PREPARE, 0));
        GPUCORE_TRY(gpucore_product_run_panels(queue, &halves[0], request, pass, 1));
        return gpucore_product_run_panels(queue, &halves[1], request, pass, 1);
    }
    return gpucore_product_run_whole(queue, product, &problem, request, pass);
}

GPUCORE_INTERNAL gpucore_status gpucore_product_run(gpucore_queue *queue, const gpucore_product *product,
                                                    const gpucore_config *request, gpucore_pass pass) {
    return gpucore_product_run_panels(queue, product, request, pass, 0);
}
