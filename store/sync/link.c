#include "store/sync/link.h"

#include <inttypes.h>

#include "store/db/memo_age.h"
#include "store/sync/fields.h"

Link *link_new(Store *store, Remote *remote, int64_t remote_id, Uuid uuid, const char *name)
{
    Link *link = g_new(Link, 1);
    *link = (Link){.store = store,
                   .remote = remote_id,
                   .uuid = uuid,
                   .name = g_strdup(name),
                   .journal = journal_of_dataset(remote, uuid.text),
                   .fields = json_object(),
                   .unkept = json_object(),
                   .waiting = json_object(),
                   .unsent = g_array_new(false, false, sizeof(int64_t))};
    return link;
}

void link_free(Link *link)
{
    g_free(link->name);
    json_decref(link->fields);
    json_decref(link->unkept);
    json_decref(link->waiting);
    g_array_unref(link->unsent);
    g_free(link);
}

static char *link_memo(const Link *link)
{
    return g_strdup_printf(LINK_MEMO_PREFIX "%016" PRIx64, link->remote);
}

static int64_t number_get(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static void fields_get(json_t *fields, const json_t *object, const char *name)
{
    json_object_clear(fields);
    json_object_update(fields, json_object_get(object, name));
}

static void ids_add(GArray *ids, int64_t first, int64_t last)
{
    for (int64_t id = first; id <= last; id++)
        g_array_append_val(ids, id);
}

bool link_load(Link *link, int64_t dataset, GError **error)
{
    g_autofree char *name = link_memo(link);
    g_autofree char *text = NULL;
    if (!memo_get(link->store, dataset, name, &text, error))
        return false;
    g_autoptr(json_t) memo = json_loads(text ?: "{}", 0, NULL);
    link->dataset = dataset;
    link->journal.position = position_from_json(memo);
    link->journal.is_at_end = false;
    link->head = number_get(memo, "head");
    link->log = number_get(memo, "log");
    link->reverts = number_get(memo, "reverts");
    link->refetch_until = number_get(memo, "refetch_until");
    fields_get(link->fields, memo, "fields");
    fields_get(link->unkept, memo, "unkept");
    fields_get(link->waiting, memo, "waiting");
    g_array_set_size(link->unsent, 0);
    const json_t *runs = json_object_get(memo, "unsent");
    for (size_t i = 0; i < json_array_size(runs); i += 2)
        ids_add(link->unsent, json_integer_value(json_array_get(runs, i)),
                json_integer_value(json_array_get(runs, i + 1)));
    return true;
}

/* The first and the last of each run, in turn. */
static json_t *ids_to_json(const GArray *ids)
{
    json_t *runs = json_array();
    const int64_t *id = (const int64_t *)ids->data;
    for (size_t i = 0; i < ids->len; i++) {
        if (!i || id[i - 1] != id[i] - 1)
            json_array_append_new(runs, json_integer(id[i]));
        if (i + 1 == ids->len || id[i + 1] != id[i] + 1)
            json_array_append_new(runs, json_integer(id[i]));
    }
    return runs;
}

bool link_save(const Link *link, GError **error)
{
    g_autoptr(json_t) memo =
        json_pack("{sI sI sI sO sO so sI sO}", "head", (json_int_t)link->head, "log",
                  (json_int_t)link->log, "reverts", (json_int_t)link->reverts, "fields",
                  link->fields, "unkept", link->unkept, "unsent", ids_to_json(link->unsent),
                  "refetch_until", (json_int_t)link->refetch_until, "waiting", link->waiting);
    position_to_json(link->journal.position, memo);
    g_autofree char *name = link_memo(link);
    g_autofree char *text = json_dumps(memo, JSON_COMPACT);
    return memo_set(link->store, link->dataset, name, text, error);
}

json_t *link_load_own_fields(const Link *link, const Dataset *dataset, GError **error)
{
    json_t *own = fields_load(link->store, dataset, error);
    if (own)
        json_object_update_missing(own, link->unkept);
    return own;
}

void link_rewind(Link *link, json_t *own)
{
    link->refetch_until = MAX(link->refetch_until, link->journal.position.number);
    json_object_update_new(link->waiting, fields_diff(link->fields, own));
    link->journal.position = (Position){0};
    link->head = link->log = 0;
    json_object_clear(link->fields);
    json_object_clear(link->unkept);
    g_array_set_size(link->unsent, 0);
}

void link_follow_log(Link *link, int64_t last_log)
{
    ids_add(link->unsent, link->log + 1, last_log);
    link->log = last_log;
}

bool links_find_head(Store *store, int64_t dataset, int64_t *head, GError **error)
{
    g_autoptr(GHashTable) memos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    bool loaded = memos_load(store, dataset, LINK_MEMO_PREFIX, memos, error);
    *head = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *text; g_hash_table_iter_next(&each, NULL, &text);) {
        g_autoptr(json_t) memo = json_loads(text, 0, NULL);
        *head = MAX(*head, number_get(memo, "head"));
    }
    return loaded;
}

bool links_forget(Store *store, int64_t dataset, GError **error)
{
    return memos_keep_newest(store, dataset, LINK_MEMO_PREFIX, 0, error);
}
