#include "store/output/arrow/metadata.h"

#include "store/output/arrow/flat_writer.h"

static const uint8_t TYPE_IDS[] = {
    [ARROW_BOOLEAN] = IPC_BOOLEAN, [ARROW_SIGNED] = IPC_INT,      [ARROW_UNSIGNED] = IPC_INT,
    [ARROW_FLOAT] = IPC_FLOAT,     [ARROW_DECIMAL] = IPC_DECIMAL, [ARROW_TIMESTAMP] = IPC_TIMESTAMP,
    [ARROW_TEXT] = IPC_LARGE_TEXT,
};

static void type_put(GString *out, size_t from, const ArrowField *field)
{
    int64_t bits = 8 * (int64_t)field->width;
    if (field->kind == ARROW_SIGNED || field->kind == ARROW_UNSIGNED) {
        FLAT_TABLE(out,
                   from, [IPC_INT_BITS] = bits, [IPC_INT_IS_SIGNED] = field->kind == ARROW_SIGNED);
    } else if (field->kind == ARROW_FLOAT) {
        FLAT_TABLE(out, from, [IPC_WIDTH] = bits / 32);
    } else if (field->kind == ARROW_DECIMAL) {
        FLAT_TABLE(out, from, [IPC_DECIMAL_PRECISION] = field->precision,
                   [IPC_DECIMAL_SCALE] = field->scale, [IPC_DECIMAL_BITS] = bits);
    } else if (field->kind == ARROW_TIMESTAMP) {
        size_t type = FLAT_TABLE(out, from, [IPC_TIME_UNIT] = field->scale / 3,
                                 [IPC_TIME_ZONE] = field->zone ? FLAT_LATER : FLAT_ABSENT);
        if (field->zone)
            flat_put_text(out, flat_field_at(type, IPC_TIME_ZONE), field->zone);
    } else {
        FLAT_TABLE(out, from, FLAT_ABSENT);
    }
}

static void field_put(GString *out, size_t from, const ArrowField *field)
{
    size_t table =
        FLAT_TABLE(out, from, [IPC_FIELD_NAME] = FLAT_LATER, [IPC_FIELD_IS_NULLABLE] = true,
                   [IPC_FIELD_TYPE_ID] = TYPE_IDS[field->kind], [IPC_FIELD_TYPE] = FLAT_LATER,
                   [IPC_FIELD_ENCODING] = FLAT_ABSENT, [IPC_FIELD_CHILDREN] = FLAT_LATER);
    flat_put_text(out, flat_field_at(table, IPC_FIELD_NAME), field->name);
    type_put(out, flat_field_at(table, IPC_FIELD_TYPE), field);
    flat_put_vector(out, flat_field_at(table, IPC_FIELD_CHILDREN), NULL, 0, sizeof(uint32_t));
}

static void schema_put(GString *out, size_t from, const GArray *fields)
{
    size_t table =
        FLAT_TABLE(out, from, [IPC_SCHEMA_IS_BIG_ENDIAN] = false, [IPC_SCHEMA_FIELDS] = FLAT_LATER);
    size_t list = flat_put_vector(out, flat_field_at(table, IPC_SCHEMA_FIELDS), NULL, fields->len,
                                  sizeof(uint32_t));
    for (size_t i = 0; i < fields->len; i++)
        field_put(out, list + i * sizeof(uint32_t), &g_array_index(fields, ArrowField, i));
}

/* Returns where the offset of its header is. */
static size_t message_start(GString *out, int kind, int64_t body_bytes)
{
    size_t table =
        FLAT_TABLE(out, FLAT_ROOT, [IPC_MESSAGE_VERSION] = IPC_VERSION_5, [IPC_MESSAGE_KIND] = kind,
                   [IPC_MESSAGE_HEADER] = FLAT_LATER, [IPC_MESSAGE_BODY_BYTES] = body_bytes);
    return flat_field_at(table, IPC_MESSAGE_HEADER);
}

static GString *message_finish(GString *out)
{
    flat_pad(out);
    const uint32_t prefix[] = {IPC_MARKER, out->len};
    return g_string_prepend_len(out, (const char *)prefix, sizeof prefix);
}

GString *arrow_print_schema(const GArray *fields)
{
    GString *out = flat_new();
    schema_put(out, message_start(out, IPC_KIND_SCHEMA, 0), fields);
    return message_finish(out);
}

GString *arrow_print_batch(int64_t rows, const GArray *nodes, const GArray *buffers,
                           int64_t body_bytes)
{
    GString *out = flat_new();
    size_t from = message_start(out, IPC_KIND_BATCH, body_bytes);
    size_t table = FLAT_TABLE(out, from, [IPC_BATCH_ROWS] = rows, [IPC_BATCH_NODES] = FLAT_LATER,
                              [IPC_BATCH_BUFFERS] = FLAT_LATER);
    flat_put_vector(out, flat_field_at(table, IPC_BATCH_NODES), nodes->data, nodes->len,
                    sizeof(IpcNode));
    flat_put_vector(out, flat_field_at(table, IPC_BATCH_BUFFERS), buffers->data, buffers->len,
                    sizeof(IpcBuffer));
    return message_finish(out);
}

GString *arrow_print_footer(const GArray *fields, const GArray *blocks)
{
    GString *out = flat_new();
    size_t table = FLAT_TABLE(
        out, FLAT_ROOT, [IPC_FOOTER_VERSION] = IPC_VERSION_5, [IPC_FOOTER_SCHEMA] = FLAT_LATER,
        [IPC_FOOTER_DICTIONARIES] = FLAT_LATER, [IPC_FOOTER_BATCHES] = FLAT_LATER);
    schema_put(out, flat_field_at(table, IPC_FOOTER_SCHEMA), fields);
    flat_put_vector(out, flat_field_at(table, IPC_FOOTER_DICTIONARIES), NULL, 0, sizeof(IpcBlock));
    flat_put_vector(out, flat_field_at(table, IPC_FOOTER_BATCHES), blocks->data, blocks->len,
                    sizeof(IpcBlock));
    flat_pad(out);
    return out;
}
