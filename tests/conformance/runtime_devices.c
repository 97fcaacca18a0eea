/* Listing devices, choosing one, and keeping two apart. Only the backend under test is loaded. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

static gpucore_status open_by(const char *format, const char *part, gpucore_device **opened) {
    char which[400];
    snprintf(which, sizeof which, format, gpucore_device_describe(device)->backend, part);
    for (char *letter = which; *letter; letter++) *letter = (char)toupper((unsigned char)*letter);
    return gpucore_device_open(&(gpucore_device_options){.which = which}, opened);
}

static void the_list_holds_the_open_device(void **state) {
    (void)state;
    const gpucore_device_info *info = gpucore_device_describe(device);
    gpucore_device_list *list = NULL;
    assert_ok(gpucore_device_list_create(info->backend, &list));
    const gpucore_device_info *listed = gpucore_device_list_get(list, (size_t)info->index);
    assert_non_null(listed);
    assert_string_equal(listed->name, info->name);
    assert_string_equal(listed->backend, info->backend);
    assert_null(gpucore_device_list_get(list, gpucore_device_list_count(list)));
    assert_null(gpucore_device_list_problem(list, info->backend));
    assert_non_null(strstr(gpucore_device_list_problem(list, "metal"), "no such backend"));
    gpucore_device_list_destroy(list);

    assert_true(*info->name && *info->vendor && *info->driver);
    assert_in_range(info->kind, GPUCORE_DEVICE_DISCRETE, GPUCORE_DEVICE_CPU);
    assert_in_range(info->max_buffer_bytes, 1 << 20, info->memory_bytes);
    assert_true(info->max_threads >= 128 && info->max_shared_bytes >= 16384);
    assert_refused(gpucore_device_list_create("metal", &list), GPUCORE_ERROR_INVALID, "\"metal\"");
}

static void a_name_or_an_index_opens_it_in_any_case(void **state) {
    (void)state;
    const gpucore_device_info *info = gpucore_device_describe(device);
    char index[16];
    snprintf(index, sizeof index, "#%d", info->index);
    const char *parts[] = {index, info->name + 1, ""};
    for (size_t i = 0; i < 3; i++) {
        gpucore_device *again = NULL;
        assert_refused(gpucore_queue_wait(NULL), GPUCORE_ERROR_INVALID, "`queue`");
        assert_ok(open_by("%s:%s", parts[i], &again));
        assert_non_null(strstr(gpucore_last_error(), "`queue`")); /* success leaves it alone */
        assert_string_equal(gpucore_device_describe(again)->name, info->name);
        gpucore_device_close(again);
    }
}

static void a_wrong_choice_lists_what_there_is(void **state) {
    (void)state;
    gpucore_device *none = device;
    const char *name = gpucore_device_describe(device)->name;
    assert_refused(open_by("%s:%s", "no such card", &none), GPUCORE_ERROR_NO_DEVICE, "NO SUCH CARD");
    assert_null(none);
    assert_refused(open_by("%s:%s", "#99", &none), GPUCORE_ERROR_NO_DEVICE, name);
    assert_refused(open_by("%s:%s", "#99999999999999999999", &none), GPUCORE_ERROR_NO_DEVICE, name);
    assert_refused(open_by("%s:%s", "#", &none), GPUCORE_ERROR_INVALID, "a number must follow");
    assert_refused(open_by("%s:%s", "#-1", &none), GPUCORE_ERROR_INVALID, "a number must follow");
    assert_refused(gpucore_device_open(NULL, NULL), GPUCORE_ERROR_INVALID, "`device` is NULL");
}

static void another_device_s_handles_are_refused(void **state) {
    (void)state;
    const char *source = "__global__ void set(int *x) { *x = 1; }";
    gpucore_device *other = NULL;
    gpucore_buffer *foreign_buffer = NULL, *own_buffer = upload("abcd", 4);
    gpucore_event *foreign_event = NULL;
    gpucore_kernel *foreign_kernel = NULL, *own_kernel = NULL;
    assert_ok(gpucore_device_open(NULL, &other));
    assert_ok(gpucore_buffer_create(other, 4, &foreign_buffer));
    assert_ok(gpucore_event_create(other, &foreign_event));
    assert_ok(gpucore_kernel_create(other, source, "set", NULL, &foreign_kernel));
    assert_ok(gpucore_kernel_create(device, source, "set", NULL, &own_kernel));

    const gpucore_status invalid = GPUCORE_ERROR_INVALID;
    gpucore_grid grid = gpucore_grid_for(1, 1);
    gpucore_arg own = gpucore_arg_buffer(own_buffer, 0), foreign = gpucore_arg_buffer(foreign_buffer, 0);
    assert_refused(gpucore_copy(queue, own_buffer, 0, foreign_buffer, 0, 4), invalid,
                   "`from` belongs to another device");
    assert_refused(gpucore_event_record(queue, foreign_event), invalid, "`event` belongs to another device");
    assert_refused(gpucore_launch(queue, foreign_kernel, &grid, &own, 1), invalid,
                   "`kernel` belongs to another device");
    assert_refused(gpucore_launch(queue, own_kernel, &grid, &foreign, 1), invalid, "belongs to another device");

    /* Closing frees all three, with work still queued, and leaves this device alone. */
    gpucore_queue *foreign_queue = NULL;
    assert_ok(gpucore_queue_create(other, &foreign_queue));
    assert_ok(gpucore_launch(foreign_queue, foreign_kernel, &grid, &foreign, 1));
    gpucore_device_close(other);
    int value = 0;
    assert_ok(gpucore_launch(queue, own_kernel, &grid, &own, 1));
    assert_ok(gpucore_read(queue, own_buffer, 0, &value, sizeof value));
    assert_int_equal(value, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_holds_the_open_device),
        cmocka_unit_test(a_name_or_an_index_opens_it_in_any_case),
        cmocka_unit_test(a_wrong_choice_lists_what_there_is),
        cmocka_unit_test(another_device_s_handles_are_refused),
    };
    return RUN_ON_DEVICE("runtime_devices", tests);
}
