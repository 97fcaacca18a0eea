/* #if and its family. */
#include "src/lang/parse/parse.h"
#include "src/lang/scan/preprocessor.h"

/* ---- Evaluating, which leaves any doubt about the answer as the current one ---- */

static int gpucore_is_defined(gpucore_preprocessor *p, const gpucore_token *name) {
    if (name->name->doubt)
        p->doubts.current = name->name->doubt;
    else if (!name->name->macro)
        gpucore_doubt_undefined(p, name);
    return name->name->macro != NULL;
}

static int gpucore_has_include(gpucore_preprocessor *p, const gpucore_token *query, int count) {
    gpucore_header_name name = gpucore_read_header_name(p->compiler, query + 2, count);
    if (!name.text) gpucore_reject(p->compiler, query, "expected \"FILE\" or <FILE> in __has_include");
    if (gpucore_is_toolchain_header(name.text) || gpucore_find_header(p, &name)) return 1;
    gpucore_doubt_absent(p, &name);
    return 0;
}

static gpucore_token gpucore_truth_at(gpucore_compiler *c, const gpucore_token *place, int is_true) {
    return gpucore_token_at(c, place, GPUCORE_TOKEN_NUMBER, is_true ? "1" : "0");
}

/* Answers `defined X`, `defined(X)` and `__has_include(X)`. There is no attribute or feature to ask for. */
static gpucore_tokens gpucore_answer_queries(gpucore_preprocessor *p, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    gpucore_tokens out = {NULL, 0, 0};
    for (int i = 0; i < line.count; i++) {
        gpucore_token token = line.items[i];
        int has_parentheses = i + 1 < line.count && gpucore_token_is(&line.items[i + 1], "(");
        if (gpucore_token_is(&token, "defined")) {
            i += 1 + 2 * has_parentheses;
            if (i >= line.count || line.items[i - has_parentheses].kind != GPUCORE_TOKEN_WORD)
                gpucore_reject(c, &token, "'defined' needs a macro's name");
            token = gpucore_truth_at(c, &token, gpucore_is_defined(p, &line.items[i - has_parentheses]));
        } else if (has_parentheses && gpucore_is_among(token.name->text, "__has_*")) {
            int first = i;
            while (i < line.count && !gpucore_token_is(&line.items[i], ")")) i++;
            token = gpucore_truth_at(c, &token,
                                     gpucore_token_is(&token, "__has_include") &&
                                         gpucore_has_include(p, line.items + first, i - first - 2));
        }
        gpucore_tokens_add(c, &out, &token);
    }
    return out;
}

static int gpucore_expression_holds(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    p->doubts.current = 0;
    line = gpucore_answer_queries(p, line);
    line = gpucore_answer_queries(p, gpucore_expand_all(c, line.items, line.count));
    for (int i = 0; i < line.count; i++) {
        gpucore_token *token = &line.items[i];
        if (token->kind != GPUCORE_TOKEN_WORD) continue;
        if (!token->name->keyword) gpucore_is_defined(p, token);
        *token = gpucore_truth_at(c, token, gpucore_token_is(token, "true"));
    }
    return gpucore_parse_directive_condition(c, gpucore_tokens_finish(c, &line, directive));
}

/* The position of the first such token outside parentheses, or else the end. */
static int gpucore_find_outermost(gpucore_tokens line, int from, const char *text) {
    for (int depth = 0; from < line.count && (depth || !gpucore_token_is(&line.items[from], text)); from++)
        depth += gpucore_token_is(&line.items[from], "(") - gpucore_token_is(&line.items[from], ")");
    return from;
}

/* Whether an operand that is beyond doubt decides the whole, as in `defined(__CUDACC__) || defined(MINE)`. */
static int gpucore_is_decided(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line, int holds) {
    if (gpucore_find_outermost(line, 0, "?") < line.count) return 0;
    if (!holds && gpucore_find_outermost(line, 0, "||") < line.count) return 0;
    for (int first = 0, end; first < line.count; first = end + 1) {
        end = gpucore_find_outermost(line, first, holds ? "||" : "&&");
        gpucore_tokens operand = {line.items + first, end - first, 0};
        if (gpucore_expression_holds(p, directive, operand) == holds && !p->doubts.current) return 1;
    }
    return 0;
}

/* ---- Include guards, which ask only whether this text has been read before ---- */

/* The X of `#ifndef X`, `#if !defined X` or `#if !defined(X)`; or NULL. */
static const gpucore_identifier *gpucore_guarded_name(const gpucore_token *directive, gpucore_tokens line) {
    if (gpucore_token_is(directive, "ifndef")) return line.items->name;
    int is_guard = gpucore_token_is(directive, "if") && (line.count == 3 || line.count == 5) &&
                   gpucore_token_is(line.items, "!") && gpucore_token_is(line.items + 1, "defined") &&
                   gpucore_token_is(line.items + 2, "(") == (line.count == 5);
    return is_guard ? line.items[line.count / 2 + 1].name : NULL;
}

