/* A translation as bytes, so that a later run can skip the front end. The key holds a digest of the front end's
 * sources, this file and the structs' declarations among them, so the structs are saved as they lie in memory. */
#include <string.h>

#include "src/base/embedded.h"
#include "src/base/hash.h"
#include "src/lang/lang.h"

/* ---- Keys ---- */

/* Its length goes first, since it may be absent. */
static void gpucore_key_add_string(gpucore_text *key, const char *string) {
    gpucore_text_format(key, "%lld:", string ? (long long)strlen(string) : -1);
    if (string) gpucore_text_append(key, string);
}

GPUCORE_INTERNAL void gpucore_lang_request_key(const gpucore_lang_request *request, gpucore_text *key) {
    gpucore_key_add_string(key, gpucore_lang_digest());
    gpucore_lang_device_key(&request->device, key);
    gpucore_text_format(key, "%d %llu %d %d ", request->fixed_threads, (unsigned long long)request->fixed_shared_bytes,
                        request->cluster_blocks, request->omits_line_directives);
    gpucore_key_add_string(key, request->escape_folder);
    gpucore_key_add_string(key, request->tuned_folder);
    gpucore_key_add_string(key, request->entry);
    gpucore_key_add_string(key, request->options.file_name);
    gpucore_key_add_string(key, request->source);
    for (const char *const *define = request->options.defines; define && *define; define++)
        gpucore_key_add_string(key, *define);

    /* Each template has all of kernels/ as its headers, which is too much to keep in every entry. */
    uint64_t headers = 0;
    for (const gpucore_header *header = request->options.headers; header && header->name; header++) {
        headers = gpucore_hash(headers, header->name, strlen(header->name));
        headers = gpucore_hash(headers, header->source, header->source ? strlen(header->source) + 1 : 0);
    }
    gpucore_text_append_bytes(key, &headers, sizeof headers);
}

/* ---- Programs ---- */

/* One walk over a program's pointers serves both ways. It lays what they lead to end to end, each piece aligned. */
typedef struct gpucore_program_walk {
    gpucore_text *saved; /* when saving */
    char *bytes;         /* when restoring */
    size_t position;
} gpucore_program_walk;

/* A struct or an array, and where it lies among the saved bytes. */
typedef struct gpucore_saved_piece {
    const void *address;
    size_t position;
} gpucore_saved_piece;

enum { GPUCORE_SAVED_ALIGNMENT = 8 };

static gpucore_saved_piece gpucore_carry_bytes(gpucore_program_walk *walk, const void *address, size_t size) {
    static const char zeros[GPUCORE_SAVED_ALIGNMENT] = {0};
    gpucore_saved_piece piece = {walk->saved ? address : walk->bytes + walk->position, walk->position};
    size_t padding = (0 - size) % GPUCORE_SAVED_ALIGNMENT;
    walk->position += size + padding;
    if (walk->saved) {
        gpucore_text_append_bytes(walk->saved, address, size);
        gpucore_text_append_bytes(walk->saved, zeros, padding);
    }
    return piece;
}

/* `member` is a pointer within `owner`. It is saved as NULL, so that equal programs give equal bytes. */
static gpucore_saved_piece gpucore_carry_pointer(gpucore_program_walk *walk, gpucore_saved_piece owner,
                                                 const void *member, size_t size) {
    size_t position = owner.position + (size_t)((const char *)member - (const char *)owner.address);
    const void *address;
    memcpy(&address, member, sizeof address);
    gpucore_saved_piece piece = gpucore_carry_bytes(walk, address, size);
    if (!walk->saved)
        memcpy(walk->bytes + position, &piece.address, sizeof address);
    else if (!walk->saved->failed)
        memset(walk->saved->data + position, 0, sizeof address);
    return piece;
}

static void gpucore_carry_string(gpucore_program_walk *walk, gpucore_saved_piece owner, const char *const *member) {
    gpucore_carry_pointer(walk, owner, member, strlen(walk->saved ? *member : walk->bytes + walk->position) + 1);
}

static void gpucore_carry_fields(gpucore_program_walk *walk, gpucore_saved_piece owner,
                                 const gpucore_lang_field *const *member, size_t count) {
    gpucore_saved_piece array = gpucore_carry_pointer(walk, owner, member, count * sizeof **member);
    for (size_t i = 0; i < count; i++) {
        const gpucore_lang_field *field = *member + i;
        gpucore_carry_string(walk, array, &field->name);
        gpucore_carry_fields(walk, array, &field->fields, field->field_count);
    }
}

/* Returns the program that was walked, which is among the bytes when restoring. */
static const gpucore_lang_program *gpucore_carry_program(gpucore_program_walk *walk, const gpucore_lang_program *from) {
    gpucore_saved_piece whole = gpucore_carry_bytes(walk, from, sizeof *from), array;
    const gpucore_lang_program *program = (const gpucore_lang_program *)whole.address;
    gpucore_carry_pointer(walk, whole, &program->text, program->text_bytes + 1);
    gpucore_carry_string(walk, whole, &program->symbol);
    gpucore_carry_pointer(walk, whole, &program->constant_data, program->constant_bytes);

    array = gpucore_carry_pointer(walk, whole, &program->parameters,
                                  program->parameter_count * sizeof *program->parameters);
    for (size_t i = 0; i < program->parameter_count; i++) {
        const gpucore_lang_parameter *parameter = &program->parameters[i];
        gpucore_carry_string(walk, array, &parameter->name);
        gpucore_carry_string(walk, array, &parameter->type_name);
        gpucore_carry_fields(walk, array, &parameter->fields, parameter->field_count);
    }
    array =
        gpucore_carry_pointer(walk, whole, &program->constants, program->constant_count * sizeof *program->constants);
    for (size_t i = 0; i < program->constant_count; i++) gpucore_carry_string(walk, array, &program->constants[i].name);
    array = gpucore_carry_pointer(walk, whole, &program->faults, program->fault_count * sizeof *program->faults);
    for (size_t i = 0; i < program->fault_count; i++) gpucore_carry_string(walk, array, &program->faults[i]);
    return program;
}

GPUCORE_INTERNAL void gpucore_lang_program_save(const gpucore_lang_program *program, gpucore_text *saved) {
    gpucore_lang_program without_arena = *program;
    memset(&without_arena.arena, 0, sizeof without_arena.arena);
    gpucore_program_walk walk = {saved, NULL, saved->length};
    gpucore_carry_program(&walk, &without_arena);
}

GPUCORE_INTERNAL int gpucore_lang_program_restore(const gpucore_text *saved, gpucore_lang_program *program) {
    gpucore_arena arena = {NULL, 0};
    gpucore_program_walk walk = {NULL, gpucore_arena_copy(&arena, saved->data, saved->length), 0};
    if (!walk.bytes) return 0;
    *program = *gpucore_carry_program(&walk, NULL);
    program->arena = arena;
    return 1;
}
