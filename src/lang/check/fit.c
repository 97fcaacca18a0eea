/* Which conversions exist, and which of two is the better. */
#include "src/lang/check/check.h"

enum { GPUCORE_DETOUR_TO_VOID = GPUCORE_MAX_TYPE_DEPTH + 1, GPUCORE_DETOUR_TO_BOOL };

GPUCORE_INTERNAL gpucore_fit gpucore_fit_of_rank(gpucore_rank rank) {
    gpucore_fit fit = {rank, NULL, GPUCORE_RANK_EXACT, 0, 0, NULL};
    return fit;
}

static gpucore_fit gpucore_fit_by_detour(gpucore_rank rank, int detour) {
    gpucore_fit fit = gpucore_fit_of_rank(rank);
    fit.detour = detour;
    return fit;
}

static int gpucore_compare_qualifiers(unsigned a, unsigned b) {
    return ((a & ~b & GPUCORE_CONST_VOLATILE) != 0) - ((b & ~a & GPUCORE_CONST_VOLATILE) != 0);
}

GPUCORE_INTERNAL int gpucore_compare_fits(const gpucore_fit *a, const gpucore_fit *b) {
    if (a->rank != b->rank) return (int)a->rank - (int)b->rank;
    if (a->rank == GPUCORE_RANK_CONSTRUCTED && (!a->converter || a->converter != b->converter)) return 0;
    if (a->rank_after != b->rank_after) return (int)a->rank_after - (int)b->rank_after;
    if (a->detour != b->detour) return a->detour - b->detour;
    if (a->added_qualifiers != b->added_qualifiers)
        return gpucore_compare_qualifiers(a->added_qualifiers, b->added_qualifiers);
    if (!a->referent || !b->referent || !gpucore_type_same(a->referent, b->referent)) return 0;
    return gpucore_compare_qualifiers(a->referent->qualifiers, b->referent->qualifiers);
}

/* ---- Numbers and pointers ---- */

static int gpucore_drops_qualifiers(const gpucore_lang_type *from, const gpucore_lang_type *to) {
    return (from->qualifiers & ~to->qualifiers & GPUCORE_CONST_VOLATILE) != 0;
}

/* 0 if they are one type, the steps to it if `to` is a base, and else -1. */
static int gpucore_steps_between(const gpucore_lang_type *from, const gpucore_lang_type *to, unsigned allowed) {
    if (allowed & GPUCORE_FIT_LAXLY ? gpucore_type_alike(from, to) : gpucore_type_same(from, to)) return 0;
    return to->kind == GPUCORE_TYPE_STRUCT ? gpucore_type_steps_to_base(from, to) : -1;
}

static gpucore_fit gpucore_fit_by_steps(int steps) {
    return gpucore_fit_by_detour(steps < 0 ? GPUCORE_RANK_NONE
                                 : steps   ? GPUCORE_RANK_CONVERTED
                                           : GPUCORE_RANK_EXACT,
                                 steps);
}

static gpucore_fit gpucore_pointer_fit(const gpucore_node *node, const gpucore_lang_type *type, unsigned allowed) {
    const gpucore_lang_type *from = node->type->base, *to = type->base;
    if (from && node->type->distinction)
        return gpucore_fit_of_rank(type->distinction ? GPUCORE_RANK_EXACT : GPUCORE_RANK_CONVERTED);
    if (!from)
        return gpucore_fit_of_rank(gpucore_node_is_null(node) && (node->is_literal || allowed & GPUCORE_FIT_LAXLY)
                                       ? GPUCORE_RANK_CONVERTED
                                       : GPUCORE_RANK_NONE);
    if (type->distinction || gpucore_drops_qualifiers(from, to)) return gpucore_fit_of_rank(GPUCORE_RANK_NONE);

    int steps = gpucore_steps_between(from, to, allowed);
    if (steps < 0 && to->kind == GPUCORE_TYPE_VOID) steps = GPUCORE_DETOUR_TO_VOID;
    if (steps < 0 && to->kind == GPUCORE_TYPE_POINTER && from->kind == GPUCORE_TYPE_POINTER &&
        to->qualifiers & GPUCORE_CONST && !gpucore_drops_qualifiers(from->base, to->base) &&
        gpucore_type_same(from->base, to->base))
        return gpucore_fit_by_detour(GPUCORE_RANK_EXACT, 1); /* `T **` as `const T *const *` */
    gpucore_fit fit = gpucore_fit_by_steps(steps);
    fit.added_qualifiers = to->qualifiers & ~from->qualifiers & GPUCORE_CONST_VOLATILE;
    return fit;
}

