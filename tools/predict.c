/* `gpucore predict`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/commands.h"
#include "tools/placement.h"
#include "tools/workload.h"

/* Of one layer on one device. */
typedef struct forecast {
    bool can_run;
    gpucore_cost run, write_input, read_output;
} forecast;

typedef struct predict_command {
    selection selection;
    word_list wanted_devices;
    int objective;
    bool measures;

    problem_list layers;
    size_t device_count;
    label *device_names;
    forecast *forecasts; /* [device][layer] */
} predict_command;

static int complain(int exit_status) {
    fprintf(stderr, "gpucore predict: %s\n", last_failure());
    return exit_status;
}

static bool apply_option(void *context, int letter, const char *value, const char *spelling) {
    static const char *const objectives[] = {"time", "energy", NULL};
    predict_command *command = context;
    switch (letter) {
    case 'd': return add_word(&command->wanted_devices, value);
    case 'o': return parse_choice(value, "--objective", objectives, &command->objective);
    case 'm': return command->measures = true;
    default: return apply_selection_option(&command->selection, letter, value, spelling);
    }
}

/* ---- One device ---- */

static void print_cost(gpucore_cost cost) {
    printf(" %9s %9s %7s", with_unit(cost.seconds, "s").text, with_unit(cost.joules, "J").text,
           with_unit(cost.watts, "W").text);
}

static void add_cost(gpucore_cost *total, gpucore_cost part) {
    total->seconds += part.seconds;
    total->joules += part.joules;
    total->watts = total->seconds > 0 ? total->joules / total->seconds : 0;
}

static bool forecast_layer(workload *work, forecast *made) {
    gpucore_queue *queue = our_queue();
    return succeeded(gpucore_predict(queue, queue_workload, work, &made->run)) &&
           succeeded(
               gpucore_predict_transfers(queue, operand_bytes(work->problem, FIRST_INPUT), 0, &made->write_input)) &&
           succeeded(gpucore_predict_transfers(queue, 0, operand_bytes(work->problem, OUTPUT), &made->read_output));
}

typedef struct error_list {
    double *items;
    size_t count;
} error_list;

static void note_error(error_list *errors, double predicted, double measured) {
    if (predicted == 0 || measured == 0) return;
    errors->items = resize(errors->items, errors->count + 1, sizeof(double));
    errors->items[errors->count++] = fabs(predicted / measured - 1);
}

static void print_error(const char *of_what, error_list *errors) {
    if (errors->count > 0) printf("median error in %s: %.1f%%\n", of_what, 100 * median(errors->items, errors->count));
    free(errors->items);
}

static void forecast_layers(const predict_command *command, machine *machine, const gpucore_device_info *info,
                            forecast *row) {
    gpucore_cost total = {0}, measured;
    error_list time_errors = {0}, energy_errors = {0};
    printf("%-42s %9s %9s %7s%s\n", "predicted", "time", "energy", "power", command->measures ? "   measured" : "");
    for (size_t i = 0; i < command->layers.count; i++) {
        workload work = {.problem = &command->layers.items[i]};
        row[i] = (forecast){0};
        row[i].can_run = prepare_workload(machine, info, command->measures, &work) && forecast_layer(&work, &row[i]);
        printf("%-37s %-4s", problem_label(work.problem).text, precision_name(work.problem));
        if (!row[i].can_run) {
            printf(" skipped: %s\n", last_failure());
            continue;
        }
        print_cost(row[i].run);
        add_cost(&total, row[i].run);
        if (command->measures &&
            gpucore_measure(our_queue(), queue_workload, &work, &(gpucore_measure_options){.meter_seconds = 0.2},
                            &measured) == GPUCORE_OK) {
            print_cost(measured);
            note_error(&time_errors, row[i].run.seconds, measured.seconds);
            note_error(&energy_errors, row[i].run.joules, measured.joules);
        }
        printf("\n");
    }
    printf("%-42s", "all");
    print_cost(total);
    printf("\n");
    print_error("time", &time_errors);
    print_error("energy", &energy_errors);
}

static bool forecast_device(predict_command *command, const char *which) {
    gpucore_device *device;
    if (!succeeded(gpucore_device_open(&(gpucore_device_options){.which = which}, &device))) return false;
    const gpucore_device_info *info = gpucore_device_describe(device);
    machine *machine = open_our_machine(device);
    if (machine) {
        size_t position = command->device_count++;
        command->device_names = resize(command->device_names, command->device_count, sizeof(label));
        command->forecasts =
            resize(command->forecasts, command->device_count * command->layers.count, sizeof(forecast));
        snprintf(command->device_names[position].text, sizeof(label), "%s:#%d %s", info->backend, info->index,
                 info->name);
        printf("%s\n", command->device_names[position].text);
        gpucore_meter_reading reading;
        if (gpucore_meter_read(device, &reading) != GPUCORE_OK) printf("%s\n", gpucore_last_error());
        fflush(stdout); /* calibrating takes a while */
        forecast_layers(command, machine, info, &command->forecasts[position * command->layers.count]);
        printf("\n");
    }
    gpucore_device_close(device);
    return machine != NULL;
}

