/* Names, lines and sources, for debuggers and profilers. */
#include "src/lang/print/spirv/spirv.h"

enum { GPUCORE_SPV_MOST_TEXT_BYTES = 250000 }; /* that fit one instruction */

static void gpucore_spv_extend_by_text(gpucore_spv *s, gpucore_spv_words *to, size_t start, const char *text) {
    gpucore_spv_extend_by_string(s, to, start, strlen(text) > GPUCORE_SPV_MOST_TEXT_BYTES ? "" : text);
}

GPUCORE_INTERNAL void gpucore_spv_give_name(gpucore_spv *s, gpucore_spv_id id, const char *name) {
    gpucore_spv_extend_by_text(s, &s->names, gpucore_spv_write(s, &s->names, GPUCORE_OpName, 1, id), name);
}

/* A user's file may exist only as a string, so the module carries it. The templates would make it many times larger. */
static gpucore_spv_id gpucore_spv_file(gpucore_spv *s, const gpucore_token *token) {
    gpucore_spv_words *sources = &s->sources;
    gpucore_spv_id *id = &gpucore_intern(s->compiler, token->file->name)->id;
    if (*id) return *id;
    *id = gpucore_spv_new_id(s);
    gpucore_spv_extend_by_text(s, sources, gpucore_spv_write(s, sources, GPUCORE_OpString, 1, *id), token->file->name);
    size_t source = gpucore_spv_write(s, sources, GPUCORE_OpSource, 3, GPUCORE_SourceLanguageUnknown, 0, *id);
    if (!gpucore_is_tuned(s->compiler, token)) gpucore_spv_extend_by_text(s, sources, source, token->file->text);
    return *id;
}

GPUCORE_INTERNAL void gpucore_spv_mark_line(gpucore_spv *s, const gpucore_token *token) {
    if (!token || token->file->is_builtin || s->compiler->request->omits_line_directives) return;
    if (!s->token || s->token->file != token->file || s->token->line != token->line)
        gpucore_spv_write(s, &s->code, GPUCORE_OpLine, 3, gpucore_spv_file(s, token), token->line, 0);
    s->token = token;
}
