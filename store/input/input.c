/* Lists the input formats, takes a file out of its containers, and opens what is left. */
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

/* A file that is out of its containers. */
typedef struct {
    const InputFile *file;
    Payload payload; /* an opener may steal it */
} Content;

/* A container has @unwrap, a format with rows has @open, and one that is refused has neither. */
typedef struct {
    const char *extensions[8];
    InputKind kind;
    Source *(*open)(Content *content, const ReadContext *context, GError **error);
    /* Fills @plain with the file in @archive, and returns its name. @stem is the archive's own. */
    char *(*unwrap)(const Archive *archive, const char *stem, Payload *plain, GError **error);
} InputFormat;

static const InputFormat *format_of(const char *name);

static char *unwrap_gzip(const Archive *archive, const char *stem, Payload *plain, GError **error)
{
    return unpack_gzip(archive, plain, error) ? g_strdup(stem) : NULL;
}

static char *unwrap_tgz(const Archive *archive, const char *stem, Payload *plain, GError **error)
{
    return unpack_gzip(archive, plain, error) ? g_strconcat(stem, ".tar", NULL) : NULL;
}

static char *unwrap_zstd(const Archive *archive, const char *stem, Payload *plain, GError **error)
{
    return unpack_zstd(archive, plain, error) ? g_strdup(stem) : NULL;
}

static char *unwrap_archive(const Archive *archive, const char *stem G_GNUC_UNUSED, Payload *plain,
                            GError **error)
{
    return unpack_only_file(archive, plain, error);
}

/* Replaces @payload, which is that of the file @outer, with the innermost file's. */
static const InputFormat *unpack(const char *outer, Payload *payload, const ReadContext *context,
                                 GError **error)
{
    g_autofree char *name = g_strdup(outer);
    Archive archive = {outer, payload, context->scratch_directory, payload->size};
    const InputFormat *format;
    for (int layers = 0; (format = format_of(name))->unwrap && layers < LAYERS_MAX; layers++) {
        g_autofree char *stem = name;
        *strrchr(stem, '.') = '\0';
        g_auto(Payload) plain = {0};
        if (!(name = format->unwrap(&archive, stem, &plain, error)))
            return NULL;
        payload_clear(payload);
        *payload = payload_steal(&plain);
    }
    if (format->open)
        return format;
    error_set(error, ERROR_REFUSED, "%s: %s files are not read; save it as CSV or xlsx", outer,
              strrchr(name, '.'));
    return NULL;
}

