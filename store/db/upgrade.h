/*
 * Brings a store of an earlier format up to date. A new store is made in format 1 and takes the
 * same steps, so there is one way to each format.
 */
#pragma once

#include "store/db/store.h"

typedef struct {
    /* Sets @bytes to the most that the step writes. */
    bool (*measure)(Store *store, int64_t *bytes, GError **error);
    /*
     * Runs in the one transaction that also raises the format, so a power cut leaves the store
     * before the step or after it. Other threads do not see its writes. Tells how far it is with
     * progress_report().
     */
    bool (*run)(Store *store, GError **error);
} UpgradeStep;

/* steps[0] makes format 2 of format 1, and so on. */
typedef struct {
    const UpgradeStep *steps;
    int count;
} Upgrades;

extern const Upgrades STORE_UPGRADES;

/* Takes the steps that are due. One for which the disk lacks room is refused before it begins. */
bool store_upgrade(Store *store, Upgrades upgrades, GError **error);

/* As store_open(), which passes STORE_UPGRADES. */
Store *store_open_with(const char *directory, bool create, Upgrades upgrades, GError **error);
