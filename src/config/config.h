/* The configs of the product template (kernels/gemm.cu): their parameters, their constraints, and the choice. */
#ifndef GPUCORE_CONFIG_H
#define GPUCORE_CONFIG_H

#include "backends/traits.h"
#include "src/base/error.h"
#include "src/config/engine_model.h"
#include "src/config/numbers.h"

enum { GPUCORE_A, GPUCORE_B };

/* What the choice depends on. A's extent is M, and B's is N. */
typedef struct gpucore_operand_class {
    gpucore_type type;   /* if quantised, what it is unpacked to */
    gpucore_type format; /* or GPUCORE_UNQUANTISED */
    int64_t extent;
    int64_t repeats;  /* how often each element in memory turns up in it: windows overlap */
    int k_major;      /* neighbours in K are neighbours in memory */
    int is_aligned;   /* it can be read in whole, aligned chunks */
    int has_halves;   /* it can't, but it is 16-bit, and runs along K in aligned halves of chunks */
    int is_window;    /* a convolution's input */
    int is_scattered; /* a convolution's filter, whose K one stride doesn't describe */
    int is_regular;   /* an aligned matrix whose lines don't overlap, which hardware can walk by itself */
    int has_groups;   /* quantised along K, in whole, aligned groups of blocks */
} gpucore_operand_class;

typedef struct gpucore_product_class {
    gpucore_operand_class operands[2];
    int64_t k, batches;
    gpucore_type c_type, accumulator_type;
    int c_is_aligned;
    int c_has_even_rows; /* one stride walks each */
    int batch_axes;
    int allows_tf32;
    int is_wide;          /* it needs 64-bit indices */
    size_t scratch_bytes; /* that a config may use */
} gpucore_product_class;

static inline int gpucore_operand_classes_match(const gpucore_operand_class *a, const gpucore_operand_class *b) {
    return a->type == b->type && a->format == b->format && a->extent == b->extent && a->repeats == b->repeats &&
           a->k_major == b->k_major && a->is_aligned == b->is_aligned && a->has_halves == b->has_halves &&
           a->is_window == b->is_window && a->is_scattered == b->is_scattered && a->is_regular == b->is_regular &&
           a->has_groups == b->has_groups;
}

static inline int gpucore_classes_match(const gpucore_product_class *a, const gpucore_product_class *b) {
    return gpucore_operand_classes_match(&a->operands[GPUCORE_A], &b->operands[GPUCORE_A]) &&
           gpucore_operand_classes_match(&a->operands[GPUCORE_B], &b->operands[GPUCORE_B]) && a->k == b->k &&
           a->batches == b->batches && a->c_type == b->c_type && a->accumulator_type == b->accumulator_type &&
           a->c_is_aligned == b->c_is_aligned && a->c_has_even_rows == b->c_has_even_rows &&
           a->batch_axes == b->batch_axes && a->allows_tf32 == b->allows_tf32 && a->is_wide == b->is_wide &&
           a->scratch_bytes == b->scratch_bytes;
}

typedef enum gpucore_engine_id {
    GPUCORE_ENGINE_FMA,
    GPUCORE_ENGINE_DOT,
    GPUCORE_ENGINE_STREAM,
    GPUCORE_ENGINE_STREAM_MMA,
    GPUCORE_ENGINE_MMA,
    GPUCORE_ENGINE_WGMMA,
    GPUCORE_ENGINE_COOPMAT,
    GPUCORE_ENGINE_COOPMAT2,
    GPUCORE_ENGINE_MFMA,
    GPUCORE_ENGINE_WMMA,
    GPUCORE_ENGINE_XMX,
    GPUCORE_ENGINE_COUNT
} gpucore_engine_id;

/* In a request, a parameter that is left to the chooser. */
enum { GPUCORE_UNSET = -1 };

typedef struct gpucore_config {
    int engine;
    int m, n, k;        /* of a block's tile, and of one step through it */
    int warp_m, warp_n; /* of a warp's share */
    int slices;         /* sets of warps that share each step's K; for stream, all its warps */
    int stages;         /* steps in shared memory at once */
    int blocks;         /* that should fit a compute unit at once */
    int tma, cluster;   /* wgmma: whether the TMA unit loads, and the blocks that share what it loads */
    int splits;         /* of K */
} gpucore_config;

