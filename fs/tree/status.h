/* How each dataset stands: the lines of status.csv and of `seriesfs status`. */
#pragma once

#include "store/db/dataset.h"

#define STATUS_NAME "status.csv"

/* Moments are in CLOCK_FORMAT. A text that does not apply is NULL. */
typedef struct {
    char *name;
    int64_t version, rows;
    char *newest_time;
    char *last_delivery; /* when the last one came that was not refused */
    int64_t waiting;     /* refusals in rejected/ */
    char *expect;
    char *due; /* when it is late without a newer row */
    bool is_late;
    char *damage;       /* why the rest could not be read */
    int64_t changed_at; /* when the line last changed, as far as the store tells */
} Status;

/* A Status for each dataset, by name. It reads no rows. */
GPtrArray *status_list(Store *store, GError **error);

char *status_print_csv(const GPtrArray *statuses);
