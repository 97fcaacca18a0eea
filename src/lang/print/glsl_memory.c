/* Loads, stores and pointers in GLSL.
 *
 * A global pointer is a 64-bit address, and each access makes a buffer reference of it. Any other pointer is an offset
 * into a pool, counted in its target's alignment so that the usual access is a plain index. Structs and arrays are
 * moved part by part, so that GLSL's own layout rules never matter.
 */
#include "src/lang/print/print.h"

/* Offset 0 is in use, so null is far before it. */
enum { GPUCORE_NULL_OFFSET = -(1 << 28) };

enum { GPUCORE_MOST_CHUNKED_BYTES = 64 };

typedef struct gpucore_address_term {
    gpucore_code count;
    size_t stride;
    const struct gpucore_address_term *earlier;
} gpucore_address_term;

/* A kind of buffer reference. */
typedef struct gpucore_reference_kind {
    const char *name, *qualifiers;
} gpucore_reference_kind;

/* base + the sum of the terms + bytes */
typedef struct gpucore_glsl_address {
    const gpucore_cell_pool *pool;        /* NULL for global memory */
    const char *base;                     /* of global memory: an address */
    const gpucore_reference_kind *access; /* likewise */
    const gpucore_address_term *terms;
    uint64_t bytes; /* may be negative */
    int has_effects;
} gpucore_glsl_address;

static gpucore_code gpucore_glsl_read(gpucore_printer *p, const gpucore_glsl_address *address,
                                      const gpucore_lang_type *type);
static gpucore_code gpucore_glsl_write(gpucore_printer *p, const gpucore_glsl_address *address,
                                       const gpucore_lang_type *type, gpucore_code value, int needs_value);

/* ---- Addresses ---- */

static void gpucore_address_add_term(gpucore_printer *p, gpucore_glsl_address *address, gpucore_code count,
                                     size_t stride) {
    gpucore_address_term *term = GPUCORE_LANG_NEW(p->compiler, gpucore_address_term);
    term->count = count;
    term->stride = stride;
    term->earlier = address->terms;
    address->terms = term;
}

static void gpucore_address_add_index(gpucore_printer *p, gpucore_glsl_address *address, const gpucore_node *index,
                                      size_t stride) {
    if (index->kind == GPUCORE_NODE_CONSTANT) {
        address->bytes += index->as.bits * stride;
        return;
    }
    gpucore_code count = gpucore_print_expression(p, index);
    if (index->type->kind != (address->pool ? GPUCORE_TYPE_INT : GPUCORE_TYPE_ULONG))
        count = gpucore_code_primary(gpucore_spell(p->compiler, "%s(%s)", address->pool ? "int" : "uint64_t",
                                                   gpucore_print_enclosed(p, count, GPUCORE_PRECEDENCE_ASSIGN)));
    gpucore_address_add_term(p, address, count, stride);
}

static void gpucore_address_add_pointer(gpucore_printer *p, gpucore_glsl_address *address, const gpucore_node *pointer);

static void gpucore_address_add_place(gpucore_printer *p, gpucore_glsl_address *address, const gpucore_node *place) {
    if (place->kind == GPUCORE_NODE_VARIABLE)
        address->bytes += place->as.variable->offset;
    else if (place->kind == GPUCORE_NODE_DEREFERENCE)
        gpucore_address_add_pointer(p, address, place->operands[0]);
    else
        gpucore_address_add_place(p, address, place->operands[0]);
    if (place->kind == GPUCORE_NODE_MEMBER) address->bytes += place->as.field->offset;
    if (place->kind == GPUCORE_NODE_INDEX) gpucore_address_add_index(p, address, place->operands[1], place->type->size);
}

