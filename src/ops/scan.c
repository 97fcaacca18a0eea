/* gpucore_scan, through kernels/scan.cu. */
#include "src/ops/indexing.h"
#include "src/ops/proof.h"

enum {
    GPUCORE_LOOK_BACK_THREADS = 128,
    GPUCORE_MOST_TREE_LEAVES = (1 << 20) - 1,
    GPUCORE_ROWS_ACROSS_SHIFT = 5,
    GPUCORE_LONG_SCAN = 1 << 24
};

enum { GPUCORE_CARRY_NOTHING, GPUCORE_CARRY_BY_LOOK_BACK, GPUCORE_CARRY_BY_LAUNCHES };

static const gpucore_template gpucore_scan_template = {"kernels/scan.cu", "scan"};

typedef struct gpucore_scanning {
    gpucore_tensor tensors[2];
    int axis;
    gpucore_reduction how;
    int is_exclusive;
} gpucore_scanning;

/* How it is cut into tiles. */
typedef struct gpucore_scan_tiling {
    gpucore_joint_rows rows;
    gpucore_type value_type;
    int threads, rounds, run, is_aligned, is_across, row_shift, span_shift, carrying;
    int64_t tiles; /* of one row */
} gpucore_scan_tiling;

static gpucore_type gpucore_scan_value_type(const gpucore_scanning *scan) {
    gpucore_type y = scan->tensors[GPUCORE_Y].type, type = gpucore_running_type(y, scan->tensors[GPUCORE_X].type);
    int compares = scan->how == GPUCORE_REDUCE_MIN || scan->how == GPUCORE_REDUCE_MAX;
    if (!compares || gpucore_type_facts_of(y)->kind != GPUCORE_NUMBER_SIGNED) return type;
    return type == GPUCORE_U64 ? GPUCORE_I64 : GPUCORE_I32;
}

static int gpucore_scan_is_aligned(const gpucore_scanning *scan, const gpucore_joint_rows *rows, int run) {
    int is_aligned = run > 1 && run * gpucore_type_size(scan->tensors[GPUCORE_Y].type) >= 4;
    for (int i = GPUCORE_X; i <= GPUCORE_Y; i++)
        is_aligned &= rows->along.strides[i] == 1 && gpucore_axes_keep_runs(&rows->others, 0, i, run) &&
                      gpucore_offset_keeps_runs(scan->tensors[i].offset, scan->tensors[i].type, run);
    return is_aligned;
}

/* Larger tiles wait less for each other, and smaller ones fill the device sooner. */
static int gpucore_scan_rounds(const gpucore_device_info *info, const gpucore_scan_tiling *tiling) {
    if (info->kind == GPUCORE_DEVICE_CPU) return 2;
    const int64_t room = gpucore_smaller((int64_t)info->max_shared_bytes, 48 << 10) / 2;
    int rounds = tiling->run == 1 || (tiling->is_aligned && tiling->rows.along.extent >= GPUCORE_LONG_SCAN) ? 16 : 8;
    while (rounds > 1 && rounds * tiling->threads * gpucore_type_size(tiling->value_type) > room) rounds /= 2;
    return rounds;
}

static int gpucore_scan_carrying(const gpucore_device_traits *traits, const gpucore_scan_tiling *tiling) {
    if (tiling->tiles == 1) return GPUCORE_CARRY_NOTHING;
    int can_look_back = traits->language.starts_blocks_in_order && tiling->row_shift == 0 &&
                        tiling->threads >= GPUCORE_LOOK_BACK_THREADS && tiling->tiles <= GPUCORE_MOST_TREE_LEAVES;
    return can_look_back ? GPUCORE_CARRY_BY_LOOK_BACK : GPUCORE_CARRY_BY_LAUNCHES;
}

