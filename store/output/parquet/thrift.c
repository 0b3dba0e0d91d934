/* Writes Thrift's compact protocol. */
#include "store/output/parquet/thrift.h"

#include "store/output/parquet/packing.h"

enum {
    NIBBLE_MAX = 15
};

static void put_header(Thrift *thrift, int id, ThriftType type)
{
    if (id == THRIFT_ELEMENT)
        return;
    int step = id - thrift->last_ids[thrift->depth];
    g_assert(step > 0 && step <= NIBBLE_MAX);
    thrift->last_ids[thrift->depth] = id;
    g_string_append_c(thrift->out, (char)(step << 4 | type));
}

void thrift_bool(Thrift *thrift, int id, bool value)
{
    put_header(thrift, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_i32(Thrift *thrift, int id, int32_t value)
{
    put_header(thrift, id, THRIFT_I32);
    pack_zigzag(thrift->out, value);
}

void thrift_i64(Thrift *thrift, int id, int64_t value)
{
    put_header(thrift, id, THRIFT_I64);
    pack_zigzag(thrift->out, value);
}

void thrift_binary(Thrift *thrift, int id, const void *bytes, size_t size)
{
    put_header(thrift, id, THRIFT_BINARY);
    pack_varint(thrift->out, size);
    g_string_append_len(thrift->out, bytes, (gssize)size);
}

void thrift_text(Thrift *thrift, int id, const char *text)
{
    thrift_binary(thrift, id, text, strlen(text));
}

void thrift_list(Thrift *thrift, int id, ThriftType type, size_t count)
{
    put_header(thrift, id, THRIFT_LIST);
    g_string_append_c(thrift->out, (char)(MIN(count, (size_t)NIBBLE_MAX) << 4 | type));
    if (count >= NIBBLE_MAX)
        pack_varint(thrift->out, count);
}

void thrift_begin(Thrift *thrift, int id)
{
    put_header(thrift, id, THRIFT_STRUCT);
    g_assert(thrift->depth + 1 < THRIFT_DEPTH);
    thrift->last_ids[++thrift->depth] = 0;
}

void thrift_end(Thrift *thrift)
{
    g_string_append_c(thrift->out, 0);
    thrift->depth--;
}

void thrift_choice(Thrift *thrift, int id, int choice)
{
    thrift_begin(thrift, id);
    thrift_begin(thrift, choice);
    thrift_end(thrift);
    thrift_end(thrift);
}
