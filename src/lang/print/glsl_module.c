/* A whole compute shader for Vulkan 1.2. */
#include "src/lang/print/print.h"

enum { GPUCORE_GLSL_LAUNCH_BYTES = 8 }; /* of the push constants, before the arguments */

static void gpucore_glsl_declare_launch(gpucore_printer *p, gpucore_cell_pool *arguments) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_program *program = p->program;
    size_t words = (program->argument_bytes + 3) / 4;
    const char *block = words ? gpucore_spell(c, " uint words[%zu];", words) : "";
    program->spills_arguments = GPUCORE_GLSL_LAUNCH_BYTES + 4 * words > c->request->device.push_constant_bytes;
    arguments->printed = program->spills_arguments ? "launch.spilled.words" : "launch.words";
    if (program->spills_arguments) {
        gpucore_list_add(
            c, &p->globals,
            gpucore_spell(
                c,
                "layout(buffer_reference, scalar, buffer_reference_align = 16) readonly restrict buffer Spilled {%s };",
                block));
        block = " Spilled spilled;";
    }
    gpucore_list_add(
        c, &p->globals,
        gpucore_spell(c, "layout(push_constant, scalar) uniform Launch { uint first_block, blocks;%s } launch;",
                      block));

    int threads = c->request->fixed_threads;
    gpucore_list_add(c, &p->globals,
                     threads ? gpucore_spell(c, "layout(local_size_x = %d) in;", threads)
                             : "layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;");
    if (program->uses_dynamic_shared)
        gpucore_list_add(c, &p->globals, "layout(constant_id = 3) const uint dynamic_bytes = 0u;");
}

/* An array cannot be empty, whatever the launch asks for. */
static const char *gpucore_glsl_cell_count(gpucore_printer *p, size_t bytes, size_t cell, int is_dynamic) {
    if (!is_dynamic) return gpucore_spell(p->compiler, "%zu", (bytes + cell - 1) / cell);
    return gpucore_spell(p->compiler, "(dynamic_bytes + %zuu) / %zuu + uint(dynamic_bytes == 0u)", bytes + cell - 1,
                         cell);
}

static void gpucore_glsl_declare_memory(gpucore_printer *p) {
    gpucore_compiler *c = p->compiler;
    for (int i = 0; i < p->module->shared.count; i++) {
        gpucore_variable *variable = gpucore_variable_at(&p->module->shared, i);
        if (variable->is_pooled) continue;
        const char *name = gpucore_print_variable_name(p, variable);
        gpucore_list_add(c, &p->globals,
                         variable->type->size
                             ? gpucore_spell(c, "shared %s;", gpucore_print_declaration(p, variable->type, NULL, name))
                             : gpucore_spell(c, "shared uvec4 %s[%s];", name, gpucore_glsl_cell_count(p, 0, 16, 1)));
    }
    for (int i = 0; i < p->module->pools.count; i++) {
        gpucore_cell_pool *pool = (gpucore_cell_pool *)p->module->pools.items[i];
        pool->printed = gpucore_print_global_name(p, gpucore_variable_at(&pool->members, 0)->name->text, "pool");
        const char *count =
            gpucore_glsl_cell_count(p, pool->size, pool->scalar->size * (size_t)pool->lanes, pool->is_dynamic);
        gpucore_list_add(c, &p->globals,
                         gpucore_spell(c, "%s%s %s[%s];", pool->space == GPUCORE_SPACE_SHARED ? "shared " : "",
                                       gpucore_print_vector_type(p, pool->scalar, pool->lanes), pool->printed, count));
    }
}

static void gpucore_glsl_load_extra_argument(gpucore_printer *p, gpucore_cell_pool *arguments,
                                             gpucore_variable *pointer) {
    if (pointer) gpucore_print_local(p, pointer, gpucore_glsl_load_argument(p, arguments, pointer).text);
}

static void gpucore_glsl_print_main(gpucore_printer *p, gpucore_cell_pool *arguments) {
    gpucore_lang_function *kernel = p->module->kernel;
    p->function = kernel;
    gpucore_print_line(p, kernel->token, p->module->finale ? "void kernel() {" : "void main() {");
    p->indent++;
    for (int i = 0; i < kernel->parameters.count; i++) {
        gpucore_variable *parameter = gpucore_variable_at(&kernel->parameters, i);
        if (!parameter->is_pooled || gpucore_region_find(parameter->home)->pool != arguments)
            gpucore_print_local(p, parameter, gpucore_glsl_load_argument(p, arguments, parameter).text);
    }
    gpucore_glsl_load_extra_argument(p, arguments, p->module->constant_base);
    gpucore_glsl_load_extra_argument(p, arguments, p->module->fault_word);
    gpucore_print_body(p, kernel);
    if (p->module->finale)
        gpucore_print_line(p, NULL,
                           gpucore_spell(p->compiler, "void main() { kernel(); %s(); }", p->module->finale->printed));
}

