/* Running a product: classify it, choose a config that has proved itself, find scratch memory, and launch. */
#include "src/ops/product.h"

/* `has_scratch` becomes 1 once the scratch memory is found. After that, a failure may leave C partly written. */
static gpucore_status gpucore_product_launch(gpucore_queue *queue, gpucore_product product,
                                             gpucore_product_class problem, const gpucore_realignment copies[2],
                                             const gpucore_config *request, int64_t scratch_limit, gpucore_pass pass,
                                             int *has_scratch) {
    gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    int64_t copy_bytes = copies[GPUCORE_A].bytes + copies[GPUCORE_B].bytes;
    gpucore_config config;
    problem.scratch_bytes = (size_t)(scratch_limit - copy_bytes) / 256 * 256;
    GPUCORE_TRY(gpucore_choose_config(queue, &problem, request, NULL, &config));
    gpucore_buffer *scratch = NULL;
    size_t used = (size_t)gpucore_round_up((int64_t)gpucore_product_scratch_bytes(&problem, &config), 256);
    if (used > 0 || copy_bytes > 0) GPUCORE_TRY(gpucore_queue_scratch(queue, used + (size_t)copy_bytes, &scratch));
    *has_scratch = 1;

    gpucore_step steps[GPUCORE_MAX_STEPS];
    int count = 0;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        if (copies[which].bytes == 0) continue;
        gpucore_realignment copy = copies[which];
        product.tensors[which].buffer = copy.to.buffer = scratch;
        product.tensors[which].offset = copy.to.offset = used;
        used += (size_t)copy.bytes;
        gpucore_realignment_step(hardware.info, &copy, &steps[count++]);
    }
    count += gpucore_product_steps(hardware, &product, &problem, &config, scratch, &steps[count]);
    GPUCORE_TRY(gpucore_steps_run(queue, steps, count, pass));
    if (pass == GPUCORE_PASS_PREPARE) return GPUCORE_OK;
    gpucore_config_print(&config, gpucore_queue_plan(queue));

    gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    if (!watcher) return GPUCORE_OK;
    gpucore_planned_product planned = {product, problem, *request, config};
    if (watcher->see_traffic)
        watcher->see_traffic(watcher, (copies[GPUCORE_A].bytes > 0) + (copies[GPUCORE_B].bytes > 0),
                             2 * (double)copy_bytes);
    if (watcher->see_product) watcher->see_product(watcher, &planned);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_product_run_on_copies(gpucore_queue *queue, const gpucore_product *product,
                                                              const gpucore_realignment copies[2],
                                                              const gpucore_config *request, gpucore_pass pass) {
    int has_scratch = 0;
    return gpucore_product_launch(queue, *product, gpucore_product_classify(product), copies, request,
                                  (int64_t)gpucore_queue_scratch_limit(queue), pass, &has_scratch);
}

static gpucore_status gpucore_product_run_within(gpucore_queue *queue, gpucore_product product,
                                                 gpucore_product_class problem, const gpucore_config *request,
                                                 int64_t scratch_limit, gpucore_pass pass, int *has_scratch) {
    gpucore_realignment copies[2];
    int64_t copy_bytes = 0;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        copies[which] = gpucore_plan_realignment(&product, &problem, which);
        if (copies[which].bytes > scratch_limit - GPUCORE_WORKSPACE_BYTES - copy_bytes) copies[which].bytes = 0;
        if (copies[which].bytes > 0) gpucore_adopt_realignment(&product, which, &copies[which].to);
        copy_bytes += copies[which].bytes;
    }
    if (copy_bytes > 0) problem = gpucore_product_classify(&product);
    return gpucore_product_launch(queue, product, problem, copies, request, scratch_limit, pass, has_scratch);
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
    int has_scratch = 0;
    gpucore_status status =
        gpucore_product_run_within(queue, *product, problem, request, scratch_limit, pass, &has_scratch);
    if (status != GPUCORE_ERROR_MEMORY || has_scratch) return status;
    return gpucore_product_run_within(queue, *product, problem, request, 0, pass, &has_scratch);
}

GPUCORE_INTERNAL gpucore_status gpucore_product_run(gpucore_queue *queue, const gpucore_product *product,
                                                    const gpucore_config *request, gpucore_pass pass) {
    return gpucore_product_run_panels(queue, product, request, pass, 0);
}
