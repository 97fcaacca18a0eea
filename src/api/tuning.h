/* ---- Time and energy (docs/tuning.md) ---- */

/* A meter either counts energy or shows the power. It covers the whole card or processor, whatever runs there. */
typedef struct gpucore_meter_reading {
    const char *meter; /* "NVML", "hwmon" or "powercap" */
    int counts_energy;
    double joules; /* if so: since the device's first reading */
    double watts;  /* if not */
} gpucore_meter_reading;
/* Fails as unsupported, with the reason, if the device has no meter that this user may read. */
GPUCORE_API gpucore_status gpucore_meter_read(gpucore_device *device, gpucore_meter_reading *reading);

/* Of doing some work once. Joules and watts are 0 where they are unavailable. */
typedef struct gpucore_cost {
    double seconds, joules, watts;
} gpucore_cost;

/* Queues some work. */
typedef gpucore_status (*gpucore_work)(void *context, gpucore_queue *queue);

/* Repeats the work: a few times for its time, then for long enough to read the meter, if there is one. */
typedef struct gpucore_measure_options {
    double meter_seconds; /* 0 means 0.5 */
    int skip_energy;
} gpucore_measure_options;
GPUCORE_API gpucore_status gpucore_measure(gpucore_queue *queue, gpucore_work work, void *context,
                                           const gpucore_measure_options *options, gpucore_cost *cost);

/* What the model expects of the operations that `work` calls. They are checked, but not run; its other calls are.
 * Unless gpucore_calibrate has done so, the first prediction on a device times some probes, which takes some seconds
 * and is kept with the kernel cache. */
GPUCORE_API gpucore_status gpucore_predict(gpucore_queue *queue, gpucore_work work, void *context, gpucore_cost *cost);
/* Likewise, of a gpucore_write and a gpucore_read of these sizes, either of which may be 0. */
GPUCORE_API gpucore_status gpucore_predict_transfers(gpucore_queue *queue, size_t written_bytes, size_t read_bytes,
                                                     gpucore_cost *cost);

/* ---- Calibration (docs/profiles.md) ---- */

typedef struct gpucore_calibrate_options {
    double budget_seconds;                              /* compiling included; 0 means 100 */
    void (*progress)(void *context, double share_done); /* must not call the library */
    void *progress_context;
} gpucore_calibrate_options;

typedef struct gpucore_calibration {
    size_t timing_count;                /* that the profile was fitted to */
    double shipped_error, fitted_error; /* of the model, as a mean share of those timings */
    double speed_up;                    /* of its choices over the shipped profile's, on probes that were held out */
    int is_adopted;                     /* it won on those; if not, the better of the earlier and the shipped stays */
    char profile[4096];                 /* as a file of src/config/profiles has it */
} gpucore_calibration;

/* Fits the profile by which the device's GEMMs and convolutions get their configs, and keeps it in the tuning file.
 * Leave the device otherwise idle. `result` may be NULL. */
GPUCORE_API gpucore_status gpucore_calibrate(gpucore_device *device, const gpucore_calibrate_options *options,
                                             gpucore_calibration *result);

/* ---- Tuning (docs/tuning.md) ---- */

/* The kernel gets each parameter as a macro. Its first value is the default. */
typedef struct gpucore_tunable_parameter {
    const char *name;
    const int *values;
    size_t count;
} gpucore_tunable_parameter;

/* What to tune: the library's operations, or a kernel of your own. `values` has one for each parameter. */
typedef struct gpucore_tunable {
    void *context;

    /* Each GEMM, convolution, reduction, softmax and norm that this calls is tuned, on the tuner's own data. It is
     * called once, and its operations are not run. A `config` in their options narrows the search. */
    gpucore_work operations;

    const char *source, *entry;
    const gpucore_kernel_options *kernel_options;
    const char *problem; /* tells its uses apart in the tuning file, as "1920x1080" would; may be NULL */
    const gpucore_tunable_parameter *parameters;
    size_t parameter_count;
    int (*allows)(void *context, const int *values); /* NULL: any */
    gpucore_status (*launch)(void *context, gpucore_queue *queue, gpucore_kernel *kernel, const int *values);
    /* Prepares the data, launches, and says whether the output is right. */
    int (*check)(void *context, gpucore_queue *queue, gpucore_kernel *kernel, const int *values);
} gpucore_tunable;

