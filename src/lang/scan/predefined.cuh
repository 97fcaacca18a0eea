// The macros that nvcc and the standard headers define on 64-bit Linux, with the same values and types. Every target
// claims them all, so that a source takes the same branches everywhere. Only `#define` lines count, each on one line:
// a macro is not read until it is used.

// ---- CUDA ----

#define __GPUCORE__ 1
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDA_API_VER_MAJOR__ 12
#define __CUDA_API_VER_MINOR__ 0
#define CUDART_VERSION 12000
#define __CUDART_API_VERSION 12000
#define __CUDA_ARCH__ 700
#define __CUDA_ARCH_LIST__ 700
#define CUDA_DOUBLE_MATH_FUNCTIONS 1
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__
#define __HOST_DEFINES_H__
#define CUDART_INF_F INFINITY
#define CUDART_INF HUGE_VAL
#define CUDART_NAN_F NAN
#define CUDART_PI_F 3.141592654f
#define CUDART_PI M_PI

// The translator itself knows these words, but a source may ask whether they are defined.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __managed__ __managed__
#define __forceinline__ __forceinline__
#define __grid_constant__ __grid_constant__
#define __maxnreg__ __maxnreg__
#define __align__ __align__
#define __launch_bounds__ __launch_bounds__
#define __has_include __has_include
#define __has_attribute __has_attribute
#define __has_builtin __has_builtin
#define __has_cpp_attribute __has_cpp_attribute
#define __FILE__ __FILE__
#define __LINE__ __LINE__
#define __COUNTER__ __COUNTER__

// ---- The language ----

#define __cplusplus 201703L
#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __STDC_IEC_559__ 1
#define and &&
#define or ||
#define not !
#define xor ^
#define bitand &
#define bitor |
#define compl ~
#define and_eq &=
#define or_eq |=
#define xor_eq ^=
#define not_eq !=
#define __cpp_aggregate_bases 201603L
#define __cpp_aggregate_nsdmi 201304L
#define __cpp_alias_templates 200704L
#define __cpp_aligned_new 201606L
#define __cpp_attributes 200809L
#define __cpp_binary_literals 201304L
#define __cpp_capture_star_this 201603L
#define __cpp_constexpr 201603L
#define __cpp_decltype 200707L
#define __cpp_decltype_auto 201304L
#define __cpp_deduction_guides 201703L
#define __cpp_delegating_constructors 200604L
#define __cpp_digit_separators 201309L
#define __cpp_enumerator_attributes 201411L
#define __cpp_exceptions 199711L
#define __cpp_fold_expressions 201603L
#define __cpp_generic_lambdas 201304L
#define __cpp_guaranteed_copy_elision 201606L
#define __cpp_hex_float 201603L
#define __cpp_if_constexpr 201606L
#define __cpp_inheriting_constructors 201511L
#define __cpp_init_captures 201304L
#define __cpp_initializer_lists 200806L
#define __cpp_inline_variables 201606L
#define __cpp_lambdas 200907L
#define __cpp_namespace_attributes 201411L
#define __cpp_nested_namespace_definitions 201411L
#define __cpp_noexcept_function_type 201510L
#define __cpp_nontype_template_args 201411L
#define __cpp_nontype_template_parameter_auto 201606L
#define __cpp_nsdmi 200809L
#define __cpp_range_based_for 201603L
#define __cpp_raw_strings 200710L
#define __cpp_ref_qualifiers 200710L
#define __cpp_return_type_deduction 201304L
#define __cpp_rtti 199711L
#define __cpp_runtime_arrays 198712L
#define __cpp_rvalue_reference 200610L
#define __cpp_rvalue_references 200610L
#define __cpp_sized_deallocation 201309L
#define __cpp_static_assert 201411L
#define __cpp_structured_bindings 201606L
#define __cpp_template_auto 201606L
#define __cpp_template_template_args 201611L
#define __cpp_threadsafe_static_init 200806L
#define __cpp_unicode_characters 201411L
#define __cpp_unicode_literals 200710L
#define __cpp_user_defined_literals 200809L
#define __cpp_variable_templates 201304L
#define __cpp_variadic_templates 200704L
#define __cpp_variadic_using 201611L

// ---- The host and its compiler ----

