/* Finding what an #include names, as a compiler would: beside the including file, then from the top of the given
 * headers, then in the include folders. */
#include "src/base/file.h"
#include "src/base/hash.h"
#include "src/lang/scan/preprocessor.h"

GPUCORE_INTERNAL int gpucore_is_among(const char *text, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " *");
        if (strncmp(text, words, length) == 0 && (words[length] == '*' || !text[length])) return 1;
        words += length + strspn(words + length, " *");
    }
    return 0;
}

/* ---- Paths ---- */

static int gpucore_is_slash(char letter) { return letter == '/' || letter == '\\'; }

static int gpucore_is_absolute(const char *path) { return gpucore_is_slash(path[0]) || (path[0] && path[1] == ':'); }

/* Without `.`, doubled slashes, or any `..` that can go. Equal paths are one string. */
static const char *gpucore_tidy_path(gpucore_compiler *c, const char *path) {
    gpucore_lang_list steps = {NULL, 0, 0};
    for (const char *at = path; *at; at += gpucore_is_slash(*at)) {
        const gpucore_identifier *step = gpucore_intern_bytes(c, at, strcspn(at, "/\\"));
        at += step->length;
        if (strcmp(step->text, "..") == 0 && steps.count &&
            strcmp((const char *)steps.items[steps.count - 1], "..") != 0)
            steps.count--;
        else if (step->length && strcmp(step->text, ".") != 0)
            gpucore_list_add(c, &steps, step->text);
    }
    return gpucore_intern(
               c, gpucore_spell(c, "%s%s", gpucore_is_slash(*path) ? "/" : "", gpucore_spell_list(c, &steps, "/")))
        ->text;
}

static const char *gpucore_path_beside(gpucore_compiler *c, const char *neighbour, const char *name) {
    size_t length = gpucore_is_absolute(name) ? 0 : strlen(neighbour);
    while (length && !gpucore_is_slash(neighbour[length - 1])) length--;
    return gpucore_spell(c, "%s%s", gpucore_intern_bytes(c, neighbour, length)->text, name);
}

/* ---- Files ---- */

GPUCORE_INTERNAL gpucore_input_file *gpucore_input_file_new(gpucore_compiler *c, const char *name, const char *text,
                                                            int is_builtin) {
    gpucore_input_file *file = GPUCORE_LANG_NEW(c, gpucore_input_file);
    file->source.name = file->path = name;
    file->source.text = text;
    file->source.is_builtin = is_builtin;
    return file;
}

static gpucore_input_file *gpucore_given_file_new(gpucore_compiler *c, const char *name, const char *text) {
    gpucore_input_file *file = gpucore_input_file_new(c, name, text ? text : "", 0);
    file->path = gpucore_tidy_path(c, name);
    file->identity = gpucore_hash(0, file->path, strlen(file->path));
    return file;
}

static int gpucore_is_file(const char *path, gpucore_file_facts *facts) {
    return gpucore_file_examine(path, facts) && !facts->is_folder;
}

GPUCORE_INTERNAL const gpucore_input_file *gpucore_read_options_files(gpucore_preprocessor *p) {
    gpucore_compiler *c = p->compiler;
    const gpucore_kernel_options *options = &c->request->options;
    for (const gpucore_header *header = options->headers; header && header->name; header++)
        gpucore_list_add(c, &p->given, gpucore_given_file_new(c, header->name, header->source));

    const char *name = options->file_name;
    gpucore_input_file *source =
        gpucore_given_file_new(c, name ? name : GPUCORE_LANG_DEFAULT_FILE_NAME, c->request->source);
    gpucore_file_facts facts;
    if (name && options->include_folders && gpucore_is_file(name, &facts)) {
        source->path = name;
        source->identity = facts.identity;
        source->is_on_disk = 1;
    }
    return source;
}

static const gpucore_input_file *gpucore_file_in_list(gpucore_compiler *c, const gpucore_lang_list *files,
                                                      const char *interned_path) {
    gpucore_spend(c, (size_t)files->count);
    for (int i = 0; i < files->count; i++)
        if (((const gpucore_input_file *)files->items[i])->path == interned_path)
            return (const gpucore_input_file *)files->items[i];
    return NULL;
}

