/* Instances of the templates of structs, aliases and constants: choosing among the specialisations, and reading one. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

static int gpucore_is_specialised(const gpucore_declaration *declaration) {
    return gpucore_token_is(declaration->name_token + 1, "<");
}

static int gpucore_is_forward(gpucore_compiler *c, const gpucore_declaration *declaration) {
    return gpucore_token_is(gpucore_skip_name(c, declaration->name_token), ";");
}

/* All the declarations of one template: forward ones, the general one, and its specialisations. */
typedef struct gpucore_template_family {
    gpucore_lang_list members;
    gpucore_declaration *first, *general;
} gpucore_template_family;

static gpucore_template_family gpucore_template_family_of(gpucore_compiler *c, const gpucore_declaration *any) {
    gpucore_template_family family = {{NULL, 0, 0}, NULL, NULL};
    gpucore_lang_list symbols = gpucore_scope_symbols(c, any->home, any->name);
    for (int i = 0; i < symbols.count; i++) {
        const gpucore_lang_symbol *symbol = (const gpucore_lang_symbol *)symbols.items[i];
        if (symbol->kind != gpucore_outlined_kind(any)) continue;
        gpucore_declaration *member = symbol->declaration;
        gpucore_list_add(c, &family.members, member);
        if (!member->template_parameters || gpucore_is_specialised(member)) continue;
        if (!family.first || member->start < family.first->start) family.first = member;
        if (!family.general || !gpucore_is_forward(c, member)) family.general = member;
    }
    if (!family.general)
        gpucore_reject(c, any->name_token, "the template '%s' has no general declaration", any->name->text);
    return family;
}

/* Reads arguments, and adds the defaults, which any of the general declarations may give. Says whether they fit. */
static int gpucore_parse_all_arguments(gpucore_compiler *c, const gpucore_template_family *family,
                                       gpucore_lang_list *arguments) {
    if (!gpucore_sees(c, "<"))
        gpucore_reject(c, c->at.token - 1, "the template '%s' needs its arguments", family->first->name->text);
    gpucore_lang_list given = gpucore_parse_template_arguments(c);
    for (int i = 0; i < family->members.count; i++) {
        const gpucore_declaration *member = (const gpucore_declaration *)family->members.items[i];
        arguments->count = 0;
        if (member->template_parameters && !gpucore_is_specialised(member) &&
            gpucore_template_bind(c, member, &given, arguments))
            return 1;
    }
    return 0;
}

static gpucore_lang_list gpucore_expect_arguments(gpucore_compiler *c, const gpucore_template_family *family) {
    const gpucore_token *use = c->at.token - 1;
    gpucore_lang_list arguments = {NULL, 0, 0};
    if (!gpucore_parse_all_arguments(c, family, &arguments))
        gpucore_reject(c, use, "these arguments don't fit the template '%s'", family->first->name->text);
    return arguments;
}

/* ---- Choosing a specialisation ---- */

GPUCORE_INTERNAL const gpucore_pattern *gpucore_template_pattern(gpucore_compiler *c,
                                                                 gpucore_declaration *declaration) {
    if (declaration->pattern) return declaration->pattern;
    gpucore_pattern *pattern = GPUCORE_LANG_NEW(c, gpucore_pattern);
    gpucore_scope *scope = declaration->template_parameters
                               ? gpucore_template_bind(c, declaration, NULL, &pattern->placeholders)
                               : declaration->written;
    pattern->parts = pattern->placeholders;
    if (gpucore_is_specialised(declaration)) {
        gpucore_template_family family = gpucore_template_family_of(c, declaration);
        gpucore_cursor cursor = gpucore_go_to(c, declaration->name_token + 1, scope);
        c->at.in_pattern = declaration->template_parameters != NULL;
        declaration->is_being_matched = 1;
        pattern->parts = gpucore_expect_arguments(c, &family);
        declaration->is_being_matched = 0;
        gpucore_come_back(c, &cursor);
    }
    return declaration->pattern = pattern;
}

