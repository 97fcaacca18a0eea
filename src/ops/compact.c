/* gpucore_compact and gpucore_nonzero, through kernels/compact.cu. */
#include "src/ops/indexing.h"
#include "src/ops/proof.h"

static const gpucore_template gpucore_compact_template = {"kernels/compact.cu", "compact"};

enum { GPUCORE_COMPACT_MASK, GPUCORE_COMPACT_X, GPUCORE_COMPACT_Y, GPUCORE_COMPACT_COUNT };
typedef struct gpucore_compaction {
    gpucore_tensor tensors[4];
    int gives_positions; /* and has no x */
} gpucore_compaction;

typedef struct gpucore_compact_tiling {
    gpucore_axes axes;
    int is_wide, threads, rounds, run, is_aligned;
    int64_t tiles;
} gpucore_compact_tiling;

static gpucore_compact_tiling gpucore_compact_tiling_of(const gpucore_device_info *info,
                                                        const gpucore_compaction *call) {
    const gpucore_tensor *tensors = call->tensors;
    gpucore_compact_tiling tiling;
    tiling.axes = gpucore_joint_axes(tensors, 2, ~0u, 0);
    tiling.is_wide = gpucore_any_is_wide(tensors, 3);
    tiling.threads = gpucore_streaming_threads(info);
    tiling.run = (int)gpucore_smaller(4, gpucore_smaller(gpucore_chunk_elements(tensors[GPUCORE_COMPACT_MASK].type),
                                                         gpucore_chunk_elements(tensors[GPUCORE_COMPACT_Y].type)));
    tiling.is_aligned = tiling.axes.count == 1;
    for (int i = 0; i < (call->gives_positions ? 1 : 2); i++)
        tiling.is_aligned &= tiling.axes.at[0].strides[i] == 1 &&
                             gpucore_offset_keeps_runs(tensors[i].offset, tensors[i].type, tiling.run);
    tiling.rounds = info->kind == GPUCORE_DEVICE_CPU || info->max_shared_bytes < 32 << 10 ? 2 : 4;
    int64_t length = gpucore_tensor_count(&tensors[GPUCORE_COMPACT_MASK]);
    tiling.tiles = gpucore_divide_up(length, tiling.threads * tiling.rounds * tiling.run);
    return tiling;
}

static gpucore_status gpucore_compact_launch(gpucore_job *job, const gpucore_compaction *call,
                                             const gpucore_compact_tiling *tiling, const gpucore_tensor *sums,
                                             int only_counts) {
    const gpucore_tensor *mask = &call->tensors[GPUCORE_COMPACT_MASK], *y = &call->tensors[GPUCORE_COMPACT_Y];
    const gpucore_tensor *count = &call->tensors[GPUCORE_COMPACT_COUNT];
    gpucore_step step;
    gpucore_instance *instance = &step.instance;
    gpucore_step_begin(&step, &gpucore_compact_template, tiling->threads, tiling->is_wide);
    gpucore_define_bits(instance, "ELEMENT_TYPE", gpucore_type_size(y->type));
    gpucore_define_bits(instance, "MASK_TYPE", gpucore_type_size(mask->type));
    gpucore_define_number(instance, "AXES", tiling->axes.count);
    gpucore_define_number(instance, "ROUNDS", tiling->rounds);
    gpucore_define_number(instance, "RUN", tiling->run);
    gpucore_define_number(instance, "ALIGNED", tiling->is_aligned);
    gpucore_define_number(instance, "FLOAT_MASK", !gpucore_type_is_whole(mask->type));
    gpucore_define_number(instance, "POSITIONS", call->gives_positions);
    gpucore_set_tensor(&step, "mask", mask);
    gpucore_set_tensor(&step, "x", &call->tensors[GPUCORE_COMPACT_X]);
    gpucore_set_tensor(&step, "y", y);
    gpucore_set_tensor(&step, "count", count);
    gpucore_set_tensor(&step, "sums", sums);
    gpucore_fields problem = gpucore_struct_parameter(&step, "problem");
    gpucore_set_integer(problem, "length", gpucore_tensor_count(mask));
    gpucore_set_integer(problem, "room", y->shape[0]);
    gpucore_set_integer(problem, "y_step", gpucore_stride_of(y, 0));
    gpucore_set_integer(problem, "count_words", gpucore_type_size(count->type) / 4);
    gpucore_set_integer(problem, "only_counts", only_counts);
    gpucore_set_joint_axes(problem, "axes", &tiling->axes);
    step.blocks = tiling->tiles;
    return gpucore_job_launch(job, &step);
}

