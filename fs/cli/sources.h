/* What a SOURCE or a pipeline's name stands for, by itself or in the user's sources.ini. */
#pragma once

#include "store/link/address.h"

typedef enum {
    PLACE_SERVER,
    PLACE_FILE,
    PLACE_DELTA,
} PlaceKind;

typedef struct {
    PlaceKind kind;
    Address *address; /* of a server */
    char *path;       /* of the others; absolute */
    char *name;       /* finds it again from any directory, and holds no password */
} Place;

Place *place_find(const char *source, GError **error);
void place_free(Place *place);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Place, place_free)

typedef struct {
    char *name;
    char *command;   /* for the shell */
    char *directory; /* of sources.ini, where the command runs */
    const char *const *stages;
} Pipeline;

Pipeline *pipeline_find(const char *name, GError **error);
void pipeline_free(Pipeline *pipeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pipeline, pipeline_free)
