#include "store/input/parquet/page.h"

#include <zlib.h>

#include "store/base/file.h"
#include "store/base/limits.h"
#include "store/input/binary/compression.h"

enum {
    USUAL_HEADER_BYTES = 256,
    HEADER_BYTES_MAX = 16 << 20, /* its statistics may hold two whole values */
};

static bool is_size(ThriftValue value)
{
    return value.type == THRIFT_I32 && value.number >= 0 && value.number <= INT32_MAX;
}

static bool header_fill(PageHeader *header, const ThriftStruct *page)
{
    int type = (int)CLAMP(page->at[PAGE_TYPE].number, -1, INT8_MAX);
    bool is_v2 = type == DATA_PAGE_V2;
    ThriftStruct own = thrift_open(page->at[is_v2               ? PAGE_OF_DATA_V2
                                            : type == DATA_PAGE ? PAGE_OF_DATA
                                                                : PAGE_OF_DICTIONARY]);
    ThriftValue encoding = own.at[is_v2 ? HEADER_V2_ENCODING : HEADER_ENCODING];
    ThriftValue repetitions = own.at[HEADER_V2_REPETITION_BYTES];
    ThriftValue definitions = own.at[HEADER_V2_DEFINITION_BYTES];
    *header = (PageHeader){
        .type = type,
        .stored_bytes = page->at[PAGE_STORED_BYTES].number,
        .raw_bytes = page->at[PAGE_RAW_BYTES].number,
        .has_crc = page->at[PAGE_CRC].type != THRIFT_ABSENT,
        .crc = (uint32_t)page->at[PAGE_CRC].number,
        .is_compressed = !is_v2 || own.at[HEADER_V2_IS_COMPRESSED].type != THRIFT_FALSE,
        .values = own.at[HEADER_VALUES].number,
        .encoding = encoding.number == ENCODING_OLD_DICTIONARY ? ENCODING_DICTIONARY
                                                               : (Encoding)encoding.number,
        .has_old_levels = type == DATA_PAGE && own.at[HEADER_DEFINITIONS].number != ENCODING_RLE,
        .repetition_bytes = is_v2 ? repetitions.number : 0,
        .definition_bytes = is_v2 ? definitions.number : 0,
    };
    /* A kind of page that the format might gain could hold rows, so it is not passed over. */
    return (is_v2 || type == DATA_PAGE || type == DICTIONARY_PAGE) &&
           is_size(page->at[PAGE_STORED_BYTES]) && is_size(page->at[PAGE_RAW_BYTES]) &&
           is_size(own.at[HEADER_VALUES]) && is_size(encoding) &&
           (!is_v2 || (is_size(repetitions) && is_size(definitions))) &&
           header->repetition_bytes + header->definition_bytes <=
               MIN(header->stored_bytes, header->raw_bytes);
}

bool page_read_header(int fd, int64_t offset, int64_t end, PageHeader *header, GError **error)
{
    /* Only parsing a header tells how long it is. */
    for (int64_t tried = 0, size = USUAL_HEADER_BYTES;
         tried < end - offset && size <= HEADER_BYTES_MAX; size *= 16) {
        tried = MIN(size, end - offset);
        g_autofree uint8_t *bytes = g_malloc(tried);
        if (!file_read_at(fd, bytes, tried, offset, error))
            return false;
        Wire wire = wire_of(bytes, tried);
        ThriftStruct page;
        if (!thrift_read_struct(&wire, &page))
            continue;
        if (!header_fill(header, &page))
            break;
        header->offset = offset + (wire.at - bytes);
        if ((int64_t)header->stored_bytes > end - header->offset)
            break;
        return MAX(header->stored_bytes, header->raw_bytes) <= LIMIT_PAGE_BYTES ||
               fail(error, ERROR_REFUSED,
                    "a page is larger than the limit of %d MiB; save it with smaller row groups",
                    LIMIT_PAGE_BYTES >> 20);
    }
    return page_refuse_damaged(error);
}

static char *bytes_new(size_t size)
{
    char *bytes = g_malloc(size + PACKED_SLACK);
    memset(bytes + size, 0, PACKED_SLACK);
    return bytes;
}

static bool read_stored(int fd, const PageHeader *header, char *stored, GError **error)
{
    return file_read_at(fd, stored, header->stored_bytes, header->offset, error) &&
           (!header->has_crc || crc32(0, (Bytef *)stored, header->stored_bytes) == header->crc ||
            fail(error, ERROR_REFUSED, "a page is damaged: its checksum is wrong"));
}

static bool decompress(int fd, const PageHeader *header, Codec codec, char *raw, GError **error)
{
    static const Compression COMPRESSIONS[] = {
        [CODEC_SNAPPY] = COMPRESSION_SNAPPY, [CODEC_GZIP] = COMPRESSION_GZIP,
        [CODEC_BROTLI] = COMPRESSION_BROTLI, [CODEC_OLD_LZ4] = COMPRESSION_LZ4_ANY,
        [CODEC_ZSTD] = COMPRESSION_ZSTD,     [CODEC_LZ4] = COMPRESSION_LZ4_BLOCK,
    };
    g_autofree char *stored = bytes_new(header->stored_bytes);
    if (!compression_load(COMPRESSIONS[codec], error) || !read_stored(fd, header, stored, error))
        return false;
    size_t levels = header->repetition_bytes + header->definition_bytes;
    memcpy(raw, stored, levels);
    return header->raw_bytes == levels ||
           compression_undo(COMPRESSIONS[codec],
                            (Text){stored + levels, header->stored_bytes - levels}, raw + levels,
                            header->raw_bytes - levels) ||
           page_refuse_damaged(error);
}

char *page_unpack(int fd, const PageHeader *header, Codec codec, GError **error)
{
    g_autofree char *raw = bytes_new(header->raw_bytes);
    bool unpacked =
        codec != CODEC_NONE && header->is_compressed ? decompress(fd, header, codec, raw, error)
        : header->stored_bytes == header->raw_bytes  ? read_stored(fd, header, raw, error)
                                                     : page_refuse_damaged(error);
    return unpacked ? g_steal_pointer(&raw) : NULL;
}

/* In the first version, levels follow their own length, and are left out if all must be 0. */
static Hybrid levels_take(Wire *data, const PageHeader *header, size_t size, unsigned greatest)
{
    if (header->type == DATA_PAGE && greatest)
        size = wire_get_length(data);
    const uint8_t *levels = wire_take(data, size);
    return (Hybrid){.data = wire_of(levels, levels ? size : 0), .width = bits_needed(greatest)};
}

bool page_split(const PageHeader *header, const Leaf *leaf, const char *bytes, PageParts *parts,
                GError **error)
{
    if (header->has_old_levels && leaf->max_definition)
        return fail(error, ERROR_REFUSED, "its nulls are in the outdated encoding BIT_PACKED");
    Wire data = wire_of(bytes, header->raw_bytes);
    parts->repetitions = levels_take(&data, header, header->repetition_bytes, leaf->max_repetition);
    parts->definitions = levels_take(&data, header, header->definition_bytes, leaf->max_definition);
    parts->values = data;
    return !data.failed || page_refuse_damaged(error);
}
