/* Prints the sections of a file on demand and ahead of its reader, into one bounded cache. */
#include "fs/tree/printed.h"

#include <semaphore.h>
#include <unistd.h>

#include "store/base/blocking.h"
#include "store/base/cache.h"
#include "store/base/workers.h"

enum {
    PRINT_SLACK_BYTES = 1024, /* printers ask for more room than they use */
    CACHE_SECTIONS = 1024,
    CACHE_BYTES = 32 << 20,
    LARGE_READ_BYTES = 100 << 10,
    PRINTERS_MAX = 8,    /* each holds a decoded block */
    SECTIONS_BEHIND = 2, /* kept behind a forward reader, whose requests may overtake each other */
};

typedef struct {
    Content content;
    GArray *ends;
    SectionPrinter print;
    void *data;
    GDestroyNotify free_data;

    pthread_mutex_t ahead_lock; /* guards the rest */
    JobQueue *ahead;            /* prints the sections from `first_ahead` to before `next_ahead` */
    size_t first_ahead, next_ahead;
    size_t last_read;
} Sections;

typedef struct {
    Sections *file;
    size_t index;
} Job;

/* Of all open files. A section's key is "FILE/INDEX/", where FILE is its file's address. */
static Cache *cache;
static sem_t printer_turns;

static void cache_start(void)
{
    cache = cache_new(CACHE_SECTIONS, CACHE_BYTES, (GDestroyNotify)g_bytes_unref);
    sem_init(&printer_turns, 0, PRINTERS_MAX);
}

static char *section_key(const Sections *file, size_t index)
{
    return g_strdup_printf("%p/%zu/", (const void *)file, index);
}

static int64_t section_start(const Sections *file, size_t index)
{
    return index ? g_array_index(file->ends, int64_t, index - 1) : 0;
}

static size_t section_at(const Sections *file, int64_t offset)
{
    size_t low = 0;
    for (size_t high = file->ends->len - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < section_start(file, middle + 1))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static GBytes *section_print(Sections *file, size_t index, GError **error)
{
    size_t size = (size_t)(section_start(file, index + 1) - section_start(file, index));
    g_autoptr(GString) text = g_string_sized_new(size + PRINT_SLACK_BYTES);
    if (!file->print(file->data, index, text, error))
        return NULL;
    if (text->len == size)
        return g_string_free_to_bytes(g_steal_pointer(&text));
    error_set(error, ERROR_DAMAGED, "stored rows print as %zu bytes instead of %zu", text->len,
              size);
    return NULL;
}

static GBytes *section_get(Sections *file, size_t index, GError **error)
{
    g_autofree char *key = section_key(file, index);
    bool is_new;
    g_autoptr(CacheEntry) entry = cache_claim(cache, key, &is_new);
    if (is_new) {
        about_to_block();
        GError *cause = NULL;
        TEMP_FAILURE_RETRY(sem_wait(&printer_turns));
        GBytes *printed = section_print(file, index, &cause);
        sem_post(&printer_turns);
        cache_fill(entry, printed, printed ? (int64_t)g_bytes_get_size(printed) : 0, cause);
    }
    GBytes *bytes = cache_await(entry, error);
    return bytes ? g_bytes_ref(bytes) : NULL;
}

/* A failure is left for the reader to meet, if it gets that far. */
static void job_run(void *data)
{
    Job *job = data;
    g_bytes_unref(section_get(job->file, job->index, NULL));
}

static void ahead_fill(Sections *file)
{
    for (; file->next_ahead < file->ends->len && !job_queue_is_full(file->ahead);
         file->next_ahead++) {
        Job job = {file, file->next_ahead};
        job_queue_push(file->ahead, g_memdup2(&job, sizeof job));
    }
}

/* Has the sections from @index on printed, and returns when that one is. */
static void ahead_advance(Sections *file, size_t index)
{
    about_to_block();
    if (!file->ahead || index < file->first_ahead || index > file->next_ahead) {
        g_clear_pointer(&file->ahead, job_queue_free);
        file->ahead = job_queue_new(job_run, g_free);
        file->first_ahead = file->next_ahead = index;
    }
    for (; file->first_ahead <= index; file->first_ahead++) {
        ahead_fill(file);
        g_free(job_queue_pop(file->ahead));
    }
    ahead_fill(file);
    if (index > SECTIONS_BEHIND) {
        g_autofree char *key = section_key(file, index - SECTIONS_BEHIND - 1);
        cache_forget(cache, key);
    }
}

/* Of several threads that read one file, one runs ahead and the others print for themselves. */
static void ahead_follow(Sections *file, size_t index, size_t size)
{
    if (pthread_mutex_trylock(&file->ahead_lock) != 0)
        return;
    bool is_queued = index >= file->first_ahead && index < file->next_ahead;
    bool is_just_behind = index < file->first_ahead && index + SECTIONS_BEHIND >= file->first_ahead;
    /* The first section is a header, so only a large read into the second shows intent. */
    bool goes_on = index == file->last_read + 1 && (index > 1 || size >= LARGE_READ_BYTES);
    if (is_queued || (goes_on && !is_just_behind))
        ahead_advance(file, index);
    file->last_read = index;
    pthread_mutex_unlock(&file->ahead_lock);
}

static GBytes *sections_read(Content *content, int64_t offset, size_t size, GError **error)
{
    Sections *file = (Sections *)content;
    size_t index = section_at(file, offset);
    ahead_follow(file, index, size);
    g_autoptr(GBytes) section = section_get(file, index, error);
    if (!section)
        return NULL;
    size_t skipped = (size_t)(offset - section_start(file, index));
    return g_bytes_new_from_bytes(section, skipped, MIN(size, g_bytes_get_size(section) - skipped));
}

static void sections_free(Content *content)
{
    Sections *file = (Sections *)content;
    if (file->first_ahead < file->next_ahead)
        about_to_block();
    g_clear_pointer(&file->ahead, job_queue_free);
    g_autofree char *prefix = g_strdup_printf("%p/", (void *)file);
    cache_forget(cache, prefix);
    file->free_data(file->data);
    g_array_unref(file->ends);
    g_free(file);
}

Content *content_of_sections(GArray *ends, SectionPrinter print, void *data,
                             GDestroyNotify free_data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, cache_start);

    Sections *file = g_new(Sections, 1);
    *file = (Sections){
        .content = {g_array_index(ends, int64_t, ends->len - 1), sections_read, sections_free},
        .ends = ends,
        .print = print,
        .data = data,
        .free_data = free_data,
        .ahead_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return &file->content;
}
