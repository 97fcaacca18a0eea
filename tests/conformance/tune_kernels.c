/* Tuning a user's kernel. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fixture.h"
#include "scratch_folder.h"

enum { COUNT = 256 };
enum { SOUND, WRONG, UNBUILDABLE, UNLAUNCHABLE, FORBIDDEN };

/* WORK only costs time. FAULT picks what goes wrong; the wrong answer is also the quickest. */
static const char source[] =
    "#if FAULT == 2\n#error this one does not build\n#endif\n"
    "__global__ void count(unsigned *out, unsigned zero) {\n"
    "    unsigned noise = threadIdx.x;\n"
    "    for (int i = 0; i < (FAULT == 1 ? 0 : WORK); i++) noise = noise * noise + zero + i;\n"
    "    out[threadIdx.x + blockIdx.x * 32] = threadIdx.x + (noise & zero) + (FAULT == 1) + OFFSET;\n"
    "}\n";
static const gpucore_tunable_parameter parameters[] = {
    {"WORK", (const int[]){20000, 100}, 2},
    {"FAULT", (const int[]){SOUND, WRONG, UNBUILDABLE, UNLAUNCHABLE, FORBIDDEN}, 5}};

typedef struct setting {
    gpucore_device *device;
    gpucore_queue *queue;
    gpucore_buffer *out;
    gpucore_tunable tunable;
    char path[512], warning[1024];
    int checks;
} setting;

static int allows(void *context, const int *values) {
    (void)context;
    return values[1] != FORBIDDEN && (values[1] == SOUND || values[0] == 100);
}

static gpucore_status launch(void *context, gpucore_queue *on, gpucore_kernel *kernel, const int *values) {
    gpucore_grid grid = gpucore_grid_for(COUNT, values[1] == UNLAUNCHABLE ? 1 << 20 : 32);
    gpucore_arg args[] = {gpucore_arg_buffer(((setting *)context)->out, 0), gpucore_arg_uint(0)};
    return gpucore_launch(on, kernel, &grid, args, 2);
}

static int check(void *context, gpucore_queue *on, gpucore_kernel *kernel, const int *values) {
    setting *own = context;
    uint32_t out[COUNT];
    own->checks++;
    if (gpucore_fill(on, own->out, 0, sizeof out, "\0", 1) || launch(own, on, kernel, values) ||
        gpucore_read(on, own->out, 0, out, sizeof out))
        return 0;
    return out[COUNT - 1] == 31 + 7;
}

static void keep_warning(void *context, gpucore_log_level level, const char *message) {
    if (level == GPUCORE_LOG_WARNING)
        snprintf(((setting *)context)->warning, sizeof((setting *)context)->warning, "%s", message);
}

static void open_in(const char *folder, setting *own) {
    static const char *const defines[] = {"OFFSET=7", NULL};
    static const gpucore_kernel_options options = {.defines = defines};
    *own = (setting){.tunable = {own, NULL, source, "count", &options, "a\tlabel\nwith breaks", parameters, 2, allows,
                                 launch, check}};
    snprintf(own->path, sizeof own->path, "%s/below/tuning.txt", folder);
    assert_ok(gpucore_device_open(
        &(gpucore_device_options){.tuning_file = own->path, .log = keep_warning, .log_context = own}, &own->device));
    assert_ok(gpucore_queue_create(own->device, &own->queue));
    assert_ok(gpucore_buffer_create(own->device, COUNT * sizeof(uint32_t), &own->out));
}

static int tuned_work(setting *own) {
    int values[2];
    gpucore_kernel *kernel;
    assert_ok(gpucore_kernel_create_tuned(own->device, &own->tunable, values, &kernel));
    assert_true(check(own, own->queue, kernel, values));
    return values[0];
}

static const gpucore_trial *trial_of(const gpucore_study *study, const char *config) {
    for (size_t i = 0; i < study->trial_count; i++)
        if (strcmp(study->trials[i]->config, config) == 0) return study->trials[i];
    fail_msg("no trial is %s", config);
    return study->trials[0];
}

