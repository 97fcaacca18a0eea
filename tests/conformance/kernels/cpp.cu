// Light C++ and templates, among host code that must be skipped.
#include "expect.cuh"
#include <iostream>
#include <vector>

class HostOnly {
  public:
    HostOnly() : values{1, 2} {}
    std::vector<int> values;
};
static void host_helper(std::vector<int> &values) { std::cout << values.size() << std::endl; }
__device__ int unreached(int n) { return n ? unreached(n - 1) : *new int(1); }

namespace outer {
namespace inner {
constexpr int SIZE = 4;
__device__ int twice(int x) { return 2 * x; }
} // namespace inner
enum class Colour : unsigned char { RED = 1, BLUE = RED + 4 };
} // namespace outer
namespace shortcut = outer::inner;

__host__ __device__ constexpr int log2_of(int n) { return n < 2 ? 0 : 1 + log2_of(n / 2); }
__device__ int which(int) { return 1; }
__device__ int which(float) { return 2; }
__device__ int which(const int *) { return 3; }
__device__ int which(int *) { return 4; }
__device__ int scaled(int x, int factor = shortcut::SIZE);
__device__ int scaled(int x, int factor) { return x * factor; }
__device__ float2 operator+(float2 a, float2 b) { return make_float2(a.x + b.x, a.y + b.y); }
__device__ void operator*=(float2 &a, float b) { a.x *= b, a.y *= b; }

TEST(names_and_overloads) {
    using namespace outer;
    using Index = unsigned short;
    static_assert(log2_of(64) == 6 && sizeof(Colour) == 1, "constants");
    int sized[log2_of(8)] = {};
    const int *fixed = sized;
    EXPECT(inner::twice(zero + 2) == 4 && static_cast<int>(Colour::BLUE) == 5 && scaled(zero + 2) == 8);
    EXPECT(which(Index(zero)) == 1 && which(1.0f) == 2 && which(fixed) == 3 && which(sized) == 4);
    auto pair = float2{1, 2} + make_float2(3, zero);
    pair *= 2;
    EXPECT(pair.x == 8 && pair.y == 4 && sizeof(decltype(pair)) == 8);
}

struct Registers {
    float rows[2][3];
    int count;
    __device__ float &at(int i) { return rows[i / 3][i % 3]; }
    __device__ int next() { return ++count; }
};
__device__ void add_to(int &target, const int &amount) { target += amount, target += amount; }
__device__ void fill(float (&row)[3], float first) {
    for (int i = 0; i < 3; i++) row[i] = first + i;
}
__device__ float total(const float row[3]) { return row[0] + row[1] + row[2]; }
__device__ void advance(int *&pointer) { pointer++; }

TEST(references) {
    __shared__ int cell;
    int x = 1 + zero, values[2] = {5, 6}, i = zero;
    cell = 1;
    add_to(x, x); // the second addition sees the first
    add_to(cell, 2);
    add_to(scratch[1], values[1]);
    int &chosen = values[i];
    i++;
    chosen = 50;
    EXPECT(x == 4 && cell == 5 && scratch[1] == 12 && values[0] == 50 && values[1] == 6);

    Registers registers = {};
    for (int row = zero; row < 2; row++) fill(registers.rows[row], 10 * row);
    registers.at(4 + zero) += 100;
    EXPECT(total(registers.rows[1]) == 133 && total(registers.rows[0]) == 3 && registers.next() == 1);

    int *cursor = scratch;
    advance(cursor);
    EXPECT(*cursor == 12);
}

struct Tally {
    int count;
    __device__ int next() { return ++count; }
};
__device__ int read_after_increment(const int &read, int &incremented) {
    incremented++;
    return read;
}
__device__ bool is_changeable(int &) { return true; }
__device__ bool is_changeable(const int &) { return false; }

struct Told {
    __device__ bool is_const() { return false; }
    __device__ bool is_const() const { return true; }
};

TEST(casts_make_copies) {
    Told told;
    const Told fixed = {};
    EXPECT(((const Told)told).is_const() && !Told(fixed).is_const() && (zero ? Told() : fixed).is_const());
    static_assert(sizeof(NULL) == sizeof(long), "");
    int x = zero;
    EXPECT(read_after_increment((int)x, x) == 0 && read_after_increment(+x, x) == 1);
    EXPECT(read_after_increment(true ? x : 0, x) == 2 && read_after_increment(int{x}, x) == 3);
    EXPECT(read_after_increment(x, x) == 5 && is_changeable(x) && !is_changeable((int)x));
    Tally tally = {zero};
    EXPECT(Tally(tally).next() == 1 && tally.count == 0);
}

TEST(choices_name_objects) {
    Tally a = {1}, b = {10};
    EXPECT((zero ? a : b).next() == 11 && a.count == 1 && b.count == 11);
    const int &chosen = (zero ? b : a).count;
    decltype((a.count)) same = a.count;
    same = 7;
    EXPECT(chosen == 7 && is_changeable(zero ? scratch[0] : scratch[1]));
    EXPECT(read_after_increment(zero ? a.count : scratch[0], b.count) == 0);
}

