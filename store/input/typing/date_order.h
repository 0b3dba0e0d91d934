/* Settles whether 01/02/2024 has the day or the month first, and remembers it for later files. */
#pragma once

#include "store/input/typing/times.h"

/* A bit for each order that the column leaves open, and @date_orders, the dataset's memory, too. */
unsigned order_candidates(const TimeEvidence *evidence, const char *date_orders);

/* The likeliest of them. */
DateOrder order_decide(const TimeEvidence *evidence, const char *date_orders);

/* @date_orders with what the column or its @time_format showed, or NULL if that is nothing new. */
char *order_remember(const TimeEvidence *evidence, const char *time_format,
                     const char *date_orders);

/* Such as "day first". */
const char *order_name(DateOrder order);
