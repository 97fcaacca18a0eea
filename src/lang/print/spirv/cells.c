/* Single loads and stores, and the arrays that global memory, the arguments and the pools are seen as. */
#include "src/lang/print/spirv/spirv.h"

/* ---- Loads and stores ---- */

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_device_scope(gpucore_spv *s) {
    return gpucore_spv_uint(s, s->has_memory_model ? GPUCORE_ScopeQueueFamily : GPUCORE_ScopeDevice);
}

/* Ends a load or a store with what is known of its memory. `passing_on` is its part in the memory model. */
static void gpucore_spv_describe_access(gpucore_spv *s, size_t start, gpucore_spv_cell cell, uint32_t passing_on) {
    const int is_shared = cell.storage == GPUCORE_StorageClassWorkgroup;
    if (!is_shared && !cell.alignment) return;
    uint32_t operands[3] = {cell.sharing == GPUCORE_SPV_VOLATILE ? (uint32_t)GPUCORE_MemoryAccessVolatile : 0, 0, 0};
    size_t count = 1;
    if (cell.alignment) {
        operands[0] |= GPUCORE_MemoryAccessAligned;
        operands[count++] = cell.alignment;
    }
    if (s->has_memory_model && (is_shared || cell.sharing >= GPUCORE_SPV_COHERENT)) {
        operands[0] |= passing_on | GPUCORE_MemoryAccessNonPrivatePointer;
        operands[count++] = is_shared ? gpucore_spv_uint(s, GPUCORE_ScopeWorkgroup) : gpucore_spv_device_scope(s);
    }
    if (operands[0]) gpucore_spv_extend(s, &s->code, start, operands, count);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_load(gpucore_spv *s, gpucore_spv_cell cell) {
    size_t start = s->code.count;
    gpucore_spv_id value = gpucore_spv_value(s, GPUCORE_OpLoad, cell.type, 1, cell.pointer);
    gpucore_spv_describe_access(s, start, cell, GPUCORE_MemoryAccessMakePointerVisible);
    return value;
}

GPUCORE_INTERNAL void gpucore_spv_store(gpucore_spv *s, gpucore_spv_cell cell, gpucore_spv_id value) {
    size_t start = gpucore_spv_write(s, &s->code, GPUCORE_OpStore, 2, cell.pointer, value);
    gpucore_spv_describe_access(s, start, cell, GPUCORE_MemoryAccessMakePointerAvailable);
}

/* ---- Blocks ---- */

static void gpucore_spv_decorate_member(gpucore_spv *s, gpucore_spv_id block, uint32_t decoration) {
    gpucore_spv_write(s, &s->decorations, GPUCORE_OpMemberDecorate, 3, block, 0, decoration);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_block_type(gpucore_spv *s, gpucore_spv_id element, size_t stride,
                                                       gpucore_spv_id length) {
    gpucore_spv_id array = gpucore_spv_new_id(s), block = gpucore_spv_new_id(s);
    if (length)
        gpucore_spv_write(s, &s->declarations, GPUCORE_OpTypeArray, 3, array, element, length);
    else
        gpucore_spv_write(s, &s->declarations, GPUCORE_OpTypeRuntimeArray, 2, array, element);
    gpucore_spv_write(s, &s->declarations, GPUCORE_OpTypeStruct, 2, block, array);
    gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 3, array, GPUCORE_DecorationArrayStride,
                      (uint32_t)stride);
    gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 2, block, GPUCORE_DecorationBlock);
    gpucore_spv_write(s, &s->decorations, GPUCORE_OpMemberDecorate, 4, block, 0, GPUCORE_DecorationOffset, 0);
    return block;
}

static gpucore_spv_cell gpucore_spv_cell_in_block(gpucore_spv *s, uint32_t storage, gpucore_spv_id block,
                                                  gpucore_spv_id type, gpucore_spv_id index) {
    gpucore_spv_cell cell = {0, type, storage, 0, GPUCORE_SPV_PLAIN};
    gpucore_spv_id pointer_type = gpucore_spv_pointer_type(s, storage, type);
    cell.pointer = gpucore_spv_value(s, GPUCORE_OpAccessChain, pointer_type, 3, block, gpucore_spv_uint(s, 0), index);
    return cell;
}

/* ---- Global memory ---- */

