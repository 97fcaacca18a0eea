// How threads share out the elements of a user's statements. The layout is all in the arguments, so one kernel serves
// every shape and every set of strides.
//
// A thread takes a tile: ROWS neighbours on axis 1, by RUN on axis 0. It reads a tensor in runs along whichever of the
// two is contiguous, so a transposition happens in its registers. Where runs aren't aligned, a row's elements are
// spaced a patch of threads apart instead, and neighbouring threads read neighbouring elements.
//
//   MAP_AXES, MAP_SLOTS, MAP_ROWS, MAP_RUN
#pragma once
#include "kernels/common/index.cuh"
#include "kernels/map/operands.cuh"

namespace fused {

constexpr int RANK = MAP_AXES, SLOTS = MAP_SLOTS, ROWS = MAP_ROWS, RUN = MAP_RUN, WARP = 32;

struct Axis {
    Divisor extent; // the first two axes count patches
    Index strides[SLOTS];
};

struct Space {
    long long length;                       // of axis 0
    Index rows;                             // the extent of axis 1
    int fold;                               // if not 0, axis 1 is only axis 0, cut into rows of this length
    int rank;                               // at least 2
    int tile_rows;                          // ROWS, or 1 to spread a small problem over more threads
    int across_bits, down_bits;             // neighbouring threads make a patch of tiles, of these powers of two
    int spacing_bits;                       // between a row's elements: 0, or across_bits
    unsigned has_row_runs, has_column_runs; // a bit for each slot
    Axis axes[RANK];
};

// A tile's number has a digit for each axis. Those of the axes that are reduced make a number of their own.
struct TileNumber {
    Index kept, reduced;
};

__device__ Index take_digit(TileNumber &number, bool is_reduced, const Divisor &extent) {
    Index rest = is_reduced ? number.reduced : number.kept, digit = peel(rest, extent);
    number = {is_reduced ? number.kept : rest, is_reduced ? rest : number.reduced};
    return digit;
}

__device__ Index take_bits(TileNumber &number, bool is_reduced, int bits) {
    Index digit = (is_reduced ? number.reduced : number.kept) & ((1 << bits) - 1);
    number = {number.kept >> (is_reduced ? 0 : bits), number.reduced >> (is_reduced ? bits : 0)};
    return digit;
}

struct Tile {
    int counts[ROWS];    // the elements of each row that are inside. They never rise from row to row
    bool has_whole_rows; // each has all or none
    long long origins[SLOTS];
};

// `reduced` has a bit for each such axis.
__device__ Tile tile_at(const Space &space, TileNumber number, unsigned reduced) {
    bool reduces_across = reduced & 1, reduces_down = reduced & 2;
    Index column = take_bits(number, reduces_across, space.across_bits) * (space.spacing_bits > 0 ? 1 : RUN);
    Index row = take_bits(number, reduces_down, space.down_bits);
    column += take_digit(number, reduces_across, space.axes[0].extent) * RUN << space.across_bits;
    row = (row + (take_digit(number, reduces_down, space.axes[1].extent) << space.down_bits)) * space.tile_rows;

    Tile tile;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
        tile.origins[slot] =
            (long long)column * space.axes[0].strides[slot] + (long long)row * space.axes[1].strides[slot];
#pragma unroll
    for (int axis = 2; axis < RANK; axis++) {
        if (axis >= space.rank) break;
        Index coordinate = take_digit(number, reduced >> axis & 1, space.axes[axis].extent);
#pragma unroll
        for (int slot = 0; slot < SLOTS; slot++)
            tile.origins[slot] += (long long)coordinate * space.axes[axis].strides[slot];
    }

    int rows = number.kept > 0 ? 0 : (int)min(space.rows - row, (Index)space.tile_rows);
    int ahead =
        (int)min(space.length - column - (long long)row * space.fold, 1LL << 30) + (1 << space.spacing_bits) - 1;
    tile.has_whole_rows = true;
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        tile.counts[i] = i < rows ? min(max(ahead - i * space.fold, 0) >> space.spacing_bits, RUN) : 0;
        tile.has_whole_rows &= tile.counts[i] % RUN == 0;
    }
    return tile;
}

