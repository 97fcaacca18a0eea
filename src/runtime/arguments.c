/* A launch's arguments: making them, checking them against the signature, and packing them. */
#include <string.h>

#include "src/runtime/runtime.h"

/* A gpucore_arg is one of these, then a value (or a pointer), then an offset (or a size). */
typedef enum gpucore_arg_kind {
    GPUCORE_ARG_BUFFER = 1,
    GPUCORE_ARG_NEGATIVE,
    GPUCORE_ARG_NATURAL,
    GPUCORE_ARG_FLOAT,
    GPUCORE_ARG_STRUCT
} gpucore_arg_kind;

static gpucore_arg gpucore_arg_make(gpucore_arg_kind kind, uint64_t value, uint64_t extent) {
    gpucore_arg arg = {{(uint64_t)kind, value, extent}};
    return arg;
}

static const void *gpucore_arg_pointer(const gpucore_arg *arg) { return (const void *)(uintptr_t)arg->opaque[1]; }

GPUCORE_API gpucore_arg gpucore_arg_buffer(gpucore_buffer *buffer, size_t offset) {
    return gpucore_arg_make(GPUCORE_ARG_BUFFER, (uintptr_t)buffer, offset);
}

GPUCORE_API gpucore_arg gpucore_arg_int(int64_t value) {
    return gpucore_arg_make(value < 0 ? GPUCORE_ARG_NEGATIVE : GPUCORE_ARG_NATURAL, (uint64_t)value, 0);
}

GPUCORE_API gpucore_arg gpucore_arg_uint(uint64_t value) { return gpucore_arg_make(GPUCORE_ARG_NATURAL, value, 0); }

GPUCORE_API gpucore_arg gpucore_arg_float(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return gpucore_arg_make(GPUCORE_ARG_FLOAT, bits, 0);
}

GPUCORE_API gpucore_arg gpucore_arg_struct(const void *data, size_t size) {
    return gpucore_arg_make(GPUCORE_ARG_STRUCT, (uintptr_t)data, size);
}

/* ---- Packing. Devices and hosts are little-endian, so a narrow value is the first bytes of a wide one. ---- */

/* The bits of a double, rounded to nearest even in a narrower format. */
static uint64_t gpucore_narrow_float(uint64_t bits, int exponent_bits, int fraction_bits) {
    const uint64_t one = 1, fraction = bits & ((one << 52) - 1);
    const uint64_t sign = bits >> 63 << (exponent_bits + fraction_bits);
    const uint64_t infinity = ((one << exponent_bits) - 1) << fraction_bits;
    const int wide_exponent = (int)(bits >> 52 & 0x7ff);
    if (wide_exponent == 0x7ff) return sign | infinity | (fraction ? one << (fraction_bits - 1) : 0);

    int exponent = wide_exponent - 1023 + (1 << (exponent_bits - 1)) - 1, dropped = 52 - fraction_bits;
    if (exponent < 1) { /* subnormal */
        dropped += 1 - exponent;
        exponent = 1;
    }
    if (dropped > 53) return sign;
    uint64_t significand = fraction | one << 52;
    significand = (significand + (one << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    uint64_t magnitude = ((uint64_t)(exponent - 1) << fraction_bits) + significand; /* the leading 1 carries */
    return sign | (magnitude < infinity ? magnitude : infinity);
}

static gpucore_status gpucore_fail_arg_kind(const gpucore_arg *arg, const char *maker) {
    const char *given = "was not made by a gpucore_arg_ function";
    switch (arg->opaque[0]) {
    case GPUCORE_ARG_BUFFER: given = "is a buffer"; break;
    case GPUCORE_ARG_NEGATIVE:
    case GPUCORE_ARG_NATURAL: given = "is an integer"; break;
    case GPUCORE_ARG_FLOAT: given = "is a floating-point number"; break;
    case GPUCORE_ARG_STRUCT: given = "is a struct"; break;
    default: break;
    }
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the argument %s; use %s", given, maker);
}

static gpucore_status gpucore_pack_pointer(const gpucore_device *device, const gpucore_lang_parameter *parameter,
                                           const gpucore_arg *arg, unsigned char *to, const gpucore_memory **memory) {
    if (arg->opaque[0] != GPUCORE_ARG_BUFFER) return gpucore_fail_arg_kind(arg, "gpucore_arg_buffer");
    const gpucore_buffer *given = (const gpucore_buffer *)gpucore_arg_pointer(arg);
    if (given && !gpucore_handle_is_live(given)) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the buffer was destroyed");
    const gpucore_buffer_object *buffer = given ? gpucore_buffer_behind(given) : NULL;
    unsigned long long offset = arg->opaque[2], size = buffer ? buffer->size : 0;
    if (buffer && buffer->owned.device != device)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the buffer belongs to another device (%s: %s)",
                            buffer->owned.device->adapter->info.backend, buffer->owned.device->adapter->name);
    if (offset > size)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "offset %llu is past the end of the buffer's %llu bytes", offset,
                            size);
    if (parameter->pointee_alignment && offset % parameter->pointee_alignment)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "offset %llu is no multiple of %d; offsets are in bytes", offset,
                            (int)parameter->pointee_alignment);

    uint64_t address = buffer ? buffer->memory.address + offset : 0;
    memcpy(to, &address, sizeof address);
    *memory = buffer ? &buffer->memory : NULL;
    return GPUCORE_OK;
}

