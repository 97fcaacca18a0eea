/* A stand-in for CUDA's driver. As in the real one, each thread has a stack of contexts that starts empty, and a base
 * name has several versions. */
#include <string.h>

#include "fake_gpu.h"

enum { MOST_CONTEXTS = 8, NOT_FOUND = 500 };

typedef struct context {
    int device, references;
} context;

static fake_gpu *const state = &fake_gpu_state;
static context primary[DEVICE_COUNT] = {{0, 0}, {1, 0}};
static __thread context *stack[MOST_CONTEXTS];
static __thread int depth;

int find_current_place(place *current) {
    if (!depth) return INVALID_CONTEXT;
    *current = (place){stack[depth - 1]->device, stack[depth - 1]};
    return 0;
}

static int give(void **to, void *value) {
    *to = value;
    return 0;
}

/* ---- Devices ---- */

int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int *version) { return gpu_answer(version, state->version); }
int cuDeviceGetCount(int *count) { return gpu_answer(count, DEVICE_COUNT); }
int cuDeviceGetName(char *name, int size, int device) { return gpu_name(name, size, device); }
int cuDeviceCanAccessPeer(int *can, int device, int peer) { return gpu_answer(can, state->are_peers); }
int cuGetErrorString(int error, void **text) { return give(text, "the stand-in's error"); }

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    *bytes = state->memory_bytes;
    return 0;
}

/* The second device lies where NVML's stand-in has its card. */
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    const int values[] = {[1] = 1024,
                          [2] = 1024,
                          [3] = 1024,
                          [4] = 64,
                          [16] = 4,
                          [33] = device ? 0x3b : 0xf0,
                          [38] = 1 << 20,
                          [50] = device ? 0 : 0xffff,
                          [75] = state->architecture / 10,
                          [76] = state->architecture % 10,
                          [97] = 163 << 10};
    return (size_t)attribute < sizeof values / sizeof *values ? gpu_answer(value, values[attribute]) : INVALID_VALUE;
}

/* ---- Contexts ---- */

int cuDevicePrimaryCtxRetain(void **handle, int device) {
    __atomic_fetch_add(&primary[device].references, 1, __ATOMIC_RELAXED);
    return give(handle, &primary[device]);
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return __atomic_fetch_sub(&primary[device].references, 1, __ATOMIC_RELAXED) > 0 ? 0 : gpu_misuse(INVALID_CONTEXT);
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    return gpu_answer(is_active, __atomic_load_n(&primary[device].references, __ATOMIC_RELAXED) > 0);
}

int cuCtxPushCurrent_v2(context *pushed) {
    if (!pushed || depth == MOST_CONTEXTS) return gpu_misuse(INVALID_CONTEXT);
    stack[depth++] = pushed;
    return 0;
}

int cuCtxPopCurrent_v2(void **popped) { return depth ? give(popped, stack[--depth]) : gpu_misuse(INVALID_CONTEXT); }
int cuCtxGetCurrent(void **current) { return give(current, depth ? stack[depth - 1] : NULL); }
int cuCtxGetDevice(int *device) { return depth ? gpu_answer(device, stack[depth - 1]->device) : INVALID_CONTEXT; }
int cuCtxEnablePeerAccess(void *peer, unsigned flags) { return gpu_reach_peer(); }

int cuCtxCreate_v2(void **handle, unsigned flags, int device) {
    context *made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY;
    *made = (context){device, 1};
    *handle = made;
    return cuCtxPushCurrent_v2(made);
}

int cuCtxDestroy_v2(context *destroyed) {
    if (depth && stack[depth - 1] == destroyed) depth--;
    free(destroyed);
    return 0;
}

/* ---- Streams and events ---- */

int cuStreamCreate(void **stream, unsigned flags) { return gpu_create(STREAM, 1, stream); }
int cuStreamSynchronize(void *stream) { return gpu_finish(stream); }
int cuStreamWaitEvent(void *stream, void *event, unsigned flags) { return gpu_poll(event, 1); }
int cuStreamDestroy_v2(void *stream) { return gpu_destroy(STREAM, stream); }
int cuEventCreate(void **event, unsigned flags) { return gpu_create(EVENT, 1, event); }
int cuEventRecord(void *event, void *stream) { return gpu_record(event, stream); }
int cuEventQuery(void *event) { return gpu_poll(event, 0); }
int cuEventSynchronize(void *event) { return gpu_poll(event, 1); }
int cuEventElapsedTime(float *milliseconds, void *start, void *end) { return gpu_elapsed(milliseconds, start, end); }
int cuEventDestroy_v2(void *event) { return gpu_destroy(EVENT, event); }

int cuStreamGetCtx(void *stream, void **owner) {
    place found;
    int error = gpu_place_of_stream(stream, &found);
    return error ? error : give(owner, found.context);
}

/* ---- Memory ---- */

typedef struct copy_end {
    size_t x, y;
    int type;
    void *host, *address, *array;
    size_t pitch;
} copy_end;

typedef struct row_copy {
    copy_end from, to;
    size_t width, rows;
} row_copy;

