/* Creating, renaming and unlinking dropped files. Its name and folder say what a file means. */
#include <fcntl.h>

#include "fs/drop/drop.h"
#include "fs/drop/rejected.h"
#include "store/base/blocking.h"
#include "store/base/file.h"

/* A writer only gets an errno, so the reason is left where it would look for it. */
static bool refuse(Drops *drops, Place place, uid_t user, GError *refusal, GError **error)
{
    about_to_block();
    SpoolLabel label = {.dataset = place.folder->dataset, .user = user, .name = place.name};
    verdict_record_refusal(drops->store, place.folder, &label, NULL, refusal->message);
    g_propagate_error(error, refusal);
    return false;
}

/* Why @place, which is under replace/ and was not found, is no drop folder. */
static void explain_replace(Place place, GError **error)
{
    g_autoptr(GError) cause = NULL;
    interval_check_syntax(place.name, &cause);
    error_set(error, ERROR_DENIED,
              "a file goes into replace/all/ or replace/FROM..TO/, and %s is neither: %s",
              place.name, cause ? cause->message : "it is a file");
}

bool drops_refuse_folder(Drops *drops, Place place, uid_t user, GError **error)
{
    GError *refusal = NULL;
    if (place.folder->kind == NODE_REPLACE)
        explain_replace(place, &refusal);
    else
        error_set(&refusal, ERROR_DENIED, "%s is a folder: drop the files that are in it",
                  place.name);
    return refuse(drops, place, user, refusal, error);
}

static bool is_settings(Place place)
{
    return place.folder->kind == NODE_DATASET && g_str_equal(place.name, SETTINGS_NAME);
}

/* A dataset's own folder takes scratch, because editors keep theirs beside dataset.ini. */
static bool check_place(Drops *drops, Place place, uid_t user, GError **error)
{
    NodeKind kind = place.folder->kind;
    if (kind == NODE_DROP_FOLDER || is_settings(place))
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

DropHandle *drops_create(Drops *drops, Place place, int flags, uid_t user, GError **error)
{
    barrier_wait(&drops->barrier, place.folder->dataset);
    GError *refusal = NULL;
    if (!check_place(drops, place, user, error))
        return NULL;
    if (!check_type(place.name, &refusal)) {
        refuse(drops, place, user, refusal, error);
        return NULL;
    }
    g_autoptr(Drop) drop = drop_new(drops, place, user);
    flags = (flags & O_APPEND) | O_RDWR | O_TRUNC;
    DropHandle *handle =
        drop_respool(drop, error) ? drop_open_locked(drop, flags, user, error) : NULL;
    if (handle && !is_settings(place))
        drop_list(drop);
    drop_unlock(drop);
    return handle;
}

/* Nothing comes of a copy of the settings until it is changed. */
static bool fill_with_settings(Drop *drop, const Node *settings, GError **error)
{
    if (!drop_respool(drop, error) ||
        !file_write_at(drop->spool.fd, settings->text, (size_t)settings->size, 0, error))
        return false;
    drop_set_size(drop, settings->size);
    drop->dirty = false;
    return true;
}

DropHandle *drops_edit_settings(Drops *drops, const Node *settings, int flags, uid_t user,
                                GError **error)
{
    g_autoptr(Drop) drop = drop_new(drops, (Place){settings, SETTINGS_NAME}, user);
    DropHandle *handle = fill_with_settings(drop, settings, error)
                             ? drop_open_locked(drop, flags, user, error)
                             : NULL;
    drop_unlock(drop);
    return handle;
}

void drop_unlink(Drop *drop)
{
    about_to_block();
    pthread_mutex_lock(&drop->lock);
    drop_unlist(drop);
    spool_remove(&drop->spool);
    drop_unlock(drop);
}

/* Gives the file its new name, under which it is not listed yet. */
static bool move(Drop *drop, Place to, uid_t user, GError **error)
{
    /* Within its folder, a file that has been applied is not applied again. */
    bool means_more = is_settings(to) || !g_str_equal(drop->folder->key, to.folder->key);
    SpoolLabel label = drop_label(drop);
    label.dataset = to.folder->dataset;
    label.user = user;
    label.name = to.name;
    if (means_more)
        spool_label_renew(&label);
    if (!drop->spool.path)
        return fail(error, ERROR_NOT_FOUND, "%s has gone", drop->name);
    if (!spool_relabel(&drop->spool, drop->drops->store, &label, error))
        return false;

    trial_clear(&drop->trial);
    drop_unlist(drop);
    memcpy(drop->token, label.token, sizeof drop->token);
    if (means_more) {
        drop->dirty = true;
        drop->accepted_size = 0;
    }
    pthread_mutex_lock(&drop->drops->lock);
    node_unref(drop->folder);
    drop->folder = node_ref(to.folder);
    g_free(drop->name);
    drop->name = g_strdup(to.name);
    drop->user = user;
    pthread_mutex_unlock(&drop->drops->lock);
    return true;
}

/* An interrupted `rsync --partial` renames what it has into place, with an mtime of 0. */
static bool check_complete(Drop *drop, GError **error)
{
    pthread_mutex_lock(&drop->drops->lock);
    bool is_partial = drop->stamped && drop->mtime.tv_sec == 0;
    pthread_mutex_unlock(&drop->drops->lock);
    if (!is_partial || drop_is_scratch(drop))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s may be incomplete: it was renamed with an mtime of 0, as by an rsync that was "
                "interrupted",
                drop->name);
}

