#include "store/edit/edit.h"

#include <inttypes.h>

#include "store/change/accident/accident.h"
#include "store/change/apply_settings.h"
#include "store/change/intake/scope.h"
#include "store/change/merge/rows.h"
#include "store/change/obey_rules.h"
#include "store/db/query.h"
#include "store/db/upkeep.h"
#include "store/edit/accidents.h"
#include "store/input/split/faults.h"
#include "store/select/selector.h"
#include "store/table/column_settings.h"
#include "store/table/key.h"
#include "store/table/renames.h"
#include "store/value/number.h"

typedef struct {
    Prepared prepared;
    Change change;
    bool is_in_place;
    Imprint imprint;
    Signature signature;
    Settings *settings; /* with those that hold for this change alone */

    Edits edits; /* against the version that it was made from */
    SheetSizes sizes;
    size_t shown_columns, kept_rows;
    bool has_some_columns;
    char *memo_name; /* NULL unless its saves follow each other */
    char *last_save; /* as the draft found it */
} Edit;

static const char *edit_name(const Edit *edit)
{
    return edit->change.files->name;
}

static bool has_padded_cell(const Block *rows, size_t column)
{
    for (size_t row = 0; row < rows->rows; row++)
        if (number_has_spare_zeros(vector_get(&rows->columns[column], row)))
            return true;
    return false;
}

/* A typed key may be padded or a finer time, and under updates/merge/ a sheet may bring columns. */
static void draft_fit_columns(Draft *draft, const Edit *edit)
{
    const Schema *saved = edit->edits.schema;
    g_autofree int *stored = schema_pair(saved, draft->schema);
    g_autoptr(Schema) schema = schema_copy(draft->schema);
    for (size_t i = 0; i < saved->count; i++) {
        Column column = saved->columns[i];
        if (stored[i] >= 0 && schema_is_key(saved, i) && column.type == TYPE_TIMESTAMP) {
            TimePrecision *precision = &schema->columns[stored[i]].time.precision;
            *precision = MAX(*precision, column.time.precision);
        } else if (stored[i] >= 0 && schema_is_key(saved, i)) {
            schema->columns[stored[i]].padded |= has_padded_cell(edit->edits.after, i);
        } else if (stored[i] < 0 && i >= edit->shown_columns) {
            column.id = ++schema->last_id;
            column.late = true;
            schema_add_apart(schema, &column);
            draft->restructured = true;
        }
    }
    if (!schema_equal(schema, draft->schema))
        draft_set_schema(draft, schema);
}

/* Whoever presses Save can correct a cell, so `invalid = blank` must not erase it unseen. */
static bool draft_obey_edited(Draft *draft, const Edit *edit, GError **error)
{
    Settings *own = draft->settings;
    g_autoptr(Settings) strict = settings_copy(own);
    EACH_COLUMN_SETTINGS(section, own)
        if (edit->is_in_place && section->blanks)
            column_setting_set(strict, section->name, COLUMN_INVALID, NULL, NULL);
    draft->settings = strict;
    bool obeys = draft_obey_rules(draft, edit_name(edit), edit->prepared.spill, error);
    draft->settings = own;
    return obeys;
}

static bool draft_merge_edits(Draft *draft, const Edit *edit, const Edits *edits, GError **error)
{
    if (edits_are_none(edits))
        return true;
    g_autoptr(Source) changes = edits_open_changes(edits);
    Merge merge = {edit_name(edit), changes, .some_columns = edit->has_some_columns,
                   .sent = edit->edits.after};
    g_autoptr(GError) cause = NULL;
    merge_rows(draft, &merge, edit->prepared.spill, &cause);
    if (error_is(cause, ERROR_CONFLICT) && error_problems(cause))
        error_append(
            cause,
            "\nHere base is what the workbook had, ours what the dataset has now, and theirs "
            "what was saved. Put those cells back and save again, or open edit/data.xlsx anew");
    if (!error_pass(error, &cause) || !draft_obey_edited(draft, edit, error))
        return false;
    draft_follow_schema(draft);
    return true;
}

/* No save of a workbook of the newest version can have changed anything yet. */
static bool tell_untraced(const Edit *edit, const Draft *draft, bool *is_untraced, GError **error)
{
    int64_t version = edit->imprint.version, horizon = 0;
    bool may_be = edit->memo_name && !edit->last_save && !edit->signature.is_as_made &&
                  version != draft->dataset->head;
    if (may_be &&
        !last_saves_horizon(edit->prepared.store, edit->prepared.dataset, &horizon, error))
        return false;
    *is_untraced = may_be && version <= horizon;
    return true;
}

