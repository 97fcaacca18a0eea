/* Statements and functions. */
#include "src/lang/print/print.h"

static void gpucore_print_statement(gpucore_printer *p, const gpucore_node *node);

/* ---- Lines ---- */

/* Drivers' compilers differ over escapes in a file's name. */
static const char *gpucore_print_file_name(gpucore_printer *p, const char *name) {
    char *copy = (char *)gpucore_spell(p->compiler, "%s", name);
    if (strlen(copy) > 500) copy[500] = '\0';
    for (char *letter = copy; *letter; letter++)
        if ((unsigned char)*letter < ' ' || strchr("\\\"?", *letter)) *letter = *letter == '\\' ? '/' : '_';
    return copy;
}

static void gpucore_print_origin(gpucore_printer *p, const gpucore_token *token) {
    gpucore_compiler *c = p->compiler;
    if (token->file == p->file && (token->line == p->line || token->file->is_builtin)) return;
    if (token->file == p->file)
        gpucore_list_add(c, &p->functions, gpucore_spell(c, "#line %d", token->line));
    else
        gpucore_list_add(
            c, &p->functions,
            gpucore_spell(c, "#line %d \"%s\"", token->line, gpucore_print_file_name(p, token->file->name)));
    p->file = token->file;
    p->line = token->line;
}

GPUCORE_INTERNAL void gpucore_print_line(gpucore_printer *p, const gpucore_token *token, const char *text) {
    static const char spaces[] = "                                                                ";
    if (token && !p->compiler->request->omits_line_directives) gpucore_print_origin(p, token);
    size_t width = 4 * (size_t)p->indent < sizeof spaces ? 4 * (size_t)p->indent : sizeof spaces - 1;
    gpucore_list_add(p->compiler, &p->functions,
                     gpucore_spell(p->compiler, "%s%s", spaces + sizeof spaces - 1 - width, text));
    p->line++;
}

static void gpucore_print_ended(gpucore_printer *p, const gpucore_token *token, const char *text) {
    gpucore_print_line(p, token, gpucore_spell(p->compiler, "%s;", text));
}

static void gpucore_print_indented(gpucore_printer *p, const gpucore_node *block) {
    p->indent++;
    for (int i = 0; i < block->count; i++) gpucore_print_statement(p, block->operands[i]);
    p->indent--;
}

/* Prints `head {` and the block's statements. The caller closes the brace. */
static void gpucore_print_opened(gpucore_printer *p, const gpucore_token *token, const char *head,
                                 const gpucore_node *block) {
    gpucore_print_line(p, token, gpucore_spell(p->compiler, "%s%s{", head, *head ? " " : ""));
    gpucore_print_indented(p, block);
}

/* ---- Variables ---- */

/* A declaration without its semicolon. `value` may be NULL. */
static const char *gpucore_print_definition(gpucore_printer *p, gpucore_variable *variable, const char *value) {
    gpucore_compiler *c = p->compiler;
    const char *name = gpucore_print_variable_name(p, variable),
               *text = gpucore_print_declaration(p, variable->type, variable->target, name);
    /* Or an optimiser would turn masks back into the branches that they replace. */
    if (variable->is_mask) text = gpucore_spell(c, "volatile %s", text);
    size_t alignment =
        variable->type->size >= 16 && p->module->reinterprets && variable->alignment < 16 ? 16 : variable->alignment;
    if (alignment > variable->type->alignment)
        text = gpucore_spell(c, "%s __attribute__((aligned(%zu)))", text, alignment);
    return value ? gpucore_spell(c, "%s = %s", text, value) : text;
}

/* A declaration or an expression, without its semicolon; or NULL. */
static const char *gpucore_print_simple(gpucore_printer *p, const gpucore_node *node) {
    if (node->kind != GPUCORE_NODE_DECLARE)
        return gpucore_node_has_effects(node) ? gpucore_print_effect(p, node) : NULL;
    return gpucore_print_definition(p, node->as.variable,
                                    node->operands[0] ? gpucore_print_initialiser(p, node->operands[0]) : NULL);
}

/* ---- Control ---- */

