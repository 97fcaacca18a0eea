/* The command line. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "bench/suites.h"

/* A built-in suite, or a file of shapes. */
typedef struct source {
    const char *name;
    const suite *suite; /* NULL for a file */
    problem_list shapes;
} source;

typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

typedef struct options {
    source *sources;
    size_t source_count;
    const precision *precisions[PRECISIONS + 1]; /* ended by NULL */
    word_list filters, configs, peers;
    const char *device, *json;
    double seconds;
    image_order order;
    bool epilogue, no_peers, check_only, list, help;
} options;

/* Reads the shape files too, so that a mistake in the last one costs no run. */
bool parse_options(int count, char **arguments, options *options);
void free_options(options *options);
void print_usage(const char *program);

#endif
