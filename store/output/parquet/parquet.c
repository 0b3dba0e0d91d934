/*
 * A file has the dataset's types. Only if the writer meets a value that its type would change, such
 * as a whole number of 18 digits in a double, are the columns measured and the file begun again.
 * Pages are not compressed: packed dictionary numbers hardly shrink, and the reader is local.
 */
#include "store/output/parquet/parquet.h"

#include <unistd.h>

#include "store/output/parquet/writer.h"

static bool write_rows(RowsOpener open_rows, void *data, const ValueProfile *profiles, int fd,
                       GError **error)
{
    g_autoptr(Source) source = open_rows(data, error);
    if (!source)
        return false;
    const Schema *schema = source->schema;
    g_autoptr(GArray) fields = fields_of_schema(schema, profiles);
    g_autoptr(ParquetWriter) writer = parquet_writer_new(fields, &schema->time, CODEC_NONE, fd);
    return parquet_writer_add_source(writer, source, error) && parquet_writer_finish(writer, error);
}

static ValueProfile *find_profiles(RowsOpener open_rows, void *data, GError **error)
{
    g_autoptr(Source) source = open_rows(data, error);
    return source ? profile_scan(source, error) : NULL;
}

bool parquet_write(RowsOpener open_rows, void *data, int fd, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (write_rows(open_rows, data, NULL, fd, &cause) || !error_is(cause, ERROR_REFUSED))
        return error_pass(error, &cause);

    if (ftruncate(fd, 0) < 0)
        return fail_errno(error, "cannot start the Parquet file again");
    g_autofree ValueProfile *profiles = find_profiles(open_rows, data, error);
    return profiles && write_rows(open_rows, data, profiles, fd, error);
}
