/* Choosing among functions. One that cannot be read is refused as soon as it might take the call, so that it never
 * loses to one that can. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* ---- Which can take the call ---- */

/* Only its qualifiers rank an object, and a temporary may be changed too. */
static gpucore_fit gpucore_object_fit(const gpucore_node *object, const gpucore_lang_function *method) {
    const gpucore_lang_type *wanted = method->object->type->base;
    int is_lvalue = gpucore_names_object(object);
    int fits = gpucore_type_steps_to_base(object->type, wanted) >= 0 &&
               !(object->type->qualifiers & ~wanted->qualifiers & GPUCORE_CONST_VOLATILE) &&
               !(is_lvalue ? method->needs_rvalue : method->needs_lvalue && wanted->qualifiers != GPUCORE_CONST);
    gpucore_fit fit = gpucore_fit_of_rank(fits ? GPUCORE_RANK_EXACT : GPUCORE_RANK_NONE);
    fit.detour = !is_lvalue && method->needs_lvalue;
    fit.added_qualifiers = wanted->qualifiers;
    return fit;
}

/* NULL if it cannot take the call. */
static gpucore_overload *gpucore_candidate_for(gpucore_compiler *c, const gpucore_call *call,
                                               gpucore_lang_function *function, unsigned allowed) {
    int count = function->has_object + call->arguments.count;
    if (count > function->parameters.count || (function->has_object && !call->object)) return NULL;
    if (count < function->parameters.count && !gpucore_variable_at(&function->parameters, count)->default_argument)
        return NULL;

    gpucore_overload *candidate = GPUCORE_LANG_NEW(c, gpucore_overload);
    candidate->function = function;
    candidate->fits = (gpucore_fit *)gpucore_lang_allocate(c, (size_t)count * sizeof(gpucore_fit) + 1);
    for (int i = 0; i < count; i++) {
        int is_object = i < function->has_object;
        gpucore_node *operand = is_object ? call->object : gpucore_node_at(&call->arguments, i - function->has_object);
        candidate->fits[i] =
            is_object ? gpucore_object_fit(operand, function)
                      : gpucore_check_fit(c, operand, gpucore_variable_at(&function->parameters, i)->type, allowed);
        if (candidate->fits[i].rank == GPUCORE_RANK_NONE) return NULL;
        gpucore_list_add(c, &candidate->operands, operand);
    }
    return candidate;
}

/* The host's functions compete too, as they do in nvcc. One that takes the host's types cannot fit a kernel's values.
 */
GPUCORE_INTERNAL void gpucore_add_candidates(gpucore_compiler *c, const gpucore_call *call,
                                             const gpucore_lang_list *declarations, unsigned allowed,
                                             gpucore_lang_list *candidates) {
    for (int i = 0; i < declarations->count; i++) {
        gpucore_declaration *declaration = (gpucore_declaration *)declarations->items[i];
        if (declaration->is_kernel || declaration->is_specialisation ||
            (call->has_template_arguments && !declaration->template_parameters))
            continue;
        if (!gpucore_function_could_take(declaration, call->arguments.count)) continue;
        if (!declaration->is_device && !gpucore_function_is_legible(c, declaration)) continue;
        gpucore_nest(c, call->token, 4);
        gpucore_lang_function *function = gpucore_deduce_instance(c, declaration, &call->template_arguments,
                                                                  &call->arguments, (allowed & GPUCORE_FIT_LAXLY) != 0);
        gpucore_overload *candidate = function ? gpucore_candidate_for(c, call, function, allowed) : NULL;
        gpucore_nest(c, call->token, -4);
        if (candidate) gpucore_list_add(c, candidates, candidate);
    }
}

/* ---- Which is best ---- */

static int gpucore_is_of_derived(const gpucore_declaration *a, const gpucore_declaration *b) {
    return a->home->owner && b->home->owner && gpucore_type_steps_to_base(a->home->owner, b->home->owner) > 0;
}

