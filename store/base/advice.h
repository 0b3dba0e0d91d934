/*
 * How a refusal tells the setting that would settle it. The message is the one place where that is
 * written, and programs get the same settings as a list.
 *
 *   set `decimal = .` or `decimal = ,`           two alternatives
 *   set `time = none` and `keys = id`            one, of two settings
 *   name the zone, as in `timezone = UTC`        none: only the user knows the value
 *
 * So whatever does not follow "as in" must work as it stands. Spell a list with settings_join().
 */
#pragma once

#include "store/base/error.h"

/*
 * Gives @problem, which may be NULL, the "settings" that @cause advises: an array of alternatives,
 * each an object of keys and values. problems_add() does this by itself.
 */
void advice_attach(json_t *problem, const char *cause);
