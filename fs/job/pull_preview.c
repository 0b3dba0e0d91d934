/* The first rows that a pull would bring. */
#include "fs/job/pull.h"
#include "store/output/csv.h"

/* Reads to the end, since only then is it certain how the times print. */
static bool print_first_rows(Pull *pull, const ReadContext *context, GString *text, GError **error)
{
    g_autoptr(Source) source = pull_open(pull, context, error);
    if (!source)
        return false;
    size_t wanted = (size_t)pull->limit;
    g_autoptr(Block) kept = block_new(source->schema->count, wanted);
    for (;;) {
        g_autoptr(Block) block = NULL;
        g_autoptr(GError) cause = NULL;
        if (source_next(source, &block, &cause) && !block)
            break;
        if (block)
            block_append(kept, block, 0, MIN(block->rows, wanted - kept->rows));
        else if (error_is(cause, ERROR_REREAD))
            kept->rows = 0;
        else
            return error_pass(error, &cause);
    }
    csv_print_header(text, source->schema);
    csv_print_rows(text, source->schema, kept);
    return true;
}

bool pull_preview(Pull *pull, Store *store, int64_t rows, GString *text, GError **refusal,
                  GError **error)
{
    g_autoptr(Dataset) dataset = store ? dataset_find(store, pull->dataset, NULL) : NULL;
    g_autoptr(Settings) settings = dataset ? settings_copy(dataset->settings) : settings_new();
    if (!settings_override(settings, pull->overrides, true, error) ||
        !settings_override(settings, pull->overrides, false, error))
        return false;
    pull->limit = rows;
    const ReadContext context = {.settings = settings, .scratch_directory = g_get_tmp_dir()};
    g_autoptr(GError) cause = NULL;
    if (print_first_rows(pull, &context, text, &cause) || !error_is(cause, ERROR_REFUSED) ||
        !pull->spool)
        return error_pass(error, &cause);

    error_pass(refusal, &cause);
    g_autoptr(Settings) timeless = settings_new();
    settings_set(timeless, "time", "none", NULL);
    return print_first_rows(
        pull, &(ReadContext){.settings = timeless, .scratch_directory = g_get_tmp_dir()}, text,
        error);
}