static gpucore_scan_tiling gpucore_scan_tiling_of(gpucore_hardware hardware, const gpucore_scanning *scan) {
    const gpucore_device_info *info = hardware.info;
    gpucore_scan_tiling tiling;
    const gpucore_joint_rows *rows = &tiling.rows;
    tiling.rows = gpucore_joint_rows_of(scan->tensors, 2, scan->axis);
    tiling.value_type = gpucore_scan_value_type(scan);
    tiling.threads = gpucore_streaming_threads(info);
    int run = (int)gpucore_smaller(gpucore_chunk_elements(tiling.value_type),
                                   gpucore_chunk_elements(scan->tensors[GPUCORE_X].type));
    tiling.is_aligned = gpucore_scan_is_aligned(scan, rows, run);
    tiling.is_across = gpucore_stride_is_finer(rows->others.at[0].strides[GPUCORE_X], rows->along.strides[GPUCORE_X]);
    tiling.run = tiling.is_aligned || tiling.is_across ? run : 1;
    tiling.rounds = gpucore_scan_rounds(info, &tiling);

    int64_t runs = gpucore_divide_up(rows->along.extent, tiling.run);
    int slot_shift = gpucore_shift_for(tiling.rounds * tiling.threads);
    int least_row_shift =
        tiling.is_across ? (int)gpucore_smaller(gpucore_shift_for(rows->others.at[0].extent), GPUCORE_ROWS_ACROSS_SHIFT)
                         : 0;
    tiling.span_shift = slot_shift - least_row_shift;
    if (rows->count > 1) tiling.span_shift = (int)gpucore_smaller(tiling.span_shift, gpucore_shift_for(runs));
    tiling.row_shift = slot_shift - tiling.span_shift;
    tiling.tiles = gpucore_divide_up(runs, (int64_t)1 << tiling.span_shift);
    tiling.carrying = gpucore_scan_carrying(hardware.traits, &tiling);
    return tiling;
}

/* `sums` are the trees of a look-back. */
static gpucore_status gpucore_scan_launch(gpucore_job *job, const gpucore_scanning *scan,
                                          const gpucore_scan_tiling *tiling, const gpucore_tensor *sums,
                                          int only_sums) {
    gpucore_step step;
    gpucore_instance *instance = &step.instance;
    gpucore_fields problem = gpucore_begin_on_rows(&step, &gpucore_scan_template, tiling->threads, &tiling->rows);
    gpucore_define_type(instance, "X_TYPE", scan->tensors[GPUCORE_X].type);
    gpucore_define_type(instance, "Y_TYPE", scan->tensors[GPUCORE_Y].type);
    gpucore_define_type(instance, "VALUE_TYPE", tiling->value_type);
    gpucore_define_number(instance, "HOW", (int)scan->how);
    gpucore_define_number(instance, "ROUNDS", tiling->rounds);
    gpucore_define_number(instance, "RUN", tiling->run);
    gpucore_define_number(instance, "ALIGNED", tiling->is_aligned);
    gpucore_define_number(instance, "ONE_ROW", tiling->row_shift == 0);
    gpucore_define_number(instance, "ACROSS", tiling->is_across);
    gpucore_define_number(instance, "CARRYING", tiling->carrying);
    gpucore_set_tensor(&step, "x", &scan->tensors[GPUCORE_X]);
    gpucore_set_tensor(&step, "y", &scan->tensors[GPUCORE_Y]);
    gpucore_set_tensor(&step, "sums", sums);
    gpucore_set_tensor(&step, "trees", sums);
    gpucore_set_divisor(problem, "tiles", tiling->tiles);
    gpucore_set_integer(problem, "row_shift", tiling->row_shift);
    gpucore_set_integer(problem, "span_shift", tiling->span_shift);
    gpucore_set_integer(problem, "is_exclusive", scan->is_exclusive);
    gpucore_set_integer(problem, "only_sums", only_sums);
    step.blocks = tiling->tiles * gpucore_divide_up(tiling->rows.count, (int64_t)1 << tiling->row_shift);
    return gpucore_job_launch(job, &step);
}

