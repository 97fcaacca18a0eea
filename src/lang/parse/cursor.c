/* Keywords, and moving through the tokens. */
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

static void gpucore_install_words(gpucore_compiler *c, gpucore_keyword_kind kind, unsigned value, const char *words,
                                  const char *refusal) {
    while (*words) {
        size_t length = strcspn(words, " ");
        gpucore_keyword *keyword = GPUCORE_LANG_NEW(c, gpucore_keyword);
        keyword->kind = kind;
        keyword->value = value;
        keyword->refusal = refusal;
        gpucore_intern_bytes(c, words, length)->keyword = keyword;
        words += length + (words[length] == ' ');
    }
}

GPUCORE_INTERNAL void gpucore_install_keywords(gpucore_compiler *c) {
    static const struct {
        gpucore_keyword_kind kind;
        unsigned value;
        const char *words;
    } keywords[] = {
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_VOID, "void"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_BOOL, "bool _Bool"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_CHAR, "char"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_SHORT, "short"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_INT, "int"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_LONG, "long"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_HALF, "__half"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_BF16, "__nv_bfloat16"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_FLOAT, "float"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_DOUBLE, "double"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_TYPE_AUTO, "auto"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_WORD_SIGNED, "signed"},
        {GPUCORE_KEYWORD_BASIC, GPUCORE_WORD_UNSIGNED, "unsigned"},
        {GPUCORE_KEYWORD_QUALIFIER, GPUCORE_CONST, "const __const__"},
        {GPUCORE_KEYWORD_QUALIFIER, GPUCORE_VOLATILE, "volatile __volatile__"},
        {GPUCORE_KEYWORD_QUALIFIER, GPUCORE_RESTRICT, "__restrict__ __restrict"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_TYPEDEF, "typedef"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_STATIC, "static"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_EXTERN, "extern"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_CONSTEXPR, "constexpr"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_SHARED, "__shared__"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_CONSTANT, "__constant__"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_DEVICE, "__device__ __managed__"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_GLOBAL, "__global__"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_EXPLICIT, "explicit"},
        {GPUCORE_KEYWORD_FLAG, GPUCORE_FLAG_FRIEND, "friend"},
        {GPUCORE_KEYWORD_FLAG, 0,
         "inline __inline __inline__ __forceinline__ __noinline__ __host__ register __grid_constant__"},
        {GPUCORE_KEYWORD_ATTRIBUTE, 0,
         "__attribute__ __declspec __align__ alignas __launch_bounds__ __maxnreg__ __spelled __traits"},
        {GPUCORE_KEYWORD_TAG, 0, "struct class enum union typename decltype __native"},
        {GPUCORE_KEYWORD_OTHER, 0,
         "if else for while do switch case default break continue return sizeof alignof true false nullptr this "
         "template namespace using operator static_assert static_cast reinterpret_cast const_cast asm __asm__ __asm "
         "__unroll"}};
    static const char *const refusals[][2] = {
        {"goto", "'goto' is not supported; use break, continue or a flag"},
        {"new delete", "kernels cannot allocate memory; pass a buffer instead"},
        {"mutable", "'mutable' is not supported; drop the const from the methods that change this member"},
        {"try throw catch", "exceptions are not supported"},
        {"virtual dynamic_cast typeid", "virtual functions and bases are not supported; use a template or a switch"}};
    for (size_t i = 0; i < GPUCORE_COUNT(keywords); i++)
        gpucore_install_words(c, keywords[i].kind, keywords[i].value, keywords[i].words, NULL);
    for (size_t i = 0; i < GPUCORE_COUNT(refusals); i++)
        gpucore_install_words(c, GPUCORE_KEYWORD_REFUSED, 0, refusals[i][0], refusals[i][1]);
}

GPUCORE_INTERNAL const gpucore_token *gpucore_take(gpucore_compiler *c) {
    if (c->at.token->doubt) gpucore_reject_doubtful(c, c->at.token);
    gpucore_spend(c, 1);
    return c->at.token->kind == GPUCORE_TOKEN_END ? c->at.token : c->at.token++;
}

GPUCORE_INTERNAL int gpucore_accept(gpucore_compiler *c, const char *text) {
    if (!gpucore_sees(c, text)) return 0;
    gpucore_take(c);
    return 1;
}

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_expected(gpucore_compiler *c, const char *what) {
    const gpucore_token *token = c->at.token;
    if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_REFUSED))
        gpucore_reject(c, token, "%s", token->name->keyword->refusal);
    if (token->kind == GPUCORE_TOKEN_END) gpucore_reject(c, token, "expected %s", what);
    gpucore_reject(c, token, "expected %s before '%s'", what, token->name->text);
}

