/* Sorting long rows, through kernels/radix_sort.cu. The passes go to and fro between the outputs and one spare copy. */
#include "src/config/profile.h"
#include "src/ops/indexing.h"

enum { GPUCORE_MOST_GROUP_SHIFT = 3, GPUCORE_FEW_TILES = 1024, GPUCORE_LONG_SORT = 1 << 23 };

static const gpucore_template gpucore_count_digits_template = {"kernels/radix_sort.cu", "count_digits"};
static const gpucore_template gpucore_move_keys_template = {"kernels/radix_sort.cu", "move_keys"};

typedef struct gpucore_radix_tiling {
    int threads, items, staged_bytes, digit_bits, group_shift;
    int64_t tiles, groups; /* of one row */
} gpucore_radix_tiling;

static int gpucore_size_if_present(const gpucore_tensor *tensor) {
    return gpucore_tensor_is_absent(tensor) ? 0 : gpucore_type_size(tensor->type);
}

/* Large tiles make long runs of each digit, which is what the memory needs. Values and floats take more registers. */
static void gpucore_radix_size_tile(gpucore_hardware hardware, const gpucore_sorting *sorting, int value_bytes,
                                    gpucore_radix_tiling *tiling) {
    const gpucore_device_info *info = hardware.info;
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    const int staged = (int)gpucore_larger(gpucore_type_size(keys->type), gpucore_smaller(value_bytes, 8));
    const size_t room = info->kind == GPUCORE_DEVICE_CPU ? 32 << 10 : hardware.traits->shared_bytes;
    const int is_long = keys->shape[sorting->axis] >= GPUCORE_LONG_SORT && staged >= 4 &&
                        (value_bytes > 0 || gpucore_type_is_whole(keys->type));
    tiling->threads = (int)gpucore_smaller(gpucore_streaming_threads(info), room >= 32 << 10 ? 256 : 128);
    tiling->digit_bits = gpucore_shift_for(tiling->threads);
    const int has_few_registers = gpucore_hardware_is(hardware, "xe-lp");
    tiling->items = (int)gpucore_smaller((room >= 48 << 10 && !has_few_registers ? 128 : 64) / staged, 32);
    if (is_long && room >= 160 << 10 && info->max_threads >= 1024) {
        tiling->threads = value_bytes > 0 ? 1024 : 512;
        tiling->items = (64 << 10) / staged / tiling->threads;
    }
    tiling->staged_bytes = tiling->threads * tiling->items * staged;
}

/* The counts stay under 5% of the data if a tile has 16 KiB of it, in groups of the most tiles, or 28 KiB in groups of
 * two. */
static gpucore_radix_tiling gpucore_radix_tiling_of(gpucore_hardware hardware, const gpucore_sorting *sorting,
                                                    int value_bytes) {
    const gpucore_tensor *keys = &sorting->tensors[GPUCORE_KEYS];
    gpucore_radix_tiling tiling;
    gpucore_radix_size_tile(hardware, sorting, value_bytes, &tiling);
    const int tile = tiling.threads * tiling.items, pair_bytes = gpucore_type_size(keys->type) + value_bytes;
    if (pair_bytes == 1 && sorting->is_in_place) tiling.digit_bits = 4; /* two passes, with few counts */
    tiling.tiles = gpucore_divide_up(keys->shape[sorting->axis], tile);
    int needs_blocks = gpucore_tensor_count(keys) / tile < GPUCORE_FEW_TILES;
    tiling.group_shift = needs_blocks && tile * pair_bytes >= 28 << 10 ? 1 : GPUCORE_MOST_GROUP_SHIFT;
    while (((1 << tiling.group_shift) - 1) * tile > UINT16_MAX) tiling.group_shift--;
    tiling.groups = gpucore_divide_up(tiling.tiles, (int64_t)1 << tiling.group_shift);
    return tiling;
}

/* The bits in which an integer key differs from its code. */
static uint64_t gpucore_integer_flips(const gpucore_sorting *sorting) {
    const gpucore_type_facts *facts = gpucore_type_facts_of(sorting->tensors[GPUCORE_KEYS].type);
    const uint64_t sign = (uint64_t)1 << (8 * facts->block_bytes - 1);
    return (facts->kind == GPUCORE_NUMBER_SIGNED ? sign : 0) ^ (sorting->order.is_descending ? sign - 1 + sign : 0);
}

static void gpucore_radix_step(gpucore_step *step, const gpucore_template *source, const gpucore_sorting *pass,
                               const gpucore_joint_rows *rows, const gpucore_radix_tiling *tiling, int shift) {
    int is_contiguous = 1;
    for (int i = 0; i < GPUCORE_JOINT_TENSORS; i++)
        is_contiguous &= gpucore_tensor_is_absent(&pass->tensors[i]) || rows->along.strides[i] == 1;
    gpucore_fields problem = gpucore_begin_on_rows(step, source, tiling->threads, rows);
    gpucore_set_key_order(problem, pass->tensors[GPUCORE_KEYS].type, pass->order);
    gpucore_define_number(&step->instance, "DIGIT_BITS", tiling->digit_bits);
    gpucore_define_number(&step->instance, "ITEMS", tiling->items);
    gpucore_define_number(&step->instance, "CONTIGUOUS", is_contiguous);
    gpucore_set_tensor(step, "keys", &pass->tensors[GPUCORE_KEYS]);
    gpucore_set_divisor(problem, "tiles", tiling->tiles);
    gpucore_set_divisor(problem, "groups", tiling->groups);
    gpucore_set_integer(problem, "group_shift", tiling->group_shift);
    gpucore_set_integer(problem, "shift", shift);
    gpucore_set_integer(problem, "same_shift", shift);
    gpucore_set_integer(problem, "digit_flips", (int64_t)(gpucore_integer_flips(pass) >> shift & 0xff));
}

