// A user's statements, for each element of the outputs. map/tiles.cuh shares out the work.
//
// Example: map, MAP_AXES=8, MAP_SLOTS=3, MAP_ROWS=4, MAP_RUN=8
#include "kernels/map/tiles.cuh"

namespace fused {

template <typename Op>
__device__ void store_row(typename Op::Element *tensor, const Space &space, const Tile &tile, int row,
                          const typename Op::Value (&results)[RUN]) {
    typename Op::Element *first = tensor + tile.origins[Op::SLOT];
    if (tile.counts[row] == RUN && space.has_row_runs >> Op::SLOT & 1) {
        store_run(first + offset_in<Op::SLOT>(space, tile, row, 0), results);
    } else if (tile.counts[row] == RUN && column_step<Op::SLOT>(space) == WARP) {
        typename Op::Element *line = first + offset_in<Op::SLOT>(space, tile, row, 0);
#pragma unroll
        for (int column = 0; column < RUN; column++)
            line[column * WARP] = convert<typename Op::Element>(results[column]);
    } else {
#pragma unroll
        for (int column = 0; column < RUN; column++)
            if (column < tile.counts[row])
                first[offset_in<Op::SLOT>(space, tile, row, column)] = convert<typename Op::Element>(results[column]);
    }
}

// An output is loaded too. The driver's compiler drops that where the statements overwrite it.
#define LOAD(n) load_tile<Operand##n>(arguments.operand##n, space, tile, loaded.rows##n);
#define DECLARE_RESULTS(n) Operand##n::Value results##n[RUN];
#define KEEP_RESULT(n) results##n[column] = values.value##n;
#define STORE_RESULTS(n) store_row<Operand##n>(arguments.operand##n, space, tile, ROW, results##n);

// By recursion, because NVIDIA's OpenCL compiler won't unroll one long loop.
template <int ROW>
__device__ void map_rows(const Arguments &arguments, const Space &space, const Tile &tile, const Loaded &loaded) {
    EACH_OUTPUT(DECLARE_RESULTS)
#pragma unroll
    for (int column = 0; column < RUN; column++) {
        Values values = values_at(arguments, space, tile, loaded, ROW, column);
        user::gpucore_statements(values);
        EACH_OUTPUT(KEEP_RESULT)
    }
    EACH_OUTPUT(STORE_RESULTS)
    if constexpr (ROW + 1 < ROWS)
        if (tile.counts[ROW + 1] > 0) map_rows<ROW + 1>(arguments, space, tile, loaded);
}

__device__ void map_tile(const Arguments &arguments, const Space &space, Index number) {
    Tile tile = tile_at(space, {number, 0}, 0);
    if (tile.counts[0] == 0) return;
    Loaded loaded = {};
    EACH_OPERAND(LOAD)
    map_rows<0>(arguments, space, tile, loaded);
}

} // namespace fused

__global__ void __launch_bounds__(THREADS) map(fused::Space space EACH_OPERAND(FUSED_PARAMETER)) {
    fused::map_tile({EACH_OPERAND(FUSED_ARGUMENT)}, space, (Index)blockIdx.x * THREADS + (Index)threadIdx.x);
}
