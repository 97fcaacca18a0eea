// C's meaning, where OpenCL C or SPIR-V would have another.
#include "expect.cuh"

TEST(integers) {
    int minus_seven = zero - 7, three = zero + 3;
    EXPECT(minus_seven / three == -2 && minus_seven % three == -1 && -minus_seven % -three == 1);
    EXPECT((long long)minus_seven % three == -1 && minus_seven >> 1 == -4);
    EXPECT(!(minus_seven < 1u) && minus_seven < 1ll && (unsigned)minus_seven + 7u == 0);
    EXPECT((unsigned long long)minus_seven == 0xfffffffffffffff9ull &&
           (long long)(unsigned)minus_seven == 0xfffffff9ll);

    unsigned char byte = 250 + zero;
    signed char tiny = 127 + zero;
    short small = zero - 2;
    EXPECT(byte + byte == 500 && ~byte == -251 && (byte += 10) == 4 && ++tiny == -128);
    EXPECT((unsigned short)small == 65534 && (unsigned long long)small == ~1ull && (char)(zero + 200) == -56);
    EXPECT(small < 1 && tiny < -5 && small > -300 && byte < 300 && three < 20ll && three > -20ll);
    EXPECT(sizeof(long long) == 8 && sizeof(size_t) == 8 && (1ll + zero) << 40 == 1099511627776ll);

    bool truth = zero + 256;
    EXPECT(truth + truth == 2 && (truth & 2) == 0 && -truth == -1 && (bool)(0.5f + zero));
    EXPECT(0x7fffffff + zero == INT32_MAX && INT32_MIN + zero < 0 && INT64_MIN + zero < 0 && '\n' == 10 && 010 == 8);
}

TEST(conversions) {
    float real = zero - 2.75f;
    EXPECT((int)real == -2 && (unsigned)real == 0 && (long long)(real * 1e10f) == -27499999232ll);
    EXPECT((int)(real * 1e20f) == INT32_MIN && (unsigned)(real * -1e20f) == UINT32_MAX && (int)(NAN + real) == 0);
    EXPECT((float)(16777217 + zero) == 16777216.0f && (float)(UINT32_MAX - zero) == 4294967296.0f);
    int whole = 7;
    whole *= 1.5f + zero;
    EXPECT(whole == 10 && whole / 4 * 2.0f == 4.0f);

    float nan = __int_as_float(0x7fc00000 + zero);
    EXPECT(nan != nan && !(nan == nan) && !(nan < 1) && !(nan >= 1) && nan);
    EXPECT(__float_as_uint(-(float)zero) == 0x80000000 && 1 / (float)zero == INFINITY);

    float sum = 1e8f + zero, lost = 1.0f + zero;
    float grown = sum + lost, error = (grown - sum) - lost;
    EXPECT(error == -1.0f);

    half third = __float2half(1.0f / 3 + zero), two = __float2half(2.0f);
    EXPECT(__half_as_ushort(third) == 0x3555 && __half2float(third * two + third) == 1.0f && third < two);
    EXPECT(__bfloat16_as_ushort(__float2bfloat16(1.00390625f + zero)) == 0x3f80);
}

__device__ int count_call(int *calls, int result) {
    ++*calls;
    return result;
}

TEST(order_and_control) {
    int calls = 0, i = zero, values[4] = {};
    EXPECT(!(zero && count_call(&calls, 1)) && (!zero || count_call(&calls, 1)) && calls == 0);
    EXPECT((zero ? count_call(&calls, 1) : count_call(&calls, 2)) == 2 && calls == 1);
    values[i++] += 5;
    values[++i]--;
    scratch[count_call(&calls, 3)] += 4;
    EXPECT(i == 2 && values[0] == 5 && values[2] == -1 && calls == 2 && scratch[3] == 4);
    EXPECT((scratch[0] = scratch[1] = 9) == 9 && scratch[0]++ == 9 && scratch[0] == 10);

    int trace = 0;
    for (int k = zero, end = 6; k < end; k++) {
        switch (k) {
        case 0: trace += 1; // falls through
        case 1: trace += 10; break;
        default: trace += 100; break;
        case 3: continue;
        case 4:;
        }
        trace += 1000;
    }
    do trace++;
    while (zero);
    EXPECT(trace == 5222);

    switch ((1ll << 40) + zero) {
    case 0: trace = 0; break;
    case 1ll << 40: trace = 7;
    }
    if (int half_of = trace / 2)
        EXPECT(half_of == 3);
    else
        EXPECT(false);

    int shadowed = 1 + zero;
    {
        int outer = shadowed, shadowed = outer + 1;
        EXPECT(shadowed == 2);
    }
    int in = 1, out = 2, shared = 3, kernel = 4, local = 5, gl_Position = 6, vec4 = 7, a__b = 8, a_b = 9, main = 10;
    EXPECT(in + out + shared + kernel + local + gl_Position + vec4 + a__b + a_b + main + zero == 55);
}

