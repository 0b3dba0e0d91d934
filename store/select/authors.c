#include "store/select/authors.h"

#include "store/db/log.h"
#include "store/db/version.h"
#include "store/select/own_names.h"
#include "store/table/repeat.h"

static const char *const NAMES[AUTHOR_COLUMNS] = {"_committed_at", "_user", "_source", "_message"};

typedef struct {
    Source source;
    Source *history;
    Store *store;
    int64_t dataset;
    int *sources;
    Block *block;   /* the history's latest, until all of it is handed on */
    size_t row;     /* the first of it that is not */
    int64_t number; /* of the version that @texts are of */
    char *texts[AUTHOR_COLUMNS];
} Authors;

static void texts_clear(Authors *authors)
{
    for (size_t i = 0; i < AUTHOR_COLUMNS; i++)
        g_clear_pointer(&authors->texts[i], g_free);
}

static bool texts_load(Authors *authors, int64_t number, GError **error)
{
    g_autoptr(Version) version = version_load(authors->store, authors->dataset, number, error);
    g_autoptr(LogEntry) entry =
        version ? log_load(authors->store, authors->dataset, version->log, error) : NULL;
    if (!entry)
        return false;
    texts_clear(authors);
    authors->number = number;
    authors->texts[0] = time_dup(&CLOCK_FORMAT, version->committed_at);
    authors->texts[1] = g_steal_pointer(&entry->user);
    authors->texts[2] = g_steal_pointer(&entry->source);
    authors->texts[3] = g_steal_pointer(&entry->message);
    return true;
}

/* The rows share their texts here, but not once they are printed. */
static size_t rows_that_fit(const Authors *authors)
{
    size_t bytes = 1;
    for (size_t i = 0; i < AUTHOR_COLUMNS; i++)
        bytes += strlen(authors->texts[i]);
    return MIN(BLOCK_BYTES / bytes + 1, authors->block->rows - authors->row);
}

static bool authors_next(Source *source, Block **block, GError **error)
{
    Authors *authors = (Authors *)source;
    if (!authors->block && !source_next(authors->history, &authors->block, error))
        return false;
    if (!authors->block)
        return true;
    int64_t number = authors->block->columns[0].values[0]; /* a block is of one version */
    if (number != authors->number && !texts_load(authors, number, error))
        return false;

    size_t rows = rows_that_fit(authors), count = source->schema->count;
    g_autoptr(Block) slice = block_slice(authors->block, authors->row, rows);
    *block = block_arrange(slice, authors->sources, count);
    for (size_t i = 0; i < AUTHOR_COLUMNS; i++)
        vector_repeat(&(*block)->columns[count - AUTHOR_COLUMNS + i], 0, rows,
                      cell_of_text(authors->texts[i], strlen(authors->texts[i])));
    authors->row = (authors->row + rows) % authors->block->rows;
    if (!authors->row)
        g_clear_pointer(&authors->block, block_unref);
    return true;
}

static void authors_free(Source *source)
{
    Authors *authors = (Authors *)source;
    source_free(authors->history);
    block_unref(authors->block);
    texts_clear(authors);
    g_free(authors->sources);
    g_free(authors);
}

static Schema *schema_with_authors(const Schema *history)
{
    Schema *schema = schema_copy(history);
    for (size_t i = 0; i < AUTHOR_COLUMNS; i++)
        schema_reserve_name(schema, NAMES[i]);
    schema_add(schema, &(Column){.name = (char *)NAMES[0],
                                 .type = TYPE_TIMESTAMP,
                                 .time = {PRECISION_MICROS, PRECISION_MICROS, .zoned = true}});
    for (size_t i = 1; i < AUTHOR_COLUMNS; i++)
        schema_add(schema, &(Column){.name = (char *)NAMES[i], .type = TYPE_TEXT});
    return schema;
}

Source *authors_open(Source *history, Store *store, int64_t dataset)
{
    Schema *schema = schema_with_authors(history->schema);
    Authors *authors = g_new(Authors, 1);
    *authors = (Authors){
        .source = {.schema = schema, .next = authors_next, .free = authors_free},
        .history = history,
        .store = store,
        .dataset = dataset,
        .sources = g_new(int, schema->count),
    };
    for (size_t i = 0; i < schema->count; i++)
        authors->sources[i] = i < history->schema->count ? (int)i : -1;
    return &authors->source;
}