/* Between two that take the last `count` operands equally well. */
static int gpucore_wins_tie(gpucore_compiler *c, const gpucore_overload *a, const gpucore_overload *b, int count) {
    gpucore_declaration *first = a->function->declaration, *second = b->function->declaration;
    int results = gpucore_compare_fits(&a->result_fit, &b->result_fit);
    if (results && !first->is_constructor && !second->is_constructor) return results < 0;
    if (first->is_device != second->is_device && gpucore_function_same_signature(a->function, b->function) &&
        !first->template_parameters == !second->template_parameters)
        return first->is_device;
    if (!first->template_parameters != !second->template_parameters) return !first->template_parameters;
    if (first->start->file->is_builtin != second->start->file->is_builtin) return second->start->file->is_builtin;
    if (gpucore_function_redeclares(c, a->function, b->function) && (!first->body || !second->body))
        return first->start < second->start;
    if (first->template_parameters) {
        count -= a->function->has_object && b->function->has_object;
        int a_first = a->operands.count - count, b_first = b->operands.count - count;
        if (gpucore_is_more_specialised(c, first, a_first, second, b_first, count)) return 1;
        if (gpucore_is_more_specialised(c, second, b_first, first, a_first, count)) return 0;
    }
    return gpucore_is_of_derived(first, second) && gpucore_function_same_signature(a->function, b->function);
}

/* The operands are compared from the last, since a static method takes no object. */
static int gpucore_is_better(gpucore_compiler *c, const gpucore_overload *a, const gpucore_overload *b) {
    int count = a->operands.count < b->operands.count ? a->operands.count : b->operands.count, wins = 0;
    gpucore_spend(c, 4 + (size_t)count);
    for (int i = 1; i <= count; i++) {
        gpucore_fit first = a->fits[a->operands.count - i], second = b->fits[b->operands.count - i];
        if (i == count && a->operands.count == b->operands.count &&
            a->function->has_object != b->function->has_object) {
            gpucore_fit *object = a->function->has_object ? &first : &second;
            object->referent = (a->function->has_object ? a : b)->function->object->type->base;
            object->added_qualifiers = 0;
        }
        int order = gpucore_compare_fits(&first, &second);
        if (order > 0) return 0;
        wins |= order < 0;
    }
    return wins || gpucore_wins_tie(c, a, b, count);
}

GPUCORE_INTERNAL gpucore_overload *gpucore_best_candidate(gpucore_compiler *c, const gpucore_lang_list *candidates) {
    gpucore_overload *best = (gpucore_overload *)candidates->items[0];
    for (int i = 1; i < candidates->count; i++)
        if (gpucore_is_better(c, (gpucore_overload *)candidates->items[i], best))
            best = (gpucore_overload *)candidates->items[i];
    for (int i = 0; i < candidates->count; i++)
        if (candidates->items[i] != best && !gpucore_is_better(c, best, (gpucore_overload *)candidates->items[i]))
            return NULL;
    return best;
}

/* ---- Constructors and conversion operators ---- */

