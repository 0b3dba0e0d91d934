#include "store/change/intake/intake.h"

#include <inttypes.h>

#include "store/change/intake/panel.h"
#include "store/change/intake/repeats_advice.h"
#include "store/table/column_rules.h"

void intake_free(Intake *intake)
{
    if (!intake)
        return;
    batch_free(intake->batch);
    schema_unref(intake->schema);
    g_clear_pointer(&intake->inputs, g_ptr_array_unref);
    g_free(intake->overlaps.example);
    g_free(intake->wanted_keys);
    g_free(intake->notes);
    g_free(intake->date_orders);
    g_free(intake);
}

static Block *block_keep_within(const Block *block, Interval interval)
{
    g_autofree bool *keep = g_new(bool, block->rows);
    for (size_t row = 0; row < block->rows; row++)
        keep[row] = interval_holds(interval, block->times[row]);
    return block_filter(block, keep);
}

static bool request_interval(const IntakeRequest *request, TimeFormat format, Interval *interval,
                             GError **error)
{
    if (request->resolved)
        *interval = *request->resolved;
    return request->resolved || interval_parse(request->interval, &format, interval, error);
}

static ColumnRules *request_rules(const IntakeRequest *request, const Schema *schema,
                                  GError **error)
{
    static const Settings NONE = {0};
    Mode mode = request->plan.mode;
    return column_rules_new(mode == MODE_DELETE ? &NONE : request->plan.settings, schema,
                            mode == MODE_MERGE || mode == MODE_INSERT, error);
}

static bool intake_conclude_rules(Intake *intake, const IntakeRequest *request,
                                  const ColumnRules *rules, Source *source, GError **error)
{
    g_autoptr(GString) notes = g_string_new(NULL);
    if (!request->has_earlier_rows &&
        !column_rules_conclude(rules, request->plan.input_name, notes, error))
        return false;
    if (notes->len)
        source_note(source, "%s", notes->str);
    intake->may_leave_gaps = column_rules_leave_doubt(rules);
    return true;
}

/* One reading of @source. With @guess, it stops at once if the first block suggests keys. */
static bool intake_fill(Intake *intake, const IntakeRequest *request, Source *source, Spill *spill,
                        char **guess, GError **error)
{
    /* Columns that do not fit are told first. But only rows can show that a key holds times. */
    g_autoptr(Schema) untried = plan_batch_schema(&request->plan, source->schema, false, error);
    g_autoptr(Block) first = NULL;
    if (!untried || !source_next(source, &first, error))
        return false;
    g_autoptr(Schema) batch_schema = plan_batch_schema(&request->plan, source->schema, true, error);
    Interval interval = INTERVAL_ALL;
    if (!batch_schema ||
        (request->interval && !request_interval(request, batch_schema->time, &interval, error)))
        return false;
    intake->kept = interval;
    g_autofree int *sources = schema_map(batch_schema, source->schema);
    g_autoptr(GArray) constants = plan_constants(&request->plan);
    g_auto(Problems) strays = {0};
    Duplicates policy = request->plan.settings->duplicates;
    intake->batch = batch_new(batch_schema,
                              request->plan.mode == MODE_DELETE ? DUPLICATES_FIRST : policy, spill);
    g_autoptr(SentInput) input = sent_input_new(request->plan.input_name, batch_schema);
    g_autoptr(ColumnRules) rules = request_rules(request, batch_schema, error);
    if (!rules)
        return false;

    for (Block *next = g_steal_pointer(&first); next; guess = NULL) {
        g_autoptr(Block) read = next;
        if (guess && (*guess = panel_keys_guess(source->schema, read)))
            return true;
        g_autoptr(Block) arranged = block_arrange(read, sources, batch_schema->count);
        constants_apply(constants, request->plan.scope, batch_schema, sources, arranged, &strays);
        sent_input_add(input, arranged);
        g_autoptr(Block) kept =
            request->interval ? block_keep_within(arranged, interval) : block_ref(arranged);
        intake->discarded += (int64_t)(read->rows - kept->rows);
        g_autoptr(Block) valid = column_rules_apply(rules, kept, NULL);
        if (valid->rows && !batch_add(intake->batch, valid, error))
            return false;
        if (!source_next(source, &next, error))
            return false;
    }
    sent_input_finish(input, source);
    intake->inputs = g_ptr_array_new_with_free_func((GDestroyNotify)sent_input_free);
    if (input->rows)
        g_ptr_array_add(intake->inputs, g_steal_pointer(&input));
    if (!problems_check(&strays, ERROR_REFUSED, request->plan.input_name, error) ||
        !intake_conclude_rules(intake, request, rules, source, error))
        return false;
    intake->schema = plan_schema(&request->plan, batch_schema, source->schema);
    return batch_finish(intake->batch, error);
}

