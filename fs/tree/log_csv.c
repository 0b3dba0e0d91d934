/* Prints log.csv: a section for the header, and one for each run of entries. */
#include "fs/tree/log_csv.h"

#include <inttypes.h>

#include "fs/tree/printed.h"
#include "store/base/blocking.h"
#include "store/db/log.h"
#include "store/db/version.h"
#include "store/output/spreadsheet.h"

enum {
    SECTION_ENTRIES = 128
};

static const char HEADER[] =
    "time,user,action,source,result,version,added,changed,removed,unchanged,discarded,message,"
    "version_time\n";

struct LogSizes {
    Store *store;
    pthread_mutex_t lock;
    GHashTable *ends; /* a dataset's id to the ends of its complete sections; under lock */
};

typedef struct {
    Store *store;
    int64_t dataset, last;
    GArray *ends; /* of its sections, as int64_t */
} LogFile;

typedef struct {
    const LogFile *file;
    GString *out;
    GError *error;
} Printer;

/* The time that at/ goes by, which --at may have set. */
static void print_version_time(Printer *printer, int64_t number)
{
    int64_t at;
    if (!number || printer->error ||
        !version_commit_time(printer->file->store, printer->file->dataset, number, &at,
                             &printer->error))
        return;
    g_autofree char *time = time_dup(&CLOCK_FORMAT, at);
    g_string_append(printer->out, time);
}

static void print_entry(const LogEntry *entry, void *data)
{
    Printer *printer = data;
    GString *out = printer->out;
    g_autofree char *time = time_dup(&CLOCK_FORMAT, entry->at);
    const char *texts[] = {time, entry->user, entry->action, entry->source,
                           result_name(entry->result)};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        spreadsheet_print(out, texts[i], ',');

    if (entry->version)
        g_string_append_printf(out, "%" PRId64, entry->version);
    const Counts *counts = &entry->counts;
    g_string_append_printf(out, ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",",
                           counts->added, counts->changed, counts->removed, counts->unchanged,
                           counts->discarded);

    const char *joint = *entry->message && *entry->notes ? "; " : "";
    g_autofree char *message = g_strconcat(entry->message, joint, entry->notes, NULL);
    spreadsheet_print(out, message, ',');
    print_version_time(printer, entry->version);
    g_string_append_c(out, '\n');
}

static bool log_print(const LogFile *file, size_t index, GString *out, GError **error)
{
    if (index == 0) {
        g_string_append(out, HEADER);
        return true;
    }
    int64_t after = (int64_t)(index - 1) * SECTION_ENTRIES;
    Printer printer = {.file = file, .out = out};
    bool read = log_each(file->store, file->dataset, after,
                         MIN(after + SECTION_ENTRIES, file->last), print_entry, &printer, error);
    return error_pass(read ? error : NULL, &printer.error) && read;
}

/* Measures sections until @ends has @count. */
static bool ends_extend(GArray *ends, size_t count, LogFile *file, GError **error)
{
    while (ends->len < count) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (!log_print(file, ends->len, text, error))
            return false;
        int64_t end = (int64_t)text->len;
        end += ends->len ? g_array_index(ends, int64_t, ends->len - 1) : 0;
        g_array_append_val(ends, end);
    }
    return true;
}

/* The ends of the file's complete sections, which no later entry moves. */
static GArray *complete_ends(LogSizes *sizes, LogFile *file, GError **error)
{
    size_t count = 1 + (size_t)(file->last / SECTION_ENTRIES);
    pthread_mutex_lock(&sizes->lock);
    GArray *known = g_hash_table_lookup(sizes->ends, GSIZE_TO_POINTER(file->dataset));
    if (!known) {
        known = g_array_new(false, false, sizeof(int64_t));
        g_hash_table_insert(sizes->ends, GSIZE_TO_POINTER(file->dataset), known);
    }
    GArray *ends = ends_extend(known, count, file, error) ? g_array_copy(known) : NULL;
    pthread_mutex_unlock(&sizes->lock);
    return ends ? g_array_set_size(ends, count) : NULL;
}

static bool section_find(void *data, int64_t offset, Section *section, G_GNUC_UNUSED GError **error)
{
    const GArray *all = ((const LogFile *)data)->ends;
    const int64_t *ends = (const int64_t *)all->data;
    size_t low = 0;
    for (size_t high = all->len - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < ends[middle])
            high = middle;
        else
            low = middle + 1;
    }
    *section = (Section){low ? ends[low - 1] : 0, ends[low], GSIZE_TO_POINTER(low)};
    return true;
}

static bool section_print(void *file, const Section *section, GString *out, GError **error)
{
    return log_print(file, GPOINTER_TO_SIZE(section->what), out, error);
}

static void log_file_free(void *file)
{
    g_array_unref(((LogFile *)file)->ends);
    g_free(file);
}

Content *log_csv_open(LogSizes *sizes, int64_t dataset, int64_t last, GError **error)
{
    static const SectionKind KIND = {section_find, section_print, log_file_free};
    about_to_block();
    LogFile file = {sizes->store, dataset, last, NULL};
    g_autoptr(GArray) ends = complete_ends(sizes, &file, error);
    if (!ends || !ends_extend(ends, ends->len + (last % SECTION_ENTRIES != 0), &file, error))
        return NULL;
    file.ends = g_array_ref(ends);
    return content_of_sections(g_array_index(ends, int64_t, ends->len - 1), &KIND,
                               g_memdup2(&file, sizeof file));
}

LogSizes *log_sizes_new(Store *store)
{
    LogSizes *sizes = g_new(LogSizes, 1);
    *sizes = (LogSizes){store, PTHREAD_MUTEX_INITIALIZER,
                        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return sizes;
}

void log_sizes_free(LogSizes *sizes)
{
    g_hash_table_destroy(sizes->ends);
    g_free(sizes);
}
