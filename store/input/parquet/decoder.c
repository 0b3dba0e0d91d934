#include "store/input/parquet/decoder.h"

#include "store/base/vectorize.h"

enum {
    INDEX_WIDTH_MAX = 32,
    ANY_TYPE = 0xff,
    INTEGER_TYPES = 1 << STORED_INT32 | 1 << STORED_INT64,
    BYTE_TYPES = 1 << STORED_BYTES | 1 << STORED_FIXED_BYTES,
    FIXED_TYPES = ANY_TYPE & ~(1 << STORED_BOOLEAN | 1 << STORED_BYTES),
};

static size_t wire_left(const Wire *wire)
{
    return wire->end - wire->at;
}

static bool plain_start(Decoder *decoder, size_t most)
{
    Wire data = decoder->data;
    for (; decoder->leaf->stored == STORED_BYTES && most && wire_left(&data); most--) {
        size_t length = wire_get_length(&data);
        if (wire_take(&data, length))
            decoder->longest = MAX(decoder->longest, length);
    }
    return true;
}

static bool plain_next(Decoder *decoder, Decoded *room, Values *values)
{
    Wire data = decoder->data;
    if (decoder->leaf->stored == STORED_BOOLEAN) {
        values->data = data.at;
        values->first = decoder->position;
        return values->first + values->count <= 8 * wire_left(&data);
    }
    if (decoder->leaf->stored == STORED_BYTES) {
        for (size_t i = 0; i < values->count; i++) {
            size_t length = wire_get_length(&data);
            room->texts[i] = (Text){(const char *)wire_take(&data, length), length};
        }
        values->texts = room->texts;
    } else {
        values->data = wire_take(&data, values->count * decoder->leaf->width);
    }
    decoder->data = data;
    return !data.failed;
}

static bool indexes_start(Decoder *decoder, G_GNUC_UNUSED size_t most)
{
    const uint8_t *width = wire_take(&decoder->data, 1);
    decoder->hybrid = (Hybrid){.data = decoder->data, .width = width ? *width : 0};
    decoder->longest = 0;
    return decoder->hybrid.width <= INDEX_WIDTH_MAX;
}

static bool indexes_next(Decoder *decoder, Decoded *room, Values *values)
{
    values->type = (ValueType){VALUE_UNSIGNED, .width = sizeof *room->narrow};
    values->data = room->narrow;
    return hybrid_read(&decoder->hybrid, room->narrow, values->count);
}

static bool booleans_start(Decoder *decoder, G_GNUC_UNUSED size_t most)
{
    size_t size = wire_get_length(&decoder->data);
    decoder->hybrid = (Hybrid){.data = decoder->data, .width = 1};
    return size <= wire_left(&decoder->data);
}

static bool booleans_next(Decoder *decoder, Decoded *room, Values *values)
{
    if (!hybrid_read(&decoder->hybrid, room->narrow, values->count))
        return false;
    for (size_t i = 0; i < values->count; i++)
        room->bytes[i] = room->narrow[i] != 0;
    values->type.width = 1;
    values->data = room->bytes;
    return true;
}

static bool numbers_start(Decoder *decoder, size_t most)
{
    return deltas_start(&decoder->numbers, decoder->data) && decoder->numbers.left <= most;
}

static bool numbers_next(Decoder *decoder, Decoded *room, Values *values)
{
    if (!deltas_read(&decoder->numbers, room->wide, values->count))
        return false;
    for (size_t i = 0; decoder->leaf->stored == STORED_INT32 && i < values->count; i++)
        room->narrow[i] = (uint32_t)room->wide[i];
    values->data = room->wide;
    return true;
}

/* Starts @lengths, and moves the page's data past them. Adds the greatest to `longest`. */
static bool lengths_take(Decoder *decoder, Deltas *lengths, size_t most)
{
    if (!deltas_start(lengths, decoder->data) || lengths->left > most)
        return false;
    Deltas ahead = *lengths;
    uint32_t longest = 0;
    for (size_t count; (count = MIN(ahead.left, DECODED_RUN));) {
        int64_t run[DECODED_RUN];
        if (!deltas_read(&ahead, run, count))
            return false;
        for (size_t i = 0; i < count; i++)
            longest = MAX(longest, (uint32_t)run[i]);
    }
    decoder->longest += longest;
    decoder->data = ahead.data;
    return true;
}

static bool lengths_start(Decoder *decoder, size_t most)
{
    return lengths_take(decoder, &decoder->numbers, most);
}

static bool lengths_next(Decoder *decoder, Decoded *room, Values *values)
{
    if (!deltas_read(&decoder->numbers, room->wide, values->count))
        return false;
    for (size_t i = 0; i < values->count; i++) {
        uint32_t length = (uint32_t)room->wide[i];
        room->texts[i] = (Text){(const char *)wire_take(&decoder->data, length), length};
    }
    values->texts = room->texts;
    return !decoder->data.failed;
}

