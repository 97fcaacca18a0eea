/* Power meters. They only ever read. */
#ifndef GPUCORE_TUNE_METER_H
#define GPUCORE_TUNE_METER_H

#include "src/base/file.h"
#include "src/runtime/services.h"

/* ---- In Linux's sysfs (meter_sysfs.c) ---- */

enum { GPUCORE_MAX_SENSORS = 8 };

/* A file that holds microjoules, or microwatts. */
typedef struct gpucore_sensor {
    gpucore_path path;
    uint64_t range; /* at which a counter wraps around; 0 if unknown */
    uint64_t last, total;
} gpucore_sensor;

typedef struct gpucore_sensors {
    const char *meter;
    int counts_energy;
    int count;
    gpucore_sensor items[GPUCORE_MAX_SENSORS];
} gpucore_sensors;

/* Finds the device's, under a root such as "/sys", or says why there are none. */
GPUCORE_INTERNAL gpucore_status gpucore_sensors_find(const char *root, const gpucore_device_info *info,
                                                     gpucore_sensors *sensors);
GPUCORE_INTERNAL gpucore_status gpucore_sensors_read(gpucore_sensors *sensors, gpucore_meter_reading *reading);

/* ---- Any (meter.c) ---- */

/* Leaves the last error alone. */
GPUCORE_INTERNAL int gpucore_device_has_meter(gpucore_device *device);

#endif
