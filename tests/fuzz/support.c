#include "tests/fuzz/support.h"

#include <sys/mman.h>
#include <unistd.h>

#include "store/base/file.h"
#include "store/input/input.h"

Store *fuzz_store(void)
{
    static Store *store;
    if (!store) {
        g_autofree char *directory = g_dir_make_tmp("seriesfs-fuzz-XXXXXX", NULL);
        store = store_open(directory, true, NULL);
    }
    g_assert(store);
    return store;
}

void fuzz_import(const char *file_name, const void *bytes, size_t size, const char *dataset)
{
    InputFile file = {.name = file_name, .fd = memfd_create("input", 0), .size = (int64_t)size};
    file_write(file.fd, bytes, size, NULL);
    Change change = {.new_name = dataset ? dataset : "draft",
                     .input_name = file_name,
                     .open = input_open,
                     .open_data = &file};
    g_autoptr(GError) error = NULL;
    g_autoptr(Prepared) prepared = change_prepare(fuzz_store(), &change, &error);
    g_assert(prepared || error_is(error, ERROR_REFUSED) || error_is(error, ERROR_ACCIDENT) ||
             error_is(error, ERROR_NO_ROWS));
    if (dataset) {
        g_autoptr(LogEntry) entry = prepared_publish(prepared, &(Origin){0}, NULL);
        g_assert(entry);
    }
    close(file.fd);
}
