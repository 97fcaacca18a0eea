#include "mirror.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/config/numbers.h"

enum { POISON = 0xff, TRAILING_ELEMENTS = 16 };

static uint64_t random_state = 1;

void random_seed(uint64_t seed) { random_state = seed; }

int random_below(int limit) {
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((random_state >> 33) % (uint64_t)limit);
}

layout random_layout(int rank, char order[8]) {
    for (int i = 0; i < rank; i++) {
        int other = random_below(i + 1);
        order[i] = order[other];
        order[other] = (char)('0' + i);
    }
    int offset = random_below(3), padding = random_below(2);
    int kind = random_below(4 << rank);
    return (layout){order, offset, padding, kind % 4 == 0, kind % 4 == 1 ? (unsigned)kind / 4 : 0};
}

int random_case_count(void) {
    const char *asked = getenv("GPUCORE_TEST_CASES");
    if (asked) return (int)strtol(asked, NULL, 10);
    return gpucore_device_describe(device)->kind == GPUCORE_DEVICE_CPU ? 4 : 24;
}

int device_has(gpucore_capability capability) {
    return (gpucore_device_describe(device)->capabilities & capability) != 0;
}

static double round_to_format(double value, int digits, int lowest_exponent, double largest) {
    if (value == 0 || !isfinite(value)) return value;
    int exponent = ilogb(value) < lowest_exponent ? lowest_exponent : ilogb(value);
    double rounded = ldexp(nearbyint(ldexp(value, digits - 1 - exponent)), exponent - digits + 1);
    return fabs(rounded) > largest ? copysign(INFINITY, value) : rounded;
}

static double round_to_range(double value, double low, double high) {
    return isnan(value) ? 0 : fmin(fmax(nearbyint(value), low), high);
}

double round_to_type(double value, gpucore_type type) {
    switch (type) {
    case GPUCORE_F32: return round_to_format(value, 24, -126, 0x1.fffffep127);
    case GPUCORE_F16: return round_to_format(value, 11, -14, 65504);
    case GPUCORE_BF16: return round_to_format(value, 8, -126, 0x1.fep127);
    case GPUCORE_I8: return round_to_range(value, INT8_MIN, INT8_MAX);
    case GPUCORE_U8: return round_to_range(value, 0, UINT8_MAX);
    case GPUCORE_I32: return round_to_range(value, INT32_MIN, INT32_MAX);
    case GPUCORE_I64: return round_to_range(value, -0x1p63, 0x1p63);
    case GPUCORE_BOOL: return value != 0;
    case GPUCORE_I16: return round_to_range(value, INT16_MIN, INT16_MAX);
    case GPUCORE_U16: return round_to_range(value, 0, UINT16_MAX);
    case GPUCORE_U32: return round_to_range(value, 0, UINT32_MAX);
    case GPUCORE_U64: return round_to_range(value, 0, 0x1p64);
    default: return value;
    }
}

static uint64_t encode_f16(double value) {
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value)) return sign | (isnan(value) ? 0x7e00 : 0x7c00);
    int exponent = fabs(value) < 0x1p-14 ? -14 : ilogb(value);
    return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)ldexp(fabs(value), 10 - exponent));
}

static double decode_f16(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

typedef union number {
    uint64_t bits;
    int64_t whole;
    double f64;
    float f32;
} number;

/* Of a value that the type holds exactly. */
static uint64_t encode(double value, gpucore_type type) {
    number single = {.f32 = (float)value}, wide = {.f64 = value};
    switch (type) {
    case GPUCORE_F32: return single.bits;
    case GPUCORE_F16: return encode_f16(value);
    case GPUCORE_BF16: return single.bits >> 16;
    case GPUCORE_F64: return wide.bits;
    case GPUCORE_U64: return value >= 0x1p64 ? UINT64_MAX : (uint64_t)value;
    default: return (uint64_t)(value >= 0x1p63 ? INT64_MAX : (int64_t)value);
    }
}

static double decode(uint64_t bits, gpucore_type type) {
    number value = {.bits = type == GPUCORE_BF16 ? bits << 16 : bits};
    switch (type) {
    case GPUCORE_F16: return decode_f16(bits);
    case GPUCORE_F64: return value.f64;
    case GPUCORE_I8: return (int8_t)bits;
    case GPUCORE_I16: return (int16_t)bits;
    case GPUCORE_I32: return (int32_t)bits;
    case GPUCORE_I64: return (double)value.whole;
    case GPUCORE_F32:
    case GPUCORE_BF16: return value.f32;
    default: return (double)bits;
    }
}

static size_t byte_of(const gpucore_tensor *view, int64_t position) {
    int64_t element = 0;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        element += position % view->shape[axis] * view->strides[axis];
        position /= view->shape[axis];
    }
    return view->offset + (size_t)(element * gpucore_type_size(view->type));
}

