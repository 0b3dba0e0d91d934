#include "store/change/intake/earlier_rows.h"

#include "store/change/batch/by_key.h"

Intake *intake_add_earlier_rows(const Intake *appended, const IntakeRequest *whole, Spill *spill,
                                GError **error)
{
    IntakeRequest request = *whole;
    request.has_earlier_rows = true;
    g_autoptr(Intake) intake = intake_read(&request, spill, error);
    if (!intake)
        return NULL;
    g_autoptr(Batch) all = intake->batch;
    g_autoptr(Schema) view = batch_key_view(all);
    g_autoptr(Source) named = batch_replay(appended->batch, view);
    intake->batch = batch_pick_by_key(all, named, true, error);
    intake->has_earlier_rows = true;
    g_free(intake->notes);
    intake->notes = g_strdup(appended->notes);
    return intake->batch ? g_steal_pointer(&intake) : NULL;
}
