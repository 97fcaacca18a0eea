/* A device's meter: NVML's energy counter, or else what sysfs has. */
#include "src/tune/meter.h"

#include <stdio.h>
#include <string.h>

#include "src/base/library.h"
#include "src/base/lock.h"
#include "src/base/memory.h"

/* Each returns 0 or NVML's error. */
typedef struct gpucore_nvml_api {
    int (*nvmlInit_v2)(void);
    int (*nvmlShutdown)(void);
    int (*nvmlDeviceGetHandleByPciBusId_v2)(const char *address, void **card);
    int (*nvmlDeviceGetTotalEnergyConsumption)(void *card, unsigned long long *millijoules);
} gpucore_nvml_api;

typedef struct gpucore_meter {
    char problem[1280]; /* why there is none */
    gpucore_nvml_api nvml;
    void *card; /* NULL unless NVML is the meter */
    unsigned long long first_millijoules;
    gpucore_lock lock; /* guards the sensors */
    gpucore_sensors sensors;
} gpucore_meter;

static gpucore_status gpucore_nvml_open(gpucore_meter *meter, const char *pci_address) {
#ifdef _WIN32
    const char *name = "nvml.dll";
#else
    const char *name = "libnvidia-ml.so.1";
#endif
    gpucore_library library;
    gpucore_nvml_api *api = &meter->nvml;
    if (!gpucore_library_open(&library, name)) return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s", library.problem);
    gpucore_library_bind(&library, &api->nvmlInit_v2, "nvmlInit_v2");
    gpucore_library_bind(&library, &api->nvmlShutdown, "nvmlShutdown");
    gpucore_library_bind(&library, &api->nvmlDeviceGetHandleByPciBusId_v2, "nvmlDeviceGetHandleByPciBusId_v2");
    gpucore_library_bind(&library, &api->nvmlDeviceGetTotalEnergyConsumption, "nvmlDeviceGetTotalEnergyConsumption");
    if (library.missing) return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "%s has no %s", name, library.missing);
    int error = api->nvmlInit_v2();
    if (error) return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "NVML didn't start (error %d)", error);

    void *card = NULL;
    error = api->nvmlDeviceGetHandleByPciBusId_v2(pci_address, &card);
    if (!error) error = api->nvmlDeviceGetTotalEnergyConsumption(card, &meter->first_millijoules);
    if (error) {
        api->nvmlShutdown();
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "NVML has no energy counter for the card at \"%s\" (error %d)",
                            pci_address, error);
    }
    meter->card = card;
    return GPUCORE_OK;
}

static void gpucore_meter_release(void *state) {
    gpucore_meter *meter = (gpucore_meter *)state;
    if (meter->card) meter->nvml.nvmlShutdown();
    gpucore_lock_destroy(&meter->lock);
    gpucore_free(meter);
}

static gpucore_attachment gpucore_meter_create(gpucore_device *device) {
    gpucore_meter *meter = GPUCORE_NEW(gpucore_meter, 1);
    gpucore_attachment attachment = {meter, gpucore_meter_release};
    if (!meter) return attachment;
    const gpucore_device_info *info = gpucore_device_describe(device);
    const char *sysfs = gpucore_environment("GPUCORE_SYSFS");
    gpucore_saved_error earlier;
    gpucore_save_error(&earlier);
    gpucore_lock_create(&meter->lock);
    gpucore_status status = strstr(info->vendor, "NVIDIA")
                                ? gpucore_nvml_open(meter, info->pci_address)
                                : gpucore_sensors_find(sysfs ? sysfs : "/sys", info, &meter->sensors);
    if (status != GPUCORE_OK) snprintf(meter->problem, sizeof meter->problem, "%.1279s", gpucore_last_error());
    gpucore_restore_error(&earlier);
    return attachment;
}

static gpucore_meter *gpucore_meter_of(gpucore_device *device) {
    return (gpucore_meter *)gpucore_device_state(device, "meter", gpucore_meter_create);
}

GPUCORE_INTERNAL int gpucore_device_has_meter(gpucore_device *device) {
    const gpucore_meter *meter = gpucore_meter_of(device);
    return meter && !meter->problem[0];
}

GPUCORE_API gpucore_status gpucore_meter_read(gpucore_device *device, gpucore_meter_reading *reading) {
    GPUCORE_REQUIRE(reading);
    memset(reading, 0, sizeof *reading);
    GPUCORE_REQUIRE(device);
    gpucore_meter *meter = gpucore_meter_of(device);
    if (!meter) return GPUCORE_FAIL_HOST_MEMORY();
    if (meter->problem[0])
        return GPUCORE_FAIL(GPUCORE_ERROR_UNSUPPORTED, "energy is unavailable on %s: %s",
                            gpucore_device_describe(device)->name, meter->problem);
    if (!meter->card) {
        gpucore_lock_acquire(&meter->lock);
        gpucore_status status = gpucore_sensors_read(&meter->sensors, reading);
        gpucore_lock_release(&meter->lock);
        return status;
    }
    unsigned long long millijoules = 0;
    int error = meter->nvml.nvmlDeviceGetTotalEnergyConsumption(meter->card, &millijoules);
    if (error) return GPUCORE_FAIL(GPUCORE_ERROR_IO, "NVML's energy counter can't be read (error %d)", error);
    reading->meter = "NVML";
    reading->counts_energy = 1;
    reading->joules = (double)(millijoules - meter->first_millijoules) * 1e-3;
    return GPUCORE_OK;
}
