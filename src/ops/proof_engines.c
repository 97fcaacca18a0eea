/* Drivers lie, and some fast paths rest on undocumented behaviour. So before a device first leans on a feature, it
 * multiplies small whole numbers with it, whose product every type holds exactly. Some drivers also offer matrix units
 * that they only imitate, so on one that we haven't tested an engine must beat plain FMA too. */
#include "src/ops/product.h"

#include <stdio.h>
#include <string.h>

#include "src/base/clock.h"
#include "src/base/memory.h"
#include "src/ops/proof.h"

/* The buffer holds A, B and C, in row-major order but that quantised weights are [n, k]. */
typedef struct gpucore_engine_proof {
    int m, n, k; /* no multiple of any tile, and more than one of each */
    gpucore_type type, b_format;
} gpucore_engine_proof;

enum {
    GPUCORE_PROOF_TENSOR_BYTES = 384 << 10,
    GPUCORE_PROOF_BYTES = 3 * GPUCORE_PROOF_TENSOR_BYTES,
    /* Assemblers up to CUDA 12.6 make a tensor map's strides 16 times too long. That must fail, and not fault. */
    GPUCORE_PROOF_BUFFER_BYTES = 16 * GPUCORE_PROOF_BYTES
};

/* -1, 0 or 1. */
static int gpucore_proof_value(int position) { return (int)((uint32_t)position * 2654435761u >> 13) % 3 - 1; }

static gpucore_type gpucore_proof_result_type(gpucore_type type) { return type == GPUCORE_I8 ? GPUCORE_I32 : type; }

static int gpucore_proof_a(const gpucore_engine_proof *proof, int row, int i) {
    return gpucore_proof_value(row * proof->k + i);
}

static int gpucore_proof_b(const gpucore_engine_proof *proof, int i, int column) {
    return gpucore_proof_value(proof->m * proof->k + i * proof->n + column);
}

/* A block of Q8_0 is an F16 scale, here 1, and then its elements as I8. */
static void gpucore_proof_fill(const gpucore_engine_proof *proof, unsigned char *bytes) {
    unsigned char *a = bytes, *b = bytes + GPUCORE_PROOF_TENSOR_BYTES;
    memset(bytes, 0x7f, GPUCORE_PROOF_BYTES);
    for (int i = 0; i < proof->m * proof->k; i++)
        a = gpucore_put_exactly(a, gpucore_proof_a(proof, i / proof->k, i % proof->k), proof->type);
    for (int i = 0; i < proof->k * proof->n; i++) {
        if (proof->b_format && i % gpucore_block_elements(proof->b_format) == 0)
            b = gpucore_put_exactly(b, 1, GPUCORE_F16);
        b = proof->b_format ? gpucore_put_exactly(b, gpucore_proof_b(proof, i % proof->k, i / proof->k), GPUCORE_I8)
                            : gpucore_put_exactly(b, gpucore_proof_b(proof, i / proof->n, i % proof->n), proof->type);
    }
}

static int gpucore_proof_holds(const gpucore_engine_proof *proof, const unsigned char *c) {
    gpucore_type type = gpucore_proof_result_type(proof->type);
    size_t size = (size_t)gpucore_type_size(type);
    for (int row = 0; row < proof->m; row++) {
        /* A sample in which every column turns up. */
        for (int column = row % 7; column < proof->n; column += 7) {
            int sum = 0;
            for (int i = 0; i < proof->k; i++)
                sum += gpucore_proof_a(proof, row, i) * gpucore_proof_b(proof, i, column);
            unsigned char right[4];
            gpucore_put_exactly(right, sum, type);
            if (memcmp(c + (size_t)(row * proof->n + column) * size, right, size) != 0) return 0;
        }
    }
    return 1;
}

static gpucore_product gpucore_proof_product(const gpucore_engine_proof *proof, gpucore_buffer *buffer) {
    const gpucore_dimension rows = {proof->m, proof->k, 1, proof->n, 0};
    const gpucore_dimension columns = {proof->n, proof->b_format ? proof->k : 1, proof->b_format ? 1 : proof->n, 1, 0};
    gpucore_product product;
    memset(&product, 0, sizeof product);
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) {
        gpucore_product_tensor storage = {buffer, (size_t)which * GPUCORE_PROOF_TENSOR_BYTES, proof->type,
                                          GPUCORE_UNQUANTISED, 1};
        product.tensors[which] = storage;
    }
    product.tensors[GPUCORE_B].format = proof->b_format;
    product.tensors[GPUCORE_C].type = gpucore_proof_result_type(proof->type);
    product.allows_tf32 = 1;
    product.dimensions[GPUCORE_A] = rows;
    product.dimensions[GPUCORE_B] = columns;
    product.k = proof->k;
    product.alpha = 1;
    return product;
}

