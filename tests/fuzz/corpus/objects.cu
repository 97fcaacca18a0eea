struct Inner {
    int x = 1;
    friend struct Outer;
    __device__ int next() { return ++x; }
    __device__ int operator,(int more) const { return x + more; }
};
struct Outer {
    Inner parts[2];
    float scale{0.5f};
};
enum Flags { LOW = -1, HIGH = 0x80000000 };
__device__ int read(const int &value) { return value; }

__global__ void k(volatile int *p, Outer outer, int n) {
    char text[] = "a\0" "b";
    Inner a, b = {n};
    const int &chosen = (n ? a : b).x;
    decltype((a.x)) same = a.x;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i and not same; j++) __syncthreads();
        p[i] += (n ? a : outer.parts[i]).next() + Inner(b).next();
    }
    for (int i = 0; i < n; i++) __syncthreads();
    *p = read((int)n) + chosen + text[n] + (a, 2) + HIGH;
}