static void gpucore_address_add_pointer(gpucore_printer *p, gpucore_glsl_address *address,
                                        const gpucore_node *pointer) {
    if (pointer->kind == GPUCORE_NODE_ADDRESS) {
        gpucore_address_add_place(p, address, pointer->operands[0]);
    } else if (pointer->kind == GPUCORE_NODE_ADVANCE ||
               (pointer->kind == GPUCORE_NODE_CONVERT && pointer->operands[0]->type->kind == GPUCORE_TYPE_POINTER)) {
        gpucore_address_add_pointer(p, address, pointer->operands[0]);
        if (pointer->kind == GPUCORE_NODE_ADVANCE)
            gpucore_address_add_index(p, address, pointer->operands[1], pointer->type->base->size);
    } else if (pointer->kind == GPUCORE_NODE_CONSTANT) {
        address->base = "0ul";
        if (address->pool) address->bytes = (uint64_t)GPUCORE_NULL_OFFSET;
    } else if (address->pool) {
        gpucore_address_add_term(p, address, gpucore_print_expression(p, pointer), pointer->type->base->alignment);
    } else {
        address->base = gpucore_print_operand(p, pointer, GPUCORE_PRECEDENCE_SUM);
    }
}

static const gpucore_reference_kind *gpucore_glsl_access(const gpucore_printer *p, const gpucore_node *place) {
    static const gpucore_reference_kind plain = {"plain", ""}, read_only = {"readonly", "readonly restrict "},
                                        coherent = {"coherent", "coherent "}, uncached = {"volatile", "volatile "};
    if (place->type->qualifiers & GPUCORE_VOLATILE) return &uncached;
    if (place->type->qualifiers & GPUCORE_CONST)
        return gpucore_region_find(gpucore_node_root(place)->operands[0]->region)->is_read_only ? &read_only : &plain;
    return p->module->kernel->body->traits & GPUCORE_TRAIT_FENCE ? &coherent : &plain;
}

static gpucore_glsl_address gpucore_address_of_place(gpucore_printer *p, const gpucore_node *place) {
    gpucore_glsl_address address = {gpucore_pool_of_place(place), NULL, NULL, NULL, 0, gpucore_node_has_effects(place)};
    if (!address.pool) address.access = gpucore_glsl_access(p, place);
    gpucore_address_add_place(p, &address, place);
    return address;
}

/* Sums the terms whose strides are multiples of `low` but not of `high`, in units of `low`. A `high` of 0 leaves none
 * out. */
static const char *gpucore_address_sum(gpucore_printer *p, const gpucore_address_term *term, size_t low, size_t high) {
    if (!term) return NULL;
    const char *earlier = gpucore_address_sum(p, term->earlier, low, high);
    if (term->stride % low || (high && term->stride % high == 0)) return earlier;
    const char *text = gpucore_print_enclosed(
        p, term->count, earlier || term->stride > low ? GPUCORE_PRECEDENCE_PRODUCT : GPUCORE_PRECEDENCE_SUM);
    if (term->stride > low) text = gpucore_spell(p->compiler, "%s * %zu", text, term->stride / low);
    return earlier ? gpucore_spell(p->compiler, "%s + %s", earlier, text) : text;
}

static const char *gpucore_plus(gpucore_printer *p, const char *a, const char *b) {
    return a && b ? gpucore_spell(p->compiler, "%s + %s", a, b) : a ? a : b;
}

static const char *gpucore_plus_constant(gpucore_printer *p, const char *text, long long value) {
    return value || !text ? gpucore_plus(p, text, gpucore_spell(p->compiler, "%d", (int)value)) : text;
}

/* The part of the offset that is no plain multiple of `unit`, in units of `*grain`; or NULL if only a constant is left.
 */
static const char *gpucore_address_rest(gpucore_printer *p, const gpucore_glsl_address *address, size_t unit,
                                        size_t *grain) {
    size_t remainder = (size_t)address->bytes & (unit - 1), bits = unit | remainder;
    for (const gpucore_address_term *term = address->terms; term; term = term->earlier) bits |= term->stride;
    *grain = bits & (0 - bits);
    const char *rest = gpucore_address_sum(p, address->terms, *grain, unit);
    return rest ? gpucore_plus_constant(p, rest, (long long)(remainder / *grain)) : NULL;
}

static const char *gpucore_shifted_down(gpucore_printer *p, const char *text, size_t factor) {
    int shift = 0;
    while (factor >>= 1) shift++;
    return shift ? gpucore_spell(p->compiler, "((%s) >> %d)", text, shift) : gpucore_spell(p->compiler, "(%s)", text);
}

/* The offset in whole units, a power of two. What is known to be a multiple stays outside the shift, where drivers can
 * fold it. */
