#include "bench/machine.h"

#include <math.h>
#include <stdlib.h>

#include "bench/inputs.h"

enum { SET_ALIGNMENT = 1024 };
static const size_t BALLAST_HALF = 64 * MEBIBYTE;

static size_t round_up(size_t size, size_t multiple) { return (size + multiple - 1) / multiple * multiple; }

/* Vulkan doesn't tell the cache's size, so the floor is what makes a card's backends comparable. */
size_t footprint_beyond_cache(const gpucore_device_info *device) {
    if (device->kind == GPUCORE_DEVICE_CPU) return 32 * MEBIBYTE;
    return 2 * device->cache_bytes > 256 * MEBIBYTE ? 2 * device->cache_bytes : 256 * MEBIBYTE;
}

rotation plan_rotation(const problem *problem, size_t footprint) {
    rotation rotation;
    size_t set_bytes = 0;
    for (operand which = FIRST_INPUT; which < OPERANDS; which++) {
        gpucore_type type = operand_layout(problem, which).type;
        size_t alignment = SET_ALIGNMENT * (is_quantised(type) ? type_size(type) : 1); /* a set starts at a block */
        rotation.strides[which] = round_up(operand_bytes(problem, which), alignment);
        set_bytes += rotation.strides[which];
    }
    rotation.sets = footprint > set_bytes ? (footprint + set_bytes - 1) / set_bytes : 1;
    return rotation;
}

static bool reserve(machine *machine, int buffer, size_t size) {
    if (size <= machine->capacity[buffer]) return true;
    size = round_up(size, size < 64 * MEBIBYTE ? MEBIBYTE : 64 * MEBIBYTE);
    machine->capacity[buffer] = 0;
    if (buffer < OUTPUT) machine->filled_with[buffer] = 0;
    if (!machine->reallocate(buffer, size)) return false;
    machine->capacity[buffer] = size;
    return true;
}

bool reserve_operands(machine *machine, const rotation *rotation) {
    for (int buffer = 0; buffer < OPERANDS; buffer++)
        if (!reserve(machine, buffer, rotation->sets * rotation->strides[buffer])) return false;
    return true;
}

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* Uploads one period, then doubles it on the device until the buffer is full. */
static bool fill_input(machine *machine, operand which, gpucore_type type) {
    void *elements = encode_input(which, type);
    size_t capacity = machine->capacity[which], filled = smaller(type_bytes(type, input_period(type)), capacity);
    bool ok = machine->write(which, 0, elements, filled);
    free(elements);
    for (; ok && filled < capacity; filled *= 2)
        ok = machine->copy(which, filled, which, 0, smaller(filled, capacity - filled));
    return ok;
}

static bool fill_bias(machine *machine, const problem *problem) {
    gpucore_type type = operand_layout(problem, OUTPUT).type;
    size_t count = (size_t)problem->gemm.n, size = type_bytes(type, count);
    void *elements = resize(NULL, size, 1);
    for (size_t i = 0; i < count; i++) store_element(elements, i, type, bias_of((int64_t)i));
    bool ok = reserve(machine, BIAS, size) && machine->write(BIAS, 0, elements, size);
    free(elements);
    return ok;
}

bool fill_inputs(machine *machine, const problem *problem) {
    for (operand which = FIRST_INPUT; which < OUTPUT; which++) {
        gpucore_type type = operand_layout(problem, which).type;
        if (machine->capacity[which] == 0 || machine->filled_with[which] == type) continue;
        if (!fill_input(machine, which, type)) return false;
        machine->filled_with[which] = type;
    }
    return !problem->has_epilogue || fill_bias(machine, problem);
}

static bool copy_ballast(machine *machine, int times) {
    for (int i = 0; i < times; i++)
        if (!machine->copy(BALLAST, BALLAST_HALF, BALLAST, 0, BALLAST_HALF)) return false;
    return true;
}

static bool weigh_ballast(machine *machine) {
    enum { COPIES = 16 };
    double seconds;
    if (!reserve(machine, BALLAST, 2 * BALLAST_HALF) || !machine->poison(BALLAST, BALLAST_HALF) ||
        !copy_ballast(machine, COPIES) || !machine->start_clock() || !copy_ballast(machine, COPIES) ||
        !machine->stop_clock(&seconds))
        return false;
    machine->ballast_seconds = fmax(seconds / COPIES, 1e-5);
    return true;
}

bool keep_busy(machine *machine, double seconds) {
    if (machine->ballast_seconds == 0 && !weigh_ballast(machine)) return false;
    return copy_ballast(machine, (int)ceil(seconds / machine->ballast_seconds));
}