/* A declaration, and the scope in which it gives the instance. */
typedef struct gpucore_template_choice {
    const gpucore_template_family *family;
    const gpucore_lang_list *arguments;
    gpucore_declaration *declaration;
    gpucore_lang_list deduced;
    gpucore_scope *scope;
} gpucore_template_choice;

/* What nothing was deduced from must come out right too. */
static void gpucore_confirm_choice(gpucore_compiler *c, void *context) {
    gpucore_template_choice *choice = (gpucore_template_choice *)context;
    gpucore_lang_list bound = {NULL, 0, 0}, own = {NULL, 0, 0};
    choice->scope = gpucore_template_bind(c, choice->declaration, &choice->deduced, &bound);
    if (!choice->scope) gpucore_fail_substitution(c);
    gpucore_go_on_to(c, choice->declaration->name_token + 1, choice->scope);
    if (!gpucore_parse_all_arguments(c, choice->family, &own) ||
        !gpucore_template_arguments_match(c, &own, choice->arguments))
        gpucore_fail_substitution(c);
}

static int gpucore_choice_fits(gpucore_compiler *c, gpucore_template_choice *choice) {
    gpucore_declaration *declaration = choice->declaration;
    if (!gpucore_is_specialised(declaration) || declaration->is_being_matched ||
        !gpucore_pattern_matches(c, gpucore_template_pattern(c, declaration), choice->arguments, &choice->deduced))
        return 0;
    return !declaration->template_parameters || gpucore_try_substitution(c, gpucore_confirm_choice, choice);
}

/* Of a specialisation's forward declaration and its definition, the definition. */
static int gpucore_choice_beats(gpucore_compiler *c, const gpucore_declaration *a, const gpucore_declaration *b) {
    if (!a->template_parameters != !b->template_parameters) return !a->template_parameters;
    if (!gpucore_pattern_covers(c, b->pattern, a->pattern)) return 0;
    return !gpucore_pattern_covers(c, a->pattern, b->pattern) || gpucore_is_forward(c, b);
}

static gpucore_template_choice gpucore_choose_template(gpucore_compiler *c, const gpucore_token *use,
                                                       const gpucore_template_family *family,
                                                       const gpucore_lang_list *arguments) {
    gpucore_template_choice best = {family, arguments, NULL, {NULL, 0, 0}, NULL};
    gpucore_lang_list fitting = {NULL, 0, 0};
    for (int i = 0; i < family->members.count; i++) {
        gpucore_declaration *member = (gpucore_declaration *)family->members.items[i];
        gpucore_template_choice choice = {family, arguments, member, {NULL, 0, 0}, member->scope};
        if (!gpucore_choice_fits(c, &choice)) continue;
        gpucore_list_add(c, &fitting, member);
        if (!best.declaration || gpucore_choice_beats(c, member, best.declaration)) best = choice;
    }
    for (int i = 0; i < fitting.count; i++) {
        const gpucore_declaration *other = (const gpucore_declaration *)fitting.items[i];
        if (other != best.declaration && !gpucore_choice_beats(c, best.declaration, other))
            gpucore_reject(c, use,
                           "the specialisations of '%s' on lines %d and %d fit equally well; add one for this case",
                           other->name->text, other->start->line, best.declaration->start->line);
    }
    if (!best.declaration) {
        best.declaration = family->general;
        best.scope = gpucore_template_bind(c, family->general, arguments, &best.deduced);
        if (!best.scope)
            gpucore_reject(c, use, "the declarations of the template '%s' disagree", family->first->name->text);
    }
    return best;
}

/* ---- Instances ---- */

