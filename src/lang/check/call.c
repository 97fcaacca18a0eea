/* Calls: of functions by name, of operators, and of the functions that make and convert structs. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

/* ---- Built-in functions, which stand for more overloads than are written ---- */

static gpucore_type_kind gpucore_kind_taken(const gpucore_overload *candidate, int position) {
    return gpucore_variable_at(&candidate->function->parameters, position)->type->kind;
}

/* The built-in among the candidates whose first parameter is of this kind, or NULL. */
static gpucore_overload *gpucore_builtin_taking(const gpucore_lang_list *candidates, gpucore_type_kind kind) {
    for (int i = 0; i < candidates->count; i++) {
        gpucore_overload *candidate = (gpucore_overload *)candidates->items[i];
        if (candidate->function->token->file->is_builtin && candidate->operands.count &&
            gpucore_kind_taken(candidate, 0) == kind)
            return candidate;
    }
    return NULL;
}

/* NULL unless they are all numbers. */
static const gpucore_lang_type *gpucore_common_argument(const gpucore_call *call) {
    const gpucore_lang_type *common = gpucore_type_basic(GPUCORE_TYPE_INT);
    for (int i = 0; common && i < call->arguments.count; i++) {
        const gpucore_lang_type *type = gpucore_node_at(&call->arguments, i)->type;
        common = gpucore_type_is_arithmetic(type) ? gpucore_type_common(common, type) : NULL;
    }
    return common;
}

/* With mixed arguments, as in max(0, x) or sqrt(n), one works in their common type, or else in double. */
static gpucore_overload *gpucore_best_builtin(const gpucore_call *call, const gpucore_lang_list *candidates) {
    const gpucore_lang_type *common = gpucore_common_argument(call);
    if (!common) return NULL;
    for (int i = 0; i < candidates->count; i++) {
        const gpucore_lang_function *function = ((const gpucore_overload *)candidates->items[i])->function;
        if (!function->token->file->is_builtin && function->declaration->is_device) return NULL;
    }
    gpucore_overload *best = gpucore_builtin_taking(candidates, common->kind);
    return best ? best
                : gpucore_builtin_taking(candidates, gpucore_type_is_16_bit_float(common) ? GPUCORE_TYPE_FLOAT
                                                                                          : GPUCORE_TYPE_DOUBLE);
}

/* <cmath> takes an integer for a double, so fmax(x, 0) and pow(x, 2) work in double. CUDA's min and max are not its. */
static gpucore_overload *gpucore_widen_maths(const gpucore_call *call, gpucore_overload *best,
                                             const gpucore_lang_list *candidates) {
    if (!best->function->token->file->is_builtin || call->token->file->is_builtin ||
        gpucore_token_is(call->token, "min") || gpucore_token_is(call->token, "max"))
        return best;
    for (int i = 0; i < best->operands.count; i++) {
        gpucore_type_kind given = gpucore_node_at(&best->operands, i)->type->kind;
        if (gpucore_kind_taken(best, i) != GPUCORE_TYPE_FLOAT ||
            (given > GPUCORE_TYPE_ULONG && given != GPUCORE_TYPE_DOUBLE))
            continue;
        gpucore_overload *wide = gpucore_builtin_taking(candidates, GPUCORE_TYPE_DOUBLE);
        if (wide) return wide;
    }
    return best;
}

/* ---- Calling the one chosen ---- */

static const char *gpucore_describe_arguments(gpucore_compiler *c, const gpucore_call *call) {
    gpucore_lang_list types = {NULL, 0, 0};
    for (int i = 0; i < call->arguments.count; i++)
        gpucore_list_add(c, &types, gpucore_type_describe(c, gpucore_node_at(&call->arguments, i)->type));
    return gpucore_spell_list(c, &types, ", ");
}

