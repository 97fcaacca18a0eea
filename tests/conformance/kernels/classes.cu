// Inheritance, specialisation, and structs that hold pointers: what a library of tiles is made of.
#include "expect.cuh"
#include <limits>
#include <type_traits>

template <typename T, int N> struct Kind { static constexpr int value = 0; };
template <typename T> struct Kind<T, 1> { static constexpr int value = 1; };
template <typename T, int N> struct Kind<T *, N> { static constexpr int value = 2; };
template <typename T> struct Kind<T *, 1> { static constexpr int value = 3; };
template <typename T> struct Kind<const T *, 1> { static constexpr int value = 4; };
template <> struct Kind<int *, 1> { static constexpr int value = 5; };
template <typename T, int N> struct Kind<Kind<T, N>, N> { static constexpr int value = 6; };
template <typename T, int M> struct Kind<T[M], 0> { static constexpr int value = 10 * M; };

template <typename T, int N = 2> struct Declared;
template <typename T> struct Declared<T> { static constexpr int value = sizeof(T); };

struct Tagged {
    typedef void Tag;
};
template <typename T, typename = void> struct HasTag : std::false_type {};
template <typename T> struct HasTag<T, typename T::Tag> : std::true_type {};
template <typename T> __device__ std::enable_if_t<sizeof(T) == 4, int> by_size(T) { return 1; }
template <typename T> __device__ std::enable_if_t<sizeof(T) != 4, int> by_size(T) { return 2; }

namespace library {
template <typename T> __device__ int function() { return 1; }
template <typename T> struct Trait { static constexpr int value = 1; };
template <typename T> constexpr int CONSTANT = 1;
} // namespace library
template <> __device__ int library::function<float>() { return 2; }
template <> struct library::Trait<float> { static constexpr int value = 2; };
template <> constexpr int library::CONSTANT<float> = 2;

namespace library {
inline namespace current {
template <typename T> __device__ int versioned() { return 1; }
} // namespace current
} // namespace library
template <> __device__ int library::current::versioned<float>() { return 2; }
template <> struct std::numeric_limits<Tagged> { static constexpr int digits = 3; };

template <typename T> struct Members {
    int made;
    static const int outside;
    __device__ Members();
    __device__ int plain() { return 1; }
    __device__ static int size();
    template <typename U> __device__ int of(U) { return 1; }
};
typedef Members<short> Shorts;
template <typename T> __device__ Members<T>::Members() : made(7) {}
template <typename T> __device__ int Members<T>::size() { return sizeof(T); }
template <typename T> const int Members<T>::outside = 1;
template <> const int Members<float>::outside = 2;
template <> __device__ int Members<float>::plain() { return 2; }
template <> __device__ int Shorts::plain() { return 3; }
template <typename T> using Alias = Members<T>;
template <> __device__ int Alias<long>::plain() { return 4; }
template <> template <> __device__ int Members<float>::of(char) { return 2; }
template <> template <typename U> __device__ int Members<short>::of(U) { return 3; }

template <typename T> __device__ int specialised_early(T) { return 1; }
template <> __device__ int specialised_early(int *) { return 2; }
template <typename T> __device__ int specialised_early(T *) { return 3; }
template <typename T, int N = 1> __device__ int with_default(T) { return N; }
template <> __device__ int with_default(int) { return 9; }

