/* Tries a dropped file against its dataset: as rows in a drop folder, or else as settings. */
#include <sys/statvfs.h>

#include "fs/drop/drop.h"
#include "store/base/blocking.h"
#include "store/base/file.h"
#include "store/change/configure.h"

enum {
    SMALL_BYTES = 4 << 20,
    COMMIT_ROOM_BYTES = 256 * 1024,
    PAGE_OVERHEAD_PART = 16,
};

static Settings *settings_read(const Drop *drop, GError **error)
{
    if (drop->size > LIMIT_SETTINGS_BYTES) {
        error_set(error, ERROR_REFUSED, SETTINGS_NAME " is larger than the limit of %d bytes",
                  LIMIT_SETTINGS_BYTES);
        return NULL;
    }
    size_t size = (size_t)drop->size;
    g_autofree char *text = g_malloc0(size + 1);
    return file_read_at(drop->spool.fd, text, size, 0, error) ? settings_parse(text, size, error)
                                                              : NULL;
}

static LogEntry *settings_save(const Drop *drop, const Origin *origin, bool dry_run, GError **error)
{
    g_autoptr(Settings) settings = settings_read(drop, error);
    return settings ? dataset_configure(drop->drops->store, drop->folder->dataset, settings, origin,
                                        dry_run, error)
                    : NULL;
}

/* Fills in the trial's change, which then points into the file. */
static const Change *change_describe(Drop *drop, bool partial)
{
    const Node *folder = drop->folder;
    Trial *trial = &drop->trial;
    trial->whole = (InputFile){
        .name = drop->name, .fd = drop->spool.fd, .size = drop->size, .partial = partial};
    trial->input = trial->whole;
    trial->input.committed_size = folder->mode == MODE_REPLACE ? 0 : drop->accepted_size;
    trial->change = (Change){
        .dataset = folder->dataset,
        .mode = folder->mode,
        .interval = folder->interval,
        .input_name = drop->name,
        .open = input_open,
        .open_data = &trial->input,
        .whole_data = trial->input.committed_size ? &trial->whole : NULL,
    };
    return &trial->change;
}

bool trial_check_start(Drop *drop, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (drop_is_settings(drop)) {
        g_autoptr(Settings) settings = settings_read(drop, &refusal);
    } else if (input_kind(drop->name) == INPUT_TEXT && drop->spool.path) {
        about_to_block();
        change_check_columns(drop->drops->store, change_describe(drop, true), &refusal);
        drop->start_checks_left =
            error_is(refusal, ERROR_NO_ROWS) ? drop->start_checks_left - 1 : 0;
    }
    if (!refusal || error_code(refusal) != ERROR_REFUSED)
        return true;
    return fail(error, ERROR_REFUSED,
                "%s (the writer was told while it wrote, so it may have stopped early)",
                refusal->message);
}

/* The commit itself comes after the close has returned, too late to tell the writer. */
static bool check_room(const Drop *drop, int64_t chunk_bytes, GError **error)
{
    struct statvfs disk;
    int64_t needed = COMMIT_ROOM_BYTES + chunk_bytes + chunk_bytes / PAGE_OVERHEAD_PART;
    if (fstatvfs(drop->spool.fd, &disk) != 0 || disk.f_bavail * disk.f_frsize >= (uint64_t)needed)
        return true;
    return fail(error, ERROR_FULL, "there is no room on the store's disk to commit %s", drop->name);
}

static bool try_file(Drop *drop, GError **error)
{
    if (!drop->size)
        return fail(error, ERROR_NO_ROWS, "%s is empty", drop->name);
    if (drop_is_settings(drop)) {
        g_autoptr(LogEntry) preview = settings_save(drop, &(Origin){0}, true, error);
        return preview && check_room(drop, 0, error);
    }
    Trial *trial = &drop->trial;
    trial->prepared = change_prepare(drop->drops->store, change_describe(drop, false), error);
    return trial->prepared && check_room(drop, prepared_chunk_bytes(trial->prepared), error);
}

bool trial_run(Drop *drop, GError **error)
{
    Trial *trial = &drop->trial;
    if (!trial->done) {
        Drops *drops = drop->drops;
        sem_t *turns = drop->size > SMALL_BYTES ? &drops->large_turns : &drops->small_turns;
        while (sem_wait(turns) != 0)
            continue;
        int64_t start = g_get_monotonic_time();
        try_file(drop, &trial->refusal);
        sem_post(turns);
        trial->done = true;
        drop->effort.trials++;
        drop->effort.micros += g_get_monotonic_time() - start;
        drop->effort.last_size = drop->size;
    }
    return refusal_repeat(trial->refusal, error);
}

bool refusal_repeat(const GError *refusal, GError **error)
{
    return !refusal || fail(error, error_code(refusal), "%s", refusal->message);
}

LogEntry *trial_publish(Drop *drop, const Origin *origin, GError **error)
{
    return drop_is_settings(drop) ? settings_save(drop, origin, false, error)
                                  : prepared_publish(drop->trial.prepared, origin, error);
}

void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->prepared, prepared_free);
    g_clear_error(&trial->refusal);
    trial->done = false;
}
