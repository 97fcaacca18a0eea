#include "bench/selection.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/shapes.h"

bool read_options(int count, char **arguments, const char *letters, const struct option *known, option_handler apply,
                  void *options) {
    for (;;) {
        const char *spelling = arguments[optind];
        int letter = getopt_long(count, arguments, letters, known, NULL);
        if (letter == -1) break;
        if (!apply(options, letter, optarg, spelling)) return false;
    }
    return optind >= count || failure("'%s' is not an option; --help lists them", arguments[optind]);
}

bool add_word(word_list *list, const char *word) {
    list->items = resize(list->items, list->count + 1, sizeof word);
    list->items[list->count++] = word;
    return true;
}

static source *add_source(selection *selection, const char *name, const suite *suite) {
    selection->sources = resize(selection->sources, selection->source_count + 1, sizeof(source));
    selection->sources[selection->source_count] = (source){.name = name, .suite = suite};
    return &selection->sources[selection->source_count++];
}

bool add_suite(selection *selection, const char *name) {
    return add_source(selection, name, find_suite(name))->suite ||
           failure("there is no suite '%s': choose quick, " OTHER_SUITES, name);
}

static bool add_file(selection *selection, const char *path) {
    const char *slash = strrchr(path, '/');
    return read_shapes(path, &add_source(selection, slash ? slash + 1 : path, NULL)->shapes);
}

static bool add_type(selection *selection, const char *name) {
    const precision *found = find_precision(name), **slot = selection->precisions;
    if (!found) return failure("there is no type '%s': choose f32, f16, bf16, tf32, f64, i8, q8_0 or q4_0", name);
    while (*slot && *slot != found) slot++;
    *slot = found;
    return true;
}

static bool set_order(selection *selection, const char *name) {
    selection->order = strcasecmp(name, "nchw") == 0 ? NCHW : NHWC;
    return selection->order == NCHW || strcasecmp(name, "nhwc") == 0 ||
           failure("there is no layout '%s': choose nchw or nhwc", name);
}

bool passes_filters(const selection *selection, const char *name) {
    for (size_t i = 0; i < selection->filters.count; i++)
        if (strstr(name, selection->filters.items[i])) return true;
    return selection->filters.count == 0;
}

bool is_overhead(const source *source) { return source->suite && !source->suite->append; }

static void append_source(problem_list *list, const source *source, precision precision, bool on_cpu) {
    size_t first = list->count;
    if (source->suite) source->suite->append(list, precision.type, on_cpu);
    for (size_t i = 0; i < source->shapes.count; i++) append_problem(list, source->shapes.items[i]);
    for (size_t i = first; i < list->count; i++) {
        list->items[i].type = precision.type;
        list->items[i].allow_tf32 = precision.allow_tf32;
    }
}

problem_list collect_problems(const selection *selection, const source *source, bool on_cpu) {
    static const gpucore_type for_files[] = {GPUCORE_F32, 0};
    const gpucore_type *defaults = source->suite ? source->suite->default_types : for_files;
    problem_list list = {0};
    if (is_overhead(source)) return list;
    for (size_t i = 0; selection->precisions[i]; i++) append_source(&list, source, *selection->precisions[i], on_cpu);
    for (size_t i = 0; !selection->precisions[0] && defaults[i]; i++)
        append_source(&list, source, (precision){.type = defaults[i]}, on_cpu);
    size_t kept = 0;
    for (size_t i = 0; i < list.count; i++) {
        list.items[i].conv.order = selection->order;
        label name = problem_label(&list.items[i]);
        if (passes_filters(selection, name.text)) list.items[kept++] = list.items[i];
    }
    list.count = kept;
    return list;
}

bool apply_selection_option(selection *selection, int letter, const char *value, const char *spelling) {
    switch (letter) {
    case 's': return add_suite(selection, value);
    case 'S': return add_file(selection, value);
    case 't': return add_type(selection, value);
    case 'f': return add_word(&selection->filters, value);
    case 'L': return set_order(selection, value);
    case ':': return failure("%s needs a value", spelling);
    default: return failure("there is no option '%s'; --help lists them", spelling);
    }
}

void free_selection(selection *selection) {
    for (size_t i = 0; i < selection->source_count; i++) free(selection->sources[i].shapes.items);
    free(selection->sources);
    free(selection->filters.items);
}
