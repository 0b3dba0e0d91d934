/*
 * Times are written as deltas. Other values go through a dictionary while it pays, and without from
 * then on: measurements repeat, and engines look up packed numbers faster than a mount can deliver
 * the plain values.
 */
#include "store/output/parquet/encoder.h"

#include <string.h>
#include <zstd.h>

#include "store/base/file.h"
#include "store/output/parquet/packing.h"

enum {
    SMALL_DICTIONARY = 8192, /* entries that are allowed however few the rows */
    DELTA_SPAN_BITS = 40,
    ZSTD_LEVEL = 1,
    SHARED_BITS = 10,
};

/* A page in the making. */
typedef struct {
    const PageRows *rows;
    size_t filled;
    uint16_t *numbers; /* room for one per row */
    int64_t *words;    /* likewise */
    GString *body;
} Page;

static void start_group(Encoder *encoder)
{
    FieldType type = encoder->field->type;
    encoder->plain = type != FIELD_INT64 && type != FIELD_DOUBLE && type != FIELD_TEXT;
    encoder->rows = 0;
    encoder->info = (ChunkInfo){.encodings = 1U << ENCODING_RLE};
}

void encoder_init(Encoder *encoder, const Field *field, const TimeFormat *format, Codec codec)
{
    *encoder =
        (Encoder){.field = field, .format = format, .codec = codec, .pages = g_string_new(NULL)};
    start_group(encoder);
}

void encoder_clear(Encoder *encoder)
{
    g_string_free(encoder->pages, true);
    dictionary_clear(&encoder->dictionary);
}

size_t encoder_memory_bytes(const Encoder *encoder)
{
    return encoder->pages->len + dictionary_memory_bytes(&encoder->dictionary);
}

/* Appends @body to @out behind its header, compressed if the file is. */
static bool emit_page(Encoder *encoder, GString *out, PageInfo page, const GString *body,
                      GError **error)
{
    g_autofree char *compressed = NULL;
    page.raw_bytes = page.stored_bytes = body->len;
    if (encoder->codec == CODEC_ZSTD) {
        size_t room = ZSTD_compressBound(body->len);
        compressed = g_malloc(room);
        page.stored_bytes = ZSTD_compress(compressed, room, body->str, body->len, ZSTD_LEVEL);
        if (ZSTD_isError(page.stored_bytes))
            return fail(error, ERROR_SYSTEM, "cannot compress a page: %s",
                        ZSTD_getErrorName(page.stored_bytes));
    }

    size_t start = out->len;
    metadata_print_page(out, &page);
    encoder->info.raw_bytes += (int64_t)(out->len - start + page.raw_bytes);
    g_string_append_len(out, compressed ? compressed : body->str, (gssize)page.stored_bytes);
    encoder->info.stored_bytes += (int64_t)(out->len - start);
    encoder->info.encodings |= 1U << page.encoding;
    return true;
}

static bool has_nulls(const Field *field, const PageRows *rows)
{
    for (size_t i = 0; field->column != FIELD_OF_TIME && i < rows->blocks->len; i++) {
        const Block *block = rows->blocks->pdata[i];
        if (memchr(block->columns[field->column].forms, FORM_EMPTY, block->rows))
            return true;
    }
    return false;
}

/* Sets the page's numbers to whether each row has a value, and counts those. */
static void mark_filled(const Field *field, Page *page)
{
    uint16_t *restrict marks = page->numbers;
    for (size_t i = 0; i < page->rows->blocks->len; i++) {
        const Block *block = page->rows->blocks->pdata[i];
        const uint8_t *restrict forms = block->columns[field->column].forms;
        uint32_t filled = 0;
        for (size_t row = 0, rows = block->rows; row < rows; row++) {
            marks[row] = forms[row] != FORM_EMPTY;
            filled += marks[row];
        }
        page->filled += filled;
        marks += block->rows;
    }
}

static bool put_nulls(Encoder *encoder, Page *page, GError **error)
{
    const Field *field = encoder->field;
    size_t rows = page->rows->rows;
    if (has_nulls(field, page->rows))
        mark_filled(field, page);
    else
        page->filled = rows;
    encoder->info.bounds.nulls += (int64_t)(rows - page->filled);
    if (field->required)
        return page->filled == rows ||
               fail(error, ERROR_REFUSED, "column \"%s\": the table allows no missing value in it",
                    field->name);

    uint32_t size = 0;
    pack_space(page->body, sizeof size);
    if (page->filled == rows)
        pack_repeated(page->body, 1, rows, 1);
    else
        pack_hybrid(page->body, page->numbers, rows, 1);
    size = (uint32_t)(page->body->len - sizeof size);
    memcpy(page->body->str, &size, sizeof size);
    return true;
}

