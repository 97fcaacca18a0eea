/* In OpenCL C and SPIR-V a pointer's type says which memory it leads to, yet one struct serves them all. So a pointer
 * that is held in a struct or an array, or that is pointed to, is declared as a global one. One that leads elsewhere is
 * packed into that, as its distance from null so that zeroed memory holds null. A driver that keeps the struct in
 * registers cancels the two conversions. */
#include "src/lang/lower/specialise.h"

static int gpucore_leads_elsewhere(const gpucore_node *node) {
    return node->type->kind == GPUCORE_TYPE_POINTER && gpucore_region_space(node->region) != GPUCORE_SPACE_GLOBAL;
}

static int gpucore_is_packed(const gpucore_node *node) {
    return gpucore_leads_elsewhere(node) &&
           (node->kind == GPUCORE_NODE_VARIABLE
                ? node->as.variable->is_addressed
                : node->kind == GPUCORE_NODE_MEMBER || node->kind == GPUCORE_NODE_INDEX ||
                      node->kind == GPUCORE_NODE_DEREFERENCE);
}

/* Packs the value, or else unpacks it as a pointer into `region`. */
static gpucore_node *gpucore_repack(gpucore_compiler *c, gpucore_node *value, gpucore_lang_region *region, int packs) {
    static const char *const texts[2][2] = {{"((ulong)$0 + (ulong)$1)", "((ulong)$0 - (ulong)$1)"},
                                            {"IAdd(UConvert($0), $1)", "ISub($0, $1)"}};
    int is_offset = !gpucore_facts_of_target(c)->has_pointers;
    const gpucore_lang_type *type = gpucore_type_plain(c, value->type);
    gpucore_node *null = gpucore_node_zero(c, value->token, type);
    null->region = region;
    gpucore_lang_list operands = {NULL, 0, 0};
    gpucore_list_add(c, &operands, value);
    gpucore_list_add(c, &operands, null);
    gpucore_node *bits =
        gpucore_node_of_list(c, GPUCORE_NODE_NATIVE, value->token,
                             gpucore_type_basic(is_offset ? GPUCORE_TYPE_INT : GPUCORE_TYPE_ULONG), &operands);
    bits->as.text = texts[is_offset][packs];
    gpucore_node *pointer = gpucore_node_new(c, GPUCORE_NODE_CONVERT, value->token, type, bits, NULL, NULL);
    pointer->region = packs ? gpucore_region_new(c, GPUCORE_SPACE_GLOBAL) : region;
    return pointer;
}

/* Whether the node stores this operand in something packed. */
static int gpucore_stores_packed(const gpucore_node *node, int position) {
    if (!gpucore_leads_elsewhere(node->operands[position])) return 0;
    if (node->kind == GPUCORE_NODE_ASSIGN) return position && gpucore_is_packed(node->operands[0]);
    if (node->kind == GPUCORE_NODE_CALL)
        return gpucore_variable_at(&node->as.function->parameters, position)->is_addressed;
    return node->kind == GPUCORE_NODE_AGGREGATE ||
           (node->kind == GPUCORE_NODE_DECLARE && node->as.variable->is_addressed);
}

/* `is_read` unless the node is a statement, or is there as a place. Nodes may be shared, so none is changed. */
static gpucore_node *gpucore_pack_within(gpucore_compiler *c, gpucore_node *node, int is_read) {
    gpucore_node *result = node;
    gpucore_spend(c, 1);
    for (int i = 0; i < node->count; i++) {
        gpucore_node *operand = node->operands[i];
        if (!operand) continue;
        int is_place = !i && (node->kind == GPUCORE_NODE_ASSIGN || node->kind == GPUCORE_NODE_ADDRESS);
        int is_statement = node->kind == GPUCORE_NODE_BLOCK || (gpucore_is_loop(node) && i) ||
                           (node->kind == GPUCORE_NODE_COMMA && (!i || !is_read));
        operand = gpucore_pack_within(c, operand, !is_place && !is_statement);
        if (gpucore_stores_packed(node, i)) operand = gpucore_repack(c, operand, node->operands[i]->region, 1);
        if (operand == node->operands[i]) continue;
        if (result == node) result = gpucore_node_copy(c, node);
        result->operands[i] = operand;
    }
    if (result != node) gpucore_node_update(c, result);
    if (!gpucore_is_packed(node->kind == GPUCORE_NODE_ASSIGN ? node->operands[0] : node)) return result;

    result = gpucore_node_copy(c, result);
    result->region = gpucore_region_new(c, GPUCORE_SPACE_GLOBAL);
    result->is_compound = 0;
    return is_read ? gpucore_repack(c, result, node->region, 0) : result;
}

static void gpucore_find_addressed(gpucore_compiler *c, const gpucore_node *node, gpucore_lang_list *variables) {
    if (!node) return;
    gpucore_spend(c, 1);
    const gpucore_node *place = node->kind == GPUCORE_NODE_ADDRESS ? node->operands[0] : NULL;
    if (place && place->kind == GPUCORE_NODE_VARIABLE && gpucore_leads_elsewhere(place) &&
        !place->as.variable->is_addressed) {
        place->as.variable->is_addressed = 1;
        gpucore_list_add(c, variables, place->as.variable);
    }
    for (int i = 0; i < node->count; i++) gpucore_find_addressed(c, node->operands[i], variables);
}

GPUCORE_INTERNAL void gpucore_pack_stored_pointers(gpucore_lang_module *module) {
    gpucore_compiler *c = module->compiler;
    if (gpucore_facts_of_target(c)->has_generic_pointers) return;
    gpucore_lang_list addressed = {NULL, 0, 0};
    for (int i = 0; i < module->functions.count; i++)
        gpucore_find_addressed(c, gpucore_function_at(module, i)->body, &addressed);
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        function->body = gpucore_pack_within(c, function->body, 0);
    }
    for (int i = 0; i < addressed.count; i++)
        gpucore_variable_at(&addressed, i)->target = gpucore_region_new(c, GPUCORE_SPACE_GLOBAL);
}
