/* Samples, their comparison with the host's, and the verdicts on operations. */
#include "src/ops/proof.h"

#include <string.h>

#include "src/base/memory.h"
#include "src/config/config.h"

/* A sample takes four bytes an element, from a multiple of this many elements. */
enum { GPUCORE_PROOF_ALIGNMENT = 64 };

/* ---- Samples ---- */

GPUCORE_INTERNAL unsigned char *gpucore_put_exactly(unsigned char *to, double value, gpucore_type type) {
    const float single = (float)value;
    uint32_t bits = gpucore_type_is_whole(type) ? (uint32_t)(int32_t)value : 0;
    if (!gpucore_type_is_whole(type) && value != 0) memcpy(&bits, &single, sizeof bits);
    if (type == GPUCORE_F16 && bits) bits = (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - ((127 - 15) << 10));
    if (type == GPUCORE_BF16) bits >>= 16;
    memcpy(to, &bits, (size_t)gpucore_type_size(type));
    return to + gpucore_type_size(type);
}

static double gpucore_get_element(const unsigned char *from, gpucore_type type) {
    uint32_t bits = 0;
    float single;
    memcpy(&bits, from, (size_t)gpucore_type_size(type));
    if (type == GPUCORE_I32) return (int32_t)bits;
    if (type == GPUCORE_BF16) bits <<= 16;
    if (type == GPUCORE_F16) { /* a subnormal number becomes 0 */
        const uint32_t exponent = bits >> 10 & 31, rebased = exponent == 31 ? 255 : exponent + 127 - 15;
        bits = exponent ? (bits & 0x8000) << 16 | rebased << 23 | (bits & 1023) << 13 : 0;
    }
    memcpy(&single, &bits, sizeof single);
    return single;
}

/* A block of Q8_0 is its scale, here 1, and then 32 bytes. */
GPUCORE_INTERNAL void gpucore_sample_upload(gpucore_proof *proof, const gpucore_sample *sample) {
    const gpucore_type type = sample->view.type;
    unsigned char *end = proof->bytes;
    for (int i = 0; i < sample->count; i++) {
        if (type == GPUCORE_Q8_0 && i % 32 == 0) end = gpucore_put_exactly(end, 1, GPUCORE_F16);
        end = gpucore_put_exactly(end, sample->at[i], type == GPUCORE_Q8_0 ? GPUCORE_I8 : type);
    }
    if (proof->status == GPUCORE_OK)
        proof->status =
            gpucore_write(proof->queue, proof->buffer, sample->view.offset, proof->bytes, (size_t)(end - proof->bytes));
}

/* The values are `first` plus `step` times a number below `limit`. */
static gpucore_sample gpucore_sample_filled(gpucore_proof *proof, gpucore_type type, const int64_t shape[4],
                                            double first, double step, int limit) {
    int rank = 0;
    while (rank < 4 && shape[rank]) rank++;
    gpucore_sample sample = {gpucore_view(proof->buffer, type, rank, shape), proof->values + proof->taken, 0};
    sample.view.offset = 4 * proof->taken;
    sample.count = (int)gpucore_tensor_count(&sample.view);
    for (int i = 0; i < sample.count; i++) {
        uint32_t noise = (uint32_t)(proof->taken + (size_t)i) * 2654435761u;
        noise = (noise ^ noise >> 15) * 2654435761u >> 8;
        sample.at[i] = first + step * (noise % (uint32_t)limit);
    }
    proof->taken += (size_t)gpucore_round_up(sample.count, GPUCORE_PROOF_ALIGNMENT);
    gpucore_sample_upload(proof, &sample);
    return sample;
}

GPUCORE_INTERNAL gpucore_sample gpucore_sample_whole(gpucore_proof *proof, gpucore_type type, int limit, int rows,
                                                     int columns) {
    const int64_t shape[] = {rows, columns, 0, 0};
    return gpucore_sample_filled(proof, type, shape, 0, 1, limit);
}

GPUCORE_INTERNAL gpucore_sample gpucore_sample_real(gpucore_proof *proof, int first, int second, int third,
                                                    int fourth) {
    const int64_t shape[] = {first, second, third, fourth};
    return gpucore_sample_filled(proof, proof->type, shape, -1, 0.25, 9);
}

GPUCORE_INTERNAL gpucore_sample gpucore_sample_result(gpucore_proof *proof, gpucore_type type, int first, int second,
                                                      int third, int fourth) {
    const double unwritten = -77;
    const int64_t shape[] = {first, second, third, fourth};
    const gpucore_sample sample = gpucore_sample_filled(proof, type, shape, unwritten, 0, 1);
    memset(sample.at, 0, (size_t)sample.count * sizeof *sample.at);
    return sample;
}

GPUCORE_INTERNAL gpucore_sample gpucore_sample_result_like(gpucore_proof *proof, const gpucore_sample *other) {
    gpucore_sample sample = gpucore_sample_result(proof, other->view.type, other->count, 0, 0, 0);
    const size_t offset = sample.view.offset;
    sample.view = other->view;
    sample.view.offset = offset;
    return sample;
}

/* It looks for a miscompiled kernel, and must never refuse a sound one that rounds otherwise. */
static double gpucore_proof_tolerance(gpucore_type type) {
    return type == GPUCORE_I32 ? 0 : type == GPUCORE_F32 ? 2e-4 : type == GPUCORE_F16 ? 4e-3 : 3e-2;
}

