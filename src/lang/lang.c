/* Runs the passes, and describes the kernel to the runtime. */
#include "src/lang/check/check.h"
#include "src/lang/parse/parse.h"
#include "src/lang/print/print.h"
#include "src/lang/print/spirv/spirv.h"
#include "src/lang/scan/scan.h"

enum {
    GPUCORE_LANG_MAX_ARGUMENT_BYTES = 4096,
    GPUCORE_MAX_LOCKSTEP_THREADS = 1024 /* the size of the exchange in builtin/warps.cuh */
};

static const char *gpucore_program_keep(gpucore_compiler *c, gpucore_lang_program *program, const char *text) {
    const char *copy = gpucore_arena_copy(&program->arena, text, strlen(text));
    if (!copy) gpucore_reject_host_memory(c);
    return copy;
}

static void *gpucore_program_allocate(gpucore_compiler *c, gpucore_lang_program *program, size_t size) {
    void *memory = gpucore_arena_allocate(&program->arena, size);
    if (!memory) gpucore_reject_host_memory(c);
    return memory;
}

static gpucore_lang_parameter_kind gpucore_lang_parameter_kind_of(const gpucore_lang_type *type) {
    if (type->kind == GPUCORE_TYPE_POINTER) return GPUCORE_LANG_PARAMETER_POINTER;
    if (type->kind == GPUCORE_TYPE_BOOL) return GPUCORE_LANG_PARAMETER_BOOL;
    if (type->kind == GPUCORE_TYPE_BF16) return GPUCORE_LANG_PARAMETER_BF16;
    if (gpucore_type_is_integer(type))
        return gpucore_type_is_signed(type) ? GPUCORE_LANG_PARAMETER_SIGNED : GPUCORE_LANG_PARAMETER_UNSIGNED;
    return gpucore_type_is_arithmetic(type) ? GPUCORE_LANG_PARAMETER_FLOAT : GPUCORE_LANG_PARAMETER_STRUCT;
}

static const gpucore_lang_field *gpucore_describe_fields(gpucore_compiler *c, gpucore_lang_program *program,
                                                         const gpucore_lang_type *type, size_t *count) {
    if (type->kind != GPUCORE_TYPE_STRUCT) return NULL;
    *count = (size_t)type->record->fields.count;
    gpucore_lang_field *fields =
        (gpucore_lang_field *)gpucore_program_allocate(c, program, *count * sizeof(gpucore_lang_field));
    for (size_t i = 0; i < *count; i++) {
        const gpucore_field *field = (const gpucore_field *)type->record->fields.items[i];
        const gpucore_lang_type *element = gpucore_type_innermost(field->type);
        fields[i].name = gpucore_program_keep(c, program, field->name->text);
        fields[i].kind = gpucore_lang_parameter_kind_of(element);
        fields[i].offset = field->offset;
        fields[i].size = element->size;
        fields[i].length = field->type->kind == GPUCORE_TYPE_ARRAY ? field->type->size / element->size : 0;
        fields[i].fields = gpucore_describe_fields(c, program, element, &fields[i].field_count);
    }
    return fields;
}

static size_t gpucore_place_argument(gpucore_compiler *c, gpucore_lang_program *program, gpucore_variable *variable) {
    variable->argument_offset = gpucore_align_up(program->argument_bytes, variable->type->alignment);
    program->argument_bytes = variable->argument_offset + variable->type->size;
    if (program->argument_bytes > GPUCORE_LANG_MAX_ARGUMENT_BYTES)
        gpucore_reject(c, variable->token, "a kernel's arguments may take %d bytes at most; pass a buffer instead",
                       GPUCORE_LANG_MAX_ARGUMENT_BYTES);
    return variable->argument_offset;
}

