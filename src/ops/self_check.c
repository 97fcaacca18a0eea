/* Drivers lie, and some fast paths rest on undocumented behaviour. So before a device first leans on a feature, it
 * multiplies small whole numbers with it, whose product every type holds exactly. */
#include "src/ops/product.h"

#include <string.h>

#include "src/base/memory.h"

/* No multiple of any tile, and more than one of each. */
enum { GPUCORE_PROOF_ROWS = 264, GPUCORE_PROOF_COLUMNS = 272, GPUCORE_PROOF_DEPTH = 336 };
enum {
    GPUCORE_PROOF_A = 0,
    GPUCORE_PROOF_B = GPUCORE_PROOF_ROWS * GPUCORE_PROOF_DEPTH,
    GPUCORE_PROOF_C = GPUCORE_PROOF_B + GPUCORE_PROOF_DEPTH * GPUCORE_PROOF_COLUMNS,
    GPUCORE_PROOF_BYTES = 4 * (GPUCORE_PROOF_C + GPUCORE_PROOF_ROWS * GPUCORE_PROOF_COLUMNS),
    /* Assemblers up to CUDA 12.6 make a tensor map's strides 16 times too long. That must fail, and not fault. */
    GPUCORE_PROOF_BUFFER_BYTES = 16 * GPUCORE_PROOF_BYTES
};

/* -1, 0 or 1. */
static int gpucore_proof_value(int position) { return (int)((uint32_t)position * 2654435761u >> 13) % 3 - 1; }

/* Of a whole number up to 256 in size. */
static uint32_t gpucore_proof_bits(int value, gpucore_type type) {
    if (gpucore_type_is_whole(type) || value == 0) return (uint32_t)value;
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    if (type == GPUCORE_F16) return (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10));
    return type == GPUCORE_BF16 ? bits >> 16 : bits;
}

static gpucore_type gpucore_proof_result_type(gpucore_type type) { return type == GPUCORE_I8 ? GPUCORE_I32 : type; }

static int gpucore_proof_holds(const unsigned char *c, gpucore_type type) {
    size_t size = (size_t)gpucore_type_size(type);
    for (int row = 0; row < GPUCORE_PROOF_ROWS; row++) {
        /* A sample in which every column turns up. */
        for (int column = row % 7; column < GPUCORE_PROOF_COLUMNS; column += 7) {
            int sum = 0;
            for (int i = 0; i < GPUCORE_PROOF_DEPTH; i++)
                sum += gpucore_proof_value(GPUCORE_PROOF_A + row * GPUCORE_PROOF_DEPTH + i) *
                       gpucore_proof_value(GPUCORE_PROOF_B + i * GPUCORE_PROOF_COLUMNS + column);
            uint32_t bits = gpucore_proof_bits(sum, type);
            if (memcmp(c + (size_t)(row * GPUCORE_PROOF_COLUMNS + column) * size, &bits, size) != 0) return 0;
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
        gpucore_product_tensor storage = {buffer, starts[which] * (size_t)gpucore_type_size(type), type,
                                          GPUCORE_UNQUANTISED, 1};
        product.tensors[which] = storage;
    }
    product.tensors[GPUCORE_C].type = gpucore_proof_result_type(type);
    product.allows_tf32 = 1;
    product.sides[GPUCORE_A] = rows;
    product.sides[GPUCORE_B] = columns;
    product.depth = GPUCORE_PROOF_DEPTH;
    product.alpha = 1;
    return product;
}

static gpucore_status gpucore_proof_multiply(gpucore_queue *queue, gpucore_buffer *buffer, const gpucore_config *used,
                                             gpucore_type type, unsigned char *bytes) {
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

    size_t size = (size_t)gpucore_type_size(type);
    memset(bytes, 0x7f, GPUCORE_PROOF_BYTES);
    for (int i = 0; i < GPUCORE_PROOF_C; i++) {
        uint32_t bits = gpucore_proof_bits(gpucore_proof_value(i), type);
        memcpy(bytes + (size_t)i * size, &bits, size);
    }
    gpucore_buffer *scratch = NULL;
    gpucore_step steps[2];
    GPUCORE_TRY(gpucore_write(queue, buffer, 0, bytes, GPUCORE_PROOF_BYTES));
    GPUCORE_TRY(gpucore_queue_scratch(queue, GPUCORE_WORKSPACE_BYTES, &scratch));
    int count = gpucore_product_steps(hardware, &product, &problem, &config, scratch, steps);
    GPUCORE_TRY(gpucore_steps_run(queue, steps, count, GPUCORE_PASS_QUEUE));
    GPUCORE_TRY(gpucore_read(queue, buffer, 0, bytes, GPUCORE_PROOF_BYTES));
    if (gpucore_proof_holds(bytes + GPUCORE_PROOF_C * size, gpucore_proof_result_type(type))) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "it gave a wrong product");
}

static gpucore_status gpucore_prove(gpucore_device *device, const gpucore_config *config, gpucore_type type) {
    gpucore_queue *queue = NULL;
    gpucore_buffer *buffer = NULL;
    unsigned char *bytes = GPUCORE_NEW(unsigned char, GPUCORE_PROOF_BYTES);
    gpucore_status status = bytes ? gpucore_queue_create(device, &queue) : GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_buffer_create(device, GPUCORE_PROOF_BUFFER_BYTES, &buffer);
    if (status == GPUCORE_OK) status = gpucore_proof_multiply(queue, buffer, config, type, bytes);
    gpucore_buffer_destroy(buffer);
    gpucore_queue_destroy(queue);
    gpucore_free(bytes);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_self_check(gpucore_queue *queue, const gpucore_config *config,
                                                   gpucore_type type, int *is_sound) {
    gpucore_device *device = gpucore_queue_device(queue);
    *is_sound = 1;
    if (!gpucore_engine_has_matrix_units(config->engine)) return GPUCORE_OK;

    /* The proof is a plain product, so the instruction that stream_mma leans on is proved by its own engine. */
    gpucore_config proved = *config;
    if (proved.engine == GPUCORE_ENGINE_STREAM_MMA) proved.engine = GPUCORE_ENGINE_MMA;
    config = &proved;

    const char *words[] = {gpucore_engine_of(config->engine).name, config->tma ? "+tma" : "",
                           config->cluster > 1 ? "+cluster" : "", " ", gpucore_type_name(type)};
    char name[48], *end = name;
    for (size_t i = 0; i < GPUCORE_COUNT(words); i++) end = gpucore_put_word(end, words[i]);
    *end = '\0';

    gpucore_verdict verdict = gpucore_verdict_find(device, name);
    if (verdict == GPUCORE_VERDICT_NONE) {
        /* A verdict lasts, so the engine must not be blamed for earlier work that faults, or for the host's troubles.
         */
        GPUCORE_TRY(gpucore_queue_finish(queue, "a self-check"));
        gpucore_status status = gpucore_prove(device, config, type);
        if (gpucore_failure_may_pass(status)) return status;
        if (status == GPUCORE_OK)
            gpucore_device_log(device, GPUCORE_LOG_INFO, "%s passed its self-check", name);
        else
            gpucore_device_log(device, GPUCORE_LOG_WARNING, "%s failed its self-check, and won't be used: %s", name,
                               gpucore_last_error());
        verdict = status == GPUCORE_OK ? GPUCORE_VERDICT_PASSED : GPUCORE_VERDICT_FAILED;
        gpucore_verdict_keep(device, name, verdict);
    }
    *is_sound = verdict == GPUCORE_VERDICT_PASSED;
    return GPUCORE_OK;
}
