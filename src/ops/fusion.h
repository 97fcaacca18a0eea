/* A user's statements and their operands, which a map, a reduction or an epilogue fuses into its kernel. */
#ifndef GPUCORE_OPS_FUSION_H
#define GPUCORE_OPS_FUSION_H

#include "src/ops/ops.h"

/* ---- Operands (operands.c) ---- */

/* A mistake in one of these is reported under its name. */
enum { GPUCORE_STATEMENTS, GPUCORE_COMBINE, GPUCORE_IDENTITY, GPUCORE_FINISH, GPUCORE_DEFINITIONS, GPUCORE_TEXTS };

/* As in kernels/map/operands.cuh. */
typedef enum gpucore_fused_kind {
    GPUCORE_FUSED_INPUT,
    GPUCORE_FUSED_OUTPUT,
    GPUCORE_FUSED_SCALAR,
    GPUCORE_FUSED_COORDINATE
} gpucore_fused_kind;

/* What the kernel is told of an operand. It has no padding, so that it can be hashed. */
typedef struct gpucore_fused_operand {
    gpucore_fused_kind kind;
    gpucore_type element, value; /* what is stored, and what the statements see */
    int slot;                    /* its place in `views`; 0 for a scalar */
    int access;                  /* for an epilogue */
} gpucore_fused_operand;

/* One more than the user's, for the template's own use. */
enum { GPUCORE_MAX_SLOTS = GPUCORE_MAX_OPERANDS + 1 };

typedef struct gpucore_fusion {
    const char *texts[GPUCORE_TEXTS]; /* NULL if absent */
    int is_reduction;
    const char *parameters; /* what the template gives the statements besides the operands, as ", float &result" */
    const gpucore_operand *given;
    gpucore_fused_operand operands[GPUCORE_MAX_OPERANDS];
    int count, slots;
    int first_output;                        /* an operand, or -1 */
    gpucore_tensor views[GPUCORE_MAX_SLOTS]; /* a coordinate is one with no buffer, whose offsets are its values */
} gpucore_fusion;

/* Checks each operand on its own. `has_doubles` says that another tensor of the call is F64. */
GPUCORE_INTERNAL gpucore_status gpucore_fusion_begin(gpucore_queue *queue, const char *statements,
                                                     const gpucore_operand *operands, size_t count, int has_doubles,
                                                     gpucore_fusion *fusion);
GPUCORE_INTERNAL gpucore_status gpucore_fusion_check_has_output(const gpucore_fusion *fusion);
/* The outputs must have the shape of `output`. Then every view is stretched to that of `whole`. */
GPUCORE_INTERNAL gpucore_status gpucore_fusion_shape(gpucore_fusion *fusion, const gpucore_tensor *output,
                                                     const char *output_name, const gpucore_tensor *whole,
                                                     const char *whole_name);
/* After that: each output is apart from the other tensors, unless `may_coincide` and it is exactly an input. */
GPUCORE_INTERNAL gpucore_status gpucore_fusion_check_apart(const gpucore_fusion *fusion, int may_coincide);
/* Defines the instance's statements, and sets a parameter for each operand. The fusion must outlast the step. */
GPUCORE_INTERNAL void gpucore_set_fusion(gpucore_step *step, const gpucore_fusion *fusion);

static inline int gpucore_operand_is_tensor(const gpucore_operand *operand) {
    return operand->kind == GPUCORE_OPERAND_INPUT || operand->kind == GPUCORE_OPERAND_OUTPUT;
}

static inline gpucore_tensor *gpucore_fused_view(gpucore_fusion *fusion, int operand) {
    return &fusion->views[fusion->operands[operand].slot];
}

/* The argument of one that is no tensor. Returns how many words it has. */
GPUCORE_INTERNAL int gpucore_operand_words(const gpucore_operand *operand, gpucore_type element, uint32_t words[4]);

