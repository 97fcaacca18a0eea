// Which function a call means, and which object a reference does.
#include "expect.cuh"
#include <type_traits>

#define IS(expression, ...) std::is_same<decltype(expression), __VA_ARGS__>::value

enum Day { MONDAY, TUESDAY, WEDNESDAY };
enum Small : short { SMALL };
enum Other { OTHER };
enum class Flags : unsigned char { LOW = 1, HIGH = 2 };
__device__ Day operator+(Day day, int count) { return Day((int(day) + count) % 3); }
__device__ Day &operator++(Day &day) { return day = day + 1; }
__device__ Flags operator|(Flags a, Flags b) { return Flags(int(a) | int(b) | 8); }
__device__ bool operator<(Flags a, Flags b) { return int(a) > int(b); }
__device__ int operator%(__half, float) { return 5; }

__device__ int type_of(Day) { return 1; }
__device__ int type_of(int) { return 2; }
__device__ int type_of(long) { return 3; }
__device__ int type_of(long long) { return 4; }
__device__ int type_of(char) { return 5; }
__device__ int type_of(signed char) { return 6; }
__device__ int type_of(short) { return 7; }
template <typename T> __device__ int special(T) { return 1; }
template <> __device__ int special(long long) { return 2; }
template <> __device__ int special(Day) { return 3; }

struct Record {
    int plain;
    const int fixed;
};

TEST(distinct_types) {
    Day day = Day(2 + zero);
    EXPECT(day + 2 == TUESDAY && 2 + day == 4 && ++day == MONDAY && int(Flags::LOW | Flags::HIGH) == 11);
    EXPECT(Flags::HIGH < Flags::LOW && __float2half(1) % 2.0f == 5);
    EXPECT(type_of(MONDAY) == 1 && type_of(OTHER) == 2 && type_of(SMALL) == 7 && type_of(+day) == 2);
    EXPECT(type_of(1L) == 3 && type_of(1LL) == 4 && type_of(1L + 1LL) == 4 && type_of(scratch - scratch) == 3);
    EXPECT(type_of('a') == 5 && type_of(int8_t(1)) == 6 && type_of(int64_t(1)) == 3 && type_of(char4().x) == 6);
    EXPECT(special(1L) == 1 && special(1LL) == 2 && special(day) == 3 && special(0) == 1);

    const int folded = 1, kept = zero;
    const Record record = {zero, 1};
    int changing = 0;
    EXPECT(IS(folded, const int) && IS(kept, const int) && IS((folded), const int &) && IS(+kept, int));
    EXPECT(IS(record.plain, int) && IS((record.plain), const int &) && IS(record.fixed, const int));
    EXPECT(IS(zero ? kept : changing, const int &) && IS(changing = 1, int &) && IS(changing++, int));
    EXPECT(IS(fmax(1.0f, 0), double) && IS(pow(1.0f, 2), double) && IS(fmax(1.0f, 0.0f), float) &&
           IS(ldexp(1.0f, 2), float));
}

struct Strict {
    int how;
    __device__ explicit Strict(int) : how(1) {}
    __device__ Strict(float) : how(2) {}
};
struct Truth {
    __device__ explicit operator bool() const { return true; }
    __device__ operator int() const { return 0; }
};
struct Wrapped {
    __device__ Wrapped(int) {}
};
struct Sum {
    __device__ int operator+(float) const { return 1; }
    friend __device__ int operator-(Sum, Sum) { return 3; }
    __device__ int qualified() { return 1; }
    __device__ int qualified() const { return 2; }
    __device__ int category() & { return 1; }
    __device__ int category() && { return 2; }
};
__device__ int operator+(Sum, int) { return 2; }
__device__ const Sum const_sum() { return {}; }
__device__ int pointer(bool) { return 1; }
__device__ int pointer(const void *) { return 2; }
__device__ int operator&(Day, Wrapped) { return 3; }
__device__ int null(int *) { return 1; }
__device__ int null(Wrapped) { return 2; }
__device__ int braced(Record) { return 1; }
__device__ int braced(int) { return 2; }
template <typename T> __device__ int tied(T) { return 1; }
__device__ int tied(const int &) { return 2; }
__device__ int(enclosed)(int) { return 1; }
__device__ int enclosed(float) { return 2; }

