#include "store/db/checksum.h"

#include <glib.h>
#include <xxhash.h>

static int64_t values_checksum(sqlite3_value **values, int count)
{
    uint64_t checksum = 0;
    for (int i = 0; i < count; i++) {
        if (sqlite3_value_type(values[i]) == SQLITE_INTEGER) {
            int64_t number = GINT64_TO_LE(sqlite3_value_int64(values[i]));
            checksum = XXH3_64bits_withSeed(&number, sizeof number, checksum);
        } else {
            const void *bytes = sqlite3_value_blob(values[i]);
            checksum = XXH3_64bits_withSeed(bytes, sqlite3_value_bytes(values[i]), checksum);
        }
    }
    return (int64_t)checksum;
}

static void checksum_call(sqlite3_context *context, int count, sqlite3_value **values)
{
    sqlite3_result_int64(context, values_checksum(values, count));
}

static void verified_call(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (count && sqlite3_value_int64(values[0]) == values_checksum(values + 1, count - 1)) {
        sqlite3_result_int(context, 1);
        return;
    }
    sqlite3_result_error(context, "a record is damaged", -1);
    sqlite3_result_error_code(context, SQLITE_CORRUPT);
}

int checksum_functions_add(sqlite3 *db)
{
    int status =
        sqlite3_create_function(db, "checksum", -1, SQLITE_UTF8, NULL, checksum_call, NULL, NULL);
    if (status != SQLITE_OK)
        return status;
    return sqlite3_create_function(db, "verified", -1, SQLITE_UTF8, NULL, verified_call, NULL,
                                   NULL);
}
