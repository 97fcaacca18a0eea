/* gpucore_map_reduce, through kernels/map_reduce.cu. */
#include "src/ops/fusion.h"
#include "src/ops/proof.h"
#include "src/ops/rows.h"

enum { GPUCORE_SHORT_CHAIN_TILES = 64, GPUCORE_MOST_MAP_SPLITS = 65536 };

static const gpucore_template gpucore_map_reduce_template = {"kernels/map_reduce.cu", "map_reduce"};

typedef struct gpucore_map_reduction {
    gpucore_fusion fusion;
    gpucore_reduction how; /* 0 for the user's own */
    gpucore_type value;    /* what `how` computes in */
    unsigned axes;         /* a bit for each that is reduced */
    int64_t terms;         /* of one result */
} gpucore_map_reduction;

/* ---- Dealing out the tiles ---- */

typedef struct gpucore_tile_deal {
    int keeps; /* as MAP_KEEPS */
    int threads, lanes;
    int64_t tiles, splits, rounds; /* those of one thread */
} gpucore_tile_deal;

static int gpucore_power_covering(int64_t count, int most) {
    int power = 1;
    while (power < count && power < most) power *= 2;
    return power;
}

/* Neighbouring threads must read a cache line together. Beyond that, a team's lanes take long to merge, so it has as
 * few as keep the device busy. */
static int gpucore_tile_lanes(const gpucore_device_info *info, const gpucore_map_tiling *tiling,
                              const gpucore_tile_deal *deal) {
    const int least_rounds = 6;
    int64_t teams = tiling->numbers[0], across = gpucore_larger(1 << tiling->across_bits, deal->tiles > 8 ? 8 : 4);
    if (deal->keeps == 1)
        return gpucore_power_covering(
            deal->tiles, deal->threads / gpucore_power_covering(teams, tiling->transposes ? (int)across : 32));
    int64_t lanes =
        deal->keeps == 2 && tiling->transposes ? across : gpucore_larger(across, deal->tiles / least_rounds / 2 + 1);
    int64_t to_fill = (int64_t)gpucore_larger(info->compute_units, 1) * deal->threads / teams;
    return gpucore_power_covering(gpucore_smaller(gpucore_larger(lanes, to_fill), deal->tiles), deal->threads);
}

/* Enough parts to keep the device busy to the end, and each thread's chain of additions short. Where the columns are
 * kept a part has many results, so there are fewer. A transposition gains from more, which keep its blocks in step. */
static void gpucore_split_tiles(const gpucore_device_info *info, const gpucore_map_tiling *tiling, int64_t most_splits,
                                gpucore_tile_deal *deal) {
    const int blocks_per_unit = (deal->keeps == 1 ? 12 : 48) * (tiling->transposes ? 6 : 1);
    int64_t rounds = gpucore_divide_up(deal->tiles, deal->lanes);
    int64_t groups = gpucore_divide_up(tiling->numbers[0], deal->threads / deal->lanes);
    int64_t to_fill = gpucore_larger(info->compute_units, 1) * blocks_per_unit / groups;
    int64_t splits =
        gpucore_larger(gpucore_smaller(to_fill, rounds / 4), gpucore_divide_up(rounds, GPUCORE_SHORT_CHAIN_TILES));
    deal->splits = gpucore_larger(gpucore_smaller(splits, gpucore_smaller(most_splits, GPUCORE_MOST_MAP_SPLITS)), 1);
    deal->rounds = gpucore_divide_up(rounds, deal->splits);
}

/* A built-in reduction's state is at most four values. */
static int gpucore_partial_bytes(const gpucore_map_reduction *reduction) {
    const gpucore_fusion *fusion = &reduction->fusion;
    int bytes = 0;
    for (int i = 0; i < fusion->count; i++)
        if (fusion->operands[i].kind == GPUCORE_FUSED_OUTPUT)
            bytes += reduction->how ? 4 * (int)gpucore_smaller(gpucore_type_size(reduction->value), 8)
                                    : (int)GPUCORE_CHUNK_BYTES;
    return bytes;
}

