// A block is TEAMS teams of LANES threads, and a team merges its states into one.
//
// With LANES_ADJACENT a team's threads are neighbours, to read along a row. Otherwise the teams are, to read across
// many rows.
#pragma once
#include "kernels/reduce/operators.cuh"

constexpr int TEAMS = THREADS / LANES;

__device__ int own_team() { return (int)(LANES_ADJACENT ? threadIdx.x / LANES : threadIdx.x % TEAMS); }
__device__ int own_lane() { return (int)(LANES_ADJACENT ? threadIdx.x % LANES : threadIdx.x / TEAMS); }

__shared__ State lane_states[THREADS];

// Every thread of the block calls this, and each gets its team's state. The order of merging is fixed.
__device__ State merge_team(State state) {
    constexpr int LANE_STRIDE = LANES_ADJACENT ? 1 : TEAMS, FAN_IN = 4;
    if (LANES == 1) return state;
    int lane = own_lane(), self = (int)threadIdx.x;
    lane_states[self] = state;
    __shared_barrier();
#pragma unroll
    for (int active = LANES; active > 1; active /= FAN_IN) {
        int remaining = active >= FAN_IN ? active / FAN_IN : 1;
        if (lane < remaining) {
#pragma unroll
            for (int i = 1; i < FAN_IN; i++)
                if (i * remaining < active) state = merge(state, lane_states[self + i * remaining * LANE_STRIDE]);
            lane_states[self] = state;
        }
        __shared_barrier();
    }
    state = lane_states[self - lane * LANE_STRIDE];
    __shared_barrier();
    return state;
}

__shared__ int team_votes[TEAMS];

// Every thread of the block calls this once, and the threads of a team agree.
__device__ bool any_team(bool vote) {
    if (TEAMS == 1) return vote;
    if (own_lane() == 0) team_votes[own_team()] = vote;
    __shared_barrier();
    int votes = 0;
#pragma unroll
    for (int team = 0; team < TEAMS; team++) votes |= team_votes[team];
    return votes != 0;
}