/* Some files are UTF-8 by their very form, whatever `encoding` says of the others. */
static bool is_utf8_by_form(const DelimitedText *table, const ReadContext *context)
{
    g_auto(Header) header = {0};
    if (!table->format && !payload_text_start(&table->payload) &&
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

/* Without a bookmark, the committed start takes the same steps to tell where it ends in the text.
 */
static bool decode(DelimitedText *table, const InputFile *file, const ReadContext *context,
                   GError **error)
{
    bool converts = context->settings->encoding && !is_utf8_by_form(table, context);
    if (converts && !convert(&table->payload, table->name, context, error))
        return false;
    table->growth = file->growth;
    if (file->growth && !growth_locate(file->growth, &table->payload, file->committed_size,
                                       &table->first_new_line, error))
        return false;
    table->may_resume = table->first_new_line > 0;
    if (table->may_resume || !file->committed_size)
        return true;
    g_auto(Payload) earlier = {.fd = file->fd, .size = file->committed_size};
    return unpack(file->name, &earlier, context, error) &&
           (!converts || convert(&earlier, table->name, context, error)) &&
           payload_line_at(&table->payload, earlier.size, &table->first_new_line, error);
}

/* Takes the payload. @format is for the log, and NULL for plain text. */
static DelimitedText take_text(Content *content, const char *format)
{
    return (DelimitedText){.name = g_strdup(content->file->name),
                           .format = format,
                           .saved_bytes = content->payload.size,
                           .payload = payload_steal(&content->payload),
                           .dialect.quoting = true,
                           .partial = content->file->partial};
}

static Source *open_text(Content *content, const ReadContext *context, GError **error)
{
    g_auto(DelimitedText) table = take_text(content, NULL);
    return decode(&table, content->file, context, error) ? reader_open(&table, context, error)
                                                         : NULL;
}

static Source *open_nrt(Content *content, const ReadContext *context, GError **error)
{
    g_auto(DelimitedText) table = take_text(content, "NRT");
    table.dialect = (Dialect){.separator = '\t'};
    table.nrt = true;
    return decode(&table, content->file, context, error) ? reader_open(&table, context, error)
                                                         : NULL;
}

static Source *open_json(Content *content, const ReadContext *context, GError **error)
{
    g_auto(DelimitedText) json = take_text(content, "JSON"), table = {0};
    g_autoptr(Records) records = records_new(json.name, context->scratch_directory, error);
    if (!records || !decode(&json, content->file, context, error) ||
        !json_read(&json, records, error) || !records_to_text(records, &table, error))
        return NULL;
    table.format = json.format;
    table.first_new_line = json.first_new_line;
    return reader_open(&table, context, error);
}

static Source *open_workbook(Content *content, const ReadContext *context, GError **error)
{
    const char *name = content->file->name;
    Archive archive = {name, &content->payload, context->scratch_directory, content->payload.size};
    g_autoptr(Records) records = records_new(name, context->scratch_directory, error);
    g_auto(DelimitedText) table = {0};
    if (!records || !sheet_read(&archive, records, error) ||
        !records_to_text(records, &table, error))
        return NULL;
    table.format = "first sheet of a workbook";
    return reader_open(&table, context, error);
}

static const InputFormat FORMATS[] = {
    {{".csv", ".tsv", ".txt", ".dat", ".rdb", ".log", ".prn", ".asc"},
     INPUT_TEXT,
     .open = open_text},
    {{".nrt"}, INPUT_TEXT, .open = open_nrt},
    {{".json", ".jsonl", ".ndjson"}, INPUT_LINES, .open = open_json},
    {{".xlsx"}, INPUT_PACKED, .open = open_workbook},
    {{".gz"}, INPUT_PACKED, .unwrap = unwrap_gzip},
    {{".tgz"}, INPUT_PACKED, .unwrap = unwrap_tgz},
    {{".zst"}, INPUT_PACKED, .unwrap = unwrap_zstd},
    {{".zip", ".tar"}, INPUT_PACKED, .unwrap = unwrap_archive},
    {{".xls", ".xlsb", ".ods", ".parquet", ".feather", ".bz2", ".xz", ".7z"},
     .kind = INPUT_UNSUPPORTED},
};

static const InputFormat *format_of(const char *name)
{
    static const InputFormat unknown = {.kind = INPUT_SCRATCH, .open = open_text};
    const char *extension = strrchr(name, '.');
    for (size_t i = 0; extension && i < G_N_ELEMENTS(FORMATS); i++) {
        const char *const *known = FORMATS[i].extensions;
        for (size_t j = 0; j < G_N_ELEMENTS(FORMATS[i].extensions) && known[j]; j++) {
            if (!g_ascii_strcasecmp(extension, known[j]))
                return &FORMATS[i];
        }
    }
    return &unknown;
}

InputKind input_kind(const char *name)
{
    /* Excel keeps ~$name.xlsx beside a workbook while that is open. */
    return name[0] == '.' || g_str_has_prefix(name, "~$") ? INPUT_SCRATCH : format_of(name)->kind;
}

/* Leaves out the last line, which may not be whole yet. */
static bool trim_partial(Content *content, const ReadContext *context, GError **error)
{
    const char *name = content->file->name;
    g_autofree char *tail = g_malloc(TAIL_BYTES);
    int64_t start = MAX(content->payload.size - TAIL_BYTES, 0);
    ssize_t size = payload_read(&content->payload, start, tail, TAIL_BYTES, error);
    if (size < 0)
        return false;
    const char *line_end = memrchr(tail, '\n', size);
    InputKind kind = format_of(name)->kind;
    if (!line_end || (kind != INPUT_TEXT && kind != INPUT_SCRATCH) || context->settings->encoding)
        return fail(error, ERROR_NO_ROWS, "too little of %s has arrived", name);
    content->payload.size = start + (line_end + 1 - tail);
    return true;
}

Source *input_open(void *data, const ReadContext *context, GError **error)
{
    const InputFile *file = data;
    if (!file->size) {
        error_set(error, ERROR_NO_ROWS, "%s is empty", file->name);
        return NULL;
    }
    Content content = {file, {.fd = file->fd, .size = file->size}};
    const InputFormat *format = !file->partial || trim_partial(&content, context, error)
                                    ? unpack(file->name, &content.payload, context, error)
                                    : NULL;
    Source *source = format ? format->open(&content, context, error) : NULL;
    payload_clear(&content.payload);
    return source;
}