#define __GNUC__ 12
#define __GNUC_MINOR__ 2
#define __GNUC_PATCHLEVEL__ 0
#define __GNUG__ 12
#define __GXX_EXPERIMENTAL_CXX0X__ 1
#define __GXX_RTTI 1
#define __EXCEPTIONS 1
#define __FINITE_MATH_ONLY__ 0
#define __GLIBC__ 2
#define __GLIBC_MINOR__ 36
#define _GNU_SOURCE 1
#define __ELF__ 1
#define __linux__ 1
#define __linux 1
#define linux 1
#define __gnu_linux__ 1
#define __unix__ 1
#define __unix 1
#define unix 1
#define __x86_64__ 1
#define __x86_64 1
#define __amd64__ 1
#define __amd64 1
#define __MMX__ 1
#define __SSE__ 1
#define __SSE2__ 1
#define __LP64__ 1
#define _LP64 1
#define __WORDSIZE 64
#define __BIGGEST_ALIGNMENT__ 16
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __LITTLE_ENDIAN 1234
#define LITTLE_ENDIAN 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BIG_ENDIAN 4321
#define BIG_ENDIAN 4321
#define __ORDER_PDP_ENDIAN__ 3412
#define __PDP_ENDIAN 3412
#define PDP_ENDIAN 3412
#define __BYTE_ORDER__ 1234
#define __BYTE_ORDER 1234
#define BYTE_ORDER 1234
#define __FLOAT_WORD_ORDER__ 1234
#define __FLOAT_WORD_ORDER 1234
#define __SIZEOF_DOUBLE__ 8
#define __SIZEOF_FLOAT__ 4
#define __SIZEOF_INT128__ 16
#define __SIZEOF_INT__ 4
#define __SIZEOF_LONG_DOUBLE__ 16
#define __SIZEOF_LONG_LONG__ 8
#define __SIZEOF_LONG__ 8
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_PTRDIFF_T__ 8
#define __SIZEOF_SHORT__ 2
#define __SIZEOF_SIZE_T__ 8
#define __SIZEOF_WCHAR_T__ 4
#define __SIZEOF_WINT_T__ 4
#define __SIZE_TYPE__ unsigned long
#define __PTRDIFF_TYPE__ long
#define __INTPTR_TYPE__ long
#define __UINTPTR_TYPE__ unsigned long
#define __INTMAX_TYPE__ long
#define __UINTMAX_TYPE__ unsigned long
#define __INT8_TYPE__ signed char
#define __UINT8_TYPE__ unsigned char
#define __INT16_TYPE__ short
#define __UINT16_TYPE__ unsigned short
#define __INT32_TYPE__ int
#define __UINT32_TYPE__ unsigned int
#define __INT64_TYPE__ long
#define __UINT64_TYPE__ unsigned long

// ---- <limits.h> ----

#define CHAR_BIT 8
#define __CHAR_BIT__ 8
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#define CHAR_WIDTH 8
#define SCHAR_MIN (-0x7f - 1)
#define SCHAR_MAX 0x7f
#define __SCHAR_MAX__ 0x7f
#define SCHAR_WIDTH 8
#define __SCHAR_WIDTH__ 8
#define UCHAR_MAX 0xff
#define UCHAR_WIDTH 8
#define SHRT_MIN (-0x7fff - 1)
#define SHRT_MAX 0x7fff
#define __SHRT_MAX__ 0x7fff
#define SHRT_WIDTH 16
#define __SHRT_WIDTH__ 16
#define USHRT_MAX 0xffff
#define USHRT_WIDTH 16
#define INT_MIN (-0x7fffffff - 1)
#define INT_MAX 0x7fffffff
#define __INT_MAX__ 0x7fffffff
#define INT_WIDTH 32
#define __INT_WIDTH__ 32
#define UINT_MAX 0xffffffffu
#define UINT_WIDTH 32
#define LONG_MIN (-0x7fffffffffffffffl - 1)
#define LONG_MAX 0x7fffffffffffffffl
#define __LONG_MAX__ 0x7fffffffffffffffl
#define LONG_WIDTH 64
#define __LONG_WIDTH__ 64
#define ULONG_MAX 0xfffffffffffffffful
#define ULONG_WIDTH 64
#define LLONG_MIN (-0x7fffffffffffffffll - 1)
#define LLONG_MAX 0x7fffffffffffffffll
#define __LONG_LONG_MAX__ 0x7fffffffffffffffll
#define LLONG_WIDTH 64
#define __LONG_LONG_WIDTH__ 64
#define ULLONG_MAX 0xffffffffffffffffull
#define ULLONG_WIDTH 64
#define LONG_LONG_MIN LLONG_MIN
#define LONG_LONG_MAX LLONG_MAX
#define ULONG_LONG_MAX ULLONG_MAX
#define SSIZE_MAX LONG_MAX
#define WORD_BIT 32
#define LONG_BIT 64
#define BOOL_MAX 1
#define BOOL_WIDTH 1
#define MB_LEN_MAX 16
#define LINE_MAX 2048
#define NAME_MAX 255
#define PATH_MAX 4096

