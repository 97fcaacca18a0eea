/* Telling the user's callback. */
#ifndef GPUCORE_BASE_LOG_H
#define GPUCORE_BASE_LOG_H

#include <stdarg.h>

#include "src/base/error.h"

typedef struct gpucore_logger {
    gpucore_log_callback callback; /* NULL: silent */
    void *context;
    gpucore_log_level most_verbose;
} gpucore_logger;

/* The callback hears everything. Without one, $GPUCORE_LOG says what goes to stderr. */
GPUCORE_INTERNAL gpucore_logger gpucore_logger_for(gpucore_log_callback callback, void *context);
GPUCORE_INTERNAL void gpucore_log(const gpucore_logger *logger, gpucore_log_level level, const char *format, ...)
    GPUCORE_PRINTF(3);
GPUCORE_INTERNAL void gpucore_log_list(const gpucore_logger *logger, gpucore_log_level level, const char *format,
                                       va_list arguments);

#endif
