/* The operators that are defined for structs, enums, half and bf16. The built-in operator competes with them. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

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
    if (gpucore_type_is_real(type) && !compares && strchr("%&|^<>", text[0]) && strcmp(text, "&&") != 0 &&
        strcmp(text, "||") != 0)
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
