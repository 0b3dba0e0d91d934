/* The one error domain. Only the edge of the program turns a code into an errno or exit status. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    ERROR_REFUSED,   /* the input is wrong, or does not fit the dataset */
    ERROR_CLASH,     /* an insert would replace a stored value */
    ERROR_CONFLICT,  /* two sides changed the same thing in different ways */
    ERROR_STALE,     /* the newest version is not the one that the change was made for */
    ERROR_ACCIDENT,  /* the change is legal, but probably a mistake, and was not confirmed */
    ERROR_NO_ROWS,   /* the input is empty, or only a header */
    ERROR_USAGE,     /* the command line is wrong */
    ERROR_NOT_FOUND, /* no such dataset, version, tag, column or path */
    ERROR_EXISTS,
    ERROR_NOT_EMPTY,
    ERROR_DENIED,
    ERROR_BUSY,
    ERROR_DAMAGED,   /* stored bytes fail their checks */
    ERROR_FULL,      /* no room on the disk */
    ERROR_SYSTEM,    /* any other failure of the system, a library or a server */
    ERROR_CANCELLED, /* see cancel.h */
    ERROR_REREAD,    /* not a failure: see source_next() */
} ErrorCode;

void error_set(GError **error, ErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Takes the code from errno, and appends its description to the message. */
void error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds to the end of the message, as g_prefix_error() does to its start. */
void error_append(GError *error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* For `return fail(...)`. Macros, so that static analysis sees the false. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)

/* Hands @cause on to @error. True if there was none. */
static inline bool error_pass(GError **error, GError **cause)
{
    if (!*cause)
        return true;
    g_propagate_error(error, g_steal_pointer(cause));
    return false;
}

bool error_is(const GError *error, ErrorCode code);

/* ERROR_SYSTEM for another library's error. */
ErrorCode error_code(const GError *error);

/* The message's problems as an array of objects, for programs. Lent; NULL if there are none. */
json_t *error_problems(const GError *error);
void error_attach_problems(GError *error, json_t *problems);
