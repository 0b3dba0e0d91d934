/*
 * A journal is a folder of a remote with records numbered from 1, without gaps. Each holds the hash
 * of the one before, and none ever changes. Whoever creates the next number has won any race.
 */
#pragma once

#include "store/db/sha256.h"
#include "store/remote/remote.h"

/* The last record that was read or written. Zeroed before the first. */
typedef struct {
    int64_t number;
    Sha256 hash;
} Position;

typedef struct {
    Remote *remote;
    char folder[64];
    Position position;
    bool is_at_end; /* the last read found no more */
} Journal;

Journal journal_of_dataset(Remote *remote, const char *uuid);

/* The hash that record @number claims to have, or zeros if there is no such record. */
bool journal_peek(const Journal *journal, int64_t number, Sha256 *hash, GError **error);

/* Fails unless the remote still has the record at the position. Sets `is_at_end`. */
bool journal_poll(Journal *journal, GError **error);

/* The bodies of the next records, as GBytes: as many as fit into a few megabytes, or none. */
GPtrArray *journal_read(Journal *journal, GError **error);

/* At the end: fails if later records exist, since one has then been lost. */
bool journal_check_end(const Journal *journal, GError **error);

/* Fails as ERROR_EXISTS if another has written the next record. */
bool journal_append(Journal *journal, const GByteArray *body, GError **error);

void position_to_json(Position position, json_t *object);
Position position_from_json(const json_t *object);