/* The numbers are SPIR-V's. Each mode has a capability of its own. */
typedef struct gpucore_float_mode {
    const char *name;
    int number, capability;
} gpucore_float_mode;

static void gpucore_glsl_declare_float_mode(gpucore_printer *p, gpucore_float_mode mode, unsigned width) {
    const char *form =
        "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [%d], %d, %d); // %s";
    gpucore_list_add(p->compiler, &p->globals,
                     gpucore_spell(p->compiler, form, mode.capability, mode.number, (int)width, mode.name));
}

static void gpucore_glsl_declare_float_modes(gpucore_printer *p) {
    const gpucore_float_mode subnormals = {"DenormPreserve", 4459, 4464},
                             nan = {"SignedZeroInfNanPreserve", 4461, 4466}, to_even = {"RoundingModeRTE", 4462, 4467};
    const gpucore_lang_device *device = &p->compiler->request->device;
    int uses_matrices = p->program->uses_cooperative_matrices;
    if (device->preserves_nan) gpucore_glsl_declare_float_mode(p, nan, 32);
    if (device->preserves_f64_nan && p->module->capabilities & GPUCORE_CAPABILITY_F64)
        gpucore_glsl_declare_float_mode(p, nan, 64);
    if (device->rounds_f16_to_even && (p->native_traits & GPUCORE_TRAIT_IN_F16 || uses_matrices))
        gpucore_glsl_declare_float_mode(p, to_even, 16);
    /* Matrix units have their own way with subnormals, and a driver might do without them to keep its word. */
    for (unsigned width = 16; width <= 64 && !uses_matrices; width *= 2)
        if (device->subnormal_widths & width) gpucore_glsl_declare_float_mode(p, subnormals, width);
}

static const char *gpucore_glsl_heading(gpucore_printer *p) {
    static const char *const extensions[] = {
        "EXT_buffer_reference",        "EXT_scalar_block_layout",    "EXT_shader_explicit_arithmetic_types",
        "EXT_shader_8bit_storage",     "EXT_shader_16bit_storage",   "EXT_shader_atomic_int64",
        "EXT_control_flow_attributes", "EXT_spirv_intrinsics",       "KHR_shader_subgroup_basic",
        "KHR_shader_subgroup_shuffle", "KHR_shader_subgroup_ballot", "GOOGLE_cpp_style_line_directive"};
    gpucore_lang_list lines = {NULL, 0, 0};
    gpucore_list_add(p->compiler, &lines, "#version 460");
    for (size_t i = 0; i < GPUCORE_COUNT(extensions); i++)
        gpucore_list_add(p->compiler, &lines, gpucore_spell(p->compiler, "#extension GL_%s : require", extensions[i]));
    return gpucore_spell_list(p->compiler, &lines, "\n");
}

GPUCORE_INTERNAL const char *gpucore_print_glsl_module(gpucore_printer *p) {
    gpucore_lang_module *module = p->module;
    gpucore_cell_pool *arguments = GPUCORE_LANG_NEW(p->compiler, gpucore_cell_pool);
    arguments->is_arguments = 1;
    arguments->scalar = gpucore_type_basic(GPUCORE_TYPE_UINT);
    arguments->lanes = 1;
    gpucore_plan_pools(module, arguments);
    if (module->constant_base) module->constant_base->is_hoisted = 1;
    if (module->fault_word) module->fault_word->is_hoisted = 1;

    gpucore_glsl_declare_launch(p, arguments);
    gpucore_glsl_declare_memory(p);
    for (int i = 0; i < module->functions.count; i++)
        if (module->functions.items[i] != module->kernel)
            gpucore_print_function(p, (gpucore_lang_function *)module->functions.items[i]);
    gpucore_glsl_print_main(p, arguments);
    p->program->uses_cooperative_matrices = p->has_opaque_types; /* GLSL has no other use for them */
    gpucore_glsl_declare_float_modes(p);
    p->program->symbol = "main";
    return gpucore_glsl_heading(p);
}
