/* What a header that wasn't found may change.
 *
 * A whole .cu file often includes headers that only its host code needs, so a missing one is no error in itself. But
 * whatever could depend on it is put in doubt: the branches of an #if that tests an undefined macro, the macros that
 * they define, the declaration in which the #include stands, and the templates that it could specialise. The parser
 * reads only what the entry reaches, and refuses the kernel when it meets a token that is in doubt.
 *
 * In a source with no host code, the header can only be meant for the kernels, and more is doubted.
 */
#include "src/lang/parse/parse.h"
#include "src/lang/scan/preprocessor.h"

typedef struct gpucore_doubt_reason {
    gpucore_token place;
    const char *effect; /* what the headers may do; or, without any, the name of a library's macro */
    int header_count;   /* how many of the missing headers come before it */
} gpucore_doubt_reason;

/* Text that may belong in the output, at `position`: a missing header's, or that of a branch not taken. */
typedef struct gpucore_gap {
    int position, doubt;
    int is_header;
    gpucore_tokens skipped;
} gpucore_gap;

static int gpucore_doubt_new(gpucore_preprocessor *p, const gpucore_token *place, const char *effect,
                             int header_count) {
    gpucore_doubt_reason *reason = GPUCORE_LANG_NEW(p->compiler, gpucore_doubt_reason);
    reason->place = *place;
    reason->effect = effect;
    reason->header_count = header_count;
    gpucore_list_add(p->compiler, &p->doubts.reasons, reason);
    return p->doubts.reasons.count;
}

static const gpucore_doubt_reason *gpucore_reason_for(const gpucore_preprocessor *p, int doubt) {
    return (const gpucore_doubt_reason *)p->doubts.reasons.items[doubt - 1];
}

/* The same cause, with another effect. */
static int gpucore_doubt_from(gpucore_preprocessor *p, int doubt, const char *effect) {
    const gpucore_doubt_reason *reason = gpucore_reason_for(p, doubt);
    return gpucore_doubt_new(p, &reason->place, effect, reason->header_count);
}

/* ---- Refusing ---- */

static const char *gpucore_spell_missing(const gpucore_preprocessor *p, int count) {
    gpucore_lang_list first = p->doubts.missing;
    first.count = count;
    return gpucore_spell_list(p->compiler, &first, " or ");
}

static GPUCORE_NORETURN void gpucore_reject_for(gpucore_preprocessor *p, int doubt) {
    const gpucore_doubt_reason *reason = gpucore_reason_for(p, doubt);
    const char *headers = gpucore_spell_missing(p, reason->header_count);
    p->doubts.missing.count = 0; /* so that no note repeats them */
    if (!reason->header_count)
        gpucore_reject(p->compiler, &reason->place,
                       "the kernel depends on '%s', which a library's header may define; give its value in `defines` "
                       "(-D), or #undef it",
                       reason->effect);
    gpucore_reject(p->compiler, &reason->place,
                   "the missing header %.600s may %.100s, and so change the kernel; give it in `headers` or "
                   "`include_folders` (-I), or give an empty one if only the host needs it",
                   headers, reason->effect);
}

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_doubtful(gpucore_compiler *c, const gpucore_token *token) {
    gpucore_reject_for(c->preprocessor, (int)token->doubt);
}

GPUCORE_INTERNAL void gpucore_refuse_doubtful_entry(gpucore_compiler *c) {
    if (c->preprocessor->doubts.current) gpucore_reject_for(c->preprocessor, c->preprocessor->doubts.current);
}

/* Passing an integer as another kind of number, as with threadIdx.x, is too common to doubt beside host code. */
static int gpucore_may_fit_better(const gpucore_doubts *doubts, const gpucore_node *argument,
                                  const gpucore_lang_type *parameter) {
    if (parameter->kind == GPUCORE_TYPE_REFERENCE) parameter = parameter->base;
    if (parameter->base || argument->kind == GPUCORE_NODE_BRACES || gpucore_type_same(argument->type, parameter))
        return 0;
    return !(doubts->has_host_code && gpucore_type_is_integer(argument->type) && gpucore_type_is_arithmetic(parameter));
}

