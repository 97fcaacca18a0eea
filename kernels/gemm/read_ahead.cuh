// For an engine that multiplies a stage in ROUNDS, each from factors in its registers: a round's factors are read
// during the round before. A stage's last round is put off until the next stage is open, so no read is waited for.
#pragma once

__device__ void open_stage(int stage, Sums &sums) { read_factors(stage, 0, sums.factors[0]); }

__device__ void multiply_stage(int stage, Sums &sums) {
#pragma unroll
    for (int round = 0; round < ROUNDS - 1; round++) {
        read_factors(stage, round + 1, sums.factors[(round + 1) % 2]);
        multiply_factors(sums.factors[round % 2], sums);
    }
    if (ROUNDS == 1) multiply_factors(sums.factors[0], sums);
}

__device__ void close_stage(Sums &sums) {
    if (ROUNDS > 1) multiply_factors(sums.factors[1], sums);
}
