#include "store/change/intake/delivery.h"

#include <inttypes.h>

#include "store/change/batch/combine.h"
#include "store/change/intake/earlier_rows.h"
#include "store/change/intake/panel.h"

enum {
    NOTES_LISTED = 5
};

typedef struct {
    const IntakeRequest *request;
    Spill *spill;
    bool rereads;   /* a grown file is read whole too: see earlier_rows.h */
    Intake *joined; /* the first file's, with the others' counts and columns added */
    char *first_name;
    FileBatches *batches; /* has the rows, once there is a second file */
    size_t files;
    Interval times;      /* of the stored rows that stay, and of the files so far */
    GHashTable *senders; /* by a column's id: how many of the files have it */
    GHashTable *noted;   /* each way in which a file was read */
    GString *notes;
    GPtrArray *skipped; /* names */
    GError *no_rows;    /* of the first file that had none */
} Delivery;

static void delivery_clear(Delivery *delivery)
{
    intake_free(delivery->joined);
    g_free(delivery->first_name);
    g_clear_pointer(&delivery->batches, file_batches_free);
    g_hash_table_unref(delivery->senders);
    g_hash_table_unref(delivery->noted);
    g_string_free(delivery->notes, true);
    g_ptr_array_unref(delivery->skipped);
    g_clear_error(&delivery->no_rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Delivery, delivery_clear)

static size_t column_senders(const Delivery *delivery, const Column *column)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(delivery->senders, GUINT_TO_POINTER(column->id)));
}

/* The columns of @schema that some file has. */
static Schema *schema_sent(const Delivery *delivery, const Schema *schema)
{
    g_autofree bool *sent = g_new(bool, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        sent[i] = column_senders(delivery, &schema->columns[i]);
    return schema_select(schema, sent);
}

/* Under replace/all, a later file may yet bring a stored column, which keeps its id. */
static Schema *schema_for_next(const Delivery *delivery)
{
    const Plan *plan = &delivery->request->plan;
    Schema *schema = schema_copy(delivery->joined->schema);
    g_autofree int *places =
        plan->everything && plan->known ? schema_map(plan->known, schema) : NULL;
    for (size_t i = 0; places && i < plan->known->count; i++) {
        if (places[i] >= 0)
            continue;
        size_t added = schema_add(schema, &plan->known->columns[i]);
        column_take_type(&schema->columns[added], &(Column){.type = TYPE_UNDECIDED});
    }
    return schema;
}

static Intake *file_read(const Delivery *delivery, const InputFile *file, GError **error)
{
    IntakeRequest request = *delivery->request;
    if (request.screen.visit && !request.screen.visit(file, request.screen.data, error))
        return NULL;
    request.plan.input_name = file->name;
    request.open = input_open;
    request.open_data = (void *)file;
    g_autoptr(Schema) known = delivery->joined ? schema_for_next(delivery) : NULL;
    if (known) {
        /* The files of a first version need not have the same columns. */
        if (!request.plan.known)
            request.plan.mode = MODE_MERGE;
        request.plan.known = request.context.known = known;
        request.plan.everything = request.context.retype = false;
        request.context.stored_times = delivery->times;
        request.context.date_orders = delivery->joined->date_orders ?: request.context.date_orders;
    }
    g_autoptr(Intake) intake = intake_read(&request, delivery->spill, error);
    if (!intake || !delivery->rereads || !intake->inputs->len ||
        !((const SentInput *)intake->inputs->pdata[0])->file.grown)
        return g_steal_pointer(&intake);
    InputFile whole = *file;
    whole.committed_size = 0;
    whole.growth = NULL;
    request.open_data = &whole;
    return intake_add_earlier_rows(intake, &request, delivery->spill, error);
}

static void delivery_count(Delivery *delivery, const Intake *intake, const char *name)
{
    const Schema *sent = intake->batch->schema;
    for (size_t i = 0; i < sent->count; i++)
        g_hash_table_insert(delivery->senders, GUINT_TO_POINTER(sent->columns[i].id),
                            GSIZE_TO_POINTER(column_senders(delivery, &sent->columns[i]) + 1));
    delivery->files++;
    for (size_t i = 0; i < intake->batch->parts->len; i++) {
        const Part *part = intake->batch->parts->pdata[i];
        delivery->times = interval_join(delivery->times, part->times);
    }
    if (intake->notes && g_hash_table_size(delivery->noted) < NOTES_LISTED &&
        g_hash_table_add(delivery->noted, g_strdup(intake->notes)))
        notes_add(delivery->notes, "%s: %s", name, intake->notes);
}

static bool delivery_join(Delivery *delivery, Intake *intake, const char *name, GError **error)
{
    Intake *joined = delivery->joined;
    if (!delivery->batches) {
        delivery->batches = file_batches_new(delivery->spill);
        if (!file_batches_add(delivery->batches, joined->batch, delivery->first_name, error))
            return false;
    }
    schema_unref(joined->schema);
    joined->schema = delivery->request->plan.everything ? schema_sent(delivery, intake->schema)
                                                        : schema_ref(intake->schema);
    joined->discarded += intake->discarded;
    g_ptr_array_extend_and_steal(joined->inputs, g_steal_pointer(&intake->inputs));
    joined->typed |= intake->typed;
    joined->may_leave_gaps |= intake->may_leave_gaps;
    if (intake->date_orders) {
        g_free(joined->date_orders);
        joined->date_orders = g_steal_pointer(&intake->date_orders);
    }
    return file_batches_add(delivery->batches, intake->batch, name, error);
}

static bool delivery_add(const InputFile *file, void *data, GError **error)
{
    Delivery *delivery = data;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Intake) intake = file_read(delivery, file, &cause);
    if (error_is(cause, ERROR_NO_ROWS)) {
        g_ptr_array_add(delivery->skipped, g_strdup_printf("%s (no rows)", file->name));
        if (!delivery->no_rows)
            delivery->no_rows = g_steal_pointer(&cause);
        return true;
    }
    if (!intake)
        return error_pass(error, &cause);
    delivery_count(delivery, intake, file->name);
    if (delivery->joined)
        return delivery_join(delivery, intake, file->name, error);
    delivery->joined = g_steal_pointer(&intake);
    delivery->first_name = g_strdup(file->name);
    return true;
}

