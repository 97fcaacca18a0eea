/* CLBlast as a peer in f32, with OpenCL as its machine. Its f16 routines sum in f16, so they are no match. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <string.h>

#include "bench/peers/peers.h"

enum { WORKSPACE = BUFFERS, CLOCK, ALL_BUFFERS, MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

static cl_context context;
static cl_command_queue queue;
static cl_mem buffers[ALL_BUFFERS];
static size_t workspace_bytes;
static cl_event start;

static bool succeeded(cl_int status) { return status == CL_SUCCESS || failure("OpenCL or CLBlast error %d", status); }

static bool reallocate(int buffer, size_t size) {
    cl_int status;
    if (buffers[buffer]) clReleaseMemObject(buffers[buffer]);
    buffers[buffer] = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    return succeeded(status);
}

static bool write_buffer(int buffer, size_t offset, const void *data, size_t size) {
    return succeeded(clEnqueueWriteBuffer(queue, buffers[buffer], CL_TRUE, offset, size, data, 0, NULL, NULL));
}

static bool read_buffer(int buffer, size_t offset, void *data, size_t size) {
    return succeeded(clEnqueueReadBuffer(queue, buffers[buffer], CL_TRUE, offset, size, data, 0, NULL, NULL));
}

static bool copy_buffer(int to, size_t to_offset, int from, size_t from_offset, size_t size) {
    return succeeded(
        clEnqueueCopyBuffer(queue, buffers[from], buffers[to], from_offset, to_offset, size, 0, NULL, NULL));
}

static bool fill_with_ones(int buffer, size_t size, cl_event *event) {
    const cl_uint ones = CL_UINT_MAX;
    return succeeded(clEnqueueFillBuffer(queue, buffers[buffer], &ones, sizeof ones, 0, size, 0, NULL, event));
}

static bool poison(int buffer, size_t size) { return fill_with_ones(buffer, size, NULL); }

/* A tiny fill marks the time, because not every driver stamps a marker. */
static bool start_clock(void) { return fill_with_ones(CLOCK, sizeof(cl_uint), &start) && succeeded(clFlush(queue)); }

static bool read_time(cl_event event, cl_ulong *nanoseconds) {
    bool ok =
        succeeded(clWaitForEvents(1, &event)) &&
        succeeded(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof *nanoseconds, nanoseconds, NULL));
    clReleaseEvent(event);
    return ok;
}

static bool stop_clock(double *seconds) {
    cl_event stop;
    cl_ulong started = 0, stopped = 0;
    bool ok = fill_with_ones(CLOCK, sizeof(cl_uint), &stop) && read_time(stop, &stopped) && read_time(start, &started);
    *seconds = (double)(stopped - started) * 1e-9;
    return ok;
}

static machine opencl_machine = {.reallocate = reallocate,
                                 .write = write_buffer,
                                 .read = read_buffer,
                                 .copy = copy_buffer,
                                 .poison = poison,
                                 .start_clock = start_clock,
                                 .stop_clock = stop_clock};

static CLBlastTranspose transposition(bool transposed) { return transposed ? CLBlastTransposeYes : CLBlastTransposeNo; }
static size_t a_row_length(const gemm_shape *gemm) { return (size_t)(gemm->trans_a ? gemm->m : gemm->k); }
static size_t b_row_length(const gemm_shape *gemm) { return (size_t)(gemm->trans_b ? gemm->k : gemm->n); }

/* An operand at an offset is first copied into the workspace, so the size is asked for with offsets. */
static int prepare(const problem *problem) {
    const gemm_shape *gemm = &problem->gemm;
    size_t needed = 0;
    if (problem->operation != OPERATION_GEMM) return 1;
    if (!succeeded(CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, transposition(gemm->trans_a),
                                              transposition(gemm->trans_b), gemm->m, gemm->n, gemm->k, 1,
                                              a_row_length(gemm), 1, b_row_length(gemm), 1, gemm->n, &queue, &needed)))
        return 0;
    if (needed > workspace_bytes) workspace_bytes = reallocate(WORKSPACE, needed) ? needed : 0;
    return needed <= workspace_bytes;
}

static CLBlastStatusCode queue_gemm(const gemm_shape *gemm, const size_t *first) {
    return CLBlastSgemmWithTempBuffer(
        CLBlastLayoutRowMajor, transposition(gemm->trans_a), transposition(gemm->trans_b), gemm->m, gemm->n, gemm->k, 1,
        buffers[FIRST_INPUT], first[FIRST_INPUT], a_row_length(gemm), buffers[SECOND_INPUT], first[SECOND_INPUT],
        b_row_length(gemm), 0, buffers[OUTPUT], first[OUTPUT], gemm->n, &queue, NULL, buffers[WORKSPACE]);
}

static CLBlastStatusCode queue_conv(const conv_shape *conv, const size_t *first) {
    return CLBlastSconvgemm(CLBlastKernelModeCrossCorrelation, conv->c, conv->h, conv->w, conv->r, conv->s, conv->pad_h,
                            conv->pad_w, conv->stride_h, conv->stride_w, 1, 1, conv->k, conv->n, buffers[FIRST_INPUT],
                            first[FIRST_INPUT], buffers[SECOND_INPUT], first[SECOND_INPUT], buffers[OUTPUT],
                            first[OUTPUT], &queue, NULL);
}

static outcome run(const contender *self, const call *call) {
    const problem *problem = call->problem;
    size_t first[OPERANDS];
    (void)self;
    for (operand which = FIRST_INPUT; which < OPERANDS; which++) first[which] = call->offsets[which] / sizeof(float);
    CLBlastStatusCode status =
        problem->operation == OPERATION_GEMM ? queue_gemm(&problem->gemm, first) : queue_conv(&problem->conv, first);
    return succeeded(status) ? OUTCOME_OK : OUTCOME_SKIPPED;
}

static bool accepts(const problem *problem) {
    bool is_plain = problem->operation == OPERATION_GEMM ? problem->gemm.batch == 0
                                                         : problem->operation == OPERATION_CONV &&
                                                               problem->conv.groups == 1 && has_channels_first(problem);
    return is_plain && problem->type == GPUCORE_F32 && !problem->allow_tf32;
}

static cl_device_id find_on_platform(cl_platform_id platform, const char *wanted) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count) != CL_SUCCESS) return NULL;
    for (cl_uint i = 0; i < count && i < MAX_DEVICES; i++) {
        char name[1024];
        if (clGetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof name, name, NULL) != CL_SUCCESS) continue;
        if (strstr(name, wanted)) return devices[i];
    }
    return NULL;
}

static bool open_device(const char *name) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    cl_device_id device = NULL;
    if (!succeeded(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count))) return false;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++) device = find_on_platform(platforms[i], name);
    if (!device) return failure("OpenCL has no device named %s", name);
    cl_int status;
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (status == CL_SUCCESS) queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    return succeeded(status) && reallocate(CLOCK, sizeof(cl_uint));
}

void add_clblast_peer(const gpucore_device_info *device, contender_list *list) {
    if (!open_device(device->name)) {
        fprintf(stderr, "note: CLBlast is left out: %s\n", last_failure());
        return;
    }
    append_contender(list, (contender){.name = "CLBlast",
                                       .machine = &opencl_machine,
                                       .is_peer = true,
                                       .accepts = accepts,
                                       .prepare = prepare,
                                       .run = run});
}
