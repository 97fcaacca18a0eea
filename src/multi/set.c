/* Sets of devices, and gpucore_gemm_split, which gives each device a thread of the host. */
#include <string.h>

#include "src/multi/multi.h"

enum { GPUCORE_LEAST_SET_BYTES = 64 << 10 };

/* Its handle is one of its first device's. */
typedef struct gpucore_set_object {
    gpucore_set_member *members;
    size_t count;
} gpucore_set_object;

static gpucore_set_object *gpucore_set_behind(const gpucore_device_set *set) {
    return (gpucore_set_object *)gpucore_object_behind(set);
}

/* ---- Sets ---- */

static gpucore_status gpucore_member_start(gpucore_set_member *member, uint64_t memory_bytes) {
    if (!memory_bytes) {
        gpucore_memory_usage usage;
        GPUCORE_TRY(gpucore_device_memory(member->device, &usage));
        memory_bytes = usage.free_bytes / 2;
    }
    size_t scratch_bytes = (size_t)gpucore_smaller((int64_t)(memory_bytes / 16), GPUCORE_DEFAULT_SCRATCH_BYTES);
    member->tile_bytes = memory_bytes - scratch_bytes;
    GPUCORE_TRY(gpucore_queue_create(member->device, &member->receiver));
    GPUCORE_TRY(gpucore_queue_create(member->device, &member->multiplier));
    GPUCORE_TRY(gpucore_queue_create(member->device, &member->sender));
    return gpucore_queue_limit_scratch(member->multiplier, scratch_bytes);
}

static gpucore_status gpucore_device_set_fill(gpucore_set_object *set, gpucore_device *const *devices, size_t count,
                                              const gpucore_device_set_options *options) {
    if (!count) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`count` is 0");
    if (options->memory_bytes && options->memory_bytes < GPUCORE_LEAST_SET_BYTES)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`memory_bytes` is %llu; it must be 0, or at least %d",
                            (unsigned long long)options->memory_bytes, GPUCORE_LEAST_SET_BYTES);
    set->members = GPUCORE_NEW(gpucore_set_member, count);
    if (!set->members) return GPUCORE_FAIL_HOST_MEMORY();
    set->count = count;
    for (size_t i = 0; i < count; i++) {
        if (!devices[i]) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "devices[%d] is NULL", (int)i);
        if (options->speeds && !(options->speeds[i] >= 1e-30 && options->speeds[i] <= 1e30))
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "speeds[%d] must be from 1e-30 to 1e30", (int)i);
        set->members[i].device = devices[i];
        set->members[i].given_speed = options->speeds ? options->speeds[i] : 0;
        GPUCORE_TRY(gpucore_member_start(&set->members[i], options->memory_bytes));
    }
    return GPUCORE_OK;
}

static void gpucore_device_set_free(gpucore_set_object *set) {
    for (size_t i = 0; i < set->count; i++) {
        gpucore_set_member *member = &set->members[i];
        gpucore_queue_destroy(member->receiver);
        gpucore_queue_destroy(member->multiplier);
        gpucore_queue_destroy(member->sender);
        gpucore_table_free(&member->known_rates);
        gpucore_arena_free(&member->rate_memory);
    }
    gpucore_free(set->members);
    gpucore_free(set);
}

GPUCORE_API gpucore_status gpucore_device_set_create(gpucore_device *const *devices, size_t count,
                                                     const gpucore_device_set_options *options,
                                                     gpucore_device_set **set) {
    const gpucore_device_set_options defaults = {0, NULL};
    GPUCORE_REQUIRE(set);
    *set = NULL;
    GPUCORE_REQUIRE(devices);
    gpucore_set_object *made = GPUCORE_NEW(gpucore_set_object, 1);
    if (!made) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_status status = gpucore_device_set_fill(made, devices, count, options ? options : &defaults);
    if (status == GPUCORE_OK) {
        *set = (gpucore_device_set *)gpucore_handle_issue(gpucore_device_handles(devices[0]), made);
        if (!*set) status = GPUCORE_FAIL_HOST_MEMORY();
    }
    if (status != GPUCORE_OK) gpucore_device_set_free(made);
    return gpucore_operation_end(__func__, status);
}

