#include "src/lang/compiler.h"

#include <stdarg.h>
#include <stdio.h>

/* ---- Errors ---- */

enum { GPUCORE_QUOTED_COLUMNS = 200 };

/* Writes the token's line, then a caret under the token. Of a long line, only the part around it. */
static void gpucore_quote_line(const gpucore_token *token, char *out) {
    const char *line = token->file->text;
    for (int number = 1; number < token->line && strchr(line, '\n'); number++) line = strchr(line, '\n') + 1;
    size_t length = strcspn(line, "\r\n"), column = (size_t)token->column - 1;
    if (column > length) column = length;

    size_t first = column > GPUCORE_QUOTED_COLUMNS / 2 && length > GPUCORE_QUOTED_COLUMNS
                       ? column - GPUCORE_QUOTED_COLUMNS / 2
                       : 0;
    for (size_t i = first; i < length && i < first + GPUCORE_QUOTED_COLUMNS; i++)
        *out++ = (char)((unsigned char)line[i] < ' ' && line[i] != '\t' ? ' ' : line[i]);
    *out++ = '\n';
    for (size_t i = first; i < column; i++)
        if ((line[i] & 0xc0) != 0x80) *out++ = line[i] == '\t' ? '\t' : ' ';
    *out++ = '^';
    *out = '\0';
}

static GPUCORE_NORETURN void gpucore_abandon(gpucore_compiler *c, gpucore_status status, const gpucore_token *token,
                                             const char *message) {
    if (c->latest && (!token || token->file->is_builtin)) token = c->latest;
    if (token) {
        char quote[2 * GPUCORE_QUOTED_COLUMNS + 4];
        gpucore_quote_line(token, quote);
        gpucore_set_error("%.500s:%d:%d: error: %s\n%s", token->file->name, token->line, token->column, message, quote);
    } else {
        const char *file_name = c->request->options.file_name;
        gpucore_set_error("%.500s: error: %s", file_name ? file_name : GPUCORE_LANG_DEFAULT_FILE_NAME, message);
    }
    c->status = status;
    longjmp(c->way_out, 1);
}

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject(gpucore_compiler *c, const gpucore_token *token,
                                                      const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    gpucore_abandon(c, GPUCORE_ERROR_COMPILE, token, message);
}

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_unsupported(gpucore_compiler *c, const gpucore_token *token,
                                                                  const char *message) {
    gpucore_abandon(c, GPUCORE_ERROR_UNSUPPORTED, token, message);
}

GPUCORE_INTERNAL GPUCORE_NORETURN void gpucore_reject_host_memory(gpucore_compiler *c) {
    c->status = GPUCORE_FAIL_HOST_MEMORY();
    longjmp(c->way_out, 1);
}

/* ---- Limits ---- */

GPUCORE_INTERNAL void gpucore_count_instance(gpucore_compiler *c, const gpucore_token *token) {
    if (++c->instances > GPUCORE_MAX_INSTANCES)
        gpucore_reject(c, token, "more than %d instances of templates and functions", GPUCORE_MAX_INSTANCES);
}

/* ---- Memory ---- */

GPUCORE_INTERNAL void *gpucore_lang_allocate(gpucore_compiler *c, size_t size) {
    if (size > GPUCORE_MAX_ARENA_BYTES || c->arena.total_bytes + size > GPUCORE_MAX_ARENA_BYTES)
        gpucore_reject(c, NULL, "the source expands to too much code: translating it takes over %d MB",
                       GPUCORE_MAX_ARENA_BYTES >> 20);
    void *memory = gpucore_arena_allocate(&c->arena, size);
    if (!memory) gpucore_reject_host_memory(c);
    return memory;
}

GPUCORE_INTERNAL void gpucore_list_add(gpucore_compiler *c, gpucore_lang_list *list, const void *item) {
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 4;
        void **items = (void **)gpucore_lang_allocate(c, (size_t)list->capacity * sizeof(void *));
        if (list->count) memcpy(items, list->items, (size_t)list->count * sizeof(void *));
        list->items = items;
    }
    list->items[list->count++] = (void *)item;
}

GPUCORE_INTERNAL void gpucore_list_set(gpucore_lang_list *list, int position, const void *item) {
    list->items[position] = (void *)item;
}

GPUCORE_INTERNAL int gpucore_list_add_new(gpucore_compiler *c, gpucore_lang_list *list, const void *item) {
    gpucore_spend(c, (size_t)list->count / 8);
    for (int i = 0; i < list->count; i++)
        if (list->items[i] == item) return 0;
    gpucore_list_add(c, list, item);
    return 1;
}

