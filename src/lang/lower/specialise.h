/* What the parts of gpucore_specialise share. */
#ifndef GPUCORE_LANG_SPECIALISE_H
#define GPUCORE_LANG_SPECIALISE_H

#include "src/lang/lower/lower.h"

/* ---- specialise.c ---- */

/* The first copies an expression for its value, or a statement. The second copies an lvalue as the place that it is. */
GPUCORE_INTERNAL gpucore_node *gpucore_specialise_node(gpucore_lang_module *module, gpucore_node *node);
GPUCORE_INTERNAL gpucore_node *gpucore_specialise_object(gpucore_lang_module *module, gpucore_node *node);
GPUCORE_INTERNAL gpucore_node *gpucore_address_of(gpucore_compiler *c, gpucore_node *place,
                                                  const gpucore_lang_type *referent);
GPUCORE_INTERNAL gpucore_node *gpucore_target_of(gpucore_compiler *c, gpucore_node *pointer,
                                                 const gpucore_lang_type *type);
/* Takes a node whose operands are copies, and gives it its region and its map. */
GPUCORE_INTERNAL gpucore_node *gpucore_resolve_regions(gpucore_lang_module *module, gpucore_node *node);

/* ---- meaning.c ---- */

/* The new variables behind some meanings, and their first values. */
typedef struct gpucore_bindings {
    gpucore_lang_list variables, values;
    int crosses_call;
} gpucore_bindings;

GPUCORE_INTERNAL gpucore_variable *gpucore_variable_like(gpucore_compiler *c, const gpucore_variable *original,
                                                         const gpucore_lang_type *type);
GPUCORE_INTERNAL int gpucore_binds_in_place(const gpucore_compiler *c, const gpucore_node *place);
/* Returns the meaning of a variable that starts as `value`, which may be NULL. */
GPUCORE_INTERNAL gpucore_node *gpucore_bind(gpucore_compiler *c, gpucore_bindings *bindings,
                                            const gpucore_variable *original, gpucore_node *value);
/* Whether two meanings differ only in their new variables, which `a_own` and `b_own` list. */
GPUCORE_INTERNAL int gpucore_same_meaning(gpucore_compiler *c, const gpucore_node *a, const gpucore_node *b,
                                          const gpucore_lang_list *a_own, const gpucore_lang_list *b_own);

/* ---- copies.c ---- */

GPUCORE_INTERNAL gpucore_lang_function *gpucore_make_copy(gpucore_lang_module *module, gpucore_lang_function *function,
                                                          const gpucore_lang_list *meanings,
                                                          const gpucore_lang_list *parameters, int gives_referent);
/* Whether the node is the const reference that a call returns, and may as well be returned as a value. */
GPUCORE_INTERNAL int gpucore_is_returned_const(const gpucore_node *node);
/* With `gives_referent`, the call gives the value of what its function returns a reference to. */
GPUCORE_INTERNAL gpucore_node *gpucore_specialise_call(gpucore_lang_module *module, const gpucore_node *call,
                                                       int gives_referent);

/* ---- aliasing.c ---- */

/* How a function could tell the object that a reference parameter is bound to from a copy of it. */
enum {
    GPUCORE_USE_ESCAPES = 1,  /* it takes the address */
    GPUCORE_USE_RETURNED = 2, /* it returns the reference */
    GPUCORE_USE_STALE = 4,    /* it reads the object after something that may have changed it */
    GPUCORE_USE_WRITES = 8    /* it changes what is not its own; which shows only to a caller that reads on */
};
GPUCORE_INTERNAL unsigned gpucore_use_of_parameter(gpucore_compiler *c, gpucore_lang_function *function, int position);
/* Whether the place is in a variable of the function itself, and not behind a pointer or a reference. */
GPUCORE_INTERNAL int gpucore_is_own_variable(const gpucore_node *place);

/* ---- pointer_map.c ---- */

/* A new map for a node or a variable of this type, or NULL if it needs none. */
GPUCORE_INTERNAL gpucore_pointer_map *gpucore_map_for(gpucore_compiler *c, const gpucore_lang_type *type);
/* The map of the node's own value, for a pointer to it; and back. Both pass NULL through. */
GPUCORE_INTERNAL gpucore_pointer_map *gpucore_map_of_value(gpucore_compiler *c, const gpucore_node *node);
GPUCORE_INTERNAL void gpucore_take_map(gpucore_compiler *c, gpucore_node *node, gpucore_pointer_map *map);
/* With no field, the map of an array's elements. */
GPUCORE_INTERNAL gpucore_pointer_map *gpucore_map_of_part(gpucore_compiler *c, gpucore_pointer_map *whole,
                                                          const gpucore_field *field);
GPUCORE_INTERNAL void gpucore_map_merge(gpucore_compiler *c, const gpucore_token *token, gpucore_pointer_map *a,
                                        gpucore_pointer_map *b);
/* Whether code made for the one serves the other. `type` is that of the node which has the map. */
GPUCORE_INTERNAL int gpucore_same_region(const gpucore_compiler *c, gpucore_lang_region *a, gpucore_lang_region *b);
GPUCORE_INTERNAL int gpucore_same_map(gpucore_compiler *c, const gpucore_lang_type *type, gpucore_pointer_map *a,
                                      gpucore_pointer_map *b);
GPUCORE_INTERNAL int gpucore_map_is_settled(gpucore_compiler *c, const gpucore_lang_type *type,
                                            gpucore_pointer_map *map);
GPUCORE_INTERNAL int gpucore_map_reaches(gpucore_compiler *c, gpucore_pointer_map *map, gpucore_lang_region *region);
/* Of the pointers in what this one points to. */
GPUCORE_INTERNAL void gpucore_map_require_global(gpucore_compiler *c, const gpucore_node *pointer);

/* ---- stored_pointers.c ---- */

GPUCORE_INTERNAL void gpucore_pack_stored_pointers(gpucore_lang_module *module);

#endif
