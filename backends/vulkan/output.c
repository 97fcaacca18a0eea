/* The host's half of printf. Kernels leave records in the host's memory, as src/lang/lang.h describes them, and the
 * next wait prints those. */
#include <stdio.h>

#include "backends/vulkan/vulkan.h"

enum { GPUCORE_VK_OUTPUT_WORDS = 1 << 21 };

typedef struct gpucore_vk_output {
    uint32_t asked, room;
    uint32_t records[GPUCORE_VK_OUTPUT_WORDS];
} gpucore_vk_output;

static gpucore_status gpucore_vk_make_output(gpucore_vk_device *device) {
    GPUCORE_TRY(gpucore_vk_allocate(device, sizeof(gpucore_vk_output), GPUCORE_VK_SEEN_BY_HOST,
                                    GPUCORE_VK_MEMORY_PROPERTY_HOST_CACHED_BIT, &device->output));
    gpucore_vk_output *output = (gpucore_vk_output *)(void *)device->output.mapped;
    output->asked = 0;
    output->room = GPUCORE_VK_OUTPUT_WORDS;
    gpucore_flag_raise(&device->has_output);
    return GPUCORE_OK;
}

GPUCORE_INTERNAL gpucore_status gpucore_vk_need_output(gpucore_vk_device *device) {
    gpucore_lock_acquire(&device->submission_lock);
    gpucore_status status = device->output.mapped ? GPUCORE_OK : gpucore_vk_make_output(device);
    gpucore_lock_release(&device->submission_lock);
    return status;
}

/* The format is checked and rebuilt, since a kernel that writes out of bounds could leave any bytes here. */
static void gpucore_vk_print_value(const char *flags, size_t flag_count, char conversion, int is_long, uint64_t bits) {
    char format[40];
    int is_real = strchr("fFeEgGaA", conversion) != NULL;
    snprintf(format, sizeof format, "%%%.*s%s%c", (int)(flag_count < 32 ? flag_count : 32), flags,
             is_long && !is_real && conversion != 'c' ? "ll" : "", conversion);
    uint32_t word = (uint32_t)bits;
    float single;
    double real;
    memcpy(&single, &word, sizeof single);
    memcpy(&real, &bits, sizeof real);
    if (is_real)
        printf(format, is_long ? real : (double)single);
    else if (is_long && conversion != 'c')
        printf(format, (unsigned long long)bits);
    else
        printf(format, (unsigned)word);
}

static void gpucore_vk_print_record(const uint32_t *words, const uint32_t *end) {
    const char *text = (const char *)words, *text_end = (const char *)memchr(text, 0, 4 * (size_t)(end - words));
    if (!text_end) return;
    words += (text_end - text) / 4 + 1;
    while (*text) {
        if (text[0] != '%' || text[1] == '%') {
            text += *text == '%';
            putchar(*text++);
            continue;
        }
        size_t flag_count = strspn(text + 1, "-+ #0123456789."), length = strspn(text + 1 + flag_count, "l");
        const char *conversion = text + 1 + flag_count + length;
        int is_long = length > 0;
        if (!*conversion || !strchr("diouxXcfFeEgGaA", *conversion) || end - words <= is_long) return;
        gpucore_vk_print_value(text + 1, flag_count, *conversion, is_long,
                               is_long ? (uint64_t)words[1] << 32 | words[0] : words[0]);
        words += 1 + is_long;
        text = conversion + 1;
    }
}

/* Gives 0 if some didn't fit. */
static int gpucore_vk_print_records(gpucore_vk_output *output) {
    uint32_t asked = output->asked, left = asked < GPUCORE_VK_OUTPUT_WORDS ? asked : (uint32_t)GPUCORE_VK_OUTPUT_WORDS;
    for (const uint32_t *record = output->records; left > 0 && *record > 0 && *record <= left; record += *record) {
        gpucore_vk_print_record(record + 1, record + *record);
        left -= *record;
    }
    fflush(stdout);
    output->asked = 0;
    return asked <= GPUCORE_VK_OUTPUT_WORDS;
}

/* Another queue's kernel may still be printing, so all submitted work must end first, and no more may start. */
GPUCORE_INTERNAL gpucore_status gpucore_vk_wait_and_print(gpucore_vk_device *device, const gpucore_vk_point *point) {
    GPUCORE_TRY(gpucore_vk_wait(device, point));
    if (!gpucore_flag_is_raised(&device->has_output)) return GPUCORE_OK;
    gpucore_vk_output *output = (gpucore_vk_output *)(void *)device->output.mapped;
    gpucore_status status = GPUCORE_OK;
    int is_whole = 1;
    gpucore_lock_acquire(&device->submission_lock);
    if (output->asked) {
        status = gpucore_vk_wait(device, &device->lanes[GPUCORE_VK_COMPUTE_LANE].reached);
        if (status == GPUCORE_OK) is_whole = gpucore_vk_print_records(output);
    }
    gpucore_lock_release(&device->submission_lock);
    if (!is_whole)
        gpucore_log(&device->host->logger, GPUCORE_LOG_WARNING,
                    "kernels printed more than 8 MiB between two waits, and the rest was lost");
    return status;
}
