/* Functions, and the entry point. */
#include "src/lang/print/spirv/spirv.h"

enum { GPUCORE_SPV_MOST_PARAMETERS = 255 };

/* ---- Arguments and results: a large one is passed by a pointer to a variable of the caller's ---- */

GPUCORE_INTERNAL int gpucore_spv_returns_value(const gpucore_lang_function *function) {
    return function->result->kind != GPUCORE_TYPE_VOID && !gpucore_spv_is_large(function->result);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_returned_type(gpucore_spv *s, const gpucore_lang_function *function) {
    return gpucore_spv_returns_value(function) ? gpucore_spv_type(s, function->result, function->result_region)
                                               : gpucore_spv_scalar(s, GPUCORE_TYPE_VOID);
}

static gpucore_spv_id gpucore_spv_passed_type(gpucore_spv *s, const gpucore_lang_type *type,
                                              gpucore_lang_region *region) {
    gpucore_spv_id id = gpucore_spv_type(s, type, region);
    return gpucore_spv_is_large(type) ? gpucore_spv_pointer_type(s, GPUCORE_StorageClassFunction, id) : id;
}

static gpucore_spv_place gpucore_spv_target_of(gpucore_spv *s, gpucore_spv_id pointer, const gpucore_lang_type *type) {
    return gpucore_spv_named_place(pointer, gpucore_spv_type(s, type, NULL), GPUCORE_StorageClassFunction);
}

static void gpucore_spv_define_temporaries(gpucore_spv *s) {
    for (int i = 0; i < s->function->temporaries.count; i++)
        gpucore_spv_define(s, gpucore_variable_at(&s->function->temporaries, i), 0);
}

GPUCORE_INTERNAL void gpucore_spv_take_parameters(gpucore_spv *s, const gpucore_spv_id *arguments) {
    const gpucore_lang_list *parameters = &s->function->parameters;
    for (int i = 0; i < parameters->count; i++) {
        gpucore_variable *parameter = gpucore_variable_at(parameters, i);
        if (gpucore_spv_is_large(parameter->type))
            gpucore_spv_adopt(s, parameter, gpucore_spv_target_of(s, arguments[i], parameter->type));
        else
            gpucore_spv_define(s, parameter, arguments[i]);
    }
    s->result = gpucore_spv_is_large(s->function->result) ? arguments[parameters->count] : 0;
    gpucore_spv_define_temporaries(s);
}

/* C lets a function that runs off its end be called for its effects. */
GPUCORE_INTERNAL void gpucore_spv_return(gpucore_spv *s, const gpucore_node *value) {
    const gpucore_lang_function *function = s->function;
    gpucore_spv_id returned = 0;
    if (value && gpucore_spv_is_large(function->result))
        gpucore_spv_compute_into(s, gpucore_spv_target_of(s, s->result, function->result), value);
    else if (value)
        returned = gpucore_spv_expression(s, value);

    if (function->is_inlined) {
        if (returned && gpucore_spv_returns_value(function))
            gpucore_spv_write(s, &s->code, GPUCORE_OpStore, 2, s->result, returned);
        gpucore_spv_branch(s, s->on_return);
    } else if (gpucore_spv_returns_value(function)) {
        if (!returned) returned = gpucore_spv_value(s, GPUCORE_OpUndef, gpucore_spv_returned_type(s, function), 0);
        gpucore_spv_write(s, &s->code, GPUCORE_OpReturnValue, 1, returned);
    } else {
        gpucore_spv_write(s, &s->code, GPUCORE_OpReturn, 0);
    }
    s->block = 0;
}

/* ---- Functions ---- */

/* Returns the function's id. Its parameters take the ids that follow. */
static gpucore_spv_id gpucore_spv_begin_function(gpucore_spv *s, const char *name, const gpucore_lang_list *parameters,
                                                 uint32_t control) {
    gpucore_spv_words types = {NULL, 0, 0};
    gpucore_spv_append_word(s, &types, gpucore_spv_returned_type(s, s->function));
    for (int i = 0; parameters && i < parameters->count; i++) {
        const gpucore_variable *parameter = gpucore_variable_at(parameters, i);
        gpucore_spv_append_word(s, &types, gpucore_spv_passed_type(s, parameter->type, parameter->target));
    }
    if (gpucore_spv_is_large(s->function->result))
        gpucore_spv_append_word(s, &types, gpucore_spv_passed_type(s, s->function->result, NULL));
    if (types.count - 1 > GPUCORE_SPV_MOST_PARAMETERS)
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

static void gpucore_spv_end_function(gpucore_spv *s) {
    if (s->block) gpucore_spv_return(s, NULL);
    gpucore_spv_append(s, &s->functions, s->locals.words, s->locals.count);
    gpucore_spv_append(s, &s->functions, s->code.words, s->code.count);
    gpucore_spv_write(s, &s->functions, GPUCORE_OpFunctionEnd, 0);
    s->locals.count = s->code.count = 0;
}

static void gpucore_spv_function(gpucore_spv *s, gpucore_lang_function *function) {
    int wants_inlining = gpucore_is_tuned(s->compiler, function->token) || function->token->file->is_builtin;
    s->function = function;
    function->id = gpucore_spv_begin_function(s, function->name->text, &function->parameters,
                                              wants_inlining ? GPUCORE_FunctionControlInline : 0);
    gpucore_spv_id arguments[GPUCORE_SPV_MOST_PARAMETERS + 1] = {0};
    for (int i = 0; i <= function->parameters.count; i++) arguments[i] = function->id + 1 + (uint32_t)i;
    gpucore_spv_take_parameters(s, arguments);
    gpucore_spv_statement(s, function->body);
    gpucore_spv_end_function(s);
}

/* `variable` may be NULL. One that stays in the argument block is read where it is used. */
static void gpucore_spv_take_argument(gpucore_spv *s, gpucore_variable *variable) {
    if (!variable || (variable->is_pooled && gpucore_region_find(variable->home)->pool == &s->arguments)) return;
    gpucore_spv_place argument = gpucore_spv_place_at(gpucore_spv_address_in(&s->arguments, variable->argument_offset));
    if (gpucore_spv_is_large(variable->type))
        gpucore_spv_adopt(s, variable, argument);
    else
        gpucore_spv_define(s, variable, gpucore_spv_get(s, argument, variable->type));
}

static void gpucore_spv_kernel(gpucore_spv *s, gpucore_lang_function *kernel) {
    s->function = kernel;
    kernel->id = gpucore_spv_begin_function(s, kernel->name->text, NULL, 0);
    for (int i = 0; i < kernel->parameters.count; i++)
        gpucore_spv_take_argument(s, gpucore_variable_at(&kernel->parameters, i));
    gpucore_spv_take_argument(s, s->module->constant_base);
    gpucore_spv_take_argument(s, s->module->fault_word);
    gpucore_spv_define_temporaries(s);
    gpucore_spv_statement(s, kernel->body);
    gpucore_spv_end_function(s);
}

GPUCORE_INTERNAL gpucore_spv_id gpucore_spv_functions(gpucore_spv *s) {
    const gpucore_lang_module *module = s->module;
    if (module->constant_base) module->constant_base->is_hoisted = 1;
    if (module->fault_word) module->fault_word->is_hoisted = 1;
    gpucore_spv_choose_inlined(s->module);
    for (int i = 0; i < module->functions.count; i++) {
        gpucore_lang_function *function = gpucore_function_at(module, i);
        if (function != module->kernel && !function->is_inlined) gpucore_spv_function(s, function);
    }
    gpucore_spv_kernel(s, module->kernel);
    if (!module->finale) return module->kernel->id;

    gpucore_spv_id entry = gpucore_spv_begin_function(s, "main", NULL, 0);
    gpucore_spv_value(s, GPUCORE_OpFunctionCall, gpucore_spv_returned_type(s, s->function), 1, module->kernel->id);
    gpucore_spv_value(s, GPUCORE_OpFunctionCall, gpucore_spv_returned_type(s, s->function), 1, module->finale->id);
    gpucore_spv_end_function(s);
    return entry;
}
