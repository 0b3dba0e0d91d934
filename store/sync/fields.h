/*
 * A dataset's fields are all that it shares and that can change without a version: each setting,
 * tag and retraction, its origin, and the memos that speak of its rows. They are texts by name, in
 * a JSON object, so that one comparison serves them all.
 */
#pragma once

#include "store/db/dataset.h"
#include "store/table/schema.h"

json_t *fields_load(Store *store, const Dataset *dataset, GError **error);

/* Within the caller's transaction: stores how @after differs from @before. It is not trusted. */
bool fields_store(Store *store, int64_t dataset, json_t *before, json_t *after, GError **error);

/* The fields of @after that differ, and null for each that it lacks. */
json_t *fields_diff(json_t *before, json_t *after);

/* A @value that is NULL or JSON's null removes the field. */
void fields_set(json_t *fields, const char *name, json_t *value);
bool field_equal(const json_t *a, const json_t *b);

/* The newest version that a tag or a retraction speaks of. Otherwise 0. */
int64_t field_version(const char *name, const json_t *value);

/* Whether the field is a tag that cannot be kept, since this store has pruned its version. */
bool field_needs_pruned(Store *store, int64_t dataset, const char *name, const json_t *value);

bool field_fail_malformed(const char *name, GError **error);

/* Such as "the tag final". NULL for a field that users do not set. */
char *field_title(const char *name);

/*
 * Gives @fields the settings of @model, made to agree with @schema unless that is NULL. False, and
 * no change, if those contradict each other.
 */
bool fields_take_settings(json_t *fields, json_t *model, Schema *schema);

bool fields_have_origin(const json_t *fields);
bool fields_have_same_settings(json_t *a, json_t *b);
