#include "src/base/log.h"

#include <stdio.h>
#include <string.h>

#include "src/base/file.h"

static const char *gpucore_log_level_name(gpucore_log_level level) {
    if (level == GPUCORE_LOG_WARNING) return "warning";
    return level == GPUCORE_LOG_INFO ? "info" : "debug";
}

static void gpucore_log_to_stderr(void *context, gpucore_log_level level, const char *message) {
    (void)context;
    fprintf(stderr, "gpucore %s: %s\n", gpucore_log_level_name(level), message);
}

GPUCORE_INTERNAL gpucore_logger gpucore_logger_for(gpucore_log_callback callback, void *context) {
    gpucore_logger logger = {callback, context, GPUCORE_LOG_DEBUG};
    const char *wanted = gpucore_environment("GPUCORE_LOG");
    if (callback || !wanted) return logger;

    logger.callback = gpucore_log_to_stderr;
    if (strcmp(wanted, "debug") == 0) return logger;
    logger.most_verbose = strcmp(wanted, "info") == 0 ? GPUCORE_LOG_INFO : GPUCORE_LOG_WARNING;
    if (strcmp(wanted, gpucore_log_level_name(logger.most_verbose)) != 0)
        gpucore_log(&logger, GPUCORE_LOG_WARNING, "GPUCORE_LOG is \"%s\"; use warning, info or debug", wanted);
    return logger;
}

GPUCORE_INTERNAL void gpucore_log_list(const gpucore_logger *logger, gpucore_log_level level, const char *format,
                                       va_list arguments) {
    if (!logger->callback || level > logger->most_verbose) return;
    char message[4096];
    vsnprintf(message, sizeof message, format, arguments);
    logger->callback(logger->context, level, message);
}

GPUCORE_INTERNAL void gpucore_log(const gpucore_logger *logger, gpucore_log_level level, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    gpucore_log_list(logger, level, format, arguments);
    va_end(arguments);
}
