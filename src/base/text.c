#include "src/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/base/memory.h"

/* Makes room for `count` more characters and a terminator. */
static int gpucore_text_reserve(gpucore_text *text, size_t count) {
    if (text->failed) return 0;
    if (text->data && text->capacity - text->length > count) return 1;

    size_t capacity = 2 * (text->length + count) + 64;
    char *data = count < SIZE_MAX / 4 - text->length ? (char *)gpucore_reallocate(text->data, capacity, 1) : NULL;
    if (!data) {
        text->failed = 1;
        return 0;
    }
    text->data = data;
    text->capacity = capacity;
    return 1;
}

GPUCORE_INTERNAL void gpucore_text_append_bytes(gpucore_text *text, const void *bytes, size_t count) {
    if (!gpucore_text_reserve(text, count)) return;
    if (count) memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

GPUCORE_INTERNAL void gpucore_text_append(gpucore_text *text, const char *string) {
    gpucore_text_append_bytes(text, string, strlen(string));
}

GPUCORE_INTERNAL void gpucore_text_format(gpucore_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int count = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (count < 0) text->failed = 1;
    if (!gpucore_text_reserve(text, (size_t)count)) return;

    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)count + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)count;
}

GPUCORE_INTERNAL void gpucore_text_free(gpucore_text *text) {
    gpucore_free(text->data);
    memset(text, 0, sizeof *text);
}