static void schema_conclude(const Delivery *delivery)
{
    const Schema *known = delivery->request->plan.known;
    g_autoptr(Schema) shared = delivery->joined->schema;
    Schema *schema = delivery->joined->schema = schema_copy(shared);
    g_autofree int *stored = known ? schema_map(schema, known) : NULL;
    for (size_t i = 0; i < schema->count; i++) {
        Column *column = &schema->columns[i];
        /* What one of the first files left out, the next file of its kind may leave out too. */
        if (!known)
            column->late = column_senders(delivery, column) < delivery->files;
        else if (column->type == TYPE_UNDECIDED && stored[i] >= 0)
            column_take_type(column, &known->columns[stored[i]]);
    }
}

static Overlap plan_overlap(const Plan *plan)
{
    static const Overlap OVERLAPS[] = {
        [MODE_UPDATE] = OVERLAP_SENT,  [MODE_MERGE] = OVERLAP_FILLED,
        [MODE_INSERT] = OVERLAP_GAPS,  [MODE_NEW] = OVERLAP_IGNORED,
        [MODE_REPLACE] = OVERLAP_SENT, [MODE_DELETE] = OVERLAP_IGNORED,
    };
    if (plan->settings->duplicates == DUPLICATES_KEEP && OVERLAPS[plan->mode] == OVERLAP_SENT)
        return plan->mode == MODE_REPLACE ? OVERLAP_KEPT : OVERLAP_WHOLE;
    return OVERLAPS[plan->mode];
}

/* The keys by which the files would be different series, as two stations' are; or NULL. */
static char *delivery_find_keys(const Delivery *delivery, const Batch *sorted)
{
    const Plan *plan = &delivery->request->plan;
    if (plan->settings->keys || plan->settings->duplicates != DUPLICATES_REFUSE ||
        plan->mode == MODE_DELETE || !file_batches_are_uniform(delivery->batches))
        return NULL;
    return panel_keys_find(sorted, sorted->schema);
}