static double gpucore_host_abs(double x) { return x < 0 ? -x : x; }

GPUCORE_INTERNAL void gpucore_proof_expect(gpucore_proof *proof, gpucore_status status, const gpucore_sample *output) {
    const gpucore_type type = output->view.type;
    const size_t size = (size_t)gpucore_type_size(type);
    if (proof->status == GPUCORE_OK) proof->status = status;
    if (proof->status == GPUCORE_OK)
        proof->status =
            gpucore_read(proof->queue, proof->buffer, output->view.offset, proof->bytes, (size_t)output->count * size);
    double mean = 0;
    for (int i = 0; i < output->count; i++) mean += gpucore_host_abs(output->at[i]) / output->count;
    for (int i = 0; i < output->count && proof->status == GPUCORE_OK; i++) {
        const double found = gpucore_get_element(proof->bytes + (size_t)i * size, type), right = output->at[i];
        if (gpucore_host_abs(found - right) <= gpucore_proof_tolerance(type) * (gpucore_host_abs(right) + 4 * mean))
            continue;
        proof->is_wrong = 1;
        proof->status = GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s gave %g for %g, in element %d of %s",
                                     gpucore_queue_last_plan(proof->queue).config, found, right, i,
                                     gpucore_shape_text_of(&output->view).text);
    }
}

/* ---- Verdicts ---- */

GPUCORE_INTERNAL void gpucore_proof_run(gpucore_device *device, gpucore_prover prover, gpucore_proof *proof) {
    const size_t bytes = 4 * (size_t)GPUCORE_PROOF_ELEMENTS;
    proof->values = GPUCORE_NEW(double, GPUCORE_PROOF_ELEMENTS);
    proof->bytes = GPUCORE_NEW(unsigned char, bytes);
    proof->status =
        proof->values && proof->bytes ? gpucore_queue_create(device, &proof->queue) : GPUCORE_FAIL_HOST_MEMORY();
    if (proof->status == GPUCORE_OK) proof->status = gpucore_buffer_create(device, bytes, &proof->buffer);
    if (proof->status == GPUCORE_OK) {
        gpucore_queue_trust_driver(proof->queue);
        prover(proof);
    }
    gpucore_buffer_destroy(proof->buffer);
    gpucore_queue_destroy(proof->queue);
    gpucore_free(proof->values);
    gpucore_free(proof->bytes);
}

/* Only a wrong result counts against an operation. A proof that doesn't build decides nothing, and is tried again by
 * the next process. */
static gpucore_status gpucore_judge_operation(gpucore_queue *queue, const char *name, gpucore_prover prover,
                                              gpucore_type type, gpucore_verdict *verdict) {
    gpucore_device *device = gpucore_queue_device(queue);
    gpucore_saved_error earlier;
    gpucore_proof proof;
    memset(&proof, 0, sizeof proof);
    proof.type = type;
    gpucore_save_error(&earlier);
    GPUCORE_TRY(gpucore_queue_finish(queue, "a self-check"));
    gpucore_proof_run(device, prover, &proof);
    if (proof.status != GPUCORE_OK && !gpucore_failure_is_kernels(proof.status))
        return GPUCORE_FAIL(proof.status, "the self-check of %s: %s", name, gpucore_last_error());
    if (proof.status == GPUCORE_OK)
        gpucore_device_log(device, GPUCORE_LOG_INFO, "%s passed its self-check", name);
    else
        gpucore_device_log(device, GPUCORE_LOG_WARNING, "%s %s its self-check: %s", name,
                           proof.is_wrong ? "failed" : "couldn't finish", gpucore_last_error());
    gpucore_restore_error(&earlier);
    *verdict = proof.is_wrong ? GPUCORE_VERDICT_FAILED : GPUCORE_VERDICT_PASSED;
    if (proof.status == GPUCORE_OK || proof.is_wrong)
        gpucore_verdict_keep(device, name, *verdict);
    else
        gpucore_verdict_remember(device, name, *verdict);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_prove_once(gpucore_queue *queue, const char *operation, gpucore_prover prover,
                                                   gpucore_type type) {
    const gpucore_watcher *watcher = gpucore_queue_watcher(queue);
    if (watcher && watcher->is_dry) return GPUCORE_OK;
    char name[80];
    const char *type_name = gpucore_type_exists(type) ? gpucore_type_name(type) : "";
    *gpucore_put_word(gpucore_put_word(gpucore_put_word(name, operation), " "), type_name) = '\0';

    gpucore_device *device = gpucore_queue_device(queue);
    gpucore_verdict verdict = gpucore_verdict_find(device, name);
    if (verdict == GPUCORE_VERDICT_NONE)
        GPUCORE_TRY(
            gpucore_judge_operation(queue, name, prover, gpucore_type_is_16_bit(type) ? type : GPUCORE_F32, &verdict));
    if (verdict == GPUCORE_VERDICT_PASSED) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED,
                        "%s: it failed its self-check for %s, since the driver (%s) gives wrong results. Update the "
                        "driver or choose another backend; `gpucore selftest` writes a report",
                        operation, type_name, gpucore_device_describe(device)->driver);
}