static const gpucore_input_file *gpucore_given_file(gpucore_preprocessor *p, const char *path) {
    return gpucore_file_in_list(p->compiler, &p->given, gpucore_tidy_path(p->compiler, path));
}

/* A pipe or a device has no size, and so is never read. */
static const char *gpucore_read_header(gpucore_compiler *c, const gpucore_token *place, const char *path,
                                       uint64_t size) {
    if (size > GPUCORE_MAX_SOURCE_BYTES)
        gpucore_reject(c, place, "%s is larger than %d MB", path, GPUCORE_MAX_SOURCE_BYTES >> 20);
    char *text = (char *)gpucore_lang_allocate(c, (size_t)size + 1);
    gpucore_text contents = {NULL, 0, 0, 0};
    if (size && gpucore_file_read(path, &contents) && contents.length == size)
        memcpy(text, contents.data, contents.length);
    int lacks_memory = contents.failed;
    gpucore_text_free(&contents);
    if (lacks_memory) gpucore_reject_host_memory(c);
    if (strlen(text) != size) gpucore_reject(c, place, "cannot read %s as UTF-8 text", path);
    return text;
}

/* The path stays untidied, since `..` after a symbolic link leads elsewhere. */
static const gpucore_input_file *gpucore_disk_file(gpucore_preprocessor *p, const gpucore_token *place,
                                                   const char *path) {
    gpucore_compiler *c = p->compiler;
    path = gpucore_intern(c, path)->text;
    const gpucore_input_file *known = gpucore_file_in_list(c, &p->from_disk, path);
    gpucore_file_facts facts;
    if (known || !gpucore_is_file(path, &facts)) return known;
    gpucore_input_file *file = gpucore_input_file_new(c, path, gpucore_read_header(c, place, path, facts.size), 0);
    file->identity = facts.identity;
    file->is_on_disk = 1;
    gpucore_list_add(c, &p->from_disk, file);
    return file;
}

/* ---- The headers that every source may count on ---- */

GPUCORE_INTERNAL int gpucore_is_toolchain_header(const char *name) {
    static const char c[] =
        "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h limits.h locale.h math.h setjmp.h "
        "signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h tgmath.h "
        "time.h wchar.h wctype.h alloca.h arpa/* dirent.h dlfcn.h endian.h fcntl.h getopt.h glob.h libgen.h malloc.h "
        "memory.h netdb.h netinet/* omp.h pthread.h sched.h semaphore.h strings.h sys/* unistd.h emmintrin.h "
        "immintrin.h x86intrin.h xmmintrin.h";
    static const char cpp[] =
        "algorithm any array atomic bit bitset cassert cctype cerrno cfenv cfloat charconv chrono cinttypes ciso646 "
        "climits clocale cmath complex condition_variable csignal cstdarg cstdbool cstddef cstdint cstdio cstdlib "
        "cstring ctime cwchar deque exception execution filesystem forward_list fstream functional future "
        "initializer_list iomanip ios iosfwd iostream istream iterator limits list locale map memory mutex new "
        "numbers numeric optional ostream queue random ratio regex set shared_mutex span sstream stack stdexcept "
        "streambuf string string_view system_error thread tuple type_traits typeindex typeinfo unordered_map "
        "unordered_set utility valarray variant vector version bits/*";
    static const char cuda[] =
        "builtin_types.h cooperative_groups.h cooperative_groups/* cuComplex.h cub/* cublas.h cublasLt.h cublasXt.h "
        "cublas_api.h cublas_v2.h cuda.h cuda/* cuda_bf16.h cuda_device_runtime_api.h cuda_fp16.h cuda_fp8.h "
        "cuda_gl_interop.h cuda_pipeline.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h cufft.h cufftXt.h "
        "curand.h curand_kernel.h cusolverDn.h cusolverSp.h cusparse.h cusparse_v2.h device_atomic_functions.h "
        "device_functions.h device_launch_parameters.h device_types.h driver_functions.h driver_types.h "
        "math_constants.h math_functions.h mma.h nvToolsExt.h nvml.h nvrtc.h nvtx3/* thrust/* vector_functions.h "
        "vector_types.h";
    return gpucore_is_among(name, c) || gpucore_is_among(name, cpp) || gpucore_is_among(name, cuda);
}