struct Inner {
    char tag;
    bool flag;
    short counts[3];
};
struct Mixed {
    char first;
    long long wide;
    Inner inner[2];
    float3 three;
    float4 four;
};
typedef struct __align__(16) {
    float x;
}
Padded;

__device__ Inner make_inner(int seed) { return {(char)seed, true, {1, (short)-seed}}; }

TEST(structs) {
    static_assert(sizeof(Inner) == 8 && sizeof(Mixed) == 64 && sizeof(Padded) == 16, "C's layout");
    Mixed local = {1, 2 + zero, {make_inner(3), {4}}, {5, 6, 7}, {8, 9, 10, 11}};
    Mixed *stored = (Mixed *)scratch + 1;
    *stored = local;
    stored->inner[1 + zero].counts[2] = 77;
    EXPECT(scratch[18] == 2 && ((short *)stored)[10] == -3 && ((char *)stored)[17] == 1 && ((float *)stored)[13] == 9);

    Mixed back = *stored;
    EXPECT(back.inner[0].flag && !back.inner[1].flag && back.inner[1].counts[2] == 77 && back.three.z == 7);
    EXPECT(make_inner(zero + 9).counts[1] == -9 && (char *)((Padded *)scratch + 2) - (char *)scratch == 32);

    int elided[2][3] = {1, 2, 3, 4 + zero}, sized[] = {1, 2, 3};
    EXPECT(elided[1][0] == 4 && elided[1][2] == 0 && sizeof sized == 12);
}

__device__ int sum_of(const int *values, int count) {
    int sum = 0;
    for (const int *end = values + count; values != end;) sum += *values++;
    return sum;
}
__device__ int *larger(int *a, int *b) { return *a > *b ? a : b; }
__constant__ int primes[2][2] = {{2, 3}, {5, 7}};
__device__ const float halves[] = {0.5f, 0.25f};

TEST(pointers) {
    __shared__ int tile[2][2];
    int own[4] = {1, 2, 3, 4}, a = zero + 1, b = 2;
    for (int i = 0; i < 4; i++) scratch[i] = 10 * own[i], tile[i / 2][i % 2] = 100 * own[i];
    EXPECT(sum_of(own, 4) == 10 && sum_of(scratch + 1, 3) == 90 && sum_of(&tile[0][0], 4) == 1000);
    EXPECT(sum_of(primes[0], 4) == 17 && primes[1][zero] == 5 && halves[zero + 1] == 0.25f);

    *larger(&a, &b) = 9;
    EXPECT(a == 1 && b == 9 && larger(scratch, scratch + 2) - scratch == 2 && (scratch + 3)[zero - 2] == 20);

    int *maybe = nullptr, (*rows)[2] = tile;
    EXPECT(!maybe && scratch != NULL);
    if (!zero) maybe = tile[0];
    EXPECT(maybe && rows[1][1] == 400 && &rows[1][0] - maybe == 2 && maybe - 1u < maybe);
}

struct __align__(16) Packed {
    signed char small;
    bool flag;
    half pair[2];
    short middle;
    long long large;
    uchar2 bytes;
    float real;
};
struct __align__(8) Halves {
    __nv_bfloat16 at[4];
};

