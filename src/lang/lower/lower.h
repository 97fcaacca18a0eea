/* From the checked functions to a module that a target can take. */
#ifndef GPUCORE_LANG_LOWER_H
#define GPUCORE_LANG_LOWER_H

#include "src/lang/tree.h"

/* GLSL has no pointers to shared or private memory, and cannot view it as another type. The variables that need
 * either lie in a pool: one array of cells, with offsets for pointers. */
typedef struct gpucore_cell_pool {
    gpucore_space space;
    gpucore_lang_list members; /* of variables; the dynamic shared array is the last */
    size_t size;
    const gpucore_lang_type *scalar; /* a cell is `lanes` of these */
    int lanes;
    int is_dynamic, is_arguments;
    const gpucore_lang_type *fixed_cell; /* native code names the array, and so needs its declared type */
    int has_mixed_sizes;
    const gpucore_token *wide_atomic;
    const char *printed;
} gpucore_cell_pool;

typedef struct gpucore_lang_module {
    gpucore_compiler *compiler;
    gpucore_lang_function *kernel;
    gpucore_lang_list functions;         /* callees before their callers */
    gpucore_lang_list shared, constants; /* of variables */
    gpucore_variable *constant_base;     /* the pointer to the constants' buffer, if there are any */
    size_t constant_bytes;
    gpucore_variable *fault_word;     /* the pointer through which a thread reports a fault, if there are any */
    gpucore_lang_list faults;         /* of strings: what the word can report */
    gpucore_lang_list hoisted, pools; /* GLSL */
    int reinterprets;                 /* some pointer is cast to another type */
    gpucore_lang_function *current;   /* the copy being made */
    const gpucore_token *first_double;
    unsigned capabilities; /* that it needs */
} gpucore_lang_module;

static inline int gpucore_straightens_barriers(const gpucore_compiler *c) {
    return c->request->device.needs_straight_barriers && !c->request->allows_native;
}

/* ---- lower.c ---- */

/* Runs the passes that the device needs on a specialised module. */
GPUCORE_INTERNAL void gpucore_lower(gpucore_lang_module *module);

/* ---- region.c ---- */

GPUCORE_INTERNAL gpucore_lang_region *gpucore_region_new(gpucore_compiler *c, gpucore_space space);
GPUCORE_INTERNAL gpucore_lang_region *gpucore_region_find(gpucore_lang_region *region);
GPUCORE_INTERNAL void gpucore_region_merge(gpucore_compiler *c, const gpucore_token *token, gpucore_lang_region *a,
                                           gpucore_lang_region *b);
/* A pointer that was only ever null, or that has no region, counts as global. */
GPUCORE_INTERNAL gpucore_space gpucore_region_space(gpucore_lang_region *region);
GPUCORE_INTERNAL gpucore_lang_region *gpucore_region_of_place(gpucore_compiler *c, const gpucore_node *place);

/* ---- specialise.c ---- */

/* Copies the kernel and all that it reaches. The copies have no references, and each pointer has its region. */
GPUCORE_INTERNAL void gpucore_specialise(gpucore_lang_module *module, gpucore_lang_function *kernel);
/* For later passes: a call from `caller` to a built-in function. `argument` is a copy already, or NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_specialise_builtin_call(gpucore_lang_module *module,
                                                               gpucore_lang_function *caller,
                                                               const gpucore_token *token, const char *name,
                                                               gpucore_node *argument);

/* ---- uniformity.c ---- */

/* Finds the variables that may differ between a block's threads. */
GPUCORE_INTERNAL void gpucore_find_varying(gpucore_lang_module *module);
/* Whether some threads that start the statement together may miss a barrier in it, or leave it by a jump while others
 * stay. */
GPUCORE_INTERNAL int gpucore_diverges(gpucore_compiler *c, const gpucore_node *statement);

enum { GPUCORE_JUMP_BREAK = 1, GPUCORE_JUMP_CONTINUE = 2, GPUCORE_JUMP_RETURN = 4 };
/* The kinds of jump that can leave the statement. */
GPUCORE_INTERNAL unsigned gpucore_jumps_out_of(gpucore_compiler *c, const gpucore_node *statement);

/* ---- dynamic.c ---- */

/* Finds the variables that are known only at run time. After that, any value can be asked about. */
GPUCORE_INTERNAL void gpucore_find_dynamic(gpucore_lang_module *module);
GPUCORE_INTERNAL int gpucore_is_dynamic(gpucore_compiler *c, const gpucore_node *node);

/* ---- predicate.c ---- */

/* Rewrites the function so that all threads run its barriers, each doing the rest only while it is meant to.
 * Callees that must then be told which threads are active get `takes_mask`. */
GPUCORE_INTERNAL void gpucore_predicate(gpucore_lang_module *module, gpucore_lang_function *function);

/* ---- converge.c ---- */

/* Makes every thread of a block reach every barrier, on the targets that need it. */
GPUCORE_INTERNAL void gpucore_converge(gpucore_lang_module *module);

/* ---- pool.c ---- */

/* `arguments` is the pool of the kernel's argument block. */
GPUCORE_INTERNAL void gpucore_plan_pools(gpucore_lang_module *module, gpucore_cell_pool *arguments);
/* The pool that the place lies in, or NULL. */
GPUCORE_INTERNAL gpucore_cell_pool *gpucore_pool_of_place(const gpucore_node *place);
/* The plain number that a scalar is stored as. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_stored(const gpucore_lang_type *type);

#endif