GPUCORE_INTERNAL size_t gpucore_align_up(size_t size, size_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

/* ---- Strings ---- */

/* Reads one conversion, from just after its `%`. A number is written to the end of `digits`. */
static const char *gpucore_spell_conversion(const char **format, va_list *arguments, char (*digits)[24]) {
    const char *conversion = *format;
    *format += conversion[0] == 'l' ? 3 : conversion[0] == 'z' ? 2 : 1;
    if (conversion[0] == 's') return va_arg(*arguments, const char *);
    if (conversion[0] == '%') return "%";

    unsigned long long value;
    if (conversion[0] == 'l')
        value = va_arg(*arguments, unsigned long long);
    else if (conversion[0] == 'z')
        value = va_arg(*arguments, size_t);
    else
        value = (unsigned long long)va_arg(*arguments, int);
    int is_negative = (*format)[-1] == 'd' && value >> 63;
    if (is_negative) value = 0 - value;

    char *first = *digits + sizeof *digits - 1;
    *first = '\0';
    do *--first = (char)('0' + value % 10);
    while (value /= 10);
    if (is_negative) *--first = '-';
    return first;
}

/* Returns the whole length, though it writes only what fits. */
static size_t gpucore_spell_into(char *out, size_t capacity, const char *format, va_list *arguments) {
    size_t length = 0;
    while (*format) {
        if (*format++ != '%') {
            if (length < capacity) out[length] = format[-1];
            length++;
            continue;
        }
        char digits[24];
        const char *piece = gpucore_spell_conversion(&format, arguments, &digits);
        size_t count = strlen(piece);
        if (length + count < capacity) memcpy(out + length, piece, count + 1);
        length += count;
    }
    return length;
}

GPUCORE_INTERNAL const char *gpucore_spell(gpucore_compiler *c, const char *format, ...) {
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    size_t length = gpucore_spell_into(usual, sizeof usual, format, &arguments);
    va_end(arguments);

    char *text = (char *)gpucore_lang_allocate(c, length + 1);
    if (length < sizeof usual) return (const char *)memcpy(text, usual, length);
    va_start(arguments, format);
    gpucore_spell_into(text, length + 1, format, &arguments);
    va_end(arguments);
    return text;
}

GPUCORE_INTERNAL const char *gpucore_spell_list(gpucore_compiler *c, const gpucore_lang_list *strings,
                                                const char *separator) {
    size_t length = 0, gap = strlen(separator);
    for (int i = 0; i < strings->count; i++) length += strlen((const char *)strings->items[i]) + gap;
    char *text = (char *)gpucore_lang_allocate(c, length + 1), *end = text;
    for (int i = 0; i < strings->count; i++) {
        size_t count = strlen((const char *)strings->items[i]);
        memcpy(end, strings->items[i], count);
        end += count;
        if (i + 1 < strings->count) memcpy(end, separator, gap + 1);
        end += gap;
    }
    return text;
}

static void gpucore_grow_names(gpucore_compiler *c) {
    size_t count = c->name_buckets ? 4 * c->name_buckets : 4096;
    gpucore_identifier **buckets =
        (gpucore_identifier **)gpucore_lang_allocate(c, count * sizeof(gpucore_identifier *));
    for (size_t i = 0; i < c->name_buckets; i++) {
        for (gpucore_identifier *name = c->names[i], *next; name; name = next) {
            next = name->next_in_bucket;
            name->next_in_bucket = buckets[name->hash & (count - 1)];
            buckets[name->hash & (count - 1)] = name;
        }
    }
    c->names = buckets;
    c->name_buckets = count;
}

GPUCORE_INTERNAL gpucore_identifier *gpucore_intern_bytes(gpucore_compiler *c, const char *text, size_t length) {
    if (c->name_count == c->name_buckets) gpucore_grow_names(c);
    unsigned hash = 2166136261U; /* FNV-1a */
    for (size_t i = 0; i < length; i++) hash = (hash ^ (unsigned char)text[i]) * 16777619U;

    gpucore_identifier **bucket = &c->names[hash & (c->name_buckets - 1)];
    for (gpucore_identifier *name = *bucket; name; name = name->next_in_bucket) {
        if (name->hash == hash && name->length == length && memcmp(name->text, text, length) == 0) return name;
        gpucore_spend(c, 1);
    }
    gpucore_identifier *name = (gpucore_identifier *)gpucore_lang_allocate(c, sizeof(gpucore_identifier) + length + 1);
    name->text = (const char *)memcpy(name + 1, text, length);
    name->length = length;
    name->hash = hash;
    name->next_in_bucket = *bucket;
    *bucket = name;
    c->name_count++;
    return name;
}

GPUCORE_INTERNAL gpucore_identifier *gpucore_intern(gpucore_compiler *c, const char *text) {
    return gpucore_intern_bytes(c, text, strlen(text));
}
