/* What one reading of a file leaves for the next, so that a file that grows costs what is new. */
#pragma once

#include "store/input/container/fingerprint.h"
#include "store/input/container/payload.h"

/* What tells an older copy of a text, or a cut one, from another text. Zeroed if unknown. */
typedef struct {
    uint64_t start;     /* a hash of all up to the end of its first row */
    uint64_t last_line; /* a hash too */
    int64_t lines;
    bool is_finished; /* its last line has a line end */
} TextShape;

/* Starts zeroed. */
typedef struct {
    /*
     * A row near the end, from which the rest reads as it does from the top. Line 0 if none does.
     */
    int64_t offset, line;
    int date_order; /* what all of the rows settled */
    char decimal_mark;
    bool has_units; /* in some of its cells */
    /*
     * The text up to the end of its rows, where that is not simply the file: it was unpacked or
     * converted, or has a footer. Such a file can grow without beginning with its earlier bytes.
     */
    Fingerprint text;
    TextShape shape;
} Bookmark;

typedef struct {
    bool is_packed; /* the text is not the file's own bytes, even where its payload is lent */
    Bookmark earlier;
    bool had_grown; /* so the very same text again has nothing new */

    /* What reading finds. */
    bool has_grown;
    Bookmark reached;
} Growth;

/*
 * Finds the first line of @text that is new, and sets @first_new_line unless the bookmark cannot
 * tell. @committed_size is the part of the file's own bytes that is known to be as it was, or 0.
 * Returns false only on failure.
 */
bool growth_locate(Growth *growth, const Payload *text, int64_t committed_size,
                   int64_t *first_new_line, GError **error);

/* Notes the shape of @text, which has @lines, and whose first row ends at @first_row_end. */
bool growth_note_shape(Growth *growth, const Payload *text, int64_t first_row_end, int64_t lines,
                       GError **error);

/* The same for a text whose every line is a row, such as JSON Lines. */
bool growth_note_shape_of_lines(Growth *growth, const Payload *text, GError **error);

/* After it was read: whether the text begins like the earlier one, but ends sooner. */
bool growth_is_shortened(const Growth *growth);

/* Notes that only a footer follows the first @size bytes of @text. */
bool growth_note_footer(Growth *growth, const Payload *text, int64_t size, GError **error);
