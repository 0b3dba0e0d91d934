/*
 * The shape becomes a tree of nodes, as Parquet's schema has it. Each record is spread over the
 * leaves, with the levels that say where its values belong. A row group has one page for each leaf.
 */
#include "store/output/parquet/records.h"

#include <zlib.h>
#include <zstd.h>

#include "store/output/parquet/metadata.h"
#include "store/output/parquet/packing.h"
#include "store/output/parquet/thrift.h"

enum {
    GROUP_BYTES = 8 << 20,
    ZSTD_LEVEL = 1,
    UNCONVERTED = -1,
};

typedef struct {
    const char *name;
    ShapeKind kind;
    int repeats; /* REQUIRED, OPTIONAL or REPEATED */
    uint16_t max_repetition, max_definition;
    GPtrArray *path; /* of names */
    GPtrArray *children;
    /* Of a leaf, since the last row group: */
    GArray *repetitions, *definitions;
    GString *values; /* plain, but a byte for each boolean */
} ShapeNode;

typedef struct {
    GPtrArray *nodes; /* depth first, from the root */
    GPtrArray *leaves;
    GString *file, *group_list;
    size_t groups;
} Printer;

static void node_free(void *data)
{
    ShapeNode *node = data;
    g_ptr_array_unref(node->path);
    g_ptr_array_unref(node->children);
    g_array_unref(node->repetitions);
    g_array_unref(node->definitions);
    g_string_free(node->values, true);
    g_free(node);
}

static ShapeNode *node_add(Printer *printer, ShapeNode *parent, const char *name, ShapeKind kind,
                           int repeats)
{
    ShapeNode *node = g_new(ShapeNode, 1);
    *node = (ShapeNode){name,
                        kind,
                        repeats,
                        .path = g_ptr_array_new(),
                        .children = g_ptr_array_new(),
                        .repetitions = g_array_new(false, false, sizeof(uint16_t)),
                        .definitions = g_array_new(false, false, sizeof(uint16_t)),
                        .values = g_string_new(NULL)};
    g_ptr_array_add(printer->nodes, node);
    if (kind < SHAPE_LIST)
        g_ptr_array_add(printer->leaves, node);
    if (!parent)
        return node;
    node->max_repetition = parent->max_repetition + (repeats == REPEATED);
    node->max_definition = parent->max_definition + (repeats != REQUIRED);
    g_ptr_array_extend(node->path, parent->path, NULL, NULL);
    g_ptr_array_add(node->path, (char *)name);
    g_ptr_array_add(parent->children, node);
    return node;
}

static void members_add(Printer *printer, ShapeNode *parent, const Shape *members)
{
    for (const Shape *member = members; member->name; member++) {
        ShapeNode *node = node_add(printer, parent, member->name, member->kind,
                                   member->required ? REQUIRED : OPTIONAL);
        if (member->kind == SHAPE_STRUCT) {
            members_add(printer, node, member->members);
        } else if (member->kind == SHAPE_LIST) {
            ShapeNode *entry = node_add(printer, node, "list", SHAPE_STRUCT, REPEATED);
            node_add(printer, entry, "element", SHAPE_TEXT, REQUIRED);
        } else if (member->kind == SHAPE_MAP) {
            ShapeNode *entry = node_add(printer, node, "key_value", SHAPE_STRUCT, REPEATED);
            node_add(printer, entry, "key", SHAPE_TEXT, REQUIRED);
            node_add(printer, entry, "value", SHAPE_TEXT, OPTIONAL);
        }
    }
}

/* For every leaf at or below @node. */
static void levels_add(ShapeNode *node, uint16_t repetition, uint16_t definition)
{
    for (guint i = 0; i < node->children->len; i++)
        levels_add(node->children->pdata[i], repetition, definition);
    if (node->children->len)
        return;
    g_array_append_val(node->repetitions, repetition);
    g_array_append_val(node->definitions, definition);
}

static bool value_add(ShapeNode *leaf, json_t *value)
{
    int64_t number = json_integer_value(value);
    uint32_t length = (uint32_t)json_string_length(value);
    switch (leaf->kind) {
    case SHAPE_TEXT:
        g_string_append_len(leaf->values, (const char *)&length, sizeof length);
        g_string_append_len(leaf->values, json_string_value(value), length);
        return json_is_string(value);
    case SHAPE_BOOLEAN:
        g_string_append_c(leaf->values, json_is_true(value));
        return json_is_boolean(value);
    case SHAPE_INT32:
        g_string_append_len(leaf->values, (const char *)&number, sizeof(int32_t));
        return json_is_integer(value) && number == (int32_t)number;
    default:
        g_string_append_len(leaf->values, (const char *)&number, sizeof number);
        return json_is_integer(value);
    }
}

