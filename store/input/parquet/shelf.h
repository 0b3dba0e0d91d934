/*
 * Holds the page and the dictionary that each column is in the middle of. For a thousand columns
 * that can be gigabytes, so what the memory has no room for is mapped from a scratch file.
 * Thread-safe.
 */
#pragma once

#include "store/base/error.h"

typedef struct Shelf Shelf;

/* Starts zeroed. */
typedef struct {
    char *bytes; /* read-only */
    size_t size;
    enum {
        HELD_IN_ALLOWANCE,
        HELD_IN_BUDGET,
        HELD_IN_FILE
    } place;
    int64_t offset;
} Held;

Shelf *shelf_new(const char *scratch_directory);
void shelf_free(Shelf *shelf);

/* Keeps memory free from now on for unpacking a page in @bytes. One thread calls it at a time. */
void shelf_leave_room(Shelf *shelf, size_t bytes);

/* Takes @bytes, which are from g_malloc(), also if it fails. @held is empty. */
bool shelf_put(Shelf *shelf, char *bytes, size_t size, Held *held, GError **error);

/* Empties @held, unless it is so already. */
void shelf_drop(Shelf *shelf, Held *held);

/* Gives back the memory that reading a mapped one has taken. It stays readable. */
void held_rest(const Held *held);
