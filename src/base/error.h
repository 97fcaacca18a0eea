/* Failing with a status and a message. */
#ifndef GPUCORE_BASE_ERROR_H
#define GPUCORE_BASE_ERROR_H

#include "src/api.h"

#if defined(__MINGW32__) && !defined(__clang__)
#define GPUCORE_PRINTF(format_at) __attribute__((format(gnu_printf, format_at, (format_at) + 1)))
#elif defined(__GNUC__) || defined(__clang__)
#define GPUCORE_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define GPUCORE_PRINTF(format_at)
#endif

#define GPUCORE_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the caller unless the call succeeds. */
#define GPUCORE_TRY(call)                                                                                              \
    do {                                                                                                               \
        gpucore_status gpucore_tried = (call);                                                                         \
        if (gpucore_tried != GPUCORE_OK) return gpucore_tried;                                                         \
    } while (0)

/* Sets the thread's last error. An argument may be gpucore_last_error() itself, to add context to it. */
GPUCORE_INTERNAL void gpucore_set_error(const char *format, ...) GPUCORE_PRINTF(1);

/* For a call that may meet failures on its way to success, and should then leave the last error as it found it. */
enum { GPUCORE_ERROR_CAPACITY = 4096 };
typedef struct gpucore_saved_error {
    char message[GPUCORE_ERROR_CAPACITY];
} gpucore_saved_error;
GPUCORE_INTERNAL void gpucore_save_error(gpucore_saved_error *saved);
GPUCORE_INTERNAL void gpucore_restore_error(const gpucore_saved_error *saved);

/* Sets the last error and yields the status. A macro, so that compilers and analysers see which status that is. */
#define GPUCORE_FAIL(status, ...) (gpucore_set_error(__VA_ARGS__), (status))
#define GPUCORE_FAIL_HOST_MEMORY() GPUCORE_FAIL(GPUCORE_ERROR_MEMORY, "out of host memory")

#endif
