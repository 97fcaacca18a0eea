/* How kernels/map/tiles.cuh shares out the elements of a map or of its reduction. */
#include "src/ops/fusion.h"

/* Patches of tiles, as powers of two. A transposed tensor's patch is deep, so that it too is read in long lines. */
enum { GPUCORE_WARP_BITS = 5, GPUCORE_TRANSPOSED_DOWN_BITS = 5 };

/* In a map, the outputs too. */
static int gpucore_operand_has_tiles(const gpucore_fusion *fusion, int operand) {
    gpucore_fused_kind kind = fusion->operands[operand].kind;
    return kind == GPUCORE_FUSED_INPUT || (kind == GPUCORE_FUSED_OUTPUT && !fusion->is_reduction);
}

/* From the types alone, as these are compiled in. All of a thread's tiles must fit its registers. */
static void gpucore_choose_tile(const gpucore_device_info *info, const gpucore_fusion *fusion,
                                gpucore_map_tiling *tiling) {
    const int most_tile_bytes = 256;
    int largest = 1, bytes = 0;
    for (int i = 0; i < fusion->count; i++) {
        if (!gpucore_operand_has_tiles(fusion, i)) continue;
        int size = gpucore_type_size(fusion->operands[i].element);
        largest = (int)gpucore_larger(largest, size);
        bytes += size;
    }
    tiling->run = (int)gpucore_smaller(GPUCORE_CHUNK_BYTES / largest, 8);
    int rows = (int)gpucore_smaller(tiling->run, info->kind == GPUCORE_DEVICE_CPU ? 2 : 4);
    while (rows > 1 && rows * tiling->run * bytes > most_tile_bytes) rows /= 2;
    tiling->most_rows = rows;
    tiling->tile_bytes = rows * tiling->run * bytes;

    /* A small map takes as long as one of its threads. */
    int is_small = gpucore_tensor_count(fusion->views) < (int64_t)info->compute_units * 256 * tiling->run;
    tiling->tile_rows = is_small && !fusion->is_reduction && info->kind != GPUCORE_DEVICE_CPU ? 1 : rows;
}

/* The finest axis of a tensor that doesn't lie along axis 0, or else 0. A reduction's tile keeps only one of its axes.
 */
static int gpucore_transposed_axis(const gpucore_fusion *fusion, const gpucore_fused_axes *axes) {
    for (int i = 0; i < fusion->count; i++) {
        int slot = fusion->operands[i].slot, finest = 0;
        if (!gpucore_operand_has_tiles(fusion, i)) continue;
        for (int axis = 1; axes->at[0].strides[slot] != 0 && axis < axes->count; axis++)
            if (gpucore_stride_is_finer(axes->at[axis].strides[slot], axes->at[finest].strides[slot])) finest = axis;
        if (finest > 0 && (!fusion->is_reduction || axes->at[0].is_reduced || axes->at[finest].is_reduced))
            return finest;
    }
    return 0;
}

static void gpucore_make_second_axis(gpucore_fused_axes *axes, int which) {
    gpucore_fused_axis moved = axes->at[which];
    for (; which > 1; which--) axes->at[which] = axes->at[which - 1];
    axes->at[1] = moved;
}

static double gpucore_padding_factor(int64_t extent, int64_t unit) {
    return (double)gpucore_round_up(extent, unit) / (double)extent;
}

/* A tile's rows may be pieces of axis 0, which suits it if it is long, or if the next axis is short. */
static void gpucore_consider_folding(gpucore_map_tiling *tiling) {
    gpucore_fused_axes *axes = &tiling->axes;
    int64_t length = axes->at[0].extent, widest = tiling->run << GPUCORE_WARP_BITS, width = widest;
    while (width > tiling->run && width * tiling->tile_rows > length) width /= 2;
    double folded = gpucore_padding_factor(length, width * tiling->tile_rows);
    double plain = gpucore_padding_factor(axes->count > 1 ? axes->at[1].extent : 1, tiling->tile_rows);
    int pays = axes->count == 1 || folded < plain * (width == widest ? 1.125 : 1);
    if (!pays || axes->count == tiling->most_axes) return;

    gpucore_fused_axis *rows = gpucore_fused_axes_insert(axes, 1, axes->at[0].is_reduced);
    rows->extent = gpucore_divide_up(length, width);
    for (int slot = 0; rows->extent > 1 && slot < axes->slots; slot++)
        rows->strides[slot] = axes->at[0].strides[slot] * width;
    axes->at[0].extent = tiling->fold = width;
}

