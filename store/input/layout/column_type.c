#include "store/input/layout/column_type.h"

#include "store/table/type_lists.h"

static ColumnType type_given(const FieldHint *hint)
{
    static const ColumnType TYPES[] = {
        [HINT_NONE] = TYPE_UNDECIDED, [HINT_NUMBER] = TYPE_NUMBER,   [HINT_TEXT] = TYPE_TEXT,
        [HINT_TIME] = TYPE_UNDECIDED, [HINT_INTEGER] = TYPE_INTEGER, [HINT_BOOLEAN] = TYPE_BOOLEAN,
    };
    return hint->ticks ? TYPE_TIMESTAMP : TYPES[hint->hint];
}

/* A key keeps its type even if everything is replaced, so that the versions' rows still pair. */
static bool stored_binds(const LayoutColumn *column, const ReadContext *context,
                         const Column *stored)
{
    if (!stored || stored->type == TYPE_UNDECIDED)
        return false;
    if (column->key && schema_is_key(context->known, stored - context->known->columns))
        return true;
    return !context->retype && !(column->key && stored->type == TYPE_NUMBER);
}

/* For a column of which nothing is known but its cells. */
static ColumnType type_to_try(const LayoutColumn *column, const FieldHint *hint,
                              const Column *stored)
{
    if (column->key || hint->hint == HINT_TIME)
        return TYPE_TIMESTAMP;
    if (stored && (stored->type == TYPE_INTEGER || stored->type == TYPE_TIMESTAMP))
        return stored->type;
    return column->was_text ? TYPE_UNDECIDED : TYPE_BOOLEAN;
}

static void choose_time(ColumnTarget *target, const TimeFormat *given, const Column *stored,
                        bool binds)
{
    if (given) {
        target->time_from = TIME_GIVEN;
        target->time = (TimestampFormat){MIN(given->precision, PRECISION_SECONDS), given->precision,
                                         given->zoned, given->zone};
    }
    if (!stored || stored->type != TYPE_TIMESTAMP ||
        (!binds && given && given->zoned != stored->time.zoned))
        return;
    target->time_from = binds || given ? TIME_STORED : TIME_FORMER;
    target->time = stored->time;
}

void column_choose_type(LayoutColumn *column, const ReadContext *context, const FieldHint *hint,
                        const Column *stored)
{
    bool binds = stored_binds(column, context, stored);
    ColumnType type = type_listed(context->settings, column->name)
                          ?: binds ? stored->type
                                   : type_given(hint);
    ColumnTarget *target = &column->target;
    if (type == TYPE_UNDECIDED) {
        column->type = column->key || hint->hint == HINT_TIME ? TYPE_TEXT : TYPE_UNDECIDED;
        *target = (ColumnTarget){.type = type_to_try(column, hint, stored)};
    } else {
        column->type = type_is_numeric(type) ? TYPE_NUMBER : TYPE_TEXT;
        bool as_read = type == TYPE_TEXT || (type == TYPE_NUMBER && !column->key);
        *target = (ColumnTarget){.type = as_read ? TYPE_UNDECIDED : type, .firm = true};
    }
    if (binds && type == stored->type)
        target->origin = stored->origin;
    else if (type == type_given(hint))
        target->origin = g_intern_string(hint->origin);
    if (target->type == TYPE_TIMESTAMP)
        choose_time(target, hint->ticks, stored, binds);
}
