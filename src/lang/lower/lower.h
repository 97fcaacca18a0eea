/* From the checked functions to a module that a target can take. */
#ifndef GPUCORE_LANG_LOWER_H
#define GPUCORE_LANG_LOWER_H

#include "src/lang/tree.h"

/* Vulkan's pointers to shared or private memory can't be moved, or cast to another type. The variables that need
 * either lie in a pool: one array of cells, with offsets for pointers. */
typedef struct gpucore_cell_pool {
    gpucore_space space;
    gpucore_lang_list members; /* of variables; the dynamic shared array is the last */
    size_t size;
    const gpucore_lang_type *scalar; /* a cell is `lanes` of these */
    int lanes;
    int is_dynamic, is_arguments;
    int has_mixed_sizes;
    const gpucore_token *wide_atomic;
    int adds_floats; /* by an atomic, which needs a cell of that type */
    int is_aliased;  /* all of shared memory, which then has cells of every type */
    unsigned id;
} gpucore_cell_pool;

typedef struct gpucore_lang_module {
    gpucore_compiler *compiler;
    gpucore_lang_function *kernel;
    gpucore_lang_list functions;         /* callees before their callers */
    gpucore_lang_list shared, constants; /* of variables */
    gpucore_variable *constant_base;     /* the pointer to the constants' buffer, if there are any */
    size_t constant_bytes;
    gpucore_variable *fault_word;   /* the pointer through which a thread reports a fault, if there are any */
    gpucore_lang_list faults;       /* of strings: what the word can report */
    gpucore_variable *stopped;      /* whether this thread has failed an assertion */
    gpucore_lang_function *finale;  /* SPIR-V: runs after the kernel, however that returns; or NULL */
    int is_tuned;                   /* all its functions but the built-in ones are */
    int straightens_barriers;       /* every branch around a barrier counts as splitting the block */
    gpucore_lang_list pools;        /* SPIR-V */
    int reinterprets;               /* some pointer is cast to another type */
    gpucore_lang_function *current; /* the copy being made */
    const gpucore_token *first_double;
    unsigned capabilities; /* that it needs */
} gpucore_lang_module;

/* A trait of a built-in's `__fault`, or a template's `__unsupported`: the result is wrong, but the thread goes on. */
enum { GPUCORE_TRAIT_REPORTS = 1 << 20 };

enum { GPUCORE_TRAIT_TOGETHER = 1 << 25 }; /* of the function __block_keeps_together */

/* Where a pass is at work. */
typedef struct gpucore_lowering {
    gpucore_compiler *compiler;
    gpucore_lang_module *module;
    gpucore_lang_function *function;
} gpucore_lowering;

static inline gpucore_lang_function *gpucore_function_at(const gpucore_lang_module *module, int position) {
    return (gpucore_lang_function *)module->functions.items[position];
}
static inline gpucore_lowering gpucore_pass_over(gpucore_lang_module *module, int position) {
    gpucore_lowering pass = {module->compiler, module, gpucore_function_at(module, position)};
    return pass;
}
static inline int gpucore_function_is_tuned(const gpucore_lang_module *module, const gpucore_lang_function *function) {
    return function->token->file->is_builtin ? module->is_tuned : gpucore_is_tuned(module->compiler, function->token);
}

/* ---- lower.c ---- */

/* Runs the passes that the device needs on a specialised module. */
GPUCORE_INTERNAL void gpucore_lower(gpucore_lang_module *module);

/* ---- shapes.c: questions about a node ---- */

static inline int gpucore_is_loop(const gpucore_node *node) {
    return node->kind == GPUCORE_NODE_LOOP || node->kind == GPUCORE_NODE_DO;
}
/* `?:`, `&&` or `||`. */
GPUCORE_INTERNAL int gpucore_is_choice(const gpucore_node *node);
/* A choice's value where its condition holds, for arm 0, or fails, for arm 1. */
GPUCORE_INTERNAL gpucore_node *gpucore_arm_of_choice(gpucore_compiler *c, const gpucore_node *choice, int arm);
/* Whether the node's first operand decides which of the others run. */
GPUCORE_INTERNAL int gpucore_is_branching(const gpucore_node *node);

enum { GPUCORE_JUMP_BREAK = 1, GPUCORE_JUMP_CONTINUE = 2, GPUCORE_JUMP_RETURN = 4 };
GPUCORE_INTERNAL unsigned gpucore_jumps_caught_by(const gpucore_node *node);
/* The kinds of jump that can leave the statement. */
GPUCORE_INTERNAL unsigned gpucore_jumps_out_of(gpucore_compiler *c, const gpucore_node *statement);

