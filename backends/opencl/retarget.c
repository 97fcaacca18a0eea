/* NVIDIA's OpenCL compiles for sm_90, which refuses wgmma and more than 48 KiB of static shared memory. So a kernel is
 * built with such instructions hidden in comments, and its PTX is then edited into PTX for sm_90a. None of this is
 * documented, which is why the engines that need it check themselves. */
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/opencl.h"

#define GPUCORE_PTX_HIDE_FROM "/*gpucore "
#define GPUCORE_PTX_HIDE_TO " gpucore*/"

/* ---- Hiding ---- */

static int gpucore_ptx_is_word_part(char character) {
    return character && strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:%$", character);
}

/* Whether an instruction that needs sm_90a starts here, perhaps with a guard such as "@p". */
static int gpucore_ptx_needs_sm_90a(const char *at) {
    const char *starts[] = {"wgmma.", "setmaxnreg.", "tensormap.", "fence.proxy.tensormap"};
    if (*at == '@') {
        at += at[1] == '!' ? 2 : 1;
        while (gpucore_ptx_is_word_part(*at)) at++;
        at += strspn(at, " \t");
    }
    for (size_t i = 0; i < GPUCORE_COUNT(starts); i++)
        if (strncmp(at, starts[i], strlen(starts[i])) == 0) return 1;
    return 0;
}

/* The length of what starts here in C code and can't open a string: a comment, a quote's constant, or a character. */
static size_t gpucore_ptx_code_step(const char *at) {
    /* A #line directive may name a file such as "wgmma.cuh". */
    if (strncmp(at, "//", 2) == 0 || strncmp(at, "#line", 5) == 0) return strcspn(at, "\n");
    const char *comment_end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    if (comment_end) return (size_t)(comment_end + 2 - at);
    if (strncmp(at, "'\\\"'", 4) == 0) return 4;
    return strncmp(at, "'\"'", 3) == 0 ? 3 : 1;
}

/* An instruction runs to its semicolon, which may lie in a later string of the same asm statement. */
GPUCORE_INTERNAL int gpucore_ptx_hide(const char *text, gpucore_text *hidden) {
    int count = 0, in_string = 0, in_word = 0, is_hiding = 0;
    for (const char *at = text; *at;) {
        size_t step = in_string ? 1 : gpucore_ptx_code_step(at);
        if (in_string && *at == '\\' && at[1]) step = 2;
        if (in_string && !in_word && !is_hiding && gpucore_ptx_needs_sm_90a(at)) {
            gpucore_text_append(hidden, GPUCORE_PTX_HIDE_FROM);
            is_hiding = 1;
            count++;
        }
        gpucore_text_append_bytes(hidden, at, step);
        if (in_string && is_hiding && *at == ';') {
            gpucore_text_append(hidden, GPUCORE_PTX_HIDE_TO);
            is_hiding = 0;
        }
        if (*at == '"') in_string = !in_string;
        in_word = gpucore_ptx_is_word_part(*at);
        at += step;
    }
    return count;
}

/* ---- Retargeting ---- */

static void gpucore_ptx_blank_out(char *text, const char *marker) {
    for (char *at = strstr(text, marker); at; at = strstr(at, marker)) memset(at, ' ', strlen(marker));
}

static void gpucore_ptx_append_span(gpucore_text *text, const char *from, const char *to) {
    gpucore_text_append_bytes(text, from, (size_t)(to - from));
}

/* `entry` is the kernel's heading, and `body` its opening brace. */
static void gpucore_ptx_append_directives(const char *entry, const char *body, const gpucore_kernel_source *source,
                                          gpucore_text *text) {
    const char *size = strstr(entry, "ntid"), *blocks = strstr(entry, ".minnctapersm");
    int threads = source->program.max_threads ? source->program.max_threads : source->fixed_threads;
    /* setmaxnreg is ignored unless these two fix the count of registers at the start. */
    if (threads && (!size || size > body)) gpucore_text_format(text, ".maxntid %d, 1, 1\n", threads);
    if (threads && (!blocks || blocks > body))
        gpucore_text_format(text, ".minnctapersm %d\n", source->program.min_blocks ? source->program.min_blocks : 1);
}

static const char *gpucore_ptx_find_entry(const char *ptx, const char *symbol) {
    for (const char *at = strstr(ptx, ".entry "); at; at = strstr(at + 1, ".entry ")) {
        const char *name = at + strlen(".entry ");
        if (strncmp(name, symbol, strlen(symbol)) == 0 && !gpucore_ptx_is_word_part(name[strlen(symbol)])) return at;
    }
    return NULL;
}

GPUCORE_INTERNAL gpucore_status gpucore_ptx_retarget(const char *ptx, const gpucore_kernel_source *source,
                                                     gpucore_text *retargeted) {
    const char *version = strstr(ptx, ".version ");
    const char *target = version ? strstr(version, ".target sm_90") : NULL;
    const char *entry = target ? gpucore_ptx_find_entry(target, source->program.symbol) : NULL;
    const char *body = entry ? strchr(entry, '{') : NULL;
    if (!body) return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "this driver's OpenCL binaries are not PTX for sm_90");

    char *dot = NULL;
    long has = 10 * strtol(version + strlen(".version "), &dot, 10);
    has += strtol(dot + 1, NULL, 10);
    long needs = strstr(ptx, "tensormap") ? 83 : 80, chosen = has > needs ? has : needs;
    const char *after_target = target + strlen(".target sm_90");

    gpucore_ptx_append_span(retargeted, ptx, version);
    gpucore_text_format(retargeted, ".version %ld.%ld\n.target sm_90a", chosen / 10, chosen % 10);
    gpucore_ptx_append_span(retargeted, after_target + (*after_target == 'a'), body);
    gpucore_ptx_append_directives(entry, body, source, retargeted);
    gpucore_text_append_bytes(retargeted, body, strlen(body) + 1);
    if (retargeted->failed) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_ptx_blank_out(retargeted->data, GPUCORE_PTX_HIDE_FROM);
    gpucore_ptx_blank_out(retargeted->data, GPUCORE_PTX_HIDE_TO);
    return GPUCORE_OK;
}