static gpucore_fit gpucore_number_fit(const gpucore_lang_type *from, const gpucore_lang_type *to, unsigned allowed) {
    const gpucore_distinction *enumeration = gpucore_type_is_enum(from) ? from->distinction : NULL;
    if (!(allowed & GPUCORE_FIT_LAXLY) && (gpucore_type_is_enum(to) || (enumeration && enumeration->is_scoped)))
        return gpucore_fit_of_rank(GPUCORE_RANK_NONE);
    if (gpucore_type_is_16_bit_float(from) || gpucore_type_is_16_bit_float(to))
        return gpucore_fit_of_rank(allowed & (GPUCORE_FIT_BY_FUNCTION | GPUCORE_FIT_LAXLY) ? GPUCORE_RANK_CONSTRUCTED
                                                                                           : GPUCORE_RANK_NONE);
    if (enumeration && gpucore_type_same(enumeration->underlying, to))
        return gpucore_fit_of_rank(GPUCORE_RANK_PROMOTED);
    const gpucore_lang_type *promoted =
        from->kind == GPUCORE_TYPE_FLOAT ? gpucore_type_basic(GPUCORE_TYPE_DOUBLE) : gpucore_type_promoted(from);
    return gpucore_type_same(promoted, to) ? gpucore_fit_by_detour(GPUCORE_RANK_PROMOTED, 1)
                                           : gpucore_fit_of_rank(GPUCORE_RANK_CONVERTED);
}

/* ---- Functions that convert ---- */

/* If several are equally good, the argument still fits, and choosing that parameter is the error. */
static gpucore_fit gpucore_fit_by_function(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                           unsigned allowed) {
    gpucore_lang_list candidates = {NULL, 0, 0};
    if (allowed & GPUCORE_FIT_BY_FUNCTION) candidates = gpucore_conversion_candidates(c, node, type, allowed);
    if (!candidates.count) return gpucore_fit_of_rank(GPUCORE_RANK_NONE);
    const gpucore_overload *best = gpucore_best_candidate(c, &candidates);
    gpucore_fit fit = best ? best->result_fit : gpucore_fit_of_rank(GPUCORE_RANK_EXACT);
    fit.rank_after = fit.rank;
    fit.rank = GPUCORE_RANK_CONSTRUCTED;
    fit.converter = best ? best->function : NULL;
    return fit;
}

/* ---- Lists in braces ---- */

GPUCORE_INTERNAL int gpucore_lacks_braces(gpucore_compiler *c, gpucore_node *item, const gpucore_lang_type *part) {
    if (!gpucore_type_is_aggregate(part) || (part->record && part->record->has_constructors) ||
        !gpucore_type_part_count(part))
        return 0;
    return item->kind != GPUCORE_NODE_BRACES && item->kind != GPUCORE_NODE_STRING &&
           !gpucore_fits(c, item, part, GPUCORE_FIT_BY_FUNCTION);
}

GPUCORE_INTERNAL int gpucore_is_for_empty_base(const gpucore_node *item, const gpucore_lang_type *type) {
    if (!type->record || !type->record->base || type->record->base_field) return 0;
    return item->kind == GPUCORE_NODE_BRACES ? !item->count
                                             : gpucore_type_steps_to_base(item->type, type->record->base) >= 0;
}

/* Takes items from `*next` on, and gives the worst of their fits. */
static gpucore_fit gpucore_parts_fit(gpucore_compiler *c, const gpucore_node *braces, int *next,
                                     const gpucore_lang_type *type, unsigned allowed) {
    gpucore_fit worst = gpucore_fit_of_rank(GPUCORE_RANK_EXACT);
    if (*next < braces->count && gpucore_is_for_empty_base(braces->operands[*next], type)) ++*next;
    for (size_t i = 0; *next < braces->count && i < gpucore_type_part_count(type); i++) {
        const gpucore_lang_type *part = gpucore_type_part(type, i, NULL);
        if (type->record && ((const gpucore_field *)type->record->fields.items[i])->is_reference)
            part = gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, part->base);
        gpucore_fit fit = gpucore_lacks_braces(c, braces->operands[*next], part)
                              ? gpucore_parts_fit(c, braces, next, part, allowed)
                              : gpucore_check_fit(c, braces->operands[(*next)++], part, allowed);
        if (fit.rank > worst.rank) worst = fit;
    }
    return worst;
}

