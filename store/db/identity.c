#include "store/db/identity.h"

#include "store/db/query.h"

#define COLUMNS "uuid, origin, origin_version, origin_hash"

static Uuid uuid_of_text(const char *text)
{
    Uuid uuid = {0};
    g_strlcpy(uuid.text, text, sizeof uuid.text);
    return uuid;
}

Uuid uuid_random(void)
{
    g_autofree char *text = g_uuid_string_random();
    return uuid_of_text(text);
}

/* Version 8 of RFC 9562, whose other bits are free. */
Uuid uuid_of_hash(Sha256 hash)
{
    g_autofree char *hex = sha256_print(hash);
    g_autofree char *text =
        g_strdup_printf("%.8s-%.4s-8%.3s-8%.3s-%.12s", hex, hex + 8, hex + 13, hex + 17, hex + 20);
    return uuid_of_text(text);
}

bool identity_load(Store *store, int64_t dataset, Identity *identity, GError **error)
{
    *identity = (Identity){0};
    g_auto(Query) query = query_start(store,
                                      "SELECT " COLUMNS ", verified(checksum, ?1, " COLUMNS ")"
                                      " FROM identities WHERE dataset = ?1",
                                      PARAMS(INT(dataset)));
    if (!query_step(&query))
        return query_check(&query, error) &&
               fail(error, ERROR_DAMAGED, "the dataset's UUID is missing");
    *identity = (Identity){
        uuid_of_text(query_text(&query, 0)),
        {uuid_of_text(query_text(&query, 1)), query_int(&query, 2), query_hash(&query, 3)}};
    return true;
}

bool identity_find(Store *store, Uuid uuid, int64_t *dataset, GError **error)
{
    return query_value(store, "SELECT dataset FROM identities WHERE uuid = ?1 AND ?1 != ''",
                       PARAMS(TEXT(uuid.text)), dataset, error);
}

bool identity_store(Store *store, int64_t dataset, const Identity *identity, GError **error)
{
    return query_write(store,
                       "REPLACE INTO identities (dataset, " COLUMNS ", checksum)"
                       " VALUES (?1, ?2, ?3, ?4, ?5, checksum(?1, ?2, ?3, ?4, ?5))",
                       PARAMS(INT(dataset), TEXT(identity->uuid.text),
                              TEXT(identity->origin.uuid.text), INT(identity->origin.version),
                              HASH(identity->origin.hash)),
                       error);
}

bool identity_insert(Store *store, int64_t dataset, Uuid uuid, GError **error)
{
    return identity_store(store, dataset, &(Identity){.uuid = uuid}, error);
}

/* A clone is how rows are saved from a damaged dataset, so that one's UUID may be unknown. */
bool identity_set_origin(Store *store, int64_t dataset, const Version *model, GError **error)
{
    Identity own, from;
    g_autoptr(GError) cause = NULL;
    if (!identity_load(store, model->dataset, &from, &cause) && !error_is(cause, ERROR_DAMAGED))
        return error_pass(error, &cause);
    return identity_load(store, dataset, &own, error) &&
           identity_store(store, dataset,
                          &(Identity){own.uuid, {from.uuid, model->number, model->hash}}, error);
}