/* NULL unless the node assigns to a variable, or to a part of one. */
GPUCORE_INTERNAL gpucore_variable *gpucore_assigned_variable(const gpucore_node *node);
/* Whether the node is a place in shared or global memory; and a volatile one. */
GPUCORE_INTERNAL int gpucore_is_common_memory(gpucore_compiler *c, const gpucore_node *node);
GPUCORE_INTERNAL int gpucore_is_volatile_memory(gpucore_compiler *c, const gpucore_node *node);

/* ---- build.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_truth(gpucore_compiler *c, const gpucore_token *token, int value);
GPUCORE_INTERNAL gpucore_node *gpucore_zero_like(gpucore_compiler *c, const gpucore_node *model);
/* NULL for a function that returns nothing. */
GPUCORE_INTERNAL gpucore_node *gpucore_zero_result(gpucore_compiler *c, const gpucore_lang_function *function);
GPUCORE_INTERNAL gpucore_node *gpucore_set_flag(gpucore_compiler *c, gpucore_node *flag, int value);
GPUCORE_INTERNAL gpucore_node *gpucore_new_block(gpucore_compiler *c, const gpucore_token *token,
                                                 const gpucore_lang_list *statements);
/* `second` may be NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_block_of(gpucore_compiler *c, gpucore_node *first, gpucore_node *second);
/* `first`, and then the block's statements. */
GPUCORE_INTERNAL gpucore_node *gpucore_block_after(gpucore_compiler *c, gpucore_node *first, const gpucore_node *block);
GPUCORE_INTERNAL gpucore_node *gpucore_new_if(gpucore_compiler *c, gpucore_node *condition, gpucore_node *statement);
GPUCORE_INTERNAL gpucore_node *gpucore_new_break(gpucore_compiler *c, const gpucore_token *token);
GPUCORE_INTERNAL gpucore_node *gpucore_break_unless(gpucore_compiler *c, gpucore_node *condition);
/* Adds a new variable that starts as the value, and returns it. */
GPUCORE_INTERNAL gpucore_node *gpucore_declare_as(gpucore_compiler *c, gpucore_lang_list *statements, const char *name,
                                                  gpucore_node *value);
/* Declares the variable in one block, and gives it its first value, which may be NULL, in another. */
GPUCORE_INTERNAL void gpucore_split_declaration(gpucore_compiler *c, gpucore_variable *variable, gpucore_node *value,
                                                gpucore_lang_list *outer, gpucore_lang_list *inner);
/* `argument` may be NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_call_builtin(const gpucore_lowering *pass, const gpucore_token *token,
                                                    const char *name, gpucore_node *argument);

/* Returns the node, whose operands are rewritten already, or a new one. Nodes may be shared, so it changes none. */
typedef gpucore_node *(*gpucore_rewriter)(gpucore_lowering *pass, gpucore_node *node);
GPUCORE_INTERNAL gpucore_node *gpucore_rewrite(gpucore_lowering *pass, gpucore_node *node, gpucore_rewriter rewriter);
/* Leaves out the functions that the rewriter adds. */
GPUCORE_INTERNAL void gpucore_rewrite_module(gpucore_lang_module *module, gpucore_rewriter rewriter);

/* ---- link.c ---- */

/* Lists the functions that are still called, each after its callees, and renews their traits and captures. */
GPUCORE_INTERNAL void gpucore_relink(gpucore_lang_module *module);

/* ---- inline.c ---- */

/* A block that does what the call does. The callee has no `return`. */
GPUCORE_INTERNAL gpucore_node *gpucore_inline_call(const gpucore_lowering *pass, const gpucore_node *call);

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
/* Whether the node's parts may be run by only some of the threads that reach it, or must be treated so. */
GPUCORE_INTERNAL int gpucore_splits_threads(const gpucore_lang_module *module, const gpucore_node *node);
/* The jumps out of the statement that only some threads may take. */
GPUCORE_INTERNAL unsigned gpucore_varying_jumps(const gpucore_lang_module *module, const gpucore_node *statement);
/* Whether some threads that start the statement together may miss a barrier in it, or leave it by a jump while others
 * stay. */
GPUCORE_INTERNAL int gpucore_diverges(const gpucore_lang_module *module, const gpucore_node *statement);

/* ---- dynamic.c ---- */

/* Finds the variables that are known only at run time. After that, any value can be asked about. */
GPUCORE_INTERNAL void gpucore_find_dynamic(gpucore_lang_module *module);
GPUCORE_INTERNAL int gpucore_is_dynamic(gpucore_compiler *c, const gpucore_node *node);

