/* The options that say which problems to run. The benchmarks and the `gpucore` tool share them. */
#ifndef BENCH_SELECTION_H
#define BENCH_SELECTION_H

#include <getopt.h>

#include "bench/suites.h"

#define OTHER_SUITES "square, batches, llm, resnet, depthwise, gradients, reduce or overhead"

/* For getopt_long's table. */
// clang-format off
#define SELECTION_OPTIONS \
    {"suite", required_argument, NULL, 's'}, {"shapes", required_argument, NULL, 'S'}, \
    {"type", required_argument, NULL, 't'}, {"filter", required_argument, NULL, 'f'}, \
    {"layout", required_argument, NULL, 'L'}
// clang-format on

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

typedef struct selection {
    source *sources;
    size_t source_count;
    const precision *precisions[PRECISIONS + 1]; /* ended by NULL */
    word_list filters;
    image_order order;
} selection;

typedef bool (*option_handler)(void *options, int letter, const char *value, const char *spelling);
/* Hands each option to `apply`, and refuses any other argument. `letters` and `known` are getopt_long's. */
bool read_options(int count, char **arguments, const char *letters, const struct option *known, option_handler apply,
                  void *options);

bool add_word(word_list *list, const char *word);
bool add_suite(selection *selection, const char *name);
/* Takes any letter that the caller doesn't know, and refuses the wrong ones. A file of shapes is read at once, so that
 * a mistake in the last one costs no run. */
bool apply_selection_option(selection *selection, int letter, const char *value, const char *spelling);
void free_selection(selection *selection);

bool is_overhead(const source *source);
bool passes_filters(const selection *selection, const char *name);
problem_list collect_problems(const selection *selection, const source *source, bool on_cpu);

#endif