struct Complex {
    float real, imaginary;
    __device__ Complex() : imaginary(-1) { real = 9; }
    __device__ Complex(float imaginary, float real) : real{real}, imaginary(imaginary) {}
    __device__ Complex operator*(const Complex &other) const {
        return Complex(real * other.imaginary + imaginary * other.real,
                       real * other.real - imaginary * other.imaginary);
    }
};
template <typename T> struct DynamicShared {
    __device__ operator T *() {
        extern __shared__ int words[];
        return (T *)words;
    }
};
template <int N> constexpr int SQUARE = N *N;
template <int (*transform)(int)> __device__ int applied(int x) { return transform(transform(x)); }

struct Unusual {
    int value;
    __device__ int operator&() const { return -value; }
    __device__ int operator,(int more) const { return value + more; }
};

TEST(operators_with_a_default_meaning) {
    Unusual unusual = {5 + zero};
    EXPECT(&unusual == -5 && (unusual, 2) == 7);
}

TEST(enumerators_share_a_type) {
    enum Unsigned { ONE = 1, TOP_BIT = 0x80000000 };
    enum Wide { MINUS_ONE = -1, ALL_BITS = 0xffffffff };
    EXPECT(ONE - 2 + zero > 0 && sizeof(Unsigned) == 4 && sizeof(Wide) == 8 && MINUS_ONE + zero != ALL_BITS);
}

TEST(constructors) {
    Complex plain, given(2, 1 + zero), braced{1, 0};
    Complex product = given * braced;
    EXPECT(plain.real == 9 && plain.imaginary == -1 && product.real == -2 && product.imaginary == 1);
    dim3 extents(4, 2 + zero), copied = blockDim;
    EXPECT(extents.y == 2 && extents.z == 1 && copied.x == 1);
    float *shared = DynamicShared<float>();
    shared[1] = SQUARE<3>;
    EXPECT(shared[1 + zero] == 9 && applied<shortcut::twice>(zero + 3) == 12);
}

struct Settings {
    int plain, size = 4;
    float scale{0.5f};
    Complex numbers[2];
};
struct Counted {
    int given, count = 3;
    Complex number;
    __device__ Counted(int given) : given(given) {}
    friend struct Settings;
    friend bool operator==(const Counted &a, const Counted &b) { return a.given == b.given; }
};

TEST(default_members) {
    Settings untouched, partly = {1, 2 + zero}, several[2];
    EXPECT(untouched.size == 4 and untouched.scale == 0.5f and untouched.numbers[1 + zero].real == 9);
    EXPECT(partly.size == 2 and partly.scale == 0.5f and several[1 + zero].size == 4 and not Settings{}.plain);
    Counted counted(zero + 8);
    EXPECT(counted.given == 8 and counted.count == 3 and counted.number.imaginary == -1);
}

__constant__ unsigned char DIGITS[] = "01\0\xff"
                                      "a";

TEST(strings_fill_arrays) {
    char padded[8] = "a\n";
    EXPECT(sizeof DIGITS == 6 && DIGITS[1 + zero] == '1' && DIGITS[3 + zero] == 255 && DIGITS[4 + zero] == 'a');
    EXPECT(padded[1 + zero] == 10 && padded[7 + zero] == 0);
}

template <typename T, int N> __device__ T last_of(const T (&values)[N]) { return values[N - 1]; }
template <typename T> __device__ int kind_of(T) { return 0; }
template <> __device__ int kind_of<float>(float) { return 1; }
template <typename T> __device__ int kind_of(T *) { return 2; }
template <int N> __device__ int factorial() {
    if constexpr (N == 0)
        return 1;
    else
        return N * factorial<N - 1>();
}
template <typename T, int N = 2> struct Pack {
    static constexpr int size = N;
    T items[N];
    __device__ T operator[](int i) const { return items[i]; }
};
template <typename T, int N> __device__ T first_of(const Pack<T, N> &pack) { return pack[0] * N; }

template <int SIZE, typename T> __global__ void templates(Report *report, int *scratch, int zero) {
    T values[SIZE] = {1, 2, (T)(zero + 3)};
    Pack<Pack<T>, (SIZE > 2)> nested = {{{{7, 8}}}};
    EXPECT(last_of(values) == 3 && factorial<SIZE + 2>() == 120 && first_of(nested[0]) == 14 && Pack<T>::size == 2);
    EXPECT(kind_of(zero) == 0 && kind_of(values[0]) == 1 && kind_of(scratch) == 2);
}

int launch_from_the_host() {
    std::vector<int> values(3);
    host_helper(values);
    templates<3, float><<<1, 1>>>(nullptr, nullptr, 0);
    return [] { return 0; }();
}

struct Ledger {
    char tag;
    long long entries[2][65];
    int total;
};
__device__ Ledger posted(Ledger ledger, int at, int amount) {
    ledger.entries[1][at] += amount;
    ledger.total += amount;
    return ledger;
}

// SPIR-V moves a struct of this size by loops, and passes it by a pointer.
TEST(large_structs_are_values) {
    Ledger *stored = (Ledger *)scratch, first = stored[zero], second = {'s'};
    first.tag = 'f';
    stored[1] = posted(posted(first, 64, 5), zero, -2);
    EXPECT(first.total == 0 && first.entries[1][64] == 0);
    EXPECT(stored[1].tag == 'f' && stored[1].total == 3 && stored[1].entries[1][64] == 5);
    EXPECT(posted(zero ? first : second, 7, 9).entries[1][7 + zero] == 9 && second.entries[1][7] == 0);
    first = second = stored[1];
    EXPECT(first.entries[1][zero] == -2 && second.tag == 'f');
}
