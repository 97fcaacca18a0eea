/* What the commands that measure share: their options and output, and the benchmarks' problems as work. */
#ifndef TOOLS_WORKLOAD_H
#define TOOLS_WORKLOAD_H

#include "bench/ours.h"
#include "bench/selection.h"

typedef struct workload {
    const problem *problem;
    const char *config;
    rotation rotation;
    size_t calls;
} workload;

/* Reads the options, of which `apply` gets those in `known`. One of them must name some problems. */
bool parse_command(int argc, char **argv, const struct option *known, selection *selection, option_handler apply,
                   void *options);
bool parse_number(const char *text, const char *option, double lowest, double highest, double *number);
/* The word's place among these, which end with NULL. */
bool parse_choice(const char *text, const char *option, const char *const *words, int *choice);

/* Those of every source, in order; fails if there are none. */
bool select_problems(const selection *selection, bool on_cpu, problem_list *list);

/* Makes room for its operands: one set, or with `is_for_timing` enough filled ones to outrun the cache. */
bool prepare_workload(machine *machine, const gpucore_device_info *device, bool is_for_timing, workload *workload);
gpucore_status queue_workload(void *workload, gpucore_queue *queue);

/* Fails if neither this, which may be NULL, nor the environment says where results are kept. */
bool has_tuning_file(const char *named);

/* A bar, on stderr. */
void draw_progress(void *unused, double share_done);
void erase_progress(void);

/* To three figures, with a prefix: "12.3 us". For 0, "-". */
label with_unit(double amount, const char *unit);

#endif
