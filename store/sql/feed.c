/* Turns blocks into the text that drivers send. */
#include "store/sql/feed.h"

#include "store/base/problems.h"
#include "store/base/progress.h"
#include "store/sql/fit.h"
#include "store/table/source_map.h"

enum {
    BLOCKS_AHEAD = 3 /* the server sets the pace, so more would only take memory */
};

typedef struct {
    SqlConnection *connection;
    const GArray *columns;
    const SqlRows *rows;
    int64_t sent;
} Feed;

typedef struct {
    Block *block;
    GStringChunk *texts; /* of the values that are not the block's own text */
    Text *values;        /* row by row */
} PrintedBlock;

static void printed_free(void *data)
{
    PrintedBlock *printed = data;
    block_unref(printed->block);
    g_string_chunk_free(printed->texts);
    g_free(printed->values);
    g_free(printed);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrintedBlock, printed_free)

static void *print_block(const Block *block, const void *data, GError **error)
{
    const Feed *feed = data;
    g_autoptr(PrintedBlock) printed = g_new(PrintedBlock, 1);
    *printed = (PrintedBlock){block_ref(block), g_string_chunk_new(64 << 10),
                              g_new(Text, block->rows * feed->columns->len)};
    Text *value = printed->values;
    char buffer[FIT_BYTES];
    for (size_t row = 0; row < block->rows; row++) {
        for (size_t i = 0; i < feed->columns->len; i++, value++) {
            const ServerColumn *column = server_column(feed->columns, i);
            const char *why = fit_value(column, feed->rows->schema, block, row, i, buffer, value);
            if (why) {
                g_autofree char *excerpt = text_excerpt(value->bytes, value->length);
                error_set(error, ERROR_REFUSED, "column \"%s\" (%s) does not fit: %s %s",
                          column->name, column->type ?: "new", *excerpt ? excerpt : "a cell", why);
                return NULL;
            }
            if (value->bytes == buffer)
                value->bytes =
                    g_string_chunk_insert_len(printed->texts, buffer, (gssize)value->length);
        }
    }
    return g_steal_pointer(&printed);
}

static bool send_block(void *next, void *data, GError **error)
{
    const PrintedBlock *printed = next;
    Feed *feed = data;
    SqlConnection *connection = feed->connection;
    for (size_t row = 0; row < printed->block->rows; row++)
        if (!connection->driver->load_row(connection, printed->values + row * feed->columns->len,
                                          error))
            return false;
    feed->sent += (int64_t)printed->block->rows;
    progress_report("Rows sent", feed->sent, feed->rows->count);
    return true;
}

bool feed_rows(SqlConnection *connection, const char *target, const GArray *columns,
               const SqlRows *rows, GError **error)
{
    g_autoptr(Source) source = rows->open(rows->data, error);
    if (!source || !connection->driver->load_begin(connection, target, columns->len, error))
        return false;

    Feed feed = {connection, columns, rows, 0};
    g_autoptr(SourceMap) blocks = source_map(source, print_block, &feed, printed_free);
    source_map_limit(blocks, BLOCKS_AHEAD);
    return source_map_drain(blocks, send_block, &feed, error) &&
           connection->driver->load_end(connection, error);
}
