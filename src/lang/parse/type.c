/* Specifiers, attributes and declarators. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"

/* ---- Attributes ---- */

static int gpucore_parse_count(gpucore_compiler *c, const char *what) {
    const gpucore_token *token = c->at.token;
    int64_t value = gpucore_evaluate_integer(c, gpucore_parse_conditional(c), what);
    if (value < 0 || value > INT32_MAX) gpucore_reject(c, token, "%s is out of range", what);
    return (int)value;
}

static void gpucore_parse_alignment(gpucore_compiler *c, gpucore_specifiers *specifiers) {
    const gpucore_token *token = c->at.token;
    size_t alignment =
        gpucore_sees_type(c) ? gpucore_parse_type(c)->alignment : (size_t)gpucore_parse_count(c, "an alignment");
    if (alignment & (alignment - 1) || alignment > 4096)
        gpucore_reject(c, token, "an alignment must be a power of two, up to 4096");
    if (alignment > specifiers->alignment) specifiers->alignment = alignment;
}

/* Inside `__attribute__((...))`. An attribute that isn't known to be harmless could change a layout. */
static void gpucore_parse_gnu_attributes(gpucore_compiler *c, gpucore_specifiers *specifiers) {
    gpucore_expect(c, "(");
    while (!gpucore_sees(c, ")")) {
        const gpucore_token *name = gpucore_take(c),
                            *after = c->at.token + (gpucore_sees(c, "(") ? c->at.token->span + 1 : 0);
        if (gpucore_token_is(name, "aligned") || gpucore_token_is(name, "__aligned__")) {
            gpucore_expect(c, "(");
            gpucore_parse_alignment(c, specifiers);
        } else if (!strstr(" always_inline noinline unused used const pure nothrow visibility deprecated fallthrough ",
                           gpucore_spell(c, " %s ", name->name->text))) {
            gpucore_reject(c, name, "the attribute '%s' is not supported", name->name->text);
        }
        c->at.token = after;
        gpucore_accept(c, ",");
    }
}

static void gpucore_parse_attribute(gpucore_compiler *c, gpucore_specifiers *specifiers) {
    const gpucore_token *name = gpucore_take(c), *open = gpucore_expect(c, "(");
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 0;
    if (gpucore_token_is(name, "__attribute__")) {
        gpucore_parse_gnu_attributes(c, specifiers);
    } else if (gpucore_token_is(name, "__align__") || gpucore_token_is(name, "alignas")) {
        gpucore_parse_alignment(c, specifiers);
    } else if (gpucore_token_is(name, "__launch_bounds__")) {
        specifiers->max_threads = gpucore_parse_count(c, "a launch bound");
        if (gpucore_accept(c, ",")) specifiers->min_blocks = gpucore_parse_count(c, "a launch bound");
    } else if (name->file->is_builtin) {
        if (gpucore_token_is(name, "__spelled"))
            specifiers->spelling = gpucore_parse_spellings(c);
        else
            specifiers->traits |= (unsigned)gpucore_parse_count(c, "a trait");
    } else if (!gpucore_token_is(name, "__maxnreg__") && !gpucore_sees(c, "dllexport")) {
        gpucore_reject(c, name, "'%s' is not supported", name->name->text);
    }
    c->at.in_template_arguments = was_in_arguments;
    c->at.token = open + open->span + 1;
}

/* `[[...]]` */
GPUCORE_INTERNAL void gpucore_skip_standard_attributes(gpucore_compiler *c) {
    for (const gpucore_token *end = c->at.token + c->at.token->span; c->at.token <= end;) {
        const gpucore_token *name = gpucore_take(c);
        if (gpucore_token_is_name(name) &&
            strstr(" aligned __aligned__ packed __packed__ no_unique_address vector_size mode ",
                   gpucore_spell(c, " %s ", name->name->text)))
            gpucore_reject(c, name, "the attribute '%s' is not supported here; use alignas, or order the members",
                           name->name->text);
    }
}