static gpucore_call gpucore_unnamed_call(gpucore_compiler *c) {
    gpucore_call call;
    memset(&call, 0, sizeof call);
    call.token = c->at.token;
    return call;
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_constructor_candidates(gpucore_compiler *c, const gpucore_lang_type *type,
                                                                  gpucore_node *const *arguments, int count,
                                                                  unsigned allowed) {
    gpucore_call call = gpucore_unnamed_call(c);
    gpucore_lang_list usable = {NULL, 0, 0}, candidates = {NULL, 0, 0};
    for (int i = 0; i < count; i++) gpucore_list_add(c, &call.arguments, arguments[i]);
    for (; type; type = type->record->inherits_constructors ? type->record->base : NULL) {
        gpucore_lang_list own = gpucore_own_functions(c, type->record, GPUCORE_CONSTRUCTOR_NAME);
        for (int i = 0; i < own.count; i++)
            if (allowed & GPUCORE_FIT_EXPLICITLY ||
                !(((const gpucore_declaration *)own.items[i])->flags & GPUCORE_FLAG_EXPLICIT))
                gpucore_list_add(c, &usable, own.items[i]);
    }
    gpucore_add_candidates(c, &call, &usable, allowed & ~(unsigned)GPUCORE_FIT_EXPLICITLY, &candidates);
    return candidates;
}

/* An explicit operator must give the very type. */
static int gpucore_result_fits(gpucore_compiler *c, gpucore_overload *candidate, const gpucore_lang_type *type,
                               unsigned allowed) {
    gpucore_lang_function *function = candidate->function;
    if (function->result->kind == GPUCORE_TYPE_AUTO)
        candidate->function = function = gpucore_function_define(c, function, function->token);
    int is_explicit = (function->declaration->flags & GPUCORE_FLAG_EXPLICIT) != 0;
    if (!type) return !is_explicit && !gpucore_type_referent(function->result)->record;
    candidate->result_fit = gpucore_check_fit(c, gpucore_sample_of(c, function->token, function->result), type,
                                              allowed & GPUCORE_FIT_LAXLY);
    if (is_explicit && !(allowed & GPUCORE_FIT_LAXLY))
        return allowed & GPUCORE_FIT_EXPLICITLY && candidate->result_fit.rank == GPUCORE_RANK_EXACT;
    return candidate->result_fit.rank != GPUCORE_RANK_NONE;
}

/* Whether a derived struct has its own operator for the same type. */
static int gpucore_conversion_is_hidden(const gpucore_lang_function *function, const gpucore_lang_list *all) {
    for (int i = 0; i < all->count; i++) {
        const gpucore_lang_function *other = ((const gpucore_overload *)all->items[i])->function;
        if (gpucore_is_of_derived(other->declaration, function->declaration) &&
            gpucore_type_same(other->result, function->result))
            return 1;
    }
    return 0;
}

static gpucore_lang_list gpucore_conversion_operators(gpucore_compiler *c, gpucore_node *object) {
    gpucore_call call = gpucore_unnamed_call(c);
    gpucore_lang_list all = {NULL, 0, 0};
    call.object = object;
    for (const gpucore_lang_type *type = object->type; type && type->kind == GPUCORE_TYPE_STRUCT;
         type = type->record->base) {
        gpucore_lang_list own = gpucore_own_functions(c, type->record, GPUCORE_CONVERSION_NAME);
        for (int i = 0; i < own.count; i++) {
            const gpucore_declaration *declaration = (const gpucore_declaration *)own.items[i];
            if (declaration->template_parameters && declaration->is_device)
                gpucore_reject(c, declaration->name_token,
                               "a conversion operator cannot be a template; write one for each type");
        }
        gpucore_add_candidates(c, &call, &own, 0, &all);
    }
    return all;
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_conversion_candidates(gpucore_compiler *c, gpucore_node *node,
                                                                 const gpucore_lang_type *type, unsigned allowed) {
    gpucore_lang_list candidates = {NULL, 0, 0}, operators = gpucore_conversion_operators(c, node);
    if (type && type->record && type->record->has_constructors)
        candidates = gpucore_constructor_candidates(
            c, type, &node, 1, allowed & GPUCORE_FIT_LAXLY ? GPUCORE_FIT_LAXLY | GPUCORE_FIT_EXPLICITLY : 0);
    for (int i = 0; i < operators.count; i++) {
        gpucore_overload *candidate = (gpucore_overload *)operators.items[i];
        if (gpucore_result_fits(c, candidate, type, allowed) &&
            !gpucore_conversion_is_hidden(candidate->function, &operators))
            gpucore_list_add(c, &candidates, candidate);
    }
    return candidates;
}
