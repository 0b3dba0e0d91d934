/* The problems of an input. They are found column by column, but listed line by line. */
#pragma once

#include "store/base/problems.h"
#include "store/value/cell.h"

#define NO_CELL ((Text){NULL, 0})

/* Keeps the PROBLEMS_LISTED with the lowest lines. Starts zeroed. */
typedef struct {
    GArray *listed;
    int64_t count;
} Faults;

void faults_clear(Faults *faults);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Faults, faults_clear)

/* The message starts with @cell, unless that is NO_CELL. @column may be NULL, and is only lent. */
void faults_add(Faults *faults, int64_t line, const char *column, Text cell, const char *format,
                ...) G_GNUC_PRINTF(5, 6);

void faults_move(Faults *faults, Faults *from);

/* True if there is none. Otherwise refuses the input @name. */
bool faults_check(const Faults *faults, const char *name, GError **error);

/* Refuses the input @name for one problem. */
void refusal_set(GError **error, const char *name, int64_t line, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define refuse(...) (refusal_set(__VA_ARGS__), false)

/* A cell that is kept to be shown later. Starts zeroed. */
typedef struct {
    int64_t line;
    char *cell;
} Example;

/* Both keep the first that they are given. */
void example_set(Example *example, int64_t line, Text cell);
void example_move(Example *example, Example *from);
