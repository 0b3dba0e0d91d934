/* Appends to CSV, Parquet and xlsx files, none of whose old content may be lost or altered. */
#include "store/output/append.h"

#include <stdio.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/base/text.h"
#include "store/input/xlsx/properties.h"
#include "store/output/csv.h"
#include "store/output/parquet/own_file.h"
#include "store/output/parquet/writer.h"
#include "store/output/xlsx/xlsx.h"

static Schema *read_header(const InputFile *old, GError **error)
{
    size_t size = (size_t)MIN(old->size, LIMIT_ROW_BYTES);
    g_autofree char *text = g_malloc0(size + 1);
    if (!file_read_at(old->fd, text, size, 0, error))
        return NULL;
    char *start = text_skip_bom(text), *end = start;
    for (bool quoted = false; *end && (quoted || !strchr("\r\n", *end)); end++)
        quoted ^= *end == '"';
    *end = '\0';

    g_auto(GStrv) names = g_utf8_validate(start, -1, NULL) ? settings_split(start, NULL) : NULL;
    if (!names) {
        error_set(error, ERROR_REFUSED, "its first line is not a CSV header in UTF-8");
        return NULL;
    }
    Schema *header = schema_new(NULL, (TimeFormat){0});
    for (char **name = names; *name; name++)
        schema_add(header, &(Column){.name = *name});
    return header;
}

/* The schema in which rows of @schema print under @header, and its @sources in @schema. */
static Schema *lay_out(const Schema *header, const Schema *schema, int *sources, GError **error)
{
    g_autoptr(Schema) layout = schema_new(schema->time_name, schema->time);
    int time = schema->time_name ? schema_require(header, schema->time_name, error) : INT_MAX;
    if (time < 0)
        return NULL;
    layout->leading = schema->time_name ? (size_t)time : 0;
    for (int i = 0; i < (int)header->count; i++)
        if (i != time)
            sources[schema_add(layout, &header->columns[i])] = -1;

    for (size_t i = 0; i < schema->count; i++) {
        int place = schema_require(layout, schema->columns[i].name, error);
        if (place < 0)
            return NULL;
        if (sources[place] >= 0) {
            error_set(error, ERROR_REFUSED, "two columns would go into \"%s\"",
                      layout->columns[place].name);
            return NULL;
        }
        sources[place] = (int)i;
    }
    return g_steal_pointer(&layout);
}

bool append_csv(const InputFile *old, Source *rows, int fd, GError **error)
{
    g_autoptr(Schema) header = read_header(old, error);
    g_autofree int *sources = header ? g_new(int, header->count) : NULL;
    g_autoptr(Schema) layout = header ? lay_out(header, rows->schema, sources, error) : NULL;
    char last;
    if (!layout || !file_copy(old->fd, old->size, fd, error) ||
        !file_read_at(old->fd, &last, 1, old->size - 1, error))
        return false;

    g_autoptr(GString) text = g_string_new(last == '\n' ? "" : "\n");
    for (;;) {
        g_autoptr(Block) block = NULL;
        if (!file_write(fd, text->str, text->len, error) || !source_next(rows, &block, error))
            return false;
        if (!block)
            return true;
        g_autoptr(Block) arranged = block_arrange(block, sources, layout->count);
        csv_print_rows(g_string_truncate(text, 0), layout, arranged);
    }
}

static bool takes_values(const Field *old, const Field *field)
{
    if (old->type == FIELD_TEXT || (field_has_numbers(old) && field_has_numbers(field)))
        return field->column != FIELD_OF_TIME;
    return old->type == field->type && (field->nanos || !old->nanos);
}

/* Gives @fields the file's types. The writer refuses each number that its type would change. */
static bool adopt_types(GArray *fields, const GArray *stored, GError **error)
{
    if (fields->len != stored->len)
        return fail(error, ERROR_REFUSED, "it has %u columns, not %u", stored->len, fields->len);
    for (size_t i = 0; i < fields->len; i++) {
        Field *field = &g_array_index(fields, Field, i), old = g_array_index(stored, Field, i);
        if (!g_str_equal(field->name, old.name))
            return fail(error, ERROR_REFUSED, "it has column \"%s\" in the place of \"%s\"",
                        old.name, field->name);
        if (!takes_values(&old, field))
            return fail(error, ERROR_REFUSED, "its column \"%s\" has another type", old.name);
        old.column = field->column;
        *field = old;
    }
    return true;
}