template <int SLOT> __device__ Index column_step(const Space &space) {
    return space.axes[0].strides[SLOT] * (1 << space.spacing_bits);
}

// From the tile's first element. One that is outside stands for one inside, so that it can be read and worked on.
template <int SLOT> __device__ Index offset_in(const Space &space, const Tile &tile, int row, int column) {
    int inside_row = tile.counts[row] > 0 ? row : 0, inside_column = min(column, max(tile.counts[row] - 1, 0));
    return inside_row * space.axes[1].strides[SLOT] + (column > 0 ? inside_column * column_step<SLOT>(space) : 0);
}

template <int SLOT, typename Element>
__device__ void load_columns(const Element *first, const Space &space, uint4 (&rows)[ROWS]) {
#pragma unroll
    for (int column = 0; column < RUN; column++) {
        uint4 run = load_packed<ROWS>(first + column * column_step<SLOT>(space));
#pragma unroll
        for (int row = 0; row < ROWS; row++) put_element(rows[row], column, element_of<Element>(run, row));
    }
}

// With a STEP that the compiler knows, an element takes no arithmetic. The rows must then be whole, unless it is 0.
constexpr int ANY_STEP = -1;

template <int SLOT, int STEP, typename Element>
__device__ void load_elements(const Element *first, const Space &space, const Tile &tile, uint4 (&rows)[ROWS]) {
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        const Element *line = first + offset_in<SLOT>(space, tile, row, 0);
        Element element = line[0];
#pragma unroll
        for (int column = 0; column < RUN; column++) {
            if (column > 0 && STEP != 0)
                element = STEP == ANY_STEP ? first[offset_in<SLOT>(space, tile, row, column)] : line[column * STEP];
            put_element(rows[row], column, element);
        }
    }
}

// The tile must have an element, and `rows` start as zeros.
template <typename Op>
__device__ void load_tile(typename Op::Argument tensor, const Space &space, const Tile &tile, uint4 (&rows)[ROWS]) {
    if constexpr (Op::KIND == INPUT || Op::KIND == OUTPUT) {
        constexpr int SLOT = Op::SLOT;
        const typename Op::Element *first = tensor + tile.origins[SLOT];
        if (tile.has_whole_rows && space.has_row_runs >> SLOT & 1) {
#pragma unroll
            for (int row = 0; row < ROWS; row++)
                rows[row] = load_packed<RUN>(first + offset_in<SLOT>(space, tile, row, 0));
        } else if (Op::KIND == INPUT && space.axes[0].strides[SLOT] == 0) {
            load_elements<SLOT, 0>(first, space, tile, rows);
        } else if (Op::KIND == INPUT && tile.counts[ROWS - 1] == RUN && space.has_column_runs >> SLOT & 1) {
            load_columns<SLOT>(first, space, rows);
        } else if (tile.has_whole_rows && column_step<SLOT>(space) == WARP) {
            load_elements<SLOT, WARP>(first, space, tile, rows);
        } else {
            load_elements<SLOT, ANY_STEP>(first, space, tile, rows);
        }
    }
}

template <typename Op>
__device__ typename Op::Value value_at(typename Op::Argument argument, const Space &space, const Tile &tile,
                                       uint4 loaded, int row, int column) {
    if constexpr (Op::KIND == SCALAR)
        return scalar_of<Op>(argument);
    else if constexpr (Op::KIND == COORDINATE)
        return tile.origins[Op::SLOT] + offset_in<Op::SLOT>(space, tile, row, column);
    else
        return convert<typename Op::Value>(element_of<typename Op::Element>(loaded, column));
}

#define LOADED_FIELD(n) uint4 rows##n[ROWS];
#define LOADED_VALUE(n) value_at<Operand##n>(arguments.operand##n, space, tile, loaded.rows##n[row], row, column),

// The tile's part of each tensor.
struct Loaded {
    EACH_OPERAND(LOADED_FIELD)
};

__device__ Values values_at(const Arguments &arguments, const Space &space, const Tile &tile, const Loaded &loaded,
                            int row, int column) {
    return {EACH_OPERAND(LOADED_VALUE)};
}

} // namespace fused

namespace user {
__device__ void gpucore_statements(fused::Values &gpucore_values);
}
