/* A string that grows. */
#ifndef GPUCORE_BASE_TEXT_H
#define GPUCORE_BASE_TEXT_H

#include "src/base/error.h"

/* All zero is empty. Once memory runs out, `failed` stays set and appending does nothing: check it at the end.
 * `data` is terminated, or NULL while nothing was appended. */
typedef struct gpucore_text {
    char *data;
    size_t length, capacity;
    int failed;
} gpucore_text;

GPUCORE_INTERNAL void gpucore_text_append_bytes(gpucore_text *text, const void *bytes, size_t count);
GPUCORE_INTERNAL void gpucore_text_append(gpucore_text *text, const char *string);
/* Never give it a floating-point number that a program will read back: printf follows the user's locale. */
GPUCORE_INTERNAL void gpucore_text_format(gpucore_text *text, const char *format, ...) GPUCORE_PRINTF(2);
GPUCORE_INTERNAL void gpucore_text_free(gpucore_text *text);

#endif