GPUCORE_INTERNAL void gpucore_refuse_doubtful_call(gpucore_compiler *c, const gpucore_token *token,
                                                   const gpucore_lang_function *function,
                                                   const gpucore_lang_list *arguments) {
    gpucore_preprocessor *p = c->preprocessor;
    if (!p->doubts.after_missing || token->file->is_builtin || token < p->doubts.after_missing ||
        function->token->file->is_builtin || function->declaration->home->owner)
        return;
    int may_lose = function->template_arguments.count && !p->doubts.has_host_code;
    for (int i = 0; i < arguments->count && i < function->parameters.count; i++)
        may_lose |= gpucore_may_fit_better(&p->doubts, gpucore_node_at(arguments, i),
                                           gpucore_variable_at(&function->parameters, i)->type);
    if (!may_lose) return;
    const char *effect = gpucore_spell(c, "have a better overload of '%s'", function->name->text);
    gpucore_reject_for(p, gpucore_doubt_new(p, token, effect, p->doubts.missing.count));
}

/* It must not allocate, since it runs when the translation has ended. */
GPUCORE_INTERNAL void gpucore_note_missing_headers(const gpucore_compiler *c) {
    enum { MOST_NOTES = 8 };
    for (int i = 0; c->preprocessor && i < c->preprocessor->doubts.missing.count && i < MOST_NOTES; i++)
        gpucore_set_error("%s\nnote: %.200s was not among the given headers or in an include folder, and was skipped",
                          gpucore_last_error(), (const char *)c->preprocessor->doubts.missing.items[i]);
}

/* ---- While preprocessing ---- */

static gpucore_gap *gpucore_gap_at(const gpucore_preprocessor *p, int index) {
    return (gpucore_gap *)p->doubts.gaps.items[index];
}

static gpucore_gap *gpucore_gap_new(gpucore_preprocessor *p, int doubt) {
    gpucore_gap *gap = GPUCORE_LANG_NEW(p->compiler, gpucore_gap);
    gap->position = p->output.count;
    gap->doubt = doubt;
    gpucore_list_add(p->compiler, &p->doubts.gaps, gap);
    return gap;
}

GPUCORE_INTERNAL void gpucore_doubt_header(gpucore_preprocessor *p, const gpucore_header_name *name) {
    gpucore_compiler *c = p->compiler;
    const char *written = gpucore_spell(c, name->is_quoted ? "\"%s\"" : "<%s>", name->text);
    gpucore_list_add_new(c, &p->doubts.missing, gpucore_intern(c, written)->text);
    p->doubts.undefined.count = 0;
    gpucore_gap *gap =
        gpucore_gap_new(p, gpucore_doubt_new(p, name->token, "add to this declaration", p->doubts.missing.count));
    gap->is_header = 1;
}

