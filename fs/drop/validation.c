/* Tries a dropped file against its dataset: as rows in a drop folder, or else as settings. */
#include "fs/drop/validation.h"

#include <sys/statvfs.h>

#include "fs/drop/record.h"
#include "store/base/blocking.h"
#include "store/base/file.h"
#include "store/change/configure.h"
#include "store/edit/edit.h"
#include "store/table/settings_ini.h"

enum {
    SMALL_BYTES = 4 << 20,
    COMMIT_ROOM_BYTES = 256 * 1024,
    PAGE_OVERHEAD_ONE_IN = 16,
    START_CHECKS_MAX = 64,
    EAGER_RUNS = 8,
    EAGER_MICROS = 250000,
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

/* The change that the file asks for, as it reads from @input. */
static Change change_describe(const Drop *drop, InputFile *input)
{
    const Node *folder = drop->folder;
    *input = (InputFile){.name = drop->name, .fd = drop->spool.fd, .size = drop->size};
    return (Change){
        .dataset = folder->dataset,
        .mode = folder->mode,
        .interval = folder->interval,
        .scope = folder->scope,
        .confirmed = drop->earlier_refusal,
        .input_name = drop->name,
        .files = input,
        .file_count = 1,
    };
}

bool validation_check_start(Drop *drop, GError **error)
{
    ValidationCost *cost = &drop->cost;
    g_autoptr(GError) refusal = NULL;
    if (drop_kind(drop) == DROP_SETTINGS) {
        g_autoptr(Settings) settings = settings_read(drop, &refusal);
    } else if (drop_kind(drop) == DROP_ROWS && input_kind(drop->name) == INPUT_TEXT &&
               drop->spool.path && !drop->accepted_size && !cost->has_good_start &&
               cost->start_checks++ < START_CHECKS_MAX) {
        about_to_block();
        InputFile input;
        Change change = change_describe(drop, &input);
        input.partial = true;
        change_check_columns(drop->drops->store, &change, &refusal);
        cost->has_good_start = !error_is(refusal, ERROR_NO_ROWS);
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
    int64_t needed = COMMIT_ROOM_BYTES + chunk_bytes + chunk_bytes / PAGE_OVERHEAD_ONE_IN;
    if (fstatvfs(drop->spool.fd, &disk) != 0 || disk.f_bavail * disk.f_frsize >= (uint64_t)needed)
        return true;
    return fail(error, ERROR_FULL, "there is no room on the store's disk to commit %s", drop->name);
}

bool refusal_repeat(const GError *refusal, GError **error)
{
    if (refusal)
        g_propagate_error(error, g_error_copy(refusal));
    return !refusal;
}

bool validation_is_affordable(const Drop *drop)
{
    const ValidationCost *cost = &drop->cost;
    return drop->validation.done || cost->runs < EAGER_RUNS || cost->micros < EAGER_MICROS ||
           drop->size >= 2 * cost->last_size;
}

Repeat validation_repeats(Drop *drop)
{
    const Arrival *arrival = drop->validation.arrival;
    struct timespec mtime;
    return arrival ? arrival_repeats(arrival, drop_given_mtime(drop, &mtime)) : REPEAT_NO;
}

static bool prepare(Drop *drop, GError **error)
{
    Validation *validation = &drop->validation;
    Store *store = drop->drops->store;
    g_autofree char *user = user_name(drop->user);
    if (drop_kind(drop) == DROP_ROWS)
        validation->prepared = edit_prepare(store, &validation->change, user, error);
    else if (drop_kind(drop) == DROP_WORKBOOK)
        validation->prepared =
            edit_prepare_in_place(store, &validation->change, user, drop->window, error);
    else if ((validation->settings = settings_read(drop, error)))
        validation->prepared =
            configure_prepare(store, drop->folder->dataset, validation->settings, error);
    return validation->prepared &&
           check_room(drop, prepared_chunk_bytes(validation->prepared), error);
}

static bool validate(Drop *drop, GError **error)
{
    Validation *validation = &drop->validation;
    validation->change = change_describe(drop, &validation->input);
    if (drop_kind(drop) == DROP_ROWS) {
        validation->arrival = arrival_open(drop->drops->store, &validation->change,
                                           &validation->input, &drop->accepted, error);
        if (!validation->arrival)
            return false;
    }
    if (!drop->size)
        return fail(error, ERROR_NO_ROWS, "%s is empty", drop->name);
    return validation_repeats(drop) == REPEAT_YES || prepare(drop, error);
}

bool validation_run(Drop *drop, GError **error)
{
    Validation *validation = &drop->validation;
    if (!validation->done) {
        Drops *drops = drop->drops;
        sem_t *turns = drop->size > SMALL_BYTES ? &drops->large_turns : &drops->small_turns;
        while (sem_wait(turns) != 0)
            continue;
        int64_t start = g_get_monotonic_time();
        validate(drop, &validation->refusal);
        sem_post(turns);
        validation->done = true;
        drop->cost.runs++;
        drop->cost.micros += g_get_monotonic_time() - start;
        drop->cost.last_size = drop->size;
    }
    return refusal_repeat(validation->refusal, error);
}

void validation_refresh(Drop *drop)
{
    const Validation *validation = &drop->validation;
    bool writer_was_told = validation->refusal && !error_is(validation->refusal, ERROR_NO_ROWS);
    if (validation->arrival && !writer_was_told && !arrival_is_current(validation->arrival))
        validation_clear(drop);
}

void validation_clear(Drop *drop)
{
    Validation *validation = &drop->validation;
    g_clear_pointer(&validation->prepared, prepared_free);
    g_clear_pointer(&validation->arrival, arrival_free);
    g_clear_pointer(&validation->settings, settings_free);
    g_clear_error(&validation->refusal);
    validation->done = false;
}

bool validation_publish(Drop *drop, Origin origin, GError **error)
{
    Validation *validation = &drop->validation;
    Arrival *arrival = validation->arrival;
    struct timespec mtime;
    /* A file that seemed a repeat was not prepared, and may have got another mtime since. */
    if ((!validation->prepared && !prepare(drop, error)) ||
        (arrival && !arrival_sign(arrival, drop_given_mtime(drop, &mtime), &origin, error)))
        return false;
    g_autoptr(LogEntry) entry = prepared_publish(validation->prepared, &origin, error);
    if (entry && arrival)
        arrival_committed(arrival, entry);
    return entry != NULL;
}

void validation_amend_receipt(Drop *drop, const struct timespec *mtime)
{
    if (!spool_open(&drop->spool, NULL))
        return;
    InputFile input;
    Change change = change_describe(drop, &input);
    g_autoptr(Arrival) arrival =
        arrival_open(drop->drops->store, &change, &input, &drop->accepted, NULL);
    if (arrival)
        arrival_amend(arrival, mtime, NULL);
}