TEST(specialisations) {
    EXPECT(Kind<int, 0>::value == 0 && Kind<int, 1>::value == 1 && Kind<int *, 0>::value == 2);
    EXPECT(Kind<char *, 1>::value == 3 && Kind<const char *, 1>::value == 4 && Kind<int *, 1>::value == 5);
    EXPECT(Kind<Kind<int, 2>, 2>::value == 6 && Kind<Kind<int, 2>, 3>::value == 0 && Kind<int[3], 0>::value == 30);
    EXPECT(Declared<short>::value == 2 && HasTag<Tagged>::value && !HasTag<int>::value && by_size(1) == 1 &&
           by_size('a') == 2);
    EXPECT(library::function<int>() == 1 && library::Trait<int>::value == 1 && library::CONSTANT<int> == 1);
    EXPECT(library::function<float>() == 2 && library::Trait<float>::value == 2 && library::CONSTANT<float> == 2);

    Members<int> ints;
    Members<float> floats;
    Shorts shorts;
    EXPECT(ints.plain() == 1 && floats.plain() == 2 && shorts.plain() == 3 && ints.made == 7 && Shorts::size() == 2);
    EXPECT(ints.of('a') == 1 && floats.of('a') == 2 && floats.of(1) == 1 && shorts.of(1) == 3);
    EXPECT(Members<long>().plain() == 4 && library::versioned<float>() == 2 &&
           std::numeric_limits<Tagged>::digits == 3);
    EXPECT(decltype(ints)::outside == 1 && Members<float>::outside == 2);
    EXPECT(specialised_early(scratch) == 3 && specialised_early<int *>(scratch) == 2);
    EXPECT(with_default(zero) == 9 && with_default<int, 2>(zero) == 2);
}

struct Point {
    typedef short Index;
    static constexpr int RANK = 3;
    int x;
    __device__ int get() const { return x; }
    __device__ int hidden(int) const { return 1; }
    __device__ int used(int) const { return 1; }
};
struct Pair : Point {
    using Point::used;
    int y;
    __device__ int sum() const { return get() + y + Index(RANK); }
    __device__ int hidden(double) const { return 2; }
    __device__ int used(double) const { return 2; }
};
struct Triple : public Pair {
    int z;
};
__device__ int nearest(const Point &) { return 1; }
__device__ int nearest(const Pair &) { return 2; }
__device__ void reset(Point *point) { point->x = 50; }

__device__ int doubled() { return -1; }
template <typename T> struct Holder {
    T held;
    __device__ Holder(T held) : held(held) {}
    __device__ T doubled() const { return 2 * held; }
};
template <typename T> struct Successor : Holder<T> {
    __device__ Successor(T value) : Holder<T>(value + 1) {}
    __device__ Successor() : Successor(10) {}
    __device__ int both() const { return doubled() + this->doubled(); } // only the second looks into the base
};
struct Heir : Holder<int> {
    using Holder::Holder;
    int more[2] = {8, 9};
};
template <typename T> __device__ int size_held(const Holder<T> &) { return sizeof(T); }

template <typename Self> struct Stepper {
    __device__ int step_twice() { return static_cast<Self *>(this)->step() + static_cast<Self &>(*this).step(); }
};
struct Counter : Stepper<Counter> {
    int count;
    __device__ int step() { return count++; }
};

TEST(inheritance) {
    Triple triple = {{{1 + zero}, 2}, 3}, flat{4, 5, 6};
    EXPECT(triple.sum() == 6 && flat.y == 5 && nearest(triple) == 2 && sizeof(Triple) == 12 && Triple::RANK == 3);
    EXPECT(triple.hidden(1) == 2 && triple.Point::hidden(1) == 1 && triple.used(1) == 1 && triple.used(1.0f) == 2);
    reset(&triple);
    Point &part = flat, sliced = triple;
    part = sliced;
    EXPECT(flat.x == 50 && flat.y == 5 && static_cast<Triple &>(part).z == 6);
    Triple *in_memory = (Triple *)scratch;
    in_memory[1] = flat;
    Pair *pair = in_memory + 1;
    EXPECT(pair->sum() == 58 && scratch[5] == 6);

    Heir heir(3 + zero);
    EXPECT(Successor<int>(2 + zero).both() == 5 && Successor<int>().held == 11 && size_held(Successor<short>()) == 2);
    EXPECT(heir.doubled() == 6 && heir.more[1 + zero] == 9);
    Counter counter = {{}, 5 + zero};
    static_cast<Stepper<Counter> &>(counter) = Stepper<Counter>();
    EXPECT(counter.step_twice() == 11 && counter.count == 7 && sizeof(Counter) == 4 &&
           Counter{{}, 1}.step_twice() == 3);
}

