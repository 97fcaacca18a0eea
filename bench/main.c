/* gpucore's benchmark. The same source is linked with each backend: see docs/benchmarks.md. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/options.h"
#include "bench/ours.h"
#include "bench/overhead/overhead.h"
#include "bench/peers/peers.h"
#include "bench/results.h"

enum { EXIT_USAGE = 2, EXIT_NO_DEVICE = 77 };

typedef struct session {
    const options *options;
    gpucore_device *device;
    method method;
    contender_list contenders;
    results *results;
    size_t cases_run;
} session;

static int complain(int exit_status) {
    fprintf(stderr, "gpucore-bench: %s\n", last_failure());
    return exit_status;
}

static void list_cases(const options *options, const source *source) {
    problem_list list = collect_problems(&options->selection, source, false);
    for (size_t i = 0; i < list.count; i++) {
        label name = problem_label(&list.items[i]);
        printf("%s %s\n", name.text, precision_name(&list.items[i]));
    }
    for (size_t i = 0; is_overhead(source) && overhead_name(i); i++)
        if (passes_filters(&options->selection, overhead_name(i))) printf("%s\n", overhead_name(i));
    free(list.items);
}

static void show_progress(size_t done, size_t total, const char *name) {
    if (isatty(STDERR_FILENO)) fprintf(stderr, "[%zu/%zu] %s ...", done + 1, total, name);
}

static void clear_progress(void) {
    if (isatty(STDERR_FILENO)) fputs("\r\033[K", stderr);
}

static void run_problems(session *session, const source *source) {
    bool on_cpu = gpucore_device_describe(session->device)->kind == GPUCORE_DEVICE_CPU;
    problem_list list = collect_problems(&session->options->selection, source, on_cpu);
    measurement *measurements = resize(NULL, session->contenders.count, sizeof *measurements);
    for (size_t i = 0; i < list.count; i++) {
        const problem *problem = &list.items[i];
        label label = problem_label(problem);
        case_name name = {operation_name(problem->operation), label.text, precision_name(problem)};
        show_progress(i, list.count, label.text);
        size_t count = measure(problem, &session->contenders, &session->method, measurements);
        clear_progress();
        record_case(session->results, name, measurements, count);
        session->cases_run += count > 0;
    }
    free(measurements);
    free(list.items);
}

static void run_overheads(session *session) {
    for (size_t i = 0; overhead_name(i); i++) {
        if (!passes_filters(&session->options->selection, overhead_name(i))) continue;
        measurement measurements[OVERHEAD_CONTENDERS];
        size_t count =
            measure_overhead(session->device, i, &session->method, !session->options->no_peers, measurements);
        record_case(session->results, (case_name){"overhead", overhead_name(i), overhead_type(i)}, measurements, count);
        session->cases_run++;
    }
}

static bool wants_peer(const options *options, const char *name) {
    for (size_t i = 0; i < options->peers.count; i++)
        if (strcmp(name, options->peers.items[i]) == 0) return true;
    return options->peers.count == 0;
}

static void add_peers(session *session, machine *our_machine) {
    contender_list peers = {0};
    append_contender(&peers, copy_contender("copy", our_machine));
#ifdef BENCH_CUDART
    add_cuda_peers(gpucore_device_describe(session->device), &peers);
#endif
#ifdef BENCH_CLBLAST
    add_clblast_peer(gpucore_device_describe(session->device), &peers);
#endif
    for (size_t i = 0; i < peers.count; i++)
        if (wants_peer(session->options, peers.items[i].name)) append_contender(&session->contenders, peers.items[i]);
    free(peers.items);
}

/* The file is saved after each suite, so a run that is interrupted keeps those that it finished. */
static int run_sources(session *session) {
    const options *options = session->options;
    for (size_t i = 0; i < options->selection.source_count; i++) {
        const source *source = &options->selection.sources[i];
        begin_suite(session->results, source->name);
        if (is_overhead(source))
            run_overheads(session);
        else
            run_problems(session, source);
        end_suite(session->results);
        if (options->json && session->cases_run && !save_results(session->results, options->json))
            return complain(EXIT_FAILURE);
    }
    if (session->cases_run) return conclude(session->results) ? EXIT_SUCCESS : EXIT_FAILURE;
    failure("no case passes --filter, or none takes a --config; --list prints the cases");
    return complain(EXIT_USAGE);
}

static int run_on_device(const options *options, gpucore_device *device) {
    const gpucore_device_info *info = gpucore_device_describe(device);
    machine *our_machine = open_our_machine(device);
    if (!our_machine) return complain(EXIT_FAILURE);
    session session = {.options = options,
                       .device = device,
                       .method = method_for(info, options->seconds, options->check_only),
                       .results = create_results(info)};
    gpucore_meter_reading reading;
    if (!options->no_energy && !options->check_only) {
        if (gpucore_meter_read(device, &reading) == GPUCORE_OK)
            session.method.metered_queue = our_queue();
        else
            printf("%s\n", gpucore_last_error());
    }
    for (size_t i = 0; i < options->configs.count; i++) {
        append_contender(&session.contenders, our_contender(options->configs.items[i], false));
        if (options->epilogue) append_contender(&session.contenders, our_contender(options->configs.items[i], true));
    }
    if (!options->no_peers) add_peers(&session, our_machine);
    int exit_status = run_sources(&session);
    destroy_results(session.results);
    free(session.contenders.items);
    return exit_status;
}

static int run(const options *options) {
    if (options->json && !can_write(options->json)) return complain(EXIT_USAGE);
    gpucore_device *device;
    gpucore_status status = gpucore_device_open(&(gpucore_device_options){.which = options->device}, &device);
    if (!succeeded(status)) return complain(status == GPUCORE_ERROR_NO_DEVICE ? EXIT_NO_DEVICE : EXIT_FAILURE);
    int exit_status = run_on_device(options, device);
    gpucore_device_close(device);
    return exit_status;
}

int main(int count, char **arguments) {
    options options;
    int exit_status = EXIT_SUCCESS;
    if (!parse_options(count, arguments, &options))
        exit_status = complain(EXIT_USAGE);
    else if (options.help)
        print_usage(arguments[0]);
    else if (options.list)
        for (size_t i = 0; i < options.selection.source_count; i++) list_cases(&options, &options.selection.sources[i]);
    else
        exit_status = run(&options);
    free_options(&options);
    return exit_status;
}