static GPUCORE_NORETURN void gpucore_reject_call(gpucore_compiler *c, const gpucore_call *call,
                                                 const gpucore_lang_list *declarations) {
    const char *name = call->name->text;
    if (!declarations->count) gpucore_reject_undeclared(c, call->token, call->name);
    int is_device = 0;
    for (int i = 0; i < declarations->count; i++)
        is_device |= ((const gpucore_declaration *)declarations->items[i])->is_device;
    if (((const gpucore_declaration *)declarations->items[0])->is_kernel)
        gpucore_reject(c, call->token, "a kernel cannot launch '%s'; launch it from the host", name);
    if (!is_device) gpucore_reject(c, call->token, "'%s' is a host function; mark it __device__", name);
    gpucore_reject(c, call->token, "no matching function for call to '%s(%s)'", name,
                   gpucore_describe_arguments(c, call));
}

static gpucore_node *gpucore_argument_for(gpucore_compiler *c, const gpucore_overload *chosen, int position) {
    const gpucore_variable *parameter = gpucore_variable_at(&chosen->function->parameters, position);
    gpucore_node *argument = position < chosen->operands.count
                                 ? gpucore_node_at(&chosen->operands, position)
                                 : gpucore_function_default_argument(c, chosen->function, parameter);
    if (position >= chosen->function->has_object) return gpucore_check_convert(c, argument, parameter->type);
    argument = gpucore_base_object(c, argument, parameter->type->base);
    return gpucore_names_object(argument) ? gpucore_check_convert(c, argument, parameter->type)
                                          : gpucore_temporary_copy(c, argument);
}

/* A reference that may lead into a table stays a call, since its address may matter. */
static gpucore_node *gpucore_constant_result(gpucore_compiler *c, gpucore_node *call) {
    const gpucore_lang_function *function = call->as.function;
    int is_reference = function->result->kind == GPUCORE_TYPE_REFERENCE;
    if (!function->is_constexpr || (is_reference && !function->token->file->is_builtin)) return NULL;
    for (int i = 0; is_reference && i < call->count; i++)
        if (call->operands[i]->kind != GPUCORE_NODE_CONSTANT) return NULL;
    gpucore_node *constant = gpucore_evaluate(c, is_reference ? gpucore_check_dereference(c, call->token, call) : call);
    return constant && !is_reference ? gpucore_mere_value(c, constant) : constant;
}

static gpucore_node *gpucore_call_function(gpucore_compiler *c, const gpucore_call *call,
                                           const gpucore_overload *chosen) {
    gpucore_lang_function *function = chosen->function;
    if (function->declaration->is_deleted)
        gpucore_reject(c, call->token, "'%s' is deleted for these arguments", function->token->name->text);
    if (!function->declaration->is_device)
        gpucore_reject(c, call->token, "'%s' is a host function; mark it __device__", function->token->name->text);
    gpucore_lang_list arguments = {NULL, 0, 0};
    int writes = 0;
    for (int i = 0; i < function->parameters.count; i++) {
        const gpucore_lang_type *type = gpucore_variable_at(&function->parameters, i)->type;
        gpucore_list_add(c, &arguments, gpucore_argument_for(c, chosen, i));
        writes |= (type->base && !(type->base->qualifiers & GPUCORE_CONST)) ||
                  gpucore_type_holds_pointer(type->base ? type->base : type);
    }
    if (function->result->kind == GPUCORE_TYPE_AUTO) function = gpucore_function_define(c, function, call->token);
    if (function->result->kind == GPUCORE_TYPE_AUTO)
        gpucore_reject(c, call->token, "'%s' is used before its return type is known", call->name->text);

    const gpucore_lang_type *result = function->result;
    if (result->kind == GPUCORE_TYPE_REFERENCE) result = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, result->base);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_CALL, call->token, result, &arguments);
    node->own_traits |= function->traits;
    node->writes |= (unsigned)writes;
    node->as.function = function;
    gpucore_node *constant =
        c->at.is_unevaluated && !function->declaration->body ? NULL : gpucore_constant_result(c, node);
    if (constant) return constant;

    if (function->spelling) {
        node->kind = GPUCORE_NODE_NATIVE;
        node->as.text = function->spelling;
        node->own_traits = function->traits | (result->kind == GPUCORE_TYPE_VOID ? GPUCORE_TRAIT_EFFECT : 0);
    }
    gpucore_node_update(c, node);
    return function->result->kind == GPUCORE_TYPE_REFERENCE ? gpucore_check_dereference(c, call->token, node) : node;
}

