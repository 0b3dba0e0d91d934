/* Creating and renaming dropped files. Its name and folder say what a file means. */
#include <fcntl.h>

#include "fs/drop/record.h"
#include "fs/drop/state.h"
#include "fs/tree/edit_folder.h"
#include "store/base/blocking.h"

/* A writer only gets an errno, so the reason is left where it would look for it. */
static bool refuse(Drops *drops, DropPlace place, uid_t user, GError *refusal, GError **error)
{
    about_to_block();
    SpoolLabel label = {.dataset = place.folder->dataset, .user = user, .name = place.name};
    record_refusal(drops->store, place.folder, &label, NULL, refusal);
    g_propagate_error(error, refusal);
    return false;
}

/* Why @place, which is under replace/ and was not found, is no drop folder. */
static void explain_replace(DropPlace place, GError **error)
{
    g_autoptr(GError) cause = NULL;
    interval_check_syntax(place.name, &cause);
    error_set(error, ERROR_DENIED,
              "a file goes into replace/all/ or replace/FROM..TO/, and %s is neither: %s",
              place.name, cause ? cause->message : "it is a file");
}

bool drops_refuse_folder(Drops *drops, DropPlace place, uid_t user, GError **error)
{
    GError *refusal = NULL;
    if (place.folder->kind == NODE_REPLACE)
        explain_replace(place, &refusal);
    else
        error_set(&refusal, ERROR_DENIED, "%s is a folder: save the files that are in it",
                  place.name);
    return refuse(drops, place, user, refusal, error);
}

static bool is_settings(DropPlace place)
{
    return place.folder->kind == NODE_DATASET && g_str_equal(place.name, SETTINGS_NAME);
}

/* Such a file is never listed: its name goes on leading to what the tree has there. */
static bool is_private(DropPlace place)
{
    return is_settings(place) || place_kind(place) == DROP_WORKBOOK;
}

/* A dataset's own folder takes scratch, because editors keep theirs beside dataset.ini. */
static bool check_place(Drops *drops, DropPlace place, uid_t user, GError **error)
{
    NodeKind kind = place.folder->kind;
    if (kind == NODE_DROP_FOLDER || kind == NODE_EDIT || is_settings(place))
        return true;
    if (kind == NODE_REPLACE)
        return drops_refuse_folder(drops, place, user, error);
    if (kind == NODE_DATASET && input_kind(place.name) == INPUT_SCRATCH &&
        !tree_is_dataset_entry(place.name))
        return true;
    return fail(error, ERROR_DENIED, "%s belongs in a dataset's updates/ folder", place.name);
}

static bool check_type(const char *name, GError **error)
{
    if (input_kind(name) != INPUT_UNSUPPORTED)
        return true;
    return fail(error, ERROR_REFUSED,
                "%s: files of this type are not read; save it as .csv or .xlsx", name);
}

/* So that "Save as" tells at once that another name would not be read. */
static bool check_new_name(DropPlace place, GError **error)
{
    if (place.folder->kind != NODE_EDIT)
        return check_type(place.name, error);
    return is_private(place) || input_kind(place.name) == INPUT_SCRATCH ||
           fail(error, ERROR_DENIED,
                "%s: only " WORKBOOK_NAME " is read in edit/; other files go into updates/",
                place.name);
}

DropHandle *drops_create(Drops *drops, DropPlace place, int flags, uid_t user, GError **error)
{
    barrier_wait(&drops->barrier, place.folder->dataset);
    GError *refusal = NULL;
    if (!check_place(drops, place, user, error))
        return NULL;
    if (!check_new_name(place, &refusal)) {
        refuse(drops, place, user, refusal, error);
        return NULL;
    }
    g_autoptr(Drop) drop = drop_new(drops, place, user);
    flags = (flags & O_APPEND) | O_RDWR | O_TRUNC;
    DropHandle *handle =
        drop_start_empty(drop, error) ? drop_open_locked(drop, flags, user, error) : NULL;
    if (handle && !is_private(place))
        drop_list(drop);
    drop_unlock(drop);
    return handle;
}

static bool start_from_node(Drop *drop, const Node *file, GError **error)
{
    g_autoptr(Content) content = tree_open(drop->drops->tree, file, error);
    return content && drop_start_as_copy(drop, content, error);
}

