/* Takes a file out of its containers, by its extensions, until delimited UTF-8 text is left. */
#include "store/input/input.h"

#include "store/input/container/members.h"
#include "store/input/json.h"
#include "store/input/layout/header.h"
#include "store/input/reader/reader.h"
#include "store/input/xlsx/sheet.h"

enum {
    LAYERS_MAX = 3,
    TAIL_BYTES = 64 << 10
};

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_TEXT,
    FORMAT_NRT,
    FORMAT_JSON,
    FORMAT_XLSX,
    FORMAT_UNSUPPORTED,
    FORMAT_GZIP, /* this and the rest hold another file */
    FORMAT_ZSTD,
    FORMAT_ARCHIVE,
} Format;

static const struct {
    const char *extension;
    Format format;
} EXTENSIONS[] = {
    {".csv", FORMAT_TEXT},
    {".tsv", FORMAT_TEXT},
    {".txt", FORMAT_TEXT},
    {".dat", FORMAT_TEXT},
    {".nrt", FORMAT_NRT},
    {".jsonl", FORMAT_JSON},
    {".ndjson", FORMAT_JSON},
    {".json", FORMAT_JSON},
    {".xlsx", FORMAT_XLSX},
    {".gz", FORMAT_GZIP},
    {".tgz", FORMAT_GZIP},
    {".zst", FORMAT_ZSTD},
    {".zip", FORMAT_ARCHIVE},
    {".tar", FORMAT_ARCHIVE},
    {".xls", FORMAT_UNSUPPORTED},
    {".xlsb", FORMAT_UNSUPPORTED},
    {".ods", FORMAT_UNSUPPORTED},
    {".parquet", FORMAT_UNSUPPORTED},
    {".feather", FORMAT_UNSUPPORTED},
    {".bz2", FORMAT_UNSUPPORTED},
    {".xz", FORMAT_UNSUPPORTED},
    {".7z", FORMAT_UNSUPPORTED},
};

static Format format_of(const char *name)
{
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(EXTENSIONS); i++) {
        if (!g_ascii_strcasecmp(extension, EXTENSIONS[i].extension))
            return EXTENSIONS[i].format;
    }
    return FORMAT_UNKNOWN;
}

InputKind input_kind(const char *name)
{
    /* Excel keeps ~$name.xlsx beside a workbook while that is open. */
    switch (name[0] == '.' || g_str_has_prefix(name, "~$") ? FORMAT_UNKNOWN : format_of(name)) {
    case FORMAT_UNKNOWN:
        return INPUT_SCRATCH;
    case FORMAT_TEXT:
    case FORMAT_NRT:
        return INPUT_TEXT;
    case FORMAT_JSON:
        return INPUT_LINES;
    case FORMAT_UNSUPPORTED:
        return INPUT_UNSUPPORTED;
    default:
        return INPUT_PACKED;
    }
}

/*
 * Replaces @archive's payload, which is @payload, with the file in it, and returns that one's name.
 */
static char *unwrap(const Archive *archive, const char *name, Payload *payload, GError **error)
{
    g_auto(Payload) plain = {0};
    Format format = format_of(name);
    const char *extension = strrchr(name, '.');
    char *inner = NULL;
    if (format == FORMAT_ARCHIVE)
        inner = unpack_only_file(archive, &plain, error);
    else if ((format == FORMAT_GZIP ? unpack_gzip : unpack_zstd)(archive, &plain, error))
        inner = g_strdup_printf("%.*s%s", (int)(extension - name), name,
                                g_ascii_strcasecmp(extension, ".tgz") ? "" : ".tar");
    payload_clear(payload);
    *payload = payload_steal(&plain);
    return inner;
}

/* Leaves the innermost file in @table, and its format in @format. */
static bool unpack(DelimitedText *table, const ReadContext *context, Format *format, GError **error)
{
    g_autofree char *name = g_strdup(table->name);
    Archive archive = {table->name, &table->payload, context->scratch_directory,
                       table->payload.size};
    for (int layers = 0; (*format = format_of(name)) >= FORMAT_GZIP && layers < LAYERS_MAX;
         layers++) {
        g_autofree char *outer = name;
        if (!(name = unwrap(&archive, outer, &table->payload, error)))
            return false;
    }
    return *format < FORMAT_UNSUPPORTED ||
           fail(error, ERROR_REFUSED, "%s: %s files are not read; save it as CSV or xlsx",
                table->name, strrchr(name, '.'));
}

