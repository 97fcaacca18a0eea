/* The tasks of `gpucore selftest`. Each runs in a process of its own, which a driver may end or stop at any moment. */
#ifndef TOOLS_SELFTEST_H
#define TOOLS_SELFTEST_H

#include <stdbool.h>
#include <sys/types.h>

#include "gpucore.h"

typedef enum finding { NOT_RUN, RUNNING, PASSED, ABSENT, WRONG, FAILED, CRASHED, HUNG } finding;

/* It lies in memory that both processes share. */
typedef struct task {
    const char *kind, *name;
    finding (*perform)(struct task *task, gpucore_device *device);
    int number;    /* among those of its kind */
    bool is_alone; /* no other runs beside it */

    finding outcome;
    char details[600];    /* what it has done so far, then what it is doing or why it failed */
    double last_progress; /* on the host's clock */
    pid_t process;
} task;

enum { MOST_TASKS = 96 };

/* The first describes the device. The checks come next, and the timings, which run alone, last. Gives their number. */
int list_tasks(task tasks[MOST_TASKS]);
/* Opens the device, and sets the task's outcome. */
void perform_task(task *task, const char *which_device);

#endif