/* A list or a map as the structs of its repeated node. */
static json_t *entries_of(json_t *value)
{
    json_t *entries = json_array(), *each;
    const char *key;
    size_t index;
    json_array_foreach(value, index, each)
        json_array_append_new(entries, json_pack("{sO}", "element", each));
    json_object_foreach(value, key, each)
        json_array_append_new(entries, json_pack("{ss sO}", "key", key, "value", each));
    return entries;
}

static bool node_refuse(const ShapeNode *node, GError **error)
{
    return fail(error, ERROR_REFUSED, "\"%s\" is missing or has the wrong type", node->name);
}

static bool node_fill(ShapeNode *node, json_t *value, uint16_t repetition, GError **error)
{
    bool is_missing = !value || json_is_null(value);
    if (is_missing && node->repeats == OPTIONAL) {
        levels_add(node, repetition, node->max_definition - 1);
        return true;
    }
    if (node->kind < SHAPE_LIST) {
        levels_add(node, repetition, node->max_definition);
        return value_add(node, value) || node_refuse(node, error);
    }
    if (!is_missing && json_typeof(value) != (node->kind == SHAPE_LIST ? JSON_ARRAY : JSON_OBJECT))
        return node_refuse(node, error);
    if (node->kind == SHAPE_STRUCT) {
        for (guint i = 0; i < node->children->len; i++) {
            ShapeNode *child = node->children->pdata[i];
            if (!node_fill(child, json_object_get(value, child->name), repetition, error))
                return false;
        }
        return true;
    }

    g_autoptr(json_t) entries = entries_of(value);
    ShapeNode *entry = node->children->pdata[0];
    if (!json_array_size(entries))
        levels_add(entry, repetition, node->max_definition);
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!node_fill(entry, json_array_get(entries, i), i ? entry->max_repetition : repetition,
                       error))
            return false;
    return true;
}

static void levels_print(GString *out, GArray *levels, uint16_t greatest)
{
    if (!greatest)
        return;
    size_t count = levels->len, start = out->len;
    pack_space(out, sizeof(uint32_t));
    g_array_set_size(levels, count + PACK_GROUP);
    pack_hybrid(out, &g_array_index(levels, uint16_t, 0), count, g_bit_storage(greatest));
    uint32_t length = (uint32_t)(out->len - start - sizeof length);
    memcpy(out->str + start, &length, sizeof length);
}

/* Empties @leaf. */
static GString *page_body(ShapeNode *leaf)
{
    GString *body = g_string_new(NULL), *values = leaf->values;
    levels_print(body, leaf->repetitions, leaf->max_repetition);
    levels_print(body, leaf->definitions, leaf->max_definition);
    if (leaf->kind == SHAPE_BOOLEAN) {
        size_t size = (values->len + 7) / 8;
        uint8_t *bits = memset(pack_space(body, size), 0, size);
        for (size_t i = 0; i < values->len; i++)
            bits[i / 8] |= (uint8_t)values->str[i] << i % 8;
    } else {
        g_string_append_len(body, values->str, (gssize)values->len);
    }
    g_array_set_size(leaf->repetitions, 0);
    g_array_set_size(leaf->definitions, 0);
    g_string_truncate(values, 0);
    return body;
}

static int stored_type(const ShapeNode *leaf)
{
    static const StoredType TYPES[] = {[SHAPE_TEXT] = STORED_BYTES,
                                       [SHAPE_INT32] = STORED_INT32,
                                       [SHAPE_INT64] = STORED_INT64,
                                       [SHAPE_BOOLEAN] = STORED_BOOLEAN};
    return TYPES[leaf->kind];
}

/* Writes the leaf's page to the file, and its description through @thrift. */
static bool chunk_print(Printer *printer, ShapeNode *leaf, Thrift *thrift, GError **error)
{
    PageInfo page = {.encoding = ENCODING_PLAIN, .values = leaf->definitions->len};
    g_autoptr(GString) body = page_body(leaf);
    size_t room = ZSTD_compressBound(body->len), start = printer->file->len;
    g_autofree char *compressed = g_malloc(room);
    page.raw_bytes = body->len;
    page.stored_bytes = ZSTD_compress(compressed, room, body->str, body->len, ZSTD_LEVEL);
    if (ZSTD_isError(page.stored_bytes))
        return fail(error, ERROR_SYSTEM, "cannot compress a page");
    page.has_crc = true;
    page.crc = crc32(0, (const Bytef *)compressed, page.stored_bytes);
    metadata_print_page(printer->file, &page);
    size_t header_bytes = printer->file->len - start;
    g_string_append_len(printer->file, compressed, (gssize)page.stored_bytes);

    thrift_begin(thrift, THRIFT_ELEMENT);
    thrift_i64(thrift, CHUNK_UNUSED_OFFSET, 0);
    thrift_begin(thrift, CHUNK_COLUMN);
    thrift_i32(thrift, COLUMN_TYPE, stored_type(leaf));
    thrift_list(thrift, COLUMN_ENCODINGS, THRIFT_I32, 2);
    thrift_i32(thrift, THRIFT_ELEMENT, ENCODING_PLAIN);
    thrift_i32(thrift, THRIFT_ELEMENT, ENCODING_RLE);
    thrift_list(thrift, COLUMN_PATH, THRIFT_BINARY, leaf->path->len);
    for (guint i = 0; i < leaf->path->len; i++)
        thrift_text(thrift, THRIFT_ELEMENT, leaf->path->pdata[i]);
    thrift_i32(thrift, COLUMN_CODEC, CODEC_ZSTD);
    thrift_i64(thrift, COLUMN_VALUES, (int64_t)page.values);
    thrift_i64(thrift, COLUMN_RAW_BYTES, (int64_t)(header_bytes + page.raw_bytes));
    thrift_i64(thrift, COLUMN_STORED_BYTES, (int64_t)(header_bytes + page.stored_bytes));
    thrift_i64(thrift, COLUMN_DATA_OFFSET, (int64_t)start);
    thrift_end(thrift);
    thrift_end(thrift);
    return true;
}