static int gpucore_lexer_accept(gpucore_compiler *c, gpucore_lexer *lexer, const char *text) {
    return gpucore_token_is(&lexer->ahead, text) && gpucore_lexer_take(c, lexer).name;
}

/* Whether the open group has some text, no other branch, and nothing after it. */
static int gpucore_group_fills_file(gpucore_compiler *c, gpucore_lexer *lexer) {
    for (int depth = 1, has_text = 0; lexer->ahead.kind != GPUCORE_TOKEN_END; has_text = 1) {
        gpucore_token token = gpucore_lexer_take(c, lexer);
        if (!token.starts_line || !gpucore_token_is(&token, "#")) continue;
        const char *directive = lexer->ahead.name->text;
        if (depth == 1 && gpucore_is_among(directive, "else elif*")) return 0;
        depth += gpucore_is_among(directive, "if*") - gpucore_is_among(directive, "endif");
        if (depth) continue;
        while (!lexer->ahead.starts_line) gpucore_lexer_take(c, lexer);
        return has_text && lexer->ahead.kind == GPUCORE_TOKEN_END;
    }
    return 0;
}

/* A guard defines its name at once. It surrounds its whole file, or else is named as guards are, having been pasted. */
static int gpucore_is_include_guard(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    const gpucore_identifier *name = gpucore_guarded_name(directive, line);
    gpucore_lexer lexer = p->open->lexer;
    if (!name || name->doubt || !gpucore_lexer_accept(c, &lexer, "#") || !gpucore_lexer_accept(c, &lexer, "define") ||
        !gpucore_lexer_accept(c, &lexer, name->text))
        return 0;
    for (const char *tail = name->text; lexer.ahead.starts_line && *tail; tail++)
        if (gpucore_is_among(tail, "_H _H_ _H__ _HPP _HPP_ _HPP__ _CUH _CUH_ _CUH__ _INCLUDED")) return 1;
    gpucore_lexer_accept(c, &lexer, "1");
    return lexer.ahead.starts_line && !p->open->has_code && gpucore_group_fills_file(c, &lexer);
}

/* ---- The directives ---- */

/* Any doubt about the answer goes to the open condition. */
static int gpucore_condition_holds(gpucore_preprocessor *p, const gpucore_token *directive, gpucore_tokens line) {
    int asks_for_name = strstr(directive->name->text, "def") != NULL;
    if (asks_for_name && (!line.count || line.items->kind != GPUCORE_TOKEN_WORD))
        gpucore_reject(p->compiler, directive, "expected a macro's name");
    int holds = asks_for_name ? gpucore_is_defined(p, line.items) != !!strstr(directive->name->text, "ndef")
                              : gpucore_expression_holds(p, directive, line);
    int doubt = p->doubts.current;
    if (doubt && !gpucore_is_include_guard(p, directive, line) &&
        (asks_for_name || !gpucore_is_decided(p, directive, line, holds)))
        p->condition->doubt = doubt;
    return holds;
}

GPUCORE_INTERNAL int gpucore_directive_conditional(gpucore_preprocessor *p, const gpucore_token *directive,
                                                   gpucore_tokens line) {
    gpucore_compiler *c = p->compiler;
    int is_else = gpucore_token_is(directive, "else"), is_end = gpucore_token_is(directive, "endif");
    if (gpucore_is_among(directive->name->text, "if ifdef ifndef")) {
        gpucore_condition *opened = GPUCORE_LANG_NEW(c, gpucore_condition);
        opened->directive = *directive;
        opened->is_settled = !gpucore_preprocessor_is_active(p);
        opened->doubt = gpucore_branch_doubt(p);
        opened->outer = p->condition;
        p->condition = opened;
    } else if (!is_else && !is_end && !gpucore_is_among(directive->name->text, "elif elifdef elifndef")) {
        return 0;
    }
    gpucore_condition *condition = p->condition;
    if (condition == p->open->outer_condition) gpucore_reject(c, directive, "#%s without #if", directive->name->text);
    if (is_end) {
        p->condition = condition->outer;
        return 1;
    }
    if (condition->has_else) gpucore_reject(c, directive, "#%s after #else", directive->name->text);
    condition->has_else = is_else;
    condition->is_active = !condition->is_settled && (is_else || gpucore_condition_holds(p, directive, line));
    condition->is_settled |= condition->is_active;
    return 1;
}
