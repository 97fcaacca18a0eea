/* gpucore_histogram, through kernels/histogram.cu. */
#include "src/ops/indexing.h"

#include <float.h>

#include "src/ops/proof.h"

enum { GPUCORE_BY_INDEX, GPUCORE_EVENLY, GPUCORE_BY_EDGES };
enum { GPUCORE_BIN_READS = 8, GPUCORE_MOST_BIN_ROUNDS = 64, GPUCORE_FEW_BINS = 2048, GPUCORE_MANY_BINS = 8192 };

static const gpucore_template gpucore_count_bins_template = {"kernels/histogram.cu", "count_bins"};

typedef struct gpucore_binning {
    gpucore_tensor x, counts, edges;
    int how;
    double low, high;
} gpucore_binning;

static int gpucore_shared_bins(const gpucore_device_info *info, int64_t bins) {
    if (bins <= GPUCORE_FEW_BINS) return GPUCORE_FEW_BINS;
    return bins <= GPUCORE_MANY_BINS && info->max_shared_bytes >= 48 << 10 ? (int)GPUCORE_MANY_BINS : 0;
}

static void gpucore_histogram_step(const gpucore_device_info *info, const gpucore_binning *binning,
                                   gpucore_step *step) {
    const gpucore_tensor tensors[] = {binning->x, binning->counts, binning->edges}, *x = tensors;
    const gpucore_axes axes = gpucore_joint_axes(x, 1, ~0u, 1);
    const gpucore_key_order ascending = {0, 0};
    const int64_t length = gpucore_tensor_count(x), bins = binning->counts.shape[0];
    const int threads = gpucore_streaming_threads(info), words = gpucore_type_size(binning->counts.type) / 4;
    const int64_t reads = gpucore_divide_up(length, (int64_t)threads * GPUCORE_BIN_READS);
    const int64_t rounds =
        gpucore_smaller(reads / gpucore_larger(info->compute_units * 8, 1) + 1, GPUCORE_MOST_BIN_ROUNDS);
    const int is_even = binning->how == GPUCORE_EVENLY;
    const double width = is_even ? (binning->high - binning->low) / (double)bins : 1;

    gpucore_step_begin(step, &gpucore_count_bins_template, threads, gpucore_any_is_wide(tensors, 3));
    gpucore_define_type(&step->instance, "X_TYPE",
                        binning->how == GPUCORE_BY_EDGES ? gpucore_unsigned_type(gpucore_type_size(x->type)) : x->type);
    gpucore_define_number(&step->instance, "AXES", axes.count);
    gpucore_define_number(&step->instance, "BINNING", binning->how);
    gpucore_define_type(&step->instance, "REAL_TYPE",
                        is_even && info->capabilities & GPUCORE_CAPABILITY_F64 ? GPUCORE_F64 : GPUCORE_F32);
    gpucore_define_number(&step->instance, "SHARED_BINS", gpucore_shared_bins(info, bins));
    gpucore_set_tensor(step, "x", x);
    gpucore_set_tensor(step, "edges", &binning->edges);
    gpucore_set_tensor(step, "counts", &binning->counts);
    gpucore_fields problem = gpucore_struct_parameter(step, "problem");
    gpucore_set_key_order(problem, x->type, ascending);
    gpucore_set_integer(problem, "length", length);
    gpucore_set_integer(problem, "bins", bins);
    gpucore_set_integer(problem, "count_step", gpucore_stride_of(&binning->counts, 0) * words);
    gpucore_set_integer(problem, "rounds", rounds);
    gpucore_set_real(problem, "low", binning->low);
    gpucore_set_real(problem, "high", binning->high);
    gpucore_set_real(problem, "width", width);
    gpucore_set_real(problem, "bins_per_unit", 1 / width);
    gpucore_set_integer(problem, "edge_step", gpucore_stride_of(&binning->edges, 0));
    gpucore_set_joint_axes(problem, "axes", &axes);
    step->blocks = gpucore_divide_up(reads, rounds);
}