template <typename T> struct View {
    T *data;
    __device__ T &operator[](int i) const { return data[i]; }
    __device__ View from(int i) const { return {data + i}; }
    __device__ void point_at(T *start) { data = start; }
};
struct Window : View<int> {
    int length;
    __device__ Window() : View{nullptr}, length(0) {}
    __device__ Window(int *start, int length) : View{start}, length(length) {}
};
struct Views {
    View<int> from, to[2];
    int &count;
};
template <typename Self> struct Summing {
    __device__ int sum() const {
        return static_cast<const Self *>(this)->at[0] + static_cast<const Self *>(this)->at[1];
    }
};
struct Summed : Summing<Summed> {
    const int *at;
};
__device__ int first_two(View<int> view) { return view[0] + view[1]; }
__device__ void increment(const View<int> &view) { view[0]++; }
__device__ void step(int *&pointer) { pointer++; }

TEST(pointers_in_structs) {
    __shared__ int shared[4];
    int own[4] = {1, 2, 3, 4};
    View<int> a = {shared}, b = {own}, c = {scratch};
    for (int i = zero; i < 4; i++) a[i] = 10 + i, c[i] = 20 + i;
    increment(a), increment(b), increment(c);
    EXPECT(first_two(a) == 22 && first_two(b) == 4 && first_two(c) == 42 && first_two(a.from(2)) == 25 &&
           b.from(3)[0] == 4);

    Views views = {a, {c, c.from(1)}, own[3]};
    views.to[1 + zero][0] = views.from[views.count - 1];
    views.count = 40;
    EXPECT(scratch[1] == 13 && own[3] == 40);

    View<int> zeroed = {}, unset;
    Window in_shared, in_own, made(own + 1, 2);
    EXPECT(!zeroed.data && in_shared.data == nullptr);
    zeroed = a, in_shared.point_at(shared + 2), in_own.point_at(own), unset.point_at(shared + 1);
    EXPECT(zeroed.data && zeroed[3] == 13 && in_shared[0] == 12 && in_own[2] == 3 && unset.data++ == shared + 1 &&
           unset[0] == 12);
    EXPECT(first_two(made) == 5 && Summed{{}, shared}.sum() == 22 && Summed{{}, own}.sum() == 4);

    View<int> several[2] = {a, a.from(2)}, *chosen = several + 1 + zero;
    int *rows[2] = {shared, shared + 2}, *cursor = shared, **indirect = &cursor;
    step(rows[zero]), step(cursor), *indirect += 2;
    EXPECT((*chosen)[1] == 13 && rows[zero] - shared == 1 && *rows[1 + zero] == 12 && *cursor == 13);
}

template <int N> struct Int {
    __device__ constexpr operator int() const { return N; }
};
template <typename T, int ROWS> struct Tile {
    typedef T Element;
    template <int OTHER> using Resized = Tile<T, OTHER>;
    template <typename U> struct Beside { U values[ROWS]; };
    static constexpr int rows = ROWS;
    T values[ROWS];
    template <int I> __device__ T at() const { return values[I]; }
    template <int I> __device__ static int scaled() { return I * ROWS; }
    template <typename Function> __device__ void map(Function function) {
        for (int i = 0; i < ROWS; i++) values[i] = function(values[i]);
    }
};
struct Twice {
    template <typename T> __device__ T operator()(T x) const { return 2 * x; }
};
template <typename T> __device__ int through_members(const T &tile) {
    typename T::template Beside<char> beside;
    return tile.template at<1>() + T::template scaled<5>() + T::template Resized<3>::rows + sizeof beside +
           typename T::Element(1);
}
template <int N> __device__ int bytes_of(Int<N> count) { return sizeof(int[count]); }

TEST(member_templates) {
    Tile<int, 2> tile = {{1, 2 + zero}};
    tile.map(Twice{});
    EXPECT(through_members(tile) == 20 && bytes_of(Int<2>()) == 8 && Int<2>() + 1 == 3);
}