static gpucore_status gpucore_pack_integer(const gpucore_lang_parameter *parameter, const gpucore_arg *arg,
                                           unsigned char *to) {
    uint64_t value = arg->opaque[1];
    int is_signed = parameter->kind == GPUCORE_LANG_PARAMETER_SIGNED;
    uint64_t largest = UINT64_MAX >> (64 - 8 * parameter->size + (size_t)is_signed);
    if (parameter->kind == GPUCORE_LANG_PARAMETER_BOOL) largest = 1;

    if (arg->opaque[0] == GPUCORE_ARG_NEGATIVE) {
        if (!is_signed || ~value > largest)
            return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%lld is out of its range", (long long)value);
    } else if (arg->opaque[0] != GPUCORE_ARG_NATURAL) {
        return gpucore_fail_arg_kind(arg, "gpucore_arg_int");
    } else if (value > largest) {
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%llu is out of its range", (unsigned long long)value);
    }
    memcpy(to, &value, parameter->size);
    return GPUCORE_OK;
}

static gpucore_status gpucore_pack_float(const gpucore_lang_parameter *parameter, const gpucore_arg *arg,
                                         unsigned char *to) {
    if (arg->opaque[0] != GPUCORE_ARG_FLOAT) return gpucore_fail_arg_kind(arg, "gpucore_arg_float");
    uint64_t bits = arg->opaque[1];
    if (parameter->kind == GPUCORE_LANG_PARAMETER_BF16)
        bits = gpucore_narrow_float(bits, 8, 7);
    else if (parameter->size == 2)
        bits = gpucore_narrow_float(bits, 5, 10);
    else if (parameter->size == 4)
        bits = gpucore_narrow_float(bits, 8, 23);
    memcpy(to, &bits, parameter->size);
    return GPUCORE_OK;
}

static gpucore_status gpucore_pack_struct(const gpucore_lang_parameter *parameter, const gpucore_arg *arg,
                                          unsigned char *to) {
    if (arg->opaque[0] != GPUCORE_ARG_STRUCT) return gpucore_fail_arg_kind(arg, "gpucore_arg_struct");
    if (!gpucore_arg_pointer(arg)) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "the argument's data is NULL");
    if (arg->opaque[2] != parameter->size)
        return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "it has %llu bytes, but the argument has %llu",
                            (unsigned long long)parameter->size, (unsigned long long)arg->opaque[2]);
    memcpy(to, gpucore_arg_pointer(arg), parameter->size);
    return GPUCORE_OK;
}

static gpucore_status gpucore_pack_argument(const gpucore_kernel_object *kernel, size_t position,
                                            const gpucore_arg *arg, const gpucore_dispatch *dispatch) {
    const gpucore_lang_parameter *parameter = &kernel->source.program.parameters[position];
    unsigned char *to = dispatch->arguments + parameter->offset;
    switch (kernel->parameters[position].kind) {
    case GPUCORE_PARAMETER_BUFFER:
        return gpucore_pack_pointer(kernel->owned.device, parameter, arg, to, &dispatch->memories[position]);
    case GPUCORE_PARAMETER_INT: return gpucore_pack_integer(parameter, arg, to);
    case GPUCORE_PARAMETER_FLOAT: return gpucore_pack_float(parameter, arg, to);
    default: return gpucore_pack_struct(parameter, arg, to);
    }
}

static void gpucore_pack_hidden_pointers(const gpucore_kernel_object *kernel, gpucore_dispatch *dispatch) {
    const gpucore_lang_program *program = &kernel->source.program;
    const gpucore_alarm *alarm = &kernel->alarm;
    const gpucore_memory **memories = dispatch->memories + program->parameter_count;
    size_t offsets[GPUCORE_HIDDEN_POINTERS], count = gpucore_hidden_pointer_offsets(program, offsets);
    if (kernel->constants) memories[0] = &gpucore_buffer_behind(kernel->constants)->memory;
    if (alarm->source) memories[count - 1] = alarm->in_device.size ? &alarm->in_device : &alarm->in_host;
    for (size_t i = 0; i < count; i++) {
        memcpy(dispatch->arguments + offsets[i], &memories[i]->address, sizeof(uint64_t));
        if (memories[i]->host) dispatch->uses_host_memory = 1;
    }
}

static gpucore_status gpucore_fail_arg_count(const gpucore_kernel_object *kernel, size_t count) {
    gpucore_set_error("%llu arguments were given for %llu parameters (", (unsigned long long)count,
                      (unsigned long long)kernel->info.parameter_count);
    for (size_t i = 0; i < kernel->info.parameter_count; i++)
        gpucore_set_error("%s%s%s", gpucore_last_error(), i ? ", " : "", kernel->parameters[i].name);
    return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "%s)", gpucore_last_error());
}

GPUCORE_INTERNAL gpucore_status gpucore_arguments_pack(const gpucore_kernel_object *kernel, const gpucore_arg *args,
                                                       size_t count, gpucore_dispatch *dispatch) {
    const gpucore_lang_program *program = &kernel->source.program;
    if (count != program->parameter_count) return gpucore_fail_arg_count(kernel, count);
    if (count && !args) return GPUCORE_FAIL(GPUCORE_ERROR_INVALID, "`args` is NULL");

    memset(dispatch->arguments, 0, (program->argument_bytes + 3) / 4 * 4);
    for (size_t i = 0; i < count; i++) {
        dispatch->memories[i] = NULL;
        gpucore_status status = gpucore_pack_argument(kernel, i, &args[i], dispatch);
        if (status != GPUCORE_OK)
            return GPUCORE_FAIL(status, "args[%d], for `%s` (%s): %s", (int)i, kernel->parameters[i].name,
                                kernel->parameters[i].type, gpucore_last_error());
        if (dispatch->memories[i] && dispatch->memories[i]->host) dispatch->uses_host_memory = 1;
    }
    dispatch->memories[count] = dispatch->memories[count + 1] = NULL;
    if (kernel->constants || kernel->alarm.source) gpucore_pack_hidden_pointers(kernel, dispatch);
    return GPUCORE_OK;
}
