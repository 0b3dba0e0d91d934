/* Refuses rows that share a key, and says which settings would tell them apart. */
#pragma once

#include "store/change/batch/batch.h"

/* @batch has refused repeats. @schema has its columns and its time, as they finally were. */
void repeats_refuse(const Batch *batch, const Schema *schema, const char *input_name,
                    GError **error);
