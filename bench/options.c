#include "bench/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/contender.h"

void print_usage(const char *program) {
    printf("Usage: %s [OPTION]...\n"
           "Checks gpucore's operations, then times them beside the vendor's library.\n"
           "An option marked * may be given several times.\n"
           "\n"
           "  --suite NAME    * quick (the default),\n"
           "                    " OTHER_SUITES "\n"
           "                    ./run bench --suite attention is a program of its own, with its own --help\n"
           "  --shapes FILE   * a CSV file with the columns m,n,k,trans_a,trans_b,batch\n"
           "                    or n,c,h,w,k,r,s,pad_h,pad_w,stride_h,stride_w,groups\n"
           "  --type TYPE     * f32, f16 or bf16; tf32; and for GEMM f64, i8, or q8_0 or q4_0 weights beside f16.\n"
           "                    By default each suite's own, and f32 for a file\n"
           "  --layout NAME     nchw or nhwc, for convolution. By default f32 is nchw, and the others nhwc\n"
           "  --filter TEXT   * only the cases whose name holds the text\n"
           "  --config TEXT   * an engine or config for GEMM and convolution; \"auto\" is the library's choice\n"
           "  --epilogue NAME   bias-gelu: each GEMM gets a second row, with a bias and GELU\n"
           "  --peer NAME     * only this peer: cuBLAS, cuDNN, CLBlast, copy or cudaMemcpy\n"
           "  --no-peers        time gpucore alone\n"
           "  --no-energy       leave the power meter unread, which saves about 0.4 s a contender\n"
           "  --device WHICH    a part of the device's name, or an index such as '#1'\n"
           "  --seconds TIME    how long to time each case (0.25)\n"
           "  --check-only      check the results, and time nothing\n"
           "  --json FILE       also write the results there, for ./run report\n"
           "  --list            print the cases, and run nothing\n"
           "  --help\n"
           "\n"
           "Exit status: 0; 1 after a wrong result or a failed call; 2 for bad arguments; 77 with no device.\n",
           program);
}

static bool set_epilogue(options *options, const char *name) {
    options->epilogue = strcasecmp(name, EPILOGUE_NAME) == 0;
    return options->epilogue || failure("there is no epilogue '%s': choose " EPILOGUE_NAME, name);
}

static bool add_peer(options *options, const char *name) {
    static const char *const known[] = {"cuBLAS", "cuDNN", "CLBlast", "copy", "cudaMemcpy"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcasecmp(name, known[i]) == 0) return add_word(&options->peers, known[i]);
    return failure("there is no peer '%s': choose cuBLAS, cuDNN, CLBlast, copy or cudaMemcpy", name);
}

static bool set_seconds(options *options, const char *text) {
    char *end;
    options->seconds = strtod(text, &end);
    return (end != text && !*end && options->seconds >= 0 && options->seconds <= 3600) ||
           failure("--seconds takes a number from 0 to 3600, not '%s'", text);
}

static bool apply(void *context, int letter, const char *value, const char *spelling) {
    options *options = context;
    switch (letter) {
    case 'c': return add_word(&options->configs, *value && strcmp(value, "auto") != 0 ? value : NULL);
    case 'e': return set_epilogue(options, value);
    case 'p': return add_peer(options, value);
    case 'T': return set_seconds(options, value);
    case 'd': options->device = value; return true;
    case 'j': options->json = value; return true;
    case 'P': options->no_peers = true; return true;
    case 'E': options->no_energy = true; return true;
    case 'C': options->check_only = true; return true;
    case 'l': options->list = true; return true;
    case 'h': options->help = true; return true;
    default: return apply_selection_option(&options->selection, letter, value, spelling);
    }
}

bool parse_options(int count, char **arguments, options *options) {
    static const struct option known[] = {
        SELECTION_OPTIONS,
        {"config", required_argument, NULL, 'c'},
        {"peer", required_argument, NULL, 'p'},
        {"seconds", required_argument, NULL, 'T'},
        {"device", required_argument, NULL, 'd'},
        {"json", required_argument, NULL, 'j'},
        {"no-peers", no_argument, NULL, 'P'},
        {"no-energy", no_argument, NULL, 'E'},
        {"check-only", no_argument, NULL, 'C'},
        {"list", no_argument, NULL, 'l'},
        {"help", no_argument, NULL, 'h'},
        {"epilogue", required_argument, NULL, 'e'},
        {NULL, 0, NULL, 0},
    };
    *options = (struct options){.seconds = 0.25};
    if (!read_options(count, arguments, "+:h", known, apply, options)) return false;
    if (options->configs.count == 0) add_word(&options->configs, NULL);
    return options->selection.source_count > 0 || add_suite(&options->selection, "quick");
}

void free_options(options *options) {
    free_selection(&options->selection);
    free(options->configs.items);
    free(options->peers.items);
}
