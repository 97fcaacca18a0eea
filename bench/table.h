/* Rows and whole numbers from delimited text, as spreadsheets and people save it. */
#ifndef BENCH_TABLE_H
#define BENCH_TABLE_H

#include <stdint.h>

#include "bench/support.h"

enum { MAX_CELLS = 256, MAX_CELL_LENGTH = 63 };

typedef struct table_cursor {
    const char *text;
    int line;
    char delimiter;
} table_cursor;

/* Cells are unquoted and trimmed. Empty ones at the end don't count, and a long one is cut and ends in "...". */
typedef struct table_row {
    int line;
    int count;
    char cells[MAX_CELLS][MAX_CELL_LENGTH + 1];
} table_row;

/* UTF-8, or UTF-16 with its byte-order mark, as a string to free, or NULL. Every line then ends in '\n'. */
char *decode_text(const void *bytes, size_t size);

/* Fails on a quote that is never closed. */
bool read_row(table_cursor *cursor, table_row *row);

/* Takes 4096, 4096.0, 4,096, 4 096 and 4.096e3. Fails, with the reason, on a fraction or where the digits could mean
 * two things. */
bool parse_whole_number(const char *cell, char delimiter, int64_t *value);

#endif