// Vulkan reads these in wide accesses, and takes them apart.
TEST(aligned_structs) {
    const unsigned words[] = {0x3c0001fe, 0xfffdc000, 5, 0xffffffff, 0x0000ff07, 0x40400000, 0x3f804000, 0xc080c040};
    for (int i = 0; i < 8; i++) scratch[8 + zero + i] = words[i];
    __threadfence();
    Packed packed = ((const Packed *)scratch)[1 + zero];
    EXPECT(packed.small == -2 && packed.flag && (float)packed.pair[0] == 1 && (float)packed.pair[1] == -2);
    EXPECT(packed.middle == -3 && packed.large == 5 - (1ll << 32));
    EXPECT(packed.bytes.x == 7 && packed.bytes.y == 255 && packed.real == 3);
    Halves halves = ((const Halves *)scratch)[7 + zero];
    EXPECT((float)halves.at[0] == 2 && (float)halves.at[1] == 1 && (float)halves.at[3] == -4);
}

TEST(reinterpreting) {
    float one = 1.0f + zero;
    __align__(16) float run[8] = {};
    ((float4 *)scratch)[1] = make_float4(1, 2, 3, 4);
    *(float4 *)&run[4] = reinterpret_cast<const float4 *>(scratch)[1 + zero];
    EXPECT(*(int *)&one == 0x3f800000 && run[6] == 3 && scratch[4] == 0x3f800000);

    float4 vector = make_float4(5, 6, 7, 8);
    unsigned long long wide = 0x0807060504030201ull + zero;
    ((unsigned char *)&wide)[5 + zero] = 0xff;
    EXPECT((&vector.x)[2 + zero] == 7 && ((short *)&wide)[1] == 0x0403 && wide == 0x0807ff0504030201ull);
    unsigned copied;
    memcpy(&copied, &one, sizeof copied);
    EXPECT(copied == 0x3f800000);
}

TEST(intrinsics) {
    unsigned bits = 0x00f0f000u + zero;
    EXPECT(__popc(bits) == 8 && __clz(bits) == 8 && __clz(zero) == 32 && __ffs(bits) == 13 && __ffs(zero) == 0);
    EXPECT(__brev(bits) == 0x000f0f00u && __popcll(~0ull + zero) == 64 && __clzll(1ll + zero) == 63);
    EXPECT(__mul24(zero - 3, 0x1000005) == -15 && __umulhi(bits, 1u << 20) == 0xf0f && __mulhi(zero - 1, 5) == -1);
    EXPECT(__umul64hi(~0ull + zero, ~0ull) == ~1ull && __mul64hi(zero - 1ll, 5) == -1);
    EXPECT(__byte_perm(0x33221100 + zero, 0x77665544, 0x7250) == 0x77225500 &&
           __dp4a(0x01ff0203 + zero, 0x02020202, 1) == 11);
    EXPECT(min(zero - 1, 1u) == 1 && max(zero, -4) == 0 && abs(zero - 4) == 4 && fmaxf(NAN + zero, 2) == 2);
    __stcs(scratch, 6);
    EXPECT(__ldcs(scratch) == 6 && __ldg(scratch + 1) == 0 && __ldcg(scratch) == 6 && __saturatef(1.5f + zero) == 1);
    EXPECT(roundf(2.5f + zero) == 3 && rintf(2.5f + zero) == 2 && __float2int_rd(zero - 0.5f) == -1);
    assert(zero == 0);
}

TEST(doubles) {
    double third = (1.0 + zero) / 3;
    EXPECT(__double_as_longlong(third) == 0x3fd5555555555555ll && (float)third != third && sqrt(2.25 + zero) == 1.5);
    EXPECT(rint(1.5 + zero) == 2 && rint(zero - 2.5) == -2 && round(zero - 2.5) == -3 && floor(zero - 0.5) == -1);
    EXPECT((long long)(1e18 + zero) == 1000000000000000000ll && fmax(third, (double)NAN) == third &&
           trunc(zero - 1.5) == -1);
    EXPECT(__drcp_rn(4.0 + zero) == 0.25 && __double2uint_rd(3e9 + 0.75 + zero) == 3000000000u);
    EXPECT(__half_as_ushort(__double2half(1.00048828125 + 1e-12 + zero)) == 0x3c01);
}
