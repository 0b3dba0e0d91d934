/*
 * The one user of libxlsxwriter. Version 1.1.4 has these traps:
 *  - it stamps the present time on a workbook unless it is given one;
 *  - it escapes control characters as _xHHHH_, but not text that already looks like that;
 *  - it never checks its writes to scratch files, and on a full disk zips what it has;
 *  - a workbook that is freed without being closed leaves its scratch file open.
 */
#include "store/output/xlsx/sheet.h"

#include <archive.h>
#include <archive_entry.h>
#include <xlsxwriter.h>

#include "store/base/library.h"
#include "store/input/container/members.h"

/* clang-format off */
#define EACH_WRITER_FUNCTION(DO) \
    DO(format_set_bold) DO(format_set_num_format) DO(lxw_strerror) DO(lxw_workbook_free) \
    DO(workbook_add_format) DO(workbook_add_worksheet) DO(workbook_close) DO(workbook_new_opt) \
    DO(workbook_set_properties) DO(worksheet_freeze_panes) DO(worksheet_set_column) \
    DO(worksheet_write_boolean) DO(worksheet_write_number) DO(worksheet_write_string)
#define EACH_READER_FUNCTION(DO) \
    DO(archive_entry_pathname) DO(archive_read_data_block) DO(archive_read_free) \
    DO(archive_read_new) DO(archive_read_next_header) DO(archive_read_open_filename) \
    DO(archive_read_support_format_zip)
/* clang-format on */

static struct {
    EACH_WRITER_FUNCTION(LIBRARY_POINTER)
} writer;

static struct {
    EACH_READER_FUNCTION(LIBRARY_POINTER)
} reader;

enum {
    WIDTH_MIN = 8,
    WIDTH_MAX = 60,
    WIDTH_MARGIN = 2,
};

typedef struct archive Zip;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Zip, reader.archive_read_free)

/* Of one column. */
typedef struct {
    size_t width;
    SheetStyle style;
} SheetLayout;

struct Sheet {
    char *path;
    lxw_workbook *workbook;
    lxw_worksheet *worksheet;
    lxw_format *styles[STYLE_COUNT];
    GString *escaped;
    lxw_error failure; /* the first */
    size_t columns;
    SheetLayout layouts[];
};

static void add_styles(Sheet *sheet)
{
    static const char *const PATTERNS[STYLE_COUNT] = {
        [STYLE_HEADER] = "@",
        [STYLE_TEXT] = "@",
        [STYLE_WHOLE] = "0",
        [STYLE_DATE] = "yyyy-mm-dd",
        [STYLE_SECONDS] = "yyyy-mm-dd hh:mm:ss",
        [STYLE_MILLIS] = "yyyy-mm-dd hh:mm:ss.000",
    };
    for (size_t style = STYLE_GENERAL + 1; style < STYLE_COUNT; style++) {
        sheet->styles[style] = writer.workbook_add_format(sheet->workbook);
        writer.format_set_num_format(sheet->styles[style], PATTERNS[style]);
    }
    writer.format_set_bold(sheet->styles[STYLE_HEADER]);
}

Sheet *sheet_new(size_t columns, const char *comments, int fd, const char *scratch_directory,
                 GError **error)
{
    if (!LIBRARY_LOAD("libxlsxwriter.so." LXW_SOVERSION, EACH_WRITER_FUNCTION, writer, error) ||
        !LIBRARY_LOAD(LIBARCHIVE_FILE, EACH_READER_FUNCTION, reader, error))
        return NULL;
    g_autoptr(Sheet) sheet = g_malloc0(sizeof(Sheet) + columns * sizeof(SheetLayout));
    sheet->columns = columns;
    sheet->escaped = g_string_new(NULL);

    sheet->path = g_strdup_printf("/proc/self/fd/%d", fd);
    lxw_workbook_options options = {.constant_memory = true, .tmpdir = (char *)scratch_directory};
    sheet->workbook = writer.workbook_new_opt(sheet->path, &options);
    sheet->worksheet =
        sheet->workbook ? writer.workbook_add_worksheet(sheet->workbook, SHEET_NAME) : NULL;
    if (!sheet->worksheet) {
        error_set_errno(error, "cannot start a workbook in %s", scratch_directory);
        return NULL;
    }
    writer.workbook_set_properties(
        sheet->workbook,
        &(lxw_doc_properties){.created = SHEET_CREATED_SECONDS, .comments = (char *)comments});
    writer.worksheet_freeze_panes(sheet->worksheet, 1, 0);
    add_styles(sheet);
    return g_steal_pointer(&sheet);
}

void sheet_free(Sheet *sheet)
{
    if (sheet->workbook && sheet->worksheet)
        fclose(sheet->worksheet->optimize_tmpfile);
    writer.lxw_workbook_free(sheet->workbook);
    g_string_free(sheet->escaped, true);
    g_free(sheet->path);
    g_free(sheet);
}