static gpucore_status gpucore_radix_pass(gpucore_job *job, const gpucore_sorting *pass,
                                         const gpucore_radix_tiling *tiling, int value_bytes, int shift) {
    const gpucore_tensor *values = &pass->tensors[GPUCORE_VALUES],
                         *sorted_values = &pass->tensors[GPUCORE_SORTED_VALUES];
    const gpucore_joint_rows rows = gpucore_joint_rows_of(pass->tensors, GPUCORE_JOINT_TENSORS, pass->axis);
    const size_t taken = job->taken;
    const gpucore_tensor of_groups = gpucore_job_take(job, gpucore_unsigned_index_type(rows.is_wide), rows.count,
                                                      tiling->groups << tiling->digit_bits);
    const gpucore_tensor of_tiles = gpucore_job_take(job, GPUCORE_U16, rows.count, tiling->tiles << tiling->digit_bits);

    gpucore_step step;
    gpucore_radix_step(&step, &gpucore_count_digits_template, pass, &rows, tiling, shift);
    gpucore_set_tensor(&step, "group_counts", &of_groups);
    gpucore_set_tensor(&step, "tile_starts", &of_tiles);
    step.blocks = rows.count * tiling->groups;
    GPUCORE_TRY(gpucore_job_launch(job, &step));
    GPUCORE_TRY(gpucore_job_sum_up(job, &of_groups));

    gpucore_radix_step(&step, &gpucore_move_keys_template, pass, &rows, tiling, shift);
    step.instance.shared_bytes = tiling->staged_bytes;
    gpucore_define_number(&step.instance, "STORES_KEYS",
                          !gpucore_tensor_is_absent(&pass->tensors[GPUCORE_SORTED_KEYS]));
    gpucore_define_number(&step.instance, "VALUE_WORDS", (int)gpucore_divide_up(value_bytes, 8));
    gpucore_define_bits(
        &step.instance, "VALUE_TYPE",
        (int)gpucore_smaller(gpucore_tensor_is_absent(values) ? value_bytes : gpucore_type_size(values->type), 8));
    gpucore_define_bits(&step.instance, "SORTED_VALUE_TYPE",
                        (int)gpucore_smaller(gpucore_size_if_present(sorted_values), 8));
    gpucore_set_tensor(&step, "sorted_keys", &pass->tensors[GPUCORE_SORTED_KEYS]);
    gpucore_set_tensor(&step, "values", values);
    gpucore_set_tensor(&step, "sorted_values", sorted_values);
    gpucore_set_tensor(&step, "group_starts", &of_groups);
    gpucore_set_tensor(&step, "tile_starts", &of_tiles);
    step.blocks = rows.count * tiling->tiles;
    job->taken = taken;
    return gpucore_job_launch(job, &step);
}

GPUCORE_INTERNAL gpucore_status gpucore_job_radix_sort(gpucore_job *job, const gpucore_sorting *sorting) {
    const gpucore_tensor *tensors = sorting->tensors, *keys = &tensors[GPUCORE_KEYS];
    const int axis = sorting->axis;
    const int64_t length = keys->shape[axis];
    int value_bytes = gpucore_size_if_present(&tensors[GPUCORE_VALUES]);
    if (value_bytes == 0 && !gpucore_tensor_is_absent(&tensors[GPUCORE_SORTED_VALUES]))
        value_bytes = length <= UINT32_MAX ? 4 : 8;
    const gpucore_radix_tiling tiling = gpucore_radix_tiling_of(job->hardware, sorting, value_bytes);
    const int bits = sorting->key_bits ? sorting->key_bits : 8 * gpucore_type_size(keys->type);
    const int passes = (int)gpucore_divide_up(bits, tiling.digit_bits);

    /* The last pass ends in the outputs. If the first does too, what is sorted in place must start from the spare. */
    gpucore_sorting pass = *sorting;
    gpucore_tensor ends[2][GPUCORE_JOINT_TENSORS];
    for (int i = GPUCORE_KEYS; i <= GPUCORE_VALUES; i += 2) {
        int is_copied = passes % 2 == 1 && sorting->is_in_place && !gpucore_tensor_is_absent(&tensors[i]);
        gpucore_type type =
            i == GPUCORE_KEYS || value_bytes == 16 ? tensors[i].type : gpucore_unsigned_type(value_bytes);
        ends[0][i] = tensors[i + 1];
        ends[1][i] = gpucore_no_tensor;
        if (i == GPUCORE_VALUES && value_bytes == 0) continue;
        if (passes > 1 || is_copied) ends[1][i] = gpucore_job_take_rows(job, type, keys, axis, length);
        if (passes > 2 && gpucore_tensor_is_absent(&ends[0][i]))
            ends[0][i] = gpucore_job_take_rows(job, type, keys, axis, length);
        if (!is_copied) continue;
        GPUCORE_TRY(gpucore_job_copy(job, &ends[1][i], &tensors[i]));
        pass.tensors[i] = ends[1][i];
    }

    for (int left = passes - 1; left >= 0; left--) {
        for (int i = GPUCORE_KEYS; i <= GPUCORE_VALUES; i += 2)
            pass.tensors[i + 1] = left ? ends[left % 2][i] : tensors[i + 1];
        GPUCORE_TRY(gpucore_radix_pass(job, &pass, &tiling, value_bytes, (passes - 1 - left) * tiling.digit_bits));
        for (int i = GPUCORE_KEYS; i <= GPUCORE_VALUES; i += 2) pass.tensors[i] = pass.tensors[i + 1];
    }
    return GPUCORE_OK;
}
