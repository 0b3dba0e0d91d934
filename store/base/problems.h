/* Collects what is wrong with an input, so that one refusal can list it all. Not thread-safe. */
#pragma once

#include "store/base/error.h"

enum {
    PROBLEMS_LISTED = 100
};

/* Starts zeroed. */
typedef struct {
    json_t *listed; /* objects with "message" and, where known, "line", "column" and "settings" */
    int64_t count;  /* including those past PROBLEMS_LISTED */
} Problems;

void problems_clear(Problems *problems);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Problems, problems_clear)

/*
 * @line may be 0 and @column NULL. Lends the problem's object, for more fields, or returns NULL
 * once the list is full. advice.h says how a message names a setting.
 */
json_t *problems_add(Problems *problems, int64_t line, const char *column, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Moves the problems of @from, a later part of the input, adding @line_shift to their lines. */
void problems_move(Problems *problems, Problems *from, int64_t line_shift);

/* True if there is none. Otherwise fails with a `name:line: column "x": cause` line for each. */
bool problems_check(const Problems *problems, ErrorCode code, const char *name, GError **error);

/* A user's bytes made fit for a message: valid UTF-8, on one line, and cut if long. */
char *text_excerpt(const char *text, size_t length);
