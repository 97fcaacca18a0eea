/* Tuning one problem, in steps: gpucore_tune takes them one after another, and online tuning now and then. */
#ifndef GPUCORE_TUNE_STUDY_H
#define GPUCORE_TUNE_STUDY_H

#include "src/base/lock.h"
#include "src/ops/call_choice.h"
#include "src/ops/product.h"
#include "src/tune/explorer.h"

/* ---- What is tuned: a product (rig.c), another operation (call_rig.c), or a user's kernel (user_kernel.c) ---- */

/* It starts each one's own state. `kernel` is what `build` gave, if anything. */
typedef struct gpucore_subject {
    gpucore_tuning_key key;
    gpucore_points points;
    void (*spell)(const struct gpucore_subject *subject, const int *values, gpucore_config_text *config);
    /* From any thread. */
    gpucore_status (*build)(struct gpucore_subject *subject, const int *values, gpucore_kernel **kernel);
    gpucore_status (*check)(struct gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                            const int *values, int *is_right);
    gpucore_status (*launch)(struct gpucore_subject *subject, gpucore_queue *queue, gpucore_kernel *kernel,
                             const int *values);
    void (*destroy)(struct gpucore_subject *subject);
} gpucore_subject;

GPUCORE_INTERNAL gpucore_status gpucore_rig_create(gpucore_queue *queue, const gpucore_planned_product *planned,
                                                   gpucore_subject **subject);
GPUCORE_INTERNAL gpucore_status gpucore_call_rig_create(gpucore_queue *queue, const gpucore_op_call *call,
                                                        gpucore_subject **subject);
GPUCORE_INTERNAL gpucore_status gpucore_user_subject_create(gpucore_device *device, const gpucore_tunable *tunable,
                                                            gpucore_subject **subject);

/* How many sets of tensors, of these bytes in all, must take turns. */
GPUCORE_INTERNAL size_t gpucore_sets_to_outrun_cache(const gpucore_device *device, size_t bytes);
/* Fills with seeded noise from -2 to 2. A tensor with a format stands for quantised blocks. */
GPUCORE_INTERNAL gpucore_status gpucore_scramble(gpucore_queue *queue, const gpucore_product_tensor *tensor,
                                                 size_t bytes, int is_whole, int seed);

/* ---- The study (study.c) ---- */

enum { GPUCORE_MOST_FINAL_ROUNDS = 5 };

typedef struct gpucore_attempt {
    gpucore_trial trial; /* first, as the study's list points to it. It has no outcome until it is tried */
    size_t point;
    gpucore_kernel *kernel;
    int is_built, is_checked; /* in this run; one that was resumed is neither */
    gpucore_status status;    /* of its build, and then of its last run */
    int was_on_front;
    size_t rounds; /* as a finalist */
    double seconds[GPUCORE_MOST_FINAL_ROUNDS], joules[GPUCORE_MOST_FINAL_ROUNDS];
} gpucore_attempt;

typedef struct gpucore_inquiry {
    gpucore_study study;
    gpucore_queue *queue;
    gpucore_subject *subject; /* NULL once it is dismissed */
    gpucore_tunings *tunings;
    gpucore_measure_options measuring;
    double measuring_seconds; /* that one measurement has taken lately */
    gpucore_explorer explorer;
    gpucore_trial **trials;
    gpucore_arena arena;
} gpucore_inquiry;

static inline gpucore_attempt *gpucore_attempt_at(const gpucore_inquiry *inquiry, size_t position) {
    return (gpucore_attempt *)inquiry->trials[position];
}

/* The one that the device can pursue. */
GPUCORE_INTERNAL gpucore_objective gpucore_objective_within_reach(gpucore_device *device, gpucore_objective objective);
/* Checks the objective, and that the tuning file can be kept. */
GPUCORE_INTERNAL gpucore_status gpucore_tuning_check(gpucore_queue *queue, gpucore_objective objective);

/* Takes the subject over, whether it fails or not, and resumes from the tuning file. */
GPUCORE_INTERNAL gpucore_status gpucore_inquiry_create(gpucore_queue *queue, gpucore_subject *subject,
                                                       const gpucore_tune_options *options, gpucore_inquiry **inquiry);
/* Frees all that it has on the device, and keeps its results. */
GPUCORE_INTERNAL void gpucore_inquiry_dismiss(gpucore_inquiry *inquiry);
GPUCORE_INTERNAL void gpucore_inquiry_destroy(gpucore_inquiry *inquiry);

GPUCORE_INTERNAL int gpucore_inquiry_is_exhausted(const gpucore_inquiry *inquiry);
/* NULL when memory runs out. The attempt must then be built and tried. */
GPUCORE_INTERNAL gpucore_attempt *gpucore_inquiry_propose(gpucore_inquiry *inquiry);
/* From any thread. */
GPUCORE_INTERNAL void gpucore_inquiry_build(gpucore_inquiry *inquiry, gpucore_attempt *attempt);
/* Checks, measures and saves it. A config that fails is no failure of these, unless it takes the device with it, or is
 * the default and lacks memory. */
GPUCORE_INTERNAL gpucore_status gpucore_inquiry_try(gpucore_inquiry *inquiry, gpucore_attempt *attempt);

/* Marks the finalists, as the trials now stand, and returns their number. */
GPUCORE_INTERNAL size_t gpucore_inquiry_nominate(gpucore_inquiry *inquiry);
GPUCORE_INTERNAL double gpucore_inquiry_retry_seconds(const gpucore_inquiry *inquiry);
/* Measures a finalist, which is built, once more. */
GPUCORE_INTERNAL gpucore_status gpucore_inquiry_retry(gpucore_inquiry *inquiry, gpucore_attempt *attempt);
/* Finds the finalists' front, and saves it. */
GPUCORE_INTERNAL gpucore_status gpucore_inquiry_conclude(gpucore_inquiry *inquiry);

/* ---- tuning.c ---- */

struct gpucore_tuning {
    gpucore_inquiry **inquiries;
    size_t count;
    int is_destroyed;
    gpucore_lock lock;
    int holders; /* the user and the device, at first */
    gpucore_tuning *next;
};

/* An empty one, or NULL when memory runs out. */
GPUCORE_INTERNAL gpucore_tuning *gpucore_tuning_create(gpucore_device *device);

#endif