GPUCORE_INTERNAL void gpucore_doubt_undefined(gpucore_preprocessor *p, const gpucore_token *macro) {
    /* Only a compiler defines these, and nvcc on Linux doesn't. */
    static const char foreign[] =
        "_WIN32 _WIN64 WIN32 WIN64 win32 __WIN32__ _MSC_* _MSVC_* _M_* __APPLE__ __MACH__ __ANDROID__ __QNX__ "
        "__FreeBSD__ __CYGWIN__ __MINGW* __EMSCRIPTEN__ __clang_* __INTEL* __ICC __PGI __NVCOMPILER* __HIP* __HCC* "
        "__AMDGCN* __gfx* __SYCL* __OPENCL* __METAL* __CUDA* __CUDACC_* __GPUCORE* _OPENMP _OPENACC __aarch64__ __arm* "
        "__ARM* __i386* __powerpc* __ppc* __PPC* __riscv* __AVX* __SSE* __ILP32__ __BIG_ENDIAN__ __LITTLE_ENDIAN__ "
        "__CHAR_UNSIGNED__ __FAST_MATH__ __STDC_* __cpp_* __has_*";
    /* The standard libraries define these, in headers that nvcc or many other headers include. Those of errno.h are
     * spelled far enough not to be taken for a user's EPSILON or ENABLE_X. */
    static const char standard[] =
        "__cpp_lib_* _GLIBCXX_* __GLIBCXX_* _POSIX_* _XOPEN_* __GCC_* LDBL_* __LDBL_* CLOCK_BOOTTIME CLOCK_MONOTONIC* "
        "CLOCK_PROCESS_* CLOCK_REALTIME* CLOCK_THREAD_* TIME_UTC FD_SETSIZE FILENAME_MAX FOPEN_MAX HOST_NAME_MAX "
        "IOV_MAX MB_CUR_MAX PIPE_BUF PTHREAD_* SEEK_* TMP_MAX L_tmpnam _IOFBF _IOLBF _IONBF HUGE_VALL MATH_ERR* "
        "math_errhandling M_1_PIl M_2_PIl M_2_SQRTPIl M_El M_LN10l M_LN2l M_LOG10El M_LOG2El M_PIl M_PI_2l M_PI_4l "
        "M_SQRT1_2l M_SQRT2l offsetof errno "
        "E2BIG EACCES EADDR* EADV EAFNOSUPPORT EAGAIN EALREADY EBAD* EBFONT EBUSY ECANCELED ECHILD ECHRNG ECOMM ECONN* "
        "EDEAD* EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG EHOST* EHWPOISON EIDRM EILSEQ EINPROGRESS EINTR "
        "EINVAL EIO EISCONN EISDIR EISNAM EKEY* EL2* EL3* ELIB* ELNRNG ELOOP EMEDIUMTYPE EMFILE EMLINK EMSGSIZE "
        "EMULTIHOP ENAMETOOLONG ENAVAIL ENET* ENFILE ENOANO ENOBUFS ENOCSI ENOD* ENOE* ENOKEY ENOL* ENOM* ENONET ENOP* "
        "ENOS* ENOT* ENXIO EOPNOTSUPP EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO* ERANGE EREM* ERESTART "
        "ERFKILL EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH ESRMNT ESTALE ESTRPIPE ETIME* ETOOMANYREFS ETXTBSY "
        "EUCLEAN EUNATCH EUSERS EWOULDBLOCK EXDEV EXFULL";
    const char *name = macro->name->text;
    const gpucore_doubts *doubts = &p->doubts;
    gpucore_spend(p->compiler, (sizeof foreign + sizeof standard) / 8 + (size_t)doubts->undefined.count / 8);
    for (int i = 0; i < doubts->undefined.count; i++)
        if (doubts->undefined.items[i] == macro->name) return;

    int is_from_library = gpucore_is_among(name, standard);
    for (int i = 0; i < doubts->libraries.count; i++)
        is_from_library |= gpucore_is_among(name, (const char *)doubts->libraries.items[i]);
    if (is_from_library)
        p->doubts.current = gpucore_doubt_new(p, macro, name, 0);
    else if (doubts->missing.count && !gpucore_is_among(name, foreign))
        p->doubts.current =
            gpucore_doubt_new(p, macro, gpucore_spell(p->compiler, "define '%s'", name), doubts->missing.count);
}

GPUCORE_INTERNAL void gpucore_doubt_absent(gpucore_preprocessor *p, const gpucore_header_name *name) {
    if (!p->doubts.missing.count) return;
    const char *effect = gpucore_spell(p->compiler, "come with '%s'", name->text);
    p->doubts.current = gpucore_doubt_new(p, name->token, effect, p->doubts.missing.count);
}

GPUCORE_INTERNAL void gpucore_doubt_definition(gpucore_preprocessor *p, const gpucore_token *macro) {
    if (p->doubts.redefinition) return;
    const char *effect = gpucore_spell(p->compiler, "redefine '%s'", macro->name->text);
    p->doubts.redefinition = gpucore_doubt_new(p, macro, effect, p->doubts.missing.count);
}

GPUCORE_INTERNAL void gpucore_doubt_skipped(gpucore_preprocessor *p, const gpucore_token *token) {
    int doubt = gpucore_branch_doubt(p);
    gpucore_gap *gap = p->doubts.gaps.count ? gpucore_gap_at(p, p->doubts.gaps.count - 1) : NULL;
    if (!gap || gap->is_header || gap->doubt != doubt || gap->position != p->output.count)
        gap = gpucore_gap_new(p, doubt);
    gpucore_tokens_add(p->compiler, &gap->skipped, token);
}

