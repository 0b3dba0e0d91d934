#include "store/input/ipc/schema.h"

#include "store/arrow/build.h"

#define EXTENSION "ARROW:extension:name"

static const char *const PLAIN_FORMATS[] = {
    [IPC_NULL] = "n",        [IPC_BOOLEAN] = "b",      [IPC_TEXT] = "u",
    [IPC_BINARY] = "z",      [IPC_LARGE_TEXT] = "U",   [IPC_LARGE_BINARY] = "Z",
    [IPC_TEXT_VIEW] = "vu",  [IPC_BINARY_VIEW] = "vz", [IPC_INTERVAL] = "ti",
    [IPC_RUNS] = "+r",       [IPC_STRUCT] = "+s",      [IPC_UNION] = "+u",
    [IPC_MAP] = "+m",        [IPC_LIST] = "+l",        [IPC_FIXED_LIST] = "+w",
    [IPC_LARGE_LIST] = "+L", [IPC_LIST_VIEW] = "+vl",  [IPC_LARGE_LIST_VIEW] = "+vL",
};

/* All fields may share one long text. What is left of it is still too long for a name. */
static char *text_copy(Text text)
{
    return g_strndup(text.bytes, MIN(text.length, 2 * (size_t)LIMIT_COLUMN_NAME_BYTES));
}

static char letter_at(const char *letters, int64_t index)
{
    return (char)(index >= 0 && index < (int64_t)strlen(letters) ? letters[index] : '?');
}

static char *integer_format(FlatTable type)
{
    const char *letters = flat_integer(type, IPC_INT_IS_SIGNED, 1, 0) ? "csil" : "CSIL";
    int64_t bits = flat_integer(type, IPC_INT_BITS, 4, 0);
    int size = bits > 0 && !(bits & (bits - 1)) ? g_bit_nth_lsf(bits / 8, -1) : -1;
    return g_strdup_printf("%c", letter_at(letters, size));
}

static char unit_of(FlatTable type, int fallback)
{
    return letter_at("smun", flat_integer(type, IPC_TIME_UNIT, 2, fallback));
}

/* What makes no sense gives a format that encoding.h refuses. */
static char *format_of(FlatTable field)
{
    FlatTable type = flat_table(field, IPC_FIELD_TYPE);
    uint8_t id = flat_integer(field, IPC_FIELD_TYPE_ID, 1, 0);
    g_autofree char *zone = id == IPC_TIMESTAMP ? text_copy(flat_text(type, IPC_TIME_ZONE)) : NULL;
    switch (id) {
    case IPC_INT:
        return integer_format(type);
    case IPC_FLOAT:
        return g_strdup_printf("%c", letter_at("efg", flat_integer(type, IPC_WIDTH, 2, 0)));
    case IPC_FIXED_BINARY:
        return g_strdup_printf("w:%d", (int)flat_integer(type, IPC_WIDTH, 4, 0));
    case IPC_DECIMAL:
        return g_strdup_printf("d:%d,%d,%d", (int)flat_integer(type, IPC_DECIMAL_PRECISION, 4, 0),
                               (int)flat_integer(type, IPC_DECIMAL_SCALE, 4, 0),
                               (int)flat_integer(type, IPC_DECIMAL_BITS, 4, 128));
    case IPC_DATE:
        return g_strdup_printf("td%c",
                               letter_at("Dm", flat_integer(type, IPC_TIME_UNIT, 2, IPC_MILLIS)));
    case IPC_CLOCK:
        return g_strdup_printf("tt%c", unit_of(type, IPC_MILLIS));
    case IPC_DURATION:
        return g_strdup_printf("tD%c", unit_of(type, IPC_MILLIS));
    case IPC_TIMESTAMP:
        return g_strdup_printf("ts%c:%s", unit_of(type, IPC_SECONDS), zone);
    default:
        return id < G_N_ELEMENTS(PLAIN_FORMATS) && PLAIN_FORMATS[id] ? g_strdup(PLAIN_FORMATS[id])
                                                                     : g_strdup_printf("%d", id);
    }
}

static void column_describe(ArrowSchema *column, FlatTable field, const char *format)
{
    FlatTable encoding = flat_table(field, IPC_FIELD_ENCODING);
    FlatTable index = flat_table(encoding, IPC_ENCODING_INDEX);
    g_autofree char *index_format = index.at ? integer_format(index) : g_strdup("i");
    g_autofree char *name = text_copy(flat_text(field, IPC_FIELD_NAME));
    g_autofree char *extension = text_copy(flat_note(field, IPC_FIELD_NOTES, EXTENSION));
    arrow_schema_init(column, encoding.at ? index_format : format, name, 0);
    if (encoding.at)
        arrow_schema_init(arrow_schema_add_dictionary(column), format, "", 0);
    if (*extension)
        arrow_schema_add_metadata(column, EXTENSION, extension, strlen(extension));
}

static bool field_read(FlatTable table, IpcField *field, ArrowSchema *column, GError **error)
{
    g_autofree char *format = format_of(table);
    g_auto(ArrowSchema) stored = {0};
    column_describe(&stored, table, format);
    field->dictionary_id =
        flat_integer(flat_table(table, IPC_FIELD_ENCODING), IPC_ENCODING_ID, 8, 0);
    if (table.buffer->damaged)
        return ipc_refuse_damaged("its schema cannot be read", error);
    if (!arrow_encoding_read(&stored, &field->encoding, error))
        return false;
    const ArrowEncoding *encoding = &field->encoding;
    const char *varying = encoding->type.kind == VALUE_TEXT ? "U" : "Z";
    column_describe(column, table,
                    encoding->offset_width || encoding->has_views ? varying : format);
    return true;
}

bool ipc_schema_read(IpcSchema *schema, FlatTable table, GError **error)
{
    FlatVector fields = flat_vector(table, IPC_SCHEMA_FIELDS, FLAT_OFFSET_BYTES);
    Text pandas = flat_note(table, IPC_SCHEMA_NOTES, "pandas");
    bool is_big_endian = flat_integer(table, IPC_SCHEMA_IS_BIG_ENDIAN, 2, 0);
    if (table.buffer->damaged)
        return ipc_refuse_damaged("its schema cannot be read", error);
    if (is_big_endian)
        return fail(error, ERROR_REFUSED,
                    "its values are big-endian; read it with pyarrow, and save it again");
    if (fields.count > LIMIT_COLUMNS + 1)
        return fail(error, ERROR_REFUSED, "there are more columns than the limit of %d",
                    LIMIT_COLUMNS);
    schema->count = fields.count;
    schema->fields = g_new0(IpcField, fields.count);
    arrow_schema_init(&schema->described, "+s", "", fields.count);
    arrow_schema_add_metadata(&schema->described, "pandas", pandas.bytes, pandas.length);
    for (size_t i = 0; i < fields.count; i++) {
        if (!field_read(flat_table_at(fields, i), &schema->fields[i], schema->described.children[i],
                        error))
            return false;
    }
    return true;
}

void ipc_schema_clear(IpcSchema *schema)
{
    arrow_schema_clear(&schema->described);
    g_free(schema->fields);
}
