/* The tuning file's text. Its numbers are whole, so that no locale can change them. */
#include "src/config/tunings.h"

#include <string.h>

#define GPUCORE_TUNING_HEADING "gpucore tuning "
#define GPUCORE_TUNING_END "end"
enum { GPUCORE_TUNING_VERSION = 1, GPUCORE_RECORD_FIELDS = GPUCORE_TEXT_FIELDS + 3 };

/* FNV-1a. The format fixes it, where gpucore_hash is free to change. */
static uint64_t gpucore_record_checksum(const char *line, size_t length) {
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)line[i]) * 16777619u;
    return hash;
}

static int gpucore_parse_whole(const char *digits, uint64_t *value) {
    size_t length = strspn(digits, "0123456789");
    *value = 0;
    for (size_t i = 0; i < length; i++) *value = *value * 10 + (uint64_t)(digits[i] - '0');
    return length > 0 && length < 20 && !digits[length];
}

/* Cuts the line into its fields. */
static int gpucore_record_parse(char *line, gpucore_tuning_record *record) {
    char *fields[GPUCORE_RECORD_FIELDS] = {line};
    for (int i = 1; i < GPUCORE_RECORD_FIELDS; i++) {
        char *tab = strchr(fields[i - 1], '\t');
        if (!tab) return 0;
        fields[i] = tab + 1;
    }
    uint64_t checksum = 0;
    const char *last = fields[GPUCORE_RECORD_FIELDS - 1];
    if (!gpucore_parse_whole(last, &checksum) || checksum != gpucore_record_checksum(line, (size_t)(last - line)))
        return 0;
    for (int i = 1; i < GPUCORE_RECORD_FIELDS; i++) fields[i][-1] = '\0';
    for (int i = 0; i < GPUCORE_TEXT_FIELDS; i++) record->fields[i] = fields[i];
    return gpucore_parse_whole(fields[GPUCORE_TEXT_FIELDS], &record->picoseconds) &&
           gpucore_parse_whole(fields[GPUCORE_TEXT_FIELDS + 1], &record->nanojoules);
}

/* Ends the next line where it lies, without the carriage return that an editor may have added. NULL after the last. */
static char *gpucore_cut_line(char **rest) {
    char *line = *rest;
    if (!*line) return NULL;
    size_t length = strcspn(line, "\n");
    *rest = line + length + (line[length] != '\0');
    line[length > 0 && line[length - 1] == '\r' ? length - 1 : length] = '\0';
    return line;
}

static gpucore_status gpucore_records_parse_heading(const char *line) {
    const char mark[] = "\xef\xbb\xbf";
    uint64_t version = 0;
    if (strncmp(line, mark, strlen(mark)) == 0) line += strlen(mark);
    if (strncmp(line, GPUCORE_TUNING_HEADING, strlen(GPUCORE_TUNING_HEADING)) != 0 ||
        !gpucore_parse_whole(line + strlen(GPUCORE_TUNING_HEADING), &version) || version == 0)
        return GPUCORE_FAIL(GPUCORE_ERROR_IO, "it is not a tuning file, or its first line is damaged");
    if (version == GPUCORE_TUNING_VERSION) return GPUCORE_OK;
    return GPUCORE_FAIL(GPUCORE_ERROR_IO, "it has format %llu, from a newer gpucore", (unsigned long long)version);
}

static gpucore_status gpucore_records_parse_lines(gpucore_records *records) {
    char *rest = records->text.data;
    size_t lines = 1;
    if (strlen(rest) != records->text.length) return GPUCORE_FAIL(GPUCORE_ERROR_IO, "it is not plain text");
    for (const char *at = rest; *at; at++) lines += *at == '\n';
    records->items = GPUCORE_NEW(gpucore_tuning_record, lines);
    if (!records->items) return GPUCORE_FAIL_HOST_MEMORY();

    GPUCORE_TRY(gpucore_records_parse_heading(gpucore_cut_line(&rest)));
    int has_ended = 0;
    unsigned long long number = 2;
    for (char *line = gpucore_cut_line(&rest); line; line = gpucore_cut_line(&rest), number++) {
        if (!*line) continue;
        int is_end = strcmp(line, GPUCORE_TUNING_END) == 0;
        if (has_ended || (!is_end && !gpucore_record_parse(line, &records->items[records->count++])))
            return GPUCORE_FAIL(GPUCORE_ERROR_IO, "its line %llu is damaged", number);
        has_ended = is_end;
    }
    return has_ended ? GPUCORE_OK : GPUCORE_FAIL(GPUCORE_ERROR_IO, "it is cut short: its last line should be \"end\"");
}

GPUCORE_INTERNAL gpucore_status gpucore_records_parse(gpucore_text text, gpucore_records *records) {
    memset(records, 0, sizeof *records);
    records->text = text;
    gpucore_status status = GPUCORE_OK;
    if (text.failed)
        status = GPUCORE_FAIL_HOST_MEMORY();
    else if (text.length > 0)
        status = gpucore_records_parse_lines(records);
    if (status != GPUCORE_OK) gpucore_records_free(records);
    return status;
}

GPUCORE_INTERNAL void gpucore_records_free(gpucore_records *records) {
    gpucore_free(records->items);
    gpucore_text_free(&records->text);
    memset(records, 0, sizeof *records);
}

/* From the last of them, as those differ soonest. */
GPUCORE_INTERNAL int gpucore_records_share_fields(const gpucore_tuning_record *a, const gpucore_tuning_record *b,
                                                  int count) {
    while (count > 0 && strcmp(a->fields[count - 1], b->fields[count - 1]) == 0) count--;
    return count == 0;
}

GPUCORE_INTERNAL void gpucore_field_tidy(char *field) {
    for (; *field; field++)
        if ((unsigned char)*field < ' ') *field = ' ';
}

static void gpucore_record_print(const gpucore_tuning_record *record, gpucore_text *text) {
    size_t start = text->length;
    for (int i = 0; i < GPUCORE_TEXT_FIELDS; i++) {
        gpucore_text_append(text, record->fields[i]);
        gpucore_text_append(text, "\t");
    }
    gpucore_text_format(text, "%llu\t%llu\t", (unsigned long long)record->picoseconds,
                        (unsigned long long)record->nanojoules);
    if (text->failed) return;
    gpucore_text_format(text, "%llu\n",
                        (unsigned long long)gpucore_record_checksum(text->data + start, text->length - start));
}

static int gpucore_change_replaces(const gpucore_tuning_record *change, const gpucore_tuning_record *record) {
    int shared = change->fields[GPUCORE_FIELD_CONFIG] ? GPUCORE_FIELD_STANDING : GPUCORE_FIELD_CONFIG;
    return gpucore_records_share_fields(record, change, shared);
}

GPUCORE_INTERNAL gpucore_text gpucore_records_print(const gpucore_records *records,
                                                    const gpucore_tuning_record *changes, size_t count) {
    gpucore_text text = {NULL, 0, 0, 0};
    gpucore_text_format(&text, GPUCORE_TUNING_HEADING "%d\n", (int)GPUCORE_TUNING_VERSION);
    for (size_t i = 0; i < records->count; i++) {
        size_t change = 0;
        while (change < count && !gpucore_change_replaces(&changes[change], &records->items[i])) change++;
        if (change == count) gpucore_record_print(&records->items[i], &text);
    }
    for (size_t i = 0; i < count; i++)
        if (changes[i].fields[GPUCORE_FIELD_STANDING]) gpucore_record_print(&changes[i], &text);
    gpucore_text_append(&text, GPUCORE_TUNING_END "\n");
    return text;
}
