/* Types, declarators and constants. */
#include "src/lang/print/print.h"
#include "src/lang/scan/scan.h"

GPUCORE_INTERNAL int gpucore_print_is_vector(const gpucore_printer *p, const gpucore_lang_type *type) {
    return p->dialect.vector_prefixes && gpucore_type_lanes(type);
}

static int gpucore_print_needs_may_alias(const gpucore_printer *p) {
    return p->module->reinterprets && p->dialect.needs_may_alias;
}

static const char *gpucore_print_alignment(gpucore_printer *p, size_t alignment, size_t natural) {
    return alignment > natural ? gpucore_spell(p->compiler, " __attribute__((aligned(%zu)))", alignment) : "";
}

static const char *gpucore_print_struct(gpucore_printer *p, const gpucore_lang_type *type) {
    gpucore_compiler *c = p->compiler;
    const gpucore_record *record = type->record;
    gpucore_lang_list members = {NULL, 0, 0};
    size_t natural = 1;
    /* A member's name is made from its position if it could clash, which leaves the locals' counts alone. */
    for (int i = 0; i < record->fields.count; i++) {
        gpucore_field *field = (gpucore_field *)record->fields.items[i];
        const char *text = field->name->text;
        int is_plain = !strchr(text, '_') && field->name->length < 64;
        if (!field->printed)
            field->printed = is_plain ? gpucore_spell(c, "%s_", text) : gpucore_print_global_name(p, text, "m");
        gpucore_list_add(c, &members,
                         gpucore_spell(c, "    %s%s;", gpucore_print_declaration(p, field->type, NULL, field->printed),
                                       gpucore_print_alignment(p, field->alignment, field->type->alignment)));
        if (field->alignment > natural) natural = field->alignment;
    }
    if (!members.count) gpucore_list_add(c, &members, "    char nothing;");

    const char *name = gpucore_print_global_name(p, record->name, "type"),
               *body = gpucore_spell_list(c, &members, "\n");
    const char *attributes = gpucore_spell(c, "%s%s", gpucore_print_alignment(p, type->alignment, natural),
                                           gpucore_print_needs_may_alias(p) ? " __attribute__((may_alias))" : "");
    if (p->dialect.typedefs_structs)
        gpucore_list_add(c, &p->types, gpucore_spell(c, "typedef struct%s {\n%s\n} %s;", attributes, body, name));
    else
        gpucore_list_add(c, &p->types, gpucore_spell(c, "struct%s %s {\n%s\n};", attributes, name, body));
    return name;
}

static const char *gpucore_print_record(gpucore_printer *p, const gpucore_lang_type *type) {
    gpucore_record *record = type->record;
    if (record->printed) return record->printed;
    if (record->native)
        record->printed = gpucore_print_native(p, record->native);
    else if (gpucore_print_is_vector(p, type))
        record->printed =
            gpucore_spell(p->compiler, "%s%d", p->dialect.vector_prefixes[gpucore_type_part(type, 0, NULL)->kind],
                          gpucore_type_lanes(type));
    else
        record->printed = gpucore_print_struct(p, type);
    return record->printed;
}

static const char *gpucore_print_pointee(gpucore_printer *p, const gpucore_lang_type *type) {
    if (type->record) return gpucore_print_record(p, type);
    const char *name = p->dialect.scalars[type->kind];
    if (!gpucore_print_needs_may_alias(p) || type->size < 2) return name;
    const char *alias = gpucore_spell(p->compiler, "any_%s%zubit",
                                      gpucore_type_is_real(type)     ? "f"
                                      : gpucore_type_is_signed(type) ? "i"
                                                                     : "u",
                                      8 * type->size);
    if (gpucore_print_is_first_use(p, alias))
        gpucore_list_add(p->compiler, &p->types,
                         gpucore_spell(p->compiler, "typedef %s __attribute__((may_alias)) %s;", name, alias));
    return alias;
}

