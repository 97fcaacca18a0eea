/* A stand-in for NVRTC or, with FAKE_HIPRTC, for hiprtc. It refuses a source that holds #error. It crashes on
 * one that holds $FAKE_RTC_CRASHES_ON, and hangs on one with $FAKE_RTC_HANGS_ON. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "fake_gpu.h"

#ifdef FAKE_HIPRTC
#define RTC(name) hiprtc##name
#else
#define RTC(name) nvrtc##name
#endif

enum { RTC_OUT_OF_MEMORY = 1, RTC_COMPILATION = 6 };

typedef struct program {
    int is_wrong, adds_one;
    char log[64], binary[64], ptx[64];
} program;

fake_rtc fake_rtc_state = {.version = FAKE_RTC_VERSION};
static fake_rtc *const state = &fake_rtc_state;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void read_version(void) {
    const char *version = getenv("FAKE_RTC_VERSION");
    if (version) state->version = (int)strtol(version, NULL, 10);
}

static int give_size(const char *text, size_t *size) {
    *size = *text ? strlen(text) + 1 : 0;
    return 0;
}

static int give_text(const char *text, char *to) {
    memcpy(to, text, strlen(text) + 1);
    return 0;
}

static int holds_setting(const char *source, const char *variable) {
    const char *text = getenv(variable);
    return text && strstr(source, text);
}

int RTC(Version)(int *major_version, int *minor_version) {
    *major_version = state->version / 1000;
    *minor_version = state->version % 1000 / 10;
    return 0;
}

int RTC(CreateProgram)(program **made, const char *source, const char *name, int count, const char **headers,
                       const char **names) {
    if (holds_setting(source, "FAKE_RTC_CRASHES_ON")) raise(SIGSEGV);
    if (holds_setting(source, "FAKE_RTC_HANGS_ON")) sleep(60);
    *made = calloc(1, sizeof **made);
    if (!*made) return RTC_OUT_OF_MEMORY;
    (*made)->is_wrong = strstr(source, "#error") != NULL;
    (*made)->adds_one = strstr(source, "add_one") != NULL;
    if (strstr(source, "trap") || strstr(source, "abort") || strstr(source, "assert_fail") ||
        strstr(source, "assertfail"))
        __atomic_fetch_add(&state->traps, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&state->live_programs, 1, __ATOMIC_RELAXED);
    return 0;
}

int RTC(DestroyProgram)(program **made) {
    free(*made);
    *made = NULL;
    __atomic_fetch_sub(&state->live_programs, 1, __ATOMIC_RELAXED);
    return 0;
}

static void note_options(int count, const char **options) {
    pthread_mutex_lock(&lock);
    char *end = state->options;
    for (int i = 0; i < count && i < 10; i++) end += snprintf(end, 200, "%.190s ", options[i]);
    state->compiles++;
    pthread_mutex_unlock(&lock);
}

/* The first option is the target. One that is virtual, as compute_80, gives PTX alone. */
int RTC(CompileProgram)(program *made, int count, const char **options) {
    note_options(count, options);
    if (made->is_wrong) {
        give_text("error: the stand-in met #error\n", made->log);
        return RTC_COMPILATION;
    }
    int architecture = (int)strtol(options[0] + strcspn(options[0], "0123456789"), NULL, 10);
    snprintf(made->ptx, sizeof made->ptx, IMAGE_FORMAT, "ptx", state->version, architecture, made->adds_one);
    if (strstr(options[0], "compute_")) return 0;
    snprintf(made->binary, sizeof made->binary, IMAGE_FORMAT, "binary", state->version, architecture, made->adds_one);
    return 0;
}

int RTC(AddNameExpression)(program *made, const char *expression) { return 0; }
int RTC(GetProgramLogSize)(program *made, size_t *size) { return give_size(made->log, size); }
int RTC(GetProgramLog)(program *made, char *text) { return give_text(made->log, text); }

int RTC(GetLoweredName)(program *made, const char *expression, const char **name) {
    *name = expression;
    return 0;
}

#ifdef FAKE_HIPRTC

int hiprtcGetCodeSize(program *made, size_t *size) { return give_size(made->binary, size); }
int hiprtcGetCode(program *made, char *code) { return give_text(made->binary, code); }

#else

int nvrtcGetCUBINSize(program *made, size_t *size) { return give_size(made->binary, size); }
int nvrtcGetCUBIN(program *made, char *code) { return give_text(made->binary, code); }
int nvrtcGetPTXSize(program *made, size_t *size) { return give_size(made->ptx, size); }
int nvrtcGetPTX(program *made, char *code) { return give_text(made->ptx, code); }

/* CUDA 13 dropped the first of these, and added the last. */
static const int architectures[] = {70, 75, 80, 86, 89, 90, 100};
enum { SUPPORTED_COUNT = sizeof architectures / sizeof *architectures - 1 };

int nvrtcGetNumSupportedArchs(int *count) {
    *count = SUPPORTED_COUNT;
    return 0;
}

int nvrtcGetSupportedArchs(int *supported) {
    memcpy(supported, architectures + (state->version >= 13000), SUPPORTED_COUNT * sizeof *supported);
    return 0;
}

#endif