/* Of plain matrices, unless the engine takes only quantised weights. */
static gpucore_engine_proof gpucore_proof_for(gpucore_hardware hardware, int engine, gpucore_type type) {
    const gpucore_engine_proof plain = {264, 272, 336, type, GPUCORE_UNQUANTISED},
                               quantised = {11, 40, 4352, type, GPUCORE_Q8_0};
    gpucore_product product = gpucore_proof_product(&plain, NULL);
    gpucore_product_class problem = gpucore_product_classify(&product);
    return gpucore_engine_of(engine).refuses_problem(hardware.traits, &problem) ? quantised : plain;
}

/* With the first config that builds, of those that lean on the same feature as `used`. */
static gpucore_status gpucore_proof_multiply(gpucore_queue *queue, const gpucore_product *product,
                                             const gpucore_config *used, int repeats) {
    gpucore_chooser chooser = gpucore_chooser_for(gpucore_hardware_of(gpucore_queue_device(queue)));
    gpucore_product_class problem = gpucore_product_classify(product);
    problem.scratch_bytes = GPUCORE_WORKSPACE_BYTES;
    gpucore_config request, config;
    GPUCORE_TRY(gpucore_config_parse(gpucore_engine_of(used->engine).name, &request));
    request.tma = used->tma;
    request.cluster = used->cluster;
    request.splits = 1;

    gpucore_buffer *scratch = NULL;
    gpucore_step steps[2];
    GPUCORE_TRY(gpucore_queue_scratch(queue, GPUCORE_WORKSPACE_BYTES, &scratch));
    for (;;) {
        GPUCORE_TRY(gpucore_chooser_pick(&chooser, &problem, &request, &config));
        int count = gpucore_product_steps(chooser.hardware, product, &problem, &config, scratch, steps);
        gpucore_status status = GPUCORE_OK;
        for (int i = 0; i < repeats && status == GPUCORE_OK; i++)
            status = gpucore_steps_run(queue, steps, count, GPUCORE_PASS_QUEUE);
        if (!gpucore_failure_is_kernels(status) || chooser.exclusions.count == GPUCORE_MOST_EXCLUSIONS) return status;
        gpucore_log_unbuildable(gpucore_queue_device(queue), &config);
        chooser.exclusions.configs[chooser.exclusions.count++] = config;
    }
}

static gpucore_status gpucore_engine_proof_run(gpucore_queue *queue, gpucore_buffer *buffer, const gpucore_config *used,
                                               gpucore_type type, unsigned char *bytes) {
    gpucore_engine_proof proof =
        gpucore_proof_for(gpucore_hardware_of(gpucore_queue_device(queue)), used->engine, type);
    gpucore_product product = gpucore_proof_product(&proof, buffer);
    gpucore_proof_fill(&proof, bytes);
    GPUCORE_TRY(gpucore_write(queue, buffer, 0, bytes, GPUCORE_PROOF_BYTES));
    GPUCORE_TRY(gpucore_proof_multiply(queue, &product, used, 1));
    GPUCORE_TRY(gpucore_read(queue, buffer, product.tensors[GPUCORE_C].offset, bytes, GPUCORE_PROOF_TENSOR_BYTES));
    if (gpucore_proof_holds(&proof, bytes)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "it gave a wrong product");
}