static void gpucore_map_reduce_step(const gpucore_map_reduction *reduction, const gpucore_map_tiling *tiling,
                                    const gpucore_tile_deal *deal, int merges_parts, gpucore_step *step) {
    int lanes = merges_parts ? gpucore_power_covering(deal->splits / 4, deal->threads) : deal->lanes;
    int is_light = tiling->tile_bytes <= 128 && gpucore_partial_bytes(reduction) <= 16;
    int64_t reduced_axes = 0;
    gpucore_tiled_step(&reduction->fusion, tiling, &gpucore_map_reduce_template, deal->threads, step);
    gpucore_define_number(&step->instance, "MAP_KEEPS", deal->keeps);
    gpucore_define_number(&step->instance, "LONG_CHAINS", deal->rounds > 2 * GPUCORE_SHORT_CHAIN_TILES);
    gpucore_define_number(&step->instance, "RESIDENT_BLOCKS", is_light ? 3 : 2);
    gpucore_reducer reducer = {reduction->value, reduction->value, reduction->how, 0, 0};
    if (reduction->how) gpucore_define_reducer(step, &reducer);

    for (int i = 0; i < tiling->axes.count; i++) reduced_axes |= tiling->axes.at[i].is_reduced << i;
    gpucore_set_scratch(step, "parts", 0);
    gpucore_fields fields = gpucore_struct_parameter(step, "deal");
    gpucore_set_integer(fields, "teams", tiling->numbers[0]);
    gpucore_set_integer(fields, "tiles", deal->tiles);
    gpucore_set_integer(fields, "terms", reduction->terms);
    gpucore_set_integer(fields, "splits", deal->splits);
    gpucore_set_integer(fields, "reduced_axes", reduced_axes);
    gpucore_set_integer(fields, "lanes", lanes);
    gpucore_set_integer(fields, "block_teams", deal->threads / lanes);
    gpucore_set_integer(fields, "merges_parts", merges_parts);
    step->blocks = gpucore_divide_up(tiling->numbers[0], deal->threads / lanes) * (merges_parts ? 1 : deal->splits);
    step->loop_rounds = deal->rounds * 9 / 8; /* with the loop around it */
    step->work = merges_parts ? 0 : (uint64_t)(tiling->numbers[0] * deal->tiles / 4);
}

/* The input that has the most elements of its own decides the order of the axes. */
static int gpucore_largest_slot(const gpucore_fusion *fusion) {
    int largest = fusion->first_output;
    int64_t most = -1;
    for (int i = 0; i < fusion->count; i++) {
        if (fusion->operands[i].kind != GPUCORE_FUSED_INPUT) continue;
        const gpucore_tensor *view = &fusion->views[fusion->operands[i].slot];
        int64_t count = 1;
        for (int axis = 0; axis < view->rank; axis++) count *= view->strides[axis] ? view->shape[axis] : 1;
        if (count > most) largest = i;
        most = gpucore_larger(most, count);
    }
    return fusion->operands[largest].slot;
}

