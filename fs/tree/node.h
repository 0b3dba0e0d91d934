/* One folder, file or link of the tree, as it was when it was looked up. */
#pragma once

#include "fs/tree/computed.h"
#include "store/change/change.h"

#define SETTINGS_NAME "dataset.ini"
#define WORKBOOK_NAME "data.xlsx"

typedef enum {
    /* Folders */
    NODE_ROOT,
    NODE_DATASET,
    NODE_VERSIONS,
    NODE_VERSION,
    NODE_SELECTION,
    NODE_TAGS,
    NODE_AT,
    NODE_REPORTS,
    NODE_DROP_FOLDER,
    NODE_REPLACE, /* holds drop folders, but is none itself */
    NODE_SCOPE,   /* a selector under updates/ that is not finished, such as where/station/ */
    NODE_REJECTED,
    NODE_EDIT,
    NODE_EDIT_SELECTOR, /* a selector under edit/ that is not finished */
    /* Files */
    NODE_README,
    NODE_STATUS,
    NODE_SETTINGS,
    NODE_LOG, /* the one file that changes under its node: it grows, so that tail can follow it */
    NODE_DATA,
    NODE_INFO,
    NODE_COMPUTED,
    NODE_WORKBOOK, /* under edit/: see edit_folder.h */
    NODE_REJECTED_FILE,
    /* Links */
    NODE_LINK,
} NodeKind;

/* Counted by reference, and immutable once it is shared. What its kind does not use is zero. */
typedef struct {
    NodeKind kind;
    char *key; /* equal for two nodes only if they are the same, with the same content */
    int64_t dataset;
    int64_t number;      /* of the version that it is or lies in */
    int64_t size;        /* of a file; if that is computed, only after tree_measure() */
    int64_t modified_at; /* in CLOCK_FORMAT; 0 for a folder that changes with its dataset */
    char *text;          /* a small file's content, or a link's target */
    char *path; /* a rejected file's on disk, or the selectors below a version or updates/ */
    Computed *computed;
    uint64_t serial;  /* of a workbook, if the mount gives it one: see node_serial() */
    Mode mode;        /* of a drop folder */
    char *interval;   /* of a drop folder under replace/, except all/ */
    Selection *scope; /* of a drop folder below selectors: see node_set_scope() */
} Node;

/* Its key is that of @parent, which is NULL for the root, and then the formatted name. */
Node *node_new(NodeKind kind, const Node *parent, const char *format, ...) G_GNUC_PRINTF(3, 4);
Node *node_ref(const Node *node);
void node_unref(Node *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_unref)

/* A link whose target is the formatted text. */
Node *node_new_link(const Node *parent, const char *name, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Takes @text. Returns @node. */
Node *node_set_text(Node *node, char *text);

/* Takes over @scope, which the folders below @node then share. */
void node_set_scope(Node *node, Selection *scope);

/* S_IFDIR, S_IFREG or S_IFLNK. */
mode_t node_kind_type(NodeKind kind);

/* Whether users who may change the dataset may change this node, or its entries. */
bool node_is_writable(const Node *node);

/* Whether its name leads to it for as long as its parent exists. */
bool node_is_permanent(const Node *node);
