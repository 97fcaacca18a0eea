/* The `gpucore` command-line tool. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpucore.h"
#include "tools/commands.h"

typedef struct command {
    const char *name, *arguments, *summary;
    int (*run)(int argc, char **argv);
} command;

static const command commands[] = {
    {"devices", "[cuda|hip|opencl|vulkan]", "List the devices and, for a backend with none, say why.", run_devices},
    {"selftest", "[OPTION]...",
     "Check every engine and operation against the host, time the main ones, and write a file for a bug report.\n"
     "        --file PATH                       the report (gpucore-selftest.txt)\n"
     "        --budget SECONDS                  for all of it (120); a step that takes a fifth of this has hung\n"
     "        --filter TEXT                     only the lines that have this, as in 'engine wmma'; may be repeated\n"
     "        --device WHICH",
     run_selftest},
    {"check", "FILE.cu [--entry NAME] [-D NAME[=VALUE]]... [-I FOLDER]...",
     "Say whether the file's kernels are in the portable subset. Needs no device.", run_check},
    {"translate", "FILE.cu --to cuda|hip|opencl|spirv [--entry NAME] [-D ...]... [-I ...]... [--lines]",
     "Print a kernel in a backend's own language; with --lines, with #line directives.", run_translate},
    {"tune", "--shapes FILE.csv | --suite NAME [OPTION]...",
     "Tune GEMMs, convolutions, reductions, softmax and norms, and keep the results in the tuning file.\n"
     "        --objective time|energy|power     time alone, or with energy or power (time)\n"
     "        --budget SECONDS                  for all the cases together (60)\n"
     "        --search nsga2|random|exhaustive, --seed NUMBER, --trials NUMBER\n"
     "        --meter-seconds SECONDS           how long one trial reads the meter (0.2)\n"
     "        --config TEXT                     search only this engine, or with these parameters fixed\n"
     "        --file PATH                       another tuning file\n"
     "        --html PAGE, --csv TABLE          the fronts as charts (tuning.html), and every trial\n"
     "        --device WHICH; --type, --filter and --layout as in the benchmarks",
     run_tune},
    {"calibrate", "[OPTION]...",
     "Fit the profile by which a device's configs are chosen, and keep it in the tuning file if it chooses better.\n"
     "        --budget SECONDS                  compiling included (100)\n"
     "        --print                           print the profile as it would be shipped, and the report to stderr\n"
     "        --file PATH                       another tuning file; with '', none\n"
     "        --device WHICH",
     run_calibrate},
    {"predict", "--shapes FILE.csv | --suite NAME [OPTION]...",
     "Predict each case's time and energy on each device, and place them as the layers of a network.\n"
     "        --device WHICH                    only these devices; may be given several times\n"
     "        --objective time|energy           what the placement should save (time)\n"
     "        --measure                         also measure each case, and show the model's error\n"
     "        --type, --filter and --layout as in the benchmarks",
     run_predict},
    {"precompile", "--to FOLDER --shapes FILE.csv | --suite NAME [OPTION]...",
     "Build a cache to ship, with which the same kind of device runs these cases without a compiler.\n"
     "        --file PATH                       a tuning file, whose choices are compiled as well as the defaults\n"
     "        --device WHICH; --type, --filter and --layout as in the benchmarks",
     run_precompile},
};
enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static void print_command(FILE *stream, const command *described) {
    fprintf(stream, "  gpucore %s %s\n      %s\n", described->name, described->arguments, described->summary);
}

static void print_usage(FILE *stream) {
    fprintf(stream, "Usage:\n");
    for (int i = 0; i < COMMAND_COUNT; i++) print_command(stream, &commands[i]);
    fprintf(stream, "  gpucore --version\n");
}

static int asks_for_help(const char *word) { return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0; }

static int run_command(int argc, char **argv) {
    if (asks_for_help(argv[0]) || strcmp(argv[0], "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("gpucore " GPUCORE_VERSION_STRING);
        return EXIT_SUCCESS;
    }
    for (int i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(argv[0], commands[i].name) != 0) continue;
        if (argc < 2 || !asks_for_help(argv[1])) return commands[i].run(argc, argv);
        print_command(stdout, &commands[i]);
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "gpucore: there is no command \"%s\"\n", argv[0]);
    print_usage(stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    int status = run_command(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    perror("gpucore: writing the output");
    return EXIT_FAILURE;
}
