/* NOLINTBEGIN(misc-unused-parameters,clang-diagnostic-unused-parameter) */
/* A stand-in for hiprtc, which records its options. */
#include <stdio.h>
#include <string.h>

#include "fake_hip.h"

static const char code[] = "code";

fake_hiprtc fake_hiprtc_state;

int hiprtcVersion(int *major_version, int *minor_version) {
    *major_version = 9;
    *minor_version = fake_hiprtc_state.minor_version;
    return 0;
}

int hiprtcCompileProgram(void *program, int count, const char **options) {
    char *end = fake_hiprtc_state.options;
    for (int i = 0; i < count; i++) end += snprintf(end, 100, "%.90s ", options[i]);
    fake_hiprtc_state.compiles++;
    return 0;
}

int hiprtcGetCodeSize(void *program, size_t *size) {
    *size = sizeof code;
    return 0;
}

int hiprtcGetCode(void *program, char *to) {
    memcpy(to, code, sizeof code);
    return 0;
}

int hiprtcCreateProgram(void **program, const char *source, const char *name, int count, const char **headers,
                        const char **names) {
    return 0;
}
int hiprtcDestroyProgram(void **program) { return 0; }
int hiprtcAddNameExpression(void *program, const char *expression) { return 1; }
int hiprtcGetLoweredName(void *program, const char *expression, const char **name) { return 1; }
int hiprtcGetProgramLogSize(void *program, size_t *size) { return 1; }
int hiprtcGetProgramLog(void *program, char *text) { return 1; }
/* NOLINTEND(misc-unused-parameters,clang-diagnostic-unused-parameter) */
