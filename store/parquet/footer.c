#include "store/parquet/footer.h"

#include "store/base/file.h"
#include "store/base/limits.h"

enum {
    MAGIC_BYTES = 4,
    NESTING_MAX = 32,
};

/* The last bytes of a file. */
typedef struct {
    uint32_t footer_bytes;
    char magic[MAGIC_BYTES];
} Ending;

static bool refuse_damaged(GError **error)
{
    return fail(error, ERROR_REFUSED, "its footer is damaged");
}

static bool refuse_encrypted(GError **error)
{
    return fail(error, ERROR_REFUSED, "it is encrypted; save it without encryption");
}

static bool magic_is(const char *bytes, const char *magic)
{
    return memcmp(bytes, magic, MAGIC_BYTES) == 0;
}

/* Leaves @ending as it is if the file is too short to have one. */
static bool ending_read(int fd, int64_t size, Ending *ending, GError **error)
{
    return size < MAGIC_BYTES + (int64_t)sizeof *ending ||
           file_read_at(fd, ending, sizeof *ending, size - (int64_t)sizeof *ending, error);
}

static bool footer_load(Footer *footer, int fd, int64_t size, const Ending *ending, GError **error)
{
    footer->size = ending->footer_bytes;
    footer->offset = size - (int64_t)sizeof *ending - ending->footer_bytes;
    if (footer->offset < MAGIC_BYTES)
        return refuse_damaged(error);
    if (footer->size > LIMIT_FOOTER_BYTES)
        return fail(error, ERROR_REFUSED,
                    "its footer is larger than the limit of %d MiB; save it with larger row groups",
                    LIMIT_FOOTER_BYTES >> 20);
    footer->bytes = g_malloc(footer->size + 1);
    if (!file_read_at(fd, footer->bytes, footer->size, footer->offset, error))
        return false;
    Wire wire = wire_of(footer->bytes, footer->size);
    return (thrift_read_struct(&wire, &footer->file) &&
            footer->file.at[FILE_SCHEMA].type == THRIFT_LIST &&
            footer->file.at[FILE_GROUPS].type == THRIFT_LIST) ||
           refuse_damaged(error);
}

static bool leaf_set_type(Leaf *leaf, const ThriftStruct *element)
{
    static const size_t WIDTHS[STORED_FIXED_BYTES] = {[STORED_INT32] = 4,
                                                      [STORED_INT64] = 8,
                                                      [STORED_INT96] = 12,
                                                      [STORED_FLOAT] = 4,
                                                      [STORED_DOUBLE] = 8};
    int64_t type = element->at[ELEMENT_TYPE].number, length = element->at[ELEMENT_LENGTH].number;
    if (type < 0 || type > STORED_FIXED_BYTES ||
        (type == STORED_FIXED_BYTES && (length < 1 || length > LIMIT_CELL_BYTES)))
        return false;
    leaf->stored = (StoredType)type;
    leaf->width = type == STORED_FIXED_BYTES ? (size_t)length : WIDTHS[type];
    return true;
}

/* The schema is a tree, listed depth first. @parent has the path and levels of the group. */
static bool leaves_read(Footer *footer, Wire *elements, int64_t count, const Leaf *parent,
                        int depth, GError **error)
{
    for (int64_t i = 0; i < count; i++) {
        const uint8_t *start = elements->at;
        ThriftStruct element;
        if (!thrift_read_struct(elements, &element) || depth > NESTING_MAX)
            return refuse_damaged(error);
        Text name = element.at[ELEMENT_NAME].bytes;
        if (name.length > LIMIT_COLUMN_NAME_BYTES)
            return fail(error, ERROR_REFUSED,
                        "a column's name is longer than the limit of %d bytes",
                        LIMIT_COLUMN_NAME_BYTES);
        if (!name.bytes || !g_utf8_validate_len(name.bytes, name.length, NULL))
            return fail(error, ERROR_REFUSED, "a column's name is not UTF-8");
        g_autofree char *path = g_strdup_printf("%s%s%.*s", parent->path, depth ? "." : "",
                                                (int)name.length, name.bytes);
        int64_t repetition = element.at[ELEMENT_REPETITION].number;
        int64_t children = element.at[ELEMENT_CHILDREN].number;
        Leaf leaf = {.path = path,
                     .top_length = depth ? parent->top_length : name.length,
                     .nested = depth || repetition == REPEATED,
                     .element = {(const char *)start, elements->at - start},
                     .max_definition = parent->max_definition + (repetition != REQUIRED),
                     .max_repetition = parent->max_repetition + (repetition == REPEATED)};
        leaf.entry_definition =
            repetition == REPEATED ? leaf.max_definition : parent->entry_definition;
        if (children) {
            if (!leaves_read(footer, elements, children, &leaf, depth + 1, error))
                return false;
            continue;
        }
        if (footer->leaf_count > LIMIT_COLUMNS)
            return fail(error, ERROR_REFUSED, "it has more than the limit of %d columns",
                        LIMIT_COLUMNS);
        if (!element.at[ELEMENT_TYPE].type || !leaf_set_type(&leaf, &element) ||
            strlen(path) > 2 * (size_t)LIMIT_COLUMN_NAME_BYTES)
            return refuse_damaged(error);
        leaf.path = g_steal_pointer(&path);
        footer->leaves[footer->leaf_count++] = leaf;
    }
    return true;
}

