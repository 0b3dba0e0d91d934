#include "fs/cli/preview.h"

#include "fs/cli/command.h"

enum {
    ROWS_USUAL = 10,
    ROWS_MAX = 10000,
};

static int64_t rows;

gboolean preview_take_option(G_GNUC_UNUSED const char *option, const char *value,
                             G_GNUC_UNUSED void *data, GError **error)
{
    rows = ROWS_USUAL;
    return !value || g_ascii_string_to_signed(value, 10, 1, ROWS_MAX, &rows, NULL) ||
           fail(error, ERROR_USAGE, "--preview takes a number from 1 to %d, not \"%s\"", ROWS_MAX,
                value);
}

int64_t preview_rows(void)
{
    return rows;
}

bool preview_report(Preview *preview, GError **error)
{
    g_autoptr(Preview) taken = preview;
    if (!taken)
        return false;
    if (command_prints_json()) {
        command_print(taken->json, "");
        return true;
    }
    if (taken->refusal)
        terminal_printf(stderr, "seriesfs: a pull would be refused: %s\n", taken->refusal);
    else
        terminal_printf(stderr, "%s", taken->choices);
    g_autoptr(Content) csv = content_of_bytes(g_bytes_new(taken->csv->str, taken->csv->len));
    return terminal_write(csv, error);
}
