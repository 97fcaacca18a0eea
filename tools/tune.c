/* `gpucore tune`. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/commands.h"
#include "tools/tune_report.h"
#include "tools/workload.h"

typedef struct tune_command {
    selection selection;
    gpucore_device_options device;
    gpucore_tune_options tuning;
    const char *config, *page, *table;

    problem_list problems;
    tune_report report;
    double log_speed_ups;
    int studies;
} tune_command;

static int complain(int exit_status) {
    fprintf(stderr, "gpucore tune: %s\n", last_failure());
    return exit_status;
}

static bool parse_count(const char *text, const char *option, double lowest, uint64_t *count) {
    double number;
    if (!parse_number(text, option, lowest, UINT32_MAX, &number)) return false;
    *count = (uint64_t)number;
    return number == floor(number) || failure("%s takes a whole number, not '%s'", option, text);
}

static bool apply_option(void *context, int letter, const char *value, const char *spelling) {
    static const char *const objectives[] = {"time", "energy", "power", NULL}, *const searches[] = {"nsga2", "random",
                                                                                                    "exhaustive", NULL};
    tune_command *command = context;
    gpucore_tune_options *tuning = &command->tuning;
    uint64_t count;
    int choice;
    switch (letter) {
    case 'o': return parse_choice(value, "--objective", objectives, &choice) && (tuning->objective = choice, true);
    case 'a': return parse_choice(value, "--search", searches, &choice) && (tuning->search = choice, true);
    case 'n': return parse_count(value, "--trials", 1, &count) && (tuning->max_trials = count, true);
    case 'r': return parse_count(value, "--seed", 0, &tuning->seed);
    case 'b': return parse_number(value, "--budget", 0.1, 1e7, &tuning->budget_seconds);
    case 'm': return parse_number(value, "--meter-seconds", 0.01, 60, &tuning->meter_seconds);
    case 'd': command->device.which = value; return true;
    case 'F': command->device.tuning_file = value; return true;
    case 'c': command->config = value; return true;
    case 'H': command->page = value; return true;
    case 'C': command->table = value; return true;
    default: return apply_selection_option(&command->selection, letter, value, spelling);
    }
}

static bool parse_tune_options(int argc, char **argv, tune_command *command) {
    static const struct option known[] = {SELECTION_OPTIONS,
                                          {"objective", required_argument, NULL, 'o'},
                                          {"search", required_argument, NULL, 'a'},
                                          {"trials", required_argument, NULL, 'n'},
                                          {"seed", required_argument, NULL, 'r'},
                                          {"budget", required_argument, NULL, 'b'},
                                          {"meter-seconds", required_argument, NULL, 'm'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"file", required_argument, NULL, 'F'},
                                          {"config", required_argument, NULL, 'c'},
                                          {"html", required_argument, NULL, 'H'},
                                          {"csv", required_argument, NULL, 'C'},
                                          {NULL, 0, NULL, 0}};
    return parse_command(argc, argv, known, &command->selection, apply_option, command) &&
           has_tuning_file(command->device.tuning_file) && can_write(command->page) &&
           (!command->table || can_write(command->table));
}

/* ---- Output ---- */

static void show_progress(void *context, double share_done) {
    const tune_command *command = context;
    draw_progress(NULL, ((double)command->report.count + share_done) / (double)command->problems.count);
}

static void print_trial(const char *role, const gpucore_trial *trial) {
    printf("  %-13s%9s", role, with_unit(trial->cost.seconds, "s").text);
    if (trial->cost.joules > 0)
        printf(" %9s %7s", with_unit(trial->cost.joules, "J").text, with_unit(trial->cost.watts, "W").text);
    printf("  %s\n", trial->config);
}

static void print_study(tune_command *command, const char *name, const gpucore_study *study) {
    size_t failures = 0, front = 0;
    for (size_t i = 0; i < study->trial_count; i++) {
        failures += study->trials[i]->outcome != GPUCORE_TRIAL_MEASURED;
        front += (size_t)study->trials[i]->is_on_front;
    }
    printf("%s: %zu of %zu configs tried, %zu failed, %zu on the front\n", name, study->trial_count,
           study->config_count, failures, front);
    const gpucore_trial *untuned = study->trials[0], *fastest = gpucore_study_pick(study, GPUCORE_POLICY_FASTEST, 0);
    if (!fastest) return;
    print_trial("default", untuned);
    print_trial("fastest", fastest);
    if (study->objective != GPUCORE_OBJECTIVE_TIME)
        print_trial("least energy", gpucore_study_pick(study, GPUCORE_POLICY_LEAST_ENERGY, 0));
    if (study->objective == GPUCORE_OBJECTIVE_POWER)
        print_trial("least power", gpucore_study_pick(study, GPUCORE_POLICY_POWER_CAP, 0));
    if (untuned->outcome != GPUCORE_TRIAL_MEASURED) return;
    command->log_speed_ups += log(untuned->cost.seconds / fastest->cost.seconds);
    command->studies++;
}

