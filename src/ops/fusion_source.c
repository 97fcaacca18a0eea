/* The files that put a user's texts into a template: see kernels/map/operands.cuh. Each text is a file of its own, so
 * that a message has its name, and its lines and columns. */
#include "src/ops/fusion.h"

#include <string.h>

static const char *const gpucore_text_names[GPUCORE_TEXTS] = {"statements", "combine", "identity", "finish",
                                                              "definitions"};

static const char *gpucore_kernel_type(gpucore_type type) { return gpucore_type_facts_of(type)->kernel_name; }

static void gpucore_write_operands(const gpucore_fusion *fusion, gpucore_text *out) {
    static const char *const kinds[] = {"INPUT", "OUTPUT", "SCALAR", "COORDINATE"};
    for (int i = 0; i < fusion->count; i++) {
        const gpucore_fused_operand *operand = &fusion->operands[i];
        gpucore_text_format(out, "typedef Operand<%s, %s, %s, %d, %d> Operand%d;\n", kinds[operand->kind],
                            gpucore_kernel_type(operand->element), gpucore_kernel_type(operand->value), operand->slot,
                            operand->access, i);
    }
    gpucore_text_append(out, "#define EACH_OPERAND(DO)");
    for (int i = 0; i < fusion->count; i++) gpucore_text_format(out, " DO(%d)", i);
    gpucore_text_append(out, "\n#define EACH_OUTPUT(DO)");
    for (int i = 0; i < fusion->count; i++)
        if (fusion->operands[i].kind == GPUCORE_FUSED_OUTPUT) gpucore_text_format(out, " DO(%d)", i);
    gpucore_text_append(out, "\n");
}

/* The variable `other`, with a member for each output. */
static void gpucore_write_other(const gpucore_fusion *fusion, gpucore_text *out) {
    gpucore_text_append(out, "struct gpucore_outputs {");
    for (int i = 0; i < fusion->count; i++)
        if (fusion->operands[i].kind == GPUCORE_FUSED_OUTPUT)
            gpucore_text_format(out, " %s %s;", gpucore_kernel_type(fusion->operands[i].value), fusion->given[i].name);
    gpucore_text_append(out, " };\nconst gpucore_outputs other = {");
    for (int i = 0; i < fusion->count; i++)
        if (fusion->operands[i].kind == GPUCORE_FUSED_OUTPUT) gpucore_text_format(out, "gpucore_other.value%d, ", i);
    gpucore_text_append(out, "};\n");
}

static void gpucore_write_function(const gpucore_fusion *fusion, int which, gpucore_text *out) {
    gpucore_text_format(out, "__device__ __forceinline__ void gpucore_%s(::fused::Values &gpucore_values%s) {\n",
                        gpucore_text_names[which],
                        which == GPUCORE_COMBINE ? ", const ::fused::Values &gpucore_other" : fusion->parameters);
    if (which == GPUCORE_COMBINE) gpucore_write_other(fusion, out);
    for (int i = 0; i < fusion->count; i++) {
        const gpucore_fused_operand *operand = &fusion->operands[i];
        int is_output = operand->kind == GPUCORE_FUSED_OUTPUT;
        if (which == GPUCORE_STATEMENTS || is_output || operand->kind == GPUCORE_FUSED_SCALAR)
            gpucore_text_format(out, "%s%s %s%s = gpucore_values.value%d;\n", is_output ? "" : "const ",
                                gpucore_kernel_type(operand->value), is_output ? "&" : "", fusion->given[i].name, i);
    }
    gpucore_text_format(out, "#include \"%s\"\n", gpucore_text_names[which]);
}

static void gpucore_write_functions(const gpucore_fusion *fusion, gpucore_text *out) {
    /* The template has done with its macros. */
    gpucore_text_append(out, "#undef MIN\n#undef MAX\n#undef SUM\n#undef MEAN\n");
    for (int i = 0; i < fusion->count; i++) gpucore_text_format(out, "#undef %s\n", fusion->given[i].name);
    gpucore_text_append(out, "namespace user {\n#include \"definitions\"\n");
    for (int which = GPUCORE_STATEMENTS; which <= (fusion->is_reduction ? GPUCORE_FINISH : GPUCORE_STATEMENTS); which++)
        gpucore_write_function(fusion, which, out);
    gpucore_text_append(out, "}\n");
}