/* The type that an address is cast to. */
static gpucore_spv_id gpucore_spv_global_view(gpucore_spv *s, gpucore_spv_id type, size_t size,
                                              gpucore_spv_sharing sharing) {
    gpucore_spv_id *view = gpucore_spv_memo(s, 3, GPUCORE_OpConvertUToPtr, type, sharing);
    if (*view) return *view;
    gpucore_spv_id block = gpucore_spv_block_type(s, type, size, 0);
    if (sharing == GPUCORE_SPV_READ_ONLY) {
        gpucore_spv_decorate_member(s, block, GPUCORE_DecorationNonWritable);
        gpucore_spv_decorate_member(s, block, GPUCORE_DecorationRestrict);
    }
    if (!s->has_memory_model && sharing >= GPUCORE_SPV_COHERENT)
        gpucore_spv_decorate_member(s, block, GPUCORE_DecorationCoherent);
    if (!s->has_memory_model && sharing == GPUCORE_SPV_VOLATILE)
        gpucore_spv_decorate_member(s, block, GPUCORE_DecorationVolatile);
    return *view = gpucore_spv_pointer_type(s, GPUCORE_StorageClassPhysicalStorageBuffer, block);
}

static gpucore_spv_cell gpucore_spv_global_cell(gpucore_spv *s, const gpucore_spv_address *address,
                                                const gpucore_lang_type *scalar, int lanes) {
    const size_t size = scalar->size * (size_t)lanes;
    const uint64_t alignment = gpucore_spv_alignment_of(address);
    if (scalar->size < 4)
        gpucore_spv_require(s, scalar->size == 1 ? GPUCORE_CapabilityStorageBuffer8BitAccess
                                                 : GPUCORE_CapabilityStorageBuffer16BitAccess);
    gpucore_spv_id type = gpucore_spv_vector(s, scalar, lanes),
                   view = gpucore_spv_global_view(s, type, size, address->sharing);
    gpucore_spv_id block =
        gpucore_spv_value(s, GPUCORE_OpConvertUToPtr, view, 1, gpucore_spv_global_address(s, address));
    gpucore_spv_cell cell =
        gpucore_spv_cell_in_block(s, GPUCORE_StorageClassPhysicalStorageBuffer, block, type, gpucore_spv_uint(s, 0));
    cell.alignment = (uint32_t)(alignment > size ? alignment : size);
    return cell;
}

/* ---- The arguments ---- */

GPUCORE_INTERNAL gpucore_spv_cell gpucore_spv_launch_cell(gpucore_spv *s, gpucore_spv_id position) {
    return gpucore_spv_cell_in_block(s, GPUCORE_StorageClassPushConstant, s->launch, gpucore_spv_word(s), position);
}

static gpucore_spv_cell gpucore_spv_argument_cell(gpucore_spv *s, gpucore_spv_address address) {
    const gpucore_lang_type *word = gpucore_type_basic(GPUCORE_TYPE_UINT);
    if (!s->program->spills_arguments) {
        address.bytes += GPUCORE_SPV_LAUNCH_BYTES;
        return gpucore_spv_launch_cell(s, gpucore_spv_offset_in_units(s, &address, 4));
    }
    gpucore_spv_id halves[2];
    for (uint32_t i = 0; i < 2; i++)
        halves[i] =
            gpucore_spv_load(s, gpucore_spv_launch_cell(s, gpucore_spv_uint(s, GPUCORE_SPV_LAUNCH_BYTES / 4 + i)));
    gpucore_spv_address spilled = gpucore_spv_address_in(NULL, 0);
    spilled.base = gpucore_spv_unpack(s, halves, 0, gpucore_type_basic(GPUCORE_TYPE_ULONG));
    spilled.sharing = GPUCORE_SPV_READ_ONLY;
    if (address.terms) {
        gpucore_spv_advance(s, &spilled, gpucore_spv_offset_in_units(s, &address, 4), word, 4);
    } else {
        spilled.bytes = address.bytes / 4 * 4;
        spilled.alignment = 16;
    }
    return gpucore_spv_global_cell(s, &spilled, word, 1);
}

/* ---- Pools ---- */

/* An array cannot be empty, whatever the launch asks for. */
static gpucore_spv_id gpucore_spv_cell_count(gpucore_spv *s, const gpucore_cell_pool *pool, size_t cell_size) {
    const uint32_t op = GPUCORE_OpSpecConstantOp, rounded_up = (uint32_t)(pool->size + cell_size - 1);
    if (!pool->is_dynamic) return gpucore_spv_uint(s, rounded_up / (uint32_t)cell_size);
    gpucore_spv_id word = gpucore_spv_word(s), truth = gpucore_spv_scalar(s, GPUCORE_TYPE_BOOL);
    gpucore_spv_id is_empty =
        gpucore_spv_declare(s, op, truth, 3, GPUCORE_OpIEqual, s->dynamic_bytes, gpucore_spv_uint(s, 0));
    gpucore_spv_id bytes =
        gpucore_spv_declare(s, op, word, 4, GPUCORE_OpSelect, is_empty, gpucore_spv_uint(s, 1), s->dynamic_bytes);
    bytes = gpucore_spv_declare(s, op, word, 3, GPUCORE_OpIAdd, bytes, gpucore_spv_uint(s, rounded_up));
    return gpucore_spv_declare(s, op, word, 3, GPUCORE_OpUDiv, bytes, gpucore_spv_uint(s, (uint32_t)cell_size));
}