/* ---- Spreading ---- */

/* Part of a namespace or of the file, up to a semicolon or a closing brace: a declaration, or most of one. */
typedef struct gpucore_stretch {
    int first, end;
    int namespace_depth;
    int is_function, is_kernel, is_for_device;
} gpucore_stretch;

/* Whether this brace opens a namespace or `extern "C"`. */
static int gpucore_opens_namespace(const gpucore_token *first, const gpucore_token *brace) {
    if (brace > first && brace[-1].kind == GPUCORE_TOKEN_STRING) return 1;
    while (brace > first && (gpucore_token_is_name(brace - 1) || gpucore_token_is(brace - 1, "::"))) brace--;
    return brace > first && gpucore_token_is(brace - 1, "namespace");
}

static int gpucore_ends_stretch(const gpucore_token *token) {
    return gpucore_token_is(token, ";") || gpucore_token_is(token, "{") || gpucore_token_is(token, "}");
}

/* Moves to the next, and returns 0 at the end. Start from all zeros. */
static int gpucore_next_stretch(const gpucore_token *tokens, gpucore_stretch *stretch) {
    const gpucore_token *first = tokens + stretch->end, *token = first;
    unsigned flags = 0;
    int has_parameters = 0;
    for (; token->kind != GPUCORE_TOKEN_END && !gpucore_ends_stretch(token); token += token->span + 1) {
        if (gpucore_token_is_keyword(token, GPUCORE_KEYWORD_FLAG)) flags |= token->name->keyword->value;
        has_parameters |= gpucore_token_is(token + 1, "(") && gpucore_token_is_name(token);
    }
    int opens = gpucore_token_is(token, "{") && gpucore_opens_namespace(first, token);
    stretch->namespace_depth += opens - gpucore_token_is(token, "}");
    stretch->is_function = has_parameters && gpucore_token_is(token, "{");
    stretch->is_kernel = (flags & GPUCORE_FLAG_GLOBAL) != 0;
    stretch->is_for_device = (flags & (GPUCORE_FLAG_GLOBAL | GPUCORE_FLAG_DEVICE | GPUCORE_FLAG_CONSTEXPR)) != 0;
    stretch->first = stretch->end;
    stretch->end = (int)(token - tokens) + (opens ? 0 : token->span) + (token->kind != GPUCORE_TOKEN_END);
    return stretch->end > stretch->first;
}

/* Skipped declarations matter if they would overload or specialise a name, or hide one from an outer namespace. */
static void gpucore_doubt_declared_names(gpucore_preprocessor *p, const gpucore_gap *gap, int is_in_namespace) {
    const gpucore_token *first = gap->skipped.items, *last = first + gap->skipped.count - 1;
    const gpucore_doubt_reason *reason = gpucore_reason_for(p, gap->doubt);
    int depth = 0;
    for (const gpucore_token *token = first; token < last; token++) {
        const char *text = token->name->text, *next = token[1].name->text;
        int opens = gpucore_token_is(token, "{") && gpucore_opens_namespace(first, token);
        is_in_namespace |= opens;
        depth += !opens && gpucore_is_among(text, "( [ {");
        depth -= depth && gpucore_is_among(text, ") ] }");
        if (depth || !(gpucore_token_is_name(token) || gpucore_token_is(token, "operator"))) continue;
        if (token->name->keyword || gpucore_is_among(next, "( <") ||
            (token > first && gpucore_token_is(token - 1, "::")) ||
            (is_in_namespace && gpucore_is_among(next, "= ; , [ { :")))
            token->name->doubt = gpucore_doubt_from(p, gap->doubt, reason->effect);
    }
}

/* Settles each gap: whole declarations between two others put only their names in doubt, and any other text the
 * declaration that it would be part of. Returns where the last kernel starts. */
