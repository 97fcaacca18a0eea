/* A libFuzzer harness: whatever the bytes, the tuning file's reader gives records that survive saving, or a message.
 * Each record's config then goes to the chooser, as a tuned product's would.
 *
 * No fuzzer guesses a checksum, so a line that ends with a tab is given the right one.
 */
#include <stdlib.h>
#include <string.h>

#include "gpucore.h"

static const gpucore_device_info gpu = {
    .name = "a GPU", .kind = GPUCORE_DEVICE_DISCRETE, .max_threads = 1024, .compute_units = 132};
static const gpucore_device_traits kinds_of_gpu[] = {
    {.ptx_level = 90, .has_clusters = 1, .copies_words = 1, .wave_size = 32, .shared_bytes = 227 << 10},
    {.amd_target = "gfx942", .wave_size = 64, .shared_bytes = 64 << 10},
    {.amd_target = "gfx1100", .wave_size = 32, .shared_bytes = 64 << 10},
    {.f16 = {{16, 16, 16}, {32, 32, 16}}, .wave_size = 32, .shared_bytes = 48 << 10},
};

static void require(int condition) {
    if (!condition) abort();
}

static gpucore_text with_checksums(const uint8_t *bytes, size_t size) {
    gpucore_text text = {0};
    for (size_t i = 0, line_start = 0; i < size; i++) {
        if (bytes[i] == '\n' && i > 0 && bytes[i - 1] == '\t')
            gpucore_text_format(
                &text, "%llu",
                (unsigned long long)gpucore_record_checksum(text.data + line_start, text.length - line_start));
        gpucore_text_append_bytes(&text, &bytes[i], 1);
        if (bytes[i] == '\n') line_start = text.length;
    }
    return text;
}

static void choose_with(const gpucore_config *request, gpucore_type type, int64_t rows) {
    const int64_t columns = 1024, depth = 4096;
    gpucore_product product = {.k = depth, .alpha = 1, .allows_tf32 = 1};
    for (int which = GPUCORE_A; which <= GPUCORE_C; which++) product.tensors[which].type = type;
    product.dimensions[GPUCORE_A] = (gpucore_dimension){rows, depth, 1, columns, 0};
    product.dimensions[GPUCORE_B] = (gpucore_dimension){columns, depth, 1, 1, 0};
    gpucore_product_class problem = gpucore_product_classify(&product);
    problem.scratch_bytes = GPUCORE_DEFAULT_SCRATCH_BYTES;
    for (size_t i = 0; i < GPUCORE_COUNT(kinds_of_gpu); i++) {
        gpucore_config config;
        gpucore_plan plan;
        gpucore_chooser chooser = gpucore_chooser_for((gpucore_hardware){&gpu, &kinds_of_gpu[i]});
        if (gpucore_chooser_pick(&chooser, &problem, request, &config) == GPUCORE_OK)
            gpucore_config_print(&config, &plan);
    }
}

static void use_record(const gpucore_tuning_record *record) {
    gpucore_config request;
    gpucore_profile profile;
    gpucore_profile_read(&profile, record->fields[GPUCORE_FIELD_CONFIG]);
    require(gpucore_problem_distance(record->fields[GPUCORE_FIELD_PROBLEM], "64x64x64 batch=2") >= 1);
    if (gpucore_config_parse(record->fields[GPUCORE_FIELD_CONFIG], &request) != GPUCORE_OK) return;
    choose_with(&request, GPUCORE_F16, 1);
    choose_with(&request, GPUCORE_F16, 1024);
    choose_with(&request, GPUCORE_F32, 1024);
}

static void check_saving(const gpucore_records *records) {
    gpucore_records again;
    require(gpucore_records_parse(gpucore_records_print(records, NULL, 0), &again) == GPUCORE_OK);
    require(again.count == records->count);
    for (size_t i = 0; i < again.count; i++) {
        const gpucore_tuning_record *first = &records->items[i], *second = &again.items[i];
        require(gpucore_records_share_fields(first, second, GPUCORE_TEXT_FIELDS));
        require(first->picoseconds == second->picoseconds && first->nanojoules == second->nanojoules);
    }
    gpucore_records_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    gpucore_records records;
    gpucore_status status = gpucore_records_parse(with_checksums(bytes, size), &records);
    require(status == GPUCORE_OK || (status == GPUCORE_ERROR_IO && strncmp(gpucore_last_error(), "it", 2) == 0));
    if (status == GPUCORE_OK) check_saving(&records);
    for (size_t i = 0; i < records.count; i++) use_record(&records.items[i]);
    gpucore_records_free(&records);
    return 0;
}