static void gpucore_describe_parameters(gpucore_compiler *c, const gpucore_lang_function *kernel,
                                        gpucore_lang_program *program) {
    program->parameter_count = (size_t)kernel->parameters.count;
    gpucore_lang_parameter *parameters = (gpucore_lang_parameter *)gpucore_program_allocate(
        c, program, program->parameter_count * sizeof(gpucore_lang_parameter));
    for (int i = 0; i < kernel->parameters.count; i++) {
        gpucore_variable *variable = gpucore_variable_at(&kernel->parameters, i);
        parameters[i].name = gpucore_program_keep(c, program, variable->name->text);
        parameters[i].type_name =
            gpucore_program_keep(c, program, gpucore_type_describe(c, gpucore_type_plain(c, variable->type)));
        parameters[i].kind = gpucore_lang_parameter_kind_of(variable->type);
        parameters[i].offset = gpucore_place_argument(c, program, variable);
        parameters[i].size = variable->type->size;
        parameters[i].pointee_alignment = variable->type->base ? variable->type->base->alignment : 0;
        parameters[i].fields = gpucore_describe_fields(c, program, variable->type, &parameters[i].field_count);
    }
    program->parameters = parameters;
    program->max_threads = kernel->max_threads;
    program->min_blocks = kernel->min_blocks;
}

static void gpucore_describe_constants(gpucore_compiler *c, const gpucore_lang_module *module,
                                       gpucore_lang_program *program) {
    if (!module->constant_base) return;
    program->constant_bytes = gpucore_align_up(module->constant_bytes, 16);
    program->constant_pointer_offset = gpucore_place_argument(c, program, module->constant_base);
    unsigned char *data = (unsigned char *)gpucore_program_allocate(c, program, program->constant_bytes);
    gpucore_lang_constant *constants = (gpucore_lang_constant *)gpucore_program_allocate(
        c, program, (size_t)module->constants.count * sizeof(gpucore_lang_constant));
    for (int i = 0; i < module->constants.count; i++) {
        const gpucore_variable *variable = gpucore_variable_at(&module->constants, i);
        if (variable->value) gpucore_constant_bytes(variable->value, data + variable->offset);
        if (variable->value && variable->type->qualifiers & GPUCORE_CONST)
            continue; /* parts of it may have been folded */
        gpucore_lang_constant *constant = &constants[program->constant_count++];
        constant->name = gpucore_program_keep(c, program, variable->name->text);
        constant->offset = variable->offset;
        constant->size = variable->type->size;
    }
    program->constants = constants;
    program->constant_data = data;
}

static void gpucore_describe_faults(gpucore_compiler *c, const gpucore_lang_module *module,
                                    gpucore_lang_program *program) {
    if (!module->fault_word) return;
    program->fault_pointer_offset = gpucore_place_argument(c, program, module->fault_word);
    program->fault_count = (size_t)module->faults.count;
    const char **faults = (const char **)gpucore_program_allocate(c, program, program->fault_count * sizeof *faults);
    for (size_t i = 0; i < program->fault_count; i++)
        faults[i] = gpucore_program_keep(c, program, (const char *)module->faults.items[i]);
    program->faults = faults;
}

static void gpucore_describe_prints(gpucore_compiler *c, const gpucore_lang_module *module,
                                    gpucore_lang_program *program) {
    if (!(module->capabilities & GPUCORE_CAPABILITY_PRINTF) || !gpucore_target_is(c, GPUCORE_LANG_SPIRV)) return;
    gpucore_variable *address =
        gpucore_variable_new(c, module->kernel->token, NULL, gpucore_type_basic(GPUCORE_TYPE_ULONG));
    program->print_pointer_offset = gpucore_place_argument(c, program, address);
}

static void gpucore_print_text(gpucore_compiler *c, gpucore_lang_module *module, gpucore_lang_program *program) {
    program->private_bytes = gpucore_private_bytes(module);
    if (gpucore_target_is(c, GPUCORE_LANG_SPIRV)) {
        gpucore_print_spirv(module, program);
    } else {
        program->text = gpucore_print_program(module, program);
        program->text_bytes = strlen(program->text);
    }
    program->text = (const char *)memcpy(gpucore_program_allocate(c, program, program->text_bytes + 1), program->text,
                                         program->text_bytes);
    program->symbol = gpucore_program_keep(c, program, program->symbol);
}

static void gpucore_describe_shared(const gpucore_compiler *c, const gpucore_lang_module *module,
                                    gpucore_lang_program *program) {
    for (int i = 0; i < module->shared.count; i++) {
        const gpucore_variable *variable = gpucore_variable_at(&module->shared, i);
        size_t alignment = variable->type->kind == GPUCORE_TYPE_ARRAY ? 16 : variable->type->alignment;
        if (variable == c->dynamic_shared && !(gpucore_facts_of_target(c)->fixes_shared_size && variable->type->size))
            program->uses_dynamic_shared = 1;
        else
            program->static_shared_bytes =
                gpucore_align_up(program->static_shared_bytes, alignment) + variable->type->size;
    }
}

