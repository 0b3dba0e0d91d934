/*
 * The chain of hashes over a dataset's versions. A version's hash covers the hash before it, its
 * own record and the states that it wrote, and through their names the chunks. No id of this store
 * goes in. docs/format.md has the bytes.
 *
 * Once the version before is pruned, that link cannot be worked out again. The version then gets
 * an anchor, which ties its hash to all the states that it has.
 */
#pragma once

#include "store/db/segment.h"
#include "store/db/version.h"

/* Sets the hash of the new @version. It wrote @states, in order, over @parent, which may be NULL.
 */
bool chain_link(Store *store, Version *version, const Version *parent, const GPtrArray *states,
                GError **error);

/* Sets the anchor of @version, whose hash is set and which has these @segments. */
bool chain_anchor(Store *store, Version *version, const GPtrArray *segments, GError **error);

/*
 * The @hash of a version that is not stored, and whose schema has the text @schema. With the
 * @states that it wrote, those @before them and the hash of its parent as @onto, that is its link.
 * With all its segments, no @before and its own hash, it is its anchor.
 */
bool chain_hash(Store *store, const Version *version, const char *schema, const GPtrArray *states,
                const GPtrArray *before, Sha256 onto, Sha256 *hash, GError **error);

/* Told of each chunk that chain_rebuild() has read. */
typedef void (*NameVisitor)(const Layer *layer, bool is_base, Sha256 name, void *data);

/*
 * Sets the hashes and anchors of @versions, which are those of one dataset and rise, from the bytes
 * of their chunks. Passes over damage.
 */
bool chain_rebuild(Store *store, const GPtrArray *versions, NameVisitor visit, void *data,
                   GError **error);

/*
 * Holds the chunks of @dataset against their names, and its versions against their hashes. Sets
 * @number to the version at fault, or to 0.
 */
bool chain_verify(Store *store, int64_t dataset, int64_t *number, GError **error);
