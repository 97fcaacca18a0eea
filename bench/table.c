#include "bench/table.h"

#include <csv.h>
#include <ctype.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* ---- Text ---- */

enum { BYTE_ORDER_MARK = 0xFEFF, NO_BREAK_SPACE = 0xA0, THIN_SPACE = 0x2009, NARROW_SPACE = 0x202F };

/* Only ASCII means anything in a list of sizes, and the messages that quote it go to a terminal. */
static char to_ascii(wchar_t character) {
    if (character == NO_BREAK_SPACE || character == THIN_SPACE || character == NARROW_SPACE) return ' ';
    if (character == '\r') return '\n';
    if (character == '\n' || character == '\t' || (character >= ' ' && character <= '~')) return (char)character;
    return '?';
}

static char *plain_lines(const wchar_t *characters) {
    char *text = resize(NULL, wcslen(characters) + 2, 1), *end = text;
    for (const wchar_t *next = characters; *next; next++)
        if (*next != BYTE_ORDER_MARK && wcsncmp(next, L"\r\n", 2) != 0) *end++ = to_ascii(*next);
    memcpy(end, "\n", 2);
    return text;
}

static int count_lines(const char *text) {
    int count = 0;
    for (; *text; text++) count += *text == '\n';
    return count;
}

char *decode_text(const void *bytes, size_t size) {
    bool is_utf16 = size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0);
    const char *encoding = is_utf16 ? "UTF-16" : "UTF-8";
    iconv_t decoder = iconv_open("WCHAR_T", encoding);
    if (decoder == (iconv_t)-1) {
        failure("this system's iconv can't read %s", encoding);
        return NULL;
    }
    wchar_t *characters = resize(NULL, size + 1, sizeof *characters);
    char *input = (char *)bytes, *output = (char *)characters;
    size_t room = size * sizeof *characters;
    iconv(decoder, &input, &size, &output, &room);
    iconv_close(decoder);
    size_t count = (size_t)(output - (char *)characters) / sizeof *characters;
    characters[count] = 0;

    char *text = plain_lines(characters);
    if (size > 0 || wcslen(characters) < count) {
        failure("line %d: this is not %s text: save the file as CSV in UTF-8", count_lines(text), encoding);
        free(text);
        text = NULL;
    }
    free(characters);
    return text;
}

/* ---- Rows ---- */

typedef struct row_in_progress {
    table_row *row;
    int columns;
    bool has_ended;
} row_in_progress;

static void add_cell(void *bytes, size_t length, void *context) {
    row_in_progress *progress = context;
    const char *text = bytes;
    if (progress->columns++ >= MAX_CELLS) return;
    for (; length > 0 && isspace((unsigned char)*text); length--) text++;
    while (length > 0 && isspace((unsigned char)text[length - 1])) length--;
    bool is_cut = length > MAX_CELL_LENGTH;
    snprintf(progress->row->cells[progress->columns - 1], MAX_CELL_LENGTH + 1, is_cut ? "%.*s..." : "%.*s",
             is_cut ? MAX_CELL_LENGTH - 3 : (int)length, text);
    if (length > 0) progress->row->count = progress->columns;
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    ((row_in_progress *)context)->has_ended = true;
}

/* Only a row that keeps strictly to CSV may go on past its line, or a stray quote could swallow the rows below it. */
static bool split_row(table_cursor *cursor, table_row *row, bool is_strict) {
    struct csv_parser parser;
    table_cursor next = *cursor;
    row_in_progress progress = {.row = row};
    bool ok = true;
    row->count = 0;
    csv_init(&parser, CSV_REPALL_NL | CSV_APPEND_NULL | (is_strict ? CSV_STRICT : 0));
    csv_set_delim(&parser, (unsigned char)cursor->delimiter);
    csv_set_blk_size(&parser, 4096);
    do {
        size_t length = strcspn(next.text, "\n") + 1;
        ok = csv_parse(&parser, next.text, length, add_cell, end_row, &progress) == length;
        next.text += length;
        next.line++;
    } while (ok && is_strict && !progress.has_ended && *next.text);
    csv_free(&parser);
    if (!progress.has_ended) return failure("a quote is never closed, or text follows the closing quote");
    if (progress.columns > MAX_CELLS) return failure("the row has more than %d cells", MAX_CELLS);
    *cursor = next;
    return true;
}

bool read_row(table_cursor *cursor, table_row *row) {
    row->line = cursor->line;
    return split_row(cursor, row, true) || split_row(cursor, row, false);
}

/* ---- Numbers ---- */

static size_t count_digits(const char *text) { return strspn(text, "0123456789"); }

static const char *add_digits(const char *text, size_t count, int64_t *value) {
    for (size_t i = 0; i < count; i++)
        if (*value <= INT32_MAX) *value = *value * 10 + (text[i] - '0');
    return text + count;
}

/* Semicolons come from countries that write 4.096 for 4096. */
static bool separates_thousands(char separator, char delimiter) {
    return separator == ',' || separator == ' ' || separator == '\'' || (separator == '.' && delimiter == ';');
}

static bool check_range(const char *cell, int64_t value) {
    return value <= INT32_MAX || failure("'%s' is more than %d", cell, INT32_MAX);
}

/* A digit, any decimals, and a power of ten: NumPy saves 4096 as 4.096000000000000000e+03. */
static bool is_scientific(const char *cell) {
    if (count_digits(cell) != 1) return false;
    const char *rest = cell + 1;
    if (*rest == '.' || *rest == ',') rest += 1 + count_digits(rest + 1);
    if (*rest != 'e' && *rest != 'E') return false;
    rest += rest[1] == '+' ? 2 : 1;
    return count_digits(rest) > 0 && !rest[count_digits(rest)];
}

/* A spreadsheet saves what it shows, which for 4096 may be 4.10E+03. So the digits must reach the units. */
static bool parse_scientific(const char *cell, int64_t *value) {
    const char *decimals = cell + (cell[1] == '.' || cell[1] == ',' ? 2 : 1);
    size_t count = count_digits(decimals), power = strtoul(decimals + count + 1, NULL, 10);
    if (power > count) return failure("'%s' may have been rounded: write all of its digits, as in 4096", cell);
    if (power + strspn(decimals + power, "0") < count) return failure("'%s' is not a whole number", cell);
    add_digits(cell, 1, value);
    add_digits(decimals, power, value);
    return check_range(cell, *value);
}

bool parse_whole_number(const char *cell, char delimiter, int64_t *value) {
    *value = 0;
    if (is_scientific(cell)) return parse_scientific(cell, value);
    size_t leading = count_digits(cell);
    const char *rest = add_digits(cell, leading, value);
    char separator = *rest;
    bool may_be_grouped = *value > 0 && leading <= 3;
    if (may_be_grouped && (strcmp(rest, ".000") == 0 || (strcmp(rest, ",000") == 0 && delimiter != ',')))
        return failure("'%s' could be %d or %d: write it without a separator", cell, (int)*value, (int)*value * 1000);
    if (may_be_grouped && separates_thousands(separator, delimiter))
        while (*rest == separator && count_digits(rest + 1) == 3) rest = add_digits(rest + 1, 3, value);
    if (*rest == '.' || *rest == ',') rest += 1 + strspn(rest + 1, "0");
    if (leading == 0 || *rest) return failure("'%s' is not a whole number in plain digits, such as 4096", cell);
    return check_range(cell, *value);
}
