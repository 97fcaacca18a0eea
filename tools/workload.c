#include "tools/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

bool parse_command(int argc, char **argv, const struct option *known, selection *selection, option_handler apply,
                   void *options) {
    if (!read_options(argc, argv, "+:", known, apply, options)) return false;
    return selection->source_count > 0 || failure("name the cases, with --shapes FILE.csv or --suite NAME");
}

bool parse_number(const char *text, const char *option, double lowest, double highest, double *number) {
    char *end;
    *number = strtod(text, &end);
    return (end != text && !*end && *number >= lowest && *number <= highest) ||
           failure("%s takes a number from %.10g to %.10g, not '%s'", option, lowest, highest, text);
}

bool parse_choice(const char *text, const char *option, const char *const *words, int *choice) {
    for (*choice = 0; words[*choice]; ++*choice)
        if (strcasecmp(text, words[*choice]) == 0) return true;
    return failure("%s takes %s%s%s or %s, not '%s'", option, words[0], *choice > 2 ? ", " : "",
                   *choice > 2 ? words[1] : "", words[*choice - 1], text);
}

bool select_problems(const selection *selection, bool on_cpu, problem_list *list) {
    for (size_t i = 0; i < selection->source_count; i++) {
        problem_list some = collect_problems(selection, &selection->sources[i], on_cpu);
        for (size_t j = 0; j < some.count; j++) append_problem(list, some.items[j]);
        free(some.items);
    }
    return list->count > 0 || failure("there is no case, or none passes --filter");
}

bool prepare_workload(machine *machine, const gpucore_device_info *device, bool is_for_timing, workload *workload) {
    if (!is_defined(workload->problem)) return false;
    workload->rotation = plan_rotation(workload->problem, is_for_timing ? footprint_beyond_cache(device) : 0);
    return reserve_operands(machine, &workload->rotation) &&
           (!is_for_timing || fill_inputs(machine, workload->problem));
}

gpucore_status queue_workload(void *context, gpucore_queue *queue) {
    workload *workload = context;
    call call = {.problem = workload->problem};
    size_t set = workload->calls++ % workload->rotation.sets;
    (void)queue;
    for (operand which = FIRST_INPUT; which < OPERANDS; which++)
        call.offsets[which] = set * workload->rotation.strides[which];
    return queue_call(&call, workload->config);
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

bool has_tuning_file(const char *named) {
    return named || getenv("GPUCORE_TUNING_FILE") || is_set("XDG_DATA_HOME") || is_set("HOME") ||
           failure("there is no home folder to keep the results in: name a file with --file");
}

void draw_progress(void *unused, double share_done) {
    enum { BAR_WIDTH = 40 };
    (void)unused;
    fputs("\r[", stderr);
    for (int i = 0; i < BAR_WIDTH; i++) fputc(i < share_done * BAR_WIDTH ? '#' : '.', stderr);
    fprintf(stderr, "] %3.0f%%", 100 * share_done);
}

void erase_progress(void) { fputs("\r\033[K", stderr); }

label with_unit(double amount, const char *unit) {
    static const char *const prefixes[] = {"", "m", "u", "n"};
    label result = {"-"};
    size_t prefix = 0;
    if (amount == 0) return result;
    for (; amount < 1 && prefix + 1 < COUNT_OF(prefixes); prefix++) amount *= 1000;
    snprintf(result.text, sizeof result.text, "%.*f %s%s", amount < 10 ? 2 : amount < 100, amount, prefixes[prefix],
             unit);
    return result;
}