/* ---- predicate.c ---- */

/* Takes the nodes with this trait, BARRIER or DEEP, out of the branches around them. All threads then pass through
 * them, each doing its work only while it is meant to. */
GPUCORE_INTERNAL void gpucore_predicate(gpucore_lang_module *module, unsigned trait);

/* ---- converge.c ---- */

/* Makes a warp's stores to volatile memory happen together. */
GPUCORE_INTERNAL void gpucore_keep_warps_in_step(gpucore_lang_module *module);
/* Makes every thread of a block reach every barrier. */
GPUCORE_INTERNAL void gpucore_converge(gpucore_lang_module *module);

/* ---- fault.c ---- */

GPUCORE_INTERNAL gpucore_node *gpucore_fault_word(const gpucore_lowering *pass, const gpucore_token *token,
                                                  unsigned qualifiers);
/* The store that reports a fault at the token. `flags` is 0 or GPUCORE_LANG_FAULT_UNSUPPORTED. */
GPUCORE_INTERNAL gpucore_node *gpucore_report_fault(const gpucore_lowering *pass, const gpucore_token *token,
                                                    const char *text, unsigned flags);
/* A call of a built-in function that has a `__fault` of its own, which blames the token. */
GPUCORE_INTERNAL gpucore_node *gpucore_call_check(const gpucore_lowering *pass, const gpucore_token *blamed,
                                                  const char *name, gpucore_node *argument);
GPUCORE_INTERNAL void gpucore_lower_reports(gpucore_lang_module *module);
GPUCORE_INTERNAL void gpucore_stop_at_faults(gpucore_lang_module *module);

/* ---- polls.c ---- */

/* What code does to the memory that threads share. */
enum {
    GPUCORE_ACTION_READS = 1, /* what others may be changing */
    GPUCORE_ACTION_STORES_CONSTANT = 2,
    GPUCORE_ACTION_COUNTS = 4, /* by any other atomic */
    GPUCORE_ACTION_SWAPS = 8,
    GPUCORE_ACTION_POLLS = GPUCORE_ACTION_READS | GPUCORE_ACTION_COUNTS | GPUCORE_ACTION_SWAPS
};

typedef enum gpucore_wait_kind {
    GPUCORE_WAIT_NONE,
    GPUCORE_WAIT_BUSY, /* may be making progress, as an update by compare-and-swap does */
    GPUCORE_WAIT_IDLE
} gpucore_wait_kind;

/* Must come before the other two. */
GPUCORE_INTERNAL void gpucore_find_actions(gpucore_lang_module *module);
GPUCORE_INTERNAL unsigned gpucore_actions(gpucore_compiler *c, const gpucore_node *node);
GPUCORE_INTERNAL gpucore_wait_kind gpucore_wait_of(gpucore_compiler *c, const gpucore_node *loop);

/* ---- join.c ---- */

/* A rewriter, which must follow gpucore_find_varying and gpucore_find_actions. */
GPUCORE_INTERNAL gpucore_node *gpucore_join_arms(gpucore_lowering *pass, gpucore_node *node);

/* ---- meeting.c, wait.c, workarounds.c: one pass each ---- */

GPUCORE_INTERNAL void gpucore_check_meetings(gpucore_lang_module *module);
GPUCORE_INTERNAL void gpucore_lower_waits(gpucore_lang_module *module);
GPUCORE_INTERNAL void gpucore_work_around_quirks(gpucore_lang_module *module);

/* ---- limits.c ---- */

/* Brings the kernel within the device's most_nesting, or refuses it. */
GPUCORE_INTERNAL void gpucore_flatten(gpucore_lang_module *module);
/* Makes it report a fault if it has run past the device's most_loop_rounds. */
GPUCORE_INTERNAL void gpucore_check_loop_rounds(gpucore_lang_module *module);
GPUCORE_INTERNAL size_t gpucore_private_bytes(gpucore_lang_module *module);

/* ---- pool.c ---- */

/* `arguments` is the pool of the kernel's argument block. */
GPUCORE_INTERNAL void gpucore_plan_pools(gpucore_lang_module *module, gpucore_cell_pool *arguments);
/* The pool that the place lies in, or NULL. */
GPUCORE_INTERNAL gpucore_cell_pool *gpucore_pool_of_place(const gpucore_node *place);
/* The plain number that a scalar is stored as. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_type_stored(const gpucore_lang_type *type);

#endif