static void gpucore_choose_second_axis(const gpucore_fusion *fusion, gpucore_map_tiling *tiling) {
    gpucore_fused_axes *axes = &tiling->axes;
    int second = gpucore_transposed_axis(fusion, axes);
    tiling->transposes = second > 0;
    if (second == 0 && fusion->is_reduction && !axes->at[0].is_reduced) {
        while (second < axes->count && !axes->at[second].is_reduced) second++;
        if (second == axes->count) gpucore_fused_axes_insert(axes, second, 1);
    }
    if (second > 0)
        gpucore_make_second_axis(axes, second);
    else
        gpucore_consider_folding(tiling);
}

/* The most that cover so many tiles with little to spare. */
static int gpucore_patch_bits(int64_t tiles, int most) {
    int bits = 0;
    while (bits < most && (int64_t)1 << bits < tiles) bits++;
    while (bits > 3 && gpucore_padding_factor(tiles, (int64_t)1 << bits) > 1.125) bits--;
    return bits;
}

static void gpucore_choose_patches(const gpucore_fusion *fusion, int lead, gpucore_map_tiling *tiling) {
    gpucore_fused_axes *axes = &tiling->axes;
    int is_spaced = !gpucore_slot_has_runs(fusion, axes, lead, 0, tiling->run);
    tiling->has_row_runs = tiling->has_column_runs = 0;
    for (int slot = 0; slot < axes->slots; slot++) {
        if (!is_spaced && gpucore_slot_has_runs(fusion, axes, slot, 0, tiling->run)) tiling->has_row_runs |= 1u << slot;
        if (gpucore_slot_has_runs(fusion, axes, slot, 1, tiling->most_rows)) tiling->has_column_runs |= 1u << slot;
    }
    int64_t across = gpucore_divide_up(axes->at[0].extent, tiling->run);
    int64_t down = gpucore_divide_up(axes->at[1].extent, tiling->tile_rows);
    int most_across = is_spaced ? (int)GPUCORE_WARP_BITS : 0;
    /* Narrow, as each thread across reads its own line of the transposed tensor; but a map's stores must fill sectors.
     */
    if (tiling->transposes) most_across = (tiling->run == 8 ? 3 : 4) + (is_spaced && !fusion->is_reduction);
    tiling->across_bits = gpucore_patch_bits(across, most_across);
    tiling->down_bits = gpucore_patch_bits(down, tiling->transposes ? (int)GPUCORE_TRANSPOSED_DOWN_BITS : 0);
    tiling->spacing_bits = is_spaced ? tiling->across_bits : 0;
    axes->at[0].extent = gpucore_divide_up(across, (int64_t)1 << tiling->across_bits);
    axes->at[1].extent = gpucore_divide_up(down, (int64_t)1 << tiling->down_bits);
}

/* A tile's origin always has 64 bits. So only a count of tiles or a single stride can be too large for an int. */
static int gpucore_tiling_is_wide(const gpucore_map_tiling *tiling) {
    const gpucore_fused_axes *axes = &tiling->axes;
    const int64_t most = INT32_MAX - (1 << 24);
    int64_t largest = gpucore_larger(gpucore_larger(tiling->numbers[0], tiling->numbers[1]), tiling->rows);
    if (!tiling->fold) largest = gpucore_larger(largest, tiling->length);
    for (int slot = 0; slot < axes->slots; slot++) {
        for (int i = 0; i < axes->count; i++)
            largest = gpucore_larger(largest, gpucore_absolute(axes->at[i].strides[slot]));
        if (largest > most) return 1;
        largest = gpucore_larger(largest,
                                 (gpucore_absolute(axes->at[0].strides[slot]) * tiling->run << tiling->spacing_bits) +
                                     gpucore_absolute(axes->at[1].strides[slot]) * (tiling->tile_rows - 1));
    }
    return largest > most;
}