GPUCORE_INTERNAL void gpucore_parse_attributes(gpucore_compiler *c, gpucore_specifiers *specifiers) {
    for (;;) {
        if (gpucore_sees(c, "[") && gpucore_token_is(c->at.token + 1, "["))
            gpucore_skip_standard_attributes(c);
        else if (gpucore_token_is_keyword(c->at.token, GPUCORE_KEYWORD_ATTRIBUTE))
            gpucore_parse_attribute(c, specifiers);
        else
            return;
    }
}

/* ---- Specifiers ---- */

/* `words` has a bit for each basic keyword that was written, and one more for a second `long`. */
enum { GPUCORE_WORD_LONG_AGAIN = GPUCORE_WORD_UNSIGNED + 1 };

static const gpucore_lang_type *gpucore_basic_type_of(gpucore_compiler *c, const gpucore_token *token, unsigned words) {
    unsigned signs = 1U << GPUCORE_WORD_SIGNED | 1U << GPUCORE_WORD_UNSIGNED,
             sizes = words & ~signs & ~(1U << GPUCORE_WORD_LONG_AGAIN);
    int is_twin = words >> GPUCORE_WORD_LONG_AGAIN || words == (1U << GPUCORE_WORD_SIGNED | 1U << GPUCORE_TYPE_CHAR);
    if (sizes & (1U << GPUCORE_TYPE_SHORT | 1U << GPUCORE_TYPE_LONG)) sizes &= ~(1U << GPUCORE_TYPE_INT);
    if (sizes == (1U << GPUCORE_TYPE_LONG | 1U << GPUCORE_TYPE_DOUBLE))
        return gpucore_type_twin(GPUCORE_TYPE_DOUBLE); /* no wider in CUDA's device code */
    if (!sizes) sizes = 1U << GPUCORE_TYPE_INT;
    for (unsigned kind = GPUCORE_TYPE_VOID; kind <= GPUCORE_TYPE_AUTO; kind++) {
        if (sizes != 1U << kind || ((words & signs) && (kind < GPUCORE_TYPE_CHAR || kind > GPUCORE_TYPE_LONG)))
            continue;
        gpucore_type_kind whole = (gpucore_type_kind)(kind + (words >> GPUCORE_WORD_UNSIGNED & 1));
        return is_twin ? gpucore_type_twin(whole) : gpucore_type_basic(whole);
    }
    gpucore_reject(c, token, "these type specifiers cannot be combined");
}

static unsigned gpucore_take_basic_word(gpucore_compiler *c, unsigned words) {
    unsigned word = 1U << gpucore_take(c)->name->keyword->value;
    return word & words & 1U << GPUCORE_TYPE_LONG ? 1U << GPUCORE_WORD_LONG_AGAIN : word;
}

static const gpucore_lang_type *gpucore_unknown_type(gpucore_compiler *c) {
    return gpucore_placeholder_type(c, gpucore_placeholder_new(c, c->at.token, GPUCORE_NOT_DEDUCED));
}

/* A name or a member has the type that it was declared with. Any other lvalue gives a reference. */
GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_decltype(gpucore_compiler *c) {
    const gpucore_token *open = gpucore_expect(c, "(");
    if (c->at.in_pattern) {
        c->at.token = open + open->span + 1;
        return gpucore_unknown_type(c);
    }
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 0;
    c->at.is_unevaluated++;
    const gpucore_node *node = gpucore_parse_expression(c);
    c->at.is_unevaluated--;
    c->at.in_template_arguments = was_in_arguments;
    const gpucore_token *last = gpucore_expect(c, ")") - 1;
    if (node->kind == GPUCORE_NODE_STRING)
        gpucore_reject(c, last, "decltype of a string is not supported; write its type");

    int is_name = gpucore_skip_qualifier(c, open + 1) == last;
    int is_member = gpucore_token_is(last - 1, ".") || gpucore_token_is(last - 1, "->");
    for (const gpucore_token *token = open + 1; token < last; token += token->span + 1)
        is_member &= !gpucore_token_is(token, ",") && !gpucore_token_is(token, "?");
    if (gpucore_token_is_name(last) && (is_name || is_member) && node->token == last && !node->is_mere_value) {
        if (node->kind == GPUCORE_NODE_VARIABLE) return node->as.variable->type;
        if (node->kind == GPUCORE_NODE_MEMBER) return node->as.field->type;
        if (node->kind == GPUCORE_NODE_DEREFERENCE && node->operands[0]->kind == GPUCORE_NODE_MEMBER &&
            node->operands[0]->as.field->is_reference)
            return gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, node->type);
        if (node->kind == GPUCORE_NODE_CONSTANT) return node->type;
    }
    return gpucore_names_object(node) ? gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, node->type)
                                      : gpucore_type_of_expression(c, node);
}