static gpucore_overload *gpucore_choose_candidate(gpucore_compiler *c, const gpucore_call *call,
                                                  const gpucore_lang_list *candidates) {
    gpucore_overload *best = gpucore_best_candidate(c, candidates);
    if (!best) best = gpucore_best_builtin(call, candidates);
    if (!best)
        gpucore_reject(c, call->token, "call to '%s(%s)' is ambiguous; cast the arguments", call->name->text,
                       gpucore_describe_arguments(c, call));
    gpucore_refuse_doubtful_call(c, call->token, best->function, &call->arguments);
    return gpucore_widen_maths(call, best, candidates);
}

static gpucore_node *gpucore_call_best(gpucore_compiler *c, const gpucore_call *call,
                                       const gpucore_lang_list *candidates) {
    return gpucore_call_function(c, call, gpucore_choose_candidate(c, call, candidates));
}

/* ---- By name ---- */

/* A host function that shares a built-in's name is there for compilers that lack the built-in. */
static gpucore_lang_list gpucore_named_functions(gpucore_compiler *c, const gpucore_call *call) {
    gpucore_lang_list all = gpucore_lookup_functions(c, call->qualifier, call->name, &call->arguments),
                      kept = {NULL, 0, 0};
    int has_builtin = 0;
    for (int i = 0; i < all.count; i++)
        has_builtin |= ((const gpucore_declaration *)all.items[i])->start->file->is_builtin;
    for (int i = 0; i < all.count; i++)
        if (!has_builtin || ((const gpucore_declaration *)all.items[i])->is_device)
            gpucore_list_add(c, &kept, all.items[i]);
    return kept;
}

