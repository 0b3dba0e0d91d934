/*
 * A workbook that stays open still names the version that it was made from, so its next save must
 * be held against its last one. That is kept as a memo for each copy (see imprint.h).
 *
 * A copy can be copied in turn, and a save that is taken for the successor of another person's
 * would undo their edits. So it must come from the same user, under the same name, by the same
 * author, no earlier, and with a higher revision if it counts them. Once two lines of saves have
 * shown, each is held against the version alone, which can cause a conflict but undoes nothing.
 */
#pragma once

#include "store/edit/edits.h"
#include "store/edit/imprint.h"
#include "store/input/xlsx/properties.h"

/* Who saved a workbook, and when. */
typedef struct {
    int64_t saver; /* a hash */
    int64_t at_seconds, revision;
} Signature;

Signature signature_of(const Properties *properties, const char *user, const char *file_name);

typedef struct {
    Edits edits;   /* that the save brings now */
    char *memo;    /* NULL, or what is to be remembered of it */
    bool is_rival; /* it is held against the version, although its copy was saved before */
} Succession;

void succession_clear(Succession *succession);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Succession, succession_clear)

/* The name of the memo. NULL if the workbook is no copy. */
char *last_save_name(const Imprint *imprint);

/* For a save with @edits against its version. @last is the memo, or NULL. */
bool last_save_follow(const char *last, const Edits *edits, Signature signature,
                      Succession *succession, GError **error);

/* Within the transaction of a save: forgets the copies that were saved longest ago. */
bool last_saves_trim(Store *store, int64_t dataset, GError **error);
