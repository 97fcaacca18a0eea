#include <string.h>

#include "faults.h"
#include "scenes.h"

/* ---- Devices ---- */

/* A device that is misdescribed would run wrongly, or not at all. */
static void expect_same_device(const gpucore_device_info *info) {
    const gpucore_device_info *known = gpucore_device_describe(stage.device);
    expect(!strcmp(info->name, known->name) && !strcmp(info->vendor, known->vendor) &&
               !strcmp(info->driver, known->driver) &&
               (!*info->pci_address || !strcmp(info->pci_address, known->pci_address)) && info->kind == known->kind &&
               info->memory_bytes == known->memory_bytes && info->max_buffer_bytes == known->max_buffer_bytes &&
               info->cache_bytes == known->cache_bytes && info->max_shared_bytes == known->max_shared_bytes &&
               info->max_threads == known->max_threads && info->compute_units == known->compute_units,
           "the device is misdescribed");
}

static gpucore_status list_devices(void) {
    TRY(gpucore_device_list_create(stage.backend, &props.list));
    if (gpucore_device_list_count(props.list))
        expect_same_device(gpucore_device_list_get(props.list, 0));
    else
        expect(plan_victim() && !strstr(plan_victim(), "alloc") &&
                   *gpucore_device_list_problem(props.list, stage.backend),
               "no device is listed");
    return GPUCORE_OK;
}

static gpucore_status open_device(void) {
    TRY(gpucore_device_open(&stage.options, &props.device));
    const gpucore_device_info *info = gpucore_device_describe(props.device);
    const unsigned optional = GPUCORE_CAPABILITY_MATRIX_F16 | GPUCORE_CAPABILITY_MATRIX_BF16;
    expect_same_device(info);
    expect(((info->capabilities ^ gpucore_device_describe(stage.device)->capabilities) & ~optional) == 0,
           "the device's capabilities differ");
    return GPUCORE_OK;
}

/* Closing finds one of everything, with work in flight and a graph half recorded. */
static gpucore_status close_a_busy_device(void) {
    gpucore_queue *queue = NULL;
    gpucore_buffer *buffer = NULL;
    gpucore_event *event = NULL;
    gpucore_graph *graph = NULL;
    TRY(gpucore_device_open(&stage.second_options, &props.device));
    TRY(gpucore_queue_create(props.device, &queue));
    TRY(gpucore_buffer_create_host(props.device, 256, &buffer));
    TRY(gpucore_buffer_create(props.device, 256, &buffer));
    TRY(gpucore_event_create(props.device, &event));
    TRY(gpucore_graph_create(props.device, &graph));
    TRY(gpucore_graph_begin(queue, graph));
    TRY(fill_floats(queue, buffer, 64, 1));
    TRY(gpucore_graph_end(queue));
    TRY(gpucore_graph_replay(queue, graph));
    TRY(gpucore_event_record(queue, event));
    TRY(fill_floats(queue, buffer, 64, 2));
    return gpucore_graph_begin(queue, graph);
}

/* ---- Queues, events and memory ---- */

static gpucore_status order_two_queues(void) {
    double seconds = -1;
    int is_done = 0;
    TRY(gpucore_queue_create(stage.device, &props.queue));
    for (int i = 0; i < 2; i++) TRY(gpucore_event_create(stage.device, &props.events[i]));
    TRY(fill_floats(stage.queue, stage.x, 64, 7));
    TRY(gpucore_event_mark(stage.queue, props.events[0]));
    TRY(gpucore_queue_wait_event(props.queue, props.events[0]));
    TRY(gpucore_event_record(props.queue, props.events[0]));
    TRY(gpucore_copy(props.queue, stage.y, 0, stage.x, 0, 256));
    TRY(gpucore_queue_flush(props.queue));
    TRY(gpucore_event_record(props.queue, props.events[1]));
    TRY(gpucore_event_elapsed(props.events[0], props.events[1], &seconds));
    TRY(gpucore_event_poll(props.events[1], &is_done));
    expect(is_done && seconds >= 0, "the events are not done, or out of order");
    TRY(gpucore_queue_wait(props.queue));
    return read_and_expect(stage.queue, stage.y, 64, 7, stage.moves_bytes);
}

static gpucore_status reuse_buffers(void) {
    const float pattern[] = {3, 3, 3, 3.00001f}, three = 3;
    gpucore_memory_usage usage;
    for (int round = 0; round < 2; round++) {
        gpucore_buffer_destroy(props.buffers[0]);
        TRY(gpucore_buffer_create(stage.device, 40 << 20, &props.buffers[0]));
        TRY(gpucore_fill(stage.queue, props.buffers[0], 1, 6, "\0", 1));
    }
    TRY(gpucore_fill(stage.queue, props.buffers[0], 0, 16384, pattern, sizeof pattern));
    TRY(gpucore_write(stage.queue, props.buffers[0], 16384, &three, sizeof three));
    TRY(read_and_expect(stage.queue, props.buffers[0], 4097, 3, stage.moves_bytes));
    TRY(gpucore_device_wait(stage.device));
    TRY(gpucore_device_trim(stage.device));
    TRY(gpucore_device_memory(stage.device, &usage));
    expect(usage.pooled_bytes == 0 && usage.free_bytes > 0, "the pool is not empty, or nothing is free");
    return GPUCORE_OK;
}

