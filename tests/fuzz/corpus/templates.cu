// entry k<float, 4>
namespace space {
template <typename T, int N = 2> struct Run {
    T items[N];
    static constexpr int length = N;
    __device__ T first() const { return items[0]; }
};
template <int N> constexpr int factorial() { return N * factorial<N - 1>(); }
template <> constexpr int factorial<0>() { return 1; }
template <typename T, int N> __device__ T sum(const T (&a)[N], T start = 0) {
    for (int i = 0; i < N; i++) start += a[i];
    return start;
}
} // namespace space
using namespace space;
template <typename T, int N> __global__ void k(T *out, Run<T, N> run) {
    static_assert(factorial<3>() == 6, "six");
    if constexpr (sizeof(T) == 4) *out = sum(run.items) + static_cast<T>(run.length) + run.first();
}