__device__ int found(float) { return 1; }
__device__ int beside(void *) { return 1; }
namespace near {
struct Thing {};
__device__ int found(int) { return 2; }
__device__ int beside(Thing *) { return 2; }
} // namespace near
namespace late {
__device__ int found(char) { return 3; }
} // namespace late
__device__ int before_directive() { return found('a'); }
using namespace late;

namespace near {
__device__ int later(Thing, long) { return 1; }
template <typename T> __device__ int call_later(T thing) { return 10 * later(Thing(), 1) + later(thing, 1); }
__device__ int later(Thing, int) { return 2; }
} // namespace near
const int size_in_parentheses(5);
namespace {
__device__ int unnamed(int) { return 1; }
} // namespace
__device__ int unnamed(long) { return 2; }

TEST(overloads) {
    Strict copied = zero, direct(zero);
    Truth truth;
    bool assigned = truth;
    EXPECT(copied.how == 2 && direct.how == 1 && Strict{zero}.how == 1 && !assigned && (truth ? 1 : 0) &&
           truth + 3 == 3);

    Sum sum;
    EXPECT(sum + 1.0f == 1 && sum + 1 == 2 && sum - sum == 3 && sum.category() == 1 && Sum().category() == 2);
    EXPECT(sum.qualified() == 1 && const_sum().qualified() == 2 && static_cast<const Sum &>(sum).qualified() == 2);
    EXPECT((zero ? sum : const_sum()).qualified() == 2 && (zero ? MONDAY : truth) == 0 && +scratch == scratch);
    EXPECT(call_later(near::Thing()) == 12 && size_in_parentheses == 5);
    const int folded = 0;
    EXPECT(pointer(scratch) == 2 && null(0) == 1 && null(folded) == 2 && tied(zero) == 2 && enclosed(1) == 1);
    EXPECT(braced({1, 2}) == 1 && braced({1}) == 2 && (TUESDAY & 1.0f) == 3);

    near::Thing thing;
    EXPECT(beside(&thing) == 2 && before_directive() == 1 && found('a') == 3);
    EXPECT(unnamed(1) == 1 && ::unnamed(1) == 2);
    using namespace near;
    EXPECT(found(1.0f) == 1 && found(1) == 2);
}

__device__ int read_after_store(const int &read, int &stored) {
    stored = 7;
    return read;
}
__device__ const int &same(const int &x) { return x; }
__device__ const int &element(const int *array, int i) { return array[i]; }
__device__ const int &larger(const int &a, const int &b) { return a < b ? b : a; }
__device__ int successor(const int &x) { return (&x)[1]; }
__device__ void store(int *to, const int &value) { *to = value; }

TEST(references_are_no_copies) {
    __shared__ int shared;
    const int folded = 2;
    int a, b = 2, array[3] = {4, 5, 6};
    EXPECT((a = 1, read_after_store(zero ? b : a, a)) == 7 && read_after_store(a = 3, a) == 7 &&
           read_after_store(++a, a) == 7);
    EXPECT((a = 1, read_after_store((b++, a), a)) == 7 && (a = 1, read_after_store(same(a), a)) == 7);
    EXPECT((shared = 1, read_after_store(zero ? a : shared, shared)) == 7 &&
           (a = 1, read_after_store(zero ? folded : a, a)) == 7);
    EXPECT(read_after_store(same(3), a) == 3 && successor(element(array, 1 + zero)) == 6 && &same(a) == &a);

    const int &returned = larger(array[0], array[2]), &assigned = (a = 4);
    array[2] = 9, a = 5, (zero ? a : b) = 33;
    EXPECT(returned == 9 && assigned == 5 && b == 33);
    store(scratch, larger(larger(shared, a), scratch[1])); // three kinds of memory, which only a copy can mix
    EXPECT(scratch[0] == 7);
    float real = 1.5f + zero;
    EXPECT((const int &)real == 1);
}

// Past its range, a float saturates in 32 bits and is then cut short. A half saturates in the type itself.
TEST(narrow_conversions) {
    float large = 300.0f + zero;
    EXPECT((signed char)300.0f == 44 && (signed char)large == 44 && (unsigned char)large == 44 &&
           (unsigned char)-large == 0);
    EXPECT((unsigned short)-large == 0 && (short)(large * 1e8f) == -1 && (unsigned char)-3.0f == 0);
    EXPECT((signed char)__float2half(large) == 127 && (unsigned char)__float2half(large) == 255 &&
           (signed char)__float2half(-large) == -128);
}