/* With no meter, tuning is by time whatever the objective. */
typedef enum gpucore_objective {
    GPUCORE_OBJECTIVE_TIME = 0,
    GPUCORE_OBJECTIVE_ENERGY, /* time with energy */
    GPUCORE_OBJECTIVE_POWER   /* time with power */
} gpucore_objective;
typedef enum gpucore_search {
    GPUCORE_SEARCH_NSGA2 = 0,
    GPUCORE_SEARCH_RANDOM,
    GPUCORE_SEARCH_EXHAUSTIVE
} gpucore_search;

typedef struct gpucore_tune_options {
    gpucore_objective objective;
    gpucore_search search;
    double budget_seconds; /* for all the problems together; 0 means 30 */
    size_t max_trials;     /* new ones, for each problem; 0: as many as the budget allows */
    uint64_t seed;
    double meter_seconds; /* for one trial; 0 means 0.2. A finalist gets at least 0.5 */
    void (*progress)(void *context, double share_done);
    void *progress_context;
} gpucore_tune_options;

/* Searches, and saves each result in the tuning file as it comes. A search that was cut short resumes from there.
 * Later operations on the device use what it found, for those sizes and the sizes near them. `tuning` may be NULL. */
typedef struct gpucore_tuning gpucore_tuning;
GPUCORE_API gpucore_status gpucore_tune(gpucore_queue *queue, const gpucore_tunable *tunable,
                                        const gpucore_tune_options *options, gpucore_tuning **tuning);
GPUCORE_API void gpucore_tuning_destroy(gpucore_tuning *tuning);

typedef enum gpucore_trial_outcome {
    GPUCORE_TRIAL_MEASURED = 1,
    GPUCORE_TRIAL_NOT_BUILT,
    GPUCORE_TRIAL_NOT_LAUNCHED,
    GPUCORE_TRIAL_WRONG
} gpucore_trial_outcome;

/* The tuning owns these, and the library may add fields at their ends. */
typedef struct gpucore_trial {
    const char *config; /* as in gpucore_plan, or "NAME=VALUE ..." */
    gpucore_trial_outcome outcome;
    gpucore_cost cost;
    int is_finalist; /* it was measured again, in turns with the default */
    int is_on_front; /* no finalist is better in one objective and as good in the other */
} gpucore_trial;
typedef struct gpucore_study {
    const char *problem;
    gpucore_objective objective; /* that it could pursue */
    size_t config_count, trial_count;
    const gpucore_trial *const *trials; /* the default, then the others in the order of the search */
} gpucore_study;
/* There is a study for each distinct problem, the GEMMs and convolutions first. NULL past the last one. */
GPUCORE_API const gpucore_study *gpucore_tuning_study(const gpucore_tuning *tuning, size_t position);

/* Which config to take from a front. On one without energy, each takes the fastest. */
typedef enum gpucore_policy {
    GPUCORE_POLICY_AS_TUNED = 0, /* the least energy if the problem was tuned only for that, else the fastest */
    GPUCORE_POLICY_FASTEST,
    GPUCORE_POLICY_LEAST_ENERGY,
    GPUCORE_POLICY_LEAST_ENERGY_DELAY, /* energy times time */
    GPUCORE_POLICY_POWER_CAP           /* the fastest within `cap_watts`; failing that, the least power */
} gpucore_policy;
/* NULL if no trial was measured, or if the policy is not one, or its cap is negative or NaN. */
GPUCORE_API const gpucore_trial *gpucore_study_pick(const gpucore_study *study, gpucore_policy policy,
                                                    double cap_watts);
/* For the device's later operations and tuned kernels, among the configs that tuning measured. It never touches the
 * hardware's clocks or power limit. */
GPUCORE_API gpucore_status gpucore_device_use_policy(gpucore_device *device, gpucore_policy policy, double cap_watts);

/* Makes your kernel with the values that the policy picks from the tuning file, or else with its defaults.
 * It refuses values that failed their check when they were tuned. */
GPUCORE_API gpucore_status gpucore_kernel_create_tuned(gpucore_device *device, const gpucore_tunable *tunable,
                                                       int *values, gpucore_kernel **kernel);

/* From now on, the queue's GEMMs and convolutions are tuned a little at a time, on the tuner's own data, during its
 * calls. A problem's results may change in their last bits when its tuning ends. */
typedef struct gpucore_online_options {
    gpucore_objective objective;
    double share;      /* of the time that passes, for which tuning may hold up the calls; 0 means 0.05 */
    size_t max_trials; /* for each problem; 0 means 32 */
} gpucore_online_options;
GPUCORE_API gpucore_status gpucore_queue_tune_online(gpucore_queue *queue, const gpucore_online_options *options);
GPUCORE_API void gpucore_queue_stop_tuning(gpucore_queue *queue);
