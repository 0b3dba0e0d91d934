/*
 * A mirror keeps a record on the server, which is written in the same transaction as the rows: the
 * version that the table holds, and the table's state. So the record is right whichever store
 * exported last, and whether or not the reply to a commit arrived.
 */
#pragma once

#include "store/sql/load.h"

/*
 * Around a @script that sends all rows. If the first returns true, the second goes before the
 * script's `after`. Where no record can be kept, the notes say so.
 */
bool mirror_prepare(Load *load, const LoadScript *script);
bool mirror_record(Load *load, const LoadScript *script, const SqlRows *rows, GError **error);

/* Sets the load's `only_changes`; or else changes nothing, and notes why all rows must be sent. */
bool mirror_send_changes(Load *load, const LoadScript *script, const SqlRows *rows, GError **error);
