/* The families of memos whose names go on with a number, and that prunes and splits must follow. */
#pragma once

#include <glib.h>
#include <inttypes.h>

/* By version, and more. They hold values of that version and of later ones. */
#define SAVE_MEMOS "save/"
/* By version: what it includes of other datasets. */
#define MERGED_MEMOS "merged/"
/* By log entry, which has only the extent of what was sent again. They tell any gaps in it. */
#define RESENT_MEMOS "resent/"

/* In SQL: whether a memo is of the family, and its number. */
#define MEMO_IS(family) "name GLOB '" family "*'"
#define MEMO_NUMBER(family) "CAST(substr(name, length('" family "') + 1) AS INT)"

static inline char *memo_name_of(const char *family, int64_t number)
{
    return g_strdup_printf("%s%" PRId64, family, number);
}