static bool edit_draft(Prepared *prepared, GError **error)
{
    Edit *edit = (Edit *)prepared;
    g_autoptr(Txn) txn = txn_begin_read(prepared->store, error);
    Draft *draft = txn ? prepared_begin_draft(prepared, error) : NULL;
    g_clear_pointer(&edit->last_save, g_free);
    g_auto(Succession) succession = {0};
    if (!draft ||
        (edit->memo_name && !draft_memo_get(draft, edit->memo_name, &edit->last_save, error)) ||
        !change_check_version(&edit->change, draft->dataset->head, error) ||
        !last_save_follow(edit->last_save, &edit->edits, edit->signature, &succession, error))
        return false;
    notes_add(draft->notes, "edits to a workbook of version %" PRId64 "%s%s", edit->imprint.version,
              *edit->imprint.selectors ? ", " : "", edit->imprint.selectors);
    if (succession.is_rival)
        notes_add(draft->notes, "a copy of it was saved before, whose edits stay");
    if (edit->kept_rows)
        notes_add(draft->notes,
                  "%zu of its rows are not in the sheet, and stay: only edit/ deletes",
                  edit->kept_rows);
    if (edit->memo_name)
        draft_memo_set(draft, edit->memo_name, succession.memo);
    draft_fit_columns(draft, edit);
    Save save = {&edit->change, edit->settings, &succession, .sizes = edit->sizes};
    if (!tell_untraced(edit, draft, &save.is_untraced, error) ||
        !save_check_accidents(&save, draft, prepared->spill, error) ||
        !draft_merge_edits(draft, edit, &succession.edits, error))
        return false;
    Counts *counts = &draft->counts;
    counts->unchanged = MAX(edit->sizes.saved_rows - counts->added - counts->changed, 0);
    return true;
}

/* A save that made no version has still replaced the memo. */
static bool edit_holds(const Prepared *prepared)
{
    const Edit *edit = (const Edit *)prepared;
    g_autofree char *now = NULL;
    return !edit->memo_name ||
           !memo_get(prepared->store, prepared->dataset, edit->memo_name, &now, NULL) ||
           g_strcmp0(now, edit->last_save) == 0;
}

static bool edit_record(const Prepared *prepared, G_GNUC_UNUSED const LogEntry *entry,
                        GError **error)
{
    const Edit *edit = (const Edit *)prepared;
    return !edit->memo_name || edit->last_save ||
           last_saves_trim(prepared->store, prepared->dataset, error);
}

static void edit_clear(Prepared *prepared)
{
    Edit *edit = (Edit *)prepared;
    imprint_clear(&edit->imprint);
    g_clear_pointer(&edit->settings, settings_free);
    edits_clear(&edit->edits);
    g_free(edit->memo_name);
    g_free(edit->last_save);
}

/* Two datasets may each have added a column under one id. */
static bool columns_are_kept(const Schema *base, const Schema *newest)
{
    for (size_t i = 0; i < base->count; i++) {
        int found = schema_find(newest, base->columns[i].name);
        if (found < 0 || newest->columns[found].id != base->columns[i].id)
            return false;
    }
    return true;
}

/* `sync --merge` may have moved the workbook's version to a branch. Its hash tells it there. */
static Snapshot *open_moved_base(const Edit *edit, const Dataset *dataset)
{
    Store *store = edit->prepared.store;
    g_autoptr(Version) newest = version_load(store, dataset->id, dataset->head, NULL);
    g_autoptr(GTree) names = newest ? dataset_names(store, NULL) : NULL;
    for (GTreeNode *at = names ? g_tree_node_first(names) : NULL; at; at = g_tree_node_next(at)) {
        int64_t other = (int64_t)GPOINTER_TO_SIZE(g_tree_node_key(at));
        g_auto(Imprint) stored = {0};
        if (!imprint_of_version(store, other, edit->imprint.version, "", &stored, NULL) ||
            !g_str_equal(stored.hash, edit->imprint.hash) ||
            !strpbrk(stored.hash, "123456789abcdef"))
            continue;
        g_autoptr(Snapshot) base = snapshot_open(store, other, stored.version, NULL);
        if (base && columns_are_kept(base->version->schema, newest->schema))
            return g_steal_pointer(&base);
    }
    return NULL;
}

/* Here and below, ERROR_NOT_FOUND says that the workbook cannot be held against its version. */
static Snapshot *open_base(const Edit *edit, const Dataset *own, GError **error)
{
    Store *store = edit->prepared.store;
    int64_t dataset = edit->prepared.dataset, number = edit->imprint.version;
    g_auto(Imprint) stored = {0};
    g_autoptr(GError) cause = NULL;
    if (imprint_of_version(store, dataset, number, "", &stored, &cause) &&
        g_str_equal(stored.hash, edit->imprint.hash))
        return snapshot_open(store, dataset, number, error);
    if (cause && !error_is(cause, ERROR_NOT_FOUND)) {
        error_pass(error, &cause);
        return NULL;
    }
    Snapshot *moved = version_is_pruned(store, dataset, number) ? NULL : open_moved_base(edit, own);
    if (!moved)
        error_set(error, ERROR_NOT_FOUND, "it was made from a version %" PRId64 " that %s", number,
                  version_is_pruned(store, dataset, number) ? "has been pruned"
                                                            : "this store does not have");
    return moved;
}