static void faulty_configs_are_skipped_and_the_best_is_kept(void **state) {
    setting own;
    gpucore_tuning *tuning;
    open_in(*state, &own);
    assert_int_equal(tuned_work(&own), 20000);
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.budget_seconds = 1e6}, &tuning));
    gpucore_device_close(own.device);

    const gpucore_study *study = gpucore_tuning_study(tuning, 0);
    assert_null(gpucore_tuning_study(tuning, 1));
    assert_int_equal(study->config_count, 5);
    assert_int_equal(study->trial_count, 5);
    assert_string_equal(study->trials[0]->config, "WORK=20000 FAULT=0");
    assert_true(study->trials[0]->is_finalist);
    assert_int_equal(trial_of(study, "WORK=100 FAULT=1")->outcome, GPUCORE_TRIAL_WRONG);
    assert_int_equal(trial_of(study, "WORK=100 FAULT=2")->outcome, GPUCORE_TRIAL_NOT_BUILT);
    assert_int_equal(trial_of(study, "WORK=100 FAULT=3")->outcome, GPUCORE_TRIAL_NOT_LAUNCHED);
    const char *picked = gpucore_study_pick(study, GPUCORE_POLICY_FASTEST, 0)->config;
    assert_non_null(strstr(picked, "FAULT=0"));

    open_in(*state, &own);
    assert_int_equal(tuned_work(&own), strtol(picked + strlen("WORK="), NULL, 10));
    own.tunable.problem = "another";
    assert_int_equal(tuned_work(&own), 20000);
    gpucore_device_close(own.device);
    gpucore_tuning_destroy(tuning);
}

static void a_default_that_failed_its_check_is_refused(void **state) {
    setting own;
    gpucore_kernel *kernel;
    open_in(*state, &own);
    own.tunable.parameters =
        (const gpucore_tunable_parameter[]){{"WORK", (const int[]){100}, 1}, {"FAULT", (const int[]){WRONG, SOUND}, 2}};
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.max_trials = 1}, NULL));
    assert_refused(gpucore_kernel_create_tuned(own.device, &own.tunable, (int[2]){0}, &kernel),
                   GPUCORE_ERROR_UNSUPPORTED, "failed its check with WORK=100 FAULT=1");
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.budget_seconds = 1e6}, NULL));
    assert_int_equal(tuned_work(&own), 100);
    gpucore_device_close(own.device);
}

static void a_failed_assert_spoils_only_its_own_trial(void **state) {
    setting own;
    gpucore_tuning *tuning;
    open_in(*state, &own);
    own.tunable.source = "__global__ void count(unsigned *out, unsigned zero) {\n"
                         "    assert(FAULT != 1 || zero);\n"
                         "    out[threadIdx.x + blockIdx.x * 32] = threadIdx.x + OFFSET;\n"
                         "}\n";
    own.tunable.parameters =
        (const gpucore_tunable_parameter[]){{"WORK", (const int[]){100}, 1}, {"FAULT", (const int[]){WRONG, SOUND}, 2}};
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.budget_seconds = 1e6}, &tuning));
    const gpucore_study *study = gpucore_tuning_study(tuning, 0);
    assert_int_equal(study->trials[0]->outcome, GPUCORE_TRIAL_NOT_LAUNCHED);
    assert_string_equal(gpucore_study_pick(study, GPUCORE_POLICY_FASTEST, 0)->config, "WORK=100 FAULT=0");
    assert_null(gpucore_study_pick(study, (gpucore_policy)7, 0));
    gpucore_tuning_destroy(tuning);
    assert_null(gpucore_tuning_study(tuning, 0)); /* a stale handle counts as NULL */
    gpucore_tuning_destroy(tuning);
    gpucore_device_close(own.device);
}

typedef struct snapshot {
    const char *path;
    char text[4096];
    int reports;
} snapshot;

/* The file as a crash after the third trial would have left it. */
static void take_snapshot(void *context, double share_done) {
    snapshot *taken = context;
    assert_true(share_done > 0 && share_done <= 1);
    if (++taken->reports != 3) return;
    FILE *file = fopen(taken->path, "rb");
    assert_non_null(file);
    assert_true(fread(taken->text, 1, sizeof taken->text - 1, file) > 0);
    fclose(file);
}

