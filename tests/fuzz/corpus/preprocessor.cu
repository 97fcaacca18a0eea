#include <stdint.h>
#define JOIN(a, b) a##b
#define TEXT(x) #x
#define FIRST(a, ...) a __VA_OPT__(+1)
#if defined(JOIN) && (3 << 2) % 5 > 1u
#define N 4
#elif __has_include("absent.h")
#error no
#endif
extern "C" __global__ void k(int *__restrict__ out) {
#pragma unroll
    for (int JOIN(i, 2) = 0; i2 < N; i2++) out[i2] = FIRST(__LINE__, 2) + '\n';
    printf("%s %d\n", TEXT(a + b), *out);
    assert(out[0] > 0);
}
int main() { k<<<1, 1>>>(0); }