static bool prefixes_start(Decoder *decoder, size_t most)
{
    return lengths_take(decoder, &decoder->prefixes, most) && lengths_start(decoder, most);
}

/* Each value starts with some bytes of the one before it. */
static bool prefixes_next(Decoder *decoder, Decoded *room, Values *values)
{
    if (!lengths_next(decoder, room, values) ||
        !deltas_read(&decoder->prefixes, room->wide, values->count))
        return false;
    size_t kept = decoder->last_length, size = kept, width = decoder->leaf->width;
    for (size_t i = 0; i < values->count; i++) {
        size_t prefix = (uint32_t)room->wide[i], length = prefix + room->texts[i].length;
        if (prefix > decoder->last_length || (width && length != width))
            return false;
        size += decoder->last_length = length;
    }
    GString *joined = decoder->joined = decoder->joined ?: g_string_new(NULL);
    g_string_set_size(g_string_erase(joined, 0, (gssize)(joined->len - kept)), size);
    Text last = {joined->str, kept};
    for (size_t i = 0; i < values->count; i++) {
        size_t prefix = (uint32_t)room->wide[i];
        char *out = (char *)last.bytes + last.length;
        memcpy(mempcpy(out, last.bytes, prefix), room->texts[i].bytes, room->texts[i].length);
        last = room->texts[i] = (Text){out, prefix + room->texts[i].length};
    }
    values->data = joined->str + kept;
    return true;
}

static bool split_start(Decoder *decoder, G_GNUC_UNUSED size_t most)
{
    return wire_left(&decoder->data) % decoder->leaf->width == 0;
}

static inline void streams_join(char *restrict out, const uint8_t *restrict streams, size_t total,
                                size_t width, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t byte = 0; byte < width; byte++)
            out[i * width + byte] = (char)streams[byte * total + i];
    }
}

/* All first bytes come first, then all second ones, and so on. */
VECTORIZED static bool split_next(Decoder *decoder, Decoded *room, Values *values)
{
    size_t width = decoder->leaf->width, total = wire_left(&decoder->data) / width;
    if (decoder->position + values->count > total)
        return false;
    const uint8_t *streams = decoder->data.at + decoder->position;
    char *out = (char *)room->wide;
    if (width > sizeof *room->wide) {
        decoder->joined = decoder->joined ?: g_string_new(NULL);
        out = g_string_set_size(decoder->joined, values->count * width)->str;
    }
    if (width == sizeof(double))
        streams_join(out, streams, total, sizeof(double), values->count);
    else if (width == sizeof(float))
        streams_join(out, streams, total, sizeof(float), values->count);
    else
        streams_join(out, streams, total, width, values->count);
    values->data = out;
    return true;
}

static const struct {
    unsigned types; /* a bit for each StoredType that it can hold */
    bool (*start)(Decoder *decoder, size_t most);
    bool (*next)(Decoder *decoder, Decoded *room, Values *values);
} ENCODINGS[] = {
    [ENCODING_PLAIN] = {ANY_TYPE, plain_start, plain_next},
    [ENCODING_RLE] = {1 << STORED_BOOLEAN, booleans_start, booleans_next},
    [ENCODING_DELTA] = {INTEGER_TYPES, numbers_start, numbers_next},
    [ENCODING_DELTA_LENGTHS] = {1 << STORED_BYTES, lengths_start, lengths_next},
    [ENCODING_DELTA_PREFIXES] = {BYTE_TYPES, prefixes_start, prefixes_next},
    [ENCODING_DICTIONARY] = {ANY_TYPE, indexes_start, indexes_next},
    [ENCODING_SPLIT] = {FIXED_TYPES, split_start, split_next},
};

bool decoder_start(Decoder *decoder, const Leaf *leaf, Encoding encoding, Wire data, size_t most,
                   GError **error)
{
    decoder_clear(decoder);
    if (encoding >= G_N_ELEMENTS(ENCODINGS) || !(ENCODINGS[encoding].types >> leaf->stored & 1))
        return fail(error, ERROR_REFUSED, "a page has the unknown encoding %u", encoding);
    /* A page of only nulls may have no bytes for values, not even those that start them. */
    *decoder = (Decoder){.leaf = leaf,
                         .encoding = wire_left(&data) ? encoding : ENCODING_PLAIN,
                         .longest = leaf->width,
                         .data = data};
    return ENCODINGS[decoder->encoding].start(decoder, most) || page_refuse_damaged(error);
}

bool decoder_next(Decoder *decoder, Decoded *room, Values *values)
{
    bool decoded = ENCODINGS[decoder->encoding].next(decoder, room, values);
    decoder->position += values->count;
    return decoded;
}

void decoder_clear(Decoder *decoder)
{
    if (decoder->joined)
        g_string_free(decoder->joined, true);
    *decoder = (Decoder){0};
}
