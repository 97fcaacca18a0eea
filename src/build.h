/* What the user's macros ask for: which backends, what linkage, and how much optimising. */
#ifndef GPUCORE_BUILD_H
#define GPUCORE_BUILD_H

#if defined(__GNUC__) || defined(__clang__)
#define GPUCORE_MAYBE_UNUSED __attribute__((unused))
#else
#define GPUCORE_MAYBE_UNUSED
#endif

/* At -O0, gcc compiles each static function that isn't inline, whether or not the program calls it. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__OPTIMIZE__)
#define GPUCORE_LOCAL static inline
#else
#define GPUCORE_LOCAL static
#endif

#ifndef GPUCORE_EXPORT /* the user's, for a shared library: __declspec(dllexport), or a visibility */
#define GPUCORE_EXPORT
#endif

#if defined(GPUCORE_SEPARATE_SOURCES) /* a linter or an editor reads one source file on its own */
#define GPUCORE_API extern
#define GPUCORE_INTERNAL extern
#elif defined(GPUCORE_EXTERN) || defined(GPUCORE_IMPLEMENTATION)
#define GPUCORE_API extern GPUCORE_EXPORT
#define GPUCORE_INTERNAL GPUCORE_LOCAL GPUCORE_MAYBE_UNUSED
#else
#define GPUCORE_API GPUCORE_LOCAL GPUCORE_MAYBE_UNUSED
#define GPUCORE_INTERNAL GPUCORE_LOCAL GPUCORE_MAYBE_UNUSED
#endif

/* Most functions run once for a device or a kernel, and optimising them would more than double the time to compile a
 * file that includes them. So all but those in src/hot_functions.txt are cold, unless the library is compiled once. */
#if !defined(GPUCORE_OPTIMIZE_ALL) && defined(GPUCORE_IMPLEMENTATION)
#define GPUCORE_OPTIMIZE_ALL 1
#elif !defined(GPUCORE_OPTIMIZE_ALL)
#define GPUCORE_OPTIMIZE_ALL 0
#endif

/* The long ones among the hot go without the work that costs each compiler most and gains least: clang's inlining and
 * unrolling, and some of gcc's passes. A call then takes a tenth to a fifth more instructions. */
#if GPUCORE_OPTIMIZE_ALL || !defined(__OPTIMIZE__) || defined(__EDG__) /* EDG's compilers only imitate gcc */
#define GPUCORE_COLD
#define GPUCORE_COLD_API
#define GPUCORE_LONG
#elif defined(__clang__)
#define GPUCORE_COLD __attribute__((optnone))
#define GPUCORE_COLD_API GPUCORE_COLD
#define GPUCORE_LONG __attribute__((noinline, minsize))
#else
#define GPUCORE_COLD __attribute__((optimize("O0"))) inline
#ifdef GPUCORE_IMPLEMENTATION
#define GPUCORE_COLD_API __attribute__((optimize("O0")))
#else
#define GPUCORE_COLD_API GPUCORE_COLD
#endif
#define GPUCORE_LONG                                                                                                   \
    __attribute__((optimize("no-tree-vectorize", "no-tree-pre", "no-tree-vrp", "no-gcse", "no-schedule-insns2",        \
                            "no-thread-jumps", "no-expensive-optimizations", "no-rerun-cse-after-loop")))
#endif

/* The backend's word may be a macro of the user's (-DCUDA is common), so it is put aside while we read it. */
#pragma push_macro("AUTO")
#pragma push_macro("CUDA")
#pragma push_macro("HIP")
#pragma push_macro("OPENCL")
#pragma push_macro("VULKAN")
#undef AUTO
#undef CUDA
#undef HIP
#undef OPENCL
#undef VULKAN

#define GPUCORE_BACKENDS_CUDA 1
#define GPUCORE_BACKENDS_HIP 2
#define GPUCORE_BACKENDS_OPENCL 4
#define GPUCORE_BACKENDS_VULKAN 8
#define GPUCORE_BACKENDS_AUTO 15
#define GPUCORE_BACKENDS_OF_WORD(word) GPUCORE_BACKENDS_##word
#define GPUCORE_BACKENDS_OF(macro) GPUCORE_BACKENDS_OF_WORD(macro)

#if !defined(GPUCORE_BACKEND) || GPUCORE_BACKENDS_OF(GPUCORE_BACKEND) == GPUCORE_BACKENDS_AUTO
#define GPUCORE_BACKENDS GPUCORE_BACKENDS_AUTO
#elif GPUCORE_BACKENDS_OF(GPUCORE_BACKEND) == GPUCORE_BACKENDS_CUDA
#define GPUCORE_BACKENDS GPUCORE_BACKENDS_CUDA
#elif GPUCORE_BACKENDS_OF(GPUCORE_BACKEND) == GPUCORE_BACKENDS_HIP
#define GPUCORE_BACKENDS GPUCORE_BACKENDS_HIP
#elif GPUCORE_BACKENDS_OF(GPUCORE_BACKEND) == GPUCORE_BACKENDS_OPENCL
#define GPUCORE_BACKENDS GPUCORE_BACKENDS_OPENCL
#elif GPUCORE_BACKENDS_OF(GPUCORE_BACKEND) == GPUCORE_BACKENDS_VULKAN
#define GPUCORE_BACKENDS GPUCORE_BACKENDS_VULKAN
#else
#error "GPUCORE_BACKEND must be CUDA, HIP, OPENCL, VULKAN or AUTO"
#endif

#pragma pop_macro("AUTO")
#pragma pop_macro("CUDA")
#pragma pop_macro("HIP")
#pragma pop_macro("OPENCL")
#pragma pop_macro("VULKAN")

#endif
