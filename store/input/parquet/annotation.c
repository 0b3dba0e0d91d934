#include "store/input/parquet/annotation.h"

enum {
    UUID_BYTES = 16,
    INTERVAL_BYTES = 12,
};

static ValueType decimal_type(ThriftValue precision, ThriftValue scale)
{
    return (ValueType){VALUE_DECIMAL, .scale = (int)CLAMP(scale.number, INT16_MIN, INT16_MAX),
                       .precision = (int)CLAMP(precision.number, 0, INT16_MAX)};
}

/* False if there is none that changes how it is read. */
static bool read_logical(const ThriftStruct *element, ValueType *type)
{
    ThriftStruct choice = thrift_open(element->at[ELEMENT_LOGICAL]);
    int member = thrift_find_member(&choice);
    ThriftStruct own = thrift_open(choice.at[member]), unit = thrift_open(own.at[TIMESTAMP_UNIT]);
    switch (member) {
    case LOGICAL_STRING:
    case LOGICAL_ENUM:
    case LOGICAL_JSON:
        type->kind = VALUE_TEXT;
        return true;
    case LOGICAL_DECIMAL:
        *type = decimal_type(own.at[DECIMAL_PRECISION], own.at[DECIMAL_SCALE]);
        return true;
    case LOGICAL_DATE:
        type->kind = VALUE_DATE;
        return true;
    case LOGICAL_TIME:
    case LOGICAL_TIMESTAMP:
        *type =
            (ValueType){member == LOGICAL_TIME ? VALUE_CLOCK : VALUE_TIMESTAMP,
                        .scale = 3 * thrift_find_member(&unit),
                        .zoned = member == LOGICAL_TIMESTAMP && own.at[TIMESTAMP_IS_UTC].number};
        return true;
    case LOGICAL_INTEGER:
        type->kind = own.at[INTEGER_IS_SIGNED].number ? VALUE_SIGNED : VALUE_UNSIGNED;
        type->precision = (int)CLAMP(own.at[INTEGER_BITS].number, 8, 64);
        return true;
    case LOGICAL_NULL:
        type->kind = VALUE_NULL;
        return true;
    case LOGICAL_UUID:
        type->kind = VALUE_UUID;
        return true;
    case LOGICAL_FLOAT16:
        type->kind = VALUE_FLOAT;
        return true;
    default:
        return false;
    }
}

static void read_converted(const ThriftStruct *element, ValueType *type)
{
    int64_t converted = element->at[ELEMENT_CONVERTED].number;
    if (converted == CONVERTED_UTF8 || converted == CONVERTED_ENUM || converted == CONVERTED_JSON)
        type->kind = VALUE_TEXT;
    else if (converted == CONVERTED_DECIMAL)
        *type = decimal_type(element->at[ELEMENT_PRECISION], element->at[ELEMENT_SCALE]);
    else if (converted == CONVERTED_DATE)
        type->kind = VALUE_DATE;
    else if (converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIME_MICROS)
        *type = (ValueType){VALUE_CLOCK, .scale = converted == CONVERTED_TIME_MILLIS ? 3 : 6};
    else if (converted == CONVERTED_UTC_MILLIS || converted == CONVERTED_UTC_MICROS)
        *type = (ValueType){VALUE_TIMESTAMP, .scale = converted == CONVERTED_UTC_MILLIS ? 3 : 6,
                            .zoned = true};
    else if (converted >= CONVERTED_UINT8 && converted < CONVERTED_JSON)
        *type = (ValueType){converted < CONVERTED_INT8 ? VALUE_UNSIGNED : VALUE_SIGNED,
                            .precision = 8 << (converted - CONVERTED_UINT8) % 4};
    else if (converted == CONVERTED_INTERVAL)
        type->kind = VALUE_INTERVAL;
}

static bool type_suits(const ValueType *type, const Leaf *leaf)
{
    StoredType stored = leaf->stored;
    bool is_integer = stored == STORED_INT32 || stored == STORED_INT64;
    size_t fixed = stored == STORED_FIXED_BYTES ? leaf->width : 0;
    bool has_unit = type->scale >= 3 * UNIT_MILLIS && type->scale <= 3 * UNIT_NANOS;
    switch (type->kind) {
    case VALUE_SIGNED:
    case VALUE_UNSIGNED:
        return is_integer;
    case VALUE_FLOAT:
        return stored == STORED_FLOAT || stored == STORED_DOUBLE || fixed == 2;
    case VALUE_DECIMAL:
        return is_integer || stored >= STORED_BYTES;
    case VALUE_INTERVAL:
        return fixed == INTERVAL_BYTES;
    case VALUE_CLOCK:
        return is_integer && has_unit;
    case VALUE_DATE:
        return stored == STORED_INT32;
    case VALUE_TIMESTAMP:
        return stored == STORED_INT64 && has_unit;
    case VALUE_TEXT:
        return stored >= STORED_BYTES;
    case VALUE_UUID:
        return fixed == UUID_BYTES;
    default:
        return true;
    }
}

bool annotation_read(const Footer *footer, const Leaf *leaf, ValueType *type, GError **error)
{
    static const BinaryKind AS_STORED[] = {
        [STORED_BOOLEAN] = VALUE_BOOLEAN, [STORED_INT32] = VALUE_SIGNED,
        [STORED_INT64] = VALUE_SIGNED,    [STORED_INT96] = VALUE_INT96,
        [STORED_FLOAT] = VALUE_FLOAT,     [STORED_DOUBLE] = VALUE_FLOAT,
        [STORED_BYTES] = VALUE_BINARY,    [STORED_FIXED_BYTES] = VALUE_BINARY,
    };
    ThriftStruct element = thrift_open((ThriftValue){THRIFT_STRUCT, .bytes = leaf->element});
    *type = (ValueType){.kind = AS_STORED[leaf->stored]};
    if (!read_logical(&element, type) && element.at[ELEMENT_CONVERTED].type)
        read_converted(&element, type);
    type->width = leaf->width;
    type->big_endian = type->kind == VALUE_DECIMAL && leaf->stored >= STORED_BYTES;
    if (type->kind == VALUE_INT96) {
        /* Spark's are microseconds in UTC, of any year. Nothing says what other writers mean. */
        type->zoned = footer_find_note(footer, "org.apache.spark.sql.parquet.row.metadata").bytes;
        type->scale = type->zoned ? 6 : 9;
    }
    return type_suits(type, leaf) ||
           fail(error, ERROR_REFUSED, "the type of column \"%s\" is damaged or unknown",
                leaf->path);
}