void sheet_style_column(Sheet *sheet, size_t column, SheetStyle style)
{
    sheet->layouts[column].style = style;
}

static void note_cell(Sheet *sheet, size_t column, size_t width, lxw_error outcome)
{
    sheet->layouts[column].width = MAX(sheet->layouts[column].width, width);
    if (!sheet->failure)
        sheet->failure = outcome;
}

void sheet_put_number(Sheet *sheet, size_t row, size_t column, double number, SheetStyle style,
                      size_t width)
{
    note_cell(
        sheet, column, width,
        writer.worksheet_write_number(sheet->worksheet, row, column, number, sheet->styles[style]));
}

void sheet_put_boolean(Sheet *sheet, size_t row, size_t column, bool value)
{
    note_cell(sheet, column, strlen("FALSE"),
              writer.worksheet_write_boolean(sheet->worksheet, row, column, value, NULL));
}

static bool starts_escape(const char *at, const char *end)
{
    if (end - at < (ptrdiff_t)strlen("_xHHHH") || at[0] != '_' || at[1] != 'x')
        return false;
    return g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3]) && g_ascii_isxdigit(at[4]) &&
           g_ascii_isxdigit(at[5]);
}

/* Escapes what the library does not. Returns the length of @text as a spreadsheet counts it. */
static size_t escape_text(GString *out, Text text)
{
    size_t units = 0;
    const char *end = text.bytes + text.length;
    g_string_truncate(out, 0);
    for (const char *at = text.bytes; at < end; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        units += character > UINT16_MAX ? 2 : 1;
        if (character == 0 || character == 0xFFFE || character == 0xFFFF || starts_escape(at, end))
            g_string_append_printf(out, "_x%04X_", character);
        else if (character < 0x80)
            g_string_append_c(out, (char)character);
        else
            g_string_append_unichar(out, character);
    }
    return units;
}

bool sheet_put_text(Sheet *sheet, size_t row, size_t column, Text text, SheetStyle style)
{
    size_t length = escape_text(sheet->escaped, text);
    if (length > SHEET_CELL_CHARACTERS)
        return false;
    lxw_error outcome = writer.worksheet_write_string(sheet->worksheet, row, column,
                                                      sheet->escaped->str, sheet->styles[style]);
    note_cell(sheet, column, length, outcome);
    return outcome != LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED;
}

/* Whether the present part of @zip has at least @least_bytes, and ends with @ending. */
static bool part_is_whole(Zip *zip, int64_t least_bytes, const char *ending)
{
    g_autoptr(GString) tail = g_string_new(NULL);
    const void *bytes = NULL;
    size_t size = 0;
    int64_t offset = 0, total = 0;
    while (reader.archive_read_data_block(zip, &bytes, &size, &offset) == ARCHIVE_OK) {
        g_string_erase(tail, 0, (gssize)(tail->len - MIN(tail->len, strlen(ending))));
        g_string_append_len(tail, bytes, (gssize)size);
        total += (int64_t)size;
    }
    return total >= least_bytes && g_str_has_suffix(g_strchomp(tail->str), ending);
}

static bool workbook_is_whole(const char *path, int64_t row_bytes)
{
    g_autoptr(Zip) zip = reader.archive_read_new();
    reader.archive_read_support_format_zip(zip);
    struct archive_entry *part = NULL;
    int status = reader.archive_read_open_filename(zip, path, BUFSIZ);
    while (status == ARCHIVE_OK &&
           (status = reader.archive_read_next_header(zip, &part)) == ARCHIVE_OK) {
        bool has_rows = g_str_has_prefix(reader.archive_entry_pathname(part), "xl/worksheets/");
        if (!part_is_whole(zip, has_rows ? row_bytes : 0, has_rows ? "</worksheet>" : ">"))
            return false;
    }
    return status == ARCHIVE_EOF;
}

bool sheet_finish(Sheet *sheet, GError **error)
{
    FILE *rows = sheet->worksheet->optimize_tmpfile;
    if (fflush(rows) != 0 || ferror(rows))
        return fail_errno(error, "cannot keep the rows of the workbook");
    for (size_t column = 0; column < sheet->columns; column++) {
        const SheetLayout *layout = &sheet->layouts[column];
        size_t width = CLAMP(layout->width, WIDTH_MIN, WIDTH_MAX) + WIDTH_MARGIN;
        writer.worksheet_set_column(sheet->worksheet, column, column, (double)width,
                                    sheet->styles[layout->style]);
    }

    int64_t row_bytes = ftello(rows);
    if (!sheet->failure)
        sheet->failure = writer.workbook_close(g_steal_pointer(&sheet->workbook));
    if (sheet->failure)
        return fail(error, ERROR_SYSTEM, "cannot write the workbook: %s",
                    writer.lxw_strerror(sheet->failure));
    return workbook_is_whole(sheet->path, row_bytes) ||
           fail(error, ERROR_FULL, "cannot write the workbook: no room for its scratch files");
}
