/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "bench/selection.h"

typedef struct options {
    selection selection;
    word_list configs, peers;
    const char *device, *json;
    double seconds;
    bool epilogue, no_peers, no_energy, check_only, list, help;
} options;

bool parse_options(int count, char **arguments, options *options);
void free_options(options *options);
void print_usage(const char *program);

#endif
