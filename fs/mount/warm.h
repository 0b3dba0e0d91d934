/* Makes a mount's first requests as quick as its later ones. */
#pragma once

#include "store/db/store.h"

/* Readies the calling thread and a worker, in a few milliseconds whatever the store holds. */
void warm_up(Store *store);
