/* Spools rows as CSV with no header, quoting what would otherwise be split or trimmed. */
#include "store/input/reader/records.h"

#include <fcntl.h>

#include "store/base/text.h"
#include "store/input/split/faults.h"

enum {
    FLUSH_BYTES = 256 << 10
};

struct Records {
    char *name;
    Payload payload;
    GString *pending;
    GPtrArray *names;
    GArray *hints;
    size_t fields, row_bytes; /* of the row being added */
    int64_t rows;
};

Records *records_new(const char *name, const char *scratch_directory, GError **error)
{
    Payload payload;
    if (!payload_open_scratch(&payload, scratch_directory, error))
        return NULL;
    Records *records = g_new(Records, 1);
    *records = (Records){.name = g_strdup(name),
                         .payload = payload,
                         .pending = g_string_new(NULL),
                         .names = g_ptr_array_new_null_terminated(0, g_free, true),
                         .hints = g_array_new(false, true, sizeof(FieldHint))};
    return records;
}

void records_free(Records *records)
{
    g_free(records->name);
    payload_clear(&records->payload);
    g_string_free(records->pending, true);
    g_ptr_array_unref(records->names);
    g_array_unref(records->hints);
    g_free(records);
}

static FieldHint *hint_at(Records *records, size_t field)
{
    if (field >= records->hints->len)
        g_array_set_size(records->hints, field + 1);
    return &g_array_index(records->hints, FieldHint, field);
}

void records_add_column(Records *records, const char *name, ColumnHint hint)
{
    *hint_at(records, records->names->len) =
        (FieldHint){.hint = hint, .native = hint_is_numeric(hint)};
    g_ptr_array_add(records->names, g_utf8_make_valid(name, -1));
}

void records_add_field(Records *records, const char *text, size_t length)
{
    records->row_bytes += length + 1;
    if (records->row_bytes > LIMIT_ROW_BYTES)
        return;
    if (records->fields++)
        g_string_append_c(records->pending, ',');
    if (!length)
        return;
    /* A leading 0xEF may be a byte order mark, which is dropped from the start of a file. */
    if (text_needs_quotes(text, length) || text[0] == '\xEF')
        quoted_append(records->pending, '"', '"', text, length);
    else
        g_string_append_len(records->pending, text, (gssize)length);
}

void records_add_number(Records *records, const char *text, size_t length)
{
    if (memchr(text, '.', length))
        hint_at(records, records->fields)->native = true;
    records_add_field(records, text, length);
}

void records_note_fraction(Records *records)
{
    hint_at(records, records->fields)->fraction = true;
}

static bool records_flush(Records *records, GError **error)
{
    GString *pending = records->pending;
    bool written = payload_append(&records->payload, pending->str, pending->len, error);
    g_string_truncate(pending, 0);
    return written;
}

bool records_end_row(Records *records, GError **error)
{
    records->rows++;
    if (records->row_bytes > LIMIT_ROW_BYTES)
        return refuse(error, records->name, records->rows,
                      "the row is longer than the limit of %d MiB", LIMIT_ROW_BYTES >> 20);
    g_string_append_c(records->pending, '\n');
    records->fields = records->row_bytes = 0;
    return records->pending->len < FLUSH_BYTES || records_flush(records, error);
}

bool records_skip_to(Records *records, int64_t line, GError **error)
{
    while (records->rows + 1 < line) {
        if (!records_end_row(records, error))
            return false;
    }
    return true;
}

bool records_to_text(Records *records, DelimitedText *table, GError **error)
{
    if (!records_flush(records, error))
        return false;
    int fd = fcntl(records->payload.fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return fail_errno(error, "cannot reopen the rows of %s", records->name);
    *table = (DelimitedText){
        .name = g_strdup(records->name),
        .payload = {.fd = fd, .owned = true, .size = records->payload.size},
        .dialect = {.separator = ',', .quoting = true, .generated = true},
        .names = records->names->len ? g_strdupv((GStrv)records->names->pdata) : NULL,
        .hints = g_array_copy(records->hints),
    };
    return true;
}