static void gpucore_print_if(gpucore_printer *p, const gpucore_node *node) {
    for (const char *opening = ""; node; opening = "} else ") {
        gpucore_print_opened(
            p, node->token,
            gpucore_spell(p->compiler, "%sif (%s)", opening, gpucore_print_expression(p, node->operands[0]).text),
            node->operands[1]);
        const gpucore_node *otherwise = node->operands[2];
        node = otherwise && otherwise->count == 1 && otherwise->operands[0]->kind == GPUCORE_NODE_IF
                   ? otherwise->operands[0]
                   : NULL;
        if (otherwise && !node) gpucore_print_opened(p, NULL, "} else", otherwise);
    }
    gpucore_print_line(p, NULL, "}");
}

/* `start` is what a `for` begins with, or NULL. */
static void gpucore_print_loop(gpucore_printer *p, const gpucore_node *start, const gpucore_node *loop) {
    gpucore_compiler *c = p->compiler;
    const char *first = start ? gpucore_print_simple(p, start) : NULL;
    const char *condition = loop->operands[0] ? gpucore_print_expression(p, loop->operands[0]).text : "true";
    const char *step = loop->operands[1] ? gpucore_print_simple(p, loop->operands[1]) : NULL;
    const char *head = loop->kind == GPUCORE_NODE_DO ? "do"
                       : first || step
                           ? gpucore_spell(c, "for (%s; %s; %s)", first ? first : "", condition, step ? step : "")
                           : gpucore_spell(c, "while (%s)", condition);

    int unroll = (int)loop->as.bits;
    const char *hint =
        unroll == GPUCORE_UNROLL_FULLY ? "_Pragma(\"unroll\")" : gpucore_spell(c, "_Pragma(\"unroll %d\")", unroll);
    if (unroll) head = gpucore_spell(c, "%s %s", hint, head);
    gpucore_print_opened(p, loop->token, head, loop->operands[2]);
    gpucore_print_line(p, NULL, loop->kind == GPUCORE_NODE_DO ? gpucore_spell(c, "} while (%s);", condition) : "}");
}

static void gpucore_print_block(gpucore_printer *p, const gpucore_node *block) {
    const gpucore_node *start = block->count == 2 ? block->operands[0] : NULL,
                       *last = block->count ? block->operands[block->count - 1] : NULL;
    if (last && last->kind == GPUCORE_NODE_LOOP &&
        (block->count == 1 || (start && (start->kind == GPUCORE_NODE_DECLARE || start->kind == GPUCORE_NODE_ASSIGN)))) {
        gpucore_print_loop(p, start, last);
    } else if (last) {
        gpucore_print_opened(p, NULL, "", block);
        gpucore_print_line(p, NULL, "}");
    }
}

static void gpucore_print_statement(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_node *first = node->count ? node->operands[0] : NULL;
    const char *text = NULL;
    switch (node->kind) {
    case GPUCORE_NODE_BLOCK: gpucore_print_block(p, node); break;
    case GPUCORE_NODE_IF: gpucore_print_if(p, node); break;
    case GPUCORE_NODE_LOOP:
    case GPUCORE_NODE_DO: gpucore_print_loop(p, NULL, node); break;
    case GPUCORE_NODE_SWITCH:
        gpucore_print_opened(p, node->token, gpucore_spell(c, "switch (%s)", gpucore_print_expression(p, first).text),
                             node->operands[1]);
        gpucore_print_line(p, NULL, "}");
        break;
    case GPUCORE_NODE_CASE:
        text = first ? gpucore_spell(c, "case %s:", gpucore_print_expression(p, first).text) : "default:";
        break;
    case GPUCORE_NODE_BREAK: text = "break"; break;
    case GPUCORE_NODE_CONTINUE: text = "continue"; break;
    case GPUCORE_NODE_RETURN:
        text = first ? gpucore_spell(c, "return %s", gpucore_print_expression(p, first).text) : "return";
        break;
    case GPUCORE_NODE_ASM: text = gpucore_print_asm(p, node); break;
    case GPUCORE_NODE_COMMA:
        gpucore_print_statement(p, node->operands[0]);
        gpucore_print_statement(p, node->operands[1]);
        break;
    default: text = gpucore_print_simple(p, node);
    }
    if (text) gpucore_print_ended(p, node->token, text);
}