bool append_parquet(const InputFile *old, Source *rows, int fd, GError **error)
{
    const Schema *schema = rows->schema;
    g_auto(OwnFile) own = {0};
    g_autoptr(GArray) fields = fields_of_schema(schema, NULL);
    if (!own_file_read(&own, old->fd, old->size, error) ||
        !adopt_types(fields, own.fields, error) ||
        !file_copy(old->fd, own.footer.offset, fd, error))
        return false;
    g_autoptr(ParquetWriter) writer = parquet_writer_new(fields, &schema->time, CODEC_NONE, fd);
    parquet_writer_resume(writer, &own.info, own.footer.offset);
    return parquet_writer_add_source(writer, rows, error) && parquet_writer_finish(writer, error);
}

/* The rows of a workbook, and then any others, all under the others' schema. */
typedef struct {
    Source base;
    Source *first, *second;
} Chain;

static bool chain_next(Source *source, Block **block, GError **error)
{
    Chain *chain = (Chain *)source;
    if (chain->first && !source_next(chain->first, block, error))
        return false;
    if (*block)
        return true;
    chain->first = NULL;
    return !chain->second || source_next(chain->second, block, error);
}

static bool write_afresh(Source *rows, const char *comments, int fd, const char *scratch_directory,
                         GError **error)
{
    if (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        return fail_errno(error, "cannot start it again");
    return xlsx_write_source(rows, comments, fd, scratch_directory, error);
}

static bool rewrite_sheet(const InputFile *old, Schema *schema, Source *more, const char *comments,
                          int fd, const char *scratch_directory, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    settings_set(settings, "time", schema->time_name ? NULL : "none", NULL);
    settings_set(settings, "timezone", schema->time.zone ? zone_name(schema->time.zone) : NULL,
                 NULL);
    const ReadContext context = {
        .settings = settings, .known = schema, .scratch_directory = scratch_directory};
    g_autoptr(Source) sheet = input_open((InputFile *)old, &context, error);
    if (!sheet)
        return false;
    if (sheet->schema->count != schema->count)
        return fail(error, ERROR_REFUSED, "it has other columns");

    for (;;) {
        Chain chain = {{.schema = schema, .next = chain_next}, sheet, more};
        g_autoptr(GError) cause = NULL;
        if (write_afresh(&chain.base, comments, fd, scratch_directory, &cause) ||
            !error_is(cause, ERROR_REREAD))
            return error_pass(error, &cause);
    }
}

/* A workbook must be written anew. That loses nothing if its rows alone give its bytes again. */
bool append_xlsx(const InputFile *old, Source *rows, int fd, const char *scratch_directory,
                 GError **error)
{
    g_autoptr(GError) cause = NULL;
    Payload payload = {.fd = old->fd, .size = old->size};
    g_auto(Properties) properties =
        properties_read(&(Archive){old->name, &payload, scratch_directory, old->size});
    bool rewritten =
        rewrite_sheet(old, rows->schema, NULL, properties.comments, fd, scratch_directory, &cause);
    bool bare = error_is(cause, ERROR_NO_ROWS);
    Chain header = {.base = {.schema = rows->schema, .next = chain_next}};
    if (!rewritten && !bare)
        return error_pass(error, &cause);
    if (bare && !write_afresh(&header.base, properties.comments, fd, scratch_directory, error))
        return false;
    if (!files_equal(old->fd, fd))
        return fail(error, ERROR_REFUSED,
                    "it has other columns, or was saved by another program, whose formats and "
                    "other sheets an append would lose");
    /* It is now more than the version that its comments named. */
    if (bare)
        return write_afresh(rows, NULL, fd, scratch_directory, error);
    return rewrite_sheet(old, rows->schema, rows, NULL, fd, scratch_directory, error);
}
