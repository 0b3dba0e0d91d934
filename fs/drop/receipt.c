/*
 * Tells a file that a scheduled copy sends again from one that is new. The receipt for a name is a
 * memo, "SIZE DIGEST MTIME". Only a file whose writer set its mtime can come again with the same
 * one, so others leave the receipt empty.
 *
 * A receipt that cannot be read or written only means that a file is applied once more.
 */
#include <inttypes.h>

#include "fs/drop/drop.h"
#include "store/base/blocking.h"

static char *receipt_name(const Drop *drop)
{
    const Node *folder = drop->folder;
    return g_strjoin("/", "drop", mode_name(folder->mode), folder->interval ? folder->interval : "",
                     drop->name, NULL);
}

static char *receipt_load(const Drop *drop)
{
    g_autofree char *name = receipt_name(drop);
    char *receipt = NULL;
    if (drop->folder->kind == NODE_DROP_FOLDER)
        memo_get(drop->drops->store, drop->folder->dataset, name, &receipt, NULL);
    return receipt;
}

/* NULL unless the writer has set the mtime. */
static char *stamp_print(Drop *drop)
{
    pthread_mutex_lock(&drop->drops->lock);
    char *stamp = drop->stamped ? g_strdup_printf("%jd.%09ld", (intmax_t)drop->mtime.tv_sec,
                                                  drop->mtime.tv_nsec)
                                : NULL;
    pthread_mutex_unlock(&drop->drops->lock);
    return stamp;
}

static char *digest_print(Drop *drop)
{
    about_to_block();
    return spool_open(&drop->spool, NULL) ? file_digest(drop->spool.fd, drop->size, NULL) : NULL;
}

Replay receipt_compare(Drop *drop)
{
    g_autofree char *receipt = receipt_load(drop);
    g_auto(GStrv) words = g_strsplit(receipt ? receipt : "", " ", -1);
    if (g_strv_length(words) < 3 || g_ascii_strtoll(words[0], NULL, 10) != drop->size)
        return REPLAY_NO;
    g_autofree char *stamp = stamp_print(drop);
    if (stamp && !g_str_equal(stamp, words[2]))
        return REPLAY_NO;
    g_autofree char *digest = digest_print(drop);
    if (g_strcmp0(digest, words[1]) != 0)
        return REPLAY_NO;
    return stamp ? REPLAY_YES : REPLAY_IF_STAMPED;
}

static char *receipt_print(Drop *drop)
{
    g_autofree char *stamp = drop->folder->kind == NODE_DROP_FOLDER ? stamp_print(drop) : NULL;
    g_autofree char *digest = stamp ? digest_print(drop) : NULL;
    return digest ? g_strdup_printf("%" PRId64 " %s %s", drop->size, digest, stamp) : NULL;
}

void receipt_write(Drop *drop, char **name, char **value)
{
    *name = receipt_name(drop);
    *value = receipt_print(drop);
    g_autofree char *earlier = *value ? NULL : receipt_load(drop);
    if (earlier && *earlier)
        *value = g_strdup("");
}

void receipt_amend(Drop *drop)
{
    g_autofree char *name = receipt_name(drop);
    g_autofree char *earlier = receipt_load(drop);
    g_autofree char *receipt = receipt_print(drop);
    if (receipt && g_strcmp0(receipt, earlier) != 0)
        memo_set(drop->drops->store, drop->folder->dataset, name, receipt, NULL);
}
