/* Times one case at a time for against_release.py, and keeps its device open between them.
 *
 * A request is a line of the benchmark's options and, before them, a case's index, all parted by tabs.
 * The answer is a line of the outcome, the seconds, the case's name and its config or message; or `end`, past the last.
 * With --check-only the case runs once, which compiles its kernels. Results are not checked. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/options.h"
#include "bench/ours.h"
#include "bench/overhead/overhead.h"

static void answer(const char *name, const char *type, const measurement *result) {
    bool ok = result->outcome == OUTCOME_OK;
    const char *remark = ok ? result->plan.config : result->message;
    printf("%s\t%g\t%s %s\t%.*s\n", outcome_name(result->outcome), result->seconds, name, type,
           (int)strcspn(remark, "\t\n"), remark);
}

static bool time_overhead(gpucore_device *device, const options *options, size_t index, const method *method) {
    for (size_t i = 0; overhead_name(i); i++) {
        if (!passes_filters(&options->selection, overhead_name(i)) || index-- > 0) continue;
        measurement measurements[OVERHEAD_CONTENDERS];
        measure_overhead(device, i, method, false, measurements);
        answer(overhead_name(i), overhead_type(i), measurements);
        return true;
    }
    return false;
}

static bool time_problem(gpucore_device *device, const options *options, size_t index, const method *method) {
    bool on_cpu = gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU;
    problem_list list = collect_problems(&options->selection, options->selection.sources, on_cpu);
    contender ours = our_contender(options->configs.items[0], options->epilogue);
    measurement result;
    bool exists = index < list.count && measure(&list.items[index], &(contender_list){&ours, 1}, method, &result) > 0;
    if (exists) {
        label name = problem_label(&list.items[index]);
        answer(name.text, precision_name(&list.items[index]), &result);
    }
    free(list.items);
    return exists;
}

static bool serve(gpucore_device *device, char *request) {
    char *words[64] = {NULL};
    int count = 0;
    for (char *word = strtok(request, "\t\n"); word && count + 1 < (int)COUNT_OF(words); word = strtok(NULL, "\t\n"))
        words[count++] = word;
    if (count == 0) return failure("a request is empty");

    options options;
    optind = 0; /* starts getopt afresh */
    bool ok = parse_options(count, words, &options);
    if (ok) {
        size_t index = strtoul(words[0], NULL, 10);
        method method = method_for(gpucore_device_describe(device), options.seconds, false);
        method.check_only = options.check_only; /* but with buffers of the size that timing will take */
        method.is_brief = true;
        if (!(is_overhead(options.selection.sources) ? time_overhead : time_problem)(device, &options, index, &method))
            puts("end");
        ok = succeeded(gpucore_queue_wait(our_queue())) && fflush(stdout) == 0;
    }
    free_options(&options);
    return ok;
}

int main(void) {
    gpucore_device *device = NULL;
    bool ok = succeeded(gpucore_device_open(NULL, &device)) && open_our_machine(device);
    char request[8192];
    while (ok && fgets(request, sizeof request, stdin)) ok = serve(device, request);
    if (!ok) printf("stopped\t%s\n", last_failure());
    gpucore_device_close(device);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
