/* Drivers lie, and some fast paths rest on undocumented behaviour. So before a device first leans on a feature, it
 * multiplies small whole numbers with it, whose product every type holds exactly. */
#include "src/ops/product.h"

#include <string.h>

#include "src/base/memory.h"

/* No multiple of any tile, and more than one of each. */
enum { GPUCORE_PROOF_ROWS = 264, GPUCORE_PROOF_COLUMNS = 264, GPUCORE_PROOF_DEPTH = 328 };
enum {
    GPUCORE_PROOF_A = 0,
    GPUCORE_PROOF_B = GPUCORE_PROOF_ROWS * GPUCORE_PROOF_DEPTH,
    GPUCORE_PROOF_C = GPUCORE_PROOF_B + GPUCORE_PROOF_DEPTH * GPUCORE_PROOF_COLUMNS,
    GPUCORE_PROOF_ELEMENTS = GPUCORE_PROOF_C + GPUCORE_PROOF_ROWS * GPUCORE_PROOF_COLUMNS,
    /* Assemblers up to CUDA 12.6 make a tensor map's strides 16 times too long. That must fail, and not fault. */
    GPUCORE_PROOF_BUFFER_BYTES = 16 * 2 * GPUCORE_PROOF_ELEMENTS
};

/* -1, 0 or 1. */
static int gpucore_proof_value(int position) { return (int)((uint32_t)position * 2654435761u >> 13) % 3 - 1; }

/* Of a whole number up to 256 in size. */
static uint16_t gpucore_proof_bits(int value, gpucore_type type) {
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    if (type == GPUCORE_BF16 || value == 0) return (uint16_t)(bits >> 16);
    return (uint16_t)((bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10)));
}

static int gpucore_proof_holds(const uint16_t *c, gpucore_type type) {
    for (int row = 0; row < GPUCORE_PROOF_ROWS; row++) {
        /* A sample in which every column turns up. */
        for (int column = row % 7; column < GPUCORE_PROOF_COLUMNS; column += 7) {
            int sum = 0;
            for (int i = 0; i < GPUCORE_PROOF_DEPTH; i++)
                sum += gpucore_proof_value(GPUCORE_PROOF_A + row * GPUCORE_PROOF_DEPTH + i) *
                       gpucore_proof_value(GPUCORE_PROOF_B + i * GPUCORE_PROOF_COLUMNS + column);
            if (c[row * GPUCORE_PROOF_COLUMNS + column] != gpucore_proof_bits(sum, type)) return 0;
        }
    }
    return 1;
}

static gpucore_product gpucore_proof_product(gpucore_buffer *buffer, gpucore_type type) {
    const size_t starts[3] = {GPUCORE_PROOF_A, GPUCORE_PROOF_B, GPUCORE_PROOF_C};
    const gpucore_side rows = {GPUCORE_PROOF_ROWS, GPUCORE_PROOF_DEPTH, 1, GPUCORE_PROOF_COLUMNS, 0};
    const gpucore_side columns = {GPUCORE_PROOF_COLUMNS, 1, GPUCORE_PROOF_COLUMNS, 1, 0};
    gpucore_product product;
    memset(&product, 0, sizeof product);
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) {
        gpucore_storage storage = {buffer, starts[which] * 2, type, 1};
        product.tensors[which] = storage;
    }
    product.sides[GPUCORE_A] = rows;
    product.sides[GPUCORE_B] = columns;
    product.depth = GPUCORE_PROOF_DEPTH;
    product.alpha = 1;
    return product;
}

static gpucore_status gpucore_proof_multiply(gpucore_queue *queue, gpucore_buffer *buffer, const gpucore_config *used,
                                             gpucore_type type, uint16_t *elements) {
    gpucore_hardware hardware = gpucore_hardware_of(gpucore_queue_device(queue));
    gpucore_product product = gpucore_proof_product(buffer, type);
    gpucore_product_class problem = gpucore_product_classify(&product);
    problem.scratch_bytes = GPUCORE_WORKSPACE_BYTES;
    gpucore_config request, config;
    GPUCORE_TRY(gpucore_config_parse(gpucore_engine_of(used->engine).name, &request));
    request.tma = used->tma;
    request.cluster = used->cluster;
    request.splits = 1;
    GPUCORE_TRY(gpucore_config_choose(hardware, &problem, &request, 0, &config));

    for (int i = 0; i < GPUCORE_PROOF_ELEMENTS; i++)
        elements[i] = i < GPUCORE_PROOF_C ? gpucore_proof_bits(gpucore_proof_value(i), type) : 0xffff;
    gpucore_buffer *scratch = NULL;
    gpucore_step steps[2];
    GPUCORE_TRY(gpucore_write(queue, buffer, 0, elements, GPUCORE_PROOF_ELEMENTS * sizeof *elements));
    GPUCORE_TRY(gpucore_queue_scratch(queue, GPUCORE_WORKSPACE_BYTES, &scratch));
    int count = gpucore_product_steps(hardware, &product, &problem, &config, scratch, steps);
    GPUCORE_TRY(gpucore_steps_run(queue, steps, count));
    GPUCORE_TRY(gpucore_read(queue, buffer, 0, elements, GPUCORE_PROOF_ELEMENTS * sizeof *elements));
    if (gpucore_proof_holds(elements + GPUCORE_PROOF_C, type)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "it gave a wrong product");
}

static gpucore_status gpucore_prove(gpucore_device *device, const gpucore_config *config, gpucore_type type) {
    gpucore_queue *queue = NULL;
    gpucore_buffer *buffer = NULL;
    uint16_t *elements = GPUCORE_NEW(uint16_t, GPUCORE_PROOF_ELEMENTS);
    gpucore_status status = elements ? gpucore_queue_create(device, &queue) : GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_buffer_create(device, GPUCORE_PROOF_BUFFER_BYTES, &buffer);
    if (status == GPUCORE_OK) status = gpucore_proof_multiply(queue, buffer, config, type, elements);
    gpucore_buffer_destroy(buffer);
    gpucore_queue_destroy(queue);
    gpucore_free(elements);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_self_check(gpucore_device *device, const gpucore_config *config,
                                                   gpucore_type type, int *is_sound) {
    *is_sound = 1;
    if (config->engine == GPUCORE_ENGINE_FMA) return GPUCORE_OK;

    const char *words[] = {gpucore_engine_of(config->engine).name, config->tma ? "+tma" : "",
                           config->cluster > 1 ? "+cluster" : "", " ", gpucore_type_name(type)};
    char name[48], *end = name;
    for (size_t i = 0; i < GPUCORE_COUNT(words); i++) end = gpucore_put_word(end, words[i]);
    *end = '\0';

    gpucore_verdict verdict = gpucore_verdict_find(device, name);
    if (verdict == GPUCORE_VERDICT_NONE) {
        gpucore_status status = gpucore_prove(device, config, type);
        if (status == GPUCORE_ERROR_MEMORY || status == GPUCORE_ERROR_NO_DEVICE) return status;
        if (status != GPUCORE_OK)
            gpucore_device_log(device, GPUCORE_LOG_WARNING, "%s failed its self-check, and won't be used: %s", name,
                               gpucore_last_error());
        verdict = status == GPUCORE_OK ? GPUCORE_VERDICT_PASSED : GPUCORE_VERDICT_FAILED;
        gpucore_verdict_keep(device, name, verdict);
    }
    *is_sound = verdict == GPUCORE_VERDICT_PASSED;
    return GPUCORE_OK;
}