static gpucore_status gpucore_clear_bins(gpucore_job *job, const gpucore_tensor *counts) {
    if (counts->strides[0] == 1) return gpucore_job_clear(job, counts);
    gpucore_tensor zeros = gpucore_job_take_rows(job, counts->type, counts, 0, 1);
    GPUCORE_TRY(gpucore_job_clear(job, &zeros));
    GPUCORE_TRY(gpucore_broadcast(&zeros, "zeros", counts, "counts", 0));
    return gpucore_job_copy(job, counts, &zeros);
}

static gpucore_status gpucore_histogram_job(gpucore_job *job, const void *call) {
    const gpucore_binning *binning = (const gpucore_binning *)call;
    GPUCORE_TRY(gpucore_clear_bins(job, &binning->counts));
    if (gpucore_tensor_count(&binning->x) == 0) return GPUCORE_OK;
    gpucore_step step;
    gpucore_histogram_step(job->hardware.info, binning, &step);
    return gpucore_job_launch(job, &step);
}

static gpucore_status gpucore_histogram_check_bins(gpucore_queue *queue, gpucore_binning *binning) {
    const gpucore_tensor *x = &binning->x, *edges = &binning->edges;
    const int has_range = binning->low != 0 || binning->high != 0;
    if (!gpucore_tensor_is_absent(edges)) {
        gpucore_tensor wanted = binning->counts;
        wanted.shape[0]++;
        binning->how = GPUCORE_BY_EDGES;
        if (has_range) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the options have both a range and edges: give one");
        GPUCORE_TRY(gpucore_check_tensor(queue, edges, "edges"));
        GPUCORE_TRY(gpucore_check_type_matches(edges, "edges", x, "x"));
        GPUCORE_TRY(gpucore_check_shape_matches(edges, "edges", &wanted, "the bins of counts"));
        return gpucore_check_apart(&binning->counts, "counts", edges, "edges", 0);
    }
    binning->how = has_range ? GPUCORE_EVENLY : GPUCORE_BY_INDEX;
    if (!has_range && !gpucore_type_is_whole(x->type))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "x is %s, so the options need a range or edges",
                            gpucore_type_name(x->type));
    unsigned capabilities = gpucore_device_describe(gpucore_queue_device(queue))->capabilities;
    double extent = binning->high - binning->low, most = capabilities & GPUCORE_CAPABILITY_F64 ? DBL_MAX : FLT_MAX;
    if (!has_range || (extent > 0 && extent <= most)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the range is from %g to %g, but must be finite and rise", binning->low,
                        binning->high);
}

static gpucore_status gpucore_histogram_tensors(gpucore_queue *queue, gpucore_binning *binning) {
    const gpucore_tensor *x = &binning->x, *counts = &binning->counts;
    GPUCORE_TRY(gpucore_check_keys(queue, x, "x"));
    GPUCORE_TRY(gpucore_check_counter(queue, counts, "counts", gpucore_tensor_count(x)));
    GPUCORE_TRY(gpucore_check_rank_one(counts, "counts"));
    GPUCORE_TRY(gpucore_check_apart(counts, "counts", x, "x", 0));
    GPUCORE_TRY(gpucore_histogram_check_bins(queue, binning));
    if (counts->shape[0] == 0) return GPUCORE_OK;
    return gpucore_job_run(queue, "histogram", gpucore_dense_bytes(x), gpucore_histogram_job, binning);
}

GPUCORE_API gpucore_status gpucore_histogram(gpucore_queue *queue, gpucore_tensor counts, gpucore_tensor x,
                                             const gpucore_histogram_options *options) {
    gpucore_binning binning = {x,
                               counts,
                               options ? options->edges : gpucore_no_tensor,
                               0,
                               options ? options->low : 0,
                               options ? options->high : 0};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_histogram_proof, GPUCORE_I32));
    return gpucore_operation_end(__func__, gpucore_histogram_tensors(queue, &binning));
}