static int gpucore_place_gaps(gpucore_preprocessor *p) {
    gpucore_token *tokens = p->output.items;
    int next = 0, last_kernel = 0;
    gpucore_stretch stretch = {0, 0, 0, 0, 0, 0};
    for (int depth = 0; gpucore_next_stretch(tokens, &stretch); depth = stretch.namespace_depth) {
        p->doubts.has_host_code |= stretch.is_function && !stretch.is_for_device;
        if (stretch.is_kernel) last_kernel = stretch.first;
        for (; next < p->doubts.gaps.count && gpucore_gap_at(p, next)->position < stretch.end; next++) {
            const gpucore_gap *gap = gpucore_gap_at(p, next);
            if (gap->is_header && !p->doubts.after_missing) p->doubts.after_missing = tokens + gap->position;
            if (gap->position > stretch.first ||
                (!gap->is_header && !gpucore_ends_stretch(&gap->skipped.items[gap->skipped.count - 1])))
                tokens[gap->position].doubt = (unsigned)gap->doubt;
            else if (!gap->is_header)
                gpucore_doubt_declared_names(p, gap, depth > 0);
        }
    }
    /* What follows everything may still specialise a template that a kernel's template uses. */
    for (; next < p->doubts.gaps.count; next++)
        if (!gpucore_gap_at(p, next)->is_header) gpucore_doubt_declared_names(p, gpucore_gap_at(p, next), 0);
    return last_kernel;
}

/* A header may specialise the templates before it. Beside host code, that is believed only of one that stands between
 * a template of its own file and a kernel. */
static int gpucore_doubt_template(gpucore_preprocessor *p, const gpucore_stretch *stretch, int last_kernel) {
    const gpucore_token *first = p->output.items + stretch->first;
    if (!gpucore_token_is(first, "template")) return 0;
    gpucore_spend(p->compiler, (size_t)p->doubts.gaps.count / 8);
    for (int i = 0; i < p->doubts.gaps.count; i++) {
        const gpucore_gap *gap = gpucore_gap_at(p, i);
        if (!gap->is_header || gap->position < stretch->end) continue;
        int is_between = gap->position <= last_kernel && !stretch->is_kernel &&
                         gpucore_reason_for(p, gap->doubt)->place.file == first->file;
        if (is_between || !p->doubts.has_host_code)
            return gpucore_doubt_from(p, gap->doubt, "specialise a template that comes before it");
    }
    return 0;
}

/* The outline reads these whatever the entry is. They matter only if they name one of the source's own namespaces. */
static int gpucore_is_scaffolding(gpucore_compiler *c, const gpucore_token *first, const gpucore_token *last,
                                  gpucore_lang_list *namespaces) {
    if (gpucore_token_is(last, "{")) gpucore_list_add(c, namespaces, last[-1].name);
    if (gpucore_token_is(last, "{") || gpucore_token_is(first, "}") || gpucore_token_is(first, "static_assert"))
        return 1;
    if (!gpucore_token_is(first + gpucore_token_is(first, "using"), "namespace")) return 0;
    gpucore_spend(c, (size_t)namespaces->count / 8);
    for (int i = 0; i < namespaces->count; i++)
        if (namespaces->items[i] == last[-1].name) return 0;
    return 1;
}

GPUCORE_INTERNAL void gpucore_spread_doubts(gpucore_preprocessor *p) {
    p->doubts.current = 0;
    if (!p->doubts.reasons.count) return;
    /* A macro's doubt has been applied where it was used. Those that come now are of declarations, and hold anywhere.
     */
    int last_of_macros = p->doubts.reasons.count, last_kernel = gpucore_place_gaps(p);
    if (p->doubts.redefinition && !p->doubts.has_host_code) gpucore_reject_for(p, p->doubts.redefinition);
    gpucore_token *tokens = p->output.items;
    gpucore_lang_list namespaces = {NULL, 0, 0};
    for (gpucore_stretch stretch = {0, 0, 0, 0, 0, 0}; gpucore_next_stretch(tokens, &stretch);) {
        int doubt = 0;
        if (!gpucore_is_scaffolding(p->compiler, tokens + stretch.first, tokens + stretch.end - 1, &namespaces)) {
            for (int i = stretch.first; i < stretch.end && !doubt; i++)
                doubt = tokens[i].name->doubt > last_of_macros ? tokens[i].name->doubt : (int)tokens[i].doubt;
            if (!doubt) doubt = gpucore_doubt_template(p, &stretch, last_kernel);
        }
        for (int i = stretch.first; i < stretch.end; i++) tokens[i].doubt = (unsigned)doubt;
    }
}
