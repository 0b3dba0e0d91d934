/*
 * Only names, counts and the ends of things are parsed. A field's type is the one for which the
 * writer spells the same bytes, so nothing is taken for what it is not.
 */
#include "store/output/parquet/footer.h"

#include "store/base/file.h"
#include "store/output/parquet/thrift.h"

enum {
    FOOTER_BYTES_MAX = 64 << 20,
    LONG_LIST = 15, /* in place of a list's length, which then follows */
    /* Ids in parquet.thrift. */
    ID_SCHEMA = 2,
    ID_ROWS = 3,
    ID_GROUPS = 4,
    ID_CREATOR = 6,
    ID_NAME = 4,
    ID_SCALE = 7,
    ID_PRECISION = 8,
    ID_LIMIT = 16,
};

/* Reading past the end gives zeros, which end every struct. */
typedef struct {
    const char *at, *end;
} Reader;

/* A value: an integer, or the bytes of a text or of a list's elements, with their count. */
typedef struct {
    int64_t number;
    Text bytes;
} Value;

static uint8_t read_byte(Reader *reader)
{
    return reader->at < reader->end ? (uint8_t)*reader->at++ : 0;
}

static uint64_t read_varint(Reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0, byte = 0x80; (byte & 0x80) && shift < 64; shift += 7)
        value |= (uint64_t)((byte = read_byte(reader)) & 0x7f) << shift;
    return value;
}

static Value read_value(Reader *reader, unsigned type, int depth);

/* Sets those of @members, which has ID_LIMIT, that the struct has. */
static void read_struct(Reader *reader, Value *members, int depth)
{
    for (unsigned id = 0, header; (header = read_byte(reader));) {
        id = MIN(id + (header >> 4), ID_LIMIT - 1);
        members[id] = read_value(reader, header & 15, depth + 1);
    }
}

static Value read_list(Reader *reader, int depth)
{
    unsigned header = read_byte(reader);
    uint64_t count = header >> 4 == LONG_LIST ? read_varint(reader) : header >> 4, read = 0;
    const char *start = reader->at;
    for (; read < MIN(count, (uint64_t)(reader->end - start)); read++)
        read_value(reader, header & 15, depth + 1);
    return (Value){(int64_t)read, {start, (size_t)(reader->at - start)}};
}

static Value read_value(Reader *reader, unsigned type, int depth)
{
    Value value = {0}, members[ID_LIMIT];
    if (type == THRIFT_I32 || type == THRIFT_I64) {
        value.number = (int64_t)(read_varint(reader) >> 1); /* those that matter are positive */
    } else if (type == THRIFT_BINARY) {
        uint64_t length = read_varint(reader);
        value.bytes = (Text){reader->at, MIN(length, (size_t)(reader->end - reader->at))};
        reader->at += value.bytes.length;
    } else if (type == THRIFT_LIST && depth < THRIFT_DEPTH) {
        value = read_list(reader, depth);
    } else if (type == THRIFT_STRUCT && depth < THRIFT_DEPTH) {
        read_struct(reader, members, depth);
    } else if (type != THRIFT_TRUE && type != THRIFT_FALSE) {
        reader->at = reader->end;
    }
    return value;
}

static bool find_type(Field *field, Text spelled)
{
    g_autoptr(GString) ours = g_string_new(NULL);
    for (field->type = FIELD_DATE; field->type <= FIELD_TEXT; field->type++) {
        field->required = field_has_times(field);
        for (int nanos = 0; nanos <= 1; nanos++) {
            field->nanos = nanos;
            metadata_print_field(g_string_truncate(ours, 0), field);
            if (ours->len == spelled.length && memcmp(ours->str, spelled.bytes, ours->len) == 0)
                return true;
        }
    }
    return false;
}

static bool read_fields(Footer *footer, Value schema)
{
    Reader reader = {schema.bytes.bytes, schema.bytes.bytes + schema.bytes.length};
    read_value(&reader, THRIFT_STRUCT, 1); /* the root */
    for (int64_t i = 1; i < schema.number && i <= LIMIT_COLUMNS + 1; i++) {
        Value members[ID_LIMIT] = {[ID_NAME].bytes = {"", 0}};
        const char *start = reader.at;
        read_struct(&reader, members, 1);
        Text name = members[ID_NAME].bytes;
        Field field = {.name = g_string_chunk_insert_len(
                           footer->names, name.length ? name.bytes : "", (gssize)name.length),
                       .precision = (int)MIN(members[ID_PRECISION].number, PROFILE_DECIMAL_DIGITS),
                       .scale = (int)MIN(members[ID_SCALE].number, PROFILE_DECIMAL_DIGITS)};
        if (!find_type(&field, (Text){start, (size_t)(reader.at - start)}))
            return false;
        g_array_append_val(footer->fields, field);
    }
    return true;
}

static bool parse(Footer *footer, const char *bytes, size_t size)
{
    Value members[ID_LIMIT] = {0};
    read_struct(&(Reader){bytes, bytes + size}, members, 0);
    Text groups = members[ID_GROUPS].bytes;
    footer->fields = g_array_new(false, false, sizeof(Field));
    footer->names = g_string_chunk_new(LIMIT_COLUMN_NAME_BYTES);
    footer->file = (FileInfo){.fields = footer->fields,
                              .rows = members[ID_ROWS].number,
                              .groups = members[ID_GROUPS].number,
                              .group_list = g_string_new_len(groups.bytes, (gssize)groups.length)};
    Text creator = members[ID_CREATOR].bytes;
    if (!creator.length || !memmem(creator.bytes, creator.length, "seriesfs", strlen("seriesfs")) ||
        !members[ID_SCHEMA].bytes.length || !read_fields(footer, members[ID_SCHEMA]))
        return false;

    /* The tail names the release that wrote the file, so it may differ. */
    g_autoptr(GString) head = g_string_new(NULL);
    g_autoptr(GString) tail = g_string_new(NULL);
    metadata_print_footer(head, tail, &footer->file);
    return head->len <= size && memcmp(head->str, bytes, head->len) == 0;
}

bool footer_read(Footer *footer, int fd, int64_t size, GError **error)
{
    struct {
        uint32_t footer_bytes;
        char magic[4];
    } end = {0};
    int64_t end_offset = size - (int64_t)sizeof(end);
    if (end_offset > 0 && !file_read_at(fd, &end, sizeof(end), end_offset, error))
        return false;
    footer->offset = end_offset - end.footer_bytes;
    if (memcmp(end.magic, "PAR1", sizeof(end.magic)) != 0 || footer->offset < 4 ||
        end.footer_bytes > FOOTER_BYTES_MAX)
        return fail(error, ERROR_REFUSED, "it is not a Parquet file");

    g_autofree char *bytes = g_malloc(end.footer_bytes + 1);
    return file_read_at(fd, bytes, end.footer_bytes, footer->offset, error) &&
           (parse(footer, bytes, end.footer_bytes) ||
            fail(error, ERROR_REFUSED,
                 "only a Parquet file that seriesfs wrote can be appended to"));
}

void footer_clear(Footer *footer)
{
    g_clear_pointer(&footer->fields, g_array_unref);
    g_clear_pointer(&footer->names, g_string_chunk_free);
    if (footer->file.group_list)
        g_string_free(footer->file.group_list, true);
}
