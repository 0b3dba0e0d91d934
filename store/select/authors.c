#include "store/select/authors.h"

#include "store/base/text.h"
#include "store/db/log.h"
#include "store/db/version.h"

static const char *const NAMES[AUTHOR_COLUMNS] = {"_committed_at", "_user", "_source", "_message"};

typedef struct {
    Source source;
    Source *history;
    Store *store;
    int64_t dataset;
    int *sources;
    Block *rest;    /* of the history's last block, if not all is handed on, */
    size_t row;     /* from this row */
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

static void vector_repeat(Vector *vector, size_t rows, const char *text)
{
    vector_set(vector, 0, cell_of_text(text, strlen(text)));
    memset(vector->forms, vector->forms[0], rows);
    for (size_t row = 1; row < rows; row++)
        vector->values[row] = vector->values[0];
}

/* The rows share their texts here, but not once they are printed. */
static size_t rows_that_fit(const Authors *authors)
{
    size_t bytes = 1;
    for (size_t i = 0; i < AUTHOR_COLUMNS; i++)
        bytes += strlen(authors->texts[i]);
    return MIN(BLOCK_BYTES / bytes + 1, authors->rest->rows - authors->row);
}

static bool authors_next(Source *source, Block **block, GError **error)
{
    Authors *authors = (Authors *)source;
    if (!authors->rest && !source_next(authors->history, &authors->rest, error))
        return false;
    if (!authors->rest)
        return true;
    int64_t number = authors->rest->columns[0].values[0]; /* a block is of one version */
    if (number != authors->number && !texts_load(authors, number, error))
        return false;

    size_t rows = rows_that_fit(authors), count = source->schema->count;
    g_autoptr(Block) slice = block_slice(authors->rest, authors->row, rows);
    *block = block_arrange(slice, authors->sources, count);
    for (size_t i = 0; i < AUTHOR_COLUMNS; i++)
        vector_repeat(&(*block)->columns[count - AUTHOR_COLUMNS + i], rows, authors->texts[i]);
    authors->row = (authors->row + rows) % authors->rest->rows;
    if (!authors->row)
        g_clear_pointer(&authors->rest, block_unref);
    return true;
}

static void authors_free(Source *source)
{
    Authors *authors = (Authors *)source;
    source_free(authors->history);
    block_unref(authors->rest);
    texts_clear(authors);
    g_free(authors->sources);
    g_free(authors);
}

static bool name_is_taken(void *data, const char *name)
{
    const Schema *schema = data;
    return schema_find(schema, name) >= 0 ||
           (schema->time_name && names_match(schema->time_name, name));
}

static void name_give_way(Schema *schema, char **name)
{
    for (size_t i = 0; *name && i < AUTHOR_COLUMNS; i++) {
        if (!names_match(*name, NAMES[i]))
            continue;
        char *other = name_numbered(*name, &(int){1}, name_is_taken, schema);
        g_free(*name);
        *name = other;
    }
}

static Schema *schema_with_authors(const Schema *history)
{
    Schema *schema = schema_copy(history);
    name_give_way(schema, &schema->time_name);
    for (size_t i = 0; i < schema->count; i++)
        name_give_way(schema, &schema->columns[i].name);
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