/* They are large enough for Vulkan's copying lanes. */
static gpucore_status use_host_buffers(void) {
    const size_t bytes = STAGE_FLOATS * sizeof(float);
    for (int i = 0; i < 2; i++) TRY(gpucore_buffer_create_host(stage.device, bytes, &props.buffers[i]));
    TRY(fill_floats(stage.queue, props.buffers[0], STAGE_FLOATS, 1));
    TRY(add_one(stage.queue, stage.add_one, props.buffers[0], 0));
    TRY(gpucore_write_async(stage.queue, stage.x, 0, gpucore_buffer_data(props.buffers[0]), bytes));
    TRY(gpucore_read_async(stage.queue, stage.x, 0, gpucore_buffer_data(props.buffers[1]), bytes));
    TRY(gpucore_copy(stage.queue, props.buffers[0], 256, props.buffers[1], 0, 256));
    return read_and_expect(stage.queue, props.buffers[0], 128, 2, stage.runs_add_one);
}

static gpucore_status copy_a_large_buffer(void) {
    const size_t bytes = 4 << 20;
    TRY(gpucore_buffer_create(stage.device, 2 * bytes, &props.buffers[0]));
    TRY(fill_floats(stage.queue, props.buffers[0], bytes / 2, 4));
    TRY(gpucore_copy(stage.queue, props.buffers[0], 0, props.buffers[0], bytes, bytes));
    return read_and_expect(stage.queue, props.buffers[0], 64, 4, stage.moves_bytes);
}

static gpucore_status copy_between_devices(void) {
    TRY(gpucore_buffer_create(stage.second, 256, &props.buffers[0]));
    TRY(gpucore_event_create(stage.second, &props.events[0]));
    TRY(fill_floats(stage.queue, stage.x, 64, 5));
    TRY(gpucore_copy_between(stage.second_queue, props.buffers[0], 0, stage.queue, stage.x, 0, 256));
    TRY(gpucore_event_mark(stage.second_queue, props.events[0]));
    TRY(gpucore_queue_wait_event(stage.queue, props.events[0]));
    return read_and_expect(stage.second_queue, props.buffers[0], 64, 5, stage.moves_bytes);
}

/* ---- Kernels and graphs ---- */

/* The kernel goes while its launch may still run. */
static gpucore_status launch_and_destroy(size_t offset) {
    TRY(fill_floats(stage.queue, stage.x, 2048, 1));
    TRY(add_one(stage.queue, props.kernel, stage.x, offset));
    gpucore_kernel_destroy(props.kernel);
    props.kernel = NULL;
    TRY(gpucore_copy(stage.queue, stage.y, 0, stage.x, offset, 256));
    return read_and_expect(stage.queue, stage.y, 64, 2, stage.runs_add_one);
}

static gpucore_status make_a_kernel(void) {
    const char *source = "#include \"one.h\"\n"
                         "__constant__ float steps[2] = {ONE, 0};\n"
                         "template <typename T> __device__ T twice(T value) { return value * TWO; }\n"
                         "__global__ void add_one(float *x) {\n"
                         "    __shared__ float shared[32];\n"
                         "    shared[threadIdx.x] = twice(steps[0] + steps[1]);\n"
                         "    assert(x);\n"
                         "    __syncthreads();\n"
                         "    x[blockIdx.x * 32 + threadIdx.x] += shared[31 - threadIdx.x];\n"
                         "}\n";
    const char *const defines[] = {"TWO=2", NULL};
    const gpucore_header headers[] = {{"one.h", "#define ONE 1"}, {NULL, NULL}};
    const gpucore_kernel_options options = {.defines = defines, .headers = headers};
    TRY(gpucore_kernel_create(stage.device, source, "add_one", &options, &props.kernel));
    TRY(gpucore_write_constant(stage.queue, props.kernel, "steps", sizeof(float), &(float){-0.5f}, sizeof(float)));
    return launch_and_destroy(0);
}

static gpucore_kernel_options native_options(void) {
    gpucore_kernel_options options = {.language = GPUCORE_LANGUAGE_CUDA, .signature = "float *x"};
    if (strcmp(stage.backend, "opencl") == 0) options.language = GPUCORE_LANGUAGE_OPENCL;
    if (strcmp(stage.backend, "vulkan") == 0) options.language = GPUCORE_LANGUAGE_GLSL;
    return options;
}

static gpucore_status make_a_native_kernel(void) {
    const char *const sources[] = {
        [GPUCORE_LANGUAGE_CUDA] = add_one_source,
        [GPUCORE_LANGUAGE_OPENCL] = "__kernel void add_one(__global float *x) { x[get_global_id(0)] += 1; }",
        [GPUCORE_LANGUAGE_GLSL] =
            "#version 460\n"
            "#extension GL_EXT_buffer_reference : require\n"
            "layout(local_size_x = 32) in;\n"
            "layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };\n"
            "layout(push_constant) uniform Arguments { Floats x; };\n"
            "void main() { x.at[gl_GlobalInvocationID.x] += 1; }\n"};
    const gpucore_kernel_options options = native_options();
    const char *entry = options.language == GPUCORE_LANGUAGE_GLSL ? "main" : "add_one";
    TRY(gpucore_kernel_create(stage.device, sources[options.language], entry, &options, &props.kernel));
    return launch_and_destroy(4096);
}