static bool read_selection(const Edit *edit, const Schema *schema, Selection *selection,
                           GError **error)
{
    g_auto(GStrv) names = g_strsplit(edit->imprint.selectors, "/", -1);
    const char *const *rest = (const char *const *)names;
    bool finished;
    if (!selection_read_path(selection, schema, &rest, &finished, NULL) || !finished || *rest ||
        !selection_is_editable(selection))
        return fail(error, ERROR_NOT_FOUND, "it was made from %s, which cannot be edited",
                    edit->imprint.selectors);
    return true;
}

/* Only keys are held to a selection: a cell that `where` chose by may well be what is mended. */
static bool check_inside(const Edit *edit, const Block *rows, const Selection *selection,
                         GError **error)
{
    const Schema *schema = edit->edits.schema;
    g_autoptr(GArray) on_keys = g_array_new(false, false, sizeof(Condition));
    for (size_t i = 0; i < selection->conditions->len; i++) {
        const Condition *condition = &g_array_index(selection->conditions, Condition, i);
        int column = condition->column ? schema_find(schema, condition->column) : -1;
        if (!condition->column || (column >= 0 && schema_is_key(schema, column)))
            g_array_append_vals(on_keys, condition, 1);
    }
    g_autofree bool *unmet = rows->rows ? conditions_unmet(on_keys, schema, rows) : NULL;
    for (size_t row = 0; row < rows->rows; row++) {
        if (!unmet[row] && interval_holds(selection->times, rows->times[row]))
            continue;
        g_autofree char *key = key_describe(schema, rows, row);
        return refuse(error, edit_name(edit), rows->lines ? rows->lines[row] : 0,
                      "%s is outside the rows that this workbook is for", key);
    }
    return true;
}

static Settings *edit_settings(const Edit *edit, const Dataset *dataset, GError **error)
{
    g_autoptr(Settings) settings = settings_copy(dataset->settings);
    char *const *overrides = edit->change.overrides;
    if (!settings_override(settings, overrides, true, error))
        return NULL;
    if (!settings_equal(settings, dataset->settings)) {
        error_set(error, ERROR_NOT_FOUND, "it comes with new settings for the dataset");
        return NULL;
    }
    return settings_override(settings, overrides, false, error) ? g_steal_pointer(&settings) : NULL;
}

static bool edit_read(Edit *edit, const Archive *archive, const Dataset *dataset, GError **error)
{
    const Selection *scope = edit->change.scope;
    g_auto(Selection) selection = selection_all();
    const Settings *settings = edit->settings = edit_settings(edit, dataset, error);
    g_autoptr(Snapshot) base = settings ? open_base(edit, dataset, error) : NULL;
    g_autoptr(Version) newest =
        base ? version_load(base->store, dataset->id, dataset->head, error) : NULL;
    if (!newest || !read_selection(edit, base->version->schema, &selection, error) ||
        !scope_check(scope, newest->schema, settings, error))
        return false;
    bool merges = edit->change.mode == MODE_MERGE;
    g_autoptr(NameIndex) names = name_index_new(newest->schema, settings, false);
    ColumnLeeway leeway = {merges, scope ? scope->columns : NULL, newest->schema, names};
    g_autoptr(Schema) shown = selection_shown(&selection, base->version->schema);
    g_autoptr(SavedSheet) sheet = saved_sheet_open(archive, shown, leeway, error);
    g_autoptr(Settings) by_shown_names = settings_copy(settings);
    settings_follow_renames(by_shown_names, newest->schema, base->version->schema);
    EditsRequest request = {sheet, base, &selection, by_shown_names, .only_fills = merges};
    if (!sheet || !edits_read(&request, &edit->edits, &edit->sizes, error))
        return false;

    bool is_whole = !merges && !scope_narrows(scope);
    edit->shown_columns = shown->count;
    edit->has_some_columns = shown->count < base->version->schema->count;
    edit->memo_name = is_whole ? last_save_name(&edit->imprint) : NULL;
    if (!edit->is_in_place && !edit->memo_name)
        edit->kept_rows = edits_keep_rows(&edit->edits);
    return check_inside(edit, edit->edits.after, &selection, error) &&
           (!scope || check_inside(edit, edit->edits.after, scope, error));
}

