#include "src/base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "src/base/win32.h"

#ifdef _WIN32

#include <io.h>

#define GPUCORE_PATH_LIST_SEPARATOR ";"
#define GPUCORE_PROGRAM_SUFFIX ".exe"

typedef struct gpucore_win32_startup {
    unsigned long size;
    char *unused_names[3];
    unsigned long unused_window[7], flags;
    unsigned short unused_show[2];
    void *unused_reserved, *input, *output, *errors;
} gpucore_win32_startup;

typedef struct gpucore_win32_process {
    void *process, *thread;
    unsigned long unused_ids[2];
} gpucore_win32_process;

static int gpucore_process_run_line(char *line, void *output) {
    const unsigned long use_standard_handles = 0x100, no_window = 0x08000000, forever = 0xffffffff;
    gpucore_win32_process child;
    gpucore_win32_startup startup;
    memset(&startup, 0, sizeof startup);
    startup.size = sizeof startup;
    startup.flags = use_standard_handles;
    startup.output = startup.errors = output;
    if (!CreateProcessA(NULL, line, NULL, NULL, 1, no_window, NULL, NULL, (struct _STARTUPINFOA *)&startup,
                        (struct _PROCESS_INFORMATION *)&child))
        return 0;
    WaitForSingleObject(child.process, forever);
    CloseHandle(child.thread);
    CloseHandle(child.process);
    return 1;
}

GPUCORE_INTERNAL int gpucore_process_run(const char *const *arguments, const char *output_path) {
    int output = _open(output_path, _O_WRONLY | _O_CREAT | _O_TRUNC, _S_IREAD | _S_IWRITE);
    if (output < 0) return 0;
    /* The arguments are options and file names, which hold no quote and end in no backslash. */
    gpucore_text line = {NULL, 0, 0, 0};
    for (; *arguments; arguments++) gpucore_text_format(&line, "\"%s\" ", *arguments);
    int started = !line.failed && gpucore_process_run_line(line.data, (void *)_get_osfhandle(output));
    gpucore_text_free(&line);
    _close(output);
    return started;
}

#else

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPUCORE_PATH_LIST_SEPARATOR ":"
#define GPUCORE_PROGRAM_SUFFIX ""

#ifdef __APPLE__
#include <crt_externs.h>
static char **gpucore_process_environment(void) { return *_NSGetEnviron(); }
#else
static char **gpucore_process_environment(void) {
    extern char **environ;
    return environ;
}
#endif

GPUCORE_INTERNAL int gpucore_process_run(const char *const *arguments, const char *output_path) {
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions) != 0) return 0;
    pid_t child = 0;
    const int flags = O_WRONLY | O_CREAT | O_TRUNC;
    int started =
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_path, flags, S_IRUSR | S_IWUSR) == 0 &&
        posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0 &&
        posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, gpucore_process_environment()) == 0;
    posix_spawn_file_actions_destroy(&actions);
    while (started && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    return started;
}

#endif

static int gpucore_process_exists(const gpucore_path *path) {
    gpucore_file_facts facts;
    return gpucore_file_examine(path->text, &facts) && !facts.is_folder;
}

GPUCORE_INTERNAL int gpucore_process_find(const char *name, gpucore_path *path) {
    const char *sdk = gpucore_environment("VULKAN_SDK");
    if (sdk && gpucore_path_format(path, "%s/bin/%s" GPUCORE_PROGRAM_SUFFIX, sdk, name) && gpucore_process_exists(path))
        return 1;
    for (const char *rest = gpucore_environment("PATH"); rest && *rest;) {
        size_t length = strcspn(rest, GPUCORE_PATH_LIST_SEPARATOR);
        gpucore_path_format(path, "%.*s/%s" GPUCORE_PROGRAM_SUFFIX, (int)length, rest, name);
        if (length && gpucore_process_exists(path)) return 1;
        rest += rest[length] ? length + 1 : length;
    }
    return 0;
}
