/* Settles whether 01/02/2024 has the day or the month first, and remembers it for later files. */
#pragma once

#include "store/input/typing/times.h"

/*
 * By the column, else by @date_orders, the dataset's memory. If neither tells, it returns a likely
 * one and adds the doubt to @doubts, which may be NULL.
 */
DateOrder order_decide(const TimeEvidence *evidence, const char *date_orders, const char *column,
                       Faults *doubts);

/* @date_orders with what the column or its @time_format showed, or NULL if that is nothing new. */
char *order_remember(const TimeEvidence *evidence, const char *time_format,
                     const char *date_orders);

/* Such as "day first". */
const char *order_name(DateOrder order);
