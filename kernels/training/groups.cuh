// For the operations that sum over the members of each group, and then write each member from its group's sums. A group
// is a channel for batch norm, and a row for the others. A team of LANES threads takes a group, or a run of groups.
//
//   X_TYPE, Y_TYPE, DY_TYPE, OTHER_TYPE, SECOND_TYPE, VALUE_TYPE
//   SWEPT            a bit for each of those five tensors that is read or written at every member
//   KEPT_AXES, REDUCED_AXES   those that number the groups, and their members
//   LANES_ADJACENT   1 if a team's threads are neighbours, and a run is of members. Otherwise it is of groups
//   RUN, IN_FLIGHT   the neighbours that a thread moves at once, and the runs that it reads before it uses one
//   STAGE            see below
#pragma once
#include "kernels/common/elements.cuh"
#include "kernels/common/index.cuh"

// One block sums a WHOLE group. A long one is split: many blocks sum its PARTS, and a FINISH adds those in a fixed
// order. Where the writing is split too, it is a launch of its own.
#define WHOLE 0
#define PARTS 1
#define FINISH 2
#define WRITE 3

constexpr int TEAMS = THREADS / LANES, SLOTS = LANES_ADJACENT ? 1 : RUN, BATCH = LANES * IN_FLIGHT;
constexpr int RESIDENT_BLOCKS = 2;

typedef VALUE_TYPE Value;

// ---- Where things are ----

enum { AT_X, AT_Y, AT_DY, AT_OTHER, AT_SECOND, TENSORS };
constexpr bool is_swept(int tensor) { return SWEPT >> tensor & 1; }

struct Tensors {
    const X_TYPE *x;
    Y_TYPE *y;
    const DY_TYPE *dy;
    const OTHER_TYPE *other;
    SECOND_TYPE *second;
};

struct GroupAxis {
    Divisor extent;
    Index strides[TENSORS];
};

// The count or the members, and their innermost axis, are in runs.
struct Groups {
    Index count, members, splits;
    Divisor tiles; // of TEAMS teams
    GroupAxis kept[KEPT_AXES], reduced[REDUCED_AXES];
};

struct Place {
    Index at[TENSORS];
};

template <int COUNT> __device__ Place advance(Place place, const GroupAxis (&axes)[COUNT], Index position) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        Index coordinate = i == COUNT - 1 ? position : peel(position, axes[i].extent);
#pragma unroll
        for (int tensor = 0; tensor < TENSORS; tensor++) place.at[tensor] += coordinate * axes[i].strides[tensor];
    }
    return place;
}

__device__ int own_lane() { return (int)(LANES_ADJACENT ? threadIdx.x % LANES : threadIdx.x / TEAMS); }

// A thread's share. It takes the members from `first` on in batches, between which lie those of the other splits.
// A team past the last group gets the first, with no members.
struct Share {
    Index group, split, first, step, end;
    bool leads; // it writes what a group has only one of
    Place origin;
};

__device__ Share own_share(const Groups &groups) {
    Index split = (Index)blockIdx.x, tile = peel(split, groups.tiles);
    Index number = tile * TEAMS + (Index)(LANES_ADJACENT ? threadIdx.x / LANES : threadIdx.x % TEAMS);
    bool exists = number < groups.count;
    number = exists ? number : 0;
    return {number * SLOTS,
            split,
            split * BATCH + own_lane(),
            (STAGE == FINISH ? 1 : groups.splits) * BATCH,
            exists ? groups.members : 0,
            exists && own_lane() == 0,
            advance(Place{}, groups.kept, number)};
}

// ---- Reading ----

// What isn't swept is 0.
struct Member {
    Value x, dy, other;
    int slot;          // which of the team's groups it belongs to
    Index number;      // within that group
    Place place;       // of its run
    bool starts_batch; // it is the first of its group that the thread read in this batch
};

struct Batch {
    uint4 x[IN_FLIGHT], dy[IN_FLIGHT], other[IN_FLIGHT];
    Place places[IN_FLIGHT];
    Index first;

    __device__ void read(const Tensors &tensors, const Groups &groups, const Share &share, Index from) {
        first = from;
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            x[i] = dy[i] = other[i] = make_uint4(0, 0, 0, 0);
            places[i] = advance(share.origin, groups.reduced, has(share, i) ? first + i * LANES : first);
            if (is_swept(AT_X)) x[i] = load_packed<RUN>(tensors.x + places[i].at[AT_X]);
            if (is_swept(AT_DY)) dy[i] = load_packed<RUN>(tensors.dy + places[i].at[AT_DY]);
            if (is_swept(AT_OTHER)) other[i] = load_packed<RUN>(tensors.other + places[i].at[AT_OTHER]);
        }
    }

    __device__ bool has(const Share &share, int i) const { return i == 0 || first + i * LANES < share.end; }

    __device__ Member member(int i, int j) const {
        return {convert<Value>(element_of<X_TYPE>(x[i], j)),
                is_swept(AT_DY) ? convert<Value>(element_of<DY_TYPE>(dy[i], j)) : (Value)0,
                convert<Value>(element_of<OTHER_TYPE>(other[i], j)),
                LANES_ADJACENT ? 0 : j,
                LANES_ADJACENT ? (first + i * LANES) * RUN + j : first + i * LANES,
                places[i],
                i == 0 && (j == 0 || !LANES_ADJACENT)};
    }
};