/* Each type has its own array, and all of them lie over the same memory. */
static gpucore_spv_cell gpucore_spv_aliased_cell(gpucore_spv *s, const gpucore_spv_address *address,
                                                 const gpucore_lang_type *scalar, int lanes) {
    const size_t size = scalar->size * (size_t)lanes;
    gpucore_spv_id type = gpucore_spv_vector(s, scalar, lanes),
                   *view = gpucore_spv_memo(s, 2, GPUCORE_OpVariable, type);
    if (!*view) {
        gpucore_spv_require(s, GPUCORE_CapabilityWorkgroupMemoryExplicitLayoutKHR);
        if (scalar->size < 4)
            gpucore_spv_require(s, scalar->size == 1 ? GPUCORE_CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR
                                                     : GPUCORE_CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR);
        gpucore_spv_id block = gpucore_spv_block_type(s, type, size, gpucore_spv_cell_count(s, address->pool, size));
        *view = gpucore_spv_new_variable(s, GPUCORE_StorageClassWorkgroup, block, "shared");
        gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 2, *view, GPUCORE_DecorationAliased);
    }
    return gpucore_spv_cell_in_block(s, GPUCORE_StorageClassWorkgroup, *view, type,
                                     gpucore_spv_offset_in_units(s, address, size));
}

static gpucore_spv_cell gpucore_spv_pool_cell(gpucore_spv *s, const gpucore_spv_address *address, int lanes) {
    gpucore_cell_pool *pool = address->pool;
    const size_t size = pool->scalar->size * (size_t)pool->lanes;
    const uint32_t storage =
        pool->space == GPUCORE_SPACE_SHARED ? GPUCORE_StorageClassWorkgroup : GPUCORE_StorageClassPrivate;
    if (!pool->id) {
        gpucore_spv_id element = gpucore_spv_vector(s, pool->scalar, pool->lanes);
        gpucore_spv_id array =
            gpucore_spv_declare(s, GPUCORE_OpTypeArray, 0, 2, element, gpucore_spv_cell_count(s, pool, size));
        pool->id = gpucore_spv_new_variable(s, storage, array, gpucore_variable_at(&pool->members, 0)->name->text);
    }
    gpucore_spv_cell cell = {0, gpucore_spv_vector(s, pool->scalar, lanes), storage, 0, GPUCORE_SPV_PLAIN};
    gpucore_spv_id index = gpucore_spv_offset_in_units(s, address, size);
    gpucore_spv_id lane = lanes == pool->lanes ? 0 : gpucore_spv_offset_within(s, address, size, pool->scalar->size);
    cell.pointer = gpucore_spv_value(s, GPUCORE_OpAccessChain, gpucore_spv_pointer_type(s, storage, cell.type),
                                     lane ? 3 : 2, pool->id, index, lane);
    return cell;
}

/* ---- Any memory ---- */

GPUCORE_INTERNAL int gpucore_spv_has_cell(const gpucore_spv_address *address, const gpucore_lang_type *scalar,
                                          int lanes) {
    const gpucore_cell_pool *pool = address->pool;
    return !pool || pool->is_aliased || (scalar->size == pool->scalar->size && (lanes == 1 || lanes == pool->lanes));
}

GPUCORE_INTERNAL gpucore_spv_cell gpucore_spv_cell_at(gpucore_spv *s, const gpucore_spv_address *address,
                                                      const gpucore_lang_type *scalar, int lanes) {
    const gpucore_cell_pool *pool = address->pool;
    if (pool == &s->arguments) return gpucore_spv_argument_cell(s, *address);
    gpucore_spv_cell cell = !pool              ? gpucore_spv_global_cell(s, address, scalar, lanes)
                            : pool->is_aliased ? gpucore_spv_aliased_cell(s, address, scalar, lanes)
                                               : gpucore_spv_pool_cell(s, address, lanes);
    cell.sharing = address->sharing;
    return cell;
}
