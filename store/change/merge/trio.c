#include "store/change/merge/trio.h"

static const Column *column_at(const Snapshot *snapshot, int index)
{
    return index < 0 ? NULL : &snapshot->version->schema->columns[index];
}

Trio *trios_new(const VersionMerge *merge, const Schema *schema)
{
    g_autofree int *in_base = schema_pair(schema, merge->base->version->schema);
    g_autofree int *in_ours = schema_pair(schema, merge->ours->version->schema);
    g_autofree int *in_theirs = schema_pair(schema, merge->theirs->version->schema);
    Trio *trios = g_new(Trio, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        trios[i] = (Trio){column_at(merge->base, in_base[i]), column_at(merge->ours, in_ours[i]),
                          column_at(merge->theirs, in_theirs[i])};
    return trios;
}
