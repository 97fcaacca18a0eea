/* Running a product: classify it, choose a config that has proved itself, find scratch memory, and launch. */
#include "src/ops/product.h"

#include <string.h>

GPUCORE_INTERNAL gpucore_hardware gpucore_hardware_of(const gpucore_device *device) {
    gpucore_hardware hardware = {gpucore_device_describe(device), gpucore_device_traits_of(device)};
    return hardware;
}

static gpucore_status gpucore_choose_sound_config(gpucore_queue *queue, const gpucore_product_class *problem,
                                                  const gpucore_config *request, gpucore_config *config) {
    gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    unsigned distrusted = 0;
    for (;;) {
        int is_sound = 0;
        GPUCORE_TRY(gpucore_config_choose(hardware, problem, request, distrusted, config));
        GPUCORE_TRY(gpucore_self_check(queue, config, problem->operands[GPUCORE_A].type, &is_sound));
        if (is_sound) return GPUCORE_OK;
        distrusted |= 1u << gpucore_config_feature(config);
    }
}

/* Choosing takes longer than a small product does, so a queue remembers its recent choices. */
typedef struct gpucore_choice {
    gpucore_product_class problem;
    gpucore_config request, config;
} gpucore_choice;

static gpucore_status gpucore_choose_config(gpucore_queue *queue, const gpucore_product_class *problem,
                                            const gpucore_config *request, gpucore_config *config) {
    uint64_t sizes =
        (uint64_t)problem->operands[GPUCORE_A].extent * 1000003 + (uint64_t)problem->operands[GPUCORE_B].extent;
    uint64_t hash = (sizes * 1000003 + (uint64_t)problem->depth) * 0x9e3779b97f4a7c15u >> 32;
    gpucore_choice *choices = (gpucore_choice *)gpucore_queue_notes(queue);
    gpucore_choice *choice = &choices[hash % (GPUCORE_QUEUE_NOTES_BYTES / sizeof *choices)];
    if (memcmp(&choice->problem, problem, sizeof *problem) != 0 ||
        memcmp(&choice->request, request, sizeof *request) != 0) {
        GPUCORE_TRY(gpucore_choose_sound_config(queue, problem, request, config));
        choice->problem = *problem;
        choice->request = *request;
        choice->config = *config;
    }
    *config = choice->config;
    return GPUCORE_OK;
}

/* An unaligned operand is gathered element by element, each time a tile needs it. Where that would be many times, it
 * is first copied to an aligned place. */
typedef struct gpucore_realignment {
    int64_t bytes; /* 0: it stays where it is */
    gpucore_tensor from, to;
} gpucore_realignment;

static int gpucore_realignment_pays(const gpucore_product_class *problem, int which) {
    const gpucore_operand_class *operand = &problem->operands[which];
    int64_t other_side = problem->operands[1 - which].extent;
    double multiplies =
        (double)operand->extent * (double)other_side * (double)problem->depth * (double)problem->batches;
    return !operand->is_aligned && !operand->is_window && !operand->is_scattered && other_side >= 512 &&
           multiplies >= 1 << 26 && gpucore_type_size(operand->type) < 4;
}

