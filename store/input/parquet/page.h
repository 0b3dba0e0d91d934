/* One page of a column chunk: its header, its bytes unpacked, and its levels. */
#pragma once

#include "store/input/parquet/runs.h"
#include "store/parquet/footer.h"

typedef struct {
    int type;
    int64_t offset; /* of its bytes, after the header */
    size_t stored_bytes, raw_bytes;
    bool has_crc, is_compressed;
    uint32_t crc;
    size_t values; /* nulls too */
    Encoding encoding;
    bool has_old_levels;                       /* they are packed bits without runs */
    size_t repetition_bytes, definition_bytes; /* in the second version: first, and uncompressed */
} PageHeader;

/* A value is there if its definition level is the leaf's greatest. */
typedef struct {
    Hybrid repetitions, definitions; /* each only if that level can be above 0 */
    Wire values;
} PageParts;

/* Returns false, for `return page_refuse_damaged(error)`. */
static inline bool page_refuse_damaged(GError **error)
{
    return fail(error, ERROR_REFUSED, "a page is damaged");
}

/* The page that starts at @offset, and must stop by @end. */
bool page_read_header(int fd, int64_t offset, int64_t end, PageHeader *header, GError **error);

/* Returns its `raw_bytes`, and PACKED_SLACK zeros. Verifies any checksum. */
char *page_unpack(int fd, const PageHeader *header, Codec codec, GError **error);

/* For a data page, whose unpacked @bytes must stay. */
bool page_split(const PageHeader *header, const Leaf *leaf, const char *bytes, PageParts *parts,
                GError **error);