static const gpucore_lang_type *gpucore_known_instance(gpucore_compiler *c, const gpucore_template_family *family,
                                                       const gpucore_lang_list *arguments) {
    for (int i = 0; i < family->first->instances.count; i++) {
        const gpucore_lang_type *instance = (const gpucore_lang_type *)family->first->instances.items[i];
        if (gpucore_template_arguments_match(c, arguments, &instance->record->template_arguments)) return instance;
    }
    return NULL;
}

static gpucore_lang_type *gpucore_struct_instance_new(gpucore_compiler *c, const gpucore_template_family *family,
                                                      const gpucore_lang_list *arguments, gpucore_scope *scope) {
    gpucore_lang_type *type = gpucore_struct_new(c, family->first->name->text, scope);
    type->record->origin = family->first;
    type->record->template_arguments = *arguments;
    return type;
}

static const gpucore_lang_type *gpucore_instantiate_struct(gpucore_compiler *c, const gpucore_token *use,
                                                           const gpucore_template_family *family,
                                                           const gpucore_lang_list *arguments) {
    const gpucore_lang_type *known = gpucore_known_instance(c, family, arguments);
    if (known) return known;
    gpucore_count_instance(c, use);
    gpucore_cursor cursor = gpucore_go_to(c, use, c->at.scope);
    gpucore_template_choice choice = gpucore_choose_template(c, use, family, arguments);
    known = gpucore_known_instance(c, family, arguments); /* a specialisation may have named it */
    if (!known) {
        gpucore_lang_type *type = gpucore_struct_instance_new(c, family, arguments, choice.scope);
        type->record->definition = choice.declaration;
        gpucore_list_add(c, &family->first->instances, type);
        c->at.token = choice.declaration->start;
        c->at.scope = choice.scope;
        if (!gpucore_is_forward(c, choice.declaration)) gpucore_parse_struct_definition(c, type);
        known = type;
    }
    gpucore_come_back(c, &cursor);
    return known;
}

static const gpucore_lang_type *gpucore_instantiate_alias(gpucore_compiler *c, const gpucore_declaration *alias,
                                                          const gpucore_lang_list *arguments) {
    gpucore_lang_list bound = {NULL, 0, 0};
    gpucore_cursor cursor =
        gpucore_go_on_to(c, alias->name_token + 1, gpucore_template_bind(c, alias, arguments, &bound));
    gpucore_expect(c, "=");
    const gpucore_lang_type *type = gpucore_parse_type(c);
    gpucore_come_back(c, &cursor);
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_template_type(gpucore_compiler *c,
                                                                      const gpucore_declaration *declaration) {
    const gpucore_token *use = c->at.token - 1;
    gpucore_template_family family = gpucore_template_family_of(c, declaration);
    gpucore_lang_list arguments = gpucore_expect_arguments(c, &family);
    if (gpucore_token_is(declaration->start, "using")) return gpucore_instantiate_alias(c, family.general, &arguments);
    if (!c->at.in_pattern || !gpucore_arguments_are_dependent(c, &arguments))
        return gpucore_instantiate_struct(c, use, &family, &arguments);

    gpucore_lang_type *type = gpucore_struct_instance_new(c, &family, &arguments, declaration->scope);
    type->size = 1;
    type->record->is_pattern = 1;
    return type;
}

GPUCORE_INTERNAL gpucore_node *gpucore_parse_template_constant(gpucore_compiler *c,
                                                               const gpucore_declaration *declaration) {
    const gpucore_token *use = c->at.token - 1;
    gpucore_template_family family = gpucore_template_family_of(c, declaration);
    gpucore_lang_list arguments = gpucore_expect_arguments(c, &family);
    gpucore_template_choice choice = gpucore_choose_template(c, use, &family, &arguments);
    gpucore_cursor cursor = gpucore_go_to(c, choice.declaration->start, gpucore_scope_new(c, choice.scope));
    gpucore_node *value = gpucore_parse_outlined_constant(c, choice.declaration);
    gpucore_come_back(c, &cursor);
    return value;
}