// ---- <stdint.h> ----

#define INT8_MIN (-0x7f - 1)
#define INT8_MAX 0x7f
#define __INT8_MAX__ 0x7f
#define INT8_WIDTH 8
#define UINT8_MAX 0xff
#define __UINT8_MAX__ 0xff
#define UINT8_WIDTH 8
#define INT16_MIN (-0x7fff - 1)
#define INT16_MAX 0x7fff
#define __INT16_MAX__ 0x7fff
#define INT16_WIDTH 16
#define UINT16_MAX 0xffff
#define __UINT16_MAX__ 0xffff
#define UINT16_WIDTH 16
#define INT32_MIN (-0x7fffffff - 1)
#define INT32_MAX 0x7fffffff
#define __INT32_MAX__ 0x7fffffff
#define INT32_WIDTH 32
#define UINT32_MAX 0xffffffffu
#define __UINT32_MAX__ 0xffffffffu
#define UINT32_WIDTH 32
#define INT64_MIN (-0x7fffffffffffffffl - 1)
#define INT64_MAX 0x7fffffffffffffffl
#define __INT64_MAX__ 0x7fffffffffffffffl
#define INT64_WIDTH 64
#define UINT64_MAX 0xfffffffffffffffful
#define __UINT64_MAX__ 0xfffffffffffffffful
#define UINT64_WIDTH 64
#define INT_LEAST8_MIN (-0x7f - 1)
#define INT_LEAST8_MAX 0x7f
#define __INT_LEAST8_MAX__ 0x7f
#define INT_LEAST8_WIDTH 8
#define __INT_LEAST8_WIDTH__ 8
#define UINT_LEAST8_MAX 0xff
#define __UINT_LEAST8_MAX__ 0xff
#define UINT_LEAST8_WIDTH 8
#define INT_LEAST16_MIN (-0x7fff - 1)
#define INT_LEAST16_MAX 0x7fff
#define __INT_LEAST16_MAX__ 0x7fff
#define INT_LEAST16_WIDTH 16
#define __INT_LEAST16_WIDTH__ 16
#define UINT_LEAST16_MAX 0xffff
#define __UINT_LEAST16_MAX__ 0xffff
#define UINT_LEAST16_WIDTH 16
#define INT_LEAST32_MIN (-0x7fffffff - 1)
#define INT_LEAST32_MAX 0x7fffffff
#define __INT_LEAST32_MAX__ 0x7fffffff
#define INT_LEAST32_WIDTH 32
#define __INT_LEAST32_WIDTH__ 32
#define UINT_LEAST32_MAX 0xffffffffu
#define __UINT_LEAST32_MAX__ 0xffffffffu
#define UINT_LEAST32_WIDTH 32
#define INT_LEAST64_MIN (-0x7fffffffffffffffl - 1)
#define INT_LEAST64_MAX 0x7fffffffffffffffl
#define __INT_LEAST64_MAX__ 0x7fffffffffffffffl
#define INT_LEAST64_WIDTH 64
#define __INT_LEAST64_WIDTH__ 64
#define UINT_LEAST64_MAX 0xfffffffffffffffful
#define __UINT_LEAST64_MAX__ 0xfffffffffffffffful
#define UINT_LEAST64_WIDTH 64
#define INT_FAST8_MIN (-0x7f - 1)
#define INT_FAST8_MAX 0x7f
#define __INT_FAST8_MAX__ 0x7f
#define INT_FAST8_WIDTH 8
#define __INT_FAST8_WIDTH__ 8
#define UINT_FAST8_MAX 0xff
#define __UINT_FAST8_MAX__ 0xff
#define UINT_FAST8_WIDTH 8
#define INT_FAST16_MIN (-0x7fffffffffffffffl - 1)
#define INT_FAST16_MAX 0x7fffffffffffffffl
#define __INT_FAST16_MAX__ 0x7fffffffffffffffl
#define INT_FAST16_WIDTH 64
#define __INT_FAST16_WIDTH__ 64
#define UINT_FAST16_MAX 0xfffffffffffffffful
#define __UINT_FAST16_MAX__ 0xfffffffffffffffful
#define UINT_FAST16_WIDTH 64
#define INT_FAST32_MIN (-0x7fffffffffffffffl - 1)
#define INT_FAST32_MAX 0x7fffffffffffffffl
#define __INT_FAST32_MAX__ 0x7fffffffffffffffl
#define INT_FAST32_WIDTH 64
#define __INT_FAST32_WIDTH__ 64
#define UINT_FAST32_MAX 0xfffffffffffffffful
#define __UINT_FAST32_MAX__ 0xfffffffffffffffful
#define UINT_FAST32_WIDTH 64
#define INT_FAST64_MIN (-0x7fffffffffffffffl - 1)
#define INT_FAST64_MAX 0x7fffffffffffffffl
#define __INT_FAST64_MAX__ 0x7fffffffffffffffl
#define INT_FAST64_WIDTH 64
#define __INT_FAST64_WIDTH__ 64
#define UINT_FAST64_MAX 0xfffffffffffffffful
#define __UINT_FAST64_MAX__ 0xfffffffffffffffful
#define UINT_FAST64_WIDTH 64
#define INTPTR_MIN (-0x7fffffffffffffffl - 1)
#define INTPTR_MAX 0x7fffffffffffffffl
#define __INTPTR_MAX__ 0x7fffffffffffffffl
#define INTPTR_WIDTH 64
#define __INTPTR_WIDTH__ 64
#define UINTPTR_MAX 0xfffffffffffffffful
#define __UINTPTR_MAX__ 0xfffffffffffffffful
#define UINTPTR_WIDTH 64
#define INTMAX_MIN (-0x7fffffffffffffffl - 1)
#define INTMAX_MAX 0x7fffffffffffffffl
#define __INTMAX_MAX__ 0x7fffffffffffffffl
#define INTMAX_WIDTH 64
#define __INTMAX_WIDTH__ 64
#define UINTMAX_MAX 0xfffffffffffffffful
#define __UINTMAX_MAX__ 0xfffffffffffffffful
#define UINTMAX_WIDTH 64
#define PTRDIFF_MIN (-0x7fffffffffffffffl - 1)
#define PTRDIFF_MAX 0x7fffffffffffffffl
#define __PTRDIFF_MAX__ 0x7fffffffffffffffl
#define PTRDIFF_WIDTH 64
#define __PTRDIFF_WIDTH__ 64
#define SIZE_MAX 0xfffffffffffffffful
#define __SIZE_MAX__ 0xfffffffffffffffful
#define SIZE_WIDTH 64
#define __SIZE_WIDTH__ 64
#define WCHAR_MIN (-0x7fffffff - 1)
#define WCHAR_MAX 0x7fffffff
#define __WCHAR_MAX__ 0x7fffffff
#define WCHAR_WIDTH 32
#define __WCHAR_WIDTH__ 32
#define SIG_ATOMIC_MIN (-0x7fffffff - 1)
#define SIG_ATOMIC_MAX 0x7fffffff
#define __SIG_ATOMIC_MAX__ 0x7fffffff
#define SIG_ATOMIC_WIDTH 32
#define __SIG_ATOMIC_WIDTH__ 32
#define WINT_MIN 0u
#define WINT_MAX 0xffffffffu
#define __WINT_MAX__ 0xffffffffu
#define WINT_WIDTH 32
#define __WINT_WIDTH__ 32
#define INT8_C(n) n
#define INT16_C(n) n
#define INT32_C(n) n
#define INT64_C(n) n##l
#define INTMAX_C(n) n##l
#define UINT8_C(n) n
#define UINT16_C(n) n
#define UINT32_C(n) n##u
#define UINT64_C(n) n##ul
#define UINTMAX_C(n) n##ul