/* Moves the text to the arena. NULL when memory runs out. */
static const char *gpucore_text_settle(gpucore_text *text, gpucore_arena *arena) {
    const char *copy = text->failed ? NULL : gpucore_arena_copy(arena, text->data ? text->data : "", text->length);
    gpucore_text_free(text);
    return copy;
}

GPUCORE_INTERNAL int gpucore_fusion_write(const gpucore_fusion *fusion, gpucore_arena *arena,
                                          gpucore_header files[GPUCORE_FUSION_FILES], const char **source) {
    gpucore_text texts[GPUCORE_FUSION_FILES + 1];
    memset(texts, 0, sizeof texts);
    /* The last statement needs no semicolon, even before a comment. The file ends the function too. */
    for (int i = 0; i < GPUCORE_TEXTS; i++)
        gpucore_text_format(&texts[i], "%s%s", fusion->texts[i] ? fusion->texts[i] : "",
                            i == GPUCORE_DEFINITIONS ? "\n" : ";\n;}\n");
    gpucore_write_operands(fusion, &texts[GPUCORE_TEXTS]);
    gpucore_write_functions(fusion, &texts[GPUCORE_TEXTS + 1]);
    gpucore_text_format(&texts[GPUCORE_FUSION_FILES], "%s\n#include \"functions\"\n", *source);

    *source = gpucore_text_settle(&texts[GPUCORE_FUSION_FILES], arena);
    int has_all = *source != NULL;
    for (int i = 0; i < GPUCORE_FUSION_FILES; i++) {
        files[i].name = i < GPUCORE_TEXTS ? gpucore_text_names[i] : i == GPUCORE_TEXTS ? "operands" : "functions";
        files[i].source = gpucore_text_settle(&texts[i], arena);
        has_all &= files[i].source != NULL;
    }
    return has_all;
}

/* ---- Mistakes ---- */

GPUCORE_INTERNAL int gpucore_error_is_in_statements(void) {
    const char *message = gpucore_last_error();
    size_t length = strcspn(message, ":");
    for (int which = 0; which < GPUCORE_TEXTS; which++)
        if (length == strlen(gpucore_text_names[which]) && memcmp(message, gpucore_text_names[which], length) == 0)
            return 1;
    return 0;
}

/* Past a comment, a literal, or else one character. */
static const char *gpucore_skip_piece(const char *at) {
    if (at[0] == '/' && at[1] == '/') return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') return strstr(at + 2, "*/") ? strstr(at + 2, "*/") + 2 : at + strlen(at);
    if (*at != '"' && *at != '\'') return at + 1;
    const char *end = at + 1;
    while (*end && *end != *at && *end != '\n') end += end[0] == '\\' && end[1] ? 2 : 1;
    return *end == *at ? end + 1 : end;
}

/* NULL if each has its partner, or they nest too deeply to say. */
static const char *gpucore_lone_bracket(const char *text) {
    const char *open[64];
    size_t depth = 0;
    for (const char *at = text; *at; at = gpucore_skip_piece(at)) {
        if (strchr("([{", *at)) {
            if (depth == GPUCORE_COUNT(open)) return NULL;
            open[depth++] = at;
        } else if (strchr(")]}", *at)) {
            if (depth == 0) return at;
            const char *opener = open[--depth];
            if (*at != (*opener == '(' ? ')' : *opener == '[' ? ']' : '}')) return *opener == '{' ? at : opener;
        }
    }
    return depth > 0 ? open[depth - 1] : NULL;
}

GPUCORE_INTERNAL void gpucore_fusion_blame_brackets(const gpucore_fusion *fusion) {
    for (int which = 0; which < GPUCORE_TEXTS; which++) {
        const char *line = fusion->texts[which], *lone = line ? gpucore_lone_bracket(line) : NULL;
        if (!lone) continue;
        int number = 1;
        for (; line + strcspn(line, "\n") < lone; number++) line += strcspn(line, "\n") + 1;
        int column = (int)(lone - line) + 1;
        gpucore_set_error("%s:%d:%d: error: this '%c' has no partner\n%.*s\n%*s", gpucore_text_names[which], number,
                          column, *lone, (int)strcspn(line, "\n"), line, column, "^");
        return;
    }
}
