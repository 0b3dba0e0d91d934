/* The constants of Arrow's files and streams, from its Message.fbs, Schema.fbs and File.fbs. */
#pragma once

#include <stdint.h>

#define IPC_MAGIC "ARROW1"
#define IPC_MARKER UINT32_MAX /* before the length of each message, since Arrow 0.15 */

enum {
    IPC_MAGIC_BYTES = 6,
    IPC_ALIGNMENT = 8,
    IPC_VERSION_4 = 3,
    IPC_VERSION_5 = 4,
};

/* Each table's fields, in order. */
/* clang-format off */
enum { IPC_FOOTER_VERSION, IPC_FOOTER_SCHEMA, IPC_FOOTER_DICTIONARIES, IPC_FOOTER_BATCHES };
enum { IPC_MESSAGE_VERSION, IPC_MESSAGE_KIND, IPC_MESSAGE_HEADER, IPC_MESSAGE_BODY_BYTES,
       IPC_MESSAGE_NOTES };
enum { IPC_SCHEMA_IS_BIG_ENDIAN, IPC_SCHEMA_FIELDS, IPC_SCHEMA_NOTES };
enum { IPC_FIELD_NAME, IPC_FIELD_IS_NULLABLE, IPC_FIELD_TYPE_ID, IPC_FIELD_TYPE,
       IPC_FIELD_ENCODING, IPC_FIELD_CHILDREN, IPC_FIELD_NOTES };
enum { IPC_NOTE_KEY, IPC_NOTE_VALUE };
enum { IPC_ENCODING_ID, IPC_ENCODING_INDEX };
enum { IPC_BATCH_ROWS, IPC_BATCH_NODES, IPC_BATCH_BUFFERS, IPC_BATCH_COMPRESSION,
       IPC_BATCH_VIEW_BUFFERS };
enum { IPC_COMPRESSION_CODEC, IPC_COMPRESSION_METHOD };
enum { IPC_DICTIONARY_ID, IPC_DICTIONARY_BATCH, IPC_DICTIONARY_IS_DELTA };
enum { IPC_INT_BITS, IPC_INT_IS_SIGNED };
enum { IPC_DECIMAL_PRECISION, IPC_DECIMAL_SCALE, IPC_DECIMAL_BITS };
enum { IPC_TIME_UNIT, IPC_TIME_ZONE };
enum { IPC_WIDTH }; /* of a float, as 0 for 16 bits to 2 for 64; or of a binary, in bytes */

/* The values of some of those. */
enum { IPC_KIND_SCHEMA = 1, IPC_KIND_DICTIONARY, IPC_KIND_BATCH };
enum { IPC_CODEC_LZ4, IPC_CODEC_ZSTD };
enum { IPC_SECONDS, IPC_MILLIS, IPC_MICROS, IPC_NANOS };
enum { IPC_NULL = 1, IPC_INT, IPC_FLOAT, IPC_BINARY, IPC_TEXT, IPC_BOOLEAN, IPC_DECIMAL, IPC_DATE,
       IPC_CLOCK, IPC_TIMESTAMP, IPC_INTERVAL, IPC_LIST, IPC_STRUCT, IPC_UNION, IPC_FIXED_BINARY,
       IPC_FIXED_LIST, IPC_MAP, IPC_DURATION, IPC_LARGE_BINARY, IPC_LARGE_TEXT, IPC_LARGE_LIST,
       IPC_RUNS, IPC_BINARY_VIEW, IPC_TEXT_VIEW, IPC_LIST_VIEW, IPC_LARGE_LIST_VIEW };
/* clang-format on */

/* Its structs, as they lie in a file. */
typedef struct {
    int64_t rows, nulls;
} IpcNode;

typedef struct {
    int64_t offset, size; /* within the message's body */
} IpcBuffer;

typedef struct {
    int64_t offset;
    int32_t head_bytes, padding;
    int64_t body_bytes;
} IpcBlock;
