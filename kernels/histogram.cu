// How many elements of x fall in each bin. A block counts its share in shared memory if the bins fit there.
//
//   X_TYPE, AXES
//   BINNING      BY_INDEX: an element is its bin's number. EVENLY: the bins divide a range, in arithmetic of REAL_TYPE.
//                BY_EDGES: they lie between sorted edges, and X_TYPE is KEY_TYPE (indexing/order.cuh)
//   SHARED_BINS  0 if they don't fit
//
// Example: count_bins, X_TYPE=half, AXES=1, BINNING=1, REAL_TYPE=float, SHARED_BINS=4096, KEY_TYPE=ushort, FLOAT_KEYS=1
#include "kernels/indexing/rows.cuh"

#include "kernels/indexing/casts.cuh"
#include "kernels/indexing/indices.cuh"
#include "kernels/indexing/order.cuh"

typedef X_TYPE X;
typedef REAL_TYPE Real;
enum { BY_INDEX, EVENLY, BY_EDGES };
constexpr int READS_IN_FLIGHT = 8;

struct Problem {
    Index length, bins;
    Index count_step; // in 32-bit words
    int rounds;       // of READS_IN_FLIGHT elements, for one thread
    Real low, high, width, bins_per_unit;
    Index edge_step;
    Order order;
    JointAxis axes[AXES];
};

__device__ float unfused_product(float a, float b) { return __fmul_rn(a, b); }
__device__ double unfused_product(double a, double b) { return __dmul_rn(a, b); }

// As in NumPy, an edge is rounded to the precision of x, or of F32 if that has less.
template <typename Wide> __device__ Wide even_edge(const Problem &problem, Index bin) {
    return (Wide)(bin == problem.bins ? problem.high : problem.low + unfused_product((Real)bin, problem.width));
}

// -1 for none. The last bin has both its edges.
__device__ Index bin_of(X element, const Key *edges, const Problem &problem) {
    if constexpr (BINNING == BY_INDEX) {
        return place_of(element, problem.bins, false);
    } else if constexpr (BINNING == BY_EDGES) {
        Code code = code_of(element, problem.order);
        if (code > code_of(edges[problem.bins * problem.edge_step], problem.order)) return -1;
        return count_before(edges, problem.edge_step, problem.bins, code, true, problem.order) - 1;
    } else {
        typedef typename std::conditional<is_integer<X>(), Real, decltype(widen(element))>::type Wide;
        Wide value = convert<Wide>(element);
        if (is_nan(value) || value < even_edge<Wide>(problem, 0) || value > even_edge<Wide>(problem, problem.bins))
            return -1;
        Index bin = max(min((Index)(((Real)value - problem.low) * problem.bins_per_unit), problem.bins - 1), (Index)0);
        if (value < even_edge<Wide>(problem, bin)) return bin - 1;
        return bin + 1 < problem.bins && value >= even_edge<Wide>(problem, bin + 1) ? bin + 1 : bin;
    }
}

// A count of 64 bits needs no 64-bit atomics: whoever makes its lower word wrap around carries the one.
__device__ void add_count(unsigned *counts, const Problem &problem, Index bin, unsigned amount) {
    unsigned *words = counts + bin * problem.count_step;
    if (!WIDE)
        atomicAdd(words, amount);
    else if (atomicAdd(words, amount) + amount < amount)
        atomicAdd(words + 1, 1u);
}

__global__ void __launch_bounds__(THREADS) count_bins(const X *x, const Key *edges, unsigned *counts, Problem problem) {
    __shared__ unsigned own_counts[larger(SHARED_BINS, 1)];
    int shared_bins = SHARED_BINS ? (int)problem.bins : 0;
    for (int bin = (int)threadIdx.x; bin < shared_bins; bin += THREADS) own_counts[bin] = 0;
    __shared_barrier();

    bool met_bad_index = false;
    Index first = (Index)blockIdx.x * problem.rounds * (READS_IN_FLIGHT * THREADS) + (Index)threadIdx.x;
    for (int round = 0; round < problem.rounds && first < problem.length; round++, first += READS_IN_FLIGHT * THREADS) {
        X elements[READS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < READS_IN_FLIGHT; i++)
            elements[i] = x[locate(problem.axes, min(first + i * THREADS, problem.length - 1)).of[0]];
#pragma unroll
        for (int i = 0; i < READS_IN_FLIGHT; i++) {
            Index bin = bin_of(elements[i], edges, problem);
            met_bad_index |= bin < 0;
            if (bin < 0 || first + i * THREADS >= problem.length) continue;
            if (SHARED_BINS)
                atomicAdd(&own_counts[bin], 1u);
            else
                add_count(counts, problem, bin, 1);
        }
    }
    __shared_barrier();

    for (int bin = (int)threadIdx.x; bin < shared_bins; bin += THREADS)
        if (own_counts[bin]) add_count(counts, problem, bin, own_counts[bin]);
    if constexpr (BINNING == BY_INDEX)
        if (met_bad_index) report_bad_index();
}