static size_t pending_bytes(const Printer *printer)
{
    size_t bytes = 0;
    for (guint i = 0; i < printer->leaves->len; i++)
        bytes += ((const ShapeNode *)printer->leaves->pdata[i])->values->len;
    return bytes;
}

static bool group_print(Printer *printer, size_t rows, GError **error)
{
    Thrift thrift = {.out = printer->group_list};
    size_t raw_bytes = pending_bytes(printer);
    thrift_begin(&thrift, THRIFT_ELEMENT);
    thrift_list(&thrift, GROUP_CHUNKS, THRIFT_STRUCT, printer->leaves->len);
    for (guint i = 0; i < printer->leaves->len; i++)
        if (!chunk_print(printer, printer->leaves->pdata[i], &thrift, error))
            return false;
    thrift_i64(&thrift, GROUP_RAW_BYTES, (int64_t)raw_bytes);
    thrift_i64(&thrift, GROUP_ROWS, (int64_t)rows);
    thrift_end(&thrift);
    printer->groups++;
    return true;
}

static void element_print(Thrift *thrift, const ShapeNode *node)
{
    int converted = node->kind == SHAPE_TEXT   ? CONVERTED_UTF8
                    : node->kind == SHAPE_LIST ? CONVERTED_LIST
                    : node->kind == SHAPE_MAP  ? CONVERTED_MAP
                                               : UNCONVERTED;
    thrift_begin(thrift, THRIFT_ELEMENT);
    if (node->kind < SHAPE_LIST)
        thrift_i32(thrift, ELEMENT_TYPE, stored_type(node));
    if (node->path->len)
        thrift_i32(thrift, ELEMENT_REPETITION, node->repeats);
    thrift_text(thrift, ELEMENT_NAME, node->name);
    if (node->children->len)
        thrift_i32(thrift, ELEMENT_CHILDREN, (int32_t)node->children->len);
    if (converted != UNCONVERTED)
        thrift_i32(thrift, ELEMENT_CONVERTED, converted);
    thrift_end(thrift);
}

static void footer_print(Printer *printer, size_t rows)
{
    GString *file = printer->file;
    size_t start = file->len;
    Thrift thrift = {.out = file};
    thrift_begin(&thrift, THRIFT_ELEMENT);
    thrift_i32(&thrift, FILE_VERSION, 1);
    thrift_list(&thrift, FILE_SCHEMA, THRIFT_STRUCT, printer->nodes->len);
    for (guint i = 0; i < printer->nodes->len; i++)
        element_print(&thrift, printer->nodes->pdata[i]);
    thrift_i64(&thrift, FILE_ROWS, (int64_t)rows);
    thrift_list(&thrift, FILE_GROUPS, THRIFT_STRUCT, printer->groups);
    g_string_append_len(file, printer->group_list->str, (gssize)printer->group_list->len);
    thrift_text(&thrift, FILE_CREATOR, METADATA_CREATOR);
    thrift_end(&thrift);

    uint32_t size = (uint32_t)(file->len - start);
    g_string_append_len(file, (const char *)&size, sizeof size);
    g_string_append(file, PARQUET_MAGIC);
}

GBytes *parquet_records_print(json_t *records, const Shape *members, GError **error)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();
    g_autoptr(GString) file = g_string_new(PARQUET_MAGIC);
    g_autoptr(GString) group_list = g_string_new(NULL);
    Printer printer = {nodes, leaves, file, group_list, 0};
    ShapeNode *root = node_add(&printer, NULL, "schema", SHAPE_STRUCT, REQUIRED);
    members_add(&printer, root, members);

    size_t count = json_array_size(records);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && pending_bytes(&printer) < GROUP_BYTES)
            if (!node_fill(root, json_array_get(records, next++), 0, error))
                return NULL;
        if (!group_print(&printer, next - first, error))
            return NULL;
    }
    footer_print(&printer, count);
    return g_string_free_to_bytes(g_steal_pointer(&file));
}