static void overwrite(const char *path, const char *text) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void a_tuning_lapses_when_a_header_in_a_folder_changes(void **state) {
    setting own;
    char header[512];
    open_in(*state, &own);
    snprintf(header, sizeof header, "%s/count.h", (const char *)*state);
    overwrite(header, source);
    own.tunable.source = "#include \"count.h\"\n";
    own.tunable.kernel_options = &(gpucore_kernel_options){.defines = own.tunable.kernel_options->defines,
                                                           .include_folders = (const char *[]){*state, NULL}};
    own.tunable.parameters =
        (const gpucore_tunable_parameter[]){{"WORK", (const int[]){100}, 1}, {"FAULT", (const int[]){WRONG, SOUND}, 2}};
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.budget_seconds = 1e6}, NULL));
    assert_int_equal(tuned_work(&own), 100);

    int values[2];
    gpucore_kernel *kernel;
    overwrite(header, "__global__ void count(unsigned *out, unsigned zero) { *out = zero; }");
    assert_ok(gpucore_kernel_create_tuned(own.device, &own.tunable, values, &kernel));
    assert_int_equal(values[1], WRONG);
    gpucore_device_close(own.device);
}

static void an_interrupted_search_resumes(void **state) {
    setting own;
    gpucore_tuning *tuning;
    open_in(*state, &own);
    snapshot taken = {.path = own.path};
    gpucore_tune_options options = {.search = GPUCORE_SEARCH_EXHAUSTIVE,
                                    .budget_seconds = 1e6,
                                    .max_trials = 3,
                                    .progress = take_snapshot,
                                    .progress_context = &taken};
    assert_ok(gpucore_tune(own.queue, &own.tunable, &options, NULL));
    gpucore_device_close(own.device);

    overwrite(own.path, taken.text);
    open_in(*state, &own);
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.budget_seconds = 1e6, .max_trials = 2},
                           &tuning));
    assert_int_equal(gpucore_tuning_study(tuning, 0)->trial_count, 5);
    assert_int_equal(trial_of(gpucore_tuning_study(tuning, 0), "WORK=100 FAULT=1")->outcome, GPUCORE_TRIAL_WRONG);
    assert_int_equal(own.checks, 3); /* the two finalists, and the one new trial that builds */
    gpucore_tuning_destroy(tuning);
    gpucore_device_close(own.device);
}

