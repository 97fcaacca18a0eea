/* Pointers and addresses.
 *
 * A global pointer is a 64-bit address. Any other is an offset into a pool, counted in its target's alignment so that
 * the usual access is a plain index. */
#include "src/lang/print/spirv/spirv.h"

/* Offset 0 is in use, so null is far before it. */
enum { GPUCORE_SPV_NULL_OFFSET = -(1 << 28) };

static uint64_t gpucore_lowest_bit(uint64_t bits) { return bits & (0 - bits); }

/* ---- From a place or a pointer ---- */

GPUCORE_INTERNAL gpucore_spv_address gpucore_spv_address_in(gpucore_cell_pool *pool, size_t bytes) {
    gpucore_spv_address address = {pool, 0, NULL, bytes, 1, 0, GPUCORE_SPV_PLAIN};
    return address;
}

GPUCORE_INTERNAL void gpucore_spv_advance(gpucore_spv *s, gpucore_spv_address *address, gpucore_spv_id count,
                                          const gpucore_lang_type *type, size_t stride) {
    const gpucore_lang_type *sum = gpucore_type_basic(address->base ? GPUCORE_TYPE_ULONG : GPUCORE_TYPE_INT);
    count = gpucore_spv_convert(s, count, type, sum);
    address->alignment = gpucore_lowest_bit(address->alignment | stride);
    if (address->base) {
        gpucore_spv_id wide = gpucore_spv_scalar(s, sum->kind);
        if (stride != 1) count = gpucore_spv_value(s, GPUCORE_OpIMul, wide, 2, count, gpucore_spv_bits(s, sum, stride));
        address->base = gpucore_spv_value(s, GPUCORE_OpIAdd, wide, 2, address->base, count);
        return;
    }
    gpucore_spv_term *term = GPUCORE_LANG_NEW(s->compiler, gpucore_spv_term);
    term->count = count;
    term->stride = stride;
    term->earlier = address->terms;
    address->terms = term;
}

static void gpucore_spv_add_index(gpucore_spv *s, gpucore_spv_address *address, const gpucore_node *index,
                                  size_t stride) {
    if (index->kind == GPUCORE_NODE_CONSTANT)
        address->bytes += index->as.bits * stride;
    else
        gpucore_spv_advance(s, address, gpucore_spv_expression(s, index), index->type, stride);
}

static gpucore_spv_address gpucore_spv_locate_target(gpucore_spv *s, const gpucore_node *pointer);

static gpucore_spv_address gpucore_spv_locate(gpucore_spv *s, const gpucore_node *place) {
    if (place->kind == GPUCORE_NODE_VARIABLE) return gpucore_spv_address_in(NULL, place->as.variable->offset);
    if (place->kind == GPUCORE_NODE_DEREFERENCE) {
        gpucore_spv_address target = gpucore_spv_locate_target(s, place->operands[0]);
        target.alignment = place->type->alignment;
        target.aligned_bytes = target.bytes;
        return target;
    }
    gpucore_spv_address address = gpucore_spv_locate(s, place->operands[0]);
    if (place->kind == GPUCORE_NODE_MEMBER)
        address.bytes += place->as.field->offset;
    else
        gpucore_spv_add_index(s, &address, place->operands[1], place->type->size);
    return address;
}

static gpucore_spv_address gpucore_spv_locate_target(gpucore_spv *s, const gpucore_node *pointer) {
    const gpucore_lang_type *integer = gpucore_spv_pointer_integer(pointer->region);
    const int is_null = pointer->kind == GPUCORE_NODE_CONSTANT;
    if (pointer->kind == GPUCORE_NODE_ADDRESS) return gpucore_spv_locate(s, pointer->operands[0]);
    if (pointer->kind == GPUCORE_NODE_CONVERT && pointer->operands[0]->type->kind == GPUCORE_TYPE_POINTER)
        return gpucore_spv_locate_target(s, pointer->operands[0]);

    gpucore_spv_address address = gpucore_spv_address_in(NULL, 0);
    if (pointer->kind == GPUCORE_NODE_ADVANCE) {
        address = gpucore_spv_locate_target(s, pointer->operands[0]);
        gpucore_spv_add_index(s, &address, pointer->operands[1], pointer->type->base->size);
    } else if (integer->size == 8) {
        address.base = is_null ? gpucore_spv_zero(s, integer) : gpucore_spv_expression(s, pointer);
    } else if (is_null) {
        address.bytes = (uint64_t)GPUCORE_SPV_NULL_OFFSET;
    } else {
        gpucore_spv_advance(s, &address, gpucore_spv_expression(s, pointer), integer, pointer->type->base->alignment);
    }
    return address;
}

static gpucore_spv_sharing gpucore_spv_sharing_of(const gpucore_spv *s, const gpucore_node *place, int is_global) {
    if (place->type->qualifiers & GPUCORE_VOLATILE) return GPUCORE_SPV_VOLATILE;
    if (!is_global) return GPUCORE_SPV_PLAIN;
    if (place->type->qualifiers & GPUCORE_CONST)
        return gpucore_region_find(gpucore_node_root(place)->operands[0]->region)->is_read_only ? GPUCORE_SPV_READ_ONLY
                                                                                                : GPUCORE_SPV_PLAIN;
    return s->module->kernel->body->traits & GPUCORE_TRAIT_FENCE ? GPUCORE_SPV_COHERENT : GPUCORE_SPV_PLAIN;
}

GPUCORE_INTERNAL gpucore_spv_address gpucore_spv_address_of(gpucore_spv *s, const gpucore_node *place) {
    gpucore_spv_address address = gpucore_spv_locate(s, place);
    address.pool = gpucore_pool_of_place(place);
    if (!address.pool && !address.base)
        gpucore_reject(s->compiler, place->token, "this pointer leads to no variable; give it a value first");
    address.sharing = gpucore_spv_sharing_of(s, place, !address.pool);
    return address;
}

