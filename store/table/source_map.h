/* Applies a function to each block of a source, on every core, and gives the results in order. */
#pragma once

#include "store/base/workers.h"
#include "store/table/source.h"

typedef struct SourceMap SourceMap;

/* Runs on any thread. @block is lent, and has rows. Returns NULL only with an error. */
typedef void *(*BlockFunc)(const Block *block, const void *data, GError **error);

/* Borrows @source, which nothing has read yet, and @data. */
SourceMap *source_map(Source *source, BlockFunc apply, const void *data,
                      GDestroyNotify free_result);

/* Its results are the blocks themselves: a source that can reserve them makes its own so. */
SourceMap *source_map_blocks(Source *source);

void source_map_free(SourceMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceMap, source_map_free)

/* Works at most this many blocks ahead, for a consumer that is slow anyway. */
void source_map_limit(SourceMap *map, size_t blocks);

/* Hands over the next result, or sets @result to NULL at the end. */
bool source_map_next(SourceMap *map, void **result, GError **error);

/* Lends each of the remaining results to @take. */
bool source_map_drain(SourceMap *map, TakeFunc take, void *data, GError **error);