GPUCORE_INTERNAL const gpucore_token *gpucore_expect(gpucore_compiler *c, const char *text) {
    if (!gpucore_sees(c, text)) gpucore_reject_expected(c, gpucore_spell(c, "'%s'", text));
    return gpucore_take(c);
}

GPUCORE_INTERNAL const gpucore_token *gpucore_expect_name(gpucore_compiler *c) {
    if (!gpucore_token_is_name(c->at.token)) gpucore_reject_expected(c, "a name");
    return gpucore_take(c);
}

GPUCORE_INTERNAL gpucore_cursor gpucore_go_to(gpucore_compiler *c, const gpucore_token *token, gpucore_scope *scope) {
    gpucore_cursor left = c->at;
    gpucore_nest(c, token, 4);
    memset(&c->at, 0, sizeof c->at);
    c->at.token = token;
    c->at.scope = scope;
    return left;
}

GPUCORE_INTERNAL gpucore_cursor gpucore_go_on_to(gpucore_compiler *c, const gpucore_token *token,
                                                 gpucore_scope *scope) {
    gpucore_cursor left = gpucore_go_to(c, token, scope);
    c->at.in_pattern = left.in_pattern;
    c->at.substitution = left.substitution;
    return left;
}

GPUCORE_INTERNAL void gpucore_come_back(gpucore_compiler *c, const gpucore_cursor *cursor) {
    gpucore_nest(c, c->at.token, -4);
    c->at = *cursor;
}

static int gpucore_run_substitution(gpucore_compiler *c, void (*job)(gpucore_compiler *, void *), void *context) {
    jmp_buf failure;
    if (setjmp(failure)) return 0;
    c->at.substitution = &failure;
    job(c, context);
    c->at.substitution = NULL;
    return 1;
}

GPUCORE_INTERNAL int gpucore_try_substitution(gpucore_compiler *c, void (*job)(gpucore_compiler *, void *),
                                              void *context) {
    gpucore_cursor cursor = c->at;
    int nesting = c->nesting;
    c->at.in_pattern = 0;
    int fits = gpucore_run_substitution(c, job, context);
    c->at = cursor;
    c->nesting = nesting;
    return fits;
}

GPUCORE_INTERNAL void gpucore_fail_substitution(gpucore_compiler *c) {
    if (c->at.substitution) longjmp(*c->at.substitution, 1);
}

static int gpucore_token_ends_list(const gpucore_token *token) {
    return token->kind == GPUCORE_TOKEN_END || strchr(")]};", token->name->text[0]) != NULL;
}

GPUCORE_INTERNAL const gpucore_token *gpucore_skip_angles(gpucore_compiler *c, const gpucore_token *open) {
    int depth = 0;
    for (const gpucore_token *token = open; !gpucore_token_ends_list(token); token += token->span + 1) {
        gpucore_spend(c, 1);
        depth += gpucore_token_is(token, "<") - gpucore_token_is(token, ">");
        if (!depth) return token + 1;
    }
    return open + 1;
}

GPUCORE_INTERNAL const gpucore_token *gpucore_skip_item(gpucore_compiler *c, const gpucore_token *token) {
    while (!gpucore_token_ends_list(token) && !gpucore_token_is(token, ",") &&
           !(c->at.in_template_arguments && gpucore_token_is(token, ">"))) {
        gpucore_spend(c, 1);
        token = gpucore_token_is(token, "<") ? gpucore_skip_angles(c, token) : token + token->span + 1;
    }
    return token;
}

GPUCORE_INTERNAL const gpucore_token *gpucore_skip_name(gpucore_compiler *c, const gpucore_token *name) {
    return gpucore_token_is(name + 1, "<") ? gpucore_skip_angles(c, name + 1) : name + 1;
}

GPUCORE_INTERNAL const gpucore_token *gpucore_skip_qualifier(gpucore_compiler *c, const gpucore_token *token) {
    if (gpucore_token_is(token, "decltype") && token[1].span && gpucore_token_is(token + token[1].span + 2, "::"))
        token += token[1].span + 2;
    for (token += gpucore_token_is(token, "::"); gpucore_token_is_name(token);) {
        const gpucore_token *after = gpucore_skip_name(c, token);
        if (!gpucore_token_is(after, "::")) break;
        token = after + 1 + gpucore_token_is(after + 1, "template");
    }
    return token;
}