static gpucore_status refuse(const gpucore_kernel_options *options) {
    gpucore_status status =
        gpucore_kernel_create(stage.device, "#version 460\n#error wrong\n", "main", options, &props.kernel);
    expect(status != GPUCORE_OK, "a wrong kernel was accepted");
    return status == GPUCORE_ERROR_COMPILE ? GPUCORE_OK : status;
}

static gpucore_status refuse_a_wrong_kernel(void) { return refuse(NULL); }

static gpucore_status refuse_a_wrong_native_kernel(void) {
    const gpucore_kernel_options native = native_options();
    return refuse(&native);
}

/* They don't fit Vulkan's push constants. */
static gpucore_status pass_large_arguments(void) {
    const char *source = "struct Steps { float at[100]; };\n"
                         "__global__ void add_one(float *x, Steps steps) { x[threadIdx.x] += steps.at[99]; }";
    const float steps[100] = {[99] = 1};
    const gpucore_arg args[] = {gpucore_arg_buffer(stage.x, 0), gpucore_arg_struct(steps, sizeof steps)};
    TRY(gpucore_kernel_create(stage.device, source, "add_one", NULL, &props.kernel));
    TRY(fill_floats(stage.queue, stage.x, 64, 1));
    TRY(gpucore_launch(stage.queue, props.kernel, &(gpucore_grid){{1}, {64}, 0}, args, 2));
    return read_and_expect(stage.queue, stage.x, 64, 2, stage.runs_add_one);
}

/* The second recording updates the first. */
static gpucore_status replay_a_graph(void) {
    TRY(gpucore_graph_create(stage.device, &props.graph));
    TRY(fill_floats(stage.queue, stage.x, 64, 1));
    for (int recording = 0; recording < 2; recording++) {
        TRY(gpucore_graph_begin(stage.queue, props.graph));
        TRY(add_one(stage.queue, stage.add_one, stage.x, 0));
        TRY(fill_floats(stage.queue, stage.y, 64, 0));
        TRY(gpucore_copy(stage.queue, stage.y, 0, stage.x, 0, 256));
        TRY(gpucore_graph_end(stage.queue));
        TRY(gpucore_graph_replay(stage.queue, props.graph));
    }
    return read_and_expect(stage.queue, stage.y, 64, 3, stage.runs_add_one);
}

/* ---- Borrowing ---- */

static gpucore_status adopt_native_handles(void) {
    const gpucore_native_device device = gpucore_device_native(stage.device);
    const gpucore_native_buffer buffer = gpucore_buffer_native(stage.x);
    TRY(gpucore_device_adopt(&device, &stage.options, &props.device));
    TRY(gpucore_queue_adopt(props.device, gpucore_queue_native(stage.queue), &props.queue));
    TRY(gpucore_buffer_adopt(props.device, &buffer, 256, &props.buffers[0]));
    TRY(fill_floats(props.queue, props.buffers[0], 64, 6));
    TRY(gpucore_queue_wait(props.queue));
    return read_and_expect(stage.queue, stage.x, 64, 6, stage.moves_bytes);
}

static gpucore_status exchange_by_dlpack(void) {
    gpucore_tensor tensor;
    TRY(fill_floats(stage.queue, stage.x, 64, 8));
    TRY(gpucore_tensor_to_dlpack(gpucore_matrix(stage.x, GPUCORE_F32, 8, 8), &props.dl_tensor));
    TRY(gpucore_tensor_from_dlpack(stage.device, props.dl_tensor, &tensor));
    props.buffers[0] = tensor.buffer;
    TRY(gpucore_copy(stage.queue, stage.y, 0, tensor.buffer, tensor.offset, 256));
    return read_and_expect(stage.queue, stage.y, 64, 8, stage.moves_bytes);
}

const scene runtime_scenes[] = {
    {"list", list_devices, 0},
    {"open", open_device, OPENS | COLD},
    {"close", close_a_busy_device, OPENS},
    {"events", order_two_queues, 0},
    {"pool", reuse_buffers, 0},
    {"host buffers", use_host_buffers, HAS_KERNEL},
    {"large copy", copy_a_large_buffer, 0},
    {"copy between", copy_between_devices, HAS_SECOND},
    {"new kernel", make_a_kernel, COLD},
    {"cached kernel", make_a_kernel, 0},
    {"native kernel", make_a_native_kernel, 0},
    {"wrong kernel", refuse_a_wrong_kernel, 0},
    {"wrong native kernel", refuse_a_wrong_native_kernel, 0},
    {"large arguments", pass_large_arguments, 0},
    {"graph", replay_a_graph, HAS_KERNEL},
    {"adopt", adopt_native_handles, OPENS},
    {"dlpack", exchange_by_dlpack, 0},
    {NULL, NULL, 0},
};