GPUCORE_API void gpucore_device_set_destroy(gpucore_device_set *set) {
    if (!gpucore_handle_is_live(set)) return;
    gpucore_set_object *self = gpucore_set_behind(set);
    gpucore_handle_revoke(gpucore_device_handles(self->members[0].device), set);
    gpucore_device_set_free(self);
}

GPUCORE_API const gpucore_share *gpucore_device_set_share(const gpucore_device_set *set, size_t position) {
    if (!gpucore_handle_is_live(set)) return NULL;
    const gpucore_set_object *self = gpucore_set_behind(set);
    return position < self->count ? &self->members[position].share : NULL;
}

/* ---- Checking a call ---- */

/* -1 if it has none. */
static int gpucore_inner_axis_of(const gpucore_tensor *matrix) {
    if (gpucore_stride_of(matrix, 1) == 1 || gpucore_tensor_count(matrix) == 0) return 1;
    if (gpucore_stride_of(matrix, 0) == 1) return 0;
    return matrix->shape[1] == 1 ? 1 : matrix->shape[0] == 1 ? 0 : -1;
}

static gpucore_status gpucore_split_check_matrix(const gpucore_tensor *matrix, const char *name) {
    GPUCORE_TRY(gpucore_check_tensor_anywhere(matrix, name));
    GPUCORE_TRY(gpucore_check_forwards(matrix, name));
    if (gpucore_type_is_complex(matrix->type)) return gpucore_check_real(matrix, name);
    if (matrix->rank != 2)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s has rank %d, but must be a matrix", name, matrix->rank);
    if (gpucore_inner_axis_of(matrix) >= 0) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s needs an axis of stride 1", name);
}

/* An empty product has the same rules for its types and scales. */
static gpucore_status gpucore_split_check_types(gpucore_queue *queue, const gpucore_multiplication *work) {
    const gpucore_tiling nothing = {0, 0, 0};
    gpucore_buffer *empty = NULL;
    GPUCORE_TRY(gpucore_buffer_create(gpucore_queue_device(queue), 0, &empty));
    gpucore_status status = gpucore_gemm(
        queue, gpucore_tile_in(empty, work, GPUCORE_C, &nothing), gpucore_tile_in(empty, work, GPUCORE_A, &nothing),
        gpucore_tile_in(empty, work, GPUCORE_B, &nothing), work->alpha, work->beta, NULL);
    gpucore_buffer_destroy(empty);
    return status;
}

static gpucore_status gpucore_split_check(const gpucore_set_object *set, const gpucore_multiplication *work) {
    const gpucore_tensor *a = &work->matrices[GPUCORE_A], *b = &work->matrices[GPUCORE_B],
                         *c = &work->matrices[GPUCORE_C];
    GPUCORE_TRY(gpucore_split_check_matrix(c, "c"));
    GPUCORE_TRY(gpucore_split_check_matrix(a, "a"));
    GPUCORE_TRY(gpucore_split_check_matrix(b, "b"));
    GPUCORE_TRY(gpucore_gemm_check_shapes(c, a, b));
    GPUCORE_TRY(gpucore_split_check_types(set->members[0].multiplier, work));
    GPUCORE_TRY(gpucore_check_writable(c, "c"));
    GPUCORE_TRY(gpucore_check_apart(c, "c", a, "a", 0));
    return gpucore_check_apart(c, "c", b, "b", 0);
}

/* ---- Running it ---- */

static void gpucore_multiplication_transpose(gpucore_multiplication *work) {
    const gpucore_multiplication given = *work;
    work->matrices[GPUCORE_A] = gpucore_transpose(given.matrices[GPUCORE_B], 0, 1);
    work->matrices[GPUCORE_B] = gpucore_transpose(given.matrices[GPUCORE_A], 0, 1);
    work->matrices[GPUCORE_C] = gpucore_transpose(given.matrices[GPUCORE_C], 0, 1);
}

static gpucore_status gpucore_member_blame(const gpucore_set_member *member, gpucore_status status) {
    const gpucore_device_info *info = gpucore_device_describe(member->device);
    if (status == GPUCORE_OK) return status;
    return GPUCORE_FAIL(status, "on %s:#%d (%s): %s", info->backend, info->index, info->name, gpucore_last_error());
}

