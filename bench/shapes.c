#include "bench/shapes.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bench/table.h"

typedef enum field {
    M,
    N,
    K,
    TRANS_A,
    TRANS_B,
    C,
    H,
    W,
    R,
    S,
    PAD_H,
    PAD_W,
    STRIDE_H,
    STRIDE_W,
    GROUPS,
    BATCH,
    FIELDS
} field;
typedef enum use { UNUSED, OPTIONAL, REQUIRED } use;

/* An optional column that is absent has its least value. */
static const struct {
    const char *name;
    int least;
    use in_gemm, in_conv;
} fields[FIELDS] = {
    {"m", 1, REQUIRED, UNUSED},        {"n", 1, REQUIRED, REQUIRED},      {"k", 1, REQUIRED, REQUIRED},
    {"trans_a", 0, OPTIONAL, UNUSED},  {"trans_b", 0, OPTIONAL, UNUSED},  {"c", 1, UNUSED, REQUIRED},
    {"h", 1, UNUSED, REQUIRED},        {"w", 1, UNUSED, REQUIRED},        {"r", 1, UNUSED, REQUIRED},
    {"s", 1, UNUSED, REQUIRED},        {"pad_h", 0, UNUSED, OPTIONAL},    {"pad_w", 0, UNUSED, OPTIONAL},
    {"stride_h", 1, UNUSED, OPTIONAL}, {"stride_w", 1, UNUSED, OPTIONAL}, {"groups", 1, UNUSED, OPTIONAL},
    {"batch", 1, OPTIONAL, UNUSED},
};

static const double MAX_ELEMENTS = 1e12;
static const size_t MAX_FILE_BYTES = 16 * MEBIBYTE;

typedef struct header {
    operation operation;
    char delimiter;
    int width;
    int columns[FIELDS]; /* -1 where absent */
} header;

static use use_of(field which, operation operation) {
    return operation == OPERATION_GEMM ? fields[which].in_gemm : fields[which].in_conv;
}

/* "Trans A" and "transA" both name trans_a. */
static bool names_field(const char *cell, field which) {
    const char *name = fields[which].name;
    for (;; cell++, name++) {
        cell += strspn(cell, " _-#");
        name += strspn(name, "_");
        if (tolower((unsigned char)*cell) != *name) return false;
        if (!*name) return true;
    }
}

static int find_column(const table_row *row, field which, int from) {
    for (int column = from; column < row->count; column++)
        if (names_field(row->cells[column], which)) return column;
    return -1;
}

static bool match_header(const table_row *row, operation operation, header *header) {
    header->operation = operation;
    header->width = row->count;
    for (field which = M; which < FIELDS; which++) {
        header->columns[which] = use_of(which, operation) == UNUSED ? -1 : find_column(row, which, 0);
        if (header->columns[which] < 0 && use_of(which, operation) == REQUIRED) return false;
    }
    return true;
}

/* Skips titles and notes, and leaves the cursor after the header. */
static bool find_header(table_cursor *cursor, table_row *row, header *header) {
    for (; *cursor->text; cursor->text = strchr(cursor->text, '\n') + 1, cursor->line++) {
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            table_cursor attempt = {cursor->text, cursor->line, *delimiter};
            if (!read_row(&attempt, row)) continue;
            if (!match_header(row, OPERATION_CONV, header) && !match_header(row, OPERATION_GEMM, header)) continue;
            header->delimiter = *delimiter;
            *cursor = attempt;
            return true;
        }
    }
    return failure("no line is a header: GEMM needs the columns m, n and k; convolution n, c, h, w, k, r and s");
}

/* A misspelt optional column would silently change what is measured, so each column that is ignored gets a word. */
static bool check_header(const table_row *row, const header *header) {
    for (int column = 0; column < row->count; column++) {
        field which = M;
        while (which < FIELDS && !(header->columns[which] >= 0 && names_field(row->cells[column], which))) which++;
        if (which < FIELDS && header->columns[which] != column)
            return failure("two columns are named %s", fields[which].name);
        if (which == FIELDS && row->cells[column][0])
            fprintf(stderr, "note: the column '%s' is ignored\n", row->cells[column]);
    }
    return true;
}

static bool parse_flag(const char *cell, char delimiter, int64_t *value) {
    static const char *const words[][2] = {{"false", "true"}, {"no", "yes"}, {"n", "t"}};
    for (size_t pair = 0; pair < COUNT_OF(words); pair++)
        for (*value = 0; *value < 2; ++*value)
            if (strcasecmp(cell, words[pair][*value]) == 0) return true;
    return (parse_whole_number(cell, delimiter, value) && *value <= 1) || failure("'%s' is neither 0 nor 1", cell);
}

static bool parse_field(const table_row *row, const header *header, field which, int64_t *value) {
    int column = header->columns[which];
    *value = fields[which].least;
    if (column < 0) return true;
    if (column >= row->count || !row->cells[column][0]) return failure("the cell is empty");
    if (which == TRANS_A || which == TRANS_B) return parse_flag(row->cells[column], header->delimiter, value);
    if (!parse_whole_number(row->cells[column], header->delimiter, value)) return false;
    return *value >= fields[which].least || failure("it must be at least %d", fields[which].least);
}

static bool check_elements(double first, double second, double output) {
    if (first <= MAX_ELEMENTS && second <= MAX_ELEMENTS && output <= MAX_ELEMENTS) return true;
    return failure("a tensor would have more than %g elements", MAX_ELEMENTS);
}

