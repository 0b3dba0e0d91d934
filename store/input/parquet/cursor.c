#include "store/input/parquet/cursor.h"

#include <pthread.h>

#include "store/base/cancel.h"
#include "store/base/vectorize.h"

enum {
    LARGE_PAGE_BYTES = 4 << 20,
    CELL_BYTES = sizeof(int64_t) + 1,
};

/* A page is whole in memory while it is unpacked, so the large ones take turns. */
static pthread_mutex_t large_page_lock = PTHREAD_MUTEX_INITIALIZER;

static bool load_in_turn(ColumnCursor *cursor, const PageHeader *header,
                         bool (*load)(ColumnCursor *, const PageHeader *, GError **),
                         GError **error)
{
    if (header->raw_bytes < LARGE_PAGE_BYTES && header->stored_bytes < LARGE_PAGE_BYTES)
        return load(cursor, header, error);
    pthread_mutex_lock(&large_page_lock);
    shelf_leave_room(cursor->file->shelf, header->raw_bytes + header->stored_bytes);
    bool loaded = load(cursor, header, error);
    pthread_mutex_unlock(&large_page_lock);
    return loaded;
}

static bool refuse_value(const ValueFault *fault, GError **error)
{
    return fail(error, ERROR_REFUSED, "a value %s", fault->reason);
}

/* Fills @cells, which has room for the page's values. */
static bool dictionary_decode(ColumnCursor *cursor, const PageHeader *header, Vector *cells,
                              GError **error)
{
    g_autofree char *bytes = page_unpack(cursor->file->fd, header, cursor->chunk.codec, error);
    g_auto(Decoder) decoder = {0};
    if (!bytes || !decoder_start(&decoder, cursor->leaf, ENCODING_PLAIN,
                                 wire_of(bytes, header->raw_bytes), header->values, error))
        return false;
    cursor->dictionary.longest = decoder.longest;
    for (size_t at = 0; at < header->values; at += DECODED_RUN) {
        Values values = {cursor->type, .count = MIN(header->values - at, DECODED_RUN)};
        Decoded room;
        ValueFault fault;
        if (!decoder_next(&decoder, &room, &values))
            return page_refuse_damaged(error);
        if (!cursor->convert(&values, cells, at, &fault))
            return refuse_value(&fault, error);
    }
    return true;
}

/* Its values, forms and text are held as one piece. */
static bool dictionary_load(ColumnCursor *cursor, const PageHeader *header, GError **error)
{
    ChunkDictionary *dictionary = &cursor->dictionary;
    size_t count = header->values, text_start = count * CELL_BYTES;
    if (count > 8 * header->raw_bytes || text_start > LIMIT_PAGE_BYTES ||
        (header->encoding != ENCODING_PLAIN && header->encoding != ENCODING_DICTIONARY))
        return page_refuse_damaged(error);
    g_autofree int64_t *piece = g_malloc(text_start + 1);
    Vector cells = {.values = piece, .forms = (uint8_t *)(piece + count)};
    bool decoded = dictionary_decode(cursor, header, &cells, error);
    size_t size = text_start + cells.text_bytes + 1;
    if (decoded && cells.text_bytes) {
        piece = g_realloc(piece, size);
        memcpy((char *)piece + text_start, cells.text, cells.text_bytes);
    }
    g_free(cells.text);
    if (!decoded || !shelf_put(cursor->file->shelf, (char *)g_steal_pointer(&piece), size,
                               &dictionary->held, error))
        return false;
    int64_t *values = (int64_t *)dictionary->held.bytes;
    dictionary->cells = (Vector){.values = values,
                                 .forms = (uint8_t *)(values + count),
                                 .text = dictionary->held.bytes + text_start,
                                 .text_bytes = cells.text_bytes};
    return true;
}

/* Writers give up on a dictionary that grows too large. One that comes back to it keeps it. */
static bool dictionary_follow(ColumnCursor *cursor, Encoding encoding, GError **error)
{
    ChunkDictionary *dictionary = &cursor->dictionary;
    if (encoding == ENCODING_DICTIONARY)
        return dictionary->held.bytes ||
               (dictionary->header.offset
                    ? load_in_turn(cursor, &dictionary->header, dictionary_load, error)
                    : page_refuse_damaged(error));
    if (dictionary->held.bytes && !dictionary->was_dropped) {
        shelf_drop(cursor->file->shelf, &dictionary->held);
        dictionary->was_dropped = true;
    }
    return true;
}

static bool page_load(ColumnCursor *cursor, const PageHeader *header, GError **error)
{
    char *bytes = page_unpack(cursor->file->fd, header, cursor->chunk.codec, error);
    return bytes && shelf_put(cursor->file->shelf, bytes, header->raw_bytes + PACKED_SLACK,
                              &cursor->page, error);
}

