// Tiles in a team's registers, and what can be done to them element by element and row by row.
//
// A Layout says which elements a thread has: COUNT of them, in ROWS rows.
//   row_slot(i)             which of the thread's rows its i-th element is in
//   row(slot), column(i)    where those lie in the tile
//   LOW_FLIP, HIGH_FLIP     the lanes that share a row differ in these bits, and those between
// Tiles of one engine and one M deal out their rows alike, so values by row pass between them.
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

struct Times {
    template <typename T> __device__ T operator()(T a, T b) const { return a * b; }
};

template <typename T, typename TileLayout> struct RegisterTile {
    typedef T Value;
    typedef TileLayout Layout;
    static constexpr int COUNT = Layout::COUNT, ROWS = Layout::ROWS;

    T values[COUNT];

    __device__ void clear() {
#pragma unroll
        for (int i = 0; i < COUNT; i++) values[i] = 0;
    }

    // Each value becomes function(value, row, column).
    template <typename Function> __device__ void map(const Function &function) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            values[i] = function(values[i], Layout::row(Layout::row_slot(i)), Layout::column(i));
    }

    // Each value becomes function(value, its row's).
    template <typename Function> __device__ void map_rows(const Function &function, const T (&rows)[ROWS]) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) values[i] = function(values[i], rows[Layout::row_slot(i)]);
    }

    // Combines the thread's own values into `rows`.
    template <typename Function> __device__ void fold_rows(const Function &combine, T (&rows)[ROWS]) const {
#pragma unroll
        for (int i = 0; i < COUNT; i++) rows[Layout::row_slot(i)] = combine(rows[Layout::row_slot(i)], values[i]);
    }

    // Combines what the threads of each row have. They get the same result, provided that combine(a, b) is
    // combine(b, a).
    template <typename Function> static __device__ void share_rows(const Function &combine, T (&rows)[ROWS]) {
#pragma unroll
        for (int flip = Layout::LOW_FLIP; flip <= Layout::HIGH_FLIP; flip *= 2)
#pragma unroll
            for (int slot = 0; slot < ROWS; slot++)
                rows[slot] = combine(rows[slot], __shfl_xor_sync(~0u, rows[slot], flip));
    }

    template <typename Function>
    __device__ void reduce_rows(const Function &combine, T identity, T (&rows)[ROWS]) const {
#pragma unroll
        for (int slot = 0; slot < ROWS; slot++) rows[slot] = identity;
        fold_rows(combine, rows);
        share_rows(combine, rows);
    }

    // To a row-major matrix in global memory, which has only so many rows and columns from `corner` on.
    template <typename Element> __device__ void store(Element *corner, Index pitch, Index rows, Index columns) const {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            Index row = Layout::row(Layout::row_slot(i)), column = Layout::column(i);
            if (row < rows && column < columns) corner[row * pitch + column] = convert<Element>(values[i]);
        }
    }
};

// For an engine whose own layout is hidden: the threads take the rows in order, each a run of neighbouring columns.
template <int M, int N, int LANES> struct RowLayout {
    static constexpr int ROW_LANES = larger(LANES / M, 1), ROWS = larger(M / LANES, 1), COLUMNS = N / ROW_LANES;
    static constexpr int COUNT = ROWS * COLUMNS, LOW_FLIP = 1, HIGH_FLIP = ROW_LANES / 2;
    static_assert(ROW_LANES <= 32 && ROWS * LANES == M * ROW_LANES && N % ROW_LANES == 0,
                  "the rows must deal out evenly");

    static constexpr int row_slot(int i) { return i / COLUMNS; }
    static __device__ int row(int slot) { return slot * LANES + (int)(threadIdx.x % LANES / ROW_LANES); }
    static __device__ int column(int i) { return (int)(threadIdx.x % ROW_LANES) * COLUMNS + i % COLUMNS; }
};
