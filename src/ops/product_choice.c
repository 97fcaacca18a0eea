/* A product's config: from the tuning file, for its size or one near it, or else from the model. */
#include "src/ops/product.h"

#include <string.h>

#include "src/config/tunings.h"
#include "src/ops/proof.h"

GPUCORE_INTERNAL gpucore_status gpucore_device_chooser(gpucore_device *device, gpucore_chooser *chooser) {
    gpucore_tunings *tunings = gpucore_tunings_of(device);
    memset(chooser, 0, sizeof *chooser);
    chooser->hardware = gpucore_hardware_of(device);
    if (!tunings) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_tunings_give_profiles(tunings, chooser);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_choose_sound_config(gpucore_queue *queue, gpucore_chooser *chooser,
                                                            const gpucore_product_class *problem,
                                                            const gpucore_config *request, gpucore_config *config) {
    for (;;) {
        int is_sound = 0;
        GPUCORE_TRY(gpucore_chooser_pick(chooser, problem, request, config));
        GPUCORE_TRY(gpucore_self_check(queue, config, problem->operands[GPUCORE_A].type, &is_sound));
        if (is_sound && request->engine == GPUCORE_UNSET)
            GPUCORE_TRY(gpucore_engine_pays(queue, config, problem->operands[GPUCORE_A].type, &is_sound));
        if (is_sound) return GPUCORE_OK;
        chooser->exclusions.features |= 1u << gpucore_config_feature(config);
    }
}

/* ---- From the tuning file ---- */

/* The model's time for the request, over that for its own choice. 0 if either doesn't fit. */
static double gpucore_modelled_slowdown(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                        const gpucore_config *request) {
    gpucore_config open_request, requested, chosen;
    if (gpucore_config_parse(NULL, &open_request) != GPUCORE_OK ||
        gpucore_chooser_pick(chooser, problem, request, &requested) != GPUCORE_OK ||
        gpucore_chooser_pick(chooser, problem, &open_request, &chosen) != GPUCORE_OK)
        return 0;
    return gpucore_chooser_cycles(chooser, problem, &requested) / gpucore_chooser_cycles(chooser, problem, &chosen);
}

/* A few rows more can cost a large tile a whole wave. The model sees that, even where it misjudges the config. */
static gpucore_status gpucore_check_carries_over(const gpucore_chooser *chooser, const gpucore_product_class *problem,
                                                 const char *tuned_problem, const gpucore_config *request) {
    const double most_loss = 1.2;
    int64_t sizes[GPUCORE_KEY_SIZES];
    gpucore_product_class tuned = *problem;
    gpucore_problem_sizes(tuned_problem, sizes);
    tuned.operands[GPUCORE_A].extent = sizes[0];
    tuned.operands[GPUCORE_B].extent = sizes[1];
    tuned.k = sizes[2];
    tuned.batches = sizes[GPUCORE_KEY_BATCH];
    double there = gpucore_modelled_slowdown(chooser, &tuned, request);
    if (gpucore_modelled_slowdown(chooser, problem, request) <= most_loss * (there > 1 ? there : 1)) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "its tiles would fill the device worse at this size");
}

/* The tuning file may be old, or edited, so its config is checked like any that a user forces. */
static int gpucore_find_tuned_config(gpucore_queue *queue, gpucore_tunings *tunings, gpucore_chooser chooser,
                                     const gpucore_product_class *problem, gpucore_config *config) {
    gpucore_tuning_key key = gpucore_product_key(problem), nearest;
    gpucore_config_text text;
    if (!gpucore_tunings_nearest(tunings, &key, &nearest) || !gpucore_tunings_pick(tunings, &nearest, &text)) return 0;

    gpucore_saved_error earlier;
    gpucore_config request;
    gpucore_save_error(&earlier);
    chooser.raises_splits = 1;
    gpucore_status status = gpucore_config_parse(text.text, &request);
    if (status == GPUCORE_OK && strcmp(key.problem, nearest.problem) != 0)
        status = gpucore_check_carries_over(&chooser, problem, nearest.problem, &request);
    if (status == GPUCORE_OK) status = gpucore_choose_sound_config(queue, &chooser, problem, &request, config);
    gpucore_device_log(gpucore_queue_device(queue), GPUCORE_LOG_INFO,
                       status == GPUCORE_OK ? "tuned for %s: %s" : "the tuned config for %s doesn't fit: %s",
                       nearest.problem, status == GPUCORE_OK ? text.text : gpucore_last_error());
    gpucore_restore_error(&earlier);
    return status == GPUCORE_OK;
}

