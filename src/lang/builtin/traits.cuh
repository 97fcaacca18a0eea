// From <type_traits>.
namespace std {
template <typename T, T VALUE> struct integral_constant {
    static constexpr T value = VALUE;
    typedef T value_type;
    typedef integral_constant type;
    constexpr operator T() const { return VALUE; }
    constexpr T operator()() const { return VALUE; }
};
template <bool VALUE> using bool_constant = integral_constant<bool, VALUE>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <bool, typename T = void> struct enable_if {};
template <typename T> struct enable_if<true, T> { typedef T type; };
template <bool IS_ENABLED, typename T = void> using enable_if_t = typename enable_if<IS_ENABLED, T>::type;
template <bool, typename A, typename B> struct conditional { typedef A type; };
template <typename A, typename B> struct conditional<false, A, B> { typedef B type; };
template <bool IS_A, typename A, typename B> using conditional_t = typename conditional<IS_A, A, B>::type;
template <typename A, typename B> struct is_same : false_type {};
template <typename T> struct is_same<T, T> : true_type {};
template <typename A, typename B> constexpr bool is_same_v = is_same<A, B>::value;

#define __GPUCORE_QUALIFIER(name, pattern)                                                                             \
    template <typename T> struct remove_##name { typedef T type; };                                                    \
    template <typename T> struct remove_##name<pattern> { typedef T type; };                                           \
    template <typename T> using remove_##name##_t = typename remove_##name<T>::type;                                   \
    template <typename T> struct is_##name : bool_constant<!is_same_v<T, remove_##name##_t<T>>> {};                    \
    template <typename T> constexpr bool is_##name##_v = is_##name<T>::value;
__GPUCORE_QUALIFIER(const, const T)
__GPUCORE_QUALIFIER(volatile, volatile T)
__GPUCORE_QUALIFIER(reference, T &)
template <typename T> using remove_cv_t = remove_const_t<remove_volatile_t<T>>;
template <typename T> struct remove_cv { typedef remove_cv_t<T> type; };
} // namespace std
