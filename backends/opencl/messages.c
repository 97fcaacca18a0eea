/* NVIDIA's compiler and Oclgrind ignore #line in messages, and count the lines of "<kernel>" and "input.cl". */
#include <stdlib.h>
#include <string.h>

#include "backends/opencl/opencl.h"

/* Appends the file and line that the text's directives give to one of its own lines. */
static void gpucore_cl_append_place(const char *text, long own_line, gpucore_text *to) {
    const char *file = "<kernel>", *at = text;
    size_t file_length = strlen(file);
    long line = 1;
    for (long passed = 1; passed < own_line && *at; passed++) {
        at += strspn(at, " \t");
        line++;
        if (strncmp(at, "#line ", 6) == 0) {
            char *rest = NULL;
            line = strtol(at + 6, &rest, 10);
            if (strncmp(rest, " \"", 2) == 0) {
                file = rest + 2;
                file_length = strcspn(file, "\"\n");
            }
        }
        at += strcspn(at, "\n");
        if (*at) at++;
    }
    gpucore_text_format(to, "%.*s:%ld", (int)file_length, file, line);
}

GPUCORE_INTERNAL void gpucore_cl_relocate_messages(const char *messages, const char *text, gpucore_text *relocated) {
    const char *marker = strstr(messages, "<kernel>:") ? "<kernel>:" : "input.cl:";
    for (const char *at = strstr(messages, marker); at; at = strstr(messages, marker)) {
        char *rest = NULL;
        gpucore_text_append_bytes(relocated, messages, (size_t)(at - messages));
        gpucore_cl_append_place(text, strtol(at + strlen(marker), &rest, 10), relocated);
        messages = rest;
    }
    gpucore_text_append(relocated, messages);
}