static gpucore_status gpucore_scan_job(gpucore_job *job, const void *call) {
    const gpucore_scanning *scan = (const gpucore_scanning *)call;
    const gpucore_scan_tiling tiling = gpucore_scan_tiling_of(job->hardware, scan);
    gpucore_tensor sums = gpucore_no_tensor;
    if (tiling.carrying == GPUCORE_CARRY_BY_LOOK_BACK) {
        const int words = gpucore_type_size(tiling.value_type) / 4;
        sums = gpucore_job_take(job, GPUCORE_U64, tiling.rows.count, 2 * tiling.tiles * words);
        GPUCORE_TRY(gpucore_job_clear(job, &sums));
    } else if (tiling.carrying == GPUCORE_CARRY_BY_LAUNCHES) {
        sums = gpucore_job_take(job, tiling.value_type, tiling.rows.count, tiling.tiles);
        const gpucore_scanning of_tiles = {{sums, sums}, 1, scan->how, 1};
        GPUCORE_TRY(gpucore_scan_launch(job, scan, &tiling, &sums, 1));
        GPUCORE_TRY(gpucore_scan_job(job, &of_tiles));
    }
    return gpucore_scan_launch(job, scan, &tiling, &sums, 0);
}

GPUCORE_INTERNAL gpucore_status gpucore_job_sum_up(gpucore_job *job, const gpucore_tensor *matrix) {
    const gpucore_scanning scan = {{*matrix, *matrix}, 1, GPUCORE_REDUCE_SUM, 1};
    return gpucore_scan_job(job, &scan);
}

static gpucore_status gpucore_scan_check_types(const gpucore_tensor *y, const gpucore_tensor *x,
                                               gpucore_reduction how) {
    GPUCORE_TRY(gpucore_check_accumulates(y, x));
    if (how == GPUCORE_REDUCE_SUM || how == GPUCORE_REDUCE_PRODUCT) return GPUCORE_OK;
    if (how != GPUCORE_REDUCE_MIN && how != GPUCORE_REDUCE_MAX)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "how is %d, but a scan takes SUM, PRODUCT, MIN or MAX", (int)how);
    GPUCORE_TRY(gpucore_check_real(y, "y"));
    return gpucore_type_is_whole(y->type) && x->type != GPUCORE_BOOL ? gpucore_check_type_matches(y, "y", x, "x")
                                                                     : GPUCORE_OK;
}

static gpucore_status gpucore_scan_tensors(gpucore_queue *queue, gpucore_scanning *scan, int is_reversed) {
    gpucore_tensor *x = &scan->tensors[GPUCORE_X], *y = &scan->tensors[GPUCORE_Y];
    GPUCORE_TRY(gpucore_check_output(queue, y, "y"));
    GPUCORE_TRY(gpucore_check_tensor(queue, x, "x"));
    GPUCORE_TRY(gpucore_scan_check_types(y, x, scan->how));
    GPUCORE_TRY(gpucore_check_shape_matches(y, "y", x, "x"));
    GPUCORE_TRY(gpucore_check_axis_of(x, "x", &scan->axis));
    GPUCORE_TRY(gpucore_check_apart(y, "y", x, "x", 1));
    if (gpucore_tensor_count(y) == 0) return GPUCORE_OK;
    int64_t bytes = gpucore_dense_bytes(x) + gpucore_dense_bytes(y);
    if (is_reversed) {
        *x = gpucore_flip(*x, scan->axis);
        *y = gpucore_flip(*y, scan->axis);
    }
    return gpucore_job_run(queue, "scan", bytes, gpucore_scan_job, scan);
}

GPUCORE_API gpucore_status gpucore_scan(gpucore_queue *queue, gpucore_tensor y, gpucore_tensor x, int axis,
                                        gpucore_reduction how, const gpucore_scan_options *options) {
    gpucore_scanning scan = {{x, y}, axis, how, options && options->exclusive};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_scan_proof, x.type));
    return gpucore_operation_end(__func__, gpucore_scan_tensors(queue, &scan, options && options->reverse));
}
