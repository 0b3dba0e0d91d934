/* Finds the name that a typo was meant to be. */
#pragma once

/* The one of @names (which ends with NULL) that is nearest to @typed, or NULL if none is near. */
const char *suggest_nearest(const char *typed, const char *const *names);

/* `; did you mean "NAME"?` to end a message with, or else a copy of @otherwise. */
char *suggest_ending(const char *typed, const char *const *names, const char *otherwise);