static const gpucore_lang_type *gpucore_parse_named_type(gpucore_compiler *c) {
    if (gpucore_sees(c, "union")) gpucore_reject(c, c->at.token, GPUCORE_NO_UNIONS);
    if (gpucore_sees(c, "struct") || gpucore_sees(c, "class")) return gpucore_parse_struct(c);
    if (gpucore_sees(c, "enum")) return gpucore_parse_enum(c);
    if (gpucore_sees(c, "__native")) return gpucore_parse_native_type(c);
    if (gpucore_skip_qualifier(c, c->at.token) == c->at.token && gpucore_accept(c, "decltype"))
        return gpucore_parse_decltype(c);
    gpucore_accept(c, "typename");
    gpucore_named named = gpucore_parse_name(c);
    if (named.is_unknown) return gpucore_unknown_type(c);
    if (!named.symbol) gpucore_reject_unnamed(c, &named);
    if (!named.type) {
        gpucore_fail_substitution(c);
        gpucore_reject(c, named.token, "'%s' is not a type", named.name->text);
    }
    return named.type;
}

GPUCORE_INTERNAL gpucore_specifiers gpucore_parse_specifiers(gpucore_compiler *c) {
    gpucore_specifiers specifiers;
    memset(&specifiers, 0, sizeof specifiers);
    specifiers.token = c->at.token;
    unsigned words = 0, qualifiers = 0;
    gpucore_nest(c, c->at.token, 2);
    for (;;) {
        gpucore_parse_attributes(c, &specifiers);
        const gpucore_token *token = c->at.token;
        if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_FLAG))
            specifiers.flags |= gpucore_take(c)->name->keyword->value;
        else if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_QUALIFIER))
            qualifiers |= gpucore_take(c)->name->keyword->value;
        else if (token->kind == GPUCORE_TOKEN_STRING && specifiers.flags & GPUCORE_FLAG_EXTERN)
            gpucore_take(c);
        else if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_BASIC) && !specifiers.type)
            words |= gpucore_take_basic_word(c, words);
        else if (specifiers.type || words)
            break;
        else if (gpucore_token_is_name(token) || gpucore_token_is_keyword(token, GPUCORE_KEYWORD_TAG) ||
                 gpucore_sees(c, "::"))
            specifiers.type = gpucore_parse_named_type(c);
        else
            gpucore_reject_expected(c, "a type");
    }
    gpucore_nest(c, c->at.token, -2);
    specifiers.type = gpucore_type_qualified(
        c, words ? gpucore_basic_type_of(c, specifiers.token, words) : specifiers.type, qualifiers);
    return specifiers;
}

