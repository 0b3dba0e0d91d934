/* Stored schemas. Each is kept once, however many versions name it. */
#pragma once

#include "store/db/store.h"
#include "store/table/schema.h"

Schema *schema_load(Store *store, int64_t id, GError **error);

/* Its text as it was stored, which may be by an earlier release. */
char *schema_load_json(Store *store, int64_t id, GError **error);

/* Within the caller's transaction. */
bool schema_store(Store *store, const Schema *schema, int64_t *id, GError **error);

/* The same for a text from another store. It is refused if another schema has its id. */
bool schema_adopt(Store *store, const char *json, int64_t *id, GError **error);