int cuMemGetInfo_v2(size_t *free_bytes, size_t *all_bytes) { return gpu_count_memory(free_bytes, all_bytes); }
int cuMemAlloc_v2(void **memory, size_t size) { return gpu_create(MEMORY, size, memory); }
int cuMemFree_v2(void *memory) { return gpu_destroy(MEMORY, memory); }
int cuMemHostAlloc(void **data, size_t size, unsigned flags) { return gpu_create(HOST_MEMORY, size, data); }
int cuMemHostGetDevicePointer_v2(void **address, void *data, unsigned flags) { return give(address, data); }
int cuMemFreeHost(void *data) { return gpu_destroy(HOST_MEMORY, data); }
int cuPointerGetAttribute(int *device, int attribute, void *address) { return gpu_device_of_address(address, device); }
int cuMemsetD32Async(void *to, unsigned word, size_t count, void *stream) { return gpu_fill(to, word, count, stream); }

int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size, void *stream) {
    return gpu_copy(to, 0, from, 0, size, 1, stream);
}

int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size, void *stream) {
    return gpu_copy(to, 0, from, 0, size, 1, stream);
}

int cuMemcpyDtoDAsync_v2(void *to, void *from, size_t size, void *stream) {
    return gpu_copy_on_device(to, from, size, stream);
}

int cuMemcpy2DAsync_v2(const row_copy *copy, void *stream) {
    const copy_end *to = &copy->to, *from = &copy->from;
    return gpu_copy(to->address, to->pitch, from->address, from->pitch, copy->width, copy->rows, stream);
}

/* ---- Kernels and graphs ---- */

/* PTX needs a driver as new as its compiler. A cubin needs the same major version, and exactly its GPU. */
int cuModuleLoadData(void **module, const char *text) {
    image code = gpu_read_image(text);
    int is_ptx = strcmp(code.format, "ptx") == 0;
    if (is_ptx && code.version > state->version) return UNSUPPORTED_PTX_VERSION;
    if (code.version / 1000 > state->version / 1000) return INVALID_IMAGE;
    if (is_ptx ? code.architecture > state->architecture : code.architecture != state->architecture)
        return NO_BINARY_FOR_GPU;
    return gpu_load(module, &code);
}

int cuModuleUnload(void *module) { return gpu_destroy(MODULE, module); }
int cuModuleGetFunction(void **function, void *module, const char *name) { return give(function, module); }
int cuFuncGetAttribute(int *value, int attribute, void *function) { return gpu_function_attribute(value, attribute); }
int cuFuncSetAttribute(void *function, int attribute, int value) { return 0; }

/* Only native kernels are asked about, and they are taken to have one pointer. */
int cuLaunchKernel(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream, void **parameters,
                   void **extra) {
    const unsigned shape[] = {blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z, shared_bytes};
    return gpu_launch(function, shape, stream, parameters);
}

int cuStreamBeginCapture_v2(void *stream, int mode) { return gpu_begin_capture(stream); }
int cuStreamEndCapture(void *stream, void **graph) { return gpu_end_capture(stream, graph); }
int cuGraphDestroy(void *graph) { return gpu_destroy(GRAPH, graph); }
int cuGraphLaunch(void *executable, void *stream) { return gpu_replay(executable, stream); }
int cuGraphExecDestroy(void *executable) { return gpu_destroy(EXECUTABLE, executable); }

int cuGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
    return gpu_instantiate(executable, graph);
}

int cuGraphExecUpdate(void *executable, void *graph, void **wrong_node, int *result) {
    return gpu_set_executable(executable, graph);
}

/* ---- Versions with other parameters than gpucore declares, and what it must never do ---- */

static int forbidden(void) { return gpu_misuse(INVALID_VALUE); }
#define FORBIDDEN(name) int name(void) __attribute__((alias("forbidden")))

FORBIDDEN(cuDevicePrimaryCtxReset);
FORBIDDEN(cuDevicePrimaryCtxReset_v2);
FORBIDDEN(cuCtxSetCurrent);

/* Older: most have 32-bit sizes. */
FORBIDDEN(cuDeviceTotalMem);
FORBIDDEN(cuDevicePrimaryCtxRelease);
FORBIDDEN(cuCtxPushCurrent);
FORBIDDEN(cuCtxPopCurrent);
FORBIDDEN(cuMemGetInfo);
FORBIDDEN(cuMemAlloc);
FORBIDDEN(cuMemFree);
FORBIDDEN(cuMemHostGetDevicePointer);
FORBIDDEN(cuMemcpyHtoDAsync);
FORBIDDEN(cuMemcpyDtoHAsync);
FORBIDDEN(cuMemcpyDtoDAsync);
FORBIDDEN(cuMemcpy2DAsync);
FORBIDDEN(cuStreamDestroy);
FORBIDDEN(cuStreamBeginCapture);
FORBIDDEN(cuEventDestroy);

/* Newer, from CUDA 12 and 13. */
FORBIDDEN(cuGraphExecUpdate_v2);
FORBIDDEN(cuStreamGetCtx_v2);
FORBIDDEN(cuEventElapsedTime_v2);
FORBIDDEN(cuCtxCreate_v4);
FORBIDDEN(cuCtxGetDevice_v2);
FORBIDDEN(cuCtxSynchronize_v2);

/* Asked for CUDA 13, it gives the versions with more parameters. */
int cuGetProcAddress(const char *name, int (**function)(void), int version, unsigned long long flags) {
    int grew = !strcmp(name, "cuCtxCreate") || !strcmp(name, "cuCtxGetDevice") || !strcmp(name, "cuCtxSynchronize");
    *function = grew && version >= 13000 ? forbidden : NULL;
    if (version > state->version) return INVALID_VALUE;
    return *function ? 0 : NOT_FOUND;
}
