/* Keeps the record of a mirror, and holds it against the table. */
#include "store/sql/mirror.h"

#include <inttypes.h>

#include "store/sql/mirror_keys.h"

static const char UNSEEN[] = "a change to this table could pass unseen";

/* The first row of the answer, which is empty if there is none. */
static GStrv ask_row(const Load *load, const char *script, GError **error)
{
    g_autoptr(GPtrArray) rows = load_ask_rows(load, script, error);
    if (!rows)
        return NULL;
    return rows->len ? g_ptr_array_steal_index(rows, 0) : g_new0(char *, 1);
}

static bool state_is(char *const *state, const char *kind)
{
    return g_strcmp0(state[STATE_KIND], kind) == 0;
}

static void set_state(Load *load, const char *text)
{
    g_free(load->state);
    load->state = g_strdup(text);
}

/*
 * Sets $S. Others' changes count as they did at @first, which may be NULL, so that one which is
 * published later is never taken for part of what was exported.
 */
static GStrv read_state(Load *load, char *const *first, GError **error)
{
    GStrv state = ask_row(load, load->connection->dialect->mirror->describe_state, error);
    set_state(load, "");
    if (!state || !state_is(state, "watched"))
        return state;
    int64_t changes = g_ascii_strtoll((first ?: state)[STATE_CHANGES], NULL, 10) +
                      g_ascii_strtoll(state[STATE_OWN_CHANGES], NULL, 10);
    g_autofree char *text = g_strdup_printf("%" PRId64 " %s", changes, state[STATE_DEFINITION]);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    set_state(load, digest);
    return state;
}

static bool watch(const Load *load, GError **error)
{
    g_autoptr(GError) cause = NULL;
    for (const char *const *script = load->connection->dialect->mirror->watch; *script; script++)
        load_execute(load, *script, cause ? NULL : &cause);
    return error_pass(error, &cause);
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

static void note_no_record(const Load *load, const GError *cause)
{
    notes_add(load->sent->notes, "the next mirror will send all rows too: %s", cause->message);
}

bool mirror_prepare(Load *load, const LoadScript *script)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    if (!mirror || !(script->makes_table || script->begin))
        return false;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) state = script->makes_table ? NULL : read_state(load, NULL, &cause);
    if (state && state_is(state, "opaque"))
        error_set(&cause, ERROR_REFUSED, "%s", UNSEEN);
    if (!cause && void_record(load, &cause) &&
        (!state || state_is(state, "watched") || watch(load, &cause)) &&
        load_execute(load, mirror->introduce, &cause))
        return true;
    note_no_record(load, cause);
    return false;
}

static bool is_spare(const Load *load)
{
    return g_str_equal(load->into, "$N");
}

bool mirror_record(Load *load, const LoadScript *script, const SqlRows *rows, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    if ((script->makes_table && !mirror_add_index(load, rows->schema, error)) ||
        !load_execute(load, mirror->analyze, error))
        return false;
    g_autoptr(GError) cause = NULL;
    if (script->makes_table && !watch(load, &cause)) {
        note_no_record(load, cause);
        return true;
    }
    set_state(load, "new");
    g_auto(GStrv) state = is_spare(load) ? NULL : read_state(load, NULL, error);
    return (state || is_spare(load)) && load_execute(load, mirror->record, error);
}

/* The rows are there, so a failure only makes the next mirror send them all. */
void mirror_confirm(Load *load)
{
    g_auto(GStrv) state = is_spare(load) ? read_state(load, NULL, NULL) : NULL;
    if (state)
        load_execute(load, load->connection->dialect->mirror->confirm, NULL);
}

/* Within the transaction: what has changed since the table's version, or why that is not known. */
static Changes *find_changes(Load *load, const SqlRows *rows, GStrv *state, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) record = ask_row(load, load->connection->dialect->mirror->recall, &cause);
    if (!error_is(cause, ERROR_NOT_FOUND) && !error_pass(error, &cause))
        return NULL;
    if (record && !(*state = read_state(load, NULL, error)))
        return NULL;
    if (!record || !*record)
        error_set(error, ERROR_REFUSED, "no earlier mirror to this table is recorded");
    else if (!*load->state || !g_str_equal(record[RECORD_STATE], load->state))
        error_set(error, ERROR_REFUSED, "the table may have been changed since the last mirror");
    else
        return changes_open(rows, record[RECORD_VERSION], error);
    return NULL;
}

bool mirror_send_changes(Load *load, const LoadScript *script, const SqlRows *rows, GError **error)
{
    const MirrorDialect *mirror = load->connection->dialect->mirror;
    SqlSent *sent = load->sent;
    if (!mirror || !script->begin) {
        notes_add(sent->notes, "all rows were sent: %s", UNSEEN);
        return true;
    }
    if (!load_execute(load, script->begin, error))
        return false;
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) first = NULL;
    g_autoptr(Changes) changes = find_changes(load, rows, &first, &cause);
    if (!changes || !load_execute(load, mirror->introduce, &cause) ||
        !mirror_delete_rows(load, script, changes, &cause)) {
        notes_add(sent->notes, "all rows were sent: %s", cause->message);
        /* A load that has failed halfway leaves the connection of no use. */
        return changes ? load_connect(load, error) : load_execute(load, "ROLLBACK", error);
    }

    const SqlRows added = changes_added(changes);
    if (added.count && !load_send(load, "$T", load->columns, &added, error))
        return false;
    g_auto(GStrv) last = read_state(load, first, error);
    if (!last || !load_execute(load, mirror->record, error) ||
        !load_execute(load, script->after, error))
        return false;
    sent->only_changes = true;
    sent->rows = added.count;
    sent->deleted = changes_removed(changes).count;
    notes_add(sent->notes, "%" PRId64 " deleted, %" PRId64 " sent", sent->deleted, sent->rows);
    return true;
}
