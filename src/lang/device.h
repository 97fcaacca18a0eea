/* The device that a kernel is translated for. */
#ifndef GPUCORE_LANG_DEVICE_H
#define GPUCORE_LANG_DEVICE_H

#include "src/base/text.h"

typedef enum gpucore_lang_target {
    GPUCORE_LANG_CUDA, /* for NVRTC, which HIP on NVIDIA uses too; includes no header */
    GPUCORE_LANG_HIP,  /* for AMD's hiprtc; includes no header */
    GPUCORE_LANG_OPENCL,
    GPUCORE_LANG_SPIRV
} gpucore_lang_target;

/* What the passes must know of a target. print/dialect.h has how it spells things. */
typedef struct gpucore_target_facts {
    const char *name;         /* in `__spelled` */
    int has_pointers;         /* or else only addresses of global memory, and variables at file scope */
    int has_generic_pointers; /* one type of pointer may lead to any memory */
    int passes_shared;        /* only a kernel may declare shared memory, and it passes that down */
    int lets_threads_return;  /* before a barrier */
    int fixes_shared_size;    /* an extern __shared__ array whose size is known becomes static */
    const char *printf_long;  /* the length of a 64-bit integer in a format */
} gpucore_target_facts;

/* The drivers that have quirks. */
typedef enum gpucore_lang_driver {
    GPUCORE_LANG_DRIVER_OTHER,
    GPUCORE_LANG_DRIVER_NVIDIA, /* under every API */
    GPUCORE_LANG_DRIVER_POCL,
    GPUCORE_LANG_DRIVER_RUSTICL,
    GPUCORE_LANG_DRIVER_LAVAPIPE,
    GPUCORE_LANG_DRIVER_MOLTENVK,
    GPUCORE_LANG_DRIVER_MESA /* its other Vulkan drivers, which share lavapipe's optimiser */
} gpucore_lang_driver;

/* What a driver gets wrong. tests/conformance/kernels/regressions.cu shows most, and device.c says who has which. */
typedef enum gpucore_quirk {
    GPUCORE_QUIRK_BRANCHED_BARRIERS = 1 << 0, /* miscompiles a barrier in a branch, even one that the block takes */
    GPUCORE_QUIRK_SHARED_STRUCT_ARGUMENTS = 1 << 1, /* a block's threads get one copy of a struct argument */
    GPUCORE_QUIRK_NARROW_RINT = 1 << 2,             /* rint goes through an int */
    GPUCORE_QUIRK_UNSATURATED_TANH = 1 << 3,        /* tanh stops one ulp short of 1 */
    GPUCORE_QUIRK_SPLIT_FMA = 1 << 4,               /* fma rounds twice */
    GPUCORE_QUIRK_ZERO_PRODUCTS = 1 << 5,           /* x * 0 is 0, even for a NaN */
    GPUCORE_QUIRK_DOUBLE_ROUNDING = 1 << 6,         /* trunc and roundEven are wrong for large doubles */
    GPUCORE_QUIRK_RUNS_ON_AFTER_LOOPS = 1 << 7,     /* threads that left by a loop's only exit go on computing */
    GPUCORE_QUIRK_SKIPPED_ROUNDINGS = 1 << 8,       /* a value that becomes a float on its way isn't rounded */
    GPUCORE_QUIRK_WIDENED_SIGNS = 1 << 9,           /* a widened int, made a double, is taken to be positive */
    GPUCORE_QUIRK_WIDE_ORDER = 1 << 10,             /* signed 64-bit numbers are misordered */
    GPUCORE_QUIRK_EARLY_SATURATION = 1 << 11,       /* float to 64 bits to 32 becomes float to 32 bits */
    GPUCORE_QUIRK_LOWEST_BIT = 1 << 12,             /* all of a 64-bit number is tested in place of its lowest bit */
    GPUCORE_QUIRK_NEGATED_SHORTS = 1 << 13,         /* a negated -32768 isn't wrapped */
    GPUCORE_QUIRK_BOOL_INDICES = 1 << 14,           /* an index that comes from a bool misses its struct or row */
    GPUCORE_QUIRK_FENCES_ARE_BARRIERS = 1 << 15,    /* so threads that pass more fences than others never finish */
    GPUCORE_QUIRK_SLOW_NO_CONTRACTION = 1 << 16,    /* makes a call of each; keeping NaN keeps their order too */
    GPUCORE_QUIRK_INLINED_STRUCTS = 1 << 17,        /* loses copies of structs in what clang has inlined */
    GPUCORE_QUIRK_UNROLLED_COPIES = 1 << 18,        /* loses the stores of a loop that copies structs, if it unrolls */
    GPUCORE_QUIRK_UNMASKED_LOADS = 1 << 19,   /* reads an address that all threads share, in a branch that none takes */
    GPUCORE_QUIRK_LATE_INLINING = 1 << 20,    /* leaves the variables of a large kernel with calls in memory */
    GPUCORE_QUIRK_LOOSE_SATURATION = 1 << 21, /* a float that is NaN or out of range becomes any integer */
    GPUCORE_QUIRK_SHARED_AT_NULL = 1 << 22,   /* the first shared variable's address is null */

    /* Hiding from these slows a kernel's inner loops, and the tuned files, which are tested on these drivers, don't
     * meet them. */
    GPUCORE_QUIRKS_UNMET_WHEN_TUNED = GPUCORE_QUIRK_ZERO_PRODUCTS | GPUCORE_QUIRK_LOWEST_BIT |
                                      GPUCORE_QUIRK_NEGATED_SHORTS | GPUCORE_QUIRK_BOOL_INDICES |
                                      GPUCORE_QUIRK_UNMASKED_LOADS
} gpucore_quirk;