/* Takes a file that was just moved. One that is still being written waits for its release. */
static bool arrive(Drop *drop, GError **error)
{
    if (drop->dirty && !drop->doom && check_type(drop->name, &drop->doom))
        check_complete(drop, &drop->doom);
    bool accepted = drop->writer || verdict_reach(drop, NULL, error);
    if (!drop->rejected && !drop_is_settings(drop))
        drop_list(drop);
    return accepted;
}

static bool rename_drop(Drop *drop, Place to, uid_t user, GError **error)
{
    pthread_mutex_lock(&drop->lock);
    bool done = move(drop, to, user, error) && arrive(drop, error);
    drop_unlock(drop);
    return done;
}

static bool take_rejected(Drop *drop, const Node *file, GError **error)
{
    drop->spool.path = g_strdup(file->path);
    if (!drop_mark_dirty(drop, error)) {
        g_clear_pointer(&drop->spool.path, g_free); /* or it would be deleted */
        return false;
    }
    drop_set_size(drop, file->size);
    rejected_forget_reason(file->path);
    return true;
}

/* dataset.ini is only copied: editors move it aside to keep a backup. */
static bool rename_node(Drops *drops, const Node *file, Place to, uid_t user, GError **error)
{
    bool is_rejected = file->kind == NODE_REJECTED_FILE;
    if (!is_rejected && (file->kind != NODE_SETTINGS || to.folder->kind != NODE_DATASET))
        return fail(error, ERROR_DENIED, "that cannot be moved");
    g_autoptr(Drop) drop = drop_new(drops, to, user);
    bool done =
        is_rejected ? take_rejected(drop, file, error) : fill_with_settings(drop, file, error);
    drop->dirty = done && (is_rejected || is_settings(to));
    done = done && arrive(drop, error);
    drop_unlock(drop);
    return done;
}

static bool check_not_written(Drops *drops, Place place, GError **error)
{
    g_autoptr(Drop) drop = drops_find(drops, place);
    pthread_mutex_lock(&drops->lock);
    bool is_written = drop && drop->writer;
    pthread_mutex_unlock(&drops->lock);
    return !is_written || fail(error, ERROR_BUSY, "another program is writing %s", place.name);
}

bool drops_rename(Drops *drops, Place from, Place to, uid_t user, GError **error)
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
