/* Views and overlaps, against walking every element. No device is needed. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "gpucore.h"

enum { ARENA_BYTES = 4096 };

static int random_below(int limit) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int)((state >> 8) % (uint32_t)limit);
}

static int64_t element_at(const gpucore_tensor *tensor, int64_t position) {
    int64_t element = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        element += position % tensor->shape[axis] * tensor->strides[axis];
        position /= tensor->shape[axis];
    }
    return element;
}

static gpucore_tensor random_view(void) {
    gpucore_tensor tensor = {.type = random_below(2) ? GPUCORE_F32 : GPUCORE_F16, .rank = random_below(4)};
    tensor.offset = (size_t)random_below(24) * (size_t)gpucore_type_size(tensor.type);
    for (int axis = 0; axis < tensor.rank; axis++) {
        tensor.shape[axis] = 1 + random_below(4);
        tensor.strides[axis] = random_below(20);
    }
    return tensor;
}

/* Sets `mark` on each byte of the view, and returns the marks that were there. */
static int cover(unsigned char *bytes, const gpucore_tensor *tensor, int mark) {
    int met = 0, size = gpucore_type_size(tensor->type);
    for (int64_t position = 0; position < gpucore_tensor_count(tensor); position++) {
        for (int i = 0; i < size; i++) {
            unsigned char *byte = bytes + tensor->offset + element_at(tensor, position) * size + i;
            met |= *byte;
            *byte |= (unsigned char)mark;
        }
    }
    return met;
}

static void overlaps_are_exact(void **state) {
    (void)state;
    for (int i = 0; i < 20000; i++) {
        unsigned char bytes[ARENA_BYTES] = {0};
        gpucore_tensor a = random_view(), b = random_view();
        assert_int_equal(gpucore_tensor_overlaps_itself(&a), cover(bytes, &a, 1));
        assert_int_equal(gpucore_tensors_overlap(&a, &b), cover(bytes, &b, 2) & 1);
    }
}

static void slices_of_a_huge_matrix_are_apart(void **state) {
    (void)state;
    gpucore_tensor whole = gpucore_matrix(NULL, GPUCORE_F16, 50000000, 12288);
    gpucore_tensor left = gpucore_slice(whole, 1, 0, 4096), right = gpucore_slice(whole, 1, 4096, 8192);
    gpucore_tensor middle = gpucore_transpose(gpucore_slice(whole, 1, 4095, 2), 0, 1);
    assert_false(gpucore_tensors_overlap(&left, &right));
    assert_true(gpucore_tensors_overlap(&left, &middle));
    assert_true(gpucore_tensors_overlap(&middle, &right));
}

static void a_reshape_keeps_the_order_or_is_refused(void **state) {
    (void)state;
    const int64_t shapes[][3] = {{48, 1, 1}, {2, 24, 1}, {4, -1, 3}, {1, 8, 6}, {2, 2, 12}, {6, 4, 2}, {4, 6, 2}};
    gpucore_tensor whole = gpucore_view(NULL, GPUCORE_F32, 3, (int64_t[]){4, 2, 12});
    gpucore_tensor sources[] = {gpucore_view(NULL, GPUCORE_F32, 2, (int64_t[]){6, 8}), gpucore_slice(whole, -1, 3, 6),
                                gpucore_permute(gpucore_slice(whole, 2, 0, 6), (int[]){0, 2, 1})};
    const char *const possible[] = {"1111111", "0001000", "0000001"};
    for (size_t source = 0; source < 3; source++) {
        for (size_t shape = 0; shape < 7; shape++) {
            gpucore_tensor reshaped = gpucore_reshape(sources[source], 3, shapes[shape]);
            assert_int_equal(reshaped.error == NULL, possible[source][shape] == '1');
            assert_int_equal(reshaped.offset, sources[source].offset);
            for (int64_t position = 0; !reshaped.error && position < 48; position++)
                assert_int_equal(element_at(&reshaped, position), element_at(&sources[source], position));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlaps_are_exact),
        cmocka_unit_test(slices_of_a_huge_matrix_are_apart),
        cmocka_unit_test(a_reshape_keeps_the_order_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
