// Random numbers. A seed, a stream and a position give a block of four words; docs/random.md says what becomes of them.

namespace gpucore {

// Philox4x32-10, of Salmon, Moraes, Dror and Shaw.
uint4 philox(uint4 counter, uint2 key) {
#pragma unroll
    for (int i = 0; i < 10; i++) {
        counter = make_uint4(__umulhi(counter.z, 0xcd9e8d57u) ^ counter.y ^ key.x, counter.z * 0xcd9e8d57u,
                             __umulhi(counter.x, 0xd2511f53u) ^ counter.w ^ key.y, counter.x * 0xd2511f53u);
        key = make_uint2(key.x + 0x9e3779b9u, key.y + 0xbb67ae85u);
    }
    return counter;
}

uint4 random_block(uint64_t seed, uint64_t position, uint64_t stream = 0) {
    return philox(make_uint4(position, position >> 32, stream, stream >> 32), make_uint2(seed, seed >> 32));
}

// ---- From words to numbers ----

uint __word(uint4 block, uint i) { return i < 2 ? (i == 0 ? block.x : block.y) : i == 2 ? block.z : block.w; }
uint64_t __long_word(uint4 block, uint i) { return (uint64_t)__word(block, 2 * i + 1) << 32 | __word(block, 2 * i); }

float __uniform(uint bits) { return (float)(bits >> 8) * 0x1p-24f; }
double __uniform(uint64_t bits) { return (double)(int64_t)(bits >> 11) * 0x1p-53; }

// The whole part of `range` times a fraction of 128 bits.
uint64_t __below(uint64_t range, uint64_t high, uint64_t low) {
    return __umul64hi(high, range) + (high * range > ~__umul64hi(low, range));
}

// The square root of -2 log(x), for x in (0, 1]. The quick logarithms are far out near 1, and the library's is slow.
float __radius(float x) {
    const float terms[] = {-0.287482007f, 0.307454864f,  -0.278418469f, 0.328386998f, -0.40032119f,
                           0.500151977f,  -0.666662127f, 0.999998803f,  -2.0f};
    int exponent = (__float_as_int(x) - 0x3f2aaaab) & (int)0xff800000; // leaves x between 2/3 and 4/3
    float fraction = __int_as_float(__float_as_int(x) - exponent) - 1.0f, sum = terms[0];
#pragma unroll
    for (int i = 1; i < 9; i++) sum = __multiply_add(sum, fraction, terms[i]);
    float square = __multiply_add(sum, fraction, __multiply_add((float)exponent, -1.38629436f * 0x1p-23f, 1e-30f));
    return square * rsqrtf(square);
}

// Box and Muller's transform. The angle lies within a quarter turn of 0, and its lowest bit is the radius's sign.
float2 __normals(uint size, uint angle) {
    const float sines[] = {1.5167853e-4f, -4.67415749e-3f, 7.96899269e-2f, -0.645963761f, 1.57079632f};
    const float cosines[] = {8.59689905e-4f, -2.08139663e-2f, 0.253653209f, -1.23369888f, 1.0f};
    float radius = __radius(__multiply_add((float)size, 0x1p-32f, 0x1p-33f));
    float quarters = (float)(int)angle * 0x1p-31f, square = quarters * quarters, sine = sines[0], cosine = cosines[0];
#pragma unroll
    for (int i = 1; i < 5; i++) {
        sine = __multiply_add(sine, square, sines[i]);
        cosine = __multiply_add(cosine, square, cosines[i]);
    }
    radius = __uint_as_float(__float_as_uint(radius) | angle << 31);
    return make_float2(radius * cosine, radius * (sine * quarters));
}

double2 __normals(uint64_t size, uint64_t angle) {
    double radius = sqrt(-2 * log(1 - __uniform(size))), half_turns = 2 * __uniform(angle);
    return make_double2(radius * cospi(half_turns), radius * sinpi(half_turns));
}

// ---- The element at `index` of a tensor that is filled from position 0 ----

uint random_bits(uint64_t seed, uint64_t index, uint64_t stream = 0) {
    return __word(random_block(seed, index / 4, stream), index % 4);
}

float random_uniform(uint64_t seed, uint64_t index, uint64_t stream = 0) {
    return __uniform(random_bits(seed, index, stream));
}

float random_normal(uint64_t seed, uint64_t index, uint64_t stream = 0) {
    uint4 block = random_block(seed, index / 4, stream);
    float2 pair = __normals(__word(block, index & 2), __word(block, index % 4 | 1));
    return index % 2 ? pair.y : pair.x;
}

int64_t random_integer(int64_t low, int64_t high, uint64_t seed, uint64_t index, uint64_t stream = 0) {
    uint64_t range = (uint64_t)high - low;
    bool is_long = range > 1ull << 32;
    uint4 block = random_block(seed, is_long ? index : index / 2, stream);
    return low + __below(range, __long_word(block, is_long ? 0 : index % 2), is_long ? __long_word(block, 1) : 0);
}

// ---- A thread's own sequence, which uses every word of each block ----

struct Generator {
    uint64_t seed, stream, position;
    uint4 __block = {};
    uint __used = 4;
    float __spare_normal = 0;
    bool __has_spare = false;

    Generator(uint64_t seed, uint64_t stream, uint64_t position = 0) : seed(seed), stream(stream), position(position) {}

    uint bits() {
        if (__used == 4) __block = random_block(seed, position++, stream), __used = 0;
        return __word(__block, __used++);
    }

    uint64_t bits64() {
        uint low = bits();
        return (uint64_t)bits() << 32 | low;
    }

    float uniform() { return __uniform(bits()); }
    double uniform_double() { return __uniform(bits64()); }

    float normal() {
        __has_spare = !__has_spare;
        if (!__has_spare) return __spare_normal;
        uint size = bits();
        float2 pair = __normals(size, bits());
        __spare_normal = pair.y;
        return pair.x;
    }

    double normal_double() {
        uint64_t size = bits64();
        return __normals(size, bits64()).x;
    }

    int64_t integer(int64_t low, int64_t high) {
        uint64_t range = (uint64_t)high - low, fraction = bits64();
        return low + __below(range, fraction, range > 1ull << 32 ? bits64() : 0);
    }
};

} // namespace gpucore
