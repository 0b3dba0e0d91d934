/* Empties the spool after a daemon has died. A file is either in the log, or goes to rejected/. */
#include <sys/stat.h>

#include "fs/drop/drop.h"
#include "fs/drop/record.h"
#include "store/base/system_log.h"

static void recover_file(Store *store, const char *file_name)
{
    SpoolLabel label;
    if (!spool_label_parse(file_name, &label))
        return;
    Spool spool = {g_build_filename(store_spool_directory(store), file_name, NULL), -1};
    struct stat status;
    bool is_settled = spool_label_is_settled(&label) || name_is_litter(label.name) ||
                      (stat(spool.path, &status) == 0 && status.st_size == 0);
    g_autoptr(GError) error = NULL;
    if (!is_settled && !log_names_spool(store, label.dataset, label.token, &is_settled, &error))
        system_log(LOG_ERR, "cannot tell whether %s was committed: %s", label.name, error->message);

    if (is_settled) {
        spool_remove(&spool);
        return;
    }
    g_autoptr(GError) refusal = NULL;
    error_set(&refusal, ERROR_REFUSED,
              "the last save of %s was not committed when the mount stopped, and may be "
              "incomplete; if it is whole, move it back to the folder that it was meant for, where "
              "rows that it had before are not applied again",
              label.name);
    record_refusal(store, NULL, &label, &spool, refusal);
}

bool drops_recover(Store *store, GError **error)
{
    g_autoptr(GDir) spool = g_dir_open(store_spool_directory(store), 0, error);
    for (const char *name; spool && (name = g_dir_read_name(spool));)
        recover_file(store, name);
    return spool != NULL;
}