static int gpucore_map_reduce_plan(gpucore_hardware hardware, const gpucore_op_call *call, const int *values,
                                   size_t scratch_limit, gpucore_launches *launches) {
    const gpucore_map_reduction *reduction = (const gpucore_map_reduction *)call->details;
    gpucore_map_tiling tiling;
    (void)values;
    gpucore_map_tiling_of(hardware, &reduction->fusion, gpucore_largest_slot(&reduction->fusion), reduction->axes,
                          &tiling);
    tiling.is_wide |= reduction->terms > INT32_MAX;

    gpucore_tile_deal deal = {
        0, gpucore_streaming_threads(hardware.info), 0, reduction->terms ? tiling.numbers[1] : 0, 0, 0};
    deal.keeps = !tiling.axes.at[0].is_reduced ? 1 : !tiling.axes.at[1].is_reduced ? 2 : 0;
    int partial_bytes = gpucore_partial_bytes(reduction);
    while (deal.threads > 32 && deal.threads * partial_bytes > 16 << 10) deal.threads /= 2;
    const int own_results[] = {1, tiling.run, tiling.most_rows};
    int64_t split_bytes = tiling.numbers[0] * own_results[deal.keeps] * partial_bytes;
    for (deal.lanes = gpucore_tile_lanes(hardware.info, &tiling, &deal);; deal.lanes *= 2) {
        gpucore_split_tiles(hardware.info, &tiling, (int64_t)scratch_limit / gpucore_larger(split_bytes, 1), &deal);
        if (deal.rounds <= GPUCORE_LONGEST_LOOP || deal.lanes == deal.threads) break;
    }
    gpucore_map_reduce_step(reduction, &tiling, &deal, 0, launches->steps);
    if (deal.splits == 1) return 1;
    gpucore_map_reduce_step(reduction, &tiling, &deal, 1, &launches->steps[launches->count++]);
    launches->scratch_bytes = (size_t)(split_bytes * deal.splits);
    return 1;
}

/* ---- Checking ---- */

/* The shape to which all the tensors broadcast. Where they can't, stretching them says so. */
static gpucore_tensor gpucore_joint_shape(const gpucore_fusion *fusion) {
    int64_t shape[GPUCORE_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    int rank = 0;
    for (const gpucore_operand *operand = fusion->given; operand < fusion->given + fusion->count; operand++) {
        if (!gpucore_operand_is_tensor(operand)) continue;
        int64_t *extents = shape + GPUCORE_MAX_RANK - operand->tensor.rank;
        for (int i = 0; i < operand->tensor.rank; i++)
            if (extents[i] == 1) extents[i] = operand->tensor.shape[i];
        rank = (int)gpucore_larger(rank, operand->tensor.rank);
    }
    return gpucore_view(NULL, GPUCORE_U8, rank, shape + GPUCORE_MAX_RANK - rank);
}

static gpucore_status gpucore_map_reduce_shape(gpucore_map_reduction *reduction) {
    gpucore_fusion *fusion = &reduction->fusion;
    const gpucore_operand *output = &fusion->given[fusion->first_output];
    gpucore_tensor whole = gpucore_joint_shape(fusion), positions = whole;
    if (whole.error) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the tensors broadcast to too many elements");
    GPUCORE_TRY(gpucore_fusion_shape(fusion, &output->tensor, output->name, &whole, "the other tensors"));
    reduction->axes = 0;
    reduction->terms = 1;
    for (int i = whole.rank - 1, own = output->tensor.rank - 1; i >= 0; i--, own--) {
        int is_reduced = own < 0 || output->tensor.shape[own] == 1;
        positions.strides[i] = is_reduced ? reduction->terms : 0;
        reduction->axes |= (unsigned)is_reduced << i;
        reduction->terms *= is_reduced ? whole.shape[i] : 1;
    }
    if (gpucore_reduction_gives_position(reduction->how)) fusion->views[fusion->slots++] = positions;
    return gpucore_fusion_check_apart(fusion, 0);
}

/* The arg forms' outputs hold positions, so their terms take the widest kind of number among the other operands. */
static gpucore_type gpucore_compared_type(const gpucore_fusion *fusion) {
    gpucore_type type = GPUCORE_I64;
    for (int i = 0; i < fusion->count; i++) {
        gpucore_type own = fusion->operands[i].value;
        if (own == GPUCORE_F64 || own == GPUCORE_COMPLEX128) return GPUCORE_F64;
        if (own == GPUCORE_U64 && type == GPUCORE_I64) type = own;
        if (!gpucore_type_is_whole(own)) type = GPUCORE_F32;
    }
    return type;
}

static gpucore_status gpucore_map_reduce_types(gpucore_map_reduction *reduction) {
    gpucore_fusion *fusion = &reduction->fusion;
    gpucore_reduction how = reduction->how;
    gpucore_type compared = gpucore_compared_type(fusion);
    for (int i = fusion->first_output; i < fusion->count; i++) {
        gpucore_fused_operand *output = &fusion->operands[i];
        if (output->kind != GPUCORE_FUSED_OUTPUT) continue;
        if (gpucore_reduction_gives_position(how)) output->value = compared;
        GPUCORE_TRY(gpucore_check_reduction(&fusion->given[i].tensor, fusion->given[i].name, output->value, how,
                                            reduction->terms));
        gpucore_type value = gpucore_reduction_value_type(output->value, output->value, how);
        if (i > fusion->first_output && value != reduction->value)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                                "%s is reduced in %s and %s in %s, but only your own `combine` can mix them",
                                fusion->given[fusion->first_output].name, gpucore_type_name(reduction->value),
                                fusion->given[i].name, gpucore_type_name(value));
        reduction->value = value;
    }
    return GPUCORE_OK;
}