static const char *gpucore_address_in_units(gpucore_printer *p, const gpucore_glsl_address *address, size_t unit) {
    size_t grain;
    const char *rest = gpucore_address_rest(p, address, unit, &grain),
               *whole = gpucore_address_sum(p, address->terms, unit, 0);
    uint64_t rounded_down = address->bytes & ~((uint64_t)unit - 1);
    long long units = (long long)rounded_down / (long long)unit;
    return gpucore_plus_constant(p, gpucore_plus(p, whole, rest ? gpucore_shifted_down(p, rest, unit / grain) : NULL),
                                 units);
}

/* Which `part`-sized piece of its `unit` the address is in. */
static const char *gpucore_address_within(gpucore_printer *p, const gpucore_glsl_address *address, size_t unit,
                                          size_t part) {
    size_t grain;
    const char *rest = gpucore_address_rest(p, address, unit, &grain);
    if (!rest) return gpucore_spell(p->compiler, "%zu", ((size_t)address->bytes & (unit - 1)) / part);
    rest = grain > part ? gpucore_spell(p->compiler, "((%s) * %zu)", rest, grain / part)
                        : gpucore_shifted_down(p, rest, part / grain);
    return gpucore_spell(p->compiler, "(%s & %zu)", rest, unit / part - 1);
}

/* The value of a pointer to something of this alignment. */
static const char *gpucore_address_value(gpucore_printer *p, const gpucore_glsl_address *address, size_t alignment) {
    if (address->pool) return gpucore_address_in_units(p, address, alignment);
    const char *sum = gpucore_plus(p, address->base, gpucore_address_sum(p, address->terms, 1, 0));
    return address->bytes ? gpucore_spell(p->compiler, "%s + %lluul", sum, (unsigned long long)address->bytes) : sum;
}

GPUCORE_INTERNAL gpucore_code gpucore_glsl_pointer(gpucore_printer *p, const gpucore_node *pointer) {
    gpucore_glsl_address address = {
        pointer->region ? gpucore_region_find(pointer->region)->pool : NULL, NULL, NULL, NULL, 0, 0};
    gpucore_address_add_pointer(p, &address, pointer);
    return gpucore_code_of(gpucore_address_value(p, &address, pointer->type->base->alignment), GPUCORE_PRECEDENCE_SUM);
}

GPUCORE_INTERNAL gpucore_code gpucore_glsl_distance(gpucore_printer *p, const gpucore_node *node) {
    const gpucore_lang_type *element = node->operands[0]->type->base;
    size_t step = gpucore_region_space(node->operands[0]->region) == GPUCORE_SPACE_GLOBAL
                      ? element->size
                      : element->size / element->alignment;
    const char *first = gpucore_print_operand(p, node->operands[0], GPUCORE_PRECEDENCE_SUM),
               *second = gpucore_print_operand(p, node->operands[1], GPUCORE_PRECEDENCE_PRODUCT);
    return gpucore_code_of(gpucore_spell(p->compiler, "int64_t(%s - %s) / %zul", first, second, step),
                           GPUCORE_PRECEDENCE_PRODUCT);
}

/* ---- Single cells ---- */

/* Reads the bits of one number, or vector of them, as another of the same size. */
static gpucore_code gpucore_glsl_cast_bits(gpucore_printer *p, gpucore_code value, const gpucore_lang_type *from,
                                           const gpucore_lang_type *to, int lanes) {
    if (from->kind == to->kind) return value;
    const char *text = gpucore_print_enclosed(p, value, GPUCORE_PRECEDENCE_ASSIGN);
    const gpucore_lang_type *bits = gpucore_type_basic(from->size == 8 ? GPUCORE_TYPE_ULONG : GPUCORE_TYPE_UINT);
    if (gpucore_type_is_real(from))
        return gpucore_glsl_cast_bits(
            p,
            gpucore_code_primary(
                gpucore_spell(p->compiler, "%s(%s)", from->size == 8 ? "doubleBitsToUint64" : "floatBitsToUint", text)),
            bits, to, lanes);
    if (!gpucore_type_is_real(to))
        return gpucore_code_primary(
            gpucore_spell(p->compiler, "%s(%s)", gpucore_print_vector_type(p, to, lanes), text));
    return gpucore_code_primary(gpucore_spell(
        p->compiler, "%s(%s)", to->size == 8 ? "uint64BitsToDouble" : "uintBitsToFloat",
        gpucore_print_enclosed(p, gpucore_glsl_cast_bits(p, value, from, bits, lanes), GPUCORE_PRECEDENCE_ASSIGN)));
}

