#include "bench/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static char message[2048];

bool failure(const char *format, ...) {
    char text[sizeof message]; /* an argument may be the last message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
    return false;
}

const char *last_failure(void) { return message; }

void *resize(void *memory, size_t count, size_t size) {
    void *resized = realloc(memory, count ? count * size : 1);
    if (!resized) {
        fputs("the host is out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return resized;
}

double host_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

bool can_write(const char *path) {
    bool existed = access(path, F_OK) == 0;
    FILE *file = fopen(path, "a");
    if (!file) return failure("%s: %s", path, strerror(errno));
    fclose(file);
    if (!existed) remove(path);
    return true;
}