/* A first version that turns out to want keys is left unfinished, to be read again. */
static bool delivery_combine(Delivery *delivery, GError **error)
{
    Intake *joined = delivery->joined;
    schema_conclude(delivery);
    g_autoptr(Schema) sent = schema_sent(delivery, joined->schema);
    const Batch *sorted =
        file_batches_sort(delivery->batches, sent, plan_overlap(&delivery->request->plan), error);
    if (!sorted)
        return false;
    const Overlaps *overlaps = &joined->overlaps;
    g_autoptr(GError) cause = NULL;
    batch_free(joined->batch);
    joined->batch = file_batches_combine(delivery->batches, &joined->overlaps, &cause);
    joined->wanted_keys = overlaps->rows ? delivery_find_keys(delivery, sorted) : NULL;
    if (joined->wanted_keys && !delivery->request->plan.known)
        return true;

    g_autoptr(GString) notes = g_string_new(NULL);
    notes_add(notes, "%zu files", delivery->files);
    if (overlaps->rows)
        notes_add(notes, "%" PRId64 " row%s with the key of another file's", overlaps->rows,
                  overlaps->rows == 1 ? "" : "s");
    if (overlaps->example)
        notes_add(notes, "%" PRId64 " of them overwrote values: %s", overlaps->overwritten,
                  overlaps->example);
    notes_add(notes, "%s", delivery->notes->str);
    g_free(joined->notes);
    joined->notes = g_strdup(notes->str);
    return error_pass(error, &cause);
}

static void intake_note(Intake *intake, const char *note)
{
    g_autofree char *earlier = intake->notes;
    intake->notes = g_strjoin(earlier && *earlier ? "; " : "", earlier ?: "", note, NULL);
}

static void delivery_note_skipped(const Delivery *delivery)
{
    const GPtrArray *skipped = delivery->skipped;
    if (!skipped->len)
        return;
    g_autoptr(GString) note = g_string_new("passed over ");
    for (size_t i = 0; i < MIN(skipped->len, NOTES_LISTED); i++)
        g_string_append_printf(note, "%s%s", i ? ", " : "", (const char *)skipped->pdata[i]);
    if (skipped->len > NOTES_LISTED)
        g_string_append_printf(note, " and %u more", skipped->len - NOTES_LISTED);
    intake_note(delivery->joined, note->str);
}

static Intake *delivery_try(const IntakeRequest *request, const InputFile *files, size_t count,
                            Spill *spill, GError **error)
{
    g_auto(Delivery) delivery = {
        .request = request,
        .spill = spill,
        .rereads =
            count > 1 && intake_minds_earlier_rows(request->plan.mode, request->plan.settings),
        .times = request->plan.everything ? INTERVAL_NONE : request->context.stored_times,
        .senders = g_hash_table_new(NULL, NULL),
        .noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .notes = g_string_new(NULL),
        .skipped = g_ptr_array_new_with_free_func(g_free),
    };
    const FileVisitor visitor = {delivery_add, &delivery, delivery.skipped};
    for (size_t i = 0; i < count; i++)
        if (!input_visit(&files[i], request->context.scratch_directory, &visitor, error))
            return NULL;
    if (!delivery.joined) {
        error_pass(error, &delivery.no_rows);
        return NULL;
    }
    if (delivery.batches && !delivery_combine(&delivery, error))
        return NULL;
    delivery_note_skipped(&delivery);
    return g_steal_pointer(&delivery.joined);
}

Intake *delivery_read(const IntakeRequest *request, const InputFile *files, size_t count,
                      Spill *spill, GError **error)
{
    Intake *intake = delivery_try(request, files, count, spill, error);
    if (!intake || !intake->wanted_keys || request->plan.known)
        return intake;

    g_autofree char *keys = g_steal_pointer(&intake->wanted_keys);
    intake_free(intake);
    g_autoptr(Settings) settings = settings_copy(request->plan.settings);
    IntakeRequest keyed = *request;
    keyed.plan.settings = keyed.context.settings = settings;
    if (!settings_set(settings, "keys", keys, error) ||
        !(intake = delivery_try(&keyed, files, count, spill, error)))
        return NULL;
    g_autofree char *note = g_strdup_printf("panel data: keys = %s", keys);
    intake_note(intake, note);
    return intake;
}