/* ---- Its source (fusion_source.c) ---- */

enum { GPUCORE_FUSION_FILES = GPUCORE_TEXTS + 2 };
/* Writes the files that the template includes, and adds to its source. Gives 0 when memory runs out. */
GPUCORE_INTERNAL int gpucore_fusion_write(const gpucore_fusion *fusion, gpucore_arena *arena,
                                          gpucore_header files[GPUCORE_FUSION_FILES], const char **source);
/* Whether the last error is at a place in a user's text. */
GPUCORE_INTERNAL int gpucore_error_is_in_statements(void);
/* After a failure to compile. A lone bracket pairs with one of the library's, so the front end misses its place. */
GPUCORE_INTERNAL void gpucore_fusion_blame_brackets(const gpucore_fusion *fusion);

/* ---- The axes that its views share, and the tiles of kernels/map/tiles.cuh (fusion_axes.c, map_tiles.c) ---- */

typedef struct gpucore_fused_axis {
    int64_t extent;
    int is_reduced;
    int64_t strides[GPUCORE_MAX_SLOTS];
} gpucore_fused_axis;

typedef struct gpucore_fused_axes {
    int count, slots;
    gpucore_fused_axis at[GPUCORE_MAX_RANK + 1];
} gpucore_fused_axes;

/* As few as describe the views, and at least one, from the finest of slot `lead` on. `reduced` has a bit for each. */
GPUCORE_INTERNAL void gpucore_fused_axes_of(const gpucore_fusion *fusion, int lead, unsigned reduced,
                                            gpucore_fused_axes *axes);
/* Adds one of extent 1 at this place. */
GPUCORE_INTERNAL gpucore_fused_axis *gpucore_fused_axes_insert(gpucore_fused_axes *axes, int place, int is_reduced);
/* Whether the slot is a tensor that lies along this axis in aligned runs. The extent may end within one. */
GPUCORE_INTERNAL int gpucore_slot_has_runs(const gpucore_fusion *fusion, const gpucore_fused_axes *axes, int slot,
                                           int axis, int run);

typedef struct gpucore_map_tiling {
    gpucore_fused_axes axes;       /* the first two count patches */
    int most_axes, most_rows, run; /* these are compiled in */
    int tile_rows;
    int tile_bytes; /* of all the tensors that a thread loads */
    int64_t length, rows, fold;
    int across_bits, down_bits, spacing_bits, transposes;
    unsigned has_row_runs, has_column_runs;
    int64_t numbers[2]; /* of tiles: on the kept axes, and on the reduced ones */
    int is_wide;
} gpucore_map_tiling;

GPUCORE_INTERNAL void gpucore_map_tiling_of(gpucore_hardware hardware, const gpucore_fusion *fusion, int lead,
                                            unsigned reduced, gpucore_map_tiling *tiling);
/* Begins a step, with the arguments `space` and the operands. */
GPUCORE_INTERNAL void gpucore_tiled_step(const gpucore_fusion *fusion, const gpucore_map_tiling *tiling,
                                         const gpucore_template *source, int threads, gpucore_step *step);

/* ---- Maps that a queue has seen (map_memory.c) ---- */

typedef struct gpucore_known_map gpucore_known_map;
/* Queues the map if the queue knows one that differs only in its buffers and scalars, and those are plainly right.
 * Otherwise `*is_queued` is 0, and `*place` is where to remember it, or NULL. */
GPUCORE_INTERNAL gpucore_status gpucore_map_again(gpucore_queue *queue, const char *statements, const char *definitions,
                                                  const gpucore_operand *operands, size_t count, int *is_queued,
                                                  gpucore_known_map **place);
GPUCORE_INTERNAL void gpucore_map_remember(const gpucore_fusion *fusion, const gpucore_step *step,
                                           gpucore_kernel *kernel, const gpucore_step_arguments *arguments,
                                           gpucore_known_map *place);

#endif
