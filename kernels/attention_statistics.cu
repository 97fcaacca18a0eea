// What attention's gradient needs of each row, and the sinks' gradient, which follows from that.
//
// A row's statistics are its negated log-sum-exp, in the unit that its exponents have, and D, the sum of dy y. They lie
// as [batch, key head, row], with the rows as in attention/problem.cuh.
//
//   Y_TYPE, DY_TYPE, RUN
//
// Example: row_statistics, Y_TYPE=half, DY_TYPE=half, RUN=8
#include "kernels/attention/problem.cuh"
#include "kernels/common/elements.cuh"

constexpr int ROW_LANES = 8;

struct Layout {
    Strides dy;
    Divisor pitch, key_heads;
    Index count, sinks_gradient_stride;
    float unit;
};

// It also clears the counts of tickets for the launches that follow.
__global__ void __launch_bounds__(THREADS)
    row_statistics(float2 *statistics, uint4 *tickets, const Y_TYPE *__restrict__ y, const DY_TYPE *__restrict__ dy,
                   const float *__restrict__ log_sum_exp, const int *__restrict__ query_lengths, Problem problem,
                   Layout layout) {
    __block_keeps_together();
    Index number = (Index)blockIdx.x * (THREADS / ROW_LANES) + (Index)(threadIdx.x / ROW_LANES);
    int lane = (int)(threadIdx.x % ROW_LANES);
    if (number == 0 && lane == 0) *tickets = make_uint4(0, 0, 0, 0);
    Work work;
    work.batch = number;
    Index in_head = peel(work.batch, layout.pitch);
    work.key_head = peel(work.batch, layout.key_heads);
    Row row = row_at(problem, work, in_head);

    float sum = 0, logarithm = -INFINITY;
    if (number < layout.count && row.query < length_at(problem.has_query_lengths, query_lengths,
                                                       work.batch * problem.query_length_stride, problem.queries)) {
        logarithm = log_sum_exp[offset_of(problem.log_sum_exp, work, row)];
#pragma unroll 2
        for (Index column = lane * RUN; column < problem.value_width; column += ROW_LANES * RUN) {
            float outputs[RUN], gradients[RUN];
            load_run(y + (offset_of(problem.y, work, row) + column * problem.y.width), outputs);
            load_run(dy + (offset_of(layout.dy, work, row) + column * layout.dy.width), gradients);
#pragma unroll
            for (int i = 0; i < RUN; i++) sum += outputs[i] * gradients[i];
        }
    }
#pragma unroll
    for (int apart = 1; apart < ROW_LANES; apart *= 2) sum += __shfl_xor_sync(~0u, sum, apart);
    if (number < layout.count && lane == 0)
        statistics[number] = make_float2(logarithm == -INFINITY ? 0 : -logarithm * layout.unit, sum);
}

// A block for each head. A sink is a key whose value is zero, so its dS is -P D.
__global__ void __launch_bounds__(THREADS) sum_sinks(float *sinks_gradient, const float2 *__restrict__ statistics,
                                                     const float *__restrict__ sinks, Problem problem, Layout layout) {
    __shared__ float sums[THREADS];
    Index head = (Index)blockIdx.x, key_head = head, in_group = peel(key_head, problem.group);
    float sink = sinks[head * problem.sink_stride], sum = 0;
    for (Index i = (Index)threadIdx.x; i < problem.batches * problem.queries; i += THREADS) {
        Index first = (i / problem.queries * problem.key_heads + key_head) * layout.pitch.value;
        float2 row = statistics[first + i % problem.queries * problem.group.value + in_group];
        if (row.y != 0) sum -= expf(sink + row.x / layout.unit) * row.y;
    }
    sums[threadIdx.x] = sum;
    for (int apart = THREADS / 2; apart > 0; apart /= 2) {
        __shared_barrier();
        if ((int)threadIdx.x < apart) sums[threadIdx.x] += sums[threadIdx.x + apart];
    }
    if (threadIdx.x == 0) sinks_gradient[head * layout.sinks_gradient_stride] = sums[0];
}
