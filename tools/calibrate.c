/* `gpucore calibrate`. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/commands.h"
#include "tools/workload.h"

typedef struct calibrate_command {
    gpucore_device_options device;
    gpucore_calibrate_options calibrating;
    bool prints_profile;
} calibrate_command;

static int complain(int exit_status) {
    fprintf(stderr, "gpucore calibrate: %s\n", last_failure());
    return exit_status;
}

static bool apply_option(void *context, int letter, const char *value, const char *spelling) {
    calibrate_command *command = context;
    switch (letter) {
    case 'b': return parse_number(value, "--budget", 1, 1e7, &command->calibrating.budget_seconds);
    case 'd': command->device.which = value; return true;
    case 'F': command->device.tuning_file = value; return true;
    case 'p': return command->prints_profile = true;
    case ':': return failure("%s needs a value", spelling);
    default: return failure("there is no option '%s'; --help lists them", spelling);
    }
}

static void print_warning(void *context, gpucore_log_level level, const char *message) {
    (void)context;
    if (level == GPUCORE_LOG_WARNING) fprintf(stderr, "gpucore calibrate: %s\n", message);
}

static int calibrate_on(calibrate_command *command, gpucore_device *device) {
    const gpucore_device_info *info = gpucore_device_describe(device);
    FILE *report = command->prints_profile ? stderr : stdout;
    fprintf(report, "Calibrating %s: %s (%s)\n", info->backend, info->name, info->driver);
    fflush(report);
    if (isatty(STDERR_FILENO)) command->calibrating.progress = draw_progress;
    gpucore_calibration result;
    double start = host_seconds();
    bool has_succeeded = succeeded(gpucore_calibrate(device, &command->calibrating, &result));
    if (command->calibrating.progress) erase_progress();
    if (!has_succeeded) return complain(EXIT_FAILURE);

    fprintf(report, "%zu timings in %.0f s. The model's mean error went from %.1f%% to %.1f%%.\n", result.timing_count,
            host_seconds() - start, 100 * result.shipped_error, 100 * result.fitted_error);
    fprintf(report, "On held-out probes, its choices are %.3f times as fast as the shipped profile's.\n",
            result.speed_up);
    fputs(result.is_adopted ? "The fitted profile is adopted.\n"
                            : "The fitted profile is not adopted, as it wasn't clearly the best.\n",
          report);
    if (command->prints_profile) fputs(result.profile, stdout);
    return EXIT_SUCCESS;
}

int run_calibrate(int argc, char **argv) {
    static const struct option known[] = {{"budget", required_argument, NULL, 'b'},
                                          {"device", required_argument, NULL, 'd'},
                                          {"file", required_argument, NULL, 'F'},
                                          {"print", no_argument, NULL, 'p'},
                                          {NULL, 0, NULL, 0}};
    calibrate_command command = {.device.log = getenv("GPUCORE_LOG") ? NULL : print_warning};
    gpucore_device *device;
    if (!read_options(argc, argv, "+:", known, apply_option, &command) || !has_tuning_file(command.device.tuning_file))
        return complain(EXIT_USAGE);
    if (!succeeded(gpucore_device_open(&command.device, &device))) return complain(EXIT_FAILURE);
    int exit_status = calibrate_on(&command, device);
    gpucore_device_close(device);
    return exit_status;
}