static bool save(const char *path, void (*write)(FILE *, const tune_report *), const tune_report *report) {
    FILE *file = fopen(path, "w");
    if (!file) return failure("%s: %s", path, strerror(errno));
    write(file, report);
    bool is_whole = !ferror(file);
    return (fclose(file) == 0 && is_whole) || failure("%s: %s", path, strerror(errno));
}

/* ---- Tuning ---- */

static bool tune_case(tune_command *command, machine *machine, const problem *problem, double budget_seconds) {
    workload work = {.problem = problem, .config = command->config};
    tuned_case tuned = {0};
    snprintf(tuned.name.text, sizeof tuned.name.text, "%.100s %s", problem_label(problem).text,
             precision_name(problem));
    gpucore_tune_options options = command->tuning;
    options.budget_seconds = fmax(budget_seconds, 1e-3);
    options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
    options.progress_context = command;

    gpucore_status status = GPUCORE_ERROR_UNSUPPORTED;
    if (prepare_workload(machine, command->report.device, false, &work))
        succeeded(status = gpucore_tune(our_queue(), &(gpucore_tunable){.context = &work, .operations = queue_workload},
                                        &options, &tuned.tuning));
    if (options.progress) erase_progress();
    if (status == GPUCORE_ERROR_UNSUPPORTED || status == GPUCORE_ERROR_MEMORY)
        printf("%s: skipped: %s\n", tuned.name.text, last_failure());
    else if (status != GPUCORE_OK)
        return false;
    else if (!gpucore_tuning_study(tuned.tuning, 0))
        printf("%s: it has no configs to choose from\n", tuned.name.text);
    for (size_t i = 0; gpucore_tuning_study(tuned.tuning, i); i++)
        print_study(command, tuned.name.text, gpucore_tuning_study(tuned.tuning, i));
    fflush(stdout);
    command->report.cases[command->report.count++] = tuned;
    return true;
}

/* The page is written after each case, so an interrupted run keeps those that it finished. */
static int tune_on(tune_command *command, gpucore_device *device) {
    const gpucore_device_info *info = command->report.device = gpucore_device_describe(device);
    if (!select_problems(&command->selection, info->kind == GPUCORE_DEVICE_CPU, &command->problems))
        return complain(EXIT_USAGE);
    machine *machine = open_our_machine(device);
    if (!machine) return complain(EXIT_FAILURE);
    printf("Tuning on %s: %s (%s)\n", info->backend, info->name, info->driver);
    gpucore_meter_reading reading;
    if (command->tuning.objective != GPUCORE_OBJECTIVE_TIME && gpucore_meter_read(device, &reading) != GPUCORE_OK)
        printf("Tuning by time, as %s\n", gpucore_last_error());

    size_t count = command->problems.count;
    double deadline = host_seconds() + command->tuning.budget_seconds;
    command->report.cases = resize(NULL, count, sizeof(tuned_case));
    for (size_t i = 0; i < count; i++)
        if (!tune_case(command, machine, &command->problems.items[i],
                       (deadline - host_seconds()) / (double)(count - i)) ||
            !save(command->page, write_tuning_page, &command->report) ||
            (command->table && !save(command->table, write_tuning_table, &command->report)))
            return complain(EXIT_FAILURE);
    if (command->studies == 0) {
        failure("nothing was tuned");
        return complain(EXIT_FAILURE);
    }
    printf("The fastest are %.3f times as fast as the defaults, as a geometric mean of %d. Charts: %s\n",
           exp(command->log_speed_ups / command->studies), command->studies, command->page);
    return EXIT_SUCCESS;
}

int run_tune(int argc, char **argv) {
    tune_command command = {.tuning.budget_seconds = 60, .page = "tuning.html"};
    gpucore_device *device = NULL;
    int exit_status;
    if (!parse_tune_options(argc, argv, &command))
        exit_status = complain(EXIT_USAGE);
    else if (!succeeded(gpucore_device_open(&command.device, &device)))
        exit_status = complain(EXIT_FAILURE);
    else
        exit_status = tune_on(&command, device);
    for (size_t i = 0; i < command.report.count; i++) gpucore_tuning_destroy(command.report.cases[i].tuning);
    gpucore_device_close(device);
    free(command.report.cases);
    free(command.problems.items);
    free_selection(&command.selection);
    return exit_status;
}