static bool make_gemm(const int64_t *values, gemm_shape *gemm) {
    int64_t batch = values[BATCH];
    *gemm = (gemm_shape){
        values[M], values[N], values[K], values[TRANS_A] != 0, values[TRANS_B] != 0, batch > 1 ? batch : 0};
    return check_elements((double)batch * (double)(gemm->m * gemm->k), (double)batch * (double)(gemm->k * gemm->n),
                          (double)batch * (double)(gemm->m * gemm->n));
}

static bool make_conv(const int64_t *values, conv_shape *conv) {
    *conv = (conv_shape){.n = values[N],
                         .c = values[C],
                         .h = values[H],
                         .w = values[W],
                         .k = values[K],
                         .r = values[R],
                         .s = values[S],
                         .pad_h = (int)values[PAD_H],
                         .pad_w = (int)values[PAD_W],
                         .stride_h = (int)values[STRIDE_H],
                         .stride_w = (int)values[STRIDE_W],
                         .groups = (int)values[GROUPS]};
    if (conv->c % conv->groups != 0 || conv->k % conv->groups != 0) return failure("groups must divide both c and k");
    int64_t height = values[H] + 2 * values[PAD_H], width = values[W] + 2 * values[PAD_W];
    if (conv->r > height || conv->s > width) return failure("the filter is larger than the padded input");
    return check_elements((double)(conv->n * conv->c) * (double)(conv->h * conv->w),
                          (double)conv->k * (double)conv->c / conv->groups * (double)(conv->r * conv->s),
                          (double)(conv->n * conv->k) * (double)height * (double)width);
}

/* The space tells it from a spreadsheet's error, such as #N/A. */
static bool is_comment(const table_row *row) { return strncmp(row->cells[0], "# ", 2) == 0; }

/* A row of sums would pass for a shape, where its label is in a column that is ignored. */
static bool is_total(const table_row *row) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "subtotal"};
    for (int column = 0; column < row->count; column++)
        for (size_t i = 0; i < COUNT_OF(labels); i++)
            if (strcasecmp(row->cells[column], labels[i]) == 0) return true;
    return false;
}

/* Unquoted, 4,096 is two cells, and a last column that the row leaves empty would hide the extra one. */
static bool check_for_split_numbers(const table_row *row, const header *header) {
    for (field which = M; which < FIELDS && header->delimiter == ','; which++) {
        int column = header->columns[which];
        if (column < 0 || column + 1 >= row->count) continue;
        const char *cell = row->cells[column], *next = row->cells[column + 1];
        if (cell[0] != '0' && strlen(cell) <= 3 && strlen(next) == 3 && next[0] == '0' &&
            strspn(next, "0123456789") == 3)
            return failure("'%s,%s' reads as two cells; a number with a comma needs quotes", cell, next);
    }
    return true;
}

static bool append_row(const table_row *row, const header *header, problem_list *list) {
    if (row->count == 0 || is_comment(row)) return true;
    if (is_total(row)) {
        fprintf(stderr, "note: the totals on line %d are ignored\n", row->line);
        return true;
    }
    struct header repeated;
    if (match_header(row, header->operation, &repeated))
        return memcmp(repeated.columns, header->columns, sizeof repeated.columns) == 0 ||
               failure("a second header has other columns than the first");
    if (row->count > header->width)
        return failure("the row has %d cells and the header %d; a number with a comma needs quotes", row->count,
                       header->width);
    if (!check_for_split_numbers(row, header)) return false;
    int64_t values[FIELDS];
    for (field which = M; which < FIELDS; which++)
        if (!parse_field(row, header, which, &values[which]))
            return failure("column %s: %s", fields[which].name, last_failure());
    problem item = {.operation = header->operation};
    if (!(item.operation == OPERATION_GEMM ? make_gemm(values, &item.gemm) : make_conv(values, &item.conv)))
        return false;
    append_problem(list, item);
    return true;
}

static bool parse_text(const char *text, problem_list *list) {
    table_cursor cursor = {.text = text, .line = 1};
    table_row row = {0};
    header header = {0};
    if (!find_header(&cursor, &row, &header)) return false;
    size_t count_before = list->count;
    bool ok = check_header(&row, &header);
    while (ok && *cursor.text) ok = read_row(&cursor, &row) && append_row(&row, &header, list);
    if (!ok) return failure("line %d: %s", row.line, last_failure());
    return list->count > count_before || failure("no shapes follow the header");
}

bool parse_shapes(const void *bytes, size_t size, problem_list *list) {
    if (size >= 4 && (memcmp(bytes, "PK\3\4", 4) == 0 || memcmp(bytes, "\xD0\xCF\x11\xE0", 4) == 0))
        return failure("this is a workbook or an archive: save the sheet as CSV");
    char *text = decode_text(bytes, size);
    bool ok = text && parse_text(text, list);
    free(text);
    return ok;
}

bool read_shapes(const char *path, problem_list *list) {
    FILE *file = fopen(path, "rb");
    if (!file) return failure("%s: %s", path, strerror(errno));
    char *bytes = resize(NULL, MAX_FILE_BYTES, 1);
    size_t size = fread(bytes, 1, MAX_FILE_BYTES, file);
    bool ok = (!ferror(file) || failure("%s", strerror(errno))) &&
              (size < MAX_FILE_BYTES || failure("the file is 16 MiB or more")) && parse_shapes(bytes, size, list);
    free(bytes);
    fclose(file);
    return ok || failure("%s: %s", path, last_failure());
}
