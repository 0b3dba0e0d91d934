/* Prints the pieces of a file on demand and ahead of its reader, into one bounded cache. */
#include "fs/tree/pieces.h"

#include "fs/tree/stall.h"
#include "store/base/workers.h"

enum {
    PRINT_SLACK_BYTES = 1024, /* printers ask for more room than they use */
    CACHE_BYTES = 32 << 20,
    LARGE_READ_BYTES = 100 << 10,
    PRINTERS_MAX = 8,  /* each holds a decoded block */
    PIECES_BEHIND = 2, /* kept behind a forward reader, whose requests may overtake each other */
};

typedef struct {
    GList link;    /* in the cache while it has bytes */
    GBytes *bytes; /* NULL while it is being printed */
    GHashTable *owner;
    size_t index;
} Piece;

typedef struct {
    Content content;
    GArray *ends;
    PiecePrinter print;
    void *data;
    GDestroyNotify free_data;
    GHashTable *pieces; /* index to Piece; under cache.lock */

    pthread_mutex_t ahead_lock; /* guards the rest */
    JobQueue *ahead;            /* prints the pieces from `first_ahead` to before `next_ahead` */
    size_t first_ahead, next_ahead;
    size_t last_read;
} Pieces;

typedef struct {
    Pieces *file;
    size_t index;
} Job;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t printed;
    GQueue pieces; /* the least recently used first */
    size_t bytes;
    int printers;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER, .printed = PTHREAD_COND_INITIALIZER};

static int64_t piece_start(const Pieces *file, size_t index)
{
    return index ? g_array_index(file->ends, int64_t, index - 1) : 0;
}