/* What takes a block along K: see kernels/gemm/. */
typedef enum gpucore_mainloop {
    GPUCORE_MAINLOOP_MULTISTAGE,
    GPUCORE_MAINLOOP_HOPPER, /* its blocks are persistent */
    GPUCORE_MAINLOOP_DIRECT,
    GPUCORE_MAINLOOP_STREAM_CHUNKS,
    GPUCORE_MAINLOOP_STREAM_BLOCKS,
    GPUCORE_MAINLOOP_STREAM_TENSOR_CORES
} gpucore_mainloop;

/* What follows from a config. */
typedef struct gpucore_resources {
    gpucore_mainloop mainloop;
    int threads, shared_bytes;
    int held_words; /* of a thread, throughout the mainloop: sums, fetched chunks and so on. 0 if unknown */
    int staged_n;   /* wgmma: how many of a tile's columns leave through shared memory at a time */
    gpucore_matrix_shape matrix;
} gpucore_resources;

typedef struct gpucore_engine {
    const char *name;
    const char *file, *type; /* as kernels/gemm.cu includes it, and spells it */
    /* Why the device can't run this engine on this problem, or NULL. */
    const char *(*refuses_problem)(const gpucore_device_traits *traits, const gpucore_product_class *problem);
    /* Why this config is not one of the engine's, or NULL after working out its resources. */
    const char *(*lay_out)(const gpucore_device_traits *traits, const gpucore_product_class *problem,
                           const gpucore_config *config, gpucore_resources *resources);
    /* What the chooser may emit, but for the splits. The last is small, and the only one that a CPU gets: its driver
     * would take minutes to compile the others. */
    const gpucore_config *candidates;
    size_t candidate_count;
    gpucore_engine_model model;
} gpucore_engine;

GPUCORE_INTERNAL gpucore_engine gpucore_engine_of(int id);

typedef struct gpucore_hardware {
    const gpucore_device_info *info;
    const gpucore_device_traits *traits;
} gpucore_hardware;

/* Why the config can't run this problem on this device, or NULL after working out its resources. */
GPUCORE_INTERNAL const char *gpucore_config_lay_out(gpucore_hardware hardware, const gpucore_product_class *problem,
                                                    const gpucore_config *config, gpucore_resources *resources);

/* Reads "[engine] [name=value ...]". What the text leaves out, or all for NULL, is GPUCORE_UNSET. */
GPUCORE_INTERNAL gpucore_status gpucore_config_parse(const char *text, gpucore_config *request);
GPUCORE_INTERNAL void gpucore_config_print(const gpucore_config *config, gpucore_plan *plan);
GPUCORE_INTERNAL int gpucore_word_is(const char *word, size_t length, const char *name);
/* Copies a word, without a terminator, and returns its end. snprintf would take longer than the rest of a call. */
GPUCORE_INTERNAL char *gpucore_put_word(char *to, const char *word);
GPUCORE_INTERNAL gpucore_config gpucore_config_override(gpucore_config config, const gpucore_config *request);
GPUCORE_INTERNAL int gpucore_request_is_open(const gpucore_config *request); /* it leaves all to the library */

/* A config leans on a feature of the hardware, which must prove itself: its engine, or an addition to that. */
enum { GPUCORE_FEATURE_TMA = GPUCORE_ENGINE_COUNT, GPUCORE_FEATURE_CLUSTER };
GPUCORE_INTERNAL int gpucore_config_feature(const gpucore_config *config);

GPUCORE_INTERNAL int64_t gpucore_config_tiles(const gpucore_product_class *problem, const gpucore_config *config);
GPUCORE_INTERNAL int64_t gpucore_config_k_per_split(const gpucore_product_class *problem, const gpucore_config *config);
GPUCORE_INTERNAL int64_t gpucore_config_most_splits(const gpucore_product_class *problem, const gpucore_config *config);
/* That a long K needs for a right sum, as far as scratch memory allows. */
GPUCORE_INTERNAL int64_t gpucore_config_least_splits(gpucore_hardware hardware, const gpucore_product_class *problem,
                                                     const gpucore_config *config);
/* The config's splits, less any whose part would be empty. */
GPUCORE_INTERNAL int gpucore_config_filled_splits(const gpucore_product_class *problem, const gpucore_config *config);

/* Scratch memory holds an engine's workspace, then one copy of C's sums for each part of a split K. */
enum { GPUCORE_WORKSPACE_BYTES = 256 << 10, GPUCORE_PART_ROW_ALIGNMENT = 8 };
GPUCORE_INTERNAL int64_t gpucore_part_elements(const gpucore_product_class *problem);
/* The problem as the first kernel of a split product has it: its output is those copies. */
GPUCORE_INTERNAL gpucore_product_class gpucore_class_of_parts(const gpucore_product_class *problem);

#endif
