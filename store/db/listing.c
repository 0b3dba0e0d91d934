#include "store/db/listing.h"

#include <pthread.h>

#include "store/db/state.h"

enum {
    LISTINGS_MAX = 128,
    LISTINGS_PER_DATASET = 3,
    LISTED_SEGMENTS_MAX = 100000, /* about 40 MB; the newest list stays whatever its length */
    VERSIONS_BETWEEN_MAX = 32,
};

typedef struct {
    int64_t dataset, number;
    uint64_t digest;
    GPtrArray *segments;
} Listing;

struct Listings {
    pthread_mutex_t lock;
    GArray *all; /* of Listing, the one that was used last at the end */
};

static void listing_clear(Listing *listing)
{
    g_clear_pointer(&listing->segments, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Listing, listing_clear)

static GArray *listing_array_new(void)
{
    GArray *array = g_array_new(false, false, sizeof(Listing));
    g_array_set_clear_func(array, (GDestroyNotify)listing_clear);
    return array;
}

Listings *listings_new(void)
{
    Listings *listings = g_new(Listings, 1);
    *listings = (Listings){PTHREAD_MUTEX_INITIALIZER, listing_array_new()};
    return listings;
}

void listings_free(Listings *listings)
{
    g_array_unref(listings->all);
    g_free(listings);
}

/*
 * A copy of the dataset's listing that is nearest to @version. It has no segments if there is none.
 */
static Listing listings_find_nearest(Listings *listings, const Version *version)
{
    Listing nearest = {0};
    pthread_mutex_lock(&listings->lock);
    for (size_t i = 0; i < listings->all->len; i++) {
        Listing listing = g_array_index(listings->all, Listing, i);
        if (listing.dataset == version->dataset &&
            (!nearest.segments ||
             ABS(listing.number - version->number) <= ABS(nearest.number - version->number)))
            nearest = listing;
    }
    if (nearest.segments)
        g_ptr_array_ref(nearest.segments);
    pthread_mutex_unlock(&listings->lock);
    return nearest;
}

static void listings_keep(Listings *listings, const Version *version, GPtrArray *segments)
{
    g_autoptr(GArray) evicted = listing_array_new(); /* freed without the lock */
    size_t kept = 1, of_dataset = 1, listed = segments->len;
    pthread_mutex_lock(&listings->lock);
    for (size_t i = listings->all->len; i-- > 0;) {
        Listing *listing = &g_array_index(listings->all, Listing, i);
        bool is_sibling = listing->dataset == version->dataset;
        if (kept < LISTINGS_MAX && listed + listing->segments->len <= LISTED_SEGMENTS_MAX &&
            (!is_sibling ||
             (listing->number != version->number && of_dataset++ < LISTINGS_PER_DATASET))) {
            kept++;
            listed += listing->segments->len;
            continue;
        }
        g_array_append_vals(evicted, listing, 1);
        listing->segments = NULL;
        g_array_remove_index(listings->all, i);
    }
    Listing listing = {version->dataset, version->number, version->digest,
                       g_ptr_array_ref(segments)};
    g_array_append_val(listings->all, listing);
    pthread_mutex_unlock(&listings->lock);
}

/*
 * In order, the starts of the segments that may differ between the two. NULL if that is not known.
 */
static GPtrArray *starts_between(Store *store, const Listing *known, const Version *version)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    int64_t last = MAX(known->number, version->number);
    for (int64_t number = MIN(known->number, version->number) + 1; number <= last; number++) {
        g_autoptr(Version) other =
            number == version->number ? NULL : version_load(store, version->dataset, number, NULL);
        const Version *step = number == version->number ? version : other;
        if (!step || !version_add_changed_starts(step, starts))
            return NULL;
    }
    starts_sort(starts);
    return g_steal_pointer(&starts);
}

static uint64_t checksum_at(const GPtrArray *segments, GBytes *start)
{
    size_t index = segments_find_start(segments, 0, start);
    const Segment *segment = index < segments->len ? segments->pdata[index] : NULL;
    return segment && g_bytes_equal(segment->start, start) ? segment->checksum : 0;
}

/* NULL unless it adds up to the version's digest. A scan then finds out what is wrong. */
static GPtrArray *listing_follow(Store *store, const Listing *known, const Version *version)
{
    g_autoptr(GPtrArray) starts = starts_between(store, known, version);
    g_autoptr(GPtrArray) changes = segments_new();
    uint64_t digest = known->digest;
    for (size_t i = 0; starts && i < starts->len; i++) {
        if (i && g_bytes_equal(starts->pdata[i - 1], starts->pdata[i]))
            continue;
        Segment *state = state_find(store, version, starts->pdata[i], NULL);
        if (!state)
            return NULL;
        g_ptr_array_add(changes, state);
        digest += state->checksum - checksum_at(known->segments, starts->pdata[i]);
    }
    return starts && digest == version->digest ? segments_overlay(known->segments, changes) : NULL;
}

GPtrArray *segment_list(Store *store, const Version *version, GError **error)
{
    Listings *listings = store_listings(store);
    g_auto(Listing) known = listings_find_nearest(listings, version);
    GPtrArray *segments = NULL;
    if (known.number == version->number && known.digest == version->digest)
        segments = g_steal_pointer(&known.segments);
    else if (known.segments && ABS(known.number - version->number) <= VERSIONS_BETWEEN_MAX)
        segments = listing_follow(store, &known, version);
    if (!segments)
        segments = states_scan(store, version, error);
    if (segments)
        listings_keep(listings, version, segments);
    return segments;
}

bool segment_list_changes(Store *store, const Version *before, const Version *after,
                          GPtrArray *gone, GPtrArray *come)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (after->number != before->number + 1 || !version_add_changed_starts(after, starts))
        return false;
    uint64_t digest = before->digest;
    for (size_t i = 0; i < starts->len; i++) {
        g_autoptr(Segment) old = state_find(store, before, starts->pdata[i], NULL);
        g_autoptr(Segment) new = state_find(store, after, starts->pdata[i], NULL);
        if (!old || !new)
            return false;
        digest += new->checksum - old->checksum;
        if (old->rows)
            g_ptr_array_add(gone, g_steal_pointer(&old));
        if (new->rows)
            g_ptr_array_add(come, g_steal_pointer(&new));
    }
    return digest == after->digest;
}
