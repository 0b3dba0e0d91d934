/* Writers built on Arrow note its schema, which alone has the names of zones, and durations. */
#pragma once

#include "store/input/binary/frame.h"

/* @frame has the file's columns in its order. A note that does not match them changes nothing. */
bool arrow_note_apply(Frame *frame, Text note, GError **error);