static gpucore_code gpucore_glsl_convert(gpucore_printer *p, gpucore_code value, const gpucore_lang_type *to) {
    return gpucore_code_primary(gpucore_spell(p->compiler, "%s(%s)", gpucore_print_type(p, to, NULL),
                                              gpucore_print_enclosed(p, value, GPUCORE_PRECEDENCE_ASSIGN)));
}

static const char *gpucore_glsl_global_cell(gpucore_printer *p, const gpucore_glsl_address *address,
                                            const gpucore_lang_type *scalar, int lanes) {
    gpucore_compiler *c = p->compiler;
    const char *type = gpucore_print_vector_type(p, scalar, lanes),
               *name = gpucore_spell(c, "%s_%s_ref", address->access->name, type);
    if (gpucore_print_is_first_use(p, name))
        gpucore_list_add(
            c, &p->types,
            gpucore_spell(c, "layout(buffer_reference, scalar, buffer_reference_align = %zu) %sbuffer %s { %s v; };",
                          scalar->size * (size_t)lanes, address->access->qualifiers, name, type));
    return gpucore_spell(c, "%s(%s).v", name, gpucore_address_value(p, address, 1));
}

/* The cell at the address, or its lane there. */
static const char *gpucore_glsl_cell(gpucore_printer *p, const gpucore_glsl_address *address,
                                     const gpucore_lang_type *scalar, int lanes) {
    const gpucore_cell_pool *pool = address->pool;
    if (!pool) return gpucore_glsl_global_cell(p, address, scalar, lanes);
    size_t size = pool->scalar->size * (size_t)pool->lanes;
    const char *cell = gpucore_spell(p->compiler, "%s[%s]", pool->printed, gpucore_address_in_units(p, address, size));
    return lanes == pool->lanes ? cell
                                : gpucore_spell(p->compiler, "%s[%s]", cell,
                                                gpucore_address_within(p, address, size, pool->scalar->size));
}

/* The number that a scalar, or each lane of a vector, is stored as; NULL for anything else. */
static const gpucore_lang_type *gpucore_glsl_scalar_of(const gpucore_lang_type *type) {
    if (gpucore_type_lanes(type)) type = gpucore_type_part(type, 0, NULL);
    return gpucore_type_is_aggregate(type) ? NULL : gpucore_type_stored(type);
}

/* How many lanes move if one access to a cell does it all, else 0. */
static int gpucore_glsl_direct_lanes(const gpucore_glsl_address *address, const gpucore_lang_type *type) {
    const gpucore_lang_type *scalar = gpucore_glsl_scalar_of(type);
    int lanes = gpucore_type_lanes(type) ? gpucore_type_lanes(type) : 1;
    if (!scalar || !address->pool) return scalar ? lanes : 0;
    if (scalar->size != address->pool->scalar->size) return 0;
    return lanes == address->pool->lanes || (lanes == 1 && !address->has_effects) ? lanes : 0;
}

/* ---- Helpers, for what takes more than one access ---- */

static gpucore_glsl_address gpucore_address_moved(const gpucore_glsl_address *address, size_t bytes) {
    gpucore_glsl_address moved = *address;
    moved.bytes += bytes;
    return moved;
}

static const char *gpucore_glsl_move(gpucore_printer *p, const gpucore_glsl_address *at, const gpucore_lang_type *type,
                                     const char *value, int stores) {
    if (stores)
        return gpucore_spell(p->compiler, "%s;", gpucore_glsl_write(p, at, type, gpucore_code_primary(value), 0).text);
    return gpucore_spell(p->compiler, "%s = %s;", value, gpucore_glsl_read(p, at, type).text);
}

