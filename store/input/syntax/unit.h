/* The currencies and units of measure that are written beside numbers. */
#pragma once

#include "store/value/cell.h"

/* Such as $, R$, EUR or zł. @text is valid UTF-8, here and below. */
bool text_is_currency(Text text);

/* Such as %, kWh, °C, m³/h or €/MWh. */
bool text_is_unit(Text text);

/* Whether @unit may stand for a sign under the name @column: the DR of a debit, or a W for west. */
bool unit_may_be_sign(const char *unit, const char *column);
