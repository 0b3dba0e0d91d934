/*
 * A workbook that stays open still names the version that it was made from, so its next save must
 * be held against its last one. That is kept as a memo for each copy (see imprint.h).
 *
 * A copy can be copied in turn, and a save that is taken for the successor of another one would
 * undo that one's edits. So each saver (a user, a file name and an author) has a last save of its
 * own. Even that is only known to be followed if one window made both. Any other save that takes
 * something back is in doubt, and has to be confirmed.
 */
#pragma once

#include "store/edit/edits.h"
#include "store/edit/imprint.h"
#include "store/input/xlsx/properties.h"

/* Who saved a workbook, and when. */
typedef struct {
    int64_t saver;    /* a hash */
    int64_t window;   /* stands for the running program that saved it in place, or is 0 */
    int64_t revision; /* 0 unless its saves are counted */
    bool is_as_made;  /* no spreadsheet has saved it */
} Signature;

Signature signature_of(const Properties *properties, const char *user, const char *file_name,
                       int64_t window);

typedef struct {
    Edits edits;   /* that the save brings now */
    char *memo;    /* NULL, or what is to be remembered of it */
    bool is_rival; /* it is held against the version, although its copy was saved before */
    char *doubt;   /* NULL, or what it takes back of a save that it may not follow */
} Succession;

void succession_clear(Succession *succession);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Succession, succession_clear)

/* The name of the memo. NULL if the workbook is no copy. */
char *last_save_name(const Imprint *imprint);

/* For a save with @edits against its version. @last is the memo, or NULL. */
bool last_save_follow(const char *last, const Edits *edits, Signature signature,
                      Succession *succession, GError **error);

/* A copy of this @version or an earlier one may have been saved although it has no memo. */
bool last_saves_horizon(Store *store, int64_t dataset, int64_t *version, GError **error);

/* Within the transaction of a copy's first save: forgets the copies that were saved longest ago. */
bool last_saves_trim(Store *store, int64_t dataset, GError **error);
