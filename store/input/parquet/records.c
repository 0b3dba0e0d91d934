/* Each member is read as a column, an array with an element for each row, and these are joined. */
#include "store/input/parquet/records.h"

#include "store/base/cancel.h"
#include "store/input/parquet/decoder.h"

enum {
    ROWS_MAX = 2 * 1000 * 1000,
    LEAF_VALUES_MAX = 10 * ROWS_MAX,
};

typedef struct {
    int fd;
    const Footer *footer;
    const ColumnChunk *chunks;
    int64_t rows;
} Group;

typedef struct {
    const Leaf *leaf;
    json_t *dictionary;
    json_t *column; /* for a repeated leaf, each row has an array */
} LeafReader;

/* NULL if the page is damaged. */
static json_t *value_next(const LeafReader *reader, Decoder *decoder)
{
    Decoded room;
    Values values = {.count = 1};
    if (!decoder_next(decoder, &room, &values))
        return NULL;
    if (decoder->encoding == ENCODING_DICTIONARY)
        return json_incref(json_array_get(reader->dictionary, room.narrow[0]));
    if (reader->leaf->stored == STORED_BYTES)
        return json_stringn(values.texts[0].bytes ?: "", values.texts[0].length);
    if (reader->leaf->stored == STORED_BOOLEAN)
        return json_boolean(((const uint8_t *)values.data)[values.first / 8] >> values.first % 8 &
                            1);
    int32_t narrow = 0;
    int64_t wide = 0;
    memcpy(reader->leaf->stored == STORED_INT32 ? (void *)&narrow : &wide, values.data,
           reader->leaf->width);
    return json_integer(narrow + wide);
}

/* Takes @value, which is null unless @definition is the greatest. */
static bool value_place(LeafReader *reader, json_t *value, uint32_t repetition, uint32_t definition)
{
    g_autoptr(json_t) taken = value;
    const Leaf *leaf = reader->leaf;
    if (!value || definition > leaf->max_definition)
        return false;
    if (!leaf->max_repetition)
        return json_array_append(reader->column, value) == 0;
    if (!repetition)
        json_array_append_new(
            reader->column, definition + 1 >= leaf->entry_definition ? json_array() : json_null());
    json_t *entries = json_array_get(reader->column, json_array_size(reader->column) - 1);
    return definition < leaf->entry_definition || json_array_append(entries, value) == 0;
}

static bool dictionary_read(LeafReader *reader, const PageHeader *header, const char *bytes,
                            GError **error)
{
    g_auto(Decoder) decoder = {0};
    if (json_array_size(reader->dictionary) || header->values > LEAF_VALUES_MAX)
        return page_refuse_damaged(error);
    if (!decoder_start(&decoder, reader->leaf, ENCODING_PLAIN, wire_of(bytes, header->raw_bytes),
                       header->values, error))
        return false;
    for (size_t i = 0; i < header->values; i++)
        if (json_array_append_new(reader->dictionary, value_next(reader, &decoder)) != 0)
            return page_refuse_damaged(error);
    return true;
}

static bool page_read(LeafReader *reader, const PageHeader *header, const char *bytes,
                      GError **error)
{
    const Leaf *leaf = reader->leaf;
    PageParts parts;
    g_auto(Decoder) decoder = {0};
    if (!page_split(header, leaf, bytes, &parts, error) ||
        !decoder_start(&decoder, leaf, header->encoding, parts.values, header->values, error))
        return false;
    for (size_t i = 0; i < header->values; i++) {
        uint32_t repetition = 0, definition = 0;
        if ((leaf->max_repetition && !hybrid_read(&parts.repetitions, &repetition, 1)) ||
            (leaf->max_definition && !hybrid_read(&parts.definitions, &definition, 1)))
            return page_refuse_damaged(error);
        json_t *value =
            definition == leaf->max_definition ? value_next(reader, &decoder) : json_null();
        if (!value_place(reader, value, repetition, definition))
            return page_refuse_damaged(error);
    }
    return true;
}

static bool pages_read(LeafReader *reader, const Group *group, ColumnChunk left, GError **error)
{
    if (left.values > LEAF_VALUES_MAX)
        return fail(error, ERROR_REFUSED, "it has more than the limit of %d values in a column",
                    LEAF_VALUES_MAX);
    while (left.values > 0) {
        PageHeader header;
        if (!cancel_check(error) ||
            !page_read_header(group->fd, left.offset, group->footer->offset, &header, error))
            return false;
        bool is_dictionary = header.type == DICTIONARY_PAGE;
        left.offset = header.offset + (int64_t)header.stored_bytes;
        left.values -= is_dictionary ? 0 : (int64_t)header.values;
        if (left.values < 0)
            return page_refuse_damaged(error);
        g_autofree char *bytes = page_unpack(group->fd, &header, left.codec, error);
        if (!bytes || !(is_dictionary ? dictionary_read : page_read)(reader, &header, bytes, error))
            return false;
    }
    return (int64_t)json_array_size(reader->column) == group->rows || page_refuse_damaged(error);
}