// ---- <float.h> ----

#define FLT_RADIX 2
#define __FLT_RADIX__ 2
#define FLT_EVAL_METHOD 0
#define __FLT_EVAL_METHOD__ 0
#define FLT_ROUNDS 1
#define DECIMAL_DIG 21
#define __DECIMAL_DIG__ 21
#define FLT_MIN 0x1p-126f
#define __FLT_MIN__ 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define __FLT_MAX__ 0x1.fffffep127f
#define FLT_EPSILON 0x1p-23f
#define __FLT_EPSILON__ 0x1p-23f
#define FLT_TRUE_MIN 0x1p-149f
#define __FLT_DENORM_MIN__ 0x1p-149f
#define FLT_HAS_SUBNORM 1
#define __FLT_HAS_DENORM__ 1
#define __FLT_HAS_INFINITY__ 1
#define __FLT_HAS_QUIET_NAN__ 1
#define FLT_MANT_DIG 24
#define __FLT_MANT_DIG__ 24
#define FLT_DIG 6
#define __FLT_DIG__ 6
#define FLT_DECIMAL_DIG 9
#define __FLT_DECIMAL_DIG__ 9
#define FLT_MIN_EXP (-125)
#define __FLT_MIN_EXP__ (-125)
#define FLT_MAX_EXP 128
#define __FLT_MAX_EXP__ 128
#define FLT_MIN_10_EXP (-37)
#define __FLT_MIN_10_EXP__ (-37)
#define FLT_MAX_10_EXP 38
#define __FLT_MAX_10_EXP__ 38
#define DBL_MIN 0x1p-1022
#define __DBL_MIN__ 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define __DBL_MAX__ 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define __DBL_EPSILON__ 0x1p-52
#define DBL_TRUE_MIN 0x1p-1074
#define __DBL_DENORM_MIN__ 0x1p-1074
#define DBL_HAS_SUBNORM 1
#define __DBL_HAS_DENORM__ 1
#define __DBL_HAS_INFINITY__ 1
#define __DBL_HAS_QUIET_NAN__ 1
#define DBL_MANT_DIG 53
#define __DBL_MANT_DIG__ 53
#define DBL_DIG 15
#define __DBL_DIG__ 15
#define DBL_DECIMAL_DIG 17
#define __DBL_DECIMAL_DIG__ 17
#define DBL_MIN_EXP (-1021)
#define __DBL_MIN_EXP__ (-1021)
#define DBL_MAX_EXP 1024
#define __DBL_MAX_EXP__ 1024
#define DBL_MIN_10_EXP (-307)
#define __DBL_MIN_10_EXP__ (-307)
#define DBL_MAX_10_EXP 308
#define __DBL_MAX_10_EXP__ 308

// ---- <math.h> ----

#define INFINITY (1.0f / 0.0f)
#define NAN (0.0f / 0.0f)
#define HUGE_VALF INFINITY
#define HUGE_VAL (1.0 / 0.0)
#define MAXFLOAT FLT_MAX
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MIN
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define M_Ef 2.718281828459045f
#define M_LOG2Ef 1.4426950408889634f
#define M_LOG10Ef 0.4342944819032518f
#define M_LN2f 0.6931471805599453f
#define M_LN10f 2.302585092994046f
#define M_PIf 3.141592653589793f
#define M_PI_2f 1.5707963267948966f
#define M_PI_4f 0.7853981633974483f
#define M_1_PIf 0.3183098861837907f
#define M_2_PIf 0.6366197723675814f
#define M_2_SQRTPIf 1.1283791670955126f
#define M_SQRT2f 1.4142135623730951f
#define M_SQRT1_2f 0.7071067811865476f

// ---- <stddef.h>, <stdio.h>, <stdlib.h> and <time.h> ----

#define NULL 0l
#define EOF (-1)
#define BUFSIZ 8192
#define RAND_MAX INT_MAX
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define CLOCKS_PER_SEC 1000000l