bool footer_read(Footer *footer, int fd, int64_t size, GError **error)
{
    char start[MAGIC_BYTES] = {0};
    Ending ending = {0};
    if ((size >= MAGIC_BYTES && !file_read_at(fd, start, sizeof start, 0, error)) ||
        !ending_read(fd, size, &ending, error))
        return false;
    if (magic_is(start, PARQUET_ENCRYPTED_MAGIC))
        return refuse_encrypted(error);
    if (!magic_is(start, PARQUET_MAGIC))
        return fail(error, ERROR_REFUSED, "it is not a Parquet file");
    if (!magic_is(ending.magic, PARQUET_MAGIC))
        return fail(error, ERROR_REFUSED, "it is incomplete: its footer is missing");
    if (!footer_load(footer, fd, size, &ending, error))
        return false;
    if (footer->file.at[FILE_ENCRYPTION].type)
        return refuse_encrypted(error);

    ThriftValue schema = footer->file.at[FILE_SCHEMA];
    Wire elements = thrift_elements(schema);
    ThriftStruct root;
    footer->leaves = g_new(Leaf, MIN(schema.bytes.length, LIMIT_COLUMNS + 1));
    if (!thrift_read_struct(&elements, &root))
        return refuse_damaged(error);
    return leaves_read(footer, &elements, root.at[ELEMENT_CHILDREN].number, &(Leaf){.path = ""}, 0,
                       error) &&
           (elements.at == elements.end || refuse_damaged(error));
}

void footer_clear(Footer *footer)
{
    for (size_t i = 0; i < footer->leaf_count; i++)
        g_free(footer->leaves[i].path);
    g_free(footer->leaves);
    g_free(footer->bytes);
}

bool footer_is_present(int fd, int64_t size)
{
    g_auto(Footer) footer = {0};
    Ending ending = {0};
    char start[MAGIC_BYTES];
    if (!ending_read(fd, size, &ending, NULL))
        return false;
    if (magic_is(ending.magic, PARQUET_ENCRYPTED_MAGIC))
        return file_read_at(fd, start, sizeof start, 0, NULL) && magic_is(start, ending.magic);
    return magic_is(ending.magic, PARQUET_MAGIC) && footer_load(&footer, fd, size, &ending, NULL);
}

Text footer_find_note(const Footer *footer, const char *key)
{
    Wire pairs = thrift_elements(footer->file.at[FILE_PAIRS]);
    for (ThriftStruct pair; thrift_read_struct(&pairs, &pair);) {
        Text name = pair.at[PAIR_KEY].bytes;
        if (name.length == strlen(key) && memcmp(name.bytes, key, name.length) == 0)
            return pair.at[PAIR_VALUE].bytes;
    }
    return (Text){NULL, 0};
}

static bool chunk_read(const Footer *footer, const Leaf *leaf, Wire *list, ColumnChunk *chunk,
                       GError **error)
{
    ThriftStruct outer;
    if (!thrift_read_struct(list, &outer))
        return refuse_damaged(error);
    if (outer.at[CHUNK_FILE].bytes.length)
        return fail(error, ERROR_REFUSED, "it only lists other files; send those");
    ThriftStruct column = thrift_open(outer.at[CHUNK_COLUMN]);
    int64_t codec = column.at[COLUMN_CODEC].number, data = column.at[COLUMN_DATA_OFFSET].number;
    int64_t dictionary = column.at[COLUMN_DICTIONARY_OFFSET].number;
    if (codec < 0 || codec > CODEC_LZ4 || codec == CODEC_LZO)
        return fail(error, ERROR_REFUSED, "it is compressed with %s; save it with Snappy or zstd",
                    codec == CODEC_LZO ? "LZO" : "an unknown codec");
    /* Some writers give 0 for a page that is not there. */
    *chunk = (ColumnChunk){(Codec)codec,
                           dictionary > 0 && (dictionary < data || !data) ? dictionary : data,
                           column.at[COLUMN_VALUES].number};
    bool is_inside = chunk->offset >= MAGIC_BYTES && chunk->offset < footer->offset;
    return (column.at[COLUMN_TYPE].number == leaf->stored && chunk->values >= 0 &&
            (is_inside || !chunk->values)) ||
           refuse_damaged(error);
}

bool footer_next_group(const Footer *footer, Wire *groups, ColumnChunk *chunks, int64_t *rows,
                       GError **error)
{
    ThriftStruct group;
    if (!thrift_read_struct(groups, &group) ||
        group.at[GROUP_CHUNKS].number != (int64_t)footer->leaf_count)
        return refuse_damaged(error);
    *rows = group.at[GROUP_ROWS].number;
    Wire list = thrift_elements(group.at[GROUP_CHUNKS]);
    for (size_t i = 0; i < footer->leaf_count; i++) {
        if (!chunk_read(footer, &footer->leaves[i], &list, &chunks[i], error))
            return false;
        if (!footer->leaves[i].max_repetition && chunks[i].values != *rows)
            return refuse_damaged(error);
    }
    return *rows >= 0 || refuse_damaged(error);
}
