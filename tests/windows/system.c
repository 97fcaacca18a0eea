/* What the library asks of Windows itself. Usage: system.exe CHECK [ARGUMENT]. It prints what it finds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpucore.h"

enum { THREADS = 4, ROUNDS = 100 };

static void in_threads(void (*run)(void *context)) {
    gpucore_thread threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        if (!gpucore_thread_start(&threads[i], run, &numbers[i])) exit(EXIT_FAILURE);
    }
    for (int i = 0; i < THREADS; i++) gpucore_thread_join(&threads[i]);
}

static void list_devices(const char *backend) {
    gpucore_device_list *list;
    if (gpucore_device_list_create(backend, &list)) exit(EXIT_FAILURE);
    const char *problem = gpucore_device_list_problem(list, backend);
    printf("%zu: %s\n", gpucore_device_list_count(list), problem ? problem : gpucore_device_list_get(list, 0)->name);
    gpucore_device_list_destroy(list);
}

static gpucore_lock lock;
static int total;

static void count_own_errors(void *number) {
    for (int round = 0; round < ROUNDS; round++) {
        gpucore_set_error("%d", *(int *)number);
        gpucore_lock_acquire(&lock);
        int before = total;
        gpucore_sleep_a_millisecond();
        total = before + (strtol(gpucore_last_error(), NULL, 10) == *(int *)number);
        gpucore_lock_release(&lock);
    }
}

static void share_a_lock(void) {
    uint64_t start = gpucore_microseconds();
    gpucore_lock_create(&lock);
    in_threads(count_own_errors);
    printf("%d in %llu ms\n", total, (unsigned long long)(gpucore_microseconds() - start) / 1000);
}

/* As tuners do, while other programs read the file without the lock. */
static void append_to_file(void *unused) {
    (void)unused;
    for (int round = 0; round < ROUNDS; round++) {
        gpucore_text text = {0};
        gpucore_file_read("shared.txt", &text);
        gpucore_text_free(&text);

        int held = gpucore_file_lock("shared.lock");
        if (held < 0 || !gpucore_file_read("shared.txt", &text)) exit(puts("can't lock and read") >= 0);
        gpucore_text_append(&text, "\n");
        if (!gpucore_file_publish("shared.txt", text.data, text.length)) exit(puts("can't publish") >= 0);
        gpucore_file_unlock(held);
        gpucore_text_free(&text);
    }
}

static void close_after_a_while(void *file) {
    for (int i = 0; i < 50; i++) gpucore_sleep_a_millisecond();
    fclose((FILE *)file);
}

static void replace_open_file(void) {
    gpucore_thread reader;
    if (!gpucore_thread_start(&reader, close_after_a_while, fopen("shared.txt", "rb"))) exit(EXIT_FAILURE);
    printf("%d\n", gpucore_file_publish("shared.txt", "new", 3));
    gpucore_thread_join(&reader);
}

static void call_library(const char *path) {
    gpucore_library library;
    int (*outer)(void) = NULL;
    if (gpucore_library_open(&library, path)) gpucore_library_bind(&library, &outer, "outer");
    printf("%d %s\n", outer ? outer() : 0, library.problem);
}

static void compile_kernel(const char *path) {
    gpucore_text source = {0};
    gpucore_device *device;
    gpucore_kernel *kernel;
    if (!gpucore_file_read(path, &source) || gpucore_device_open(NULL, &device)) {
        puts(gpucore_last_error());
        exit(EXIT_FAILURE);
    }
    const gpucore_kernel_options glsl = {.language = GPUCORE_LANGUAGE_GLSL, .signature = ""};
    int is_glsl = strstr(path, ".comp") != NULL;
    gpucore_status status =
        gpucore_kernel_create(device, source.data, is_glsl ? "main" : "k", is_glsl ? &glsl : NULL, &kernel);
    printf("%d %s\n", status, status ? gpucore_last_error() : "");
    gpucore_device_close(device);
    gpucore_text_free(&source);
}

static void open_device(void) {
    gpucore_device *device;
    if (gpucore_device_open(NULL, &device)) puts(gpucore_last_error());
    gpucore_device_close(device);
}

int main(int argc, char **argv) {
    if (argc < 2) return EXIT_FAILURE;
    if (strcmp(argv[1], "list") == 0) list_devices(argv[2]);
    if (strcmp(argv[1], "open") == 0) open_device();
    if (strcmp(argv[1], "lock") == 0) share_a_lock();
    if (strcmp(argv[1], "append") == 0) in_threads(append_to_file);
    if (strcmp(argv[1], "replace") == 0) replace_open_file();
    if (strcmp(argv[1], "call") == 0) call_library(argv[2]);
    if (strcmp(argv[1], "compile") == 0) compile_kernel(argv[2]);
    return EXIT_SUCCESS;
}
