/*
 * An SQLite VFS that stands between the store and its files. It can fail a chosen call, and it
 * knows which bytes were synced, so it can show what a power cut would leave. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    unsigned first, count; /* the calls that fail, counted from 1 */
    bool full;             /* as a full disk, on which reads still work; else as a broken one */
} DiskFault;

typedef enum {
    UNSYNCED_LOST,
    UNSYNCED_KEPT,
    UNSYNCED_TORN, /* any of the sectors arrive, in any order */
} UnsyncedFate;

/* Serves every database that is opened until disk_remove(), which needs them closed. */
void disk_install(void);
void disk_remove(void);

/* Starts counting calls anew. Returns how many were counted before. */
unsigned disk_set_fault(DiskFault fault);

/* @watch, which may be NULL, is called after each write, truncation and sync. */
void disk_watch(void (*watch)(void *data), void *data);

/* What a power cut would leave now of the file that was opened as @path. NULL if there is none. */
GBytes *disk_after_power_cut(const char *path, UnsyncedFate fate, GRand *random);