static Archive archive_of(Store *store, const InputFile *file, Payload *payload)
{
    *payload = (Payload){.fd = file->fd, .size = file->size};
    return (Archive){file->name, payload, store_scratch_directory(store), file->size};
}

static Prepared *edit_start(Store *store, const Change *change, const Properties *properties,
                            const char *user, bool is_in_place, int64_t window, GError **error)
{
    static const PreparedKind KIND = {edit_draft, edit_holds, edit_record, edit_clear};
    Edit *edit = g_new(Edit, 1);
    *edit = (Edit){prepared_init(&KIND, store, change->dataset, NULL), *change, is_in_place,
                   .signature = signature_of(properties, user, change->files->name, window)};
    g_autoptr(Prepared) prepared = &edit->prepared;
    imprint_parse(properties->comments, &edit->imprint);
    Payload payload;
    Archive archive = archive_of(store, change->files, &payload);
    g_autoptr(Dataset) dataset = dataset_load(store, change->dataset, error);
    return dataset && edit_read(edit, &archive, dataset, error)
               ? prepared_start(g_steal_pointer(&prepared), error)
               : NULL;
}

/* Reads its @properties, which stay zeroed unless it is a workbook. */
static bool is_own_workbook(Store *store, int64_t dataset, const InputFile *file,
                            Properties *properties)
{
    const char *extension = strrchr(file->name, '.');
    if (!dataset || !extension || g_ascii_strcasecmp(extension, ".xlsx") != 0)
        return false;
    Payload payload;
    Archive archive = archive_of(store, file, &payload);
    *properties = properties_read(&archive);
    g_auto(Imprint) imprint = {0};
    Identity identity;
    return imprint_parse(properties->comments, &imprint) &&
           identity_load(store, dataset, &identity, NULL) &&
           g_str_equal(identity.uuid.text, imprint.uuid.text);
}

static bool names_sheet(char *const *overrides)
{
    g_autoptr(Settings) settings = settings_new();
    return settings_override(settings, overrides, false, NULL) && settings->sheet;
}

/* A workbook whose edits cannot be told is a plain file only if the user says so. */
static bool check_meant_whole(const Change *change, const char *name, const char *cause,
                              GError **error)
{
    g_autofree char *finding = g_strdup_printf(
        "its edits cannot be told, as %s, and all its cells together may undo later changes",
        cause);
    return change->force || finding_is_told(finding, change->confirmed) ||
           fail(error, ERROR_ACCIDENT,
                "%s: %s\nTo apply all of it, pass --force, or move the file back from rejected/",
                name, finding);
}

static bool screen_workbook(Store *store, const Change *change, const InputFile *file,
                            GError **error)
{
    g_auto(Properties) properties = {0};
    return !is_own_workbook(store, change->dataset, file, &properties) ||
           check_meant_whole(change, file->name, "it is one of several files, or in an archive",
                             error);
}

Prepared *edit_prepare(Store *store, const Change *change, const char *user, GError **error)
{
    if ((change->mode != MODE_UPDATE && change->mode != MODE_MERGE) ||
        names_sheet(change->overrides))
        return change_prepare(store, change, error);
    g_auto(Properties) properties = {0};
    if (change->file_count != 1 ||
        !is_own_workbook(store, change->dataset, change->files, &properties)) {
        Change screened = *change;
        screened.screen = screen_workbook;
        return change_prepare(store, &screened, error);
    }
    g_autoptr(GError) cause = NULL;
    Prepared *prepared = edit_start(store, change, &properties, user, false, 0, &cause);
    if (!error_is(cause, ERROR_NOT_FOUND))
        error_pass(error, &cause);
    else if (check_meant_whole(change, change->files->name, cause->message, error))
        prepared = change_prepare(store, change, error);
    return prepared;
}

Prepared *edit_prepare_in_place(Store *store, const Change *change, const char *user,
                                int64_t window, GError **error)
{
    const char *name = change->files->name;
    g_auto(Properties) properties = {0};
    g_autoptr(GError) cause = NULL;
    Prepared *prepared = NULL;
    if (is_own_workbook(store, change->dataset, change->files, &properties))
        prepared = edit_start(store, change, &properties, user, true, window, &cause);
    else
        error_set(&cause, ERROR_NOT_FOUND,
                  "it is not a whole workbook that was made from this dataset, or it has lost the "
                  "comment in its properties that says so");
    if (error_is(cause, ERROR_NOT_FOUND))
        error_set(error, ERROR_REFUSED,
                  "%s: its edits cannot be told, as %s. Open edit/data.xlsx anew, and make them "
                  "there",
                  name, cause->message);
    else if (error_is(cause,
                      ERROR_CONFLICT)) /* a spreadsheet would take EEXIST for its own fault */
        error_set(error, ERROR_REFUSED, "%s", cause->message);
    else
        error_pass(error, &cause);
    return prepared;
}
