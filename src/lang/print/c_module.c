/* A whole program in CUDA, HIP or OpenCL C. */
#include "src/lang/print/print.h"

/* Kernels cast shared arrays to float4 without aligning them, and with nvcc that works. */
static const char *gpucore_c_shared_declaration(gpucore_printer *p, gpucore_variable *variable) {
    size_t alignment = variable->type->kind == GPUCORE_TYPE_ARRAY ? 16 : 1;
    if (variable->alignment > alignment) alignment = variable->alignment;
    if (variable->type->alignment > alignment) alignment = variable->type->alignment;
    const gpucore_lang_type *type = variable->type;
    int is_extern = variable == p->compiler->dynamic_shared && !p->target->fixes_shared_size;
    if (is_extern) type = gpucore_type_array(p->compiler, variable->token, type->base, 0);
    return gpucore_spell(p->compiler, "%s %s%s __attribute__((aligned(%zu)));",
                         is_extern ? p->dialect.dynamic_shared_qualifiers : p->dialect.shared_qualifiers,
                         type->qualifiers & GPUCORE_VOLATILE ? "volatile " : "",
                         gpucore_print_declaration(p, type, NULL, gpucore_print_variable_name(p, variable)), alignment);
}

static const char *gpucore_c_parameter(gpucore_printer *p, const gpucore_variable *parameter, const char *name) {
    if (parameter->type->qualifiers & GPUCORE_RESTRICT && parameter->type->kind == GPUCORE_TYPE_POINTER)
        name = gpucore_spell(p->compiler, "%s %s", p->dialect.restricted, name);
    return gpucore_print_declaration(p, parameter->type, NULL, name);
}

/* In OpenCL, a pointer arrives as a buffer and an offset. `prologue` gets the lines that join them. */
static const char *gpucore_c_kernel_parameters(gpucore_printer *p, const gpucore_lang_list *variables,
                                               gpucore_lang_list *prologue) {
    gpucore_compiler *c = p->compiler;
    gpucore_lang_list parameters = {NULL, 0, 0};
    for (int i = 0; i < variables->count; i++) {
        gpucore_variable *parameter = gpucore_variable_at(variables, i);
        const char *name = gpucore_print_variable_name(p, parameter);
        gpucore_list_add(c, &parameters, gpucore_c_parameter(p, parameter, name));
        if (!p->dialect.takes_buffers || parameter->type->kind != GPUCORE_TYPE_POINTER) continue;
        gpucore_list_add(c, &parameters, gpucore_spell(c, "ulong offset%d", i));
        gpucore_list_add(c, prologue,
                         gpucore_spell(c, "%s = (%s)((__global char *)%s + offset%d);", name,
                                       gpucore_print_type(p, parameter->type, NULL), name, i));
    }
    if (p->target->passes_shared && p->program->uses_dynamic_shared)
        gpucore_list_add(c, &parameters,
                         gpucore_spell(c, "__local uint4 *%s", gpucore_print_variable_name(p, c->dynamic_shared)));
    return gpucore_spell_list(c, &parameters, ", ");
}

/* So few of these fit a compute unit that one register too many halves its speed. */
enum { GPUCORE_LARGE_BLOCK = 512 };

static const char *gpucore_c_kernel_qualifiers(gpucore_printer *p) {
    gpucore_compiler *c = p->compiler;
    const gpucore_lang_function *kernel = p->module->kernel;
    const gpucore_dialect *dialect = &p->dialect;
    int threads = c->request->fixed_threads, cluster_blocks = c->request->cluster_blocks;
    const char *form = dialect->fixed_threads_form;
    if (kernel->max_threads && dialect->most_threads_form) {
        threads = kernel->max_threads;
        form =
            kernel->min_blocks && dialect->least_blocks_form ? dialect->least_blocks_form : dialect->most_threads_form;
    } else if (gpucore_target_has_ptx(c) && kernel->min_blocks > 1 && threads >= GPUCORE_LARGE_BLOCK) {
        /* NVIDIA's OpenCL ignores the backend's limit on registers for a kernel whose size is required. */
        threads = 0;
    }
    return gpucore_spell(
        c, "%s%s%s%s", dialect->kernel_qualifiers, threads ? gpucore_spell(c, form, threads, kernel->min_blocks) : "",
        cluster_blocks > 1 && dialect->cluster_form ? gpucore_spell(c, dialect->cluster_form, cluster_blocks) : "",
        dialect->kernel_result);
}

static void gpucore_c_print_kernel(gpucore_printer *p) {
    gpucore_compiler *c = p->compiler;
    const gpucore_lang_module *module = p->module;
    gpucore_lang_list variables = {NULL, 0, 0}, prologue = {NULL, 0, 0};
    for (int i = 0; i < module->kernel->parameters.count; i++)
        gpucore_list_add(c, &variables, module->kernel->parameters.items[i]);
    if (module->constant_base) gpucore_list_add(c, &variables, module->constant_base);
    if (module->fault_word) gpucore_list_add(c, &variables, module->fault_word);
    for (int i = 0; i < module->shared.count; i++) {
        gpucore_variable *variable = gpucore_variable_at(&module->shared, i);
        if (!p->target->passes_shared || variable->type->size)
            gpucore_list_add(c, p->target->passes_shared ? &prologue : &p->globals,
                             gpucore_c_shared_declaration(p, variable));
    }

    p->function = module->kernel;
    p->program->symbol = gpucore_print_global_name(p, module->kernel->name->text, "kernel");
    const char *parameters = gpucore_c_kernel_parameters(p, &variables, &prologue);
    gpucore_print_line(p, module->kernel->token,
                       gpucore_spell(c, "%s %s(%s) {", gpucore_c_kernel_qualifiers(p), p->program->symbol,
                                     *parameters ? parameters : "void"));
    p->indent++;
    for (int i = 0; i < prologue.count; i++) gpucore_print_line(p, NULL, (const char *)prologue.items[i]);
    gpucore_print_body(p, module->kernel);
}

GPUCORE_INTERNAL const char *gpucore_print_c_module(gpucore_printer *p) {
    const gpucore_lang_module *module = p->module;
    for (int i = 0; i < module->functions.count; i++)
        if (module->functions.items[i] != module->kernel)
            gpucore_print_function(p, (gpucore_lang_function *)module->functions.items[i]);
    gpucore_c_print_kernel(p);

    unsigned capabilities = p->compiler->request->device.capabilities;
    return gpucore_spell(p->compiler, "%s%s", capabilities & GPUCORE_CAPABILITY_F64 ? p->dialect.f64_line : "",
                         capabilities & GPUCORE_CAPABILITY_ATOMICS_64 ? p->dialect.atomics_64_line : "");
}
