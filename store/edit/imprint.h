/*
 * The line by which a workbook says which rows it was made from. It stands in the document's
 * comments, which even programs that drop custom properties keep through a save:
 *
 *   seriesfs: dataset UUID version 3 hash 0123456789abcdef path /range/2024-03 copy
 * 0123456789abcdef
 *
 * Only a workbook from edit/ has a `copy`, and another one each time that it is opened.
 */
#pragma once

#include "store/db/identity.h"

enum {
    IMPRINT_HEX_DIGITS = 16
};

typedef struct {
    Uuid uuid;
    int64_t version;
    char hash[IMPRINT_HEX_DIGITS + 1]; /* a restored backup may give the number to other rows */
    char *selectors;                   /* as a path below the version, or "" */
    char copy[IMPRINT_HEX_DIGITS + 1]; /* or "" */
} Imprint;

/* Has no copy. */
bool imprint_of_version(Store *store, int64_t dataset, int64_t number, const char *selectors,
                        Imprint *imprint, GError **error);
void imprint_clear(Imprint *imprint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Imprint, imprint_clear)

void imprint_name_copy(Imprint *imprint);

/* In ASCII, and with nothing that XML would escape. */
char *imprint_print(const Imprint *imprint);

/* The part of a workbook that holds its properties, with this as the comments. */
char *imprint_print_properties(const Imprint *imprint);

/* Finds it among whatever else a user has written into @comments, which may be NULL. */
bool imprint_parse(const char *comments, Imprint *imprint);