/* ---- Functions ---- */

GPUCORE_INTERNAL void gpucore_print_body(gpucore_printer *p, const gpucore_lang_function *function) {
    for (int i = 0; i < function->temporaries.count; i++)
        gpucore_print_ended(p, NULL, gpucore_print_definition(p, gpucore_variable_at(&function->temporaries, i), NULL));
    const gpucore_node *body = function->body;
    for (int i = 0; i < body->count; i++) gpucore_print_statement(p, body->operands[i]);
    /* C lets a function that runs off its end be called for its effects. C++ doesn't. */
    if (function->result->kind != GPUCORE_TYPE_VOID &&
        (!body->count || body->operands[body->count - 1]->kind != GPUCORE_NODE_RETURN)) {
        gpucore_print_ended(p, NULL,
                            gpucore_print_declaration(p, function->result, function->result_region, "no_result"));
        gpucore_print_ended(p, NULL, "return no_result");
    }
    p->indent--;
    gpucore_print_line(p, NULL, "}");
    gpucore_print_line(p, NULL, "");
}

/* Only an OpenCL kernel can declare shared memory, so it passes that down. */
static const char *gpucore_print_capture(gpucore_printer *p, gpucore_variable *capture) {
    const gpucore_lang_type *type = capture->type;
    const char *name = gpucore_print_variable_name(p, capture);
    int is_shared = capture->storage == GPUCORE_STORAGE_SHARED;
    if (!is_shared && !gpucore_is_captured_by_address(p, capture))
        return gpucore_print_declaration(p, type, capture->target, name);
    type =
        gpucore_type_derived(p->compiler, GPUCORE_TYPE_POINTER, type->kind == GPUCORE_TYPE_ARRAY ? type->base : type);
    return gpucore_print_declaration(
        p, type, gpucore_region_new(p->compiler, is_shared ? GPUCORE_SPACE_SHARED : GPUCORE_SPACE_PRIVATE), name);
}

static const char *gpucore_print_function_qualifiers(const gpucore_printer *p, const gpucore_lang_function *function) {
    if (p->compiler->request->device.quirks & GPUCORE_QUIRK_INLINED_STRUCTS) return p->dialect.function_qualifiers;
    int is_inlined = gpucore_is_tuned(p->compiler, function->token) || function->token->file->is_builtin;
    if (p->dialect.must_inline_barriers)
        is_inlined = is_inlined || function->captures.count || function->body->traits & GPUCORE_TRAIT_BARRIER;
    return is_inlined ? p->dialect.inlined_qualifiers : p->dialect.function_qualifiers;
}

GPUCORE_INTERNAL void gpucore_print_function(gpucore_printer *p, gpucore_lang_function *function) {
    gpucore_compiler *c = p->compiler;
    p->function = function;
    function->printed = gpucore_print_global_name(p, function->name->text, "fn");
    gpucore_lang_list parameters = {NULL, 0, 0};
    for (int i = 0; i < function->parameters.count; i++) {
        gpucore_variable *parameter = gpucore_variable_at(&function->parameters, i);
        const char *name = gpucore_print_variable_name(p, parameter);
        gpucore_list_add(c, &parameters, gpucore_print_declaration(p, parameter->type, parameter->target, name));
    }
    for (int i = 0; i < function->captures.count; i++)
        gpucore_list_add(c, &parameters, gpucore_print_capture(p, gpucore_variable_at(&function->captures, i)));

    const char *head =
        gpucore_spell(c, "%s(%s)", function->printed,
                      parameters.count ? gpucore_spell_list(c, &parameters, ", ") : p->dialect.no_parameters);
    head = gpucore_print_declaration(p, function->result, function->result_region, head);
    gpucore_print_line(p, function->token,
                       gpucore_spell(c, "%s%s {", gpucore_print_function_qualifiers(p, function), head));
    p->indent++;
    gpucore_print_body(p, function);
}