static gpucore_status gpucore_map_reduce_texts(gpucore_fusion *fusion, gpucore_reduction how,
                                               const gpucore_map_reduce_options *options) {
    if (how ? options->combine || options->identity : !options->combine || !options->identity)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID,
                            "give either a gpucore_reduction, or 0 with both `combine` and `identity`");
    if (options->finish && gpucore_reduction_gives_position(how))
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "ARGMIN and ARGMAX take no `finish`");
    fusion->is_reduction = 1;
    fusion->texts[GPUCORE_COMBINE] = options->combine;
    fusion->texts[GPUCORE_IDENTITY] = options->identity;
    fusion->texts[GPUCORE_FINISH] = options->finish;
    fusion->texts[GPUCORE_DEFINITIONS] = options->definitions;
    return GPUCORE_OK;
}

static gpucore_status gpucore_map_reduce_operands(gpucore_queue *queue, const char *statements,
                                                  const gpucore_operand *operands, size_t count, gpucore_reduction how,
                                                  const gpucore_map_reduce_options *options) {
    static const gpucore_operation operation = {"map_reduce", gpucore_map_reduce_plan, NULL, 0, NULL};
    gpucore_map_reduction reduction;
    gpucore_fusion *fusion = &reduction.fusion;
    reduction.how = how;
    reduction.value = GPUCORE_F32;
    GPUCORE_TRY(gpucore_fusion_begin(queue, statements, operands, count, 0, fusion));
    GPUCORE_TRY(gpucore_fusion_check_has_output(fusion));
    GPUCORE_TRY(gpucore_map_reduce_texts(fusion, how, options));
    GPUCORE_TRY(gpucore_map_reduce_shape(&reduction));
    if (how) GPUCORE_TRY(gpucore_map_reduce_types(&reduction));
    const gpucore_tensor *output = &operands[fusion->first_output].tensor;
    if (gpucore_tensor_count(output) == 0) return GPUCORE_OK;

    gpucore_op_call call;
    gpucore_call_begin(&call, &operation, output, &fusion->views[gpucore_largest_slot(fusion)]);
    call.details = &reduction;
    return gpucore_call_queue(queue, &call);
}

GPUCORE_API gpucore_status gpucore_map_reduce(gpucore_queue *queue, const char *statements,
                                              const gpucore_operand *operands, size_t count, gpucore_reduction how,
                                              const gpucore_map_reduce_options *options) {
    const gpucore_map_reduce_options defaults = {NULL, NULL, NULL, NULL};
    GPUCORE_TRY(gpucore_operation_begin_proved(queue, __func__, gpucore_map_proof, GPUCORE_F32));
    return gpucore_operation_end(
        __func__, gpucore_map_reduce_operands(queue, statements, operands, count, how, options ? options : &defaults));
}
