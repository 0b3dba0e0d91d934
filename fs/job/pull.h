/* One pull: where its rows come from, what is taken and how it is committed. */
#pragma once

#include "fs/job/import.h"
#include "fs/job/imported_file.h"
#include "fs/job/sources.h"
#include "store/input/reader/row_spool.h"

/* As on the command line. What is not given is NULL. */
typedef struct {
    char *from, *table, *columns, *where, *query, *newer, *mode, *interval;
    GStrv overrides;
    gboolean force;      /* holds for this pull alone */
    bool keeps_interval; /* of the last pull, if `mode` is that pull's too */
} PullRequest;

typedef struct {
    char *dataset;
    json_t *terms; /* the request, completed from the last one; this is what is remembered */
    Endpoint *endpoint;
    char *source; /* for the log */
    GStrv columns, overrides;
    Mode mode;
    bool force;
    bool mode_is_given;
    ImportedFile imported; /* if that stands in for the last pull */
    PullMark mark;
    int64_t limit; /* the rows to ask a server for; 0 for all */
    /* One of these two, once it has been opened. */
    RowSpool *spool;
    InputFile file;
} Pull;

/* Completes @request from the dataset's last pull, and contacts nothing. @store may be NULL. */
Pull *pull_new(Store *store, const char *dataset, const PullRequest *request, GError **error);
void pull_free(Pull *pull);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pull, pull_free)

/* Commits the rows, and remembers the pull. */
Outcome *pull_commit(Pull *pull, Store *store, const char *message, GError **error);

/*
 * Repeats the remembered pull, and leaves that as it is. An update by a whole table or file becomes
 * a replacement, so that rows which have left the source go too, unless the request named its mode.
 * Here and in pull_commit(), an imported file replaces unasked only while it has given all rows.
 */
Outcome *pull_reload(Pull *pull, Store *store, const char *message, GError **error);

/* Rows of a server that the dataset would not take are given as they came. @store may be NULL. */
Preview *pull_preview(Pull *pull, Store *store, int64_t rows, GError **error);