/* ---- Declarators ---- */

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_pointers(gpucore_compiler *c, const gpucore_lang_type *type) {
    for (;;) {
        if (gpucore_sees(c, "&&"))
            gpucore_reject(c, c->at.token, "rvalue references are not supported; use a const reference");
        if (gpucore_accept(c, "*"))
            type = gpucore_type_derived(c, GPUCORE_TYPE_POINTER, type);
        else if (gpucore_accept(c, "&"))
            type = type->kind == GPUCORE_TYPE_REFERENCE ? type : gpucore_type_derived(c, GPUCORE_TYPE_REFERENCE, type);
        else if (gpucore_token_is_keyword(c->at.token, GPUCORE_KEYWORD_QUALIFIER))
            type = gpucore_type_qualified(c, type, gpucore_take(c)->name->keyword->value);
        else
            return type;
    }
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_bounds(gpucore_compiler *c, const gpucore_lang_type *type) {
    const gpucore_token *open = c->at.token;
    if (gpucore_token_is(open + 1, "[") || !gpucore_accept(c, "[")) return type;
    int was_in_arguments = c->at.in_template_arguments;
    c->at.in_template_arguments = 0;
    const gpucore_node *placeholder = gpucore_parse_dependent_value(c);
    int64_t length = placeholder ? 1
                     : gpucore_sees(c, "]")
                         ? 0
                         : gpucore_evaluate_integer(c, gpucore_parse_conditional(c), "an array's size");
    if (length <= 0 && open->span > 1) {
        gpucore_fail_substitution(c);
        gpucore_reject(c, open + 1, "an array's size must be positive");
    }
    c->at.in_template_arguments = was_in_arguments;
    gpucore_expect(c, "]");
    gpucore_nest(c, open, 1);
    type = gpucore_parse_bounds(c, type);
    gpucore_nest(c, open, -1);
    gpucore_lang_type *array = (gpucore_lang_type *)gpucore_type_array(c, open, type, (uint64_t)length);
    array->placeholder = placeholder;
    return array;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_declarator(gpucore_compiler *c, const gpucore_lang_type *type,
                                                                   const gpucore_token **name) {
    type = gpucore_parse_pointers(c, type);
    const gpucore_token *open = c->at.token;
    if (!gpucore_token_is(open, "(") || (!gpucore_token_is(open + 1, "*") && !gpucore_token_is(open + 1, "&"))) {
        *name = gpucore_token_is_name(open) ? gpucore_take(c) : NULL;
        return gpucore_parse_bounds(c, type);
    }
    /* In `T (*name)[N]`, what follows the parentheses applies first. */
    c->at.token = open + open->span + 1;
    if (gpucore_sees(c, "(")) {
        *name = gpucore_token_is_name(open + 2) ? open + 2 : NULL;
        c->at.token += c->at.token->span + 1;
        return gpucore_type_basic(GPUCORE_TYPE_FUNCTION);
    }
    type = gpucore_parse_bounds(c, type);
    const gpucore_token *end = c->at.token;
    c->at.token = open + 1;
    gpucore_nest(c, open, 1);
    type = gpucore_parse_declarator(c, type, name);
    gpucore_nest(c, open, -1);
    gpucore_expect(c, ")");
    c->at.token = end;
    return type;
}

GPUCORE_INTERNAL const gpucore_lang_type *gpucore_parse_type(gpucore_compiler *c) {
    const gpucore_token *name, *start = c->at.token;
    const gpucore_lang_type *type = gpucore_parse_declarator(c, gpucore_parse_specifiers(c).type, &name);
    if (name) gpucore_reject(c, name, "a type has no name here");
    for (const gpucore_lang_type *part = type; part; part = part->base)
        if (part->kind == GPUCORE_TYPE_AUTO) gpucore_reject(c, start, "'auto' is not allowed here");
    return type;
}

GPUCORE_INTERNAL int gpucore_sees_type(gpucore_compiler *c) {
    const gpucore_token *start = c->at.token, *after = start + 1;
    if (gpucore_token_is(start, "typename")) {
        after = gpucore_skip_name(c, gpucore_skip_qualifier(c, after));
    } else if (gpucore_token_is(start, "decltype") && gpucore_skip_qualifier(c, start) == start) {
        after += after->span + 1;
    } else if (start->name->keyword && !gpucore_token_is(start, "decltype")) {
        if (start->name->keyword->kind != GPUCORE_KEYWORD_BASIC)
            return start->name->keyword->kind <= GPUCORE_KEYWORD_TAG;
    } else {
        if (start->kind != GPUCORE_TOKEN_WORD && !gpucore_token_is(start, "::")) return 0;
        int is_type = gpucore_parse_name(c).type != NULL;
        after = c->at.token;
        c->at.token = start;
        if (!is_type) return 0;
    }
    if (!gpucore_token_is(after, "(")) return !gpucore_token_is(after, "{");
    return (gpucore_token_is(after + 1, "*") || gpucore_token_is(after + 1, "&")) &&
           (gpucore_token_is(after + after->span + 1, "[") || gpucore_token_is(after + after->span + 1, "("));
}
