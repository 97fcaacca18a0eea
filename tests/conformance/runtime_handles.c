/* Native handles and DLPack, with a second device as the application that adopts what the first hands out.
 * The examples do the same with each vendor's own API. */
#include <dlpack/dlpack.h>
#include <string.h>

#include "stepping.h"

static const uint32_t one = 1;
static const gpucore_status invalid = GPUCORE_ERROR_INVALID;

static int backend_is(const char *name) { return strcmp(gpucore_device_describe(device)->backend, name) == 0; }

static gpucore_device *adopt_our_device(void) {
    gpucore_native_device native = gpucore_device_native(device);
    gpucore_device *guest = NULL;
    assert_ok(gpucore_device_adopt(&native, NULL, &guest));
    return guest;
}

static void a_guest_shares_the_queue_and_the_buffer_and_frees_neither(void **state) {
    (void)state;
    gpucore_device *guest = adopt_our_device();
    assert_string_equal(gpucore_device_describe(guest)->name, gpucore_device_describe(device)->name);
    assert_int_equal(gpucore_device_describe(guest)->capabilities, gpucore_device_describe(device)->capabilities);
    gpucore_buffer *x = upload(&one, sizeof one), *guest_x = NULL;
    gpucore_native_buffer native = gpucore_buffer_native(x);
    gpucore_queue *guest_queue = NULL;
    assert_ok(gpucore_queue_adopt(guest, gpucore_queue_native(queue), &guest_queue));
    assert_ok(gpucore_buffer_adopt(guest, &native, sizeof one, &guest_x));
    assert_ptr_equal(gpucore_queue_native(guest_queue), gpucore_queue_native(queue));

    gpucore_kernel *kernel = step_kernel(device), *guest_kernel = step_kernel(guest);
    uint32_t expected = 1;
    for (uint32_t turn = 0; turn < 10; turn++) {
        assert_ok(step(queue, kernel, x, turn, 20000));
        assert_ok(gpucore_queue_flush(queue));
        assert_ok(step(guest_queue, guest_kernel, guest_x, 100 + turn, 1));
        assert_ok(gpucore_queue_flush(guest_queue));
        expected = stepped(stepped(expected, turn, 20000), 100 + turn, 1);
    }
    gpucore_device_close(guest);
    assert_ok(step(queue, kernel, x, 3, 1));
    assert_int_equal(first_word(queue, x), stepped(expected, 3, 1));
}

static void wrong_handles_are_refused_by_name(void **state) {
    (void)state;
    gpucore_device *unmade = NULL;
    gpucore_native_device native = gpucore_device_native(device);
    native.ordinal = 99;
    assert_refused(gpucore_device_adopt(&native, NULL, &unmade), invalid, "`ordinal`");
    native.backend = "metal";
    assert_refused(gpucore_device_adopt(&native, NULL, &unmade), invalid, "no backend is called \"metal\"");
    native.backend = NULL;
    assert_refused(gpucore_device_adopt(&native, NULL, &unmade), invalid, "backend` is NULL");
    assert_null(unmade);

    gpucore_buffer *x = upload("thirty-two bytes, with its end.", 32), *adopted = NULL;
    gpucore_native_buffer buffer = {0};
    assert_refused(gpucore_buffer_adopt(device, &buffer, 4, &adopted), invalid,
                   gpucore_device_describe(device)->backend);
    buffer = gpucore_buffer_native(x);
    assert_refused(gpucore_buffer_adopt(device, &buffer, (size_t)1 << 46, &adopted), invalid, "gpucore_buffer_adopt");
    if (backend_is("vulkan"))
        buffer.offset += 4;
    else
        buffer.address += 4;
    assert_refused(gpucore_buffer_adopt(device, &buffer, 4, &adopted), invalid,
                   backend_is("opencl") ? "nothing else" : "multiple of 16");
    assert_null(adopted);
}

static void a_copy_between_two_views_of_one_memory_must_not_overlap(void **state) {
    (void)state;
    char text[9] = "";
    gpucore_buffer *x = upload("abcdefgh", 8), *again = NULL;
    gpucore_native_buffer native = gpucore_buffer_native(x);
    assert_ok(gpucore_buffer_adopt(device, &native, 8, &again));
    assert_refused(gpucore_copy(queue, x, 2, again, 0, 4), invalid, "share memory");
    assert_ok(gpucore_copy(queue, x, 4, again, 0, 4));
    assert_ok(gpucore_read(queue, x, 0, text, 8));
    assert_string_equal(text, "abcdabcd");
    gpucore_buffer_destroy(again);
}

