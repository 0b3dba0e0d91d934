/* Finds the line ends that are outside quotes. This is the only serial step of reading. */
#include "store/input/split/cutter.h"

#include "store/base/limits.h"
#include "store/base/vectorize.h"
#include "store/table/block.h"

enum {
    LEAST_READ_BYTES = 256,
    PADDING_BYTES = 2 * STRIP_BYTES
};

typedef struct {
    size_t loaded, scanned;
    bool at_end; /* the payload's last byte is loaded */
    QuoteScan quotes;
    int64_t lines_scanned;
    int64_t lines; /* in the rows that were taken */
    bool full;
} Cut;

void row_text_clear(RowText *row_text)
{
    g_free(row_text->text);
    *row_text = (RowText){0};
}

static bool load_more(const Cutter *cutter, size_t bytes, RowText *row_text, Cut *cut,
                      GError **error)
{
    size_t needed = cut->loaded + bytes + PADDING_BYTES;
    if (needed > row_text->capacity) {
        row_text->capacity = needed + needed / 8;
        row_text->text = g_realloc(row_text->text, row_text->capacity);
    }
    char *text = row_text->text;
    int64_t offset = cutter->offset + (int64_t)cut->loaded;
    ssize_t size = payload_read(cutter->payload, offset, text + cut->loaded, bytes, error);
    if (size < 0)
        return false;
    cut->loaded += size;
    cut->at_end = offset + size == cutter->payload->size;
    if (cut->at_end && text[cut->loaded - 1] != '\n' && text[cut->loaded - 1] != '\r')
        text[cut->loaded++] = '\n';
    memset(text + cut->loaded, ' ', STRIP_BYTES + 1);
    cut->quotes.text = text;
    return true;
}

static inline void scan_strip(const Dialect *dialect, size_t row_limit, RowText *row_text, Cut *cut)
{
    const char *strip = row_text->text + cut->scanned;
    uint64_t ends = strip_find(strip, '\n', '\r');
    uint64_t quotes = dialect->quoting ? strip_find(strip, '"', '"') : 0;
    uint64_t inside = cut->quotes.inside;
    if (quotes) {
        uint64_t separators = strip_find(strip, dialect->separator, dialect->separator);
        inside = quoted_bytes(&cut->quotes, cut->scanned, &quotes, ends | separators);
    }
    for (; ends; ends &= ends - 1) {
        int bit = __builtin_ctzll(ends);
        if (strip[bit] == '\r' && strip[bit + 1] == '\n')
            continue;
        cut->lines_scanned++;
        if (inside >> bit & 1)
            continue;
        size_t size = cut->scanned + bit + 1;
        cut->full = row_text->rows && size > BLOCK_BYTES;
        if (cut->full)
            return;
        row_text->size = size;
        cut->lines = cut->lines_scanned;
        cut->full = ++row_text->rows == row_limit;
        if (cut->full)
            return;
    }
}

VECTORIZED static void scan_loaded(const Dialect *dialect, size_t row_limit, RowText *row_text,
                                   Cut *cut)
{
    /* A strip needs the byte after it too, to tell CR from CR LF. */
    size_t end = cut->at_end ? cut->loaded : cut->loaded - STRIP_BYTES;
    RowText taken = *row_text;
    Cut state = *cut; /* copies, which the compiler can keep in registers */
    for (; state.scanned < end && !state.full; state.scanned += STRIP_BYTES)
        scan_strip(dialect, row_limit, &taken, &state);
    *row_text = taken;
    *cut = state;
}

bool cutter_next(Cutter *cutter, size_t row_limit, RowText *row_text, GError **error)
{
    Cut cut = {.quotes.separator = cutter->dialect.separator};
    row_text->size = row_text->rows = 0;
    row_text->line = cutter->line;
    size_t bytes = MIN(cutter->row_bytes * row_limit, BLOCK_BYTES) + LEAST_READ_BYTES;
    while (!cut.full && !cut.at_end &&
           cut.scanned <= (row_text->rows ? BLOCK_BYTES : LIMIT_ROW_BYTES)) {
        if (!load_more(cutter, bytes, row_text, &cut, error))
            return false;
        scan_loaded(&cutter->dialect, row_limit, row_text, &cut);
        bytes = cut.loaded / 4 + LEAST_READ_BYTES;
    }
    if (!row_text->rows && cut.quotes.inside)
        return fail(error, ERROR_REFUSED, "a quote is opened and not closed");
    if (!row_text->rows || row_text->size > LIMIT_ROW_BYTES)
        return fail(error, ERROR_REFUSED, "the row is longer than the limit of %d MiB",
                    LIMIT_ROW_BYTES >> 20);

    memset(row_text->text + row_text->size, ' ', STRIP_BYTES);
    cutter->offset += (int64_t)row_text->size;
    cutter->line += cutter->dialect.generated ? (int64_t)row_text->rows : cut.lines;
    cutter->row_bytes = row_text->size / row_text->rows + 1;
    return true;
}
