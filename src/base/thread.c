#include "src/base/thread.h"

#include <stdlib.h>

#include "src/base/win32.h"

/* Compilers recurse deeply, and some systems give a new thread far less. */
enum { GPUCORE_THREAD_STACK_BYTES = 16 << 20 };

#ifdef _WIN32

#include <process.h>

static unsigned __stdcall gpucore_thread_main(void *thread) {
    ((gpucore_thread *)thread)->run(((gpucore_thread *)thread)->context);
    return 0;
}

static int gpucore_thread_create(gpucore_thread *thread) {
    thread->handle = (void *)_beginthreadex(NULL, GPUCORE_THREAD_STACK_BYTES, gpucore_thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

GPUCORE_INTERNAL void gpucore_thread_join(gpucore_thread *thread) {
    const unsigned long forever = 0xffffffff;
    WaitForSingleObject(thread->handle, forever);
    CloseHandle(thread->handle);
}

/* The linker's default. */
GPUCORE_INTERNAL size_t gpucore_usual_stack_bytes(void) { return (size_t)1 << 20; }

static long gpucore_ask_core_count(void) {
    const char *count = getenv("NUMBER_OF_PROCESSORS");
    return count ? strtol(count, NULL, 10) : 1;
}

GPUCORE_INTERNAL void gpucore_sleep_a_millisecond(void) { Sleep(1); }

#else

#include <poll.h>
#include <unistd.h>

static void *gpucore_thread_main(void *thread) {
    ((gpucore_thread *)thread)->run(((gpucore_thread *)thread)->context);
    return NULL;
}

static int gpucore_thread_create(gpucore_thread *thread) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0) return 0;
    pthread_attr_setstacksize(&attributes, GPUCORE_THREAD_STACK_BYTES);
    int error = pthread_create(&thread->handle, &attributes, gpucore_thread_main, thread);
    pthread_attr_destroy(&attributes);
    return error == 0;
}

GPUCORE_INTERNAL void gpucore_thread_join(gpucore_thread *thread) { pthread_join(thread->handle, NULL); }

GPUCORE_INTERNAL size_t gpucore_usual_stack_bytes(void) {
    pthread_attr_t attributes;
    size_t bytes = 0;
    if (pthread_attr_init(&attributes) != 0) return 0;
    pthread_attr_getstacksize(&attributes, &bytes);
    pthread_attr_destroy(&attributes);
    return bytes;
}

#if defined(__APPLE__) && !defined(_SC_NPROCESSORS_ONLN) /* the user's _POSIX_C_SOURCE hides it */
enum { _SC_NPROCESSORS_ONLN = 58 };
#endif

static long gpucore_ask_core_count(void) { return sysconf(_SC_NPROCESSORS_ONLN); }

GPUCORE_INTERNAL void gpucore_sleep_a_millisecond(void) { poll(NULL, 0, 1); }

#endif

GPUCORE_INTERNAL int gpucore_thread_start(gpucore_thread *thread, void (*run)(void *context), void *context) {
    thread->run = run;
    thread->context = context;
    return gpucore_thread_create(thread);
}

GPUCORE_INTERNAL int gpucore_core_count(void) {
    long count = gpucore_ask_core_count();
    return count < 1 ? 1 : (int)count;
}