static size_t dictionary_limit(const Encoder *encoder)
{
    return CLAMP(encoder->rows / 4 * 3, (size_t)SMALL_DICTIONARY, (size_t)DICTIONARY_ENTRIES);
}

/* These two set `plain` if the dictionary gets too large. */
static bool number_words(Encoder *encoder, Page *page, const Block *block, size_t *done,
                         GError **error)
{
    size_t count = 0;
    if (!field_read_keys(encoder->field, block, page->words, &count, error))
        return false;
    encoder->plain = !dictionary_find_words(&encoder->dictionary, page->words, count,
                                            dictionary_limit(encoder), page->numbers + *done);
    *done += count;
    return true;
}

static void number_texts(Encoder *encoder, Page *page, const Block *block, size_t *done)
{
    /*
     * Equal cells of a block mostly share their bytes, and are then known without a look at them.
     */
    struct {
        int64_t value;
        uint8_t form;
        uint16_t number;
    } seen[1 << SHARED_BITS] = {0};
    const Vector vector = block->columns[encoder->field->column];
    uint16_t *next = page->numbers + *done;
    char buffer[CELL_PRINT_MAX];

    for (size_t row = 0, rows = block->rows; row < rows; row++) {
        int64_t value = vector.values[row];
        uint8_t form = vector.forms[row];
        if (form == FORM_EMPTY)
            continue;
        size_t slot = high_bits_hash(value) >> (64 - SHARED_BITS);
        if (G_UNLIKELY(seen[slot].value != value || seen[slot].form != form)) {
            seen[slot].value = value;
            seen[slot].form = form;
            encoder->plain = !dictionary_find_text(&encoder->dictionary,
                                                   cell_text(vector_get(&vector, row), buffer),
                                                   dictionary_limit(encoder), &seen[slot].number);
            if (encoder->plain)
                return;
        }
        *next++ = seen[slot].number;
    }
    *done = next - page->numbers;
}

/* Writes nothing if it sets `plain`. */
static bool put_numbers(Encoder *encoder, Page *page, GError **error)
{
    size_t entries_before = encoder->dictionary.count, done = 0;
    for (size_t i = 0; i < page->rows->blocks->len && !encoder->plain; i++) {
        const Block *block = page->rows->blocks->pdata[i];
        if (encoder->field->type == FIELD_TEXT)
            number_texts(encoder, page, block, &done);
        else if (!number_words(encoder, page, block, &done, error))
            return false;
    }
    if (encoder->plain) {
        dictionary_close(&encoder->dictionary, entries_before);
        return true;
    }
    unsigned width = MAX(bits_needed(encoder->dictionary.count - 1), 1);
    g_string_append_c(page->body, (char)width);
    pack_hybrid(page->body, page->numbers, done, width);
    return true;
}

/* Integers that are too many for a dictionary, yet close together, such as a counter's. */
static bool deltas_pay(const Field *field, const Bounds *bounds)
{
    uint64_t span = (uint64_t)bounds_word(bounds, field->type, true) -
                    (uint64_t)bounds_word(bounds, field->type, false);
    return field->type == FIELD_INT64 && bits_needed(span) <= DELTA_SPAN_BITS;
}

static void put_bits(GString *out, const int64_t *words, size_t count)
{
    size_t bytes = (count + 7) / 8;
    uint8_t *bits = memset(pack_space(out, bytes), 0, bytes);
    for (size_t i = 0; i < count; i++)
        bits[i / 8] |= (uint8_t)(words[i] << i % 8);
}