static const char *gpucore_glsl_move_parts(gpucore_printer *p, const gpucore_glsl_address *at,
                                           const gpucore_lang_type *type, int stores) {
    gpucore_compiler *c = p->compiler;
    if (type->kind == GPUCORE_TYPE_ARRAY) {
        gpucore_glsl_address element = *at;
        gpucore_address_add_term(p, &element, gpucore_code_primary(at->pool ? "i" : "uint64_t(i)"), type->base->size);
        return gpucore_spell(c, "%sfor (int i = 0; i < %zu; i++) %s", type->length <= 128 ? "[[unroll]] " : "",
                             type->length, gpucore_glsl_move(p, &element, type->base, "value[i]", stores));
    }
    gpucore_lang_list lines = {NULL, 0, 0};
    for (int i = 0; i < type->record->fields.count; i++) {
        const gpucore_field *field = (const gpucore_field *)type->record->fields.items[i];
        gpucore_glsl_address member = gpucore_address_moved(at, field->offset);
        gpucore_list_add(
            c, &lines,
            gpucore_glsl_move(p, &member, field->type, gpucore_spell(c, "value.%s", field->printed), stores));
    }
    return gpucore_spell_list(c, &lines, "\n    ");
}

/* A 64-bit number in a pool of words. */
static const char *gpucore_glsl_move_wide(gpucore_printer *p, const gpucore_glsl_address *at,
                                          const gpucore_lang_type *scalar, int stores) {
    const gpucore_lang_type *word = gpucore_type_basic(GPUCORE_TYPE_UINT),
                            *bits = gpucore_type_basic(GPUCORE_TYPE_ULONG);
    gpucore_glsl_address high = gpucore_address_moved(at, 4);
    const char *first = gpucore_glsl_cell(p, at, word, 1), *second = gpucore_glsl_cell(p, &high, word, 1);
    if (!stores)
        return gpucore_spell(
            p->compiler, "value = %s;",
            gpucore_glsl_cast_bits(
                p, gpucore_code_primary(gpucore_spell(p->compiler, "packUint2x32(uvec2(%s, %s))", first, second)), bits,
                scalar, 1)
                .text);
    return gpucore_spell(p->compiler, "uvec2 words = unpackUint2x32(%s);\n    %s = words.x;\n    %s = words.y;",
                         gpucore_glsl_cast_bits(p, gpucore_code_primary("value"), scalar, bits, 1).text, first, second);
}

/* A byte or two in a pool of words. Other threads may be storing the rest of a shared word. */
static const char *gpucore_glsl_move_narrow(gpucore_printer *p, const gpucore_glsl_address *at,
                                            const gpucore_lang_type *type, int stores) {
    gpucore_compiler *c = p->compiler;
    const char *word = gpucore_glsl_cell(p, at, gpucore_type_basic(GPUCORE_TYPE_UINT), 1),
               *mask = type->size == 1 ? "0xffu" : "0xffffu";
    const char *shift = gpucore_spell(c, "int shift = %s * 8;\n    ", gpucore_address_within(p, at, 4, 1));
    if (!stores)
        return gpucore_spell(c, "%svalue = %s((%s >> shift) & %s);", shift, gpucore_print_type(p, type, NULL), word,
                             mask);
    const char *form = at->pool->space == GPUCORE_SPACE_SHARED
                           ? "%satomicAnd(%s, ~(%s << shift));\n    atomicOr(%s, (uint(value) & %s) << shift);"
                           : "%s%s &= ~(%s << shift);\n    %s |= (uint(value) & %s) << shift;";
    return gpucore_spell(c, form, shift, word, mask, word, mask);
}