/* `qualifiers` is NULL at the outermost level, whose const and volatile the checker has already enforced. */
static const char *gpucore_print_c_declaration(gpucore_printer *p, const gpucore_lang_type *type,
                                               gpucore_lang_region *region, const char *qualifiers, const char *inner) {
    const char *const spaces[] = {"", "", p->dialect.shared_space, p->dialect.global_space};
    gpucore_compiler *c = p->compiler;
    if (type->kind == GPUCORE_TYPE_ARRAY)
        return gpucore_print_c_declaration(p, type->base, NULL, qualifiers,
                                           type->length ? gpucore_spell(c, "%s[%zu]", inner, type->length)
                                                        : gpucore_spell(c, "%s[]", inner));
    if (type->kind == GPUCORE_TYPE_POINTER) {
        const gpucore_lang_type *base = type->base;
        inner = gpucore_spell(c, base->kind == GPUCORE_TYPE_ARRAY ? "(*%s%s)" : "*%s%s", qualifiers ? qualifiers : "",
                              inner);
        qualifiers = gpucore_spell(c, "%s%s%s", spaces[gpucore_region_space(region)],
                                   base->qualifiers & GPUCORE_CONST ? "const " : "",
                                   base->qualifiers & GPUCORE_VOLATILE ? "volatile " : "");
        return gpucore_print_c_declaration(p, base, NULL, qualifiers, inner);
    }
    const char *name = qualifiers || type->record ? gpucore_print_pointee(p, type) : p->dialect.scalars[type->kind];
    return gpucore_spell(c, "%s%s%s%s", qualifiers ? qualifiers : "", name, *inner ? " " : "", inner);
}

GPUCORE_INTERNAL const char *gpucore_print_declaration(gpucore_printer *p, const gpucore_lang_type *type,
                                                       gpucore_lang_region *region, const char *name) {
    return gpucore_print_c_declaration(p, type, region, NULL, name);
}

GPUCORE_INTERNAL const char *gpucore_print_type(gpucore_printer *p, const gpucore_lang_type *type,
                                                gpucore_lang_region *region) {
    return type->kind <= GPUCORE_TYPE_AUTO ? p->dialect.scalars[type->kind]
                                           : gpucore_print_declaration(p, type, region, "");
}

/* ---- Constants ---- */

/* For infinities, NaN and subnormals, which have no literal or may lose their value as one. */
static gpucore_code gpucore_print_real_bits(gpucore_printer *p, const gpucore_node *node) {
    int is_double = node->type->kind == GPUCORE_TYPE_DOUBLE;
    unsigned long long bits = node->as.bits;
    if (!is_double) {
        float value = (float)node->as.real;
        uint32_t word;
        memcpy(&word, &value, sizeof word);
        bits = word;
    }
    if (node->as.real != node->as.real) bits = is_double ? 0x7ff8ULL << 48 : 0x7fc00000;
    return gpucore_code_primary(
        gpucore_spell(p->compiler, is_double ? p->dialect.double_bits_form : p->dialect.float_bits_form, bits));
}

static gpucore_code gpucore_print_real(gpucore_printer *p, const gpucore_node *node) {
    int is_float = node->type->kind == GPUCORE_TYPE_FLOAT, is_negative = (int)(node->as.bits >> 63);
    double size = is_negative ? -node->as.real : node->as.real;
    int is_ordinary = size == 0 || (size >= (is_float ? 1.2e-38 : 1e-300) && size <= (is_float ? 3.4e38 : 1e300));
    if (!is_ordinary) return gpucore_print_real_bits(p, node);
    const char *suffix = is_float ? "f" : "";
    return gpucore_code_of(gpucore_spell(p->compiler, "%s%s%s", is_negative ? "-" : "",
                                         gpucore_literal_spell_real(p->compiler, size, is_float), suffix),
                           is_negative ? GPUCORE_PRECEDENCE_UNARY : GPUCORE_PRECEDENCE_POSTFIX);
}

GPUCORE_INTERNAL gpucore_code gpucore_print_constant(gpucore_printer *p, const gpucore_node *node) {
    gpucore_compiler *c = p->compiler;
    const gpucore_lang_type *type = node->type;
    long long value = (long long)node->as.bits;
    if (gpucore_type_is_real(type)) return gpucore_print_real(p, node);
    if (type->kind == GPUCORE_TYPE_BOOL) return gpucore_code_primary(value ? "true" : "false");
    if (type->size < 4 || type->kind == GPUCORE_TYPE_POINTER)
        return gpucore_code_of(gpucore_spell(c, "(%s)%lld", gpucore_print_type(p, type, node->region), value),
                               GPUCORE_PRECEDENCE_UNARY);
    const char *size = type->size == 4 ? "" : p->dialect.long_suffix;
    if (!gpucore_type_is_signed(type))
        return gpucore_code_primary(gpucore_spell(c, "%lluu%s", (unsigned long long)value, size));
    if (value == (type->size == 4 ? INT32_MIN : INT64_MIN))
        return gpucore_code_primary(gpucore_spell(c, "(%lld%s - 1)", value + 1, size));
    return gpucore_code_of(gpucore_spell(c, "%lld%s", value, size),
                           value < 0 ? GPUCORE_PRECEDENCE_UNARY : GPUCORE_PRECEDENCE_POSTFIX);
}
