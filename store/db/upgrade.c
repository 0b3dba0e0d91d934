#include "store/db/upgrade.h"

#include <inttypes.h>
#include <sys/statvfs.h>

#include "store/base/file.h"
#include "store/base/progress.h"
#include "store/db/query.h"

static bool format_2_measure(G_GNUC_UNUSED Store *store, int64_t *bytes,
                             G_GNUC_UNUSED GError **error)
{
    *bytes = 16 << 10;
    return true;
}

/* Each segment of format 1 is a window of its own, so states and chunks stay as they are. */
static bool format_2_run(Store *store, GError **error)
{
    return script_run(store, "ALTER TABLE versions ADD COLUMN changes BLOB", error);
}

static const UpgradeStep STEPS[STORE_FORMAT - 1] = {{format_2_measure, format_2_run}};

const Upgrades STORE_UPGRADES = {STEPS, G_N_ELEMENTS(STEPS)};

/* What a step writes goes into the write-ahead log, and from there into the database. */
static bool step_finds_room(Store *store, const UpgradeStep *step, GError **error)
{
    int64_t bytes;
    struct statvfs disk;
    g_autofree char *directory = g_path_get_dirname(pool_path(store_pool(store)));
    if (!step->measure(store, &bytes, error))
        return false;
    if (statvfs(directory, &disk) != 0)
        return fail_errno(error, "cannot find the free space of %s", directory);
    uint64_t needed = 2 * (uint64_t)bytes, free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    if (needed <= free_bytes)
        return true;
    g_autofree char *need = g_format_size(needed);
    g_autofree char *have = g_format_size(free_bytes);
    return fail(error, ERROR_FULL,
                "that needs %s in %s, which has %s free: make room, and try again", need, directory,
                have);
}

/*
 * A mount upgrades its store before it takes its lock, so one that holds it now is of an earlier
 * release. That read the format only once, and would take newer records for damage.
 */
static bool check_unmounted(Store *store, GError **error)
{
    g_autofree char *directory = g_path_get_dirname(pool_path(store_pool(store)));
    g_autofree char *lock = g_build_filename(directory, STORE_MOUNT_LOCK_NAME, NULL);
    return !file_is_locked(lock) ||
           fail(error, ERROR_BUSY,
                "an earlier release of seriesfs has it mounted: unmount it, and mount it again");
}

/* Reads @format under the lock, since another process may have taken the step meanwhile. */
static bool step_take(Store *store, Upgrades upgrades, int64_t *format, GError **error)
{
    g_autoptr(Txn) txn = txn_begin(store, error);
    if (!txn || !query_value(store, "PRAGMA user_version", NULL, format, error))
        return false;
    if (*format > upgrades.count)
        return true;
    const UpgradeStep *step = &upgrades.steps[*format - 1];
    g_autofree char *raise = g_strdup_printf("PRAGMA user_version = %" PRId64, ++*format);
    progress_report("Upgrading the store", 0, 0);
    return check_unmounted(store, error) && step_finds_room(store, step, error) &&
           step->run(store, error) && script_run(store, raise, error) && txn_commit(txn, error);
}

bool store_upgrade(Store *store, Upgrades upgrades, GError **error)
{
    for (int64_t format = 0; format <= upgrades.count; pool_truncate_log(store_pool(store))) {
        if (!step_take(store, upgrades, &format, error)) {
            g_prefix_error(error, "cannot upgrade the store %s: ", store_directory(store));
            return false;
        }
    }
    return true;
}