/* Under CUDA and HIP, one card that is opened twice has one context. */
static void another_context_s_handles_are_refused(void **state) {
    (void)state;
    if (!backend_is("opencl") && !backend_is("vulkan")) skip_because("one card has one context here");
    gpucore_device *other = NULL;
    gpucore_queue *adopted_queue = NULL;
    gpucore_buffer *adopted = NULL;
    assert_ok(gpucore_device_open(NULL, &other));
    assert_refused(gpucore_queue_adopt(other, gpucore_queue_native(queue), &adopted_queue), invalid,
                   gpucore_device_describe(other)->name);
    gpucore_native_buffer native = gpucore_buffer_native(upload(&one, sizeof one));
    if (backend_is("opencl"))
        assert_refused(gpucore_buffer_adopt(other, &native, 4, &adopted), invalid, "another device or context");
    gpucore_device_close(other);
}

static void a_view_goes_through_dlpack_and_outlives_its_buffer(void **state) {
    (void)state;
    float values[24], actual[4];
    for (int i = 0; i < 24; i++) values[i] = (float)i;
    gpucore_buffer *x = upload(values, sizeof values), *result = upload(values, sizeof actual);
    gpucore_tensor view = gpucore_slice(gpucore_slice(gpucore_matrix(x, GPUCORE_F32, 4, 6), 0, 1, 2), 1, 3, 2), back,
                   again;
    void *exported = NULL;
    assert_ok(gpucore_tensor_to_dlpack(gpucore_transpose(view, 0, 1), &exported));
    DLManagedTensor *managed = exported;
    const DLTensor *described = &managed->dl_tensor;
    assert_true(described->dtype.code == kDLFloat && described->dtype.bits == 32 && described->dtype.lanes == 1);
    assert_true(described->ndim == 2 && described->strides[0] == 1 && described->strides[1] == 6);
    gpucore_buffer_destroy(x);
    assert_ok(gpucore_device_trim(device));

    assert_ok(gpucore_tensor_from_dlpack(device, described, &back));
    assert_ok(gpucore_convert(queue, gpucore_matrix(result, GPUCORE_F32, 2, 2), back, NULL));
    assert_ok(gpucore_read(queue, result, 0, actual, sizeof actual));
    assert_memory_equal(actual, ((const float[]){9, 15, 10, 16}), sizeof actual);
    assert_ok(gpucore_tensor_from_dlpack(device, described, &again));
    assert_refused(gpucore_gemm(queue, back, again, again, 1, 0, NULL), invalid, "c overlaps a");
    gpucore_buffer_destroy(back.buffer);
    gpucore_buffer_destroy(again.buffer);
    managed->deleter(managed);
}

/* As in DLPack 1.0's header. */
typedef struct versioned {
    uint32_t major, minor;
    void *manager_ctx;
    void (*deleter)(struct versioned *self);
    uint64_t flags;
    DLTensor dl_tensor;
} versioned;

static void every_type_and_a_reversed_view_of_rank_8_go_through_the_versioned_form(void **state) {
    (void)state;
    const struct {
        gpucore_type type;
        int code, bits;
    } types[] = {{GPUCORE_BOOL, 6, 8},       {GPUCORE_I16, kDLInt, 16},           {GPUCORE_U16, kDLUInt, 16},
                 {GPUCORE_U64, kDLUInt, 64}, {GPUCORE_COMPLEX64, kDLComplex, 64}, {GPUCORE_COMPLEX128, kDLComplex, 128},
                 {GPUCORE_U32, kDLUInt, 32}};
    uint32_t values[32], actual[6];
    for (uint32_t i = 0; i < 32; i++) values[i] = i;
    gpucore_buffer *x = upload(values, sizeof values), *result = upload(values, sizeof actual);
    const int64_t shape[] = {1, 1, 2, 1, 1, 1, 1, 3};
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        gpucore_tensor view = gpucore_flip(gpucore_flip(gpucore_view(x, types[i].type, 8, shape), 2), 7), back;
        void *exported = NULL;
        view.is_read_only = 1;
        assert_refused(gpucore_tensor_to_dlpack(view, &exported), invalid, "only the versioned form");
        assert_ok(gpucore_tensor_to_dlpack_versioned(view, &exported));
        versioned *managed = exported;
        assert_true(managed->major == 1 && managed->flags == 1 && managed->dl_tensor.strides[2] == -3);
        assert_true(managed->dl_tensor.dtype.code == types[i].code && managed->dl_tensor.dtype.bits == types[i].bits);
        assert_ok(gpucore_tensor_from_dlpack_versioned(device, managed, &back));
        assert_int_equal(back.type, view.type);
        assert_refused(gpucore_convert(queue, back, back, NULL), invalid, "y is read-only");
        if (back.type == GPUCORE_U32)
            assert_ok(gpucore_convert(queue, gpucore_view(result, GPUCORE_U32, 8, shape), back, NULL));
        assert_ok(gpucore_read(queue, result, 0, actual, sizeof actual));
        gpucore_buffer_destroy(back.buffer);
        managed->major = 2;
        assert_refused(gpucore_tensor_from_dlpack_versioned(device, managed, &back), GPUCORE_ERROR_UNSUPPORTED, "2.0");
        managed->deleter(managed);
    }
    assert_memory_equal(actual, ((const uint32_t[]){5, 4, 3, 2, 1, 0}), sizeof actual);
}