static gpucore_status gpucore_prove(gpucore_device *device, const gpucore_config *config, gpucore_type type) {
    gpucore_queue *queue = NULL;
    gpucore_buffer *buffer = NULL;
    unsigned char *bytes = GPUCORE_NEW(unsigned char, GPUCORE_PROOF_BYTES);
    gpucore_status status = bytes ? gpucore_queue_create(device, &queue) : GPUCORE_FAIL_HOST_MEMORY();
    if (status == GPUCORE_OK) status = gpucore_buffer_create(device, GPUCORE_PROOF_BUFFER_BYTES, &buffer);
    if (status == GPUCORE_OK) status = gpucore_engine_proof_run(queue, buffer, config, type, bytes);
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

/* ---- Speed ---- */

/* The best of a few rounds, taken in turns. The first round compiles. A and B are the same zeros. */
static gpucore_status gpucore_race_on(gpucore_queue *queue, const gpucore_config *config, gpucore_type type,
                                      gpucore_buffer **buffer, double microseconds[2]) {
    gpucore_device *device = gpucore_queue_device(queue);
    const int side = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? 128 : 2048, repeats = 6, rounds = 4;
    const size_t operand_bytes = 2 * (size_t)side * (size_t)side;
    GPUCORE_TRY(gpucore_buffer_create(device, 3 * operand_bytes, buffer));
    GPUCORE_TRY(gpucore_fill(queue, *buffer, 0, operand_bytes, "", 1));
    const gpucore_engine_proof sizes = {side, side, side / 2, type, GPUCORE_UNQUANTISED};
    gpucore_product product = gpucore_proof_product(&sizes, *buffer);
    product.tensors[GPUCORE_B].offset = 0;
    product.tensors[GPUCORE_C].offset = operand_bytes;

    gpucore_config rivals[2] = {*config, *config};
    GPUCORE_TRY(gpucore_config_parse("fma", &rivals[1]));
    for (int turn = 0; turn < 2 * rounds; turn++) {
        const double start = gpucore_seconds();
        GPUCORE_TRY(gpucore_proof_multiply(queue, &product, &rivals[turn % 2], turn < 2 ? 1 : repeats));
        GPUCORE_TRY(gpucore_queue_wait(queue));
        const double each = 1e6 * (gpucore_seconds() - start) / repeats;
        if (turn < 4 || each < microseconds[turn % 2]) microseconds[turn % 2] = each;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_race(gpucore_device *device, const gpucore_config *config, gpucore_type type,
                                   double microseconds[2]) {
    gpucore_queue *queue = NULL;
    gpucore_buffer *buffer = NULL;
    gpucore_status status = gpucore_queue_create(device, &queue);
    if (status == GPUCORE_OK) status = gpucore_race_on(queue, config, type, &buffer, microseconds);
    gpucore_buffer_destroy(buffer);
    gpucore_queue_destroy(queue);
    return status;
}

/* The verdict lasts, so an engine is given up only if it loses by more than a timing's noise. */
GPUCORE_INTERNAL gpucore_status gpucore_engine_pays(gpucore_queue *queue, const gpucore_config *config,
                                                    gpucore_type type, int *pays) {
    const double noise = 1.1;
    gpucore_device *device = gpucore_queue_device(queue);
    *pays = 1;
    if (gpucore_device_trusts_driver(device) || !gpucore_engine_has_matrix_units(config->engine)) return GPUCORE_OK;

    char name[48];
    const char *engine = gpucore_engine_of(config->engine).name;
    snprintf(name, sizeof name, "speed of %s %s", engine, gpucore_type_name(type));
    gpucore_verdict verdict = gpucore_verdict_find(device, name);
    if (verdict == GPUCORE_VERDICT_NONE) {
        double microseconds[2] = {0, 0};
        GPUCORE_TRY(gpucore_queue_finish(queue, "a self-check"));
        gpucore_status status = gpucore_race(device, config, type, microseconds);
        if (status != GPUCORE_OK && !gpucore_failure_is_kernels(status)) return status;
        const int is_slow = status == GPUCORE_OK && microseconds[0] > noise * microseconds[1];
        if (status == GPUCORE_OK)
            gpucore_device_log(device, is_slow ? GPUCORE_LOG_WARNING : GPUCORE_LOG_INFO,
                               "%s %s takes %d us where fma takes %d us%s", engine, gpucore_type_name(type),
                               (int)microseconds[0], (int)microseconds[1],
                               is_slow ? ", so it is used only where a config names it" : "");
        verdict = is_slow ? GPUCORE_VERDICT_FAILED : GPUCORE_VERDICT_PASSED;
        gpucore_verdict_keep(device, name, verdict);
    }
    *pays = verdict == GPUCORE_VERDICT_PASSED;
    return GPUCORE_OK;
}
