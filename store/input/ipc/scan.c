#include "store/input/ipc/scan.h"

#include "store/arrow/build.h"
#include "store/input/ipc/column.h"

enum {
    PART_BYTES = 2 * LIMIT_ROW_BYTES
};

/* Several columns may share one. */
typedef struct {
    int64_t id;
    const ArrowEncoding *encoding;
    bool is_sent;
    IpcColumn values;
    size_t bytes;
} Dictionary;

struct IpcScan {
    IpcMessages *messages;
    const IpcSchema *schema;
    GHashTable *dictionaries; /* by id */
    size_t dictionary_bytes;
    IpcBody body;
    IpcArray *arrays;
    int64_t first, left; /* rows of the current batch */
    size_t part_rows;    /* how many to try next */
};

static void dictionary_free(void *dictionary)
{
    ipc_column_clear(&((Dictionary *)dictionary)->values);
    g_free(dictionary);
}

IpcScan *ipc_scan_new(const Archive *archive, IpcMessages *messages, const IpcSchema *schema)
{
    IpcScan *scan = g_new(IpcScan, 1);
    *scan = (IpcScan){messages,
                      schema,
                      g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, dictionary_free),
                      .body.archive = archive,
                      .arrays = g_new0(IpcArray, schema->count),
                      .part_rows = BLOCK_ROWS};
    for (size_t i = 0; i < schema->count; i++) {
        const IpcField *field = &schema->fields[i];
        ValueType index = field->encoding.index;
        scan->arrays[i].encoding = index.width ? (ArrowEncoding){.type = index} : field->encoding;
        if (!index.width)
            continue;
        Dictionary *dictionary = g_new(Dictionary, 1);
        *dictionary = (Dictionary){field->dictionary_id, .encoding = &field->encoding};
        g_hash_table_replace(scan->dictionaries, &dictionary->id, dictionary);
    }
    ipc_messages_rewind(messages);
    return scan;
}

void ipc_scan_free(IpcScan *scan)
{
    g_hash_table_unref(scan->dictionaries);
    ipc_body_clear(&scan->body);
    g_free(scan->arrays);
    g_free(scan);
}

/* Takes a dictionary's first entries, more of them, or all new ones. */
static bool dictionary_read(IpcScan *scan, const IpcMessage *message, GError **error)
{
    int64_t id = flat_integer(message->header, IPC_DICTIONARY_ID, 8, 0);
    bool is_delta = flat_integer(message->header, IPC_DICTIONARY_IS_DELTA, 1, 0);
    Dictionary *dictionary = g_hash_table_lookup(scan->dictionaries, &id);
    /* A file cannot say from which batch on a replacement would hold. */
    if (!dictionary || (dictionary->is_sent && !is_delta && scan->messages->is_file))
        return ipc_refuse_damaged("a dictionary does not fit the schema", error);
    if (!is_delta) {
        ipc_column_clear(&dictionary->values);
        scan->dictionary_bytes -= dictionary->bytes;
        dictionary->bytes = 0;
    }
    dictionary->is_sent = true;
    IpcArray array = {.encoding = *dictionary->encoding};
    if (!ipc_body_read(&scan->body, message, flat_table(message->header, IPC_DICTIONARY_BATCH),
                       &array, 1, error))
        return false;
    size_t rows = scan->body.rows, bytes = LIMIT_DICTIONARY_BYTES + 1;
    if (rows <= LIMIT_DICTIONARY_BYTES / sizeof(ArrowView) &&
        !ipc_array_measure(&array, 0, rows, &bytes, error))
        return false;
    dictionary->bytes += bytes;
    if ((scan->dictionary_bytes += bytes) > LIMIT_DICTIONARY_BYTES)
        return fail(error, ERROR_REFUSED,
                    "its categories are more than the limit of %d MiB; save them as plain text",
                    LIMIT_DICTIONARY_BYTES >> 20);
    return ipc_column_append(&dictionary->values, &array, 0, rows, error);
}

/* Leaves no rows only at the end. */
static bool scan_advance(IpcScan *scan, GError **error)
{
    g_auto(IpcMessage) message = {0};
    while (!scan->left) {
        if (!ipc_messages_next(scan->messages, &message, error))
            return false;
        if (!message.kind)
            return true;
        if (message.kind == IPC_KIND_DICTIONARY) {
            if (!dictionary_read(scan, &message, error))
                return false;
            continue;
        }
        if (!ipc_body_read(&scan->body, &message, message.header, scan->arrays, scan->schema->count,
                           error))
            return false;
        scan->first = 0;
        scan->left = scan->body.rows;
    }
    return true;
}

/* How many of the next rows suit one part. */
static bool part_fit(IpcScan *scan, size_t *rows, GError **error)
{
    size_t most = block_row_limit(scan->schema->count - 1);
    for (scan->part_rows = MIN(2 * scan->part_rows, most);; scan->part_rows = *rows / 2) {
        *rows = MIN(scan->part_rows, (size_t)scan->left);
        size_t all = 0;
        for (size_t i = 0, bytes; i < scan->schema->count && all <= PART_BYTES; i++, all += bytes) {
            if (!ipc_array_measure(&scan->arrays[i], scan->first, *rows, &bytes, error))
                return false;
        }
        if (all <= PART_BYTES)
            return true;
        if (*rows == 1)
            return fail(error, ERROR_REFUSED, "a row is longer than the limit of %d MiB",
                        LIMIT_ROW_BYTES >> 20);
    }
}

static bool have_same_layout(const ArrowEncoding *a, const ArrowEncoding *b)
{
    return a->type.kind == b->type.kind && a->type.width == b->type.width &&
           a->offset_width == b->offset_width && a->has_views == b->has_views;
}

static bool array_read(const IpcScan *scan, size_t index, size_t rows, ArrowArray *array,
                       GError **error)
{
    const IpcField *field = &scan->schema->fields[index];
    g_auto(IpcColumn) column = {0};
    if (!ipc_column_append(&column, &scan->arrays[index], scan->first, rows, error))
        return false;
    ipc_column_lend(&column, array);
    if (!field->encoding.index.width)
        return true;
    const Dictionary *dictionary = g_hash_table_lookup(scan->dictionaries, &field->dictionary_id);
    ipc_column_lend(&dictionary->values, arrow_array_add_dictionary(array));
    return have_same_layout(dictionary->encoding, &field->encoding) ||
           ipc_refuse_damaged("a dictionary does not fit the schema", error);
}

bool ipc_scan_next(IpcScan *scan, ArrowArray *batch, GError **error)
{
    size_t rows;
    if (!scan_advance(scan, error))
        return false;
    if (!scan->left)
        return true;
    if (!part_fit(scan, &rows, error))
        return false;
    arrow_array_init(batch, rows, 1, scan->schema->count);
    for (size_t i = 0; i < scan->schema->count; i++) {
        if (!array_read(scan, i, rows, batch->children[i], error))
            return false;
    }
    scan->first += (int64_t)rows;
    scan->left -= (int64_t)rows;
    return true;
}
