/* Calling a function by its name, and making the call once the function is chosen. */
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

GPUCORE_INTERNAL const char *gpucore_describe_arguments(gpucore_compiler *c, const gpucore_call *call) {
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

/* Whether a call may change its caller's variables. A view's accessor is read to see that it doesn't, since a temporary
 * would otherwise keep `sum += a[i] * b[i]` from being fused. */
static int gpucore_may_write(gpucore_compiler *c, gpucore_lang_function *function, const gpucore_token *use) {
    int holds_pointers = 0;
    for (int i = 0; i < function->parameters.count; i++) {
        const gpucore_lang_type *type = gpucore_variable_at(&function->parameters, i)->type;
        if (type->base && !(type->base->qualifiers & GPUCORE_CONST)) return 1;
        holds_pointers |= gpucore_type_holds_pointer(type->base ? type->base : type);
    }
    const gpucore_token *open = function->declaration->body;
    if (!holds_pointers || !open || !gpucore_token_is(open + 1, "return") || c->at.is_unevaluated)
        return holds_pointers;
    const gpucore_node *body = gpucore_function_define(c, function, use)->body;
    return !body || body->writes;
}

GPUCORE_INTERNAL gpucore_node *gpucore_call_function(gpucore_compiler *c, const gpucore_call *call,
                                                     const gpucore_overload *chosen) {
    gpucore_lang_function *function = chosen->function;
    if (function->declaration->is_deleted)
        gpucore_reject(c, call->token, "'%s' is deleted for these arguments", function->token->name->text);
    if (!function->declaration->is_device)
        gpucore_reject(c, call->token, "'%s' is a host function; mark it __device__", function->token->name->text);
    gpucore_lang_list arguments = {NULL, 0, 0};
    for (int i = 0; i < function->parameters.count; i++)
        gpucore_list_add(c, &arguments, gpucore_argument_for(c, chosen, i));
    if (function->result->kind == GPUCORE_TYPE_AUTO) function = gpucore_function_define(c, function, call->token);
    if (function->result->kind == GPUCORE_TYPE_AUTO)
        gpucore_reject(c, call->token, "'%s' is used before its return type is known", call->name->text);

    const gpucore_lang_type *result = function->result;
    if (result->kind == GPUCORE_TYPE_REFERENCE) result = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, result->base);
    gpucore_node *node = gpucore_node_of_list(c, GPUCORE_NODE_CALL, call->token, result, &arguments);
    node->own_traits |= function->traits;
    node->writes |= (unsigned)gpucore_may_write(c, function, call->token);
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

GPUCORE_INTERNAL gpucore_overload *gpucore_choose_candidate(gpucore_compiler *c, const gpucore_call *call,
                                                            const gpucore_lang_list *candidates) {
    gpucore_overload *best = gpucore_best_candidate(c, candidates);
    if (!best) best = gpucore_best_builtin(call, candidates);
    if (!best)
        gpucore_reject(c, call->token, "call to '%s(%s)' is ambiguous; cast the arguments", call->name->text,
                       gpucore_describe_arguments(c, call));
    gpucore_refuse_doubtful_call(c, call->token, best->function, &call->arguments);
    return gpucore_widen_maths(call, best, candidates);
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

GPUCORE_INTERNAL int gpucore_call_fits(gpucore_compiler *c, const gpucore_call *call, gpucore_rank worst) {
    gpucore_lang_list declarations = gpucore_named_functions(c, call), candidates = {NULL, 0, 0};
    for (int i = 0; i < call->arguments.count; i++)
        if (declarations.count && gpucore_node_at(&call->arguments, i)->kind == GPUCORE_NODE_STRING)
            return worst != GPUCORE_RANK_EXACT;
    gpucore_add_candidates(c, call, &declarations, GPUCORE_FIT_BY_FUNCTION, &candidates);
    for (int i = 0; i < candidates.count; i++) {
        const gpucore_overload *candidate = (const gpucore_overload *)candidates.items[i];
        const gpucore_declaration *declaration = candidate->function->declaration;
        int fits = declaration->is_device &&
                   (worst != GPUCORE_RANK_EXACT || (declaration->body && !declaration->template_parameters));
        for (int k = 0; k < candidate->operands.count; k++) fits &= candidate->fits[k].rank <= worst;
        if (fits) return 1;
    }
    return 0;
}

GPUCORE_INTERNAL gpucore_call gpucore_call_with(gpucore_compiler *c, const gpucore_token *token, const char *name,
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