/* Those, and well-known ones that hold nothing which a kernel could mistake. */
static int gpucore_is_public_header(const char *name) {
    return gpucore_is_toolchain_header(name) ||
           gpucore_is_among(name, "hip/* cudnn.h nccl.h mpi.h CL/* GL/* GLFW/* gpucore.h windows.h");
}

/* The built-in definitions stand in for the headers in such a folder. */
static int gpucore_is_toolchain_folder(gpucore_compiler *c, const char *folder) {
    static const char *const landmarks[] = {"stdio.h", "cuda_runtime_api.h", "hip/hip_runtime_api.h"};
    gpucore_file_facts facts;
    for (size_t i = 0; i < GPUCORE_COUNT(landmarks); i++)
        if (gpucore_is_file(gpucore_spell(c, "%s/%s", folder, landmarks[i]), &facts)) return 1;
    return 0;
}

GPUCORE_INTERNAL void gpucore_honour_ndebug(gpucore_compiler *c) {
    gpucore_identifier *name = gpucore_intern(c, "assert"), *ndebug = gpucore_intern(c, "NDEBUG");
    name->macro = gpucore_intern(c, ndebug->macro ? "__GPUCORE_NO_ASSERT" : "__GPUCORE_ASSERT")->macro;
    name->doubt = ndebug->doubt;
}

GPUCORE_INTERNAL void gpucore_skip_header(gpucore_preprocessor *p, const gpucore_header_name *name) {
    /* The macros by which a source tells that it has included these. The rest are in predefined.cuh. */
    static const char *const definitions[][2] = {{"cuda.h", "CUDA_VERSION 12000"},
                                                 {"sys/param.h", "MIN(a, b) ((a) < (b) ? (a) : (b))"},
                                                 {"sys/param.h", "MAX(a, b) ((a) > (b) ? (a) : (b))"},
                                                 {"cuda_fp16.h cuda_bf16.h", "__CUDA_FP16_H__"},
                                                 {"cuda_fp16.h cuda_bf16.h", "__CUDA_FP16_TYPES_EXIST__"},
                                                 {"cuda_bf16.h", "__CUDA_BF16_H__"},
                                                 {"cuda_bf16.h", "__CUDA_BF16_TYPES_EXIST__"}};
    /* These define macros whose values aren't known here. */
    static const char *const libraries[][2] = {
        {"cub/* thrust/* cuda/*", "CUB_* THRUST_* CCCL_* _CCCL_* _LIBCUDACXX_* CUDA_VERSION"},
        {"cublas*", "CUBLAS*"},
        {"cudnn*", "CUDNN*"},
        {"cufft*", "CUFFT*"},
        {"curand*", "CURAND*"},
        {"cusolver*", "CUSOLVER*"},
        {"cusparse*", "CUSPARSE*"},
        {"dlfcn.h", "RTLD_*"},
        {"fcntl.h sys/*", "AT_* F_* O_* S_* MADV_* MAP_* PROT_* RLIM* RUSAGE_*"},
        {"fenv.h cfenv", "FE_*"},
        {"inttypes.h cinttypes", "PRId* PRIi* PRIo* PRIu* PRIx* PRIX* SCN*"},
        {"hip/*", "HIP_VERSION*"},
        {"locale.h clocale locale ios* istream ostream fstream sstream string", "LC_*"},
        {"netdb.h netinet/* arpa/* sys/socket.h",
         "AF_* INADDR_* INET* IP_* IPPROTO_* IPV6_* MSG_* PF_* SO_* SOCK_* TCP_*"},
        {"signal.h csignal", "NSIG SA_* SIG_* SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT "
                             "SIGKILL SIGPIPE SIGPROF SIGQUIT SIGRT* SIGSEGV SIGSTK* SIGSTOP SIGSYS SIGTERM SIGTRAP "
                             "SIGTSTP SIGTT* SIGURG SIGUSR* SIGVTALRM SIGWINCH SIGX*"},
        {"unistd.h", "F_OK R_OK W_OK X_OK STDIN_FILENO STDOUT_FILENO STDERR_FILENO _SC_*"},
        {"wchar.h cwchar wctype.h cwctype", "WEOF"},
        {"mpi.h", "MPI_*"},
        {"nccl.h", "NCCL_*"}};
    gpucore_compiler *c = p->compiler;
    if (gpucore_is_among(name->text, "assert.h cassert")) gpucore_honour_ndebug(c);
    for (size_t i = 0; i < GPUCORE_COUNT(definitions); i++)
        if (gpucore_is_among(name->text, definitions[i][0])) gpucore_macro_predefine(c, definitions[i][1]);
    if (!gpucore_is_public_header(name->text)) {
        gpucore_doubt_header(p, name);
        return;
    }
    for (size_t i = 0; i < GPUCORE_COUNT(libraries); i++)
        if (gpucore_is_among(name->text, libraries[i][0]))
            gpucore_list_add_new(c, &p->doubts.libraries, libraries[i][1]);
}