// ---- Summing ----
//
// A Summer has a State, with an overload of merge(); empty(); and add(state, member).

struct TwoSums {
    Value first, second;
};

__device__ TwoSums merge(TwoSums a, TwoSums b) { return {a.first + b.first, a.second + b.second}; }

struct SumsTwo {
    typedef TwoSums State;
    static __device__ State empty() { return {0, 0}; }
};

// Every thread of the block calls this, and each gets its team's states.
template <typename State> __device__ void merge_lanes(State (&lanes)[SLOTS][THREADS], State (&totals)[SLOTS]) {
    constexpr int LANE_STRIDE = LANES_ADJACENT ? 1 : TEAMS;
    int self = (int)threadIdx.x;
    __shared_barrier();
#pragma unroll 1
    for (int active = LANES / 2; active > 0; active /= 2) {
#pragma unroll
        for (int slot = 0; slot < SLOTS; slot++)
            if (own_lane() < active)
                lanes[slot][self] = merge(lanes[slot][self], lanes[slot][self + active * LANE_STRIDE]);
        __shared_barrier();
    }
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) totals[slot] = lanes[slot][self - own_lane() * LANE_STRIDE];
    __shared_barrier();
}

// A whole batch has no branch, behind which a compiler would put off one of its reads.
template <bool IS_WHOLE, typename Summer, typename State>
__device__ void add_batch(const Summer &summer, const Share &share, const Batch &batch, State (&totals)[SLOTS]) {
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
        if (!IS_WHOLE && !batch.has(share, i)) continue;
#pragma unroll
        for (int j = 0; j < RUN; j++) summer.add(totals[LANES_ADJACENT ? 0 : j], batch.member(i, j));
    }
}

// A thread starts afresh after each stretch, so that no sum grows long enough to lose its terms.
template <typename Summer, typename State>
__device__ void sum_members(const Summer &summer, const Tensors &tensors, const Groups &groups, const Share &share,
                            State (&totals)[SLOTS]) {
    constexpr int STRETCH_ROUNDS = 64;
    __shared__ State lanes[SLOTS][THREADS];
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) lanes[slot][threadIdx.x] = Summer::empty();
#pragma unroll 1
    for (Index first = share.first; first < share.end;) {
#pragma unroll
        for (int slot = 0; slot < SLOTS; slot++) totals[slot] = Summer::empty();
#pragma unroll 1
        for (int round = 0; round < STRETCH_ROUNDS && first < share.end; round++, first += share.step) {
            Batch batch;
            batch.read(tensors, groups, share, first);
            if (batch.has(share, IN_FLIGHT - 1))
                add_batch<true>(summer, share, batch, totals);
            else
                add_batch<false>(summer, share, batch, totals);
        }
#pragma unroll
        for (int slot = 0; slot < SLOTS; slot++)
            lanes[slot][threadIdx.x] = merge(lanes[slot][threadIdx.x], totals[slot]);
    }
    merge_lanes(lanes, totals);
}

// The stage's share of the summing. But for PARTS, the team has one group, and gets its total.
template <typename Summer, typename State>
__device__ void sum_groups(const Summer &summer, const Tensors &tensors, const Groups &groups, const Share &share,
                           State *parts, State (&totals)[SLOTS]) {
    if constexpr (STAGE == FINISH) {
        __shared__ State lanes[1][THREADS];
        State own = Summer::empty();
#pragma unroll 4
        for (Index split = own_lane(); split < groups.splits; split += LANES)
            own = merge(own, parts[share.group * groups.splits + split]);
        lanes[0][threadIdx.x] = own;
        merge_lanes(lanes, totals);
    } else {
        sum_members(summer, tensors, groups, share, totals);
    }
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
        if (STAGE == PARTS && share.leads) parts[(share.group + slot) * groups.splits + share.split] = totals[slot];
}

// ---- Writing ----

struct Results {
    Value y, second;
};

// A Writer has results_of(member). This goes backwards, because what was summed last may still be in the cache.
template <typename Writer>
__device__ void write_members(const Writer &writer, const Tensors &tensors, const Groups &groups, const Share &share) {
    if (share.first >= share.end) return;
#pragma unroll 1
    for (Index first = share.first + (share.end - 1 - share.first) / share.step * share.step; first >= 0;
         first -= share.step) {
        Batch batch;
        batch.read(tensors, groups, share, first);
#pragma unroll
        for (int i = 0; i < IN_FLIGHT; i++) {
            Value y[RUN], second[RUN];
#pragma unroll
            for (int j = 0; j < RUN; j++) {
                Results results = writer.results_of(batch.member(i, j));
                y[j] = results.y, second[j] = results.second;
            }
            if (!batch.has(share, i)) continue;
            store_run(tensors.y + batch.places[i].at[AT_Y], y);
            if (is_swept(AT_SECOND)) store_run(tensors.second + batch.places[i].at[AT_SECOND], second);
        }
    }
}