static void a_deleter_may_come_after_the_device_has_closed(void **state) {
    (void)state;
    gpucore_device *guest = adopt_our_device();
    gpucore_buffer *host = NULL;
    void *exported = NULL;
    assert_ok(gpucore_buffer_create_host(guest, 8, &host));
    assert_ok(gpucore_tensor_to_dlpack(gpucore_slice(gpucore_matrix(host, GPUCORE_BF16, 2, 2), 0, 1, 1), &exported));
    DLManagedTensor *managed = exported;
    assert_int_equal(managed->dl_tensor.device.device_type, kDLCPU);
    assert_int_equal(managed->dl_tensor.dtype.code, kDLBfloat);
    assert_ptr_equal(managed->dl_tensor.data, (char *)gpucore_buffer_data(host) + 4);
    gpucore_device_close(guest);
    managed->deleter(managed);
}

static void what_dlpack_can_t_say_or_we_can_t_take_is_refused(void **state) {
    (void)state;
    int32_t values[6] = {0};
    int64_t shape[] = {2, 3, 1, 1, 1, 1, 1, 1, 1};
    const DLTensor plain = {.data = values, .device = {kDLCPU, 0}, .ndim = 2, .dtype = {kDLInt, 32, 1}, .shape = shape};
    gpucore_tensor tensor;
    assert_ok(gpucore_tensor_from_dlpack(device, &plain, &tensor));
    assert_true(tensor.host == values && !tensor.buffer && tensor.type == GPUCORE_I32 && tensor.strides[0] == 3);
    assert_refused(gpucore_convert(queue, tensor, tensor, NULL), invalid, "only gpucore_gemm_split");

    DLTensor wrong = plain;
    wrong.dtype.bits = 24;
    assert_refused(gpucore_tensor_from_dlpack(device, &wrong, &tensor), GPUCORE_ERROR_UNSUPPORTED, "24 bits");
    wrong = plain;
    wrong.ndim = 9;
    assert_refused(gpucore_tensor_from_dlpack(device, &wrong, &tensor), invalid, "rank");
    wrong = plain;
    wrong.device.device_type = kDLMetal;
    assert_refused(gpucore_tensor_from_dlpack(device, &wrong, &tensor), invalid, "belongs to another device");

    void *exported = NULL;
    gpucore_buffer *x = upload("eighteen bytes...", 18);
    assert_refused(gpucore_tensor_to_dlpack(gpucore_matrix(x, GPUCORE_Q4_0, 1, 32), &exported), invalid, "quantised");
    assert_refused(gpucore_tensor_to_dlpack(gpucore_matrix(x, GPUCORE_F32, 1, 5), &exported), invalid,
                   "leaves its buffer");
    assert_null(exported);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_guest_shares_the_queue_and_the_buffer_and_frees_neither),
        cmocka_unit_test(wrong_handles_are_refused_by_name),
        cmocka_unit_test(a_copy_between_two_views_of_one_memory_must_not_overlap),
        cmocka_unit_test(another_context_s_handles_are_refused),
        cmocka_unit_test(a_view_goes_through_dlpack_and_outlives_its_buffer),
        cmocka_unit_test(every_type_and_a_reversed_view_of_rank_8_go_through_the_versioned_form),
        cmocka_unit_test(a_deleter_may_come_after_the_device_has_closed),
        cmocka_unit_test(what_dlpack_can_t_say_or_we_can_t_take_is_refused),
    };
    return RUN_ON_DEVICE("runtime_handles", tests);
}