static bool page_next(ColumnCursor *cursor, GError **error)
{
    const PageFile *file = cursor->file;
    ColumnChunk *chunk = &cursor->chunk;
    PageHeader header;
    shelf_drop(file->shelf, &cursor->page);
    if (!cancel_check(error) ||
        !page_read_header(file->fd, chunk->offset, file->end, &header, error))
        return false;
    chunk->offset = header.offset + (int64_t)header.stored_bytes;
    if (header.type == DICTIONARY_PAGE) {
        if (cursor->dictionary.header.offset)
            return page_refuse_damaged(error);
        cursor->dictionary.header = header;
        return true;
    }
    if ((int64_t)header.values > chunk->values)
        return page_refuse_damaged(error);
    chunk->values -= (int64_t)header.values;
    cursor->page_left = header.values;
    return !header.values ||
           (load_in_turn(cursor, &header, page_load, error) &&
            page_split(&header, cursor->leaf, cursor->page.bytes, &cursor->parts, error) &&
            decoder_start(&cursor->decoder, cursor->leaf, header.encoding, cursor->parts.values,
                          header.values, error) &&
            dictionary_follow(cursor, cursor->decoder.encoding, error));
}

/* How many of @levels are @greatest. More than @count if one is above it. */
VECTORIZED static size_t levels_count(const uint32_t *levels, size_t count, uint32_t greatest)
{
    uint32_t present = 0, highest = 0;
    for (size_t i = 0; i < count; i++) {
        present += levels[i] == greatest;
        highest = MAX(highest, levels[i]);
    }
    return highest > greatest ? count + 1 : present;
}

/* Moves the first @present cells to the rows that have a value. */
static void cells_spread(int64_t *values, uint8_t *forms, size_t present, const uint32_t *levels,
                         size_t rows, uint32_t greatest)
{
    for (size_t row = rows; row > present;) {
        bool has_value = levels[--row] == greatest;
        present -= has_value;
        values[row] = has_value ? values[present] : 0;
        forms[row] = has_value ? forms[present] : FORM_EMPTY;
    }
}

static bool run_read(ColumnCursor *cursor, Vector *vector, size_t *filled, size_t rows,
                     GError **error)
{
    uint32_t levels[DECODED_RUN], greatest = cursor->leaf->max_definition;
    if (greatest && !hybrid_read(&cursor->parts.definitions, levels, rows))
        return page_refuse_damaged(error);
    Values values = {cursor->type, .count = greatest ? levels_count(levels, rows, greatest) : rows};
    Decoded room;
    if (values.count > rows || !decoder_next(&cursor->decoder, &room, &values))
        return page_refuse_damaged(error);

    const ChunkDictionary *dictionary = &cursor->dictionary;
    ValueFault fault;
    if (cursor->decoder.encoding == ENCODING_DICTIONARY
            ? !values_look_up(&values, &dictionary->cells, dictionary->header.values, vector,
                              *filled, &fault)
            : !cursor->convert(&values, vector, *filled, &fault)) {
        for (size_t row = 0; (greatest && levels[row] != greatest) || fault.index--; row++)
            ++*filled;
        return refuse_value(&fault, error);
    }
    if (greatest)
        cells_spread(vector->values + *filled, vector->forms + *filled, values.count, levels, rows,
                     greatest);
    cursor->page_left -= rows;
    *filled += rows;
    return true;
}

/* Text that cells share counts for each of them. */
VECTORIZED static size_t cells_text_bytes(const Vector *vector, size_t first, size_t end)
{
    size_t bytes = 0;
    for (size_t row = first; vector->text_bytes && row < end; row++)
        bytes += (uint32_t)vector->values[row] & -(uint32_t)(vector->forms[row] == FORM_TEXT);
    return bytes;
}

bool column_cursor_read(ColumnCursor *cursor, Vector *vector, size_t *filled, size_t rows,
                        size_t text_bytes, GError **error)
{
    bool may_be_long = cursor->leaf->stored >= STORED_BYTES;
    size_t used = may_be_long ? cells_text_bytes(vector, 0, *filled) : 0;
    while (*filled < rows && used < text_bytes) {
        while (!cursor->page_left) {
            if (!page_next(cursor, error))
                return false;
        }
        size_t first = *filled, run = MIN(MIN(rows - first, cursor->page_left), DECODED_RUN);
        size_t longest = cursor->decoder.encoding == ENCODING_DICTIONARY
                             ? cursor->dictionary.longest
                             : cursor->decoder.longest;
        if (may_be_long && longest)
            run = MIN(run, (text_bytes - used) / longest + 1);
        if (!run_read(cursor, vector, filled, run, error))
            return false;
        used += may_be_long ? cells_text_bytes(vector, first, *filled) : 0;
    }
    held_rest(&cursor->page);
    held_rest(&cursor->dictionary.held);
    return true;
}

void column_cursor_clear(ColumnCursor *cursor)
{
    shelf_drop(cursor->file->shelf, &cursor->page);
    shelf_drop(cursor->file->shelf, &cursor->dictionary.held);
    decoder_clear(&cursor->decoder);
}

void column_cursor_start(ColumnCursor *cursor, const ColumnChunk *chunk)
{
    column_cursor_clear(cursor);
    cursor->dictionary = (ChunkDictionary){0};
    cursor->chunk = *chunk;
    cursor->page_left = 0;
}
