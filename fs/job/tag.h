/* Puts a tag on, or takes it off, one dataset or all of them at one moment. */
#pragma once

#include "fs/job/outcome.h"

/* @target is DATASET[@VERSION], or NULL for each dataset that has a version, or has the tag. */
Outcome *job_tag(Store *store, const char *target, const char *name, bool deletes, GError **error);