mirror mirror_create(gpucore_type type, const int64_t *shape, layout how) {
    int rank = 0;
    while (shape[rank] >= 0) rank++;
    mirror tensor = {gpucore_view(NULL, type, rank, shape), 1, NULL};
    int64_t stride = 1 + how.gap;
    for (int place = rank - 1; place >= 0; place--) {
        int axis = how.order ? how.order[place] - '0' : place;
        tensor.view.strides[axis] = stride;
        stride = stride * gpucore_larger(shape[axis], 1) + (place == rank - 1 ? how.padding : 0);
        tensor.count *= shape[axis];
    }
    size_t size = (size_t)gpucore_type_size(type), bytes = (size_t)(how.offset + stride + TRAILING_ELEMENTS) * size;
    const unsigned char poison = POISON;
    tensor.view.offset = (size_t)how.offset * size;
    for (int axis = 0; axis < rank; axis++)
        if (how.backwards >> axis & 1) tensor.view = gpucore_flip(tensor.view, axis);
    assert_ok(gpucore_buffer_create(device, bytes, &tensor.view.buffer));
    assert_ok(gpucore_fill(queue, tensor.view.buffer, 0, bytes, &poison, 1));
    tensor.values = malloc((size_t)(tensor.count + 1) * sizeof(double));
    for (int64_t i = 0; i < tensor.count; i++) tensor.values[i] = NAN;
    return tensor;
}

void mirror_destroy(mirror *tensor) {
    gpucore_buffer_destroy(tensor->view.buffer);
    free(tensor->values);
}

gpucore_tensor mirror_as_complex(const mirror *parts) {
    gpucore_tensor view = parts->view;
    view.type = view.type == GPUCORE_F64 ? GPUCORE_COMPLEX128 : GPUCORE_COMPLEX64;
    view.rank--;
    for (int axis = 0; axis < view.rank; axis++) view.strides[axis] /= 2;
    return view;
}

void mirror_upload(mirror *tensor) {
    size_t size = gpucore_buffer_size(tensor->view.buffer);
    unsigned char *bytes = memset(malloc(size), POISON, size);
    for (int64_t i = 0; i < tensor->count; i++) {
        tensor->values[i] = round_to_type(tensor->values[i], tensor->view.type);
        uint64_t bits = encode(tensor->values[i], tensor->view.type);
        memcpy(bytes + byte_of(&tensor->view, i), &bits, (size_t)gpucore_type_size(tensor->view.type));
    }
    assert_ok(gpucore_write(queue, tensor->view.buffer, 0, bytes, size));
    free(bytes);
}

void mirror_fill_whole(mirror *tensor, int low, int high) {
    for (int64_t i = 0; i < tensor->count; i++) tensor->values[i] = low + random_below(high - low + 1);
    mirror_upload(tensor);
}

void mirror_fill_random(mirror *tensor, double size) {
    for (int64_t i = 0; i < tensor->count; i++) tensor->values[i] = size * (random_below(1 << 30) * 0x1p-29 - 1);
    mirror_upload(tensor);
}

double mirror_broadcast(const mirror *tensor, const gpucore_tensor *target, int64_t position) {
    int64_t own = 0, stride = 1;
    for (int back = 1; back <= tensor->view.rank; back++) {
        int64_t extent = tensor->view.shape[tensor->view.rank - back], whole = target->shape[target->rank - back];
        own += position % whole % extent * stride;
        position /= whole;
        stride *= extent;
    }
    return tensor->values[own];
}

static int matches(double actual, double expected, double tolerance, gpucore_type type) {
    if (isnan(round_to_type(expected, type))) return isnan(actual);
    return actual >= round_to_type(expected - tolerance, type) && actual <= round_to_type(expected + tolerance, type);
}

static void check_within(const mirror *tensor, const double *expected, double absolute, double relative,
                         const char *label) {
    gpucore_plan plan = gpucore_queue_last_plan(queue);
    size_t size = gpucore_buffer_size(tensor->view.buffer), element_size = (size_t)gpucore_type_size(tensor->view.type);
    unsigned char *bytes = malloc(size);
    assert_ok(gpucore_read(queue, tensor->view.buffer, 0, bytes, size));

    int64_t wrong = 0, strays = 0;
    for (int64_t i = 0; i < tensor->count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, bytes + byte_of(&tensor->view, i), element_size);
        memset(bytes + byte_of(&tensor->view, i), POISON, element_size);
        double actual = decode(bits, tensor->view.type);
        double tolerance = absolute + (isfinite(expected[i]) ? relative * fabs(expected[i]) : 0);
        if (!matches(actual, expected[i], tolerance, tensor->view.type) && wrong++ < 3)
            print_error("element %lld is %.17g, not %.17g\n", (long long)i, actual, expected[i]);
    }
    for (size_t i = 0; i < size; i++) strays += bytes[i] != POISON;
    free(bytes);
    if (wrong || strays)
        fail_msg("%s (%s): %lld of %lld elements are wrong, and %lld bytes outside them were written", label,
                 plan.config, (long long)wrong, (long long)tensor->count, (long long)strays);
}

void mirror_check(const mirror *tensor, const double *expected, double tolerance, const char *label) {
    check_within(tensor, expected, tolerance, 0, label);
}

void mirror_check_relative(const mirror *tensor, const double *expected, double tolerance, const char *label) {
    check_within(tensor, expected, 0, tolerance, label);
}