static bool leaf_suits(const Leaf *leaf, ShapeKind kind)
{
    bool is_integer = leaf->stored == STORED_INT32 || leaf->stored == STORED_INT64;
    return leaf->max_repetition == (kind == SHAPE_LIST || kind == SHAPE_MAP) &&
           (kind == SHAPE_INT32 || kind == SHAPE_INT64
                ? is_integer
                : leaf->stored == (kind == SHAPE_BOOLEAN ? STORED_BOOLEAN : STORED_BYTES));
}

/*
 * The column of the leaf at or below @path, after @skipped others; empty if there is none. Writers
 * differ in how they name the parts of a list or a map.
 */
static json_t *leaf_read(const Group *group, const char *path, size_t skipped, ShapeKind kind,
                         GError **error)
{
    g_autoptr(json_t) column = json_array();
    g_autoptr(json_t) dictionary = json_array();
    for (size_t i = 0; i < group->footer->leaf_count; i++) {
        const Leaf *leaf = &group->footer->leaves[i];
        if (!g_str_has_prefix(leaf->path, path) || !strchr(".", leaf->path[strlen(path)]) ||
            skipped--)
            continue;
        LeafReader reader = {leaf, dictionary, column};
        if (!leaf_suits(leaf, kind))
            error_set(error, ERROR_REFUSED, "column \"%s\" has another type than expected", path);
        else if (pages_read(&reader, group, group->chunks[i], error))
            break;
        return NULL;
    }
    return g_steal_pointer(&column);
}

/* NULL if they do not pair up. */
static json_t *map_join(json_t *keys, json_t *values)
{
    g_autoptr(json_t) map = json_object();
    for (size_t i = 0; i < MAX(json_array_size(keys), json_array_size(values)); i++)
        if (json_object_set(map, json_string_value(json_array_get(keys, i)),
                            json_array_get(values, i)) != 0)
            return NULL;
    return g_steal_pointer(&map);
}

static json_t *maps_read(const Group *group, const char *path, GError **error)
{
    g_autoptr(json_t) keys = leaf_read(group, path, 0, SHAPE_MAP, error);
    g_autoptr(json_t) values = keys ? leaf_read(group, path, 1, SHAPE_MAP, error) : NULL;
    if (!values)
        return NULL;
    for (size_t row = 0; row < json_array_size(keys); row++) {
        json_t *these = json_array_get(keys, row);
        if (json_is_array(these) &&
            json_array_set_new(keys, row, map_join(these, json_array_get(values, row))) != 0) {
            page_refuse_damaged(error);
            return NULL;
        }
    }
    return g_steal_pointer(&keys);
}

static json_t *structs_read(const Group *group, const char *parent, const Shape *members,
                            GError **error)
{
    g_autoptr(json_t) structs = json_array();
    for (int64_t row = 0; row < group->rows; row++)
        json_array_append_new(structs, json_null());
    for (const Shape *member = members; member->name; member++) {
        g_autofree char *path = g_strconcat(parent, *parent ? "." : "", member->name, NULL);
        g_autoptr(json_t) column =
            member->kind == SHAPE_STRUCT ? structs_read(group, path, member->members, error)
            : member->kind == SHAPE_MAP  ? maps_read(group, path, error)
                                         : leaf_read(group, path, 0, member->kind, error);
        if (!column)
            return NULL;
        for (size_t row = 0; row < json_array_size(column); row++) {
            if (json_is_null(json_array_get(column, row)))
                continue;
            if (json_is_null(json_array_get(structs, row)))
                json_array_set_new(structs, row, json_object());
            json_object_set(json_array_get(structs, row), member->name,
                            json_array_get(column, row));
        }
    }
    return g_steal_pointer(&structs);
}

static bool groups_read(int fd, const Footer *footer, const Shape *members, json_t *records,
                        GError **error)
{
    g_autofree ColumnChunk *chunks = g_new(ColumnChunk, footer->leaf_count);
    for (Wire groups = thrift_elements(footer->file.at[FILE_GROUPS]); groups.at < groups.end;) {
        Group group = {fd, footer, chunks, 0};
        if (!footer_next_group(footer, &groups, chunks, &group.rows, error))
            return false;
        if (group.rows > ROWS_MAX - (int64_t)json_array_size(records))
            return fail(error, ERROR_REFUSED, "it has more than the limit of %d rows", ROWS_MAX);
        g_autoptr(json_t) structs = structs_read(&group, "", members, error);
        if (!structs)
            return false;
        for (size_t row = 0; row < json_array_size(structs); row++) {
            json_t *record = json_array_get(structs, row);
            json_array_append_new(records,
                                  json_is_null(record) ? json_object() : json_incref(record));
        }
    }
    return (int64_t)json_array_size(records) == footer->file.at[FILE_ROWS].number ||
           fail(error, ERROR_REFUSED, "its footer is damaged: its counts of rows disagree");
}

json_t *parquet_records_read(int fd, int64_t size, const Shape *members, GError **error)
{
    g_auto(Footer) footer = {0};
    g_autoptr(json_t) records = json_array();
    return footer_read(&footer, fd, size, error) &&
                   groups_read(fd, &footer, members, records, error)
               ? g_steal_pointer(&records)
               : NULL;
}
