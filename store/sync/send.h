/* Sends what a remote lacks of one dataset: first the chunks, then the record that names them. */
#pragma once

#include "store/sync/link.h"
#include "store/sync/sync.h"

/*
 * The link must be at the journal's end. Fails as ERROR_EXISTS if another store has sent first.
 * With @dry_run, it only fills in @sent.
 */
bool link_send(Link *link, bool dry_run, Moved *sent, GError **error);
