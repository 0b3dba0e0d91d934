#include "store/table/source.h"

static G_GNUC_PRINTF(2, 0) void notes_add_list(GString *notes, const char *format,
                                               va_list arguments)
{
    if (notes->len)
        g_string_append(notes, "; ");
    g_string_append_vprintf(notes, format, arguments);
}

void notes_add(GString *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notes_add_list(notes, format, arguments);
    va_end(arguments);
}

void source_note(Source *source, const char *format, ...)
{
    if (!source->notes)
        source->notes = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    notes_add_list(source->notes, format, arguments);
    va_end(arguments);
}

void file_facts_clear(FileFacts *facts)
{
    g_clear_pointer(&facts->titles, g_free);
    g_clear_pointer(&facts->open_column, g_free);
}

bool source_defer(Source *source, DeferredBlock *deferred, GError **error)
{
    *deferred = (DeferredBlock){0};
    if (source->reserve ? !source->reserve(source, &deferred->reserved, error)
                        : !source_next(source, &deferred->block, error))
        return false;
    deferred->source = deferred->reserved || deferred->block ? source : NULL;
    return true;
}

Block *deferred_resolve(DeferredBlock *deferred, GError **error)
{
    if (!cancel_check(error))
        return NULL;
    if (deferred->reserved)
        return deferred->source->make(deferred->source, deferred->reserved, error);
    return g_steal_pointer(&deferred->block);
}

void deferred_clear(DeferredBlock *deferred)
{
    g_clear_pointer(&deferred->block, block_unref);
    if (deferred->reserved)
        deferred->source->release(g_steal_pointer(&deferred->reserved));
}

void source_free(Source *source)
{
    if (!source)
        return;
    /* Last, since the implementation's jobs may use them until it has stopped those. */
    Source common = *source;
    source->free(source);
    schema_unref(common.schema);
    if (common.notes)
        g_string_free(common.notes, true);
    g_free(common.date_orders);
    file_facts_clear(&common.file);
}

typedef struct {
    Source source;
    GQueue blocks;
} BlockList;

static bool block_list_next(Source *source, Block **block, G_GNUC_UNUSED GError **error)
{
    *block = g_queue_pop_head(&((BlockList *)source)->blocks);
    return true;
}

static void block_list_free(Source *source)
{
    g_queue_clear_full(&((BlockList *)source)->blocks, (GDestroyNotify)block_unref);
    g_free(source);
}

Source *source_of_blocks(const Schema *schema, Block *const *blocks, size_t count)
{
    BlockList *list = g_new0(BlockList, 1);
    list->source =
        (Source){.schema = schema_ref(schema), .next = block_list_next, .free = block_list_free};
    for (size_t i = 0; i < count; i++)
        if (blocks[i]->rows)
            g_queue_push_tail(&list->blocks, block_ref(blocks[i]));
    return &list->source;
}

bool source_collect(Source *source, GPtrArray *blocks, GError **error)
{
    for (Block *block; source_next(source, &block, error); g_ptr_array_add(blocks, block))
        if (!block)
            return true;
    return false;
}
