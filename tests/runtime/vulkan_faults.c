/* Vulkan's batches, lanes, heap and compilers, watched from inside. Faults are injected by replacing entries of the
 * device's table of functions, so no driver is harmed. */
#include "fixture.h"

static const char *const source = "__global__ void k(int *x) { if (blockIdx.x + threadIdx.x == 0) ++*x; }";

static gpucore_vk_device_api real;
static int submissions, fatal_submission, allocations, rectangles;
static uint64_t largest_allocation;

static int32_t watched_submit(gpucore_VkQueue to, uint32_t count, const gpucore_VkSubmitInfo *info, void *fence) {
    if (++submissions == fatal_submission) return GPUCORE_VK_ERROR_DEVICE_LOST;
    return real.vkQueueSubmit(to, count, info, fence);
}

static int32_t watched_allocate(gpucore_VkDevice on, const gpucore_VkMemoryAllocateInfo *info, const void *allocator,
                                gpucore_VkDeviceMemory *memory) {
    if (info->allocationSize > largest_allocation) return GPUCORE_VK_ERROR_OUT_OF_DEVICE_MEMORY;
    allocations++;
    return real.vkAllocateMemory(on, info, allocator, memory);
}

static void watched_rectangle(gpucore_VkCommandBuffer commands, gpucore_VkBuffer from, gpucore_VkImage to,
                              uint32_t layout, uint32_t count, const gpucore_VkBufferImageCopy *regions) {
    rectangles++;
    real.vkCmdCopyBufferToImage(commands, from, to, layout, count, regions);
}

typedef struct watched {
    gpucore_device *device;
    gpucore_vk_device *inside;
    gpucore_queue *queue;
    gpucore_kernel *kernel;
    gpucore_buffer *counter;
} watched;

static watched open_watched(void) {
    watched opened = {0};
    assert_ok(gpucore_device_open(&(gpucore_device_options){.cache_dir = ""}, &opened.device));
    assert_ok(gpucore_queue_create(opened.device, &opened.queue));
    assert_ok(gpucore_kernel_create(opened.device, source, "k", NULL, &opened.kernel));
    assert_ok(gpucore_buffer_create(opened.device, 4, &opened.counter));
    assert_ok(gpucore_write(opened.queue, opened.counter, 0, "\0\0\0", 4));
    assert_ok(gpucore_queue_wait(opened.queue));
    opened.inside = opened.device->handle;
    real = opened.inside->api;
    opened.inside->api.vkQueueSubmit = watched_submit;
    opened.inside->api.vkAllocateMemory = watched_allocate;
    submissions = fatal_submission = allocations = rectangles = 0;
    largest_allocation = UINT64_MAX;
    return opened;
}

static gpucore_status count_once(const watched *on, int64_t threads) {
    gpucore_grid grid = gpucore_grid_for(threads, 128);
    gpucore_arg arg = gpucore_arg_buffer(on->counter, 0);
    return gpucore_launch(on->queue, on->kernel, &grid, &arg, 1);
}

static void assert_counted(const watched *on, int expected) {
    int count = 0;
    assert_ok(gpucore_read(on->queue, on->counter, 0, &count, sizeof count));
    assert_int_equal(count, expected);
}

static void small_launches_share_submissions_and_large_ones_don_t(void **state) {
    (void)state;
    watched on = open_watched();
    for (int i = 0; i < 1000; i++) assert_ok(count_once(&on, 1));
    assert_counted(&on, 1000);
    assert_in_range(submissions, 1000 / GPUCORE_VK_MOST_BATCH_COMMANDS, 16);

    submissions = 0;
    for (int i = 0; i < 3; i++) assert_ok(count_once(&on, GPUCORE_VK_MOST_BATCH_WORK));
    assert_true(submissions >= 3);
    assert_counted(&on, 1003);
    gpucore_device_close(on.device);
}

/* The launch claims to be long, which takes less time to test than one that is. */
static void one_long_launch_is_cut_into_submissions(void **state) {
    (void)state;
    const char *tally = "__global__ void k(int *x) { atomicAdd(x, blockIdx.x * gridDim.x); }";
    const gpucore_grid grid = {{1001, 1, 1}, {1, 1, 1}, 0};
    watched on = open_watched();
    gpucore_arg arg = gpucore_arg_buffer(on.counter, 0);
    assert_ok(gpucore_kernel_create(on.device, tally, "k", NULL, &on.kernel));
    on.inside->most_work = 2 * (uint64_t)GPUCORE_VK_UNIT_WORK;
    assert_ok(gpucore_launch_work(on.queue, on.kernel, &grid, &arg, 1, 20 * on.inside->most_work));
    assert_in_range(submissions, 20, 40);
    assert_counted(&on, 1001 * (1001 * 1000 / 2));
    gpucore_device_close(on.device);
}