/* One min, max or abs serves both `long` and `long long`. */
static gpucore_node *gpucore_keep_twin(gpucore_compiler *c, const gpucore_call *call, gpucore_node *result) {
    if (!gpucore_token_is(call->token, "min") && !gpucore_token_is(call->token, "max") &&
        !gpucore_token_is(call->token, "abs"))
        return result;
    const gpucore_lang_type *common = gpucore_common_argument(call);
    return common && gpucore_type_alike(common, result->type) ? gpucore_check_convert(c, result, common) : result;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_call(gpucore_compiler *c, gpucore_call *call) {
    if (!call->token->file->is_builtin) c->latest = call->token;
    gpucore_lang_list declarations = gpucore_named_functions(c, call), candidates = {NULL, 0, 0};
    gpucore_add_candidates(c, call, &declarations, GPUCORE_FIT_BY_FUNCTION, &candidates);
    if (!candidates.count && !c->at.substitution)
        gpucore_add_candidates(c, call, &declarations, GPUCORE_FIT_BY_FUNCTION | GPUCORE_FIT_LAXLY, &candidates);
    if (!candidates.count) gpucore_reject_call(c, call, &declarations);
    const gpucore_overload *best = gpucore_choose_candidate(c, call, &candidates);
    gpucore_node *node = gpucore_call_function(c, call, best);
    if (call->object && !best->function->has_object) return gpucore_check_comma(c, call->object, node);
    return best->function->token->file->is_builtin && !best->function->template_arguments.count
               ? gpucore_keep_twin(c, call, node)
               : node;
}

GPUCORE_INTERNAL int gpucore_call_fits_exactly(gpucore_compiler *c, const gpucore_call *call) {
    gpucore_lang_list declarations = gpucore_named_functions(c, call), candidates = {NULL, 0, 0};
    gpucore_add_candidates(c, call, &declarations, 0, &candidates);
    for (int i = 0; i < candidates.count; i++) {
        const gpucore_overload *candidate = (const gpucore_overload *)candidates.items[i];
        int is_exact = candidate->function->declaration->is_device && candidate->function->declaration->body &&
                       !candidate->function->template_arguments.count;
        for (int k = 0; k < candidate->operands.count; k++) is_exact &= candidate->fits[k].rank == GPUCORE_RANK_EXACT;
        if (is_exact) return 1;
    }
    return 0;
}

static gpucore_call gpucore_call_with(gpucore_compiler *c, const gpucore_token *token, const char *name,
                                      gpucore_node *a, gpucore_node *b) {
    gpucore_call call;
    memset(&call, 0, sizeof call);
    call.token = token;
    call.name = gpucore_intern(c, name);
    if (a) gpucore_list_add(c, &call.arguments, a);
    if (b) gpucore_list_add(c, &call.arguments, b);
    return call;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_builtin_call(gpucore_compiler *c, const gpucore_token *token,
                                                          const char *name, gpucore_node *a, gpucore_node *b) {
    gpucore_call call = gpucore_call_with(c, token, name, a, b);
    call.qualifier = c->builtin_scope;
    return gpucore_check_call(c, &call);
}

/* ---- Operators ---- */

static int gpucore_has_own_operators(const gpucore_token *token, const gpucore_node *operand) {
    return operand && (operand->type->kind == GPUCORE_TYPE_STRUCT || gpucore_type_is_enum(operand->type) ||
                       (gpucore_type_is_16_bit_float(operand->type) && !token->file->is_builtin));
}

/* How the built-in operator would take the operand. */
static gpucore_rank gpucore_builtin_rank(gpucore_compiler *c, const char *text, gpucore_node *operand,
                                         const gpucore_node *other, int is_first) {
    const gpucore_lang_type *type = operand->type;
    int compares = !text[1] ? strchr("<>", text[0]) != NULL : text[1] == '=' && strchr("<>=!", text[0]);
    int changes =
        is_first && !compares && (text[strlen(text) - 1] == '=' || strcmp(text, "++") == 0 || strcmp(text, "--") == 0);
    int is_paired = !other || gpucore_type_same(type, other->type);
    if (strcmp(text, ",") == 0 || strcmp(text, "->") == 0 || (!other && strcmp(text, "&") == 0))
        return GPUCORE_RANK_NONE;
    if (type->record)
        return !changes && gpucore_conversion_candidates(c, operand, NULL, 0).count ? GPUCORE_RANK_CONSTRUCTED
                                                                                    : GPUCORE_RANK_NONE;
    if (gpucore_type_is_16_bit_float(type)) return is_paired ? GPUCORE_RANK_EXACT : GPUCORE_RANK_CONSTRUCTED;
    if (!gpucore_type_is_enum(type))
        return type->kind < GPUCORE_TYPE_INT && !changes ? GPUCORE_RANK_PROMOTED : GPUCORE_RANK_EXACT;
    if (compares && is_paired) return GPUCORE_RANK_EXACT;
    return changes || type->distinction->is_scoped ? GPUCORE_RANK_NONE : GPUCORE_RANK_PROMOTED;
}

/* Where each is the better for one operand, C++ has no answer, and g++ goes by the worst conversion. */
static int gpucore_builtin_wins(gpucore_compiler *c, const char *text, const gpucore_overload *best) {
    gpucore_rank worst_builtin = GPUCORE_RANK_EXACT, worst_own = GPUCORE_RANK_EXACT;
    int builtin_is_better = 0, own_is_better = 0, count = best->operands.count;
    for (int i = 0; i < count; i++) {
        gpucore_rank own = best->fits[i].rank,
                     builtin = gpucore_builtin_rank(c, text, gpucore_node_at(&best->operands, i),
                                                    count == 2 ? gpucore_node_at(&best->operands, 1 - i) : NULL, !i);
        if (builtin == GPUCORE_RANK_NONE) return 0;
        builtin_is_better |= builtin < own;
        own_is_better |= own < builtin;
        if (builtin > worst_builtin) worst_builtin = builtin;
        if (own > worst_own) worst_own = own;
    }
    if (own_is_better) return builtin_is_better && worst_builtin < worst_own;
    return builtin_is_better || best->function->declaration->template_parameters;
}

/* With no struct among the operands, a function counts only if it takes one of the enums as it is. */
static int gpucore_operator_applies(const gpucore_token *token, const gpucore_overload *candidate) {
    for (int i = 0; i < candidate->operands.count; i++) {
        const gpucore_node *operand = gpucore_node_at(&candidate->operands, i);
        if (gpucore_has_own_operators(token, operand) &&
            (!gpucore_type_is_enum(operand->type) || candidate->fits[i].rank == GPUCORE_RANK_EXACT))
            return 1;
    }
    return 0;
}

static gpucore_lang_list gpucore_operator_candidates(gpucore_compiler *c, const gpucore_call *call, unsigned allowed) {
    gpucore_lang_list all = {NULL, 0, 0}, candidates = {NULL, 0, 0};
    gpucore_lang_list declarations = gpucore_lookup_operators(c, call->name, &call->arguments);
    gpucore_add_candidates(c, call, &declarations, allowed, &all);
    gpucore_node *first = gpucore_node_at(&call->arguments, 0);
    if (first->type->kind == GPUCORE_TYPE_STRUCT) {
        gpucore_call method =
            gpucore_call_with(c, call->token, call->name->text,
                              call->arguments.count > 1 ? gpucore_node_at(&call->arguments, 1) : NULL, NULL);
        method.object = first;
        declarations = gpucore_lookup_functions(c, first->type->record->scope, call->name, &method.arguments);
        gpucore_add_candidates(c, &method, &declarations, allowed, &all);
    }
    for (int i = 0; i < all.count; i++) {
        const gpucore_overload *candidate = (const gpucore_overload *)all.items[i];
        if (candidate->operands.count == candidate->function->parameters.count &&
            gpucore_operator_applies(call->token, candidate))
            gpucore_list_add(c, &candidates, candidate);
    }
    return candidates;
}

GPUCORE_INTERNAL gpucore_node *gpucore_check_overloaded(gpucore_compiler *c, const gpucore_token *token,
                                                        const char *text, gpucore_node *a, gpucore_node *b) {
    if (!gpucore_has_own_operators(token, a) && !gpucore_has_own_operators(token, b)) return NULL;
    gpucore_call call = gpucore_call_with(c, token, gpucore_spell(c, "operator%s", text), a, b);
    gpucore_lang_list candidates = gpucore_operator_candidates(c, &call, GPUCORE_FIT_BY_FUNCTION);
    int has_no_builtin = strcmp(text, ",") != 0 && b &&
                         ((a->type->record && gpucore_builtin_rank(c, text, a, b, 1) == GPUCORE_RANK_NONE) ||
                          (b->type->record && gpucore_builtin_rank(c, text, b, a, 0) == GPUCORE_RANK_NONE));
    if (!candidates.count && has_no_builtin && !c->at.substitution)
        candidates = gpucore_operator_candidates(c, &call, GPUCORE_FIT_BY_FUNCTION | GPUCORE_FIT_LAXLY);
    if (!candidates.count) return NULL;
    const gpucore_overload *best = gpucore_choose_candidate(c, &call, &candidates);
    return gpucore_builtin_wins(c, text, best) ? NULL : gpucore_call_function(c, &call, best);
}

/* ---- Making and converting structs ---- */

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
    if (candidates.count) return gpucore_complete_derived(c, gpucore_call_best(c, &call, &candidates), type);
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
