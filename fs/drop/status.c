/* What one dropped file is: its status, and what its name makes it. */
#include <fnmatch.h>

#include "fs/drop/drop.h"
#include "fs/tree/edit_folder.h"
#include "store/base/blocking.h"

#define HOLDING_KEY "/held" /* no name in a path can begin so */

uint64_t drop_id(const Drop *drop)
{
    return drop->id;
}

int64_t drop_dataset(Drop *drop)
{
    pthread_mutex_lock(&drop->drops->lock);
    int64_t dataset = drop->folder->dataset;
    pthread_mutex_unlock(&drop->drops->lock);
    return dataset;
}

/* Whoever may read and change the dataset may overwrite a file, whatever mode it came with. */
bool drop_stat(Drop *drop, struct stat *status, GError **error)
{
    pthread_mutex_lock(&drop->drops->lock);
    g_autoptr(Node) folder = node_ref(drop->folder);
    uid_t user = drop->user;
    int64_t size = drop->size;
    struct timespec mtime = drop->mtime;
    pthread_mutex_unlock(&drop->drops->lock);

    if (!tree_stat(drop->drops->tree, folder, status, error))
        return false;
    status->st_mode = S_IFREG | 0600 | (mode_for_readers(status->st_mode) & 0066);
    status->st_uid = user;
    status_set_extent(status, size, mtime);
    return true;
}

/* Under the table's lock. */
static void touch(Drop *drop, const struct timespec *time)
{
    if (time)
        drop->mtime = *time;
    else
        clock_gettime(CLOCK_REALTIME, &drop->mtime);
    drop->mtime_was_set = time != NULL;
    drop->used_at = g_get_monotonic_time();
}

void drop_set_window(Drop *drop, int64_t window)
{
    blocking_lock(&drop->lock);
    drop->window = window;
    pthread_mutex_unlock(&drop->lock);
}

void drop_set_size(Drop *drop, int64_t size)
{
    pthread_mutex_lock(&drop->drops->lock);
    drop->size = size;
    touch(drop, NULL);
    pthread_mutex_unlock(&drop->drops->lock);
}

void drop_touch(Drop *drop, const struct timespec *time)
{
    pthread_mutex_lock(&drop->drops->lock);
    touch(drop, time);
    pthread_mutex_unlock(&drop->drops->lock);
}

const struct timespec *drop_given_mtime(Drop *drop, struct timespec *mtime)
{
    pthread_mutex_lock(&drop->drops->lock);
    *mtime = drop->mtime;
    bool was_set = drop->mtime_was_set;
    pthread_mutex_unlock(&drop->drops->lock);
    return was_set ? mtime : NULL;
}

SpoolLabel drop_label(const Drop *drop)
{
    SpoolLabel label = {.dataset = drop->folder->dataset, .user = drop->user, .name = drop->name};
    memcpy(label.token, drop->token, sizeof label.token);
    return label;
}

Node *holding_folder_at(DropPlace place)
{
    if (place.folder->kind != NODE_DROP_FOLDER || !g_str_equal(place.name, ".~tmp~") ||
        folder_is_holding(place.folder))
        return NULL;
    Node *holding = node_new(NODE_DROP_FOLDER, place.folder, HOLDING_KEY);
    holding->mode = place.folder->mode;
    return holding;
}

bool folder_is_holding(const Node *folder)
{
    return folder->kind == NODE_DROP_FOLDER && g_str_has_suffix(folder->key, "/" HOLDING_KEY "/");
}

DropKind place_kind(DropPlace place)
{
    if (folder_is_holding(place.folder))
        return DROP_SCRATCH;
    if (node_is_for_editing(place.folder))
        return g_str_equal(place.name, WORKBOOK_NAME) ? DROP_WORKBOOK : DROP_SCRATCH;
    if (place.folder->kind != NODE_DROP_FOLDER && g_str_equal(place.name, SETTINGS_NAME))
        return DROP_SETTINGS;
    return input_kind(place.name) == INPUT_SCRATCH ? DROP_SCRATCH : DROP_ROWS;
}

DropKind drop_kind(const Drop *drop)
{
    return place_kind((DropPlace){drop->folder, drop->name});
}

bool name_is_litter(const char *name)
{
    static const char *const PATTERNS[] = {
        ".DS_Store", "._*",         "~$*",        ".~lock.*#",
        "Thumbs.db", "desktop.ini", ".directory", "*:Zone.Identifier",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(PATTERNS); i++)
        if (fnmatch(PATTERNS[i], name, 0) == 0)
            return true;
    return false;
}