/* ---- Searching ---- */

enum { GPUCORE_WORK_OF_A_SEARCH = 512 };

GPUCORE_INTERNAL gpucore_header_name gpucore_read_header_name(gpucore_compiler *c, const gpucore_token *tokens,
                                                              int count) {
    gpucore_spend(c, GPUCORE_WORK_OF_A_SEARCH);
    if (count && tokens->kind == GPUCORE_TOKEN_WORD) {
        gpucore_tokens expanded = gpucore_expand_all(c, tokens, count);
        tokens = expanded.items;
        count = expanded.count;
    }
    gpucore_header_name name = {tokens, NULL, count && tokens->kind == GPUCORE_TOKEN_STRING};
    if (name.is_quoted) name.text = gpucore_literal_contents(c, tokens);
    if (!count || !gpucore_token_is(tokens, "<")) return name;
    gpucore_lang_list parts = {NULL, 0, 0};
    for (int i = 1; i < count && !name.text; i++) {
        if (gpucore_token_is(&tokens[i], ">")) name.text = gpucore_spell_list(c, &parts, "");
        if (tokens[i].follows_space) gpucore_list_add(c, &parts, " ");
        gpucore_list_add(c, &parts, tokens[i].name->text);
    }
    return name;
}

static const gpucore_input_file *gpucore_search_folders(gpucore_preprocessor *p, const gpucore_header_name *name) {
    gpucore_compiler *c = p->compiler;
    const char *const *folder = c->request->options.include_folders;
    if (folder && gpucore_is_absolute(name->text)) return gpucore_disk_file(p, name->token, name->text);
    const gpucore_input_file *file = NULL;
    for (; folder && *folder && !file; folder++) {
        if (gpucore_is_public_header(name->text) && gpucore_is_toolchain_folder(c, *folder)) continue;
        const char *path = gpucore_spell(c, "%s/%s", **folder ? *folder : ".", name->text);
        file = gpucore_given_file(p, path);
        if (!file) file = gpucore_disk_file(p, name->token, path);
    }
    return file;
}

/* The source's own folder on disk comes after the given headers, but a header's comes before them. */
GPUCORE_INTERNAL const gpucore_input_file *gpucore_find_header(gpucore_preprocessor *p,
                                                               const gpucore_header_name *name) {
    const char *beside = gpucore_path_beside(p->compiler, p->open->file->path, name->text);
    int searches_disk = name->is_quoted && p->open->file->is_on_disk, is_in_header = p->open->includer != NULL;
    const gpucore_input_file *file = name->is_quoted ? gpucore_given_file(p, beside) : NULL;
    if (!file && searches_disk && is_in_header) file = gpucore_disk_file(p, name->token, beside);
    if (!file) file = gpucore_given_file(p, name->text);
    if (!file && searches_disk && !is_in_header) file = gpucore_disk_file(p, name->token, beside);
    return file ? file : gpucore_search_folders(p, name);
}