static void a_lost_submission_is_reported_for_good(void **state) {
    (void)state;
    watched on = open_watched();
    fatal_submission = 3;
    gpucore_status status = GPUCORE_OK;
    for (int i = 0; i < 200 && status == GPUCORE_OK; i++) status = count_once(&on, 1);
    assert_refused(status, GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    assert_refused(gpucore_queue_wait(on.queue), GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    gpucore_device_close(on.device);
    assert_int_equal(submissions, 3);
}

static void work_lost_while_destroying_a_kernel_is_reported_next(void **state) {
    (void)state;
    watched on = open_watched();
    fatal_submission = 1;
    assert_ok(count_once(&on, 1));
    gpucore_kernel_destroy(on.kernel);
    assert_refused(gpucore_queue_wait(on.queue), GPUCORE_ERROR_DEVICE, "VK_ERROR_DEVICE_LOST");
    gpucore_device_close(on.device);
}

static void the_heap_aligns_reuses_and_recovers(void **state) {
    (void)state;
    watched on = open_watched();
    gpucore_buffer *buffers[100], *large = NULL;
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 100; i++) {
            assert_ok(gpucore_buffer_create(on.device, 1 + (size_t)i * 9001, &buffers[i]));
            assert_int_equal(gpucore_buffer_native(buffers[i]).address % 256, 0);
        }
        for (int i = 0; i < 100; i++) gpucore_buffer_destroy(buffers[i * 37 % 100]);
        assert_ok(gpucore_device_trim(on.device));
    }
    assert_int_equal(allocations, 0);
    assert_null(on.inside->heap.blocks->holes->next);

    largest_allocation = 50 << 20;
    assert_refused(gpucore_buffer_create(on.device, 100 << 20, &large), GPUCORE_ERROR_MEMORY, "out of device memory");
    for (int i = 0; i < 3; i++) assert_ok(gpucore_buffer_create(on.device, 30 << 20, &large));
    assert_ok(count_once(&on, 1));
    assert_counted(&on, 1);
    gpucore_device_close(on.device);
}

/* Lavapipe has one VkQueue, so here every lane is given that one. */
static watched open_with_every_lane(void) {
    watched on = open_watched();
    gpucore_vk_lane *lanes = on.inside->lanes;
    for (int lane = 0; lane < GPUCORE_VK_LANES; lane++)
        if (!lanes[lane].queue) lanes[lane].queue = lanes[GPUCORE_VK_COMPUTE_LANE].queue;
    gpucore_vk_facts *facts = &on.inside->facts;
    if (!facts->copy_queues) facts->largest_alias = gpucore_vk_largest_alias(&on.inside->driver->api, facts->physical);
    on.inside->api.vkCmdCopyBufferToImage = watched_rectangle;
    return on;
}

static void a_lane_s_rows_are_copied_as_an_image_where_they_can_be(void **state) {
    (void)state;
    enum { ROWS = 1027, PITCH = 17000, SIZE = ROWS * PITCH };
    watched on = open_with_every_lane();
    gpucore_buffer *from = NULL, *middle = NULL, *to = NULL;
    assert_ok(gpucore_buffer_create_host(on.device, SIZE, &from));
    assert_ok(gpucore_buffer_create(on.device, SIZE, &middle));
    assert_ok(gpucore_buffer_create_host(on.device, SIZE, &to));
    unsigned char *given = gpucore_buffer_data(from), *returned = gpucore_buffer_data(to);
    for (size_t i = 0; i < SIZE; i++) given[i] = (unsigned char)(i % 251 + 1);
    for (size_t width = 16003; width <= 16004; width++) {
        const gpucore_place dense = {middle, NULL, 0, 16384};
        memset(returned, 0, SIZE);
        assert_ok(gpucore_copy_rows(on.queue, dense, (gpucore_place){from, NULL, 8, PITCH}, width, ROWS));
        assert_ok(gpucore_copy_rows(on.queue, (gpucore_place){to, NULL, 0, PITCH}, dense, width, ROWS));
        assert_ok(gpucore_queue_wait(on.queue));
        assert_int_equal(rectangles, width % 4 == 0 && on.inside->facts.largest_alias.width > 0);
        for (size_t start = 0; start < SIZE; start += PITCH)
            assert_true(memcmp(returned + start, given + start + 8, width) == 0 && returned[start + width] == 0);
    }
    gpucore_device_close(on.device);
}

static void large_host_copies_take_their_own_lanes_in_the_queue_s_order(void **state) {
    (void)state;
    enum { SIZE = GPUCORE_VK_COPY_LANE_FROM_BYTES };
    watched on = open_with_every_lane();
    const gpucore_vk_lane *lanes = on.inside->lanes;
    gpucore_buffer *host = NULL;
    assert_ok(gpucore_buffer_create_host(on.device, SIZE, &host));
    assert_ok(gpucore_buffer_create(on.device, SIZE, &on.counter));
    int *count = memset(gpucore_buffer_data(host), 0, SIZE);
    for (int turn = 0; turn < 100; turn++) {
        if (turn == 90) assert_non_null(gpucore_queue_native(on.queue));
        assert_ok(gpucore_copy(on.queue, on.counter, 0, host, 0, SIZE));
        assert_ok(count_once(&on, 1));
        assert_ok(gpucore_copy(on.queue, host, 0, on.counter, 0, SIZE));
    }
    assert_ok(gpucore_queue_wait(on.queue));
    assert_int_equal(*count, 100);
    for (int lane = GPUCORE_VK_UPLOAD_LANE; lane < GPUCORE_VK_LANES; lane++) {
        assert_int_equal(lanes[lane].reached.on[lane], 90);
        assert_int_equal(lanes[GPUCORE_VK_COMPUTE_LANE].reached.on[lane], 90);
    }
    gpucore_device_close(on.device);
}