static bool forecast_devices(predict_command *command) {
    for (size_t i = 0; i < command->wanted_devices.count; i++)
        if (!forecast_device(command, command->wanted_devices.items[i])) return false;
    if (command->wanted_devices.count > 0) return true;

    gpucore_device_list *list;
    if (!succeeded(gpucore_device_list_create(NULL, &list))) return false;
    for (size_t i = 0; i < gpucore_device_list_count(list); i++) {
        const gpucore_device_info *info = gpucore_device_list_get(list, i);
        label which;
        snprintf(which.text, sizeof which.text, "%s:#%d", info->backend, info->index);
        if (!forecast_device(command, which.text))
            printf("%s %s\nskipped: %s\n\n", which.text, info->name, last_failure());
    }
    gpucore_device_list_destroy(list);
    return command->device_count > 0 || failure("there is no usable device; `gpucore devices` says why");
}

/* ---- The network ---- */

static const forecast *forecast_at(const predict_command *command, size_t device, size_t layer) {
    return &command->forecasts[device * command->layers.count + layer];
}

static prices prices_of(const forecast *forecast, bool by_energy) {
    if (!forecast->can_run || (by_energy && forecast->run.joules == 0)) return (prices){HUGE_VAL, 0, 0};
    if (by_energy) return (prices){forecast->run.joules, forecast->write_input.joules, forecast->read_output.joules};
    return (prices){forecast->run.seconds, forecast->write_input.seconds, forecast->read_output.seconds};
}

static void print_placement(const predict_command *command, const size_t *chosen) {
    size_t count = command->layers.count;
    gpucore_cost total = {0};
    bool all_have_energy = true;
    printf("%-42s %9s %9s  %s\n", command->objective ? "for the least energy" : "for the least time", "time",
           "transfers", "device");
    for (size_t i = 0; i < count; i++) {
        const forecast *here = forecast_at(command, chosen[i], i);
        gpucore_cost transfers = {0};
        if (i == 0 || chosen[i - 1] != chosen[i]) add_cost(&transfers, here->write_input);
        if (i == count - 1 || chosen[i + 1] != chosen[i]) add_cost(&transfers, here->read_output);
        printf("%-42s %9s %9s  %s\n", problem_label(&command->layers.items[i]).text,
               with_unit(here->run.seconds, "s").text, with_unit(transfers.seconds, "s").text,
               command->device_names[chosen[i]].text);
        add_cost(&total, here->run);
        add_cost(&total, transfers);
        all_have_energy &= here->run.joules > 0;
    }
    printf("predicted in all, with transfers: %s, %s\n", with_unit(total.seconds, "s").text,
           all_have_energy ? with_unit(total.joules, "J").text : "energy unavailable");
}

static bool place_network(const predict_command *command) {
    size_t layers = command->layers.count, devices = command->device_count;
    prices *table = resize(NULL, layers * devices, sizeof *table);
    size_t *chosen = resize(NULL, layers, sizeof *chosen);
    for (size_t i = 0; i < layers * devices; i++)
        table[i] = prices_of(forecast_at(command, i % devices, i / devices), command->objective);
    bool is_possible = isfinite(place_layers(table, layers, devices, chosen));
    if (is_possible) print_placement(command, chosen);
    free(table);
    free(chosen);
    return is_possible || failure("some case runs on no device%s", command->objective ? " that has a meter" : "");
}

int run_predict(int argc, char **argv) {
    static const struct option known[] = {SELECTION_OPTIONS,
                                          {"device", required_argument, NULL, 'd'},
                                          {"objective", required_argument, NULL, 'o'},
                                          {"measure", no_argument, NULL, 'm'},
                                          {NULL, 0, NULL, 0}};
    predict_command command = {0};
    int exit_status = EXIT_SUCCESS;
    if (!parse_command(argc, argv, known, &command.selection, apply_option, &command) ||
        !select_problems(&command.selection, false, &command.layers))
        exit_status = complain(EXIT_USAGE);
    else if (!forecast_devices(&command) || !place_network(&command))
        exit_status = complain(EXIT_FAILURE);
    free(command.forecasts);
    free(command.device_names);
    free(command.layers.items);
    free(command.wanted_devices.items);
    free_selection(&command.selection);
    return exit_status;
}
