#include "store/db/layer.h"

#include <inttypes.h>

#include "store/chunk/chunk.h"
#include "store/db/query.h"

bool layer_draft(Layer *layer, GBytes *chunk, size_t rows, Spill *spill, GError **error)
{
    *layer = (Layer){.rows = (uint32_t)rows, .checksum = chunk_checksum(chunk), .spill = spill};
    return spill_put(spill, chunk, &layer->drafted, error);
}

bool layer_insert(Store *store, Layer *layer, GError **error)
{
    g_autoptr(GBytes) chunk = layer_load(store, layer, error);
    return chunk &&
           query_write(store, "INSERT INTO chunks VALUES (NULL, ?)", PARAMS(BYTES(chunk)), error) &&
           query_value(store, "SELECT last_insert_rowid()", NULL, &layer->chunk, error);
}

static GBytes *chunk_read(Store *store, int64_t id, GError **error)
{
    g_auto(Query) query =
        query_start(store, "SELECT bytes FROM chunks WHERE id = ?", PARAMS(INT(id)));
    size_t size = 0;
    const void *bytes = query_step(&query) ? query_blob(&query, 0, &size) : NULL;
    return query_check(&query, error) ? g_bytes_new(bytes, size) : NULL;
}

GBytes *layer_load(Store *store, const Layer *layer, GError **error)
{
    g_autoptr(GBytes) chunk = layer->chunk || !layer->spill
                                  ? chunk_read(store, layer->chunk, error)
                                  : spill_get(layer->spill, &layer->drafted, error);
    if (!chunk || chunk_checksum(chunk) == layer->checksum)
        return g_steal_pointer(&chunk);
    error_set(error, ERROR_DAMAGED, "chunk %" PRId64 " is %s", layer->chunk,
              g_bytes_get_size(chunk) ? "damaged" : "missing, or was pruned just now");
    return NULL;
}
