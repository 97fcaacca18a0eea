/* What gpucore_tune hands out. It may outlive its device, and the device keeps its empty shell after it is destroyed,
 * so that a stale handle does no harm. */
#include "src/tune/study.h"

typedef struct gpucore_tuning_shells {
    gpucore_lock lock;
    gpucore_tuning *first;
} gpucore_tuning_shells;

static void gpucore_tuning_let_go(gpucore_tuning *tuning) {
    gpucore_lock_acquire(&tuning->lock);
    int is_held = --tuning->holders;
    gpucore_lock_release(&tuning->lock);
    if (is_held) return;
    gpucore_lock_destroy(&tuning->lock);
    gpucore_free(tuning);
}

static void gpucore_tuning_shells_release(void *state) {
    gpucore_tuning_shells *shells = (gpucore_tuning_shells *)state;
    for (gpucore_tuning *tuning = shells->first, *next; tuning; tuning = next) {
        next = tuning->next;
        gpucore_tuning_let_go(tuning);
    }
    gpucore_lock_destroy(&shells->lock);
    gpucore_free(shells);
}

static gpucore_attachment gpucore_tuning_shells_create(gpucore_device *device) {
    (void)device;
    gpucore_tuning_shells *shells = GPUCORE_NEW(gpucore_tuning_shells, 1);
    gpucore_attachment attachment = {shells, gpucore_tuning_shells_release};
    if (shells) gpucore_lock_create(&shells->lock);
    return attachment;
}

GPUCORE_INTERNAL gpucore_tuning *gpucore_tuning_create(gpucore_device *device) {
    gpucore_tuning_shells *shells =
        (gpucore_tuning_shells *)gpucore_device_state(device, "tuning shells", gpucore_tuning_shells_create);
    gpucore_tuning *tuning = shells ? GPUCORE_NEW(gpucore_tuning, 1) : NULL;
    if (!tuning) return NULL;
    gpucore_lock_create(&tuning->lock);
    tuning->holders = 2;
    gpucore_lock_acquire(&shells->lock);
    tuning->next = shells->first;
    shells->first = tuning;
    gpucore_lock_release(&shells->lock);
    return tuning;
}

GPUCORE_API const gpucore_study *gpucore_tuning_study(const gpucore_tuning *tuning, size_t position) {
    return tuning && position < tuning->count ? &tuning->inquiries[position]->study : NULL;
}

GPUCORE_API void gpucore_tuning_destroy(gpucore_tuning *tuning) {
    if (!tuning || tuning->is_destroyed) return;
    for (size_t i = 0; i < tuning->count; i++) gpucore_inquiry_destroy(tuning->inquiries[i]);
    gpucore_free((void *)tuning->inquiries);
    tuning->count = 0;
    tuning->is_destroyed = 1;
    gpucore_tuning_let_go(tuning);
}
