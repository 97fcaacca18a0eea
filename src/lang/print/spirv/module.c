/* A whole module: what a launch gives it, its execution modes, and its sections in their order. */
#include "src/lang/print/spirv/spirv.h"

/* ---- The launch ---- */

static gpucore_spv_id gpucore_spv_launch_constant(gpucore_spv *s, uint32_t number, uint32_t usual) {
    gpucore_spv_id word = gpucore_spv_word(s), id = gpucore_spv_new_id(s);
    gpucore_spv_write(s, &s->declarations, GPUCORE_OpSpecConstant, 3, word, id, usual);
    gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 3, id, GPUCORE_DecorationSpecId, number);
    return id;
}

static void gpucore_spv_declare_block_size(gpucore_spv *s) {
    const uint32_t threads = (uint32_t)s->compiler->request->fixed_threads;
    for (uint32_t axis = 0; axis < 3; axis++)
        s->block_extents[axis] =
            threads ? gpucore_spv_uint(s, axis ? 1 : threads) : gpucore_spv_launch_constant(s, axis, 1);
    if (threads) return;
    gpucore_spv_id type = gpucore_spv_vector(s, gpucore_type_basic(GPUCORE_TYPE_UINT), 3);
    gpucore_spv_id size = gpucore_spv_declare_list(s, GPUCORE_OpSpecConstantComposite, type, s->block_extents, 3);
    gpucore_spv_write(s, &s->decorations, GPUCORE_OpDecorate, 3, size, GPUCORE_DecorationBuiltIn,
                      GPUCORE_BuiltInWorkgroupSize);
}

static void gpucore_spv_declare_launch(gpucore_spv *s) {
    gpucore_lang_program *program = s->program;
    size_t bytes = GPUCORE_SPV_LAUNCH_BYTES + gpucore_align_up(program->argument_bytes, 4);
    program->spills_arguments = bytes > s->compiler->request->device.push_constant_bytes;
    if (program->spills_arguments) bytes = GPUCORE_SPV_LAUNCH_BYTES + sizeof(uint64_t);
    gpucore_spv_id word = gpucore_spv_word(s);
    gpucore_spv_id block = gpucore_spv_block_type(s, word, 4, gpucore_spv_uint(s, (uint32_t)bytes / 4));
    s->launch = gpucore_spv_new_variable(s, GPUCORE_StorageClassPushConstant, block, "launch");
    gpucore_spv_declare_block_size(s);
    if (program->uses_dynamic_shared) s->dynamic_bytes = gpucore_spv_launch_constant(s, 3, 0);
}

/* ---- Execution modes ---- */

static void gpucore_spv_set_float_modes(gpucore_spv *s, gpucore_spv_words *modes, gpucore_spv_id entry) {
    const gpucore_lang_device *device = &s->compiler->request->device;
    const int has_matrices = gpucore_spv_requires(s, GPUCORE_CapabilityCooperativeMatrixKHR);
    const int keeps_f64_nan = device->preserves_f64_nan && gpucore_spv_requires(s, GPUCORE_CapabilityFloat64);
    const int rounds_f16 = device->rounds_f16_to_even && gpucore_spv_requires(s, GPUCORE_CapabilityFloat16);
    const struct {
        uint32_t mode, capability, widths;
    } wanted[] = {
        {GPUCORE_ExecutionModeSignedZeroInfNanPreserve, GPUCORE_CapabilitySignedZeroInfNanPreserve,
         (device->preserves_nan ? 32U : 0U) | (keeps_f64_nan ? 64U : 0U)},
        {GPUCORE_ExecutionModeRoundingModeRTE, GPUCORE_CapabilityRoundingModeRTE, rounds_f16 ? 16U : 0U},
        /* Matrix units have their own way with subnormals, and a driver might do without them to keep its word. */
        {GPUCORE_ExecutionModeDenormPreserve, GPUCORE_CapabilityDenormPreserve,
         has_matrices ? 0U : device->subnormal_widths}};
    for (size_t i = 0; i < GPUCORE_COUNT(wanted); i++) {
        for (uint32_t width = 16; width <= 64; width *= 2) {
            if (!(wanted[i].widths & width)) continue;
            gpucore_spv_require(s, wanted[i].capability);
            gpucore_spv_write(s, modes, GPUCORE_OpExecutionMode, 3, entry, wanted[i].mode, width);
        }
    }
}