/* Some files are UTF-8 by their very form, whatever `encoding` says of the others. */
static bool is_utf8_by_form(const DelimitedText *table, Format format, const ReadContext *context)
{
    g_auto(Header) header = {0};
    if (format != FORMAT_JSON && format != FORMAT_NRT && !payload_text_start(&table->payload) &&
        !header_find_own(table, context, &header))
        return false;
    Cutter lines = {&table->payload, {.separator = ','}, 0, 1, 0};
    g_auto(RowText) row_text = {0};
    while (!cutter_is_done(&lines)) {
        if (!cutter_next(&lines, BLOCK_ROWS, &row_text, NULL) ||
            !g_utf8_validate_len(row_text.text, row_text.size, NULL))
            return false;
    }
    return true;
}

static bool convert(Payload *payload, const char *name, const ReadContext *context, GError **error)
{
    g_auto(Payload) utf8 = {0};
    if (!payload_convert(payload, context->settings->encoding, context->scratch_directory, &utf8,
                         error)) {
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    payload_clear(payload);
    *payload = payload_steal(&utf8);
    return true;
}

/* The committed start takes the same steps as the whole, to tell where it ends in the text. */
static bool decode(DelimitedText *table, Format format, const InputFile *file,
                   const ReadContext *context, GError **error)
{
    bool converts = context->settings->encoding && !is_utf8_by_form(table, format, context);
    if (converts && !convert(&table->payload, table->name, context, error))
        return false;
    if (!file->committed_size)
        return true;
    g_auto(DelimitedText) earlier = {.name = g_strdup(file->name),
                                     .payload = {.fd = file->fd, .size = file->committed_size}};
    return unpack(&earlier, context, &format, error) &&
           (!converts || convert(&earlier.payload, table->name, context, error)) &&
           payload_line_at(&table->payload, earlier.payload.size, &table->first_new_line, error);
}

/* Leaves out the last line, which may not be whole yet. */
static bool trim_partial(DelimitedText *table, const ReadContext *context, GError **error)
{
    Format format = format_of(table->name);
    g_autofree char *tail = g_malloc(TAIL_BYTES);
    int64_t start = MAX(table->payload.size - TAIL_BYTES, 0);
    ssize_t size = payload_read(&table->payload, start, tail, TAIL_BYTES, error);
    if (size < 0)
        return false;
    const char *line_end = memrchr(tail, '\n', size);
    if (!line_end || format > FORMAT_NRT || context->settings->encoding)
        return fail(error, ERROR_NO_ROWS, "too little of %s has arrived", table->name);
    table->payload.size = start + (line_end + 1 - tail);
    table->partial = true;
    return true;
}

/* Replaces a workbook or JSON in @table with its rows. */
static bool stage_rows(DelimitedText *table, Format format, const ReadContext *context,
                       GError **error)
{
    g_autoptr(Records) records = records_new(table->name, context->scratch_directory, error);
    Archive archive = {table->name, &table->payload, context->scratch_directory,
                       table->payload.size};
    if (!records || !(format == FORMAT_XLSX ? sheet_read(&archive, records, error)
                                            : json_read(table, records, error)))
        return false;
    int64_t first_new_line = table->first_new_line;
    delimited_text_clear(table);
    if (!records_to_text(records, table, error))
        return false;
    table->first_new_line = first_new_line;
    table->format = format == FORMAT_XLSX ? "first sheet of a workbook" : "JSON";
    return true;
}

static bool prepare(DelimitedText *table, const InputFile *file, const ReadContext *context,
                    GError **error)
{
    Format format;
    if (!file->size)
        return fail(error, ERROR_NO_ROWS, "%s is empty", file->name);
    if ((file->partial && !trim_partial(table, context, error)) ||
        !unpack(table, context, &format, error))
        return false;
    if (format == FORMAT_NRT) {
        table->dialect = (Dialect){.separator = '\t'};
        table->nrt = true;
        table->format = "NRT";
    }
    if (format != FORMAT_XLSX && !decode(table, format, file, context, error))
        return false;
    return format <= FORMAT_NRT || stage_rows(table, format, context, error);
}

Source *input_open(void *data, const ReadContext *context, GError **error)
{
    const InputFile *file = data;
    g_auto(DelimitedText) table = {.name = g_strdup(file->name),
                                   .payload = {.fd = file->fd, .size = file->size},
                                   .dialect.quoting = true};
    return prepare(&table, file, context, error) ? reader_open(&table, context, error) : NULL;
}
