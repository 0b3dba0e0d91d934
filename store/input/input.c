/* Lists the input formats, takes a file out of its containers, and opens what is left. */
#include "store/input/input.h"

#include "store/input/container/members.h"
#include "store/input/ipc/ipc.h"
#include "store/input/ipc/messages.h"
#include "store/input/json.h"
#include "store/input/layout/header.h"
#include "store/input/parquet/parquet.h"
#include "store/input/reader/reader.h"
#include "store/input/xlsx/xlsx.h"
#include "store/parquet/footer.h"

enum {
    LAYERS_MAX = 3,
    TAIL_BYTES = 64 << 10
};

/* A file that is out of its containers. */
typedef struct {
    const InputFile *file;
    Payload payload; /* an opener may steal it */
} Unwrapped;

/* A container has @unwrap, a format with rows has @open, and one that is refused has neither. */
typedef struct {
    const char *extensions[8];
    InputKind kind;
    Source *(*open)(Unwrapped *unwrapped, const ReadContext *context, GError **error);
    /* Fills @plain with the file in @archive, and returns its name. @stem is the archive's own. */
    char *(*unwrap)(const Archive *archive, const char *stem, Payload *plain, GError **error);
    /* Optional: whether a file that is being written has just got the end that it announces. */
    bool (*is_whole)(int fd, int64_t size);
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

/*
 * Replaces @payload, which is @archive's, and @name with those of the innermost file. With
 * @to_archive, it stops at a zip or a tar.
 */
static const InputFormat *unwrap_layers(const Archive *archive, Payload *payload, char **name,
                                        bool to_archive, GError **error)
{
    const InputFormat *format;
    for (int layers = 0; (format = format_of(*name))->unwrap && layers < LAYERS_MAX; layers++) {
        if (to_archive && format->unwrap == unwrap_archive)
            break;
        g_autofree char *stem = *name;
        *strrchr(stem, '.') = '\0';
        g_auto(Payload) plain = {0};
        if (!(*name = format->unwrap(archive, stem, &plain, error)))
            return NULL;
        payload_clear(payload);
        *payload = payload_steal(&plain);
    }
    return format;
}

/* Replaces @payload, which is that of the file @outer, with the innermost file's. */
static const InputFormat *unpack(const char *outer, Payload *payload, const ReadContext *context,
                                 GError **error)
{
    g_autofree char *name = g_strdup(outer);
    Archive archive = {outer, payload, context->scratch_directory, payload->size};
    const InputFormat *format = unwrap_layers(&archive, payload, &name, false, error);
    if (!format)
        return NULL;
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
static DelimitedText take_text(Unwrapped *unwrapped, const char *format)
{
    return (DelimitedText){.name = g_strdup(unwrapped->file->name),
                           .format = format,
                           .saved_bytes = unwrapped->payload.size,
                           .payload = payload_steal(&unwrapped->payload),
                           .dialect.quoting = true,
                           .partial = unwrapped->file->partial};
}

static Source *open_text(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    g_auto(DelimitedText) table = take_text(unwrapped, NULL);
    return decode(&table, unwrapped->file, context, error) ? reader_open(&table, context, error)
                                                           : NULL;
}

static Source *open_nrt(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    g_auto(DelimitedText) table = take_text(unwrapped, "NRT");
    table.dialect = (Dialect){.separator = '\t'};
    table.nrt = true;
    return decode(&table, unwrapped->file, context, error) ? reader_open(&table, context, error)
                                                           : NULL;
}

static Source *read_json(Unwrapped *unwrapped, bool may_nest, const ReadContext *context,
                         GError **error)
{
    g_auto(DelimitedText) json = take_text(unwrapped, "JSON"), table = {0};
    g_autoptr(Records) records = records_new(json.name, context->scratch_directory, error);
    if (!records || !decode(&json, unwrapped->file, context, error))
        return NULL;
    JsonRows rows = {payload_text_start(&json.payload), 1, NULL};
    if (may_nest && !json_rows_find(&json, context->settings, &rows, error))
        return NULL;
    g_autofree char *path = rows.path;
    int64_t first_new_row;
    if (!json_read(&json, &rows, records, &first_new_row, error) ||
        !records_to_text(records, &table, error))
        return NULL;
    table.format = json.format;
    table.first_new_line = first_new_row;
    bool is_followed = json.growth && !may_nest;
    if (is_followed && !growth_note_shape_of_lines(json.growth, &json.payload, error))
        return NULL;
    Source *source = reader_open(&table, context, error);
    if (source)
        source->typed = true;
    if (source && is_followed)
        source->file.shortened = growth_is_shortened(json.growth);
    if (source && path && *path)
        source_note(source, "rows from \"%s\"", path);
    return source;
}

static Source *open_json(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    return read_json(unwrapped, true, context, error);
}

static Source *open_json_lines(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    return read_json(unwrapped, false, context, error);
}

static Archive archive_of(const Unwrapped *unwrapped, const ReadContext *context)
{
    return (Archive){unwrapped->file->name, &unwrapped->payload, context->scratch_directory,
                     unwrapped->payload.size};
}

static Source *open_workbook(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    Archive archive = archive_of(unwrapped, context);
    return xlsx_open(&archive, context, error);
}

static Source *open_parquet(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    Archive archive = archive_of(unwrapped, context);
    return parquet_open(&archive, &unwrapped->payload, context, error);
}

static Source *open_arrow(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    Archive archive = archive_of(unwrapped, context);
    return ipc_open(&archive, &unwrapped->payload, context, error);
}

static const InputFormat FORMATS[] = {
    {{".csv", ".tsv", ".txt", ".dat", ".rdb", ".log", ".prn", ".asc"},
     INPUT_TEXT,
     .open = open_text},
    {{".nrt"}, INPUT_TEXT, .open = open_nrt},
    {{".json"}, INPUT_LINES, .open = open_json},
    {{".jsonl", ".ndjson"}, INPUT_LINES, .open = open_json_lines},
    {{".xlsx"}, INPUT_PACKED, .open = open_workbook},
    {{".parquet", ".pq"}, INPUT_PACKED, .open = open_parquet, .is_whole = footer_is_present},
    {{".arrow", ".feather", ".arrows", ".ipc"},
     INPUT_PACKED,
     .open = open_arrow,
     .is_whole = ipc_is_whole},
    {{".gz"}, INPUT_PACKED, .unwrap = unwrap_gzip},
    {{".tgz"}, INPUT_PACKED, .unwrap = unwrap_tgz},
    {{".zst"}, INPUT_PACKED, .unwrap = unwrap_zstd},
    {{".zip", ".tar"}, INPUT_PACKED, .unwrap = unwrap_archive},
    {{".xls", ".xlsb", ".ods", ".bz2", ".xz", ".7z"}, .kind = INPUT_UNSUPPORTED},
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

bool input_announces_end(const char *name)
{
    return input_kind(name) != INPUT_SCRATCH && format_of(name)->is_whole;
}

bool input_is_whole(const InputFile *file)
{
    return format_of(file->name)->is_whole(file->fd, file->size);
}

bool input_check_format(const char *extension, GError **error)
{
    g_autofree char *name = g_strconcat(".", extension, NULL);
    InputKind kind = format_of(name)->kind;
    if (kind != INPUT_SCRATCH && kind != INPUT_UNSUPPORTED && !strchr(extension, '/'))
        return true;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++) {
        if (FORMATS[i].kind != INPUT_UNSUPPORTED)
            g_string_append_printf(known, "%s%s", i ? ", " : "", FORMATS[i].extensions[0] + 1);
    }
    return fail(error, ERROR_USAGE, "there is no format \"%s\"; there are %s", extension,
                known->str);
}

/* Leaves out the last line, which may not be whole yet. */
static bool trim_partial(Unwrapped *unwrapped, const ReadContext *context, GError **error)
{
    const char *name = unwrapped->file->name;
    g_autofree char *tail = g_malloc(TAIL_BYTES);
    int64_t start = MAX(unwrapped->payload.size - TAIL_BYTES, 0);
    ssize_t size = payload_read(&unwrapped->payload, start, tail, TAIL_BYTES, error);
    if (size < 0)
        return false;
    const char *line_end = memrchr(tail, '\n', size);
    InputKind kind = format_of(name)->kind;
    if (!line_end || (kind != INPUT_TEXT && kind != INPUT_SCRATCH) || context->settings->encoding)
        return fail(error, ERROR_NO_ROWS, "too little of %s has arrived", name);
    unwrapped->payload.size = start + (line_end + 1 - tail);
    return true;
}

Source *input_open(void *data, const ReadContext *context, GError **error)
{
    const InputFile *file = data;
    if (!file->size) {
        error_set(error, ERROR_NO_ROWS, "%s is empty", file->name);
        return NULL;
    }
    Unwrapped unwrapped = {file, {.fd = file->fd, .size = file->size}};
    const InputFormat *format = !file->partial || trim_partial(&unwrapped, context, error)
                                    ? unpack(file->name, &unwrapped.payload, context, error)
                                    : NULL;
    Source *source = format ? format->open(&unwrapped, context, error) : NULL;
    payload_clear(&unwrapped.payload);
    return source;
}

/* Whether @name is that of a zip or a tar, compressed or not. */
static bool is_archive(const char *name)
{
    g_autofree char *stem = g_strdup(name);
    const InputFormat *format = format_of(stem);
    if (format->unwrap == unwrap_gzip || format->unwrap == unwrap_zstd) {
        *strrchr(stem, '.') = '\0';
        format = format_of(stem);
    }
    return format->unwrap == unwrap_archive || format->unwrap == unwrap_tgz;
}

typedef struct {
    const Archive *archive;
    const FileVisitor *visitor;
    int64_t files, unpacked_bytes;
    /* A file waits until the next is found: only an archive's one file is followed as it grows. */
    char *name;
    Payload payload;
} Visit;

static void visit_clear(Visit *visit)
{
    g_clear_pointer(&visit->name, g_free);
    payload_clear(&visit->payload);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Visit, visit_clear)

static bool visit_waiting(Visit *visit, Growth *growth, GError **error)
{
    InputFile file = {.name = visit->name,
                      .fd = visit->payload.fd,
                      .size = visit->payload.size,
                      .growth = growth};
    bool visited = visit->visitor->visit(&file, visit->visitor->data, error);
    visit_clear(visit);
    return visited;
}

/* A member that is packed itself is unpacked here, where one limit holds for all of them. */
static bool member_visit(void *data, const char *path, Payload *plain, GError **error)
{
    Visit *visit = data;
    const Archive *outer = visit->archive;
    if (!plain) {
        g_ptr_array_add(visit->visitor->skipped, g_strdup(path));
        return true;
    }
    g_autofree char *inner = g_strdup(path);
    g_autofree char *packed_name = g_strconcat(outer->name, "/", path, NULL);
    Archive packed = {packed_name, plain, outer->scratch_directory, outer->outer_size};
    if (!unwrap_layers(&packed, plain, &inner, false, error) ||
        !archive_check_expansion(outer, visit->unpacked_bytes += plain->size, error))
        return false;
    if (visit->files++ && !visit_waiting(visit, NULL, error))
        return false;
    visit->name = g_strconcat(outer->name, "/", inner, NULL);
    visit->payload = payload_steal(plain);
    return true;
}

bool input_visit(const InputFile *file, const char *scratch_directory, const FileVisitor *visitor,
                 GError **error)
{
    if (!file->size || !is_archive(file->name))
        return visitor->visit(file, visitor->data, error);
    g_auto(Payload) payload = {.fd = file->fd, .size = file->size};
    g_autofree char *name = g_strdup(file->name);
    Archive archive = {file->name, &payload, scratch_directory, file->size};
    g_auto(Visit) visit = {.archive = &archive, .visitor = visitor};
    if (!unwrap_layers(&archive, &payload, &name, true, error) ||
        !unpack_each_file(&archive, member_visit, &visit, error))
        return false;
    if (!visit.files)
        return fail(error, ERROR_REFUSED, "%s holds no file with data", file->name);
    return visit_waiting(&visit, visit.files == 1 ? file->growth : NULL, error);
}
