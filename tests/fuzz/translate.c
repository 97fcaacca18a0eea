/* A libFuzzer harness: whatever the source, the front end gives a program or a compiler's message, for every target.
 *
 * The entry is the rest of the first line if that starts with `// entry `, and else the first kernel.
 * The library's templates can be included by their paths, as in "kernels/reduce.cu", and the conformance suite's
 * kernels find a stand-in for their "expect.cuh".
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GPUCORE_ARENA_BLOCK_BYTES 0 /* a block for each allocation, so that AddressSanitizer sees overruns */
#include "gpucore.h"

enum { ALL_CAPABILITIES = 0xff, MAX_HEADERS = 512 };

static const gpucore_lang_device devices[] = {
    {.target = GPUCORE_LANG_CUDA, .capabilities = ALL_CAPABILITIES},
    {.target = GPUCORE_LANG_HIP, .capabilities = ALL_CAPABILITIES},
    {.target = GPUCORE_LANG_OPENCL, .capabilities = ALL_CAPABILITIES},
    {.target = GPUCORE_LANG_OPENCL, .capabilities = ALL_CAPABILITIES, .quirks = ~0U},
    {.target = GPUCORE_LANG_SPIRV,
     .capabilities = GPUCORE_CAPABILITY_F64,
     .push_constant_bytes = 128,
     .quirks = ~0U,
     .most_loop_rounds = 65535,
     .most_nesting = 80},
    {.target = GPUCORE_LANG_SPIRV,
     .capabilities = ALL_CAPABILITIES,
     .subgroup_size = 32,
     .push_constant_bytes = 256,
     .preserves_nan = 1,
     .preserves_f64_nan = 1,
     .rounds_f16_to_even = 1,
     .aliases_shared = 1,
     .atomic_add_widths = 32 + 64,
     .has_integer_dot = 1},
};

static void require(int condition, const char *complaint) {
    if (condition) return;
    fprintf(stderr, "%s; the last error is: %s\n", complaint, gpucore_last_error());
    abort();
}

static const gpucore_header *known_headers(void) {
    static gpucore_header headers[MAX_HEADERS + 2] = {
        {"expect.cuh", "#define TEST(name) __global__ void name(int *report, int *scratch, int zero)\n"
                       "#define EXPECT(...) (*report += (__VA_ARGS__))\n"}};
    static gpucore_arena arena;
    const gpucore_embedded_file *files = gpucore_kernel_files();
    for (int i = 0; files[i].path && !headers[i + 1].name; i++) {
        require(i < MAX_HEADERS, "too many templates");
        headers[i + 1] = (gpucore_header){files[i].path, gpucore_embedded_text(&files[i], &arena)};
    }
    return headers;
}

static void find_entry(const char *source, char entry[64]) {
    const char *test = strstr(source, "\nTEST("), *kernel = strstr(source, "__global__ void");
    if (sscanf(source, "// entry %63[^\n]", entry) == 1) return;
    if (test && sscanf(test, " TEST(%63[^)]", entry) == 1) return;
    if (!kernel || sscanf(kernel, "__global__ void %63[^(]", entry) != 1) entry[0] = '\0';
}

static int is_whole_module(const gpucore_lang_program *program) {
    enum { HEADER_WORDS = 5 };
    const uint32_t *words = (const uint32_t *)(const void *)program->text;
    size_t at = HEADER_WORDS, count = program->text_bytes / 4;
    while (at < count && words[at] >> 16) at += words[at] >> 16;
    return at == count;
}

static gpucore_status translate(const gpucore_lang_request *request) {
    gpucore_lang_program program;
    gpucore_status status = gpucore_lang_translate(request, &program);
    if (status != GPUCORE_OK) {
        require(status == GPUCORE_ERROR_COMPILE || status == GPUCORE_ERROR_UNSUPPORTED, "an unexpected status");
        require(strstr(gpucore_last_error(), ": error: ") != NULL, "the message is not a compiler's");
        return status;
    }
    if (request->device.target == GPUCORE_LANG_SPIRV)
        require(is_whole_module(&program), "the module's instructions don't fill it");
    else
        require(strstr(program.text, program.symbol) != NULL, "the program lacks its kernel");
    for (size_t i = 0; i < program.parameter_count; i++)
        require(program.parameters[i].offset + program.parameters[i].size <= program.argument_bytes,
                "a parameter lies outside the arguments");
    gpucore_lang_program_free(&program);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = calloc(size + 1, 1), entry[64];
    require(source != NULL, "out of memory");
    memcpy(source, data, size);
    find_entry(source, entry);

    gpucore_lang_request request = {.source = source, .entry = entry, .options.headers = known_headers()};
    if (strstr(source, "#include \"kernels/")) request.escape_folder = request.tuned_folder = "";
    for (size_t i = 0; i < sizeof devices / sizeof devices[0]; i++) {
        request.device = devices[i];
        /* Most mutations break the syntax, which no other target would read differently. */
        if (translate(&request) == GPUCORE_ERROR_COMPILE && i == 0) break;
    }
    free(source);
    return 0;
}
