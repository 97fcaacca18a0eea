/* The preprocessor's state, which the files of this folder share. */
#ifndef GPUCORE_LANG_PREPROCESSOR_H
#define GPUCORE_LANG_PREPROCESSOR_H

#include "src/lang/scan/scan.h"

/* The source or a header: one that the options give, or one on disk. */
typedef struct gpucore_input_file {
    gpucore_source_file source;
    const char *path;
    uint64_t identity; /* the same under every spelling */
    int is_on_disk;
} gpucore_input_file;

typedef struct gpucore_condition {
    gpucore_token directive;
    int is_active, is_settled, has_else; /* once settled, no later branch is taken */
    int doubt;                           /* about which branch is taken */
    struct gpucore_condition *outer;
} gpucore_condition;

typedef struct gpucore_open_file {
    const gpucore_input_file *file;
    gpucore_lexer lexer;
    int depth;
    int doubt;              /* about whether this is the file that was meant */
    int has_code;           /* so far */
    int line_shift;         /* from #line, */
    const char *shown_name; /* as is this, in quotes */
    gpucore_condition *outer_condition;
    struct gpucore_open_file *includer;
} gpucore_open_file;

/* What may depend on a header that wasn't found. A doubt is a number from 1 up, and 0 is none. */
typedef struct gpucore_doubts {
    gpucore_lang_list reasons;   /* one for each doubt */
    gpucore_lang_list missing;   /* of strings: the headers, as they were written */
    gpucore_lang_list libraries; /* of strings: how the macros of the libraries that were included begin */
    gpucore_lang_list undefined; /* of names: by #undef, since the last missing header */
    gpucore_lang_list gaps;
    int current;      /* about the tokens being expanded */
    int redefinition; /* about the first use of a macro that was defined before a missing header */
    int has_host_code;
    const gpucore_token *after_missing; /* the first token that follows a missing header */
} gpucore_doubts;

typedef struct gpucore_preprocessor {
    gpucore_compiler *compiler;
    gpucore_open_file *open;
    gpucore_condition *condition;
    gpucore_lang_list given, from_disk, included_once; /* of input files */
    size_t bytes_read;
    gpucore_tokens pending; /* what a pragma turned into */
    int pending_taken;
    int counter; /* __COUNTER__ */
    gpucore_tokens output;
    gpucore_doubts doubts;
} gpucore_preprocessor;

static inline int gpucore_preprocessor_is_active(const gpucore_preprocessor *p) {
    return !p->condition || p->condition->is_active;
}

/* About whether the text here is part of the source. */
static inline int gpucore_branch_doubt(const gpucore_preprocessor *p) {
    return p->condition && p->condition->doubt ? p->condition->doubt : p->open->doubt;
}

/* ---- headers.c ---- */

/* Whether the text is one of the words, which spaces separate. A word that ends with `*` stands for all that it starts.
 */
GPUCORE_INTERNAL int gpucore_is_among(const char *text, const char *words);
GPUCORE_INTERNAL gpucore_input_file *gpucore_input_file_new(gpucore_compiler *c, const char *name, const char *text,
                                                            int is_builtin);
/* Lists the headers that the options give, and returns the source. */
GPUCORE_INTERNAL const gpucore_input_file *gpucore_read_options_files(gpucore_preprocessor *p);

typedef struct gpucore_header_name {
    const gpucore_token *token;
    const char *text; /* NULL if the tokens name no header */
    int is_quoted;
} gpucore_header_name;

/* From `"name"`, `<name>`, or macros that give either. */
GPUCORE_INTERNAL gpucore_header_name gpucore_read_header_name(gpucore_compiler *c, const gpucore_token *tokens,
                                                              int count);
/* As seen from the open file; NULL if there is none. */
GPUCORE_INTERNAL const gpucore_input_file *gpucore_find_header(gpucore_preprocessor *p,
                                                               const gpucore_header_name *name);
/* Whether it comes with nvcc and its host's compiler. */
GPUCORE_INTERNAL int gpucore_is_toolchain_header(const char *name);
/* For an #include that found no file. */
GPUCORE_INTERNAL void gpucore_skip_header(gpucore_preprocessor *p, const gpucore_header_name *name);
GPUCORE_INTERNAL void gpucore_honour_ndebug(gpucore_compiler *c);

/* ---- condition.c ---- */

/* Returns 0 if the directive is not one of #if's family. */
GPUCORE_INTERNAL int gpucore_directive_conditional(gpucore_preprocessor *p, const gpucore_token *directive,
                                                   gpucore_tokens line);

/* ---- doubt.c ---- */

GPUCORE_INTERNAL void gpucore_doubt_header(gpucore_preprocessor *p, const gpucore_header_name *name);
/* These make a doubt the current one, if there is any: about a macro or a header that #if asks for, and finds absent.
 */
GPUCORE_INTERNAL void gpucore_doubt_undefined(gpucore_preprocessor *p, const gpucore_token *macro);
GPUCORE_INTERNAL void gpucore_doubt_absent(gpucore_preprocessor *p, const gpucore_header_name *name);
/* For a use of a macro that was defined before a missing header. */
GPUCORE_INTERNAL void gpucore_doubt_definition(gpucore_preprocessor *p, const gpucore_token *macro);
/* For a token in a branch that is skipped, though it might have been taken. */
GPUCORE_INTERNAL void gpucore_doubt_skipped(gpucore_preprocessor *p, const gpucore_token *token);
/* Once the output is complete, marks every token of each declaration that is in doubt. */
GPUCORE_INTERNAL void gpucore_spread_doubts(gpucore_preprocessor *p);

#endif