/* Sets `place` from the bytes at `offset` in the vectors of words named chunk0, chunk1, ... */
static void gpucore_glsl_unpack(gpucore_printer *p, gpucore_lang_list *lines, const char *place,
                                const gpucore_lang_type *type, size_t offset, size_t chunk_size) {
    gpucore_compiler *c = p->compiler;
    if (type->kind == GPUCORE_TYPE_ARRAY) {
        for (size_t i = 0; i < type->length; i++)
            gpucore_glsl_unpack(p, lines, gpucore_spell(c, "%s[%zu]", place, i), type->base,
                                offset + i * type->base->size, chunk_size);
        return;
    }
    if (gpucore_type_is_aggregate(type)) {
        for (int i = 0; i < type->record->fields.count; i++) {
            const gpucore_field *field = (const gpucore_field *)type->record->fields.items[i];
            gpucore_glsl_unpack(p, lines, gpucore_spell(c, "%s.%s", place, field->printed), field->type,
                                offset + field->offset, chunk_size);
        }
        return;
    }
    size_t chunk = offset / chunk_size, lane = offset % chunk_size / 4;
    const char *bits = gpucore_spell(c, "chunk%zu[%zu]", chunk, lane), *value;
    if (type->size == 8) bits = gpucore_spell(c, "packUint2x32(uvec2(%s, chunk%zu[%zu]))", bits, chunk, lane + 1);
    if (type->size < 4)
        value = gpucore_spell(c, "%s((%s >> %zu) & %uu)", gpucore_print_type(p, type, NULL), bits, offset % 4 * 8,
                              (1u << 8 * type->size) - 1);
    else
        value = gpucore_glsl_cast_bits(p, gpucore_code_primary(bits),
                                       gpucore_type_basic(type->size == 8 ? GPUCORE_TYPE_ULONG : GPUCORE_TYPE_UINT),
                                       gpucore_type_stored(type), 1)
                    .text;
    gpucore_list_add(c, lines, gpucore_spell(c, "%s = %s;", place, value));
}

/* Kernels align a struct so that it is read in wide accesses, and drivers don't join narrow ones. */
static const char *gpucore_glsl_load_chunks(gpucore_printer *p, const gpucore_glsl_address *at,
                                            const gpucore_lang_type *type) {
    size_t chunk_size = type->alignment < 16 ? 8 : 16;
    int lanes = (int)chunk_size / 4;
    gpucore_lang_list lines = {NULL, 0, 0};
    for (size_t i = 0; i < type->size / chunk_size; i++) {
        gpucore_glsl_address chunk = gpucore_address_moved(at, i * chunk_size);
        const char *cell = gpucore_glsl_global_cell(p, &chunk, gpucore_type_basic(GPUCORE_TYPE_UINT), lanes);
        gpucore_list_add(p->compiler, &lines, gpucore_spell(p->compiler, "uvec%d chunk%zu = %s;", lanes, i, cell));
    }
    gpucore_glsl_unpack(p, &lines, "value", type, 0, chunk_size);
    return gpucore_spell_list(p->compiler, &lines, "\n    ");
}

static const char *gpucore_glsl_helper_body(gpucore_printer *p, const gpucore_glsl_address *at,
                                            const gpucore_lang_type *type, int stores) {
    if (gpucore_glsl_direct_lanes(at, type)) return gpucore_glsl_move(p, at, type, "value", stores);
    if (!stores && !at->pool && type->alignment >= 8 && type->size <= GPUCORE_MOST_CHUNKED_BYTES)
        return gpucore_glsl_load_chunks(p, at, type);
    if (gpucore_type_is_aggregate(type)) return gpucore_glsl_move_parts(p, at, type, stores);
    return type->size == 8 ? gpucore_glsl_move_wide(p, at, gpucore_type_stored(type), stores)
                           : gpucore_glsl_move_narrow(p, at, type, stores);
}

/* A call of the function that loads the type from this kind of memory or, given a value, stores and returns it. */
static gpucore_code gpucore_glsl_call_helper(gpucore_printer *p, const gpucore_glsl_address *address,
                                             const gpucore_lang_type *type, const char *value) {
    gpucore_compiler *c = p->compiler;
    const char *type_name = gpucore_print_type(p, type, NULL),
               *memory = address->pool ? (address->pool->is_arguments ? "arguments" : address->pool->printed)
                                       : address->access->name;
    char *name = (char *)gpucore_spell(c, "%s_%s_%s_at", value ? "store" : "load", memory, type_name);
    for (char *letter = name; *letter; letter++)
        if (*letter == '[' || *letter == ']') *letter = 'x';

    if (gpucore_print_is_first_use(p, name)) {
        gpucore_glsl_address at = {address->pool, "at", address->access, NULL, 0, 0};
        if (at.pool) gpucore_address_add_term(p, &at, gpucore_code_primary("at"), type->alignment);
        const char *body = gpucore_glsl_helper_body(p, &at, type, value != NULL);
        const char *form = value ? "%s %s(%s at, %s value) {\n    %s\n    return value;\n}"
                                 : "%s %s(%s at) {\n    %s value;\n    %s\n    return value;\n}";
        gpucore_list_add(c, &p->helpers,
                         gpucore_spell(c, form, type_name, name, at.pool ? "int" : "uint64_t", type_name, body));
    }
    const char *at = gpucore_address_value(p, address, type->alignment);
    return gpucore_code_primary(value ? gpucore_spell(c, "%s(%s, %s)", name, at, value)
                                      : gpucore_spell(c, "%s(%s)", name, at));
}

