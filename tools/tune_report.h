/* What `gpucore tune` writes: a page with a chart of each front, and a table of every trial. */
#ifndef TOOLS_TUNE_REPORT_H
#define TOOLS_TUNE_REPORT_H

#include <stdio.h>

#include "bench/problem.h"

typedef struct tuned_case {
    label name;
    gpucore_tuning *tuning;
} tuned_case;

typedef struct tune_report {
    const gpucore_device_info *device;
    tuned_case *cases;
    size_t count;
} tune_report;

void write_tuning_page(FILE *file, const tune_report *report);
void write_tuning_table(FILE *file, const tune_report *report);

#endif
