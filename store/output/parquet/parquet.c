/*
 * A file's types are those that all of its values decide, but finding them would take a pass of its
 * own. So the first block is trusted, and the file is begun again if a later one says otherwise.
 * Pages are not compressed: packed dictionary numbers hardly shrink, and the reader is local.
 */
#include "store/output/parquet/parquet.h"

#include <unistd.h>

#include "store/output/parquet/writer.h"

/* Whether a cell is anything but empty or a plain integer. */
static bool has_other_forms(const Vector *vector, size_t rows)
{
    uint8_t forms = 0;
    for (size_t row = 0; row < rows; row++)
        forms |= vector->forms[row];
    return forms > FORM_INTEGER;
}

/*
 * Widens @profiles where @block could change a column's kind, and returns whether none changed.
 * That a double keeps each value is left to the writer, which looks at them all anyway.
 */
static bool kinds_hold(ValueProfile *profiles, const Schema *schema, const Block *block)
{
    bool hold = true;
    for (size_t i = 0; i < schema->count; i++) {
        ValueProfile *profile = &profiles[i];
        ColumnType type = schema->columns[i].type;
        ValueKind kind = profile_kind(profile, type);
        if (type == TYPE_TEXT || (kind == KIND_DOUBLE && profile->filled) ||
            (kind == KIND_INTEGER && !has_other_forms(&block->columns[i], block->rows)))
            continue;
        int decimals = profile->decimals;
        profile_add_cells(profile, type, &block->columns[i], block->rows);
        hold &= profile_kind(profile, type) == kind && profile->decimals == decimals;
    }
    return hold;
}

/* Fails with ERROR_REFUSED if the guess proves wrong. */
static bool write_guessed(Source *source, int fd, GError **error)
{
    const Schema *schema = source->schema;
    g_autofree ValueProfile *profiles = g_new0(ValueProfile, schema->count + 1);
    g_autoptr(Block) block = NULL;
    if (!source_next(source, &block, error))
        return false;
    if (block)
        kinds_hold(profiles, schema, block);

    g_autoptr(GArray) fields = fields_of_schema(schema, profiles);
    g_autoptr(ParquetWriter) writer = parquet_writer_new(fields, &schema->time, CODEC_NONE, fd);
    while (block) {
        if (!parquet_writer_add(writer, block, error))
            return false;
        g_clear_pointer(&block, block_unref);
        if (!source_next(source, &block, error))
            return false;
        if (block && !kinds_hold(profiles, schema, block))
            return fail(error, ERROR_REFUSED, "a column needs another type");
    }
    return parquet_writer_finish(writer, error);
}

static bool write_known(Source *source, const ValueProfile *profiles, int fd, GError **error)
{
    const Schema *schema = source->schema;
    g_autoptr(GArray) fields = fields_of_schema(schema, profiles);
    g_autoptr(ParquetWriter) writer = parquet_writer_new(fields, &schema->time, CODEC_NONE, fd);
    return parquet_writer_add_source(writer, source, error) && parquet_writer_finish(writer, error);
}

static bool try_guess(RowsOpener open_rows, void *data, int fd, GError **error)
{
    g_autoptr(Source) source = open_rows(data, error);
    return source && write_guessed(source, fd, error);
}

static ValueProfile *find_profiles(RowsOpener open_rows, void *data, GError **error)
{
    g_autoptr(Source) source = open_rows(data, error);
    return source ? profile_scan(source, error) : NULL;
}

bool parquet_write(RowsOpener open_rows, void *data, int fd, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (try_guess(open_rows, data, fd, &cause) || !error_is(cause, ERROR_REFUSED))
        return error_pass(error, &cause);

    if (ftruncate(fd, 0) < 0)
        return fail_errno(error, "cannot start the Parquet file again");
    g_autofree ValueProfile *profiles = find_profiles(open_rows, data, error);
    g_autoptr(Source) source = profiles ? open_rows(data, error) : NULL;
    return source && write_known(source, profiles, fd, error);
}