static bool put_words(Encoder *encoder, Page *page, Encoding *encoding, GError **error)
{
    const Field *field = encoder->field;
    size_t count = 0;
    for (size_t i = 0; i < page->rows->blocks->len; i++)
        if (!field_read_words(field, encoder->format, page->rows->blocks->pdata[i],
                              page->words + count, &count, error))
            return false;
    Bounds bounds = {0};
    bounds_add_words(&bounds, field->type, page->words, count);
    bounds_merge(&encoder->info.bounds, field->type, &bounds);

    if (field_has_times(field) || deltas_pay(field, &bounds))
        *encoding = ENCODING_DELTA;
    if (*encoding == ENCODING_DELTA)
        pack_deltas(page->body, page->words, count);
    else if (field->type == FIELD_BOOLEAN)
        put_bits(page->body, page->words, count);
    else if (field->type == FIELD_INT32)
        for (size_t i = 0; i < count; i++)
            g_string_append_len(page->body, (const char *)&page->words[i], sizeof(int32_t));
    else
        g_string_append_len(page->body, (const char *)page->words,
                            (gssize)(count * sizeof(int64_t)));
    return true;
}

static bool put_bytes(Encoder *encoder, Page *page, const Block *block, GError **error)
{
    const Field *field = encoder->field;
    char buffer[CELL_PRINT_MAX];
    for (size_t row = 0; row < block->rows; row++) {
        Cell cell = vector_get(&block->columns[field->column], row);
        Text bytes;
        if (cell.form == FORM_EMPTY)
            continue;
        if (!field_read_bytes(field, cell, buffer, &bytes, error))
            return false;
        if (field->type == FIELD_TEXT) {
            plain_append_text(page->body, bytes);
            bounds_add_text(&encoder->info.bounds, bytes);
        } else {
            g_string_append_len(page->body, bytes.bytes, (gssize)bytes.length);
        }
    }
    return true;
}

static bool put_values(Encoder *encoder, Page *page, Encoding *encoding, GError **error)
{
    *encoding = ENCODING_DICTIONARY;
    if (!encoder->plain && !put_numbers(encoder, page, error))
        return false;
    if (!encoder->plain)
        return true;

    *encoding = ENCODING_PLAIN;
    if (field_has_words(encoder->field))
        return put_words(encoder, page, encoding, error);
    for (size_t i = 0; i < page->rows->blocks->len; i++)
        if (!put_bytes(encoder, page, page->rows->blocks->pdata[i], error))
            return false;
    return true;
}

bool encoder_add_page(Encoder *encoder, const PageRows *rows, GError **error)
{
    g_autofree uint16_t *numbers = g_new(uint16_t, rows->rows + PACK_GROUP);
    g_autofree int64_t *words = g_new(int64_t, rows->rows);
    g_autoptr(GString) body = g_string_new(NULL);
    Page page = {.rows = rows, .numbers = numbers, .words = words, .body = body};
    PageInfo info = {.values = rows->rows, .encoding = ENCODING_PLAIN};

    encoder->rows += rows->rows;
    if (!put_nulls(encoder, &page, error))
        return false;
    if (page.filled && !put_values(encoder, &page, &info.encoding, error))
        return false;
    return emit_page(encoder, encoder->pages, info, body, error);
}

static bool emit_dictionary(Encoder *encoder, GString *out, GError **error)
{
    const Dictionary *dictionary = &encoder->dictionary;
    FieldType type = encoder->field->type;
    if (!dictionary->count)
        return true;
    if (type == FIELD_TEXT) {
        for (size_t number = 0; number < dictionary->count; number++)
            bounds_add_text(&encoder->info.bounds, dictionary_text(dictionary, number));
    } else {
        int64_t *words = dictionary_words(dictionary);
        field_convert_keys(encoder->field, words, dictionary->count);
        bounds_add_words(&encoder->info.bounds, type, words, dictionary->count);
    }

    PageInfo page = {
        .is_dictionary = true, .encoding = ENCODING_PLAIN, .values = dictionary->count};
    return emit_page(encoder, out, page, dictionary->plain, error);
}

bool encoder_flush(Encoder *encoder, int fd, int64_t offset, ChunkInfo *info, GError **error)
{
    g_autoptr(GString) first = g_string_new(NULL);
    GString *pages = encoder->pages;
    if (!emit_dictionary(encoder, first, error) ||
        !file_write_at(fd, first->str, first->len, offset, error) ||
        !file_write_at(fd, pages->str, pages->len, offset + (int64_t)first->len, error))
        return false;
    *info = encoder->info;
    info->dictionary_bytes = (int64_t)first->len;

    /* The room is used again, unless it dates from a row group that needed much more. */
    if (pages->allocated_len / 2 > pages->len) {
        encoder->pages = g_string_new(NULL);
        g_string_free(pages, true);
    }
    g_string_truncate(encoder->pages, 0);
    dictionary_clear(&encoder->dictionary);
    start_group(encoder);
    return true;
}
