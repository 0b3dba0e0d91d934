#include "store/db/place.h"

#include "store/db/query.h"

#define PACK(place) BLOB((place).pack, sizeof(place).pack)

bool place_note(Store *store, int64_t remote, int64_t chunk, Sha256 name, Place place,
                GError **error)
{
    return query_write(store,
                       "REPLACE INTO places (chunk, remote, pack, at, checksum)"
                       " SELECT ?1, ?2, ?3, ?4, checksum(?1, ?2, ?3, ?4, ?5)"
                       " FROM chunks WHERE id = ?1 AND length(bytes)",
                       PARAMS(INT(chunk), INT(remote), PACK(place), INT(place.offset), HASH(name)),
                       error);
}

bool place_find(Store *store, int64_t remote, int64_t chunk, Sha256 name, Place *place, bool *found,
                GError **error)
{
    g_auto(Query) query = query_start(store,
                                      "SELECT pack, at FROM places WHERE chunk = ?1 AND remote = ?2"
                                      " AND checksum = checksum(?1, ?2, pack, at, ?3)",
                                      PARAMS(INT(chunk), INT(remote), HASH(name)));
    size_t size = 0;
    const void *pack = query_step(&query) ? query_blob(&query, 0, &size) : NULL;
    *found = pack && size == sizeof place->pack;
    if (*found) {
        memcpy(place->pack, pack, size);
        place->offset = query_int(&query, 1);
    }
    return query_check(&query, error);
}

bool place_find_chunk(Store *store, Place place, Sha256 name, int64_t *chunk, GError **error)
{
    return query_value(store,
                       "SELECT max(chunk) FROM places WHERE pack = ?1 AND at = ?2"
                       " AND checksum = checksum(chunk, remote, ?1, ?2, ?3)",
                       PARAMS(PACK(place), INT(place.offset), HASH(name)), chunk, error);
}