static gpucore_realignment gpucore_plan_realignment(const gpucore_product *product,
                                                    const gpucore_product_class *problem, int which) {
    const gpucore_product_tensor *storage = &product->tensors[which];
    const gpucore_side *side = &product->sides[which];
    gpucore_realignment plan;
    memset(&plan, 0, sizeof plan);
    plan.from.buffer = storage->buffer;
    plan.from.offset = storage->offset;
    plan.from.type = storage->type;
    plan.from.rank = 2 + product->batch.count;
    plan.from.shape[0] = side->extent;
    plan.from.strides[0] = side->stride;
    plan.from.shape[1] = product->depth;
    plan.from.strides[1] = side->depth_stride;
    for (int i = 0; i < product->batch.count; i++) {
        plan.from.strides[2 + i] = product->batch.at[i].strides[which];
        plan.from.shape[2 + i] = plan.from.strides[2 + i] == 0 ? 1 : product->batch.at[i].extent;
    }

    /* Lines may end in a part of a chunk only along the side. */
    int run = gpucore_chunk_elements(storage->type);
    int inner = problem->operands[which].along_depth && product->depth % run == 0 ? 1 : 0;
    plan.to = plan.from;
    plan.to.strides[inner] = 1;
    plan.to.strides[1 - inner] = gpucore_round_up(plan.to.shape[inner], run);
    int64_t elements = plan.to.strides[1 - inner] * plan.to.shape[1 - inner];
    for (int i = 2; i < plan.to.rank; i++) {
        plan.to.strides[i] = plan.to.shape[i] == 1 ? 0 : elements;
        elements *= plan.to.shape[i];
    }
    plan.bytes = gpucore_round_up(elements * gpucore_type_size(storage->type), 256);
    return plan;
}

static void gpucore_adopt_realignment(gpucore_product *product, int which, const gpucore_tensor *copy) {
    product->tensors[which].offset = 0;
    product->tensors[which].has_slack = 1;
    product->sides[which].stride = copy->strides[0];
    product->sides[which].depth_stride = copy->strides[1];
    for (int i = 0; i < product->batch.count; i++) product->batch.at[i].strides[which] = copy->strides[2 + i];
}

static gpucore_status gpucore_product_run_within(gpucore_queue *queue, gpucore_product product,
                                                 const gpucore_config *request, int64_t scratch_limit) {
    gpucore_device *device = gpucore_queue_device(queue);
    gpucore_product_class problem = gpucore_product_classify(&product);
    gpucore_realignment copies[2];
    int64_t copy_bytes = 0;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        copies[which].bytes = 0;
        if (!gpucore_realignment_pays(&problem, which)) continue;
        gpucore_realignment copy = gpucore_plan_realignment(&product, &problem, which);
        if (copy.bytes > scratch_limit - GPUCORE_WORKSPACE_BYTES - copy_bytes) continue;
        copies[which] = copy;
        copy_bytes += copy.bytes;
        gpucore_adopt_realignment(&product, which, &copy.to);
    }
    if (copy_bytes > 0) problem = gpucore_product_classify(&product);

    gpucore_config config;
    problem.scratch_bytes = (size_t)(scratch_limit - copy_bytes);
    GPUCORE_TRY(gpucore_choose_config(queue, &problem, request, &config));
    gpucore_buffer *scratch = NULL;
    size_t used = (size_t)gpucore_round_up((int64_t)gpucore_product_scratch_bytes(&problem, &config), 256);
    if (used > 0 || copy_bytes > 0) GPUCORE_TRY(gpucore_queue_scratch(queue, used + (size_t)copy_bytes, &scratch));

    gpucore_step steps[GPUCORE_MAX_STEPS];
    int count = 0;
    for (int which = GPUCORE_A; which <= GPUCORE_B; which++) {
        if (copies[which].bytes == 0) continue;
        product.tensors[which].buffer = copies[which].to.buffer = scratch;
        product.tensors[which].offset = copies[which].to.offset = used;
        used += (size_t)copies[which].bytes;
        gpucore_convert_step(gpucore_device_describe(device), &copies[which].to, &copies[which].from, &steps[count++]);
    }
    count += gpucore_product_steps(gpucore_hardware_of(device), &product, &problem, &config, scratch, &steps[count]);
    GPUCORE_TRY(gpucore_steps_run(queue, steps, count));
    gpucore_config_print(&config, gpucore_queue_plan(queue));
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_product_run(gpucore_queue *queue, const gpucore_product *product,
                                                    const gpucore_config *request) {
    int64_t scratch_limit = (int64_t)gpucore_queue_scratch_limit(queue);
    gpucore_status status = gpucore_product_run_within(queue, *product, request, scratch_limit);
    return status == GPUCORE_ERROR_MEMORY ? gpucore_product_run_within(queue, *product, request, 0) : status;
}
