#include "store/parquet/thrift_reader.h"

enum {
    DEPTH_MAX = 32,
    LONG_LIST = 15, /* in place of a list's length, which then follows */
};

static unsigned read_byte(Wire *wire)
{
    const uint8_t *byte = wire_take(wire, 1);
    return byte ? *byte : 0;
}

static ThriftValue read_value(Wire *wire, ThriftType type, int depth);

/* @fields may be NULL, to skip them. */
static void read_fields(Wire *wire, ThriftStruct *fields, int depth)
{
    uint64_t id = 0;
    for (unsigned header; (header = read_byte(wire));) {
        id = header >> 4 ? id + (header >> 4) : (uint64_t)wire_get_signed(wire);
        ThriftValue value = read_value(wire, header & 15, depth + 1);
        if (fields && id < THRIFT_IDS)
            fields->at[id] = value;
    }
}

/*
 * A boolean is in its field's header, but takes a byte as an element. So each takes at least one.
 */
static void skip_element(Wire *wire, ThriftType type, int depth)
{
    read_value(wire, type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type, depth + 1);
}

static void skip_map(Wire *wire, int depth)
{
    uint64_t count = wire_get(wire);
    unsigned types = count ? read_byte(wire) : 0;
    for (; count && !wire->failed; count--) {
        skip_element(wire, types >> 4, depth);
        skip_element(wire, types & 15, depth);
    }
}

static ThriftValue read_value(Wire *wire, ThriftType type, int depth)
{
    ThriftValue value = {.type = type};
    const uint8_t *start = wire->at;
    unsigned header;
    switch (depth < DEPTH_MAX ? type : THRIFT_ABSENT) {
    case THRIFT_TRUE:
    case THRIFT_FALSE:
        value.number = type == THRIFT_TRUE;
        return value;
    case THRIFT_BYTE:
        value.number = read_byte(wire);
        return value;
    case THRIFT_I16:
    case THRIFT_I32:
    case THRIFT_I64:
        value.number = wire_get_signed(wire);
        return value;
    case THRIFT_DOUBLE:
    case THRIFT_UUID:
        wire_take(wire, type == THRIFT_UUID ? 16 : sizeof(double));
        return value;
    case THRIFT_MAP:
        skip_map(wire, depth);
        return value;
    case THRIFT_BINARY:
        start = wire_take(wire, wire_get(wire));
        break;
    case THRIFT_LIST:
    case THRIFT_SET:
        header = read_byte(wire);
        value.number =
            header >> 4 == LONG_LIST ? (int64_t)wire_get_at_most(wire, INT32_MAX) : header >> 4;
        start = wire->at;
        for (int64_t i = 0; i < value.number && !wire->failed; i++)
            skip_element(wire, header & 15, depth);
        break;
    case THRIFT_STRUCT:
        read_fields(wire, NULL, depth);
        break;
    default:
        wire_fail(wire);
    }
    if (!wire->failed)
        value.bytes = (Text){(const char *)start, wire->at - start};
    return value;
}

bool thrift_read_struct(Wire *wire, ThriftStruct *fields)
{
    *fields = (ThriftStruct){0};
    read_fields(wire, fields, 0);
    return !wire->failed;
}

ThriftStruct thrift_open(ThriftValue value)
{
    ThriftStruct fields;
    Wire wire = wire_of(value.bytes.bytes, value.type == THRIFT_STRUCT ? value.bytes.length : 0);
    thrift_read_struct(&wire, &fields);
    return fields;
}

int thrift_find_member(const ThriftStruct *choice)
{
    for (int id = 1; id < THRIFT_IDS; id++) {
        if (choice->at[id].type)
            return id;
    }
    return 0;
}
