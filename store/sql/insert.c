/* The rows of one INSERT. */
#include "store/sql/insert.h"

/* SQL Server takes 1,000 rows and 2,100 parameters in a statement. More would gain little. */
enum {
    INSERT_ROWS = 1000,
    INSERT_VALUES = 2000,
    INSERT_BYTES = 1 << 20,
};

void insert_init(Insert *insert, const char *target, size_t columns)
{
    insert_clear(insert);
    *insert = (Insert){g_strdup(target), columns, g_string_new(NULL),
                       g_array_new(false, false, sizeof(size_t))};
}

void insert_clear(Insert *insert)
{
    if (!insert->target)
        return;
    g_free(insert->target);
    g_string_free(insert->bytes, true);
    g_array_unref(insert->lengths);
}

void insert_add(Insert *insert, Text value)
{
    g_string_append_len(insert->bytes, value.bytes, (gssize)value.length);
    g_array_append_val(insert->lengths, value.length);
}

bool insert_is_full(const Insert *insert)
{
    return insert->bytes->len >= INSERT_BYTES ||
           insert->lengths->len + insert->columns >
               MIN(INSERT_VALUES, INSERT_ROWS * insert->columns);
}

char *insert_print(const Insert *insert)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s VALUES (?", insert->target);
    for (size_t i = 1; i < insert->lengths->len; i++)
        g_string_append(sql, i % insert->columns ? ",?" : "),(?");
    return g_string_free(g_string_append_c(sql, ')'), false);
}

void insert_empty(Insert *insert)
{
    g_string_truncate(insert->bytes, 0);
    g_array_set_size(insert->lengths, 0);
}
