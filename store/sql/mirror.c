/* Keeps the record of a mirror, and holds it against the table. */
#include "store/sql/mirror.h"

#include <inttypes.h>

#include "store/sql/mirror_keys.h"

static const char UNSEEN[] = "a change to this table could pass unseen";
static const char CHANGED[] = "the table may have been changed since the last mirror";

/* The first row of the answer, which is empty if there is none. */
static GStrv ask_row(const Load *load, const char *script, GError **error)
{
    g_autoptr(GPtrArray) rows = load_ask_rows(load, script, error);
    if (!rows)
        return NULL;
    return rows->len ? g_ptr_array_steal_index(rows, 0) : g_new0(char *, 1);
}

static void set_state(Load *load, const char *text)
{
    g_free(load->state);
    load->state = g_strdup(text);
}

/*
 * Others' writes count as they did at the first call, which sets *@first, so that one which is
 * published later is never taken for part of what was exported.
 */
static bool describe_writes(const Load *load, GStrv *first, GString *text, GError **error)
{
    g_auto(GStrv) state = ask_row(load, load->connection->dialect->mirror->count_writes, error);
    if (!state || g_strcmp0(state[STATE_IS_COUNTED], "1") != 0)
        return state;
    if (!*first)
        *first = g_strdupv(state);
    int64_t changes = g_ascii_strtoll((*first)[STATE_CHANGES], NULL, 10) +
                      g_ascii_strtoll(state[STATE_OWN_CHANGES], NULL, 10);
    g_string_printf(text, "%" PRId64 " %s", changes, state[STATE_DEFINITION]);
    return true;
}

static bool describe_rows(const Load *load, GString *text, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    g_auto(GStrv) sum = ask_row(load, mirror->checksum, error);
    if (!sum || !sum[0] || !*sum[1])
        return sum;
    g_autoptr(GPtrArray) columns = load_ask_rows(load, mirror->list_columns, error);
    g_string_assign(text, sum[1]);
    for (guint i = 0; columns && i < columns->len; i++) {
        char *const *column = columns->pdata[i];
        g_string_append_printf(text, "\n%s\n%s", column[0], column[1]);
    }
    return columns;
}

/* Sets $S, which is empty if changes to the table could pass unseen. */
static bool read_state(Load *load, GStrv *first, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (load->connection->dialect->mirror->count_writes ? !describe_writes(load, first, text, error)
                                                        : !describe_rows(load, text, error))
        return false;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    set_state(load, text->len ? digest : "");
    return true;
}

/* A void record shows that this user may write one, which must be known before the transaction. */
static bool void_record(Load *load, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    g_autoptr(GError) cause = NULL;
    set_state(load, "");
    if (load_execute(load, mirror->record, &cause) || !error_is(cause, ERROR_NOT_FOUND))
        return error_pass(error, &cause);
    /* Another export may be making it too. */
    g_clear_error(&cause);
    load_execute(load, mirror->make_records, &cause);
    return load_execute(load, mirror->record, cause ? NULL : error) ||
           (cause && error_pass(error, &cause));
}

bool mirror_prepare(Load *load, const LoadScript *script)
{
    if (!load->connection->dialect->mirror || !(script->makes_table || script->begin))
        return false;
    g_autoptr(GError) cause = NULL;
    if (void_record(load, &cause))
        return true;
    notes_add(load->sent->notes,
              "the next mirror will send all rows too, as it cannot write to table "
              "seriesfs_mirrors: %s",
              cause->message);
    return false;
}

bool mirror_record(Load *load, const LoadScript *script, const SqlRows *rows, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    g_auto(GStrv) first = NULL;
    return (!script->makes_table || mirror_add_index(load, rows->schema, error)) &&
           load_execute(load, mirror->analyze, error) && read_state(load, &first, error) &&
           load_execute(load, mirror->record, error);
}

/* Reads the whole table, for writes that the server has not counted yet. */
static bool check_rows(const Load *load, const LoadScript *script, int64_t expected, GError **error)
{
    g_autofree char *query =
        g_strconcat(load->connection->dialect->mirror->count_rows, script->own_rows, NULL);
    g_auto(GStrv) counts = ask_row(load, query, error);
    if (!counts)
        return false;
    return (*counts && g_ascii_strtoll(counts[0], NULL, 10) == expected &&
            g_str_equal(counts[1], "0")) ||
           fail(error, ERROR_REFUSED, "%s", CHANGED);
}

static bool check_state(Load *load, const char *recorded, GStrv *first, GError **error)
{
    if (!read_state(load, first, error))
        return false;
    if (!*load->state)
        return fail(error, ERROR_REFUSED, "%s", UNSEEN);
    return g_str_equal(recorded, load->state) || fail(error, ERROR_REFUSED, "%s", CHANGED);
}

/* Within the transaction: what has changed since the table's version, or why that is not known. */
static Changes *find_changes(Load *load, const LoadScript *script, const SqlRows *rows,
                             GStrv *first, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) record = ask_row(load, mirror->recall, &cause);
    if (!error_is(cause, ERROR_NOT_FOUND) && !error_pass(error, &cause))
        return NULL;
    if (!record || !*record) {
        error_set(error, ERROR_REFUSED, "no earlier mirror to this table is recorded");
        return NULL;
    }
    /* Before the state, so that the writes of a session that ends in between are in that. */
    g_autoptr(GPtrArray) writers = load_ask_rows(load, mirror->find_writers, error);
    if (!writers || !check_state(load, record[RECORD_STATE], first, error))
        return NULL;
    g_autoptr(Changes) changes = changes_open(rows, record[RECORD_VERSION], error);
    if (!changes)
        return NULL;
    int64_t held = rows->count - changes_added(changes).count + changes_removed(changes).count;
    return !writers->len || check_rows(load, script, held, error) ? g_steal_pointer(&changes)
                                                                  : NULL;
}

bool mirror_send_changes(Load *load, const LoadScript *script, const SqlRows *rows, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    SqlSent *sent = load->sent;
    if (!mirror || !script->begin) {
        notes_add(sent->notes, "all rows were sent: %s",
                  mirror ? "the table's engine has no transactions" : UNSEEN);
        return true;
    }
    load->into = "$T";
    if (!load_execute(load, script->begin, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) first = NULL;
    g_autoptr(Changes) changes = find_changes(load, script, rows, &first, &cause);
    if (!changes || !mirror_delete_rows(load, script, changes, &cause)) {
        notes_add(sent->notes, "all rows were sent: %s", cause->message);
        /* A load that has failed halfway leaves the connection of no use. */
        return changes ? load_connect(load, error) : load_execute(load, "ROLLBACK", error);
    }

    const SqlRows added = changes_added(changes);
    if (added.count && !load_send(load, "$T", load->columns, &added, error))
        return false;
    bool wrote = added.count || changes_removed(changes).count;
    if ((wrote && !read_state(load, &first, error)) || !load_execute(load, mirror->record, error) ||
        !load_execute(load, script->after, error))
        return false;
    sent->only_changes = true;
    sent->rows = added.count;
    sent->deleted = changes_removed(changes).count;
    notes_add(sent->notes, "%" PRId64 " deleted, %" PRId64 " sent", sent->deleted, sent->rows);
    return true;
}
