// The order of keys. A key moves as its bits, and is compared by its code: an unsigned number that rises in the order
// that is asked for. Both zeros have one code, and so have all NaNs.
//
//   KEY_TYPE    the unsigned type of a key's size
//   FLOAT_KEYS  they are floating-point
#pragma once

typedef KEY_TYPE Key;
typedef std::conditional<sizeof(Key) == 8, unsigned long long, unsigned>::type Code;

constexpr int KEY_BITS = 8 * (int)sizeof(Key);
constexpr Code SIGN_BIT = (Code)1 << (KEY_BITS - 1), LAST_CODE = SIGN_BIT - 1 + SIGN_BIT;

// What varies at run time, so that types of one size share a kernel.
struct Order {
    int is_signed, fraction_bits, is_descending, has_nan_first;
};

__device__ Code infinity_of(const Order &order) { return (SIGN_BIT - 1) >> order.fraction_bits << order.fraction_bits; }

__device__ Code code_of(Code key, const Order &order) {
    if constexpr (FLOAT_KEYS) {
        Code magnitude = key & (SIGN_BIT - 1), zero = order.has_nan_first ? LAST_CODE - infinity_of(order) : SIGN_BIT;
        bool is_early = ((key ^ (order.is_descending ? SIGN_BIT : 0)) & SIGN_BIT) != 0;
        Code code = is_early ? zero - magnitude : zero + magnitude;
        return magnitude <= infinity_of(order) ? code : order.has_nan_first ? 0 : LAST_CODE;
    } else {
        return key ^ ((order.is_signed ? SIGN_BIT : 0) ^ (order.is_descending ? LAST_CODE : 0));
    }
}

// One whose code is LAST_CODE.
__device__ Code last_key(const Order &order) {
    if (!FLOAT_KEYS) return code_of(LAST_CODE, order);
    return !order.has_nan_first ? LAST_CODE : infinity_of(order) | (order.is_descending ? SIGN_BIT : 0);
}

// How many keys of a sorted row come before this code or, with `takes_equal`, not after it.
__device__ Index count_before(const Key *row, Index step, Index length, Code code, bool takes_equal,
                              const Order &order) {
    Index low = 0;
    while (length > 0) {
        Index half_length = length / 2;
        Code middle = code_of(row[(low + half_length) * step], order);
        bool is_before = middle < code || (takes_equal && middle == code);
        if (is_before) low += half_length + 1;
        length = is_before ? length - half_length - 1 : half_length;
    }
    return low;
}