static void a_pipe_or_a_device_is_never_replaced(void **state) {
    setting own;
    struct stat status;
    char folder[512], path[600];
    snprintf(folder, sizeof folder, "%s/below", (const char *)*state);
    snprintf(path, sizeof path, "%s/tuning.txt", folder);
    assert_true(mkdir(folder, 0700) == 0 && mkfifo(path, 0600) == 0);
    open_in(*state, &own);
    assert_ok(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.max_trials = 1}, NULL));
    gpucore_device_close(own.device);
    assert_true(stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

static void a_newer_file_is_left_alone(void **state) {
    const char *newer = "gpucore tuning 2\nsomething else\n";
    setting own;
    open_in(*state, &own);
    assert_ok(gpucore_queue_tune_online(own.queue, NULL)); /* creates the file */
    gpucore_device_close(own.device);
    overwrite(own.path, newer);

    open_in(*state, &own);
    assert_int_equal(tuned_work(&own), 20000);
    assert_non_null(strstr(own.warning, "from a newer gpucore"));
    assert_refused(gpucore_tune(own.queue, &own.tunable, NULL, NULL), GPUCORE_ERROR_IO, "from a newer gpucore");
    gpucore_device_close(own.device);
    snapshot taken = {.path = own.path, .reports = 2};
    take_snapshot(&taken, 1);
    assert_string_equal(taken.text, newer);
}

/* With a meter, a cost is whole and consistent. Without one, nothing stands in for it. */
static void energy_is_measured_or_unavailable(void **state) {
    setting own;
    gpucore_tuning *tuning;
    gpucore_meter_reading reading;
    open_in(*state, &own);
    gpucore_status status = gpucore_meter_read(own.device, &reading);
    print_message("%s\n", status == GPUCORE_OK ? reading.meter : gpucore_last_error());
    assert_ok(gpucore_tune(own.queue, &own.tunable,
                           &(gpucore_tune_options){.objective = GPUCORE_OBJECTIVE_ENERGY, .max_trials = 1}, &tuning));
    const gpucore_study *study = gpucore_tuning_study(tuning, 0);
    gpucore_cost cost = gpucore_study_pick(study, GPUCORE_POLICY_AS_TUNED, 0)->cost;
    assert_true(cost.seconds > 0);
    if (status == GPUCORE_OK) {
        assert_int_equal(study->objective, GPUCORE_OBJECTIVE_ENERGY);
        assert_true(cost.watts > 0.1 && cost.watts < 5000);
        assert_float_equal(cost.joules / cost.seconds, cost.watts, 1e-3);
    } else {
        assert_int_equal(status, GPUCORE_ERROR_UNSUPPORTED);
        assert_int_equal(study->objective, GPUCORE_OBJECTIVE_TIME);
        assert_true(cost.joules == 0 && cost.watts == 0);
        assert_non_null(strstr(own.warning, "energy is unavailable"));
    }
    gpucore_tuning_destroy(tuning);
    gpucore_device_close(own.device);
}

static void mistakes_are_named(void **state) {
    setting own;
    open_in(*state, &own);
    gpucore_tunable wrong = own.tunable;
    wrong.check = NULL;
    assert_refused(gpucore_tune(own.queue, &wrong, NULL, NULL), GPUCORE_ERROR_INVALID, "`check`");
    wrong = own.tunable;
    wrong.source = "__global__ void count() { nothing(); }";
    assert_refused(gpucore_tune(own.queue, &wrong, NULL, NULL), GPUCORE_ERROR_COMPILE, "nothing");
    const struct {
        gpucore_tunable_parameter second;
        const char *words;
    } cases[] = {{{"A B", (const int[]){0}, 1}, "a name"},
                 {{"WORK", (const int[]){0}, 1}, "two parameters"},
                 {{"FAULT", NULL, 0}, "FAULT needs"},
                 {{"FAULT", (const int[]){0, 0}, 2}, "twice"},
                 {{"FAULT", (const int[]){FORBIDDEN}, 1}, "refuses the default"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        wrong = own.tunable;
        wrong.parameters = (const gpucore_tunable_parameter[]){parameters[0], cases[i].second};
        assert_refused(gpucore_tune(own.queue, &wrong, NULL, NULL), GPUCORE_ERROR_INVALID, cases[i].words);
    }
    assert_refused(gpucore_tune(own.queue, &(gpucore_tunable){0}, NULL, NULL), GPUCORE_ERROR_INVALID, "either");
    assert_refused(gpucore_tune(own.queue, &own.tunable, &(gpucore_tune_options){.budget_seconds = -1}, NULL),
                   GPUCORE_ERROR_INVALID, "budget");
    assert_refused(gpucore_device_use_policy(own.device, GPUCORE_POLICY_POWER_CAP, 0), GPUCORE_ERROR_INVALID,
                   "cap_watts");
    assert_refused(gpucore_queue_tune_online(own.queue, &(gpucore_online_options){.share = 2}), GPUCORE_ERROR_INVALID,
                   "share");
    gpucore_device_close(own.device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_in_folder(faulty_configs_are_skipped_and_the_best_is_kept),
        test_in_folder(a_default_that_failed_its_check_is_refused),
        test_in_folder(a_failed_assert_spoils_only_its_own_trial),
        test_in_folder(a_tuning_lapses_when_a_header_in_a_folder_changes),
        test_in_folder(an_interrupted_search_resumes),
        test_in_folder(a_pipe_or_a_device_is_never_replaced),
        test_in_folder(a_newer_file_is_left_alone),
        test_in_folder(energy_is_measured_or_unavailable),
        test_in_folder(mistakes_are_named),
    };
    return RUN_ON_DEVICE("tuning kernels", tests);
}