static gpucore_status gpucore_member_plan(gpucore_set_member *member, int is_transposed) {
    gpucore_tiling whole = gpucore_whole_of(&member->band);
    if (!whole.rows) return GPUCORE_OK;
    GPUCORE_TRY(gpucore_member_choose_tiling(member));
    member->share.rows = is_transposed ? whole.columns : whole.rows;
    member->share.columns = is_transposed ? whole.rows : whole.columns;
    member->share.tile_rows = is_transposed ? member->tiling.columns : member->tiling.rows;
    member->share.tile_columns = is_transposed ? member->tiling.rows : member->tiling.columns;
    member->share.tile_depth = member->tiling.depth;
    return GPUCORE_OK;
}

static void gpucore_member_run(void *context) {
    gpucore_set_member *member = (gpucore_set_member *)context;
    member->status = gpucore_member_stream(member);
    if (member->status != GPUCORE_OK) gpucore_save_error(&member->error);
}

/* The caller's thread takes the first device, and any for which no thread starts. */
static gpucore_status gpucore_device_set_run(gpucore_set_object *set) {
    gpucore_set_member *members = set->members;
    for (size_t i = 0, busy = 0; i < set->count; i++) {
        members[i].status = GPUCORE_OK;
        members[i].has_thread = members[i].share.rows && busy++ &&
                                gpucore_thread_start(&members[i].thread, gpucore_member_run, &members[i]);
    }
    for (size_t i = 0; i < set->count; i++)
        if (members[i].share.rows && !members[i].has_thread) gpucore_member_run(&members[i]);
    for (size_t i = 0; i < set->count; i++)
        if (members[i].has_thread) gpucore_thread_join(&members[i].thread);
    for (size_t i = 0; i < set->count; i++) {
        if (members[i].status == GPUCORE_OK) continue;
        gpucore_restore_error(&members[i].error);
        return gpucore_member_blame(&members[i], members[i].status);
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_split(gpucore_set_object *set, gpucore_multiplication *work) {
    gpucore_tensor *matrices = work->matrices;
    gpucore_set_member *members = set->members;
    GPUCORE_TRY(gpucore_split_check(set, work));
    for (size_t i = 0; i < set->count; i++) memset(&members[i].share, 0, sizeof members[i].share);
    if (gpucore_tensor_count(&matrices[GPUCORE_C]) == 0) return GPUCORE_OK;
    if (work->alpha == 0) matrices[GPUCORE_A].shape[1] = matrices[GPUCORE_B].shape[0] = 0;

    /* Every device receives all of b, so that is to be the smaller operand. */
    int is_transposed = matrices[GPUCORE_C].shape[1] > matrices[GPUCORE_C].shape[0];
    if (is_transposed) gpucore_multiplication_transpose(work);
    for (int which = 0; which < GPUCORE_MATRICES; which++) {
        work->inner_axes[which] = gpucore_inner_axis_of(&matrices[which]);
        if (matrices[which].buffer) GPUCORE_TRY(gpucore_device_wait(gpucore_buffer_device(matrices[which].buffer)));
    }
    for (size_t i = 0; i < set->count; i++)
        GPUCORE_TRY(gpucore_member_blame(&members[i], gpucore_member_find_rates(&members[i], work)));
    gpucore_deal_bands(members, set->count, work);
    for (size_t i = 0; i < set->count; i++)
        GPUCORE_TRY(gpucore_member_blame(&members[i], gpucore_member_plan(&members[i], is_transposed)));
    return gpucore_device_set_run(set);
}

GPUCORE_API gpucore_status gpucore_gemm_split(gpucore_device_set *set, gpucore_tensor c, gpucore_tensor a,
                                              gpucore_tensor b, double alpha, double beta,
                                              const gpucore_gemm_split_options *options) {
    GPUCORE_TRY(gpucore_handle_check(set, __func__, "set"));
    gpucore_multiplication work = {{a, b, c}, {1, 1, 1}, alpha, beta, options ? options->allow_tf32 : 0};
    return gpucore_operation_end(__func__, gpucore_split(gpucore_set_behind(set), &work));
}
