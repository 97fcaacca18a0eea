/* Functions, and the entry point. */
#include "src/lang/print/spirv/spirv.h"

static gpucore_spv_id gpucore_spv_result_type(gpucore_spv *s) {
    return gpucore_spv_type(s, s->function->result, s->function->result_region);
}

/* Returns the function's id. Its parameters take the ids that follow. */
static gpucore_spv_id gpucore_spv_begin_function(gpucore_spv *s, const char *name, const gpucore_lang_list *parameters,
                                                 uint32_t control) {
    gpucore_spv_words types = {NULL, 0, 0};
    gpucore_spv_append_word(s, &types, gpucore_spv_result_type(s));
    for (int i = 0; parameters && i < parameters->count; i++) {
        const gpucore_variable *parameter = gpucore_variable_at(parameters, i);
        gpucore_spv_append_word(s, &types, gpucore_spv_type(s, parameter->type, parameter->target));
    }
    if (types.count > 256)
        gpucore_reject_unsupported(s->compiler, s->function->token,
                                   "on Vulkan, a function may take 255 arguments at most");
    gpucore_spv_id type = gpucore_spv_declare_list(s, GPUCORE_OpTypeFunction, 0, types.words, types.count);
    gpucore_spv_id id = gpucore_spv_new_id(s);
    gpucore_spv_give_name(s, id, name);
    gpucore_spv_write(s, &s->functions, GPUCORE_OpFunction, 4, types.words[0], id, control, type);
    for (size_t i = 1; i < types.count; i++)
        gpucore_spv_write(s, &s->functions, GPUCORE_OpFunctionParameter, 2, types.words[i], gpucore_spv_new_id(s));
    s->block = gpucore_spv_new_id(s);
    gpucore_spv_write(s, &s->functions, GPUCORE_OpLabel, 1, s->block);
    s->token = NULL;
    gpucore_spv_mark_line(s, s->function->token);
    return id;
}

/* C lets a function that runs off its end be called for its effects. */
static void gpucore_spv_end_function(gpucore_spv *s) {
    if (s->block && s->function->result->kind == GPUCORE_TYPE_VOID)
        gpucore_spv_write(s, &s->code, GPUCORE_OpReturn, 0);
    else if (s->block)
        gpucore_spv_write(s, &s->code, GPUCORE_OpReturnValue, 1,
                          gpucore_spv_value(s, GPUCORE_OpUndef, gpucore_spv_result_type(s), 0));
    gpucore_spv_append(s, &s->functions, s->locals.words, s->locals.count);
    gpucore_spv_append(s, &s->functions, s->code.words, s->code.count);
    gpucore_spv_write(s, &s->functions, GPUCORE_OpFunctionEnd, 0);
    s->locals.count = s->code.count = 0;
}

static void gpucore_spv_body(gpucore_spv *s) {
    for (int i = 0; i < s->function->temporaries.count; i++)
        gpucore_spv_define(s, gpucore_variable_at(&s->function->temporaries, i), 0);
    gpucore_spv_statement(s, s->function->body);
    gpucore_spv_end_function(s);
}

static void gpucore_spv_function(gpucore_spv *s, gpucore_lang_function *function) {
    int is_inlined = gpucore_is_tuned(s->compiler, function->token) || function->token->file->is_builtin;
    s->function = function;
    function->id = gpucore_spv_begin_function(s, function->name->text, &function->parameters,
                                              is_inlined ? GPUCORE_FunctionControlInline : 0);
    for (int i = 0; i < function->parameters.count; i++)
        gpucore_spv_define(s, gpucore_variable_at(&function->parameters, i), function->id + 1 + (uint32_t)i);
    gpucore_spv_body(s);
}

/* `variable` may be NULL. One that stays in the argument block is read where it is used. */
static void gpucore_spv_take_argument(gpucore_spv *s, gpucore_variable *variable) {
    if (!variable || (variable->is_pooled && gpucore_region_find(variable->home)->pool == &s->arguments)) return;
    gpucore_spv_define(
        s, variable,
        gpucore_spv_read(s, gpucore_spv_address_in(&s->arguments, variable->argument_offset), variable->type));
}

static void gpucore_spv_kernel(gpucore_spv *s, gpucore_lang_function *kernel) {
    s->function = kernel;
    kernel->id = gpucore_spv_begin_function(s, kernel->name->text, NULL, 0);
    for (int i = 0; i < kernel->parameters.count; i++)
        gpucore_spv_take_argument(s, gpucore_variable_at(&kernel->parameters, i));
    gpucore_spv_take_argument(s, s->module->constant_base);
    gpucore_spv_take_argument(s, s->module->fault_word);
    gpucore_spv_body(s);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_functions(gpucore_spv *s) {
    const gpucore_lang_module *module = s->module;
    if (module->constant_base) module->constant_base->is_hoisted = 1;
    if (module->fault_word) module->fault_word->is_hoisted = 1;
    for (int i = 0; i < module->functions.count; i++)
        if (gpucore_function_at(module, i) != module->kernel) gpucore_spv_function(s, gpucore_function_at(module, i));
    gpucore_spv_kernel(s, module->kernel);
    if (!module->finale) return module->kernel->id;

    gpucore_spv_id entry = gpucore_spv_begin_function(s, "main", NULL, 0);
    gpucore_spv_value(s, GPUCORE_OpFunctionCall, gpucore_spv_result_type(s), 1, module->kernel->id);
    gpucore_spv_value(s, GPUCORE_OpFunctionCall, gpucore_spv_result_type(s), 1, module->finale->id);
    gpucore_spv_end_function(s);
    return entry;
}