/* Returns the user's tokens. */
static const gpucore_token *gpucore_read_source(gpucore_compiler *c) {
    const gpucore_token *builtin, *user;
    gpucore_install_keywords(c);
    gpucore_preprocess(c, &builtin, &user);
    c->builtin_end = builtin;
    c->builtin_scope = gpucore_scope_new(c, NULL);
    c->file_scope = gpucore_scope_new(c, NULL);
    gpucore_list_add(c, &c->file_scope->used, c->builtin_scope);
    gpucore_outline_file(c, builtin, c->builtin_scope);
    c->at.token = builtin;
    gpucore_scope *standard = gpucore_lookup(c, c->builtin_scope, gpucore_intern(c, "std"))->inner;
    gpucore_list_add(c, &standard->used, c->builtin_scope);
    standard->hides_used = 1;
    gpucore_outline_file(c, user, c->file_scope);
    return user;
}

static void gpucore_translate_entry(gpucore_compiler *c, void *result) {
    gpucore_lang_program *program = (gpucore_lang_program *)result;
    gpucore_lang_module *module = GPUCORE_LANG_NEW(c, gpucore_lang_module);
    module->compiler = c;
    gpucore_read_source(c);
    gpucore_lang_function *kernel = gpucore_parse_entry(c, c->request->entry);
    gpucore_refuse_doubtful_entry(c);
    gpucore_specialise(module, kernel);
    gpucore_lower(module);

    gpucore_describe_parameters(c, module->kernel, program);
    gpucore_describe_constants(c, module, program);
    gpucore_describe_faults(c, module, program);
    gpucore_describe_prints(c, module, program);
    program->capabilities = module->capabilities;
    if (module->kernel->body->traits & GPUCORE_TRAIT_LOCKSTEP &&
        (!program->max_threads || program->max_threads > GPUCORE_MAX_LOCKSTEP_THREADS))
        program->max_threads = GPUCORE_MAX_LOCKSTEP_THREADS;
    gpucore_describe_shared(c, module, program);
    gpucore_print_text(c, module, program);
}

/* An error anywhere in `job` comes back here. The compiler is on the heap, so that the jump leaves it as it was. */
static gpucore_status gpucore_run_compiler(const gpucore_lang_request *request, void (*job)(gpucore_compiler *, void *),
                                           void *result) {
    gpucore_compiler *volatile c = GPUCORE_NEW(gpucore_compiler, 1);
    if (!c) return GPUCORE_FAIL_HOST_MEMORY();
    c->request = request;
    if (setjmp(c->way_out) == 0) job(c, result);
    gpucore_status status = c->status;
    if (status == GPUCORE_ERROR_COMPILE) gpucore_note_missing_headers(c);
    gpucore_arena_free(&c->arena);
    gpucore_free(c);
    return status;
}

GPUCORE_INTERNAL gpucore_status gpucore_lang_translate(const gpucore_lang_request *request,
                                                       gpucore_lang_program *program) {
    memset(program, 0, sizeof *program);
    if (!request->source || !request->entry)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "a kernel needs a source and an entry");
    gpucore_status status = gpucore_run_compiler(request, gpucore_translate_entry, program);
    if (status != GPUCORE_OK) gpucore_lang_program_free(program);
    return status;
}

GPUCORE_INTERNAL void gpucore_lang_program_free(gpucore_lang_program *program) {
    gpucore_arena_free(&program->arena);
    memset(program, 0, sizeof *program);
}

typedef struct gpucore_entry_visit {
    gpucore_lang_entry_visitor visit;
    void *context;
} gpucore_entry_visit;

static void gpucore_visit_each_entry(gpucore_compiler *c, void *result) {
    const gpucore_entry_visit *visit = (const gpucore_entry_visit *)result;
    gpucore_lang_list entries = gpucore_list_entries(c, gpucore_read_source(c));
    for (int i = 0; i < entries.count; i++) visit->visit(visit->context, (const char *)entries.items[i]);
}

GPUCORE_INTERNAL gpucore_status gpucore_lang_visit_entries(const gpucore_lang_request *request,
                                                           gpucore_lang_entry_visitor visit, void *context) {
    gpucore_entry_visit job = {visit, context};
    return gpucore_run_compiler(request, gpucore_visit_each_entry, &job);
}
