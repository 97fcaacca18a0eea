/* Finding the kernel that an entry names, and the entries that a file has. */
#include "src/lang/parse/parse.h"
#include "src/lang/scan/scan.h"

static const char *gpucore_describe_kernels(gpucore_compiler *c) {
    gpucore_lang_list names = {NULL, 0, 0};
    for (int i = 0; i < c->kernels.count && i < 16; i++)
        gpucore_list_add(c, &names, ((const gpucore_declaration *)c->kernels.items[i])->name->text);
    return names.count ? gpucore_spell(c, "the source has %s", gpucore_spell_list(c, &names, ", "))
                       : "the source has no __global__ function";
}

/* An entry cannot name an unnamed namespace. */
static const gpucore_scope *gpucore_named_scope_of(const gpucore_declaration *kernel) {
    const gpucore_scope *scope = kernel->scope;
    while (scope->parent && !scope->name) scope = scope->parent;
    return scope;
}

/* `scope` may be NULL, for any. */
static gpucore_declaration *gpucore_find_kernel(gpucore_compiler *c, const char *entry, const gpucore_identifier *name,
                                                const gpucore_scope *scope, int has_arguments) {
    gpucore_declaration *found = NULL;
    for (int i = 0; i < c->kernels.count; i++) {
        gpucore_declaration *kernel = (gpucore_declaration *)c->kernels.items[i];
        if (kernel->name != name || (scope && gpucore_named_scope_of(kernel) != scope) ||
            (has_arguments && !kernel->template_parameters))
            continue;
        if (found) gpucore_reject(c, kernel->name_token, "more than one kernel is named '%s'; rename one", name->text);
        found = kernel;
    }
    if (!found) gpucore_reject(c, NULL, "no kernel named '%s'; %s", entry, gpucore_describe_kernels(c));
    return found;
}

GPUCORE_INTERNAL gpucore_lang_function *gpucore_parse_entry(gpucore_compiler *c, const char *entry) {
    gpucore_source_file *file = GPUCORE_LANG_NEW(c, gpucore_source_file);
    file->name = "<entry>";
    file->text = entry;
    file->is_builtin = 1;
    gpucore_token place = *c->builtin_end;
    place.file = file;
    place.line = place.column = 1;
    c->latest = NULL;
    gpucore_tokens tokens = gpucore_lex_text(c, entry, &place);
    tokens = gpucore_expand_all(c, tokens.items, tokens.count);

    gpucore_cursor cursor = gpucore_go_to(c, gpucore_tokens_finish(c, &tokens, &place), c->file_scope);
    if (!gpucore_token_is_name(c->at.token))
        gpucore_reject(c, NULL, "no kernel named '%s'; %s", entry, gpucore_describe_kernels(c));
    gpucore_named named = gpucore_parse_name(c);
    gpucore_declaration *kernel =
        gpucore_find_kernel(c, entry, named.token->name, named.qualifier, gpucore_sees(c, "<"));
    gpucore_lang_list arguments = {NULL, 0, 0};
    c->at.scope = kernel->scope;
    if (gpucore_sees(c, "<")) arguments = gpucore_parse_template_arguments(c);
    if (c->at.token->kind != GPUCORE_TOKEN_END) gpucore_reject_expected(c, "the end of the entry's name");
    gpucore_lang_function *function = gpucore_function_instance(c, kernel, &arguments);
    if (!function)
        gpucore_reject(c, kernel->name_token,
                       "the entry '%s' must give this template's arguments, as in \"%s<128, float>\"", entry,
                       kernel->name->text);
    if (function->result->kind != GPUCORE_TYPE_VOID) gpucore_reject(c, kernel->name_token, "a kernel must return void");
    gpucore_come_back(c, &cursor);
    return gpucore_function_define(c, function, kernel->name_token);
}

/* ---- Listing ---- */

static const char *gpucore_qualified_name(gpucore_compiler *c, const gpucore_scope *scope, const char *name) {
    for (; scope; scope = scope->parent)
        if (scope->name) name = gpucore_spell(c, "%s::%s", scope->name->text, name);
    return name;
}

/* The text of the template arguments from `open` on, or NULL if they use a name that only a host function knows. */
static const char *gpucore_spell_launch_arguments(gpucore_compiler *c, const gpucore_declaration *kernel,
                                                  const gpucore_token *open, const gpucore_token *end) {
    gpucore_lang_list pieces = {NULL, 0, 0};
    for (const gpucore_token *token = open; token < end; token++) {
        if (gpucore_token_is_name(token) && !gpucore_token_is(token - 1, "::")) {
            int is_known = 0;
            for (gpucore_scope *scope = kernel->scope; scope; scope = scope->parent)
                is_known |= gpucore_peek(c, scope, token->name) != NULL;
            if (!is_known && !gpucore_lookup(c, c->builtin_scope, token->name)) return NULL;
        }
        if (gpucore_token_is(token - 1, ",") ||
            (token->kind == GPUCORE_TOKEN_WORD && token[-1].kind == GPUCORE_TOKEN_WORD))
            gpucore_list_add(c, &pieces, " ");
        gpucore_list_add(c, &pieces, token->name->text);
    }
    return gpucore_spell_list(c, &pieces, "");
}

static void gpucore_list_instances(gpucore_compiler *c, const gpucore_token *tokens, const gpucore_declaration *kernel,
                                   const char *name, gpucore_lang_list *entries) {
    for (const gpucore_token *token = tokens; token->kind != GPUCORE_TOKEN_END; token++) {
        gpucore_spend(c, 1);
        if (token->name != kernel->name || !gpucore_token_is(token + 1, "<")) continue;
        const gpucore_token *end = gpucore_skip_angles(c, token + 1);
        const char *arguments =
            gpucore_token_is(end - 1, ">") ? gpucore_spell_launch_arguments(c, kernel, token + 1, end) : NULL;
        if (arguments)
            gpucore_list_add_new(c, entries, gpucore_intern(c, gpucore_spell(c, "%s%s", name, arguments))->text);
    }
}

GPUCORE_INTERNAL gpucore_lang_list gpucore_list_entries(gpucore_compiler *c, const gpucore_token *tokens) {
    gpucore_lang_list entries = {NULL, 0, 0};
    for (int i = 0; i < c->kernels.count; i++) {
        const gpucore_declaration *kernel = (const gpucore_declaration *)c->kernels.items[i];
        const char *name = gpucore_qualified_name(c, kernel->scope, kernel->name->text);
        int before = entries.count;
        if (kernel->template_parameters) gpucore_list_instances(c, tokens, kernel, name, &entries);
        if (entries.count == before) gpucore_list_add_new(c, &entries, gpucore_intern(c, name)->text);
    }
    return entries;
}
