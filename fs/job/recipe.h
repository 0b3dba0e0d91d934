/* A recipe: named steps in YAML. Loading checks all of it, and changes and contacts nothing. */
#pragma once

#include "fs/job/export.h"
#include "fs/job/pull.h"

typedef enum {
    STEP_REFRESH,  /* import_from_dataset */
    STEP_COPY,     /* import_from_dataset with `refresh: false` */
    STEP_EXPORT,   /* export */
    STEP_PIPELINE, /* import_from_pipeline */
} StepKind;

/* Only the fields of its kind are set. */
typedef struct {
    char *name;
    int64_t line;
    StepKind kind;
    char *dataset;  /* the one that it reads */
    Mode mode;      /* of a pipeline's rows */
    GStrv settings; /* each key=value */
    Pull *pull;
    Endpoint *endpoint;
    char *table;
    Export export;
    Pipeline *pipeline;
    char *stage;
    bool shapley_values, preprocessed_columns;
} Step;

/*
 * The Steps in order, or a refusal that lists each fault with its line. @store is NULL if there is
 * none yet.
 */
GPtrArray *recipe_load(const char *path, Store *store, GError **error);

/* Runs a step once. @recipe is the path that it was loaded from. */
Outcome *step_run(Step *step, Store *store, const char *recipe, bool force, GError **error);