/* A kernel with room for only four axes serves most calls. It pays for a reduction, which keeps its axes in registers,
 * and where all of them would pass the small size past which Vulkan's arguments are slow. */
static int gpucore_few_axes_pay(const gpucore_device_traits *traits, const gpucore_fusion *fusion) {
    int bytes = 56 + 8 * fusion->count + GPUCORE_MAX_RANK * (8 + 4 * fusion->slots);
    size_t room = traits->language.push_constant_bytes;
    return fusion->is_reduction || (room > 0 && (size_t)bytes > room);
}

GPUCORE_INTERNAL void gpucore_map_tiling_of(gpucore_hardware hardware, const gpucore_fusion *fusion, int lead,
                                            unsigned reduced, gpucore_map_tiling *tiling) {
    gpucore_fused_axes *axes = &tiling->axes;
    gpucore_choose_tile(hardware.info, fusion, tiling);
    gpucore_fused_axes_of(fusion, lead, reduced, axes);
    tiling->most_axes = GPUCORE_MAX_RANK + fusion->is_reduction;
    tiling->length = axes->at[0].extent;
    tiling->fold = 0;
    gpucore_choose_second_axis(fusion, tiling);
    tiling->rows = axes->at[1].extent;
    gpucore_choose_patches(fusion, lead, tiling);
    if (axes->count <= 4 && gpucore_few_axes_pay(hardware.traits, fusion)) tiling->most_axes = 4;

    tiling->numbers[0] = tiling->numbers[1] = 1;
    tiling->numbers[axes->at[0].is_reduced] <<= tiling->across_bits;
    tiling->numbers[axes->at[1].is_reduced] <<= tiling->down_bits;
    for (int i = 0; i < axes->count; i++) tiling->numbers[axes->at[i].is_reduced] *= axes->at[i].extent;
    tiling->is_wide = gpucore_tiling_is_wide(tiling);
}

GPUCORE_INTERNAL void gpucore_tiled_step(const gpucore_fusion *fusion, const gpucore_map_tiling *tiling,
                                         const gpucore_template *source, int threads, gpucore_step *step) {
    const gpucore_fused_axes *axes = &tiling->axes;
    gpucore_step_begin(step, source, threads, tiling->is_wide);
    gpucore_define_number(&step->instance, "MAP_AXES", tiling->most_axes);
    gpucore_define_number(&step->instance, "MAP_SLOTS", axes->slots);
    gpucore_define_number(&step->instance, "MAP_ROWS", tiling->most_rows);
    gpucore_define_number(&step->instance, "MAP_RUN", tiling->run);
    gpucore_set_fusion(step, fusion);

    gpucore_fields space = gpucore_struct_parameter(step, "space");
    gpucore_set_integer(space, "length", tiling->length);
    gpucore_set_integer(space, "rows", tiling->rows);
    gpucore_set_integer(space, "fold", tiling->fold);
    gpucore_set_integer(space, "rank", axes->count);
    gpucore_set_integer(space, "tile_rows", tiling->tile_rows);
    gpucore_set_integer(space, "across_bits", tiling->across_bits);
    gpucore_set_integer(space, "down_bits", tiling->down_bits);
    gpucore_set_integer(space, "spacing_bits", tiling->spacing_bits);
    gpucore_set_integer(space, "has_row_runs", tiling->has_row_runs);
    gpucore_set_integer(space, "has_column_runs", tiling->has_column_runs);
    for (int i = 0; i < tiling->most_axes; i++) {
        gpucore_fields axis = gpucore_struct_field(space, "axes", i);
        gpucore_set_divisor(axis, "extent", i < axes->count ? axes->at[i].extent : 1);
        for (int slot = 0; slot < axes->slots; slot++)
            gpucore_set_element(axis, "strides", slot, i < axes->count ? axes->at[i].strides[slot] : 0);
    }
}