static int gpucore_config_was_found_wrong(gpucore_tunings *tunings, const gpucore_product_class *problem,
                                          const gpucore_config *config) {
    gpucore_tuning_key key = gpucore_product_key(problem);
    gpucore_plan plan;
    gpucore_config_print(config, &plan);
    return gpucore_tunings_blame(tunings, &key, plan.config);
}

/* ---- Choosing ---- */

static gpucore_status gpucore_choose_anew(gpucore_queue *queue, gpucore_tunings *tunings,
                                          const gpucore_product_class *problem, const gpucore_config *request,
                                          const gpucore_exclusions *exclusions, gpucore_config *config) {
    gpucore_chooser chooser;
    GPUCORE_TRY(gpucore_device_chooser(gpucore_queue_device(queue), &chooser));
    if (exclusions) chooser.exclusions = *exclusions;
    if (!gpucore_request_is_open(request) || gpucore_tunings_edition(tunings) == 0)
        return gpucore_choose_sound_config(queue, &chooser, problem, request, config);
    for (;;) {
        if (!gpucore_find_tuned_config(queue, tunings, chooser, problem, config))
            GPUCORE_TRY(gpucore_choose_sound_config(queue, &chooser, problem, request, config));
        if (!gpucore_config_was_found_wrong(tunings, problem, config)) return GPUCORE_OK;
        if (chooser.exclusions.count == GPUCORE_MOST_EXCLUSIONS)
            return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "tuning found that its configs give wrong results on %s",
                                chooser.hardware.info->name);
        chooser.exclusions.configs[chooser.exclusions.count++] = *config;
    }
}

/* Choosing takes longer than a small product does, so a queue remembers its recent choices. */
enum { GPUCORE_REMEMBERED_CHOICES = 64 };
typedef struct gpucore_choice {
    gpucore_product_class problem;
    gpucore_config request, config;
    uint64_t edition; /* of the tunings */
} gpucore_choice;

GPUCORE_INTERNAL gpucore_status gpucore_choose_config(gpucore_queue *queue, const gpucore_product_class *problem,
                                                      const gpucore_config *request,
                                                      const gpucore_exclusions *exclusions, gpucore_config *config) {
    uint64_t sizes =
        (uint64_t)problem->operands[GPUCORE_A].extent * 1000003 + (uint64_t)problem->operands[GPUCORE_B].extent;
    uint64_t hash = (sizes * 1000003 + (uint64_t)problem->k) * 0x9e3779b97f4a7c15u >> 32;
    gpucore_choice *choices =
        (gpucore_choice *)gpucore_queue_state(queue, "choices", GPUCORE_REMEMBERED_CHOICES * sizeof *choices);
    gpucore_tunings *tunings = gpucore_tunings_of(gpucore_queue_device(queue));
    if (!choices || !tunings) return GPUCORE_FAIL_HOST_MEMORY();
    gpucore_choice *choice = &choices[hash % GPUCORE_REMEMBERED_CHOICES];
    uint64_t edition = gpucore_tunings_edition(tunings);
    if (exclusions || choice->edition != edition || !gpucore_classes_match(&choice->problem, problem) ||
        memcmp(&choice->request, request, sizeof *request) != 0) {
        GPUCORE_TRY(gpucore_choose_anew(queue, tunings, problem, request, exclusions, config));
        choice->edition = edition;
        choice->problem = *problem;
        choice->request = *request;
        choice->config = *config;
    }
    *config = choice->config;
    return GPUCORE_OK;
}
