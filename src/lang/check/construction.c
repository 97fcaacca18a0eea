/* Making a struct with a constructor, and converting one with an operator. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* An inherited constructor makes the base, and the other fields get their defaults. */
static gpucore_node *gpucore_complete_derived(gpucore_compiler *c, gpucore_node *made, const gpucore_lang_type *type) {
    if (!type || !type->record || gpucore_type_steps_to_base(type, made->type) <= 0) return made;
    gpucore_lang_list parts = {NULL, 0, 0};
    gpucore_list_add(c, &parts, gpucore_complete_derived(c, made, type->record->base));
    for (int i = 1; i < type->record->fields.count; i++)
        gpucore_list_add(c, &parts, gpucore_default_part(c, made->token, type, (size_t)i));
    return gpucore_node_of_list(c, GPUCORE_NODE_AGGREGATE, made->token, gpucore_type_plain(c, type), &parts);
}

/* In C++'s own terms if any fits so. */
static gpucore_lang_list gpucore_any_constructors(gpucore_compiler *c, const gpucore_lang_type *type,
                                                  gpucore_node *const *arguments, int count) {
    unsigned allowed = GPUCORE_FIT_BY_FUNCTION | GPUCORE_FIT_EXPLICITLY;
    gpucore_lang_list candidates = gpucore_constructor_candidates(c, type, arguments, count, allowed);
    return candidates.count || c->at.substitution
               ? candidates
               : gpucore_constructor_candidates(c, type, arguments, count, allowed | GPUCORE_FIT_LAXLY);
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_construction(gpucore_compiler *c, const gpucore_token *token,
                                                          const gpucore_lang_type *type, gpucore_node *const *arguments,
                                                          int count) {
    gpucore_call call = gpucore_call_with(c, token, type->record->name, NULL, NULL);
    for (int i = 0; i < count; i++) gpucore_list_add(c, &call.arguments, arguments[i]);
    gpucore_lang_list candidates = gpucore_any_constructors(c, type, arguments, count);
    if (candidates.count)
        return gpucore_complete_derived(
            c, gpucore_call_function(c, &call, gpucore_choose_candidate(c, &call, &candidates)), type);
    if (!count) return NULL;
    gpucore_reject(c, token, "no constructor of '%s' takes (%s)", type->record->name,
                   gpucore_describe_arguments(c, &call));
}

/* The copy constructor that C++ supplies competes too: it takes a derived struct, or what converts to this one. */
GPUCORE_INTERNAL gpucore_node *gpucore_check_direct_construction(gpucore_compiler *c, const gpucore_token *token,
                                                                 const gpucore_lang_type *type,
                                                                 gpucore_node *argument) {
    gpucore_lang_list candidates =
        gpucore_constructor_candidates(c, type, &argument, 1, GPUCORE_FIT_BY_FUNCTION | GPUCORE_FIT_EXPLICITLY);
    gpucore_fit copy = gpucore_check_fit(c, argument, type, GPUCORE_FIT_BY_FUNCTION | GPUCORE_FIT_EXPLICITLY);
    int copies = copy.rank != GPUCORE_RANK_NONE;
    for (int i = 0; i < candidates.count; i++)
        copies &= copy.rank < GPUCORE_RANK_CONSTRUCTED &&
                  gpucore_compare_fits(&copy, ((const gpucore_overload *)candidates.items[i])->fits) <= 0;
    if (!copies) return gpucore_check_construction(c, token, type, &argument, 1);
    if (argument->kind != GPUCORE_NODE_BRACES)
        argument = gpucore_check_own_conversion(c, argument, type, GPUCORE_FIT_EXPLICITLY);
    return gpucore_mere_value(c, gpucore_check_convert(c, argument, type));
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_own_conversion(gpucore_compiler *c, gpucore_node *node,
                                                            const gpucore_lang_type *type, unsigned allowed) {
    const gpucore_lang_type *wanted = type ? gpucore_type_referent(type) : NULL;
    if (wanted ? (!node->type->record && !wanted->record) || gpucore_type_steps_to_base(node->type, wanted) >= 0
               : !node->type->record)
        return node;
    gpucore_lang_list candidates = gpucore_conversion_candidates(c, node, type, allowed);
    if (!candidates.count && type && !c->at.substitution)
        candidates = gpucore_conversion_candidates(c, node, type, allowed | GPUCORE_FIT_LAXLY);
    if (!candidates.count) return node;
    const gpucore_overload *best = gpucore_best_candidate(c, &candidates);
    if (!best)
        gpucore_reject(c, node->token, "'%s' converts in more than one way here; use a cast",
                       gpucore_type_describe(c, node->type));
    gpucore_call call = gpucore_call_with(c, node->token, GPUCORE_CONVERSION_NAME, NULL, NULL);
    gpucore_node *converted = gpucore_call_function(c, &call, best);
    return best->function->declaration->is_constructor ? gpucore_complete_derived(c, converted, type) : converted;
}