static gpucore_status gpucore_compact_job(gpucore_job *job, const void *compaction) {
    const gpucore_compaction *call = (const gpucore_compaction *)compaction;
    const gpucore_compact_tiling tiling = gpucore_compact_tiling_of(job->hardware.info, call);
    if (tiling.tiles == 0) return gpucore_job_clear(job, &call->tensors[GPUCORE_COMPACT_COUNT]);
    const gpucore_tensor sums = gpucore_job_take(job, gpucore_unsigned_index_type(tiling.is_wide), 1, tiling.tiles);
    if (tiling.tiles > 1) {
        GPUCORE_TRY(gpucore_compact_launch(job, call, &tiling, &sums, 1));
        GPUCORE_TRY(gpucore_job_sum_up(job, &sums));
    }
    return gpucore_compact_launch(job, call, &tiling, &sums, 0);
}

static gpucore_status gpucore_compact_tensors(gpucore_queue *queue, gpucore_compaction *call) {
    gpucore_tensor *mask = &call->tensors[GPUCORE_COMPACT_MASK];
    const gpucore_tensor *x = &call->tensors[GPUCORE_COMPACT_X], *y = &call->tensors[GPUCORE_COMPACT_Y];
    const gpucore_tensor *count = &call->tensors[GPUCORE_COMPACT_COUNT];
    const char *const names[] = {"mask", "x", call->gives_positions ? "indices" : "y", "count"};
    GPUCORE_TRY(gpucore_check_keys(queue, mask, "mask"));
    if (call->gives_positions) {
        GPUCORE_TRY(gpucore_check_counter(queue, y, "indices", gpucore_tensor_count(mask) - 1));
    } else {
        GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
        GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
        GPUCORE_TRY(gpucore_check_unquantised(x, "x"));
        GPUCORE_TRY(gpucore_check_type_matches(y, "y", x, "x"));
        GPUCORE_TRY(gpucore_broadcast(mask, "mask", x, "x", 0));
    }
    GPUCORE_TRY(gpucore_check_rank_one(y, names[GPUCORE_COMPACT_Y]));
    GPUCORE_TRY(gpucore_check_counter(queue, count, "count", gpucore_tensor_count(mask)));
    if (gpucore_tensor_count(count) != 1)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "count is %s, but must have one element",
                            gpucore_shape_text_of(count).text);
    for (int output = GPUCORE_COMPACT_Y; output <= GPUCORE_COMPACT_COUNT; output++)
        for (int other = 0; other < output; other++)
            if (!gpucore_tensor_is_absent(&call->tensors[other]))
                GPUCORE_TRY(
                    gpucore_check_apart(&call->tensors[output], names[output], &call->tensors[other], names[other], 0));
    int64_t bytes = gpucore_dense_bytes(mask) + gpucore_dense_bytes(x) + gpucore_dense_bytes(y);
    return gpucore_job_run(queue, "compact", bytes, gpucore_compact_job, call);
}

GPUCORE_API gpucore_status gpucore_compact(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor count,
                                           gpucore_tensor x, gpucore_tensor mask,
                                           const gpucore_compact_options *options) {
    gpucore_compaction call = {{mask, x, y, count}, 0};
    (void)options;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_compact_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_compact_tensors(queue, &call));
}

GPUCORE_API gpucore_status gpucore_nonzero(gpucore_queue *queue, gpucore_tensor indices, gpucore_tensor count,
                                           gpucore_tensor mask, const gpucore_compact_options *options) {
    gpucore_compaction call = {{mask, gpucore_no_tensor, indices, count}, 1};
    (void)options;
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_compact_proof, mask.type));
    return gpucore_operation_end(__func__, gpucore_compact_tensors(queue, &call));
}
