#include "store/input/split/growth.h"

#include <xxhash.h>

enum {
    LINE_BYTES = 4096 /* of a longer line, only so many are compared */
};

bool growth_locate(Growth *growth, const Payload *text, int64_t committed_size,
                   int64_t *first_new_line, GError **error)
{
    const Bookmark *earlier = &growth->earlier;
    bool is_derived = growth->is_packed || text->owned;
    Fingerprint seen = {0};
    int64_t size = earlier->text.size;
    if (size && size < text->size + growth->had_grown &&
        !fingerprint_extend(&seen, text->fd, size, error))
        return false;
    if (!size)
        size = is_derived ? 0 : committed_size;
    else if (!fingerprints_equal(&seen, &earlier->text))
        size = 0;

    growth->has_grown = size || committed_size;
    growth->reached = (Bookmark){0};
    if (is_derived) {
        growth->reached.text = seen;
        if (!fingerprint_extend(&growth->reached.text, text->fd, text->size, error))
            return false;
    }
    if (!size)
        return true;
    bool is_marked = earlier->line && earlier->offset <= size;
    *first_new_line = is_marked ? earlier->line : 1;
    return payload_count_lines(text, is_marked ? earlier->offset : 0, size, first_new_line, error);
}

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

bool growth_note_shape(Growth *growth, const Payload *text, int64_t first_row_end, int64_t lines,
                       GError **error)
{
    Fingerprint start = {0};
    char tail[LINE_BYTES];
    ssize_t size = payload_read(text, MAX(text->size - LINE_BYTES, 0), tail, sizeof tail, error);
    if (size < 0 || !fingerprint_extend(&start, text->fd, MIN(first_row_end, text->size), error))
        return false;
    ssize_t end = size;
    while (end && is_line_end(tail[end - 1]))
        end--;
    ssize_t from = end;
    while (from && !is_line_end(tail[from - 1]))
        from--;
    growth->reached.shape = (TextShape){
        start.digest, XXH3_64bits(tail + from, (size_t)(end - from)), lines, end < size};
    return true;
}

bool growth_note_shape_of_lines(Growth *growth, const Payload *text, GError **error)
{
    char head[LINE_BYTES];
    ssize_t size = payload_read(text, 0, head, sizeof head, error), end = 0;
    while (end < size && !is_line_end(head[end]))
        end++;
    int64_t lines = 0;
    return size >= 0 && payload_count_lines(text, 0, text->size, &lines, error) &&
           growth_note_shape(growth, text, end, lines, error);
}

bool growth_is_shortened(const Growth *growth)
{
    const TextShape *now = &growth->reached.shape, *earlier = &growth->earlier.shape;
    /* With the same last line, rows were taken out of its middle, which only a person does. */
    return !growth->has_grown && now->lines && now->lines < earlier->lines &&
           now->start == earlier->start && now->last_line != earlier->last_line;
}

bool growth_note_footer(Growth *growth, const Payload *text, int64_t size, GError **error)
{
    growth->reached.text = (Fingerprint){0};
    return fingerprint_extend(&growth->reached.text, text->fd, size, error);
}
