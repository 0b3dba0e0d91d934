#include "store/input/split/growth.h"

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

bool growth_note_footer(Growth *growth, const Payload *text, int64_t size, GError **error)
{
    growth->reached.text = (Fingerprint){0};
    return fingerprint_extend(&growth->reached.text, text->fd, size, error);
}
