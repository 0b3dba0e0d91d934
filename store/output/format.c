#include "store/output/format.h"

#include "store/output/append.h"
#include "store/output/arrow/file.h"
#include "store/output/chart/chart.h"
#include "store/output/csv.h"
#include "store/output/parquet/parquet.h"
#include "store/output/xlsx/xlsx.h"

static bool write_csv(const OutputRows *rows, int fd, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    return source && csv_write_source(source, fd, error);
}

static bool extend_csv(const InputFile *old, const OutputRows *rows, int fd, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    return source && append_csv(old, source, fd, error);
}

static bool write_parquet(const OutputRows *rows, int fd, GError **error)
{
    return parquet_write(rows->open, rows->data, fd, error);
}

static bool extend_parquet(const InputFile *old, const OutputRows *rows, int fd, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    return source && append_parquet(old, source, fd, error);
}

static bool write_arrow(const OutputRows *rows, int fd, GError **error)
{
    return arrow_write(rows->open, rows->data, fd, error);
}

static bool write_xlsx(const OutputRows *rows, int fd, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    return source && xlsx_write_source(source, rows->imprint, fd, rows->scratch_directory, error);
}

static bool extend_xlsx(const InputFile *old, const OutputRows *rows, int fd, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    return source && append_xlsx(old, source, fd, rows->scratch_directory, error);
}

static bool write_chart(const OutputRows *rows, int fd, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    return source && chart_write_source(source, rows->title, fd, error);
}

const OutputFormat OUTPUT_FORMATS[] = {
    {.extension = "csv", .holds_tables = true, .write = write_csv, .append = extend_csv},
    {.extension = "parquet",
     .holds_tables = true,
     .needs_own_file = true,
     .write = write_parquet,
     .append = extend_parquet},
    {.extension = "arrow", .holds_tables = true, .needs_own_file = true, .write = write_arrow},
    {.extension = "xlsx",
     .holds_tables = true,
     .needs_own_file = true,
     .listed_cells = 1000000,
     .check_size = xlsx_check_size,
     .write = write_xlsx,
     .append = extend_xlsx},
    {.extension = "svg", .write = write_chart},
    {0},
};

const OutputFormat *output_format_find(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (const OutputFormat *format = OUTPUT_FORMATS; dot && format->extension; format++)
        if (g_ascii_strcasecmp(dot + 1, format->extension) == 0)
            return format;
    return NULL;
}

bool output_format_holds(const OutputFormat *format, const OutputRows *rows, GError **error)
{
    if (!format->check_size)
        return true;
    g_autoptr(Source) source = rows->open(rows->data, error);
    for (int64_t count = 0; source && format->check_size(source->schema, count, error);) {
        g_autoptr(Block) block = NULL;
        if (!source_next(source, &block, error))
            return false;
        if (!block)
            return true;
        count += (int64_t)block->rows;
    }
    return false;
}