/* Set in the fault word, beside 1 + the fault's index, where the kernel is valid but the device can't run it. */
enum { GPUCORE_LANG_FAULT_UNSUPPORTED = 1 << 30 };

/* What the printer must know of a device. */
typedef struct gpucore_lang_device {
    gpucore_lang_target target;
    unsigned capabilities;      /* gpucore_capability bits; a kernel that needs another is refused as unsupported */
    int subgroup_size;          /* SPIR-V: of the full subgroups that pipelines get; 0 if unknown or without shuffles */
    int accepts_ptx;            /* OpenCL: the compiler takes inline PTX, as NVIDIA's does */
    size_t push_constant_bytes; /* SPIR-V */
    int preserves_nan;          /* SPIR-V: has the SignedZeroInfNanPreserve execution mode for f32 */
    int preserves_f64_nan;      /* SPIR-V: and for f64 */
    int rounds_f16_to_even;     /* SPIR-V: has f16 arithmetic, and the RoundingModeRTE execution mode for it */
    unsigned subnormal_widths;  /* SPIR-V: the sum of those of 16, 32 and 64 that may all be given DenormPreserve */
    int aliases_shared;         /* SPIR-V: has workgroupMemoryExplicitLayout, with 8-bit and 16-bit access */
    unsigned atomic_add_widths; /* SPIR-V: the sum of those of 32 and 64 whose floats it adds; needs aliases_shared */
    int has_integer_dot;        /* an instruction for __dp4a */
    int has_f16_dot;            /* and for __dot2 */
    int converts_f16;           /* OpenCL: vload_half and vstore_half are single instructions */
    int shuffles_subgroups;     /* OpenCL: has sub_group_shuffle and sub_group_ballot */
    unsigned quirks;
    int most_loop_rounds;       /* a thread's loops end after this many rounds in all; 0 for no limit */
    int most_nesting;           /* branches or loops any deeper go wrong; 0 for no limit */
    unsigned most_wait_rounds;  /* of a CPU: a thread that waits this long for another is stuck; 0 for no limit */
    int starts_blocks_in_order; /* and keeps them running, so that a block may wait for an earlier one */
} gpucore_lang_device;

/* Sets the quirks and limits of a device whose target is set. A version of 0 is unknown, and counts as the oldest. */
GPUCORE_INTERNAL void gpucore_lang_device_set_driver(gpucore_lang_device *device, gpucore_lang_driver driver,
                                                     int major_version);

/* Devices with one key get one translation. */
GPUCORE_INTERNAL void gpucore_lang_device_key(const gpucore_lang_device *device, gpucore_text *key);

struct gpucore_compiler;
GPUCORE_INTERNAL const gpucore_target_facts *gpucore_facts_of_target(const struct gpucore_compiler *c);

/* The #define lines that tell the built-in definitions about the device and the launch. */
GPUCORE_INTERNAL const char *gpucore_target_macros(struct gpucore_compiler *c);

/* Whether the token's file may use asm and __native, and whether it is tuned: see gpucore_lang_request. */
struct gpucore_token;
GPUCORE_INTERNAL int gpucore_may_escape(const struct gpucore_compiler *c, const struct gpucore_token *token);
GPUCORE_INTERNAL int gpucore_is_tuned(const struct gpucore_compiler *c, const struct gpucore_token *token);

#endif
