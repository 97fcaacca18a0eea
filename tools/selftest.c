/* `gpucore selftest`: runs the tasks, and writes the report. This process loads no driver, so it outlives them all. */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE
#include "tools/selftest.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tools/commands.h"
#include "tools/workload.h"

enum { MOST_AT_ONCE = 6 };

typedef struct selftest {
    const char *device, *path;
    word_list filters;
    double budget, start;
    task *tasks;
    int count, running;
} selftest;

static int complain(int exit_status) {
    fprintf(stderr, "gpucore selftest: %s\n", last_failure());
    return exit_status;
}

/* ---- The report ---- */

static void print_task(FILE *stream, const task *each) {
    static const char *const words[] = {
        [NOT_RUN] = "NOT RUN", [RUNNING] = "RUNNING", [PASSED] = "ok",       [ABSENT] = "absent",
        [WRONG] = "WRONG",     [FAILED] = "FAILED",   [CRASHED] = "CRASHED", [HUNG] = "HUNG"};
    fprintf(stream, "%-10s%-20s%s%s%s\n", each->kind, each->name, words[each->outcome], each->details[0] ? "  " : "",
            each->details);
    fflush(stream);
}

static bool has_failed(const task *each) { return each->outcome > ABSENT; }

/* It is written as each task starts, so that even a frozen machine leaves the names of those that were running. */
static bool write_report(const selftest *test) {
    struct utsname system = {0};
    uname(&system);
    FILE *file = fopen(test->path, "w");
    if (!file) return failure("can't write %s: %s", test->path, strerror(errno));
    fprintf(file, "gpucore %s selftest, on %s %s, after %.0f s\n", GPUCORE_VERSION_STRING, system.sysname,
            system.machine, host_seconds() - test->start);
    for (int i = 0; i < test->count; i++) print_task(file, &test->tasks[i]);
    fsync(fileno(file));
    const bool is_whole = !ferror(file);
    return (fclose(file) == 0 && is_whole) || failure("can't write %s: %s", test->path, strerror(errno));
}

/* ---- Processes ---- */

static void start_task(selftest *test, task *each) {
    each->outcome = RUNNING;
    each->details[0] = '\0';
    each->last_progress = host_seconds();
    write_report(test);
    const pid_t process = fork();
    if (process == 0) {
        perform_task(each, test->device);
        _exit(EXIT_SUCCESS);
    }
    each->process = process < 0 ? 0 : process;
    test->running += process > 0;
    if (process > 0) return;
    each->outcome = FAILED;
    snprintf(each->details, sizeof each->details, "no process could start: %s", strerror(errno));
}

/* A process that is stuck in a driver may not even die, so nothing waits for one that is killed. */
static void tend_task(selftest *test, task *each, double deadline) {
    int status = 0;
    const bool has_ended = waitpid(each->process, &status, WNOHANG) == each->process;
    const bool is_stuck = host_seconds() - each->last_progress > test->budget / 5;
    if (!has_ended && !is_stuck && host_seconds() < deadline) return;
    if (has_ended && (status != 0 || each->outcome == RUNNING)) {
        const size_t length = strlen(each->details);
        snprintf(each->details + length, sizeof each->details - length, " (%s %d)",
                 WIFSIGNALED(status) ? "signal" : "exit status",
                 WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
        each->outcome = CRASHED;
    } else if (!has_ended) {
        kill(each->process, SIGKILL);
        if (is_stuck || each->outcome == RUNNING) each->outcome = is_stuck ? HUNG : NOT_RUN;
    }
    each->process = 0;
    test->running--;
    print_task(stdout, each);
}

static void wait_until_running(selftest *test, int most, double deadline) {
    while (test->running > most) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        for (int i = 0; i < test->count; i++)
            if (test->tasks[i].process) tend_task(test, &test->tasks[i], deadline);
    }
}

static void run_alone(selftest *test, task *each, double deadline) {
    if (host_seconds() < deadline) start_task(test, each);
    wait_until_running(test, 0, deadline);
}

/* The checks mostly compile, so several run at once. One that upsets the card may take its neighbours with it, so each
 * that failed is tried again alone, while time remains. */
static void run_tasks(selftest *test) {
    const double deadline = test->start + 0.98 * test->budget, checks_deadline = test->start + 0.8 * test->budget;
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    const int at_once = cores < 1 ? 1 : cores > MOST_AT_ONCE ? MOST_AT_ONCE : (int)cores;
    task *const end = test->tasks + test->count, *timings = test->tasks + 1;
    run_alone(test, test->tasks, deadline);
    if (test->tasks->outcome != PASSED) return;

    for (; timings < end && !timings->is_alone; timings++) {
        wait_until_running(test, at_once - 1, checks_deadline);
        if (host_seconds() < checks_deadline) start_task(test, timings);
    }
    wait_until_running(test, 0, checks_deadline);
    for (task *each = test->tasks + 1; each < timings; each++) {
        const task first = *each;
        if (has_failed(each)) run_alone(test, each, checks_deadline);
        if (each->outcome == NOT_RUN) *each = first;
    }
    for (task *each = timings; each < end; each++) run_alone(test, each, deadline);
}

/* ---- The command ---- */

static bool apply_option(void *context, int letter, const char *value, const char *spelling) {
    selftest *test = context;
    switch (letter) {
    case 'b': return parse_number(value, "--budget", 1, 1e7, &test->budget);
    case 'd': test->device = value; return true;
    case 'f': return add_word(&test->filters, value);
    case 'F': test->path = value; return true;
    case ':': return failure("%s needs a value", spelling);
    default: return failure("there is no option '%s'; --help lists them", spelling);
    }
}

static bool choose_tasks(selftest *test) {
    const int all = list_tasks(test->tasks);
    test->count = 1;
    for (int i = 1; i < all; i++) {
        char title[64];
        bool is_wanted = test->filters.count == 0;
        snprintf(title, sizeof title, "%s %s", test->tasks[i].kind, test->tasks[i].name);
        for (size_t j = 0; j < test->filters.count; j++) is_wanted |= strstr(title, test->filters.items[j]) != NULL;
        if (is_wanted) test->tasks[test->count++] = test->tasks[i];
    }
    return test->count > 1 || failure("no line of the report has the text of --filter");
}

static int conclude(const selftest *test) {
    int failed = 0, not_run = 0;
    for (int i = 0; i < test->count; i++) {
        failed += has_failed(&test->tasks[i]);
        not_run += test->tasks[i].outcome == NOT_RUN;
    }
    if (!write_report(test)) return complain(EXIT_FAILURE);
    printf("\n%d failed and %d did not run%s. The report is in %s.\n", failed, not_run,
           not_run && !failed ? "; give it a larger --budget" : "", test->path);
    return failed || not_run ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_selftest(int argc, char **argv) {
    static const struct option known[] = {{"budget", required_argument, NULL, 'b'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"file", required_argument, NULL, 'F'},
                                          {"filter", required_argument, NULL, 'f'},
                                          {NULL, 0, NULL, 0}};
    selftest test = {.path = "gpucore-selftest.txt", .budget = 120, .start = host_seconds()};
    test.tasks = mmap(NULL, MOST_TASKS * sizeof(task), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (test.tasks == MAP_FAILED) {
        failure("%s", strerror(errno));
        return complain(EXIT_FAILURE);
    }
    const bool is_understood = read_options(argc, argv, "+:", known, apply_option, &test) && choose_tasks(&test);
    free((void *)test.filters.items);
    if (!is_understood) return complain(EXIT_USAGE);
    if (!write_report(&test)) return complain(EXIT_FAILURE);
    run_tasks(&test);
    return conclude(&test);
}