static gpucore_fit gpucore_braces_fit(gpucore_compiler *c, gpucore_node *braces, const gpucore_lang_type *type,
                                      unsigned allowed) {
    gpucore_node *only = braces->count == 1 ? braces->operands[0] : NULL;
    if (only && only->kind != GPUCORE_NODE_BRACES &&
        (!gpucore_type_is_aggregate(type) || gpucore_type_steps_to_base(only->type, type) >= 0))
        return gpucore_check_fit(c, only, type, allowed);
    if (!gpucore_type_is_aggregate(type))
        return gpucore_fit_of_rank(braces->count ? GPUCORE_RANK_NONE : GPUCORE_RANK_EXACT);

    int fits, used = 0;
    if (type->record && type->record->has_constructors) {
        fits =
            gpucore_constructor_candidates(c, type, braces->operands, braces->count, allowed | GPUCORE_FIT_EXPLICITLY)
                .count ||
            (!braces->count && type->record->has_plain_default_constructor);
    } else {
        gpucore_fit worst = gpucore_parts_fit(c, braces, &used, type, allowed);
        fits = worst.rank != GPUCORE_RANK_NONE && used == braces->count &&
               !(used && type->record && type->record->has_plain_default_constructor && type->record->lends_padding);
        if (fits && !type->record) return gpucore_fit_by_detour(worst.rank, (int)type->length);
    }
    gpucore_fit fit = gpucore_fit_of_rank(fits ? GPUCORE_RANK_CONSTRUCTED : GPUCORE_RANK_NONE);
    fit.converter = type->record;
    return fit;
}

/* ---- Anything ---- */

GPUCORE_INTERNAL int gpucore_binds_directly(const gpucore_node *node, const gpucore_lang_type *referent,
                                            unsigned allowed) {
    return gpucore_steps_between(node->type, referent, allowed) >= 0 &&
           !gpucore_drops_qualifiers(node->type, referent) && gpucore_names_object(node);
}

static gpucore_fit gpucore_reference_fit(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                         unsigned allowed) {
    const gpucore_lang_type *referent = type->base;
    int steps = gpucore_steps_between(node->type, referent, allowed);
    int takes_values = (referent->qualifiers & GPUCORE_CONST_VOLATILE) == GPUCORE_CONST &&
                       (referent->kind != GPUCORE_TYPE_ARRAY || node->kind == GPUCORE_NODE_BRACES);
    gpucore_fit fit;
    if (gpucore_binds_directly(node, referent, allowed))
        fit = gpucore_fit_by_steps(steps);
    else if (steps >= 0 && gpucore_names_object(node) && !(allowed & GPUCORE_FIT_LAXLY))
        fit = gpucore_fit_of_rank(GPUCORE_RANK_NONE);
    else
        fit = takes_values ? gpucore_check_fit(c, node, referent, allowed)
                           : gpucore_fit_by_function(c, node, type, allowed);
    fit.referent = referent;
    return fit;
}

GPUCORE_INTERNAL gpucore_fit gpucore_check_fit(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                               unsigned allowed) {
    const gpucore_lang_type *from = node->type;
    gpucore_spend(c, 1);
    if (type->kind == GPUCORE_TYPE_REFERENCE) return gpucore_reference_fit(c, node, type, allowed);
    if (node->kind == GPUCORE_NODE_BRACES) return gpucore_braces_fit(c, node, type, allowed);
    if (type->kind == GPUCORE_TYPE_ARRAY || type->kind == GPUCORE_TYPE_VOID)
        return gpucore_fit_of_rank(GPUCORE_RANK_NONE);

    int steps = gpucore_steps_between(from, type, allowed);
    if (steps >= 0) return gpucore_fit_by_steps(steps);
    if (from->record || type->record) return gpucore_fit_by_function(c, node, type, allowed);
    if (type->kind == GPUCORE_TYPE_POINTER) return gpucore_pointer_fit(node, type, allowed);
    if (from->base && type->kind == GPUCORE_TYPE_BOOL && (!from->distinction || allowed & GPUCORE_FIT_LAXLY))
        return gpucore_fit_by_detour(GPUCORE_RANK_CONVERTED, GPUCORE_DETOUR_TO_BOOL);
    return gpucore_type_is_arithmetic(from) && gpucore_type_is_arithmetic(type)
               ? gpucore_number_fit(from, type, allowed)
               : gpucore_fit_of_rank(GPUCORE_RANK_NONE);
}

GPUCORE_INTERNAL int gpucore_fits(gpucore_compiler *c, gpucore_node *node, const gpucore_lang_type *type,
                                  unsigned allowed) {
    return gpucore_check_fit(c, node, type, allowed).rank != GPUCORE_RANK_NONE;
}