static size_t piece_at(const Pieces *file, int64_t offset)
{
    size_t low = 0;
    for (size_t high = file->ends->len - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (offset < piece_start(file, middle + 1))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Called under cache.lock, by the table that owns the piece. */
static void piece_free(void *data)
{
    Piece *piece = data;
    if (piece->bytes) {
        g_queue_unlink(&cache.pieces, &piece->link);
        cache.bytes -= g_bytes_get_size(piece->bytes);
        g_bytes_unref(piece->bytes);
    }
    g_free(piece);
}

static void piece_remove(Piece *piece)
{
    g_hash_table_remove(piece->owner, GSIZE_TO_POINTER(piece->index));
}

static GBytes *piece_print(Pieces *file, size_t index, GError **error)
{
    size_t size = (size_t)(piece_start(file, index + 1) - piece_start(file, index));
    g_autoptr(GString) text = g_string_sized_new(size + PRINT_SLACK_BYTES);
    if (!file->print(file->data, index, text, error))
        return NULL;
    if (text->len == size)
        return g_string_free_to_bytes(g_steal_pointer(&text));
    error_set(error, ERROR_DAMAGED, "stored rows print as %zu bytes instead of %zu", text->len,
              size);
    return NULL;
}

/* The piece's bytes if they are cached. Otherwise NULL, and @claimed is the caller's to print. */
static GBytes *cache_find(Pieces *file, size_t index, Piece **claimed)
{
    pthread_mutex_lock(&cache.lock);
    Piece *piece;
    while ((piece = g_hash_table_lookup(file->pieces, GSIZE_TO_POINTER(index)))
               ? !piece->bytes
               : cache.printers == PRINTERS_MAX) {
        stall_announce();
        pthread_cond_wait(&cache.printed, &cache.lock);
    }
    GBytes *bytes = piece ? g_bytes_ref(piece->bytes) : NULL;
    if (piece) {
        g_queue_unlink(&cache.pieces, &piece->link);
        g_queue_push_tail_link(&cache.pieces, &piece->link);
    } else {
        *claimed = g_new(Piece, 1);
        **claimed = (Piece){.link.data = *claimed, .owner = file->pieces, .index = index};
        g_hash_table_insert(file->pieces, GSIZE_TO_POINTER(index), *claimed);
        cache.printers++;
    }
    pthread_mutex_unlock(&cache.lock);
    return bytes;
}

/* Ends the claim on @piece. @bytes is NULL if it could not be printed. */
static void cache_fill(Piece *piece, GBytes *bytes)
{
    pthread_mutex_lock(&cache.lock);
    if (bytes) {
        cache.bytes += g_bytes_get_size(bytes);
        while (cache.bytes > CACHE_BYTES && cache.pieces.head)
            piece_remove(cache.pieces.head->data);
        piece->bytes = g_bytes_ref(bytes);
        g_queue_push_tail_link(&cache.pieces, &piece->link);
    } else {
        piece_remove(piece);
    }
    cache.printers--;
    pthread_cond_broadcast(&cache.printed);
    pthread_mutex_unlock(&cache.lock);
}

static void cache_forget(Pieces *file, size_t index)
{
    pthread_mutex_lock(&cache.lock);
    Piece *piece = g_hash_table_lookup(file->pieces, GSIZE_TO_POINTER(index));
    if (piece && piece->bytes)
        piece_remove(piece);
    pthread_mutex_unlock(&cache.lock);
}

static GBytes *piece_get(Pieces *file, size_t index, GError **error)
{
    Piece *claimed = NULL;
    GBytes *bytes = cache_find(file, index, &claimed);
    if (!claimed)
        return bytes;
    stall_announce();
    bytes = piece_print(file, index, error);
    cache_fill(claimed, bytes);
    return bytes;
}

/* A failure is left for the reader to meet, if it gets that far. */
static void job_run(void *data)
{
    Job *job = data;
    g_bytes_unref(piece_get(job->file, job->index, NULL));
}

static void ahead_fill(Pieces *file)
{
    for (; file->next_ahead < file->ends->len && !job_queue_is_full(file->ahead);
         file->next_ahead++) {
        Job job = {file, file->next_ahead};
        job_queue_push(file->ahead, g_memdup2(&job, sizeof job));
    }
}

/* Has the pieces from @index on printed, and returns when that one is. */
static void ahead_advance(Pieces *file, size_t index)
{
    stall_announce();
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
    if (index > PIECES_BEHIND)
        cache_forget(file, index - PIECES_BEHIND - 1);
}

/* Of several threads that read one file, one runs ahead and the others print for themselves. */
static void ahead_follow(Pieces *file, size_t index, size_t size)
{
    if (pthread_mutex_trylock(&file->ahead_lock) != 0)
        return;
    bool is_queued = index >= file->first_ahead && index < file->next_ahead;
    bool is_just_behind = index < file->first_ahead && index + PIECES_BEHIND >= file->first_ahead;
    /* The first piece is a header, so only a large read into the second shows intent. */
    bool goes_on = index == file->last_read + 1 && (index > 1 || size >= LARGE_READ_BYTES);
    if (is_queued || (goes_on && !is_just_behind))
        ahead_advance(file, index);
    file->last_read = index;
    pthread_mutex_unlock(&file->ahead_lock);
}

static GBytes *pieces_read(Content *content, int64_t offset, size_t size, GError **error)
{
    Pieces *file = (Pieces *)content;
    size_t index = piece_at(file, offset);
    ahead_follow(file, index, size);
    g_autoptr(GBytes) piece = piece_get(file, index, error);
    if (!piece)
        return NULL;
    size_t skipped = (size_t)(offset - piece_start(file, index));
    return g_bytes_new_from_bytes(piece, skipped, MIN(size, g_bytes_get_size(piece) - skipped));
}

static void pieces_free(Content *content)
{
    Pieces *file = (Pieces *)content;
    if (file->first_ahead < file->next_ahead)
        stall_announce();
    g_clear_pointer(&file->ahead, job_queue_free);
    pthread_mutex_lock(&cache.lock);
    g_hash_table_destroy(file->pieces);
    pthread_mutex_unlock(&cache.lock);
    file->free_data(file->data);
    g_array_unref(file->ends);
    g_free(file);
}

Content *content_of_pieces(GArray *ends, PiecePrinter print, void *data, GDestroyNotify free_data)
{
    Pieces *file = g_new(Pieces, 1);
    *file = (Pieces){
        .content = {g_array_index(ends, int64_t, ends->len - 1), pieces_read, pieces_free},
        .ends = ends,
        .print = print,
        .data = data,
        .free_data = free_data,
        .pieces = g_hash_table_new_full(NULL, NULL, NULL, piece_free),
        .ahead_lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return &file->content;
}
