/* Prints the sections of a file on demand and ahead of its reader, into one bounded cache. */
#include "fs/tree/printed.h"

#include <semaphore.h>
#include <stdatomic.h>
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
    const SectionKind *kind;
    void *data;

    pthread_mutex_t ahead_lock; /* guards the rest, which are offsets */
    JobQueue *ahead;            /* prints the sections from `first_ahead` up to `next_ahead` */
    int64_t first_ahead, next_ahead;
    int64_t behind[SECTIONS_BEHIND + 1]; /* the starts of those that it has passed, oldest first */
    Section last_read;
} Sections;

typedef struct {
    Sections *file;
    Section section;
} Job;

/* Of all open files. A section's key is "FILE/START/", where FILE is its file's address. */
static Cache *cache;
static sem_t printer_turns;
static atomic_int files_ahead; /* that have sections printed ahead of their reader */

static void cache_start(void)
{
    cache = cache_new(CACHE_SECTIONS, CACHE_BYTES, (GDestroyNotify)g_bytes_unref);
    sem_init(&printer_turns, 0, PRINTERS_MAX);
}

static char *section_key(const Sections *file, int64_t start)
{
    return g_strdup_printf("%p/%" G_GINT64_FORMAT "/", (const void *)file, start);
}

static GBytes *section_print(Sections *file, const Section *section, GError **error)
{
    size_t size = (size_t)(section->end - section->start);
    g_autoptr(GString) text = g_string_sized_new(size + PRINT_SLACK_BYTES);
    if (!file->kind->print(file->data, section, text, error))
        return NULL;
    if (text->len == size)
        return g_string_free_to_bytes(g_steal_pointer(&text));
    error_set(error, ERROR_DAMAGED, "stored rows print as %zu bytes instead of %zu", text->len,
              size);
    return NULL;
}

static GBytes *section_get(Sections *file, const Section *section, GError **error)
{
    g_autofree char *key = section_key(file, section->start);
    bool is_new;
    g_autoptr(CacheEntry) entry = cache_claim(cache, key, &is_new);
    if (is_new) {
        about_to_block();
        GError *cause = NULL;
        TEMP_FAILURE_RETRY(sem_wait(&printer_turns));
        GBytes *printed = section_print(file, section, &cause);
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
    g_bytes_unref(section_get(job->file, &job->section, NULL));
}

/* Files share half of the cache, or they would push out each other's sections unread. */
static bool ahead_has_room(const Sections *file)
{
    return !job_queue_is_full(file->ahead) &&
           file->next_ahead - file->first_ahead < CACHE_BYTES / 2 / files_ahead;
}

static void ahead_stop(Sections *file)
{
    files_ahead -= file->ahead != NULL;
    g_clear_pointer(&file->ahead, job_queue_free);
}

static void ahead_fill(Sections *file)
{
    Job job = {.file = file};
    while (file->next_ahead < file->content.size && ahead_has_room(file) &&
           file->kind->find(file->data, file->next_ahead, &job.section, NULL)) {
        job_queue_push(file->ahead, g_memdup2(&job, sizeof job));
        file->next_ahead = job.section.end;
    }
}

static void ahead_pass(Sections *file, const Section *section)
{
    g_autofree char *key = section_key(file, file->behind[0]);
    cache_forget(cache, key);
    memmove(file->behind, file->behind + 1, SECTIONS_BEHIND * sizeof *file->behind);
    file->behind[SECTIONS_BEHIND] = section->start;
    file->first_ahead = section->end;
}

/* Has the sections from @section on printed, and returns when that one is. */
static void ahead_advance(Sections *file, const Section *section)
{
    about_to_block();
    if (!file->ahead || section->start < file->first_ahead || section->start > file->next_ahead) {
        ahead_stop(file);
        files_ahead++;
        file->ahead = job_queue_new(job_run, g_free);
        file->first_ahead = file->next_ahead = section->start;
    }
    while (file->first_ahead <= section->start) {
        ahead_fill(file);
        g_autofree Job *job = job_queue_pop(file->ahead);
        if (!job)
            return;
        ahead_pass(file, &job->section);
    }
    ahead_fill(file);
}

/* Of several threads that read one file, one runs ahead and the others print for themselves. */
static void ahead_follow(Sections *file, const Section *section, size_t size)
{
    if (pthread_mutex_trylock(&file->ahead_lock) != 0)
        return;
    int64_t start = section->start;
    bool is_queued = start >= file->first_ahead && start < file->next_ahead;
    bool is_just_behind = start < file->first_ahead && start >= file->behind[1];
    /* Only a large read into the section after the header shows intent. */
    bool goes_on = start && start == file->last_read.end &&
                   (file->last_read.start || size >= LARGE_READ_BYTES);
    if (is_queued || (goes_on && !is_just_behind))
        ahead_advance(file, section);
    file->last_read = *section;
    pthread_mutex_unlock(&file->ahead_lock);
}

static GBytes *sections_read(Content *content, int64_t offset, size_t size, GError **error)
{
    Sections *file = (Sections *)content;
    Section section;
    if (!file->kind->find(file->data, offset, &section, error))
        return NULL;
    ahead_follow(file, &section, size);

    g_autoptr(GBytes) text = section_get(file, &section, error);
    if (!text)
        return NULL;
    size_t skipped = (size_t)(offset - section.start);
    return g_bytes_new_from_bytes(text, skipped, MIN(size, g_bytes_get_size(text) - skipped));
}

static void sections_free(Content *content)
{
    Sections *file = (Sections *)content;
    if (file->first_ahead < file->next_ahead)
        about_to_block();
    ahead_stop(file);
    g_autofree char *prefix = g_strdup_printf("%p/", (void *)file);
    cache_forget(cache, prefix);
    file->kind->free(file->data);
    g_free(file);
}

Content *content_of_sections(int64_t size, const SectionKind *kind, void *data)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, cache_start);

    Sections *file = g_new(Sections, 1);
    *file = (Sections){
        .content = {size, sections_read, sections_free},
        .kind = kind,
        .data = data,
        .ahead_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return &file->content;
}