/* ---- Any type ---- */

static gpucore_code gpucore_glsl_read(gpucore_printer *p, const gpucore_glsl_address *address,
                                      const gpucore_lang_type *type) {
    int lanes = gpucore_glsl_direct_lanes(address, type);
    if (!lanes) return gpucore_glsl_call_helper(p, address, type, NULL);
    const gpucore_lang_type *scalar = gpucore_glsl_scalar_of(type);
    gpucore_code cell = gpucore_code_primary(gpucore_glsl_cell(p, address, scalar, lanes));
    if (type->kind == GPUCORE_TYPE_BOOL)
        return gpucore_glsl_convert(p, gpucore_glsl_convert(p, cell, gpucore_type_basic(GPUCORE_TYPE_UINT)), type);
    return address->pool ? gpucore_glsl_cast_bits(p, cell, address->pool->scalar, scalar, lanes) : cell;
}

static gpucore_code gpucore_glsl_write(gpucore_printer *p, const gpucore_glsl_address *address,
                                       const gpucore_lang_type *type, gpucore_code value, int needs_value) {
    int lanes = needs_value ? 0 : gpucore_glsl_direct_lanes(address, type);
    if (!lanes)
        return gpucore_glsl_call_helper(p, address, type, gpucore_print_enclosed(p, value, GPUCORE_PRECEDENCE_ASSIGN));
    const gpucore_lang_type *scalar = gpucore_glsl_scalar_of(type);
    if (type->kind == GPUCORE_TYPE_BOOL)
        value = gpucore_glsl_convert(p, gpucore_glsl_convert(p, value, gpucore_type_basic(GPUCORE_TYPE_UINT)), scalar);
    if (address->pool) value = gpucore_glsl_cast_bits(p, value, scalar, address->pool->scalar, lanes);
    return gpucore_code_of(gpucore_spell(p->compiler, "%s = %s", gpucore_glsl_cell(p, address, scalar, lanes),
                                         gpucore_print_enclosed(p, value, GPUCORE_PRECEDENCE_ASSIGN)),
                           GPUCORE_PRECEDENCE_ASSIGN);
}

GPUCORE_INTERNAL int gpucore_glsl_is_indirect(const gpucore_node *place) {
    const gpucore_node *root = gpucore_node_root(place);
    return root->kind == GPUCORE_NODE_DEREFERENCE ||
           (root->kind == GPUCORE_NODE_VARIABLE && root->as.variable->is_pooled);
}

GPUCORE_INTERNAL gpucore_code gpucore_glsl_load(gpucore_printer *p, const gpucore_node *place) {
    gpucore_glsl_address address = gpucore_address_of_place(p, place);
    return gpucore_glsl_read(p, &address, place->type);
}

GPUCORE_INTERNAL gpucore_code gpucore_glsl_store(gpucore_printer *p, const gpucore_node *place, gpucore_code value,
                                                 int needs_value) {
    gpucore_glsl_address address = gpucore_address_of_place(p, place);
    return gpucore_glsl_write(p, &address, place->type, value, needs_value);
}

GPUCORE_INTERNAL gpucore_code gpucore_glsl_load_argument(gpucore_printer *p, gpucore_cell_pool *arguments,
                                                         const gpucore_variable *parameter) {
    gpucore_glsl_address address = {arguments, NULL, NULL, NULL, parameter->argument_offset, 0};
    return gpucore_glsl_read(p, &address, parameter->type);
}