static void source_note_ignored(Source *source, const Schema *batch_schema)
{
    g_autofree int *places = schema_map(source->schema, batch_schema);
    size_t ignored = 0;
    for (size_t i = 0; i < source->schema->count; i++)
        ignored += places[i] < 0;
    if (ignored)
        source_note(source, "%zu other column%s ignored", ignored, ignored == 1 ? "" : "s");
}

static void intake_conclude(Intake *intake, const IntakeRequest *request, Source *source)
{
    const Batch *batch = intake->batch;
    if (batch->repeats.dropped && request->plan.mode != MODE_DELETE)
        source_note(source, "%" PRId64 " duplicate rows dropped (duplicates = %s)",
                    batch->repeats.dropped, settings_get(request->plan.settings, "duplicates"));
    if (request->plan.mode != MODE_DELETE && request->plan.scope && request->plan.scope->columns)
        source_note_ignored(source, batch->schema);
    intake->typed = source->typed;
    intake->notes = source->notes ? g_strdup(source->notes->str) : NULL;
    intake->date_orders = g_strdup(source->date_orders);

    for (size_t i = 0; request->plan.mode != MODE_DELETE && i < batch->parts->len; i++)
        for (size_t key = 0; key < batch->schema->key_count; key++)
            intake->schema->columns[intake->schema->keys[key]].padded |=
                ((Part *)batch->parts->pdata[i])->padded_keys >> key & 1;
}

static Intake *intake_try(const IntakeRequest *request, Spill *spill, char **guess, GError **error)
{
    g_autoptr(Settings) settings = plan_reading_settings(&request->plan);
    ReadContext context = request->context;
    context.settings = settings ?: context.settings;
    context.keys_only &= !settings;
    g_autoptr(Source) source = request->open(request->open_data, &context, error);
    while (source) {
        g_autoptr(Intake) intake = g_new0(Intake, 1);
        g_autoptr(GError) cause = NULL;
        if (intake_fill(intake, request, source, spill, guess, &cause)) {
            if (intake->schema)
                intake_conclude(intake, request, source);
            return g_steal_pointer(&intake);
        }
        if (!error_is(cause, ERROR_REREAD)) {
            error_pass(error, &cause);
            break;
        }
    }
    return NULL;
}

/* Opens the input anew, because a key column is read differently from other text. */
static Intake *intake_try_keys(const IntakeRequest *request, const char *keys, Spill *spill,
                               GError **error)
{
    g_autoptr(Settings) settings = settings_copy(request->plan.settings);
    if (!settings_set(settings, "keys", keys, error))
        return NULL;
    IntakeRequest keyed = *request;
    keyed.plan.settings = keyed.context.settings = settings;
    Intake *intake = intake_try(&keyed, spill, NULL, error);
    if (intake) {
        g_autofree char *notes = intake->notes;
        intake->notes = g_strdup_printf("%s%spanel data: keys = %s", notes ? notes : "",
                                        notes && *notes ? "; " : "", keys);
    }
    return intake;
}

static bool intake_has_duplicates(const Intake *intake)
{
    return intake->batch->repeats.refused.count;
}

static Intake *intake_find_keys(const IntakeRequest *request, Spill *spill, GError **error)
{
    g_autofree char *guess = NULL;
    g_autoptr(Intake) plain = intake_try(request, spill, &guess, error);
    if (guess) {
        g_autoptr(Intake) keyed = intake_try_keys(request, guess, spill, error);
        if (!keyed || !intake_has_duplicates(keyed))
            return g_steal_pointer(&keyed);
        intake_free(plain);
        plain = intake_try(request, spill, NULL, error);
    }
    g_autofree char *keys = plain ? panel_keys_find(plain->batch, plain->schema) : NULL;
    return keys ? intake_try_keys(request, keys, spill, error) : g_steal_pointer(&plain);
}

static Intake *intake_read_once(const IntakeRequest *request, Spill *spill, GError **error)
{
    const Settings *settings = request->plan.settings;
    bool may_be_panel =
        !request->plan.known && !settings->keys && settings->duplicates == DUPLICATES_REFUSE;
    return may_be_panel ? intake_find_keys(request, spill, error)
                        : intake_try(request, spill, NULL, error);
}

Intake *intake_read(const IntakeRequest *request, Spill *spill, GError **error)
{
    g_autoptr(Intake) intake = intake_read_once(request, spill, error);
    /* Where days follow the rows' offsets, only the whole input tells when the interval ends. */
    Interval meant = intake ? intake->kept : INTERVAL_ALL;
    if (intake && request->interval &&
        !interval_parse(request->interval, &intake->schema->time, &meant, error))
        return NULL;
    if (intake && (meant.from != intake->kept.from || meant.to != intake->kept.to)) {
        IntakeRequest again = *request;
        again.resolved = &meant;
        intake_free(intake);
        intake = intake_read_once(&again, spill, error);
    }
    if (!intake || !intake_has_duplicates(intake))
        return g_steal_pointer(&intake);
    repeats_refuse(intake->batch, intake->schema, request->plan.input_name, error);
    return NULL;
}
