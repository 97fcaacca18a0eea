#include "examples/llama/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: llama [OPTION]... FOLDER\n"
    "Continues the token numbers on its input, with the config.json and the safetensors files in FOLDER.\n"
    "  --type TYPE        of the weights on the device: f32, f16 (the default), q8_0 or q4_0\n"
    "  --device WHICH     as in \"vulkan\" or \"cuda:#1\"; repeat it to share the layers among several\n"
    "  --tokens N         the most to generate; 256 by default\n"
    "  --stop TOKEN       ends the text; may be repeated\n"
    "  --batch N          the most tokens of the prompt to take at once; 512 by default\n"
    "  --logits FILE      writes each generated token's logits there, as f32\n"
    "  --random-weights   reads only config.json, to measure speed\n"
    "  --rounds N         generates N times; the first round's time includes compiling\n";

Options parse_options(int argc, char **argv) {
    static const struct option known[] = {
        {"type", required_argument, NULL, 't'},     {"device", required_argument, NULL, 'd'},
        {"tokens", required_argument, NULL, 'n'},   {"stop", required_argument, NULL, 's'},
        {"batch", required_argument, NULL, 'b'},    {"logits", required_argument, NULL, 'l'},
        {"random-weights", no_argument, NULL, 'w'}, {"rounds", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    Options options = {.weight_type = GPUCORE_F16, .max_tokens = 256, .batch = 512, .rounds = 1};
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (letter) {
        case 't': options.weight_type = parse_type(optarg); break;
        case 'n': options.max_tokens = parse_integer(optarg, "--tokens", 1, INT_MAX); break;
        case 'b': options.batch = parse_integer(optarg, "--batch", 1, MAX_BATCH); break;
        case 'r': options.rounds = parse_integer(optarg, "--rounds", 1, INT_MAX); break;
        case 'l': options.logits_path = optarg; break;
        case 'w': options.has_random_weights = true; break;
        case 'd':
            if (options.device_count == MAX_STAGES) fail("there may be at most %d devices", MAX_STAGES);
            options.devices[options.device_count++] = optarg;
            break;
        case 's':
            if (options.stop_count == MAX_STOPS) fail("there may be at most %d tokens to stop at", MAX_STOPS);
            options.stops[options.stop_count++] = parse_integer(optarg, "--stop", 0, INT_MAX);
            break;
        case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
        default: fail("--help lists the options");
        }
    }
    if (optind != argc - 1) fail("name one folder with a model; --help lists the options");
    options.folder = argv[optind];
    if (options.device_count == 0) options.device_count = 1;
    return options;
}
