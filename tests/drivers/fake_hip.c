/* A stand-in for AMD's HIP runtime. FAKE_VERSION decides what it exports: ROCm 6 adds a second layout of the
 * properties, and here also graphs and the owners of streams. From ROCm 7 an error outlasts later successes. */
#include <string.h>

#include "fake_gpu.h"

enum { ROCM_MAJOR = 10000000 };

static fake_gpu *const state = &fake_gpu_state;
static __thread int current_device, last_error;

int find_current_place(place *current) {
    *current = (place){current_device, NULL};
    return 0;
}

static int noted(int error) {
    if (error || state->version < 7 * ROCM_MAJOR) last_error = error;
    return error;
}

/* For a test that fails a call in its place. */
int fake_hip_fail(int error) { return noted(error); }

static int give(void **to, void *value) {
    *to = value;
    return noted(0);
}

int hipGetLastError(void) {
    int error = last_error;
    last_error = 0;
    return error;
}

const char *hipGetErrorString(int error) { return "the stand-in's error"; }

/* ---- Devices ---- */

int hipInit(unsigned flags) { return noted(0); }
int hipRuntimeGetVersion(int *version) { return noted(gpu_answer(version, state->version)); }
int hipGetDeviceCount(int *count) { return noted(gpu_answer(count, DEVICE_COUNT)); }
int hipDeviceGetName(char *name, int size, int device) { return noted(gpu_name(name, size, device)); }
int hipGetDevice(int *device) { return noted(gpu_answer(device, current_device)); }
int hipSetDevice(int device) { return noted(gpu_answer(&current_device, device)); }
int hipDeviceCanAccessPeer(int *can, int device, int peer) { return noted(gpu_answer(can, state->are_peers)); }
int hipDeviceEnablePeerAccess(int peer, unsigned flags) { return noted(gpu_reach_peer()); }

int hipDeviceTotalMem(size_t *bytes, int device) {
    *bytes = state->memory_bytes;
    return noted(0);
}

int hipDeviceGetAttribute(int *value, int attribute, int device) {
    const int units = fake_gpu_state.compute_units[device % 2] ? fake_gpu_state.compute_units[device % 2] : 104;
    const int values[] = {[19] = 8 << 20, [26] = 1024,          [27] = 1024,   [28] = 1024,  [56] = 1024,
                          [63] = units,   [67] = 0xf0 + device, [69] = 0xffff, [74] = 65536, [87] = 64};
    if ((size_t)attribute >= sizeof values / sizeof *values) return noted(INVALID_VALUE);
    return noted(gpu_answer(value, values[attribute]));
}

static int fill_properties(char *properties, size_t size, size_t architecture_at, int device) {
    const char *target = fake_gpu_state.amd_targets[device % 2];
    memset(properties, 'x', size);
    snprintf(properties + architecture_at, 32, "%s", target ? target : FAKE_AMD_ARCHITECTURE);
    return noted(0);
}

int hipGetDeviceProperties(char *properties, int device) { return fill_properties(properties, 792, 396, device); }

/* ---- Streams and events ---- */

int hipStreamCreateWithFlags(void **stream, unsigned flags) { return noted(gpu_create(STREAM, 1, stream)); }
int hipStreamSynchronize(void *stream) { return noted(gpu_finish(stream)); }
int hipStreamWaitEvent(void *stream, void *event, unsigned flags) { return noted(gpu_poll(event, 1)); }
int hipStreamDestroy(void *stream) { return noted(gpu_destroy(STREAM, stream)); }
int hipEventCreateWithFlags(void **event, unsigned flags) { return noted(gpu_create(EVENT, 1, event)); }
int hipEventRecord(void *event, void *stream) { return noted(gpu_record(event, stream)); }
int hipEventQuery(void *event) { return noted(gpu_poll(event, 0)); }
int hipEventSynchronize(void *event) { return noted(gpu_poll(event, 1)); }
int hipEventElapsedTime(float *time, void *start, void *end) { return noted(gpu_elapsed(time, start, end)); }
int hipEventDestroy(void *event) { return noted(gpu_destroy(EVENT, event)); }

/* ---- Memory ---- */

int hipMemGetInfo(size_t *free_bytes, size_t *all_bytes) { return noted(gpu_count_memory(free_bytes, all_bytes)); }
int hipMalloc(void **memory, size_t size) { return noted(gpu_create(MEMORY, size, memory)); }
int hipFree(void *memory) { return noted(gpu_destroy(MEMORY, memory)); }
int hipHostMalloc(void **data, size_t size, unsigned flags) { return noted(gpu_create(HOST_MEMORY, size, data)); }
int hipHostGetDevicePointer(void **address, void *data, unsigned flags) { return give(address, data); }
int hipHostFree(void *data) { return noted(gpu_destroy(HOST_MEMORY, data)); }

int hipPointerGetAttribute(int *device, int attribute, void *address) {
    return noted(gpu_device_of_address(address, device));
}

int hipMemcpyHtoDAsync(void *to, void *from, size_t size, void *stream) {
    return noted(gpu_copy(to, 0, from, 0, size, 1, stream));
}

int hipMemcpyDtoHAsync(void *to, void *from, size_t size, void *stream) {
    return noted(gpu_copy(to, 0, from, 0, size, 1, stream));
}

int hipMemcpyDtoDAsync(void *to, void *from, size_t size, void *stream) {
    return noted(gpu_copy_on_device(to, from, size, stream));
}

int hipMemcpy2DAsync(void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width, size_t rows, int kind,
                     void *stream) {
    return noted(gpu_copy(to, to_pitch, from, from_pitch, width, rows, stream));
}

int hipMemsetD32Async(void *to, unsigned word, size_t count, void *stream) {
    return noted(gpu_fill(to, word, count, stream));
}

/* ---- Kernels ---- */

int hipModuleLoadData(void **module, const char *text) {
    image code = gpu_read_image(text);
    return noted(gpu_load(module, &code));
}

int hipModuleUnload(void *module) { return noted(gpu_destroy(MODULE, module)); }
int hipModuleGetFunction(void **function, void *module, const char *name) { return give(function, module); }
int hipFuncGetAttribute(int *value, int which, void *function) { return noted(gpu_function_attribute(value, which)); }

int hipModuleLaunchKernel(void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, unsigned threads_x,
                          unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream,
                          void **parameters, void **extra) {
    const unsigned shape[] = {blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z, shared_bytes};
    return noted(gpu_launch(function, shape, stream, parameters));
}

#if FAKE_VERSION >= 60000000

int hipGetDevicePropertiesR0600(char *properties, int device) {
    return fill_properties(properties, 1472, 1160, device);
}
int hipStreamBeginCapture(void *stream, int mode) { return noted(gpu_begin_capture(stream)); }
int hipStreamEndCapture(void *stream, void **graph) { return noted(gpu_end_capture(stream, graph)); }
int hipGraphDestroy(void *graph) { return noted(gpu_destroy(GRAPH, graph)); }
int hipGraphLaunch(void *executable, void *stream) { return noted(gpu_replay(executable, stream)); }
int hipGraphExecDestroy(void *executable) { return noted(gpu_destroy(EXECUTABLE, executable)); }

int hipGraphInstantiateWithFlags(void **executable, void *graph, unsigned long long flags) {
    return noted(gpu_instantiate(executable, graph));
}

int hipStreamGetDevice(void *stream, int *device) {
    place found;
    int error = gpu_place_of_stream(stream, &found);
    return noted(error ? error : gpu_answer(device, found.device));
}

#endif