DropHandle *drops_edit_copy(Drops *drops, const Node *file, int flags, uid_t user, GError **error)
{
    const char *name = file->kind == NODE_SETTINGS ? SETTINGS_NAME : WORKBOOK_NAME;
    g_autoptr(Drop) drop = drop_new(drops, (DropPlace){file, name}, user);
    DropHandle *handle =
        start_from_node(drop, file, error) ? drop_open_locked(drop, flags, user, error) : NULL;
    drop_unlock(drop);
    return handle;
}

/* An interrupted `rsync --partial` renames what it has into place, with an mtime of 0. */
static bool check_complete(Drop *drop, GError **error)
{
    struct timespec mtime;
    if (!drop_given_mtime(drop, &mtime) || mtime.tv_sec != 0 || drop_kind(drop) == DROP_SCRATCH)
        return true;
    return fail(error, ERROR_REFUSED,
                "%s may be incomplete: it was renamed with an mtime of 0, as by an rsync that was "
                "interrupted",
                drop->name);
}

/* Takes a file that was just moved. One that is still being written waits for its release. */
static bool arrive(Drop *drop, GError **error)
{
    GError *failure = NULL;
    if (drop->state == DROP_PENDING && check_type(drop->name, &failure))
        check_complete(drop, &failure);
    drop_fail(drop, failure);
    bool accepted = drop->writer || drop_finish(drop, NULL, error);
    if (drop->state != DROP_REJECTED && drop_kind(drop) != DROP_SETTINGS &&
        drop_kind(drop) != DROP_WORKBOOK)
        drop_list(drop);
    return accepted;
}

static bool rename_drop(Drop *drop, DropPlace to, uid_t user, GError **error)
{
    pthread_mutex_lock(&drop->lock);
    bool done = drop_move(drop, to, user, error) && arrive(drop, error);
    drop_unlock(drop);
    return done;
}

/* dataset.ini and a workbook are only copied: editors move them aside to keep a backup. */
static bool rename_node(Drops *drops, const Node *file, DropPlace to, uid_t user, GError **error)
{
    bool is_rejected = file->kind == NODE_REJECTED_FILE;
    bool is_backup = (file->kind == NODE_SETTINGS && to.folder->kind == NODE_DATASET) ||
                     (file->kind == NODE_WORKBOOK && to.folder->kind == NODE_EDIT);
    if (!is_rejected && !is_backup)
        return fail(error, ERROR_DENIED, "that cannot be moved");
    g_autoptr(Drop) drop = drop_new(drops, to, user);
    bool done = is_rejected ? drop_start_from_rejected(drop, file, error)
                            : start_from_node(drop, file, error) &&
                                  (!is_settings(to) || drop_begin_change(drop, 0, error));
    done = done && arrive(drop, error);
    drop_unlock(drop);
    return done;
}

bool drops_await_name(Drops *drops, const Node *folder)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    drops_list(drops, folder, entries);
    bool awaits = false;
    for (size_t i = 0; i < entries->len; i++) {
        g_autofree char *name = g_array_index(entries, Entry, i).name;
        g_autoptr(Drop) drop = drops_find(drops, (DropPlace){folder, name});
        if (!drop || name_is_litter(name))
            continue;
        blocking_lock(&drop->lock);
        awaits |= drop_is_unfinished(drop);
        drop_unlock(drop);
    }
    return awaits;
}

static bool check_not_written(Drops *drops, DropPlace place, GError **error)
{
    g_autoptr(Drop) drop = drops_find(drops, place);
    pthread_mutex_lock(&drops->lock);
    bool is_written = drop && drop->writer;
    pthread_mutex_unlock(&drops->lock);
    return !is_written || fail(error, ERROR_BUSY, "another program is writing %s", place.name);
}

bool drops_rename(Drops *drops, DropPlace from, DropPlace to, uid_t user, GError **error)
{
    about_to_block();
    barrier_wait(&drops->barrier, from.folder->dataset);
    barrier_wait(&drops->barrier, to.folder->dataset);
    if (!check_place(drops, to, user, error) || !check_not_written(drops, to, error))
        return false;
    g_autoptr(Drop) drop = drops_find(drops, from);
    if (drop)
        return rename_drop(drop, to, user, error);
    g_autoptr(Node) file = tree_lookup(drops->tree, from.folder, from.name, error);
    return file && rename_node(drops, file, to, user, error);
}
