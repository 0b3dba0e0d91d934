/*
 * Receipts travel with the versions that their files made, so that a feed can go on in any store.
 * They are among a record's fields, but there may be too many for a link to keep. So each receipt
 * ends in a mark for every remote that has it, until it is written anew.
 */
#pragma once

#include "store/sync/link.h"

bool field_is_receipt(const char *name);

/* Adds to @fields those that the remote lacks, and to @memos what receipts_mark_sent() needs. */
bool receipts_add_unsent(const Link *link, json_t *fields, GHashTable *memos, GError **error);

/* These two work within the caller's transaction. @fields is not trusted. */
bool receipts_mark_sent(const Link *link, GHashTable *memos, GError **error);
bool receipts_adopt(const Link *link, json_t *fields, GError **error);