/* ---- To a number ---- */

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_global_address(gpucore_spv *s, const gpucore_spv_address *address) {
    const gpucore_lang_type *wide = gpucore_type_basic(GPUCORE_TYPE_ULONG);
    if (!address->bytes) return address->base;
    return gpucore_spv_value(s, GPUCORE_OpIAdd, gpucore_spv_scalar(s, wide->kind), 2, address->base,
                             gpucore_spv_bits(s, wide, address->bytes));
}

GPUCORE_INTERNAL uint64_t gpucore_spv_alignment_of(const gpucore_spv_address *address) {
    enum { MOST = 16 }; /* which no access needs more than, and every buffer has */
    return gpucore_lowest_bit(MOST | address->alignment | (address->bytes - address->aligned_bytes));
}

/* Either may be none. */
static gpucore_spv_id gpucore_spv_plus(gpucore_spv *s, gpucore_spv_id a, gpucore_spv_id b) {
    return a && b ? gpucore_spv_word_op(s, GPUCORE_OpIAdd, a, b) : a | b;
}

static gpucore_spv_id gpucore_spv_plus_constant(gpucore_spv *s, gpucore_spv_id sum, uint32_t value) {
    return value || !sum ? gpucore_spv_plus(s, sum, gpucore_spv_uint(s, value)) : sum;
}

/* A count of `from` bytes as one of `to` bytes, rounded down. The smaller divides the larger. */
static gpucore_spv_id gpucore_spv_rescale(gpucore_spv *s, gpucore_spv_id count, size_t from, size_t to) {
    if (from > to) return gpucore_spv_word_op(s, GPUCORE_OpIMul, count, gpucore_spv_uint(s, (uint32_t)(from / to)));
    uint32_t shift = 0;
    while (from << shift < to) shift++;
    return shift ? gpucore_spv_word_op(s, GPUCORE_OpShiftRightArithmetic, count, gpucore_spv_uint(s, shift)) : count;
}

/* Sums the terms whose strides are multiples of `low` but not of `high`, in units of `low`. A `high` of 0 leaves none
 * out. */
static gpucore_spv_id gpucore_spv_sum(gpucore_spv *s, const gpucore_spv_term *term, size_t low, size_t high) {
    if (!term) return 0;
    gpucore_spv_id earlier = gpucore_spv_sum(s, term->earlier, low, high);
    if (!term->stride || term->stride % low || (high && term->stride % high == 0)) return earlier;
    return gpucore_spv_plus(s, earlier, gpucore_spv_rescale(s, term->count, term->stride, low));
}

/* The part of the offset that is no plain multiple of `unit`, in units of `to`; or none if only a constant is left. */
static gpucore_spv_id gpucore_spv_rest(gpucore_spv *s, const gpucore_spv_address *address, size_t unit, size_t to) {
    size_t remainder = (size_t)address->bytes & (unit - 1), bits = unit | remainder;
    for (const gpucore_spv_term *term = address->terms; term; term = term->earlier) bits |= term->stride;
    size_t grain = (size_t)gpucore_lowest_bit(bits);
    gpucore_spv_id rest = gpucore_spv_sum(s, address->terms, grain, unit);
    return rest ? gpucore_spv_rescale(s, gpucore_spv_plus_constant(s, rest, (uint32_t)(remainder / grain)), grain, to)
                : 0;
}

/* What is known to be a multiple stays outside the shift, where drivers can fold it. */
GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_offset_in_units(gpucore_spv *s, const gpucore_spv_address *address,
                                                            size_t unit) {
    gpucore_spv_id whole = gpucore_spv_sum(s, address->terms, unit, 0);
    int64_t rounded_down = (int64_t)(address->bytes & ~((uint64_t)unit - 1));
    return gpucore_spv_plus_constant(s, gpucore_spv_plus(s, whole, gpucore_spv_rest(s, address, unit, unit)),
                                     (uint32_t)(rounded_down / (int64_t)unit));
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_offset_within(gpucore_spv *s, const gpucore_spv_address *address,
                                                          size_t unit, size_t part) {
    gpucore_spv_id rest = gpucore_spv_rest(s, address, unit, part);
    if (!rest) return gpucore_spv_uint(s, (uint32_t)((address->bytes & (unit - 1)) / part));
    return gpucore_spv_word_op(s, GPUCORE_OpBitwiseAnd, rest, gpucore_spv_uint(s, (uint32_t)(unit / part - 1)));
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_pointer(gpucore_spv *s, const gpucore_node *pointer) {
    gpucore_spv_address address = gpucore_spv_locate_target(s, pointer);
    return address.base ? gpucore_spv_global_address(s, &address)
                        : gpucore_spv_offset_in_units(s, &address, pointer->type->base->alignment);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_distance(gpucore_spv *s, const gpucore_node *node) {
    const gpucore_node *first = node->operands[0];
    const gpucore_lang_type *element = first->type->base, *integer = gpucore_spv_pointer_integer(first->region);
    gpucore_spv_id a = gpucore_spv_expression(s, first);
    gpucore_spv_id b = gpucore_spv_expression(s, node->operands[1]);
    gpucore_spv_id apart = gpucore_spv_value(s, GPUCORE_OpISub, gpucore_spv_scalar(s, integer->kind), 2, a, b);
    apart = gpucore_spv_convert(s, apart, integer, node->type);
    size_t step = integer->size == 8 ? element->size : element->size / element->alignment;
    return gpucore_spv_value(s, GPUCORE_OpSDiv, gpucore_spv_type_of(s, node), 2, apart,
                             gpucore_spv_bits(s, node->type, step));
}
