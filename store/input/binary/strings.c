/* Text, bytes and UUIDs. */
#include "store/base/text.h"
#include "store/input/binary/arrays.h"

static void hex_append(GString *out, const char *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_string_append_c(out, "0123456789abcdef"[(uint8_t)bytes[i] >> 4]);
        g_string_append_c(out, "0123456789abcdef"[bytes[i] & 15]);
    }
}

static const char *spell_uuid(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    static const size_t STARTS[] = {0, 4, 6, 8, 10, 16};
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(STARTS); i++) {
        g_string_append(buffer, i ? "-" : "");
        hex_append(buffer, values_at(values, index) + STARTS[i], STARTS[i + 1] - STARTS[i]);
    }
    *cell = cell_of_text(buffer->str, buffer->len);
    return NULL;
}

/* Older writers store text as bytes. What looks like hex is not plain, so no two spell alike. */
static bool is_plain_text(Text bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        if (g_ascii_iscntrl(bytes.bytes[i]) && !g_ascii_isspace(bytes.bytes[i]))
            return false;
    }
    return (bytes.length < 2 || memcmp(bytes.bytes, "\\x", 2) != 0) &&
           g_utf8_validate_len(bytes.bytes, bytes.length, NULL);
}

static const char *spell_binary(const Values *values, size_t index, GString *buffer, Cell *cell)
{
    Text bytes;
    if (!values_bytes(values, index, &bytes))
        return "is damaged";
    bytes.length = MIN(bytes.length, LIMIT_CELL_BYTES + 1);
    if (bytes.length <= LIMIT_CELL_BYTES && !is_plain_text(bytes)) {
        hex_append(g_string_append(buffer, "\\x"), bytes.bytes, bytes.length);
        bytes = (Text){buffer->str, buffer->len};
    }
    *cell = cell_of_text(bytes.bytes, bytes.length);
    return NULL;
}

/* Text that is not all ASCII mostly is in part, and GLib looks at every byte. */
static bool is_utf8(const char *text, size_t length)
{
    const uint64_t ones = 0x0101010101010101, high = 0x80 * ones;
    for (uint64_t word; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        if ((word | (word - ones)) & high)
            break;
    }
    return g_utf8_validate_len(text, length, NULL);
}

static bool texts_check(const Vector *vector, size_t at, size_t count, ValueFault *fault)
{
    for (size_t i = 0; i < count; i++) {
        Cell cell = vector_get(vector, at + i);
        if (cell.form == FORM_TEXT && !is_utf8(cell.text, cell.length))
            return value_refuse(fault, i,
                                memchr(cell.text, 0, cell.length) ? "has a zero byte"
                                                                  : "is not valid UTF-8");
    }
    return true;
}

/* Neighbouring texts, which wait to be copied to a vector in one piece. */
static void span_flush(Text *span, Vector *vector)
{
    if (span->length)
        vector_add_text(vector, span->bytes, span->length);
}

static bool texts_read(const Values *values, Vector *vector, size_t at, ValueFault *fault)
{
    size_t start = vector->text_bytes;
    Text span = {"", 0};
    for (size_t i = 0; i < values->count; i++) {
        Text text = {"", 0};
        if (values_has(values, i) && !values_bytes(values, i, &text))
            return value_refuse(fault, i, "is damaged");
        if (text.length && (text.bytes != span.bytes + span.length ||
                            span.length + text.length > LIMIT_CELL_BYTES)) {
            span_flush(&span, vector);
            span = (Text){text.bytes, 0};
            const char *reason = text_room_fault(vector, text.length);
            if (reason)
                return value_refuse(fault, i, reason);
        }
        size_t offset = vector->text_bytes + span.length;
        vector->values[at + i] = text.length ? (int64_t)(offset << 32 | text.length) : 0;
        vector->forms[at + i] = text.length ? FORM_TEXT : FORM_EMPTY;
        span.length += text.length;
    }
    span_flush(&span, vector);
    return start == vector->text_bytes ||
           text_is_ascii(vector->text + start, vector->text_bytes - start) ||
           texts_check(vector, at, values->count, fault);
}

bool strings_read(const Values *values, Vector *vector, size_t at, ValueFault *fault)
{
    if (values->type.kind == VALUE_TEXT)
        return texts_read(values, vector, at, fault);
    return values_spell(values, values->type.kind == VALUE_UUID ? spell_uuid : spell_binary, vector,
                        at, fault);
}
