#include "store/sync/receipts.h"

#include <inttypes.h>

#include "store/change/receipt.h"
#include "store/db/memo_age.h"
#include "store/sync/fields.h"

#define FIELD_PREFIX "receipt/"

bool field_is_receipt(const char *name)
{
    return g_str_has_prefix(name, FIELD_PREFIX);
}

/* It names the dataset too, since a clone inherits receipts. */
static char *link_mark(const Link *link)
{
    return g_strdup_printf(RECEIPT_MARK "%016" PRIx64 "%.8s", link->remote, link->uuid.text);
}

static char *field_name(const char *memo)
{
    const char *prefix =
        g_str_has_prefix(memo, FETCHED_RECEIPT_PREFIX) ? FETCHED_RECEIPT_PREFIX : RECEIPT_PREFIX;
    g_autofree char *escaped = g_uri_escape_string(memo + strlen(prefix), "/", true);
    return g_strconcat(FIELD_PREFIX, escaped, NULL);
}

/* Stores count reverts differently, so a field only says whether one has come since. */
bool receipts_add_unsent(const Link *link, json_t *fields, GHashTable *memos, GError **error)
{
    g_autofree char *mark = link_mark(link);
    int64_t reverts;
    if (!receipts_count_reverts(link->store, link->dataset, &reverts, error) ||
        !memos_load_lacking(link->store, link->dataset, RECEIPT_PREFIX, mark, memos, error))
        return false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *memo, *text; g_hash_table_iter_next(&each, &memo, &text);) {
        g_autofree char *name = field_name(memo);
        Receipt receipt = receipt_parse(text);
        Receipt rival = receipt_parse(json_string_value(json_object_get(fields, name)));
        receipt.reverts = receipt.reverts != reverts;
        receipt.logged_skip = 0;
        g_autofree char *value = receipt_print_dated(&receipt);
        if (receipt.bytes.size && receipt.written_at >= rival.written_at)
            json_object_set_new(fields, name, json_string(value));
    }
    return true;
}

bool receipts_mark_sent(const Link *link, GHashTable *memos, GError **error)
{
    g_autofree char *mark = link_mark(link);
    GHashTableIter each;
    g_hash_table_iter_init(&each, memos);
    for (void *memo, *sent; g_hash_table_iter_next(&each, &memo, &sent);) {
        g_autofree char *now = NULL, *marked = g_strconcat(sent, mark, NULL);
        if (!memo_get(link->store, link->dataset, memo, &now, error) ||
            (g_strcmp0(now, sent) == 0 &&
             !memo_set(link->store, link->dataset, memo, marked, error)))
            return false;
    }
    return true;
}

static bool receipt_adopt(const Link *link, const char *name, const char *value, GError **error)
{
    g_autofree char *path = g_uri_unescape_string(name + strlen(FIELD_PREFIX), NULL);
    Receipt receipt = receipt_parse(value);
    if (!path || !receipt_is_plausible(&receipt))
        return field_fail_malformed(name, error);
    g_autofree char *memo = g_strconcat(FETCHED_RECEIPT_PREFIX, path, NULL);
    g_autofree char *mark = link_mark(link), *before = NULL;
    if (!memo_get(link->store, link->dataset, memo, &before, error))
        return false;
    /* One remote's come in order. Only between two remotes does the clock decide. */
    bool is_outdated =
        before && !strstr(before, mark) && receipt_parse(before).written_at >= receipt.written_at;
    if (is_outdated)
        return true;
    receipt.reverts = link->reverts - (receipt.reverts != 0);
    g_autofree char *text = receipt_print_dated(&receipt);
    g_autofree char *marked = g_strconcat(text, mark, NULL);
    return memo_set(link->store, link->dataset, memo, marked, error);
}

bool receipts_adopt(const Link *link, json_t *fields, GError **error)
{
    const char *name;
    json_t *value;
    json_object_foreach(fields, name, value)
        if (field_is_receipt(name) && !receipt_adopt(link, name, json_string_value(value), error))
            return false;
    return true;
}