static void a_borrowed_device_has_only_what_its_maker_enabled(void **state) {
    (void)state;
    gpucore_device *guest = NULL;
    gpucore_native_device native = gpucore_device_native(device);
    gpucore_vk_feature_row of_1_2 = {GPUCORE_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, NULL, {0}};
    const uint32_t core[55] = {[GPUCORE_VK_shaderInt64] = 1};
    const gpucore_VkDeviceCreateInfo info = {.pNext = &of_1_2, .pEnabledFeatures = core};
    native.create_info = &info;
    of_1_2.has[GPUCORE_VK_bufferDeviceAddress] = of_1_2.has[GPUCORE_VK_timelineSemaphore] = 1;
    assert_refused(gpucore_device_adopt(&native, NULL, &guest), GPUCORE_ERROR_NO_DEVICE,
                   "doesn't enable scalarBlockLayout");
    of_1_2.has[GPUCORE_VK_scalarBlockLayout] = 1;
    assert_ok(gpucore_device_adopt(&native, NULL, &guest));
    assert_int_equal(gpucore_device_describe(guest)->capabilities, GPUCORE_CAPABILITY_PRINTF);
    gpucore_device_close(guest);
    native.queue = NULL;
    assert_refused(gpucore_device_adopt(&native, NULL, &guest), GPUCORE_ERROR_INVALID, "`queue`");
}

static void the_copy_kernel_moves_exactly_its_range(void **state) {
    (void)state;
    enum { SIZE = (4 << 20) + 1005, MARGIN = 48 };
    static unsigned char expected[2 * SIZE + 4 * MARGIN], actual[sizeof expected];
    const size_t to = (SIZE + 2 * MARGIN) / 16 * 16;
    for (size_t i = 0; i < sizeof expected; i++) expected[i] = (unsigned char)(i % 251);
    watched on = open_watched();
    gpucore_buffer *buffer = NULL;
    on.device->adapter->copies_slowly = 1;
    assert_ok(gpucore_buffer_create(on.device, sizeof expected, &buffer));
    assert_ok(gpucore_write(on.queue, buffer, 0, expected, sizeof expected));
    assert_ok(gpucore_copy(on.queue, buffer, to, buffer, MARGIN, SIZE));
    assert_ok(gpucore_read(on.queue, buffer, 0, actual, sizeof actual));
    memcpy(expected + to, expected + MARGIN, SIZE);
    assert_true(memcmp(actual, expected, sizeof actual) == 0);
    assert_int_equal(on.device->builtins.entry_count, 1);
    gpucore_device_close(on.device);
}

static void both_compiler_programs_work_and_name_the_user_s_file(void **state) {
    (void)state;
    for (int is_glslc = 0; is_glslc < 2; is_glslc++) {
        gpucore_glsl_compiler compiler = {.is_glslc = is_glslc};
        gpucore_text spirv = {0};
        gpucore_spirv_module module;
        if (!gpucore_process_find(is_glslc ? "glslc" : "glslangValidator", &compiler.file))
            skip_because("glslc or glslangValidator is missing");
        assert_refused(
            gpucore_glsl_compile(&compiler, "#version 460\nvoid main() { oops; }\n", "my $(file)", 0, &spirv),
            GPUCORE_ERROR_COMPILE, "my $(file):2");
        assert_ok(gpucore_glsl_compile(&compiler, "#version 460\nlayout(local_size_x = 7) in;\nvoid main() {}\n", "f",
                                       0, &spirv));
        assert_ok(gpucore_spirv_examine((const uint32_t *)(void *)spirv.data, spirv.length / 4, "main", &module));
        assert_int_equal(module.threads[0], 7);
        gpucore_text_free(&spirv);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_launches_share_submissions_and_large_ones_don_t),
        cmocka_unit_test(one_long_launch_is_cut_into_submissions),
        cmocka_unit_test(a_lost_submission_is_reported_for_good),
        cmocka_unit_test(work_lost_while_destroying_a_kernel_is_reported_next),
        cmocka_unit_test(the_heap_aligns_reuses_and_recovers),
        cmocka_unit_test(a_lane_s_rows_are_copied_as_an_image_where_they_can_be),
        cmocka_unit_test(large_host_copies_take_their_own_lanes_in_the_queue_s_order),
        cmocka_unit_test(a_borrowed_device_has_only_what_its_maker_enabled),
        cmocka_unit_test(the_copy_kernel_moves_exactly_its_range),
        cmocka_unit_test(both_compiler_programs_work_and_name_the_user_s_file),
    };
    return RUN_ON_DEVICE("vulkan_faults", tests);
}