/* What stands between the extensions and the sources. */
static gpucore_spv_words gpucore_spv_heading(gpucore_spv *s, gpucore_spv_id entry) {
    const int threads = s->compiler->request->fixed_threads;
    gpucore_spv_words heading = {NULL, 0, 0};
    size_t start = gpucore_spv_write(s, &heading, GPUCORE_OpExtInstImport, 1, s->extended_set);
    gpucore_spv_extend_by_string(s, &heading, start, "GLSL.std.450");
    gpucore_spv_write(s, &heading, GPUCORE_OpMemoryModel, 2, GPUCORE_AddressingModelPhysicalStorageBuffer64,
                      s->has_memory_model ? GPUCORE_MemoryModelVulkan : GPUCORE_MemoryModelGLSL450);
    start = gpucore_spv_write(s, &heading, GPUCORE_OpEntryPoint, 2, GPUCORE_ExecutionModelGLCompute, entry);
    gpucore_spv_extend_by_string(s, &heading, start, s->program->symbol);
    gpucore_spv_extend(s, &heading, start, s->globals.words, s->globals.count);
    gpucore_spv_write(s, &heading, GPUCORE_OpExecutionMode, 5, entry, GPUCORE_ExecutionModeLocalSize,
                      threads ? threads : 1, 1, 1);
    gpucore_spv_set_float_modes(s, &heading, entry);
    return heading;
}

/* ---- The module ---- */

static void gpucore_spv_join(gpucore_spv *s, const gpucore_spv_words *heading) {
    enum { MAGIC = 0x07230203, VERSION_1_5 = 0x10500, VERSION_1_6 = 0x10600 };
    uint32_t header[] = {MAGIC, (uint32_t)(s->has_memory_model ? VERSION_1_6 : VERSION_1_5), 0, s->latest_id + 1, 0};
    const gpucore_spv_words first = {header, GPUCORE_COUNT(header), 0};
    const gpucore_spv_words *sections[] = {&first,    &s->capabilities, &s->extensions,   heading,      &s->sources,
                                           &s->names, &s->decorations,  &s->declarations, &s->functions};
    gpucore_spv_words module = {NULL, 0, 0};
    for (size_t i = 0; i < GPUCORE_COUNT(sections); i++) module.capacity += sections[i]->count;
    module.words = (uint32_t *)gpucore_lang_allocate(s->compiler, module.capacity * sizeof *module.words);
    for (size_t i = 0; i < GPUCORE_COUNT(sections); i++)
        gpucore_spv_append(s, &module, sections[i]->words, sections[i]->count);
    s->program->text = (const char *)module.words;
    s->program->text_bytes = module.count * sizeof *module.words;
}

GPUCORE_INTERNAL void gpucore_print_spirv(gpucore_lang_module *module, gpucore_lang_program *program) {
    gpucore_spv *s = GPUCORE_LANG_NEW(module->compiler, gpucore_spv);
    s->compiler = module->compiler;
    s->module = module;
    s->program = program;
    s->extended_set = gpucore_spv_new_id(s);
    s->has_memory_model = s->compiler->has_native_types;
    program->symbol = "main";
    gpucore_plan_pools(module, &s->arguments);

    gpucore_spv_require(s, GPUCORE_CapabilityShader);
    gpucore_spv_require(s, GPUCORE_CapabilityPhysicalStorageBufferAddresses);
    if (s->has_memory_model) gpucore_spv_require(s, GPUCORE_CapabilityVulkanMemoryModel);
    gpucore_spv_declare_launch(s);
    gpucore_spv_words heading = gpucore_spv_heading(s, gpucore_spv_functions(s));
    gpucore_spv_join(s, &heading);
}
