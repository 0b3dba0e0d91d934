/* Batches in memory, as an input. A stream comes only once, and a change may read it again. */
#pragma once

#include "store/input/arrow/batches.h"

typedef struct ArrowTable ArrowTable;

/* Holds on to all batches of @stream, without copying them. @name and @format must outlive it. */
ArrowTable *arrow_table_read(const char *name, const char *format, ArrowArrayStream *stream,
                             GError **error);

/* The same for one batch. It takes that and @schema. */
ArrowTable *arrow_table_new(const char *name, const char *format, ArrowSchema *schema,
                            ArrowArray *batch);
void arrow_table_free(ArrowTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ArrowTable, arrow_table_free)

/* For frame_open(). @table must outlive it. */
Frame *arrow_table_frame(const ArrowTable *table, GError **error);
