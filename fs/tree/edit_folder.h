/*
 * DATASET/edit/ and the selectors below it. Each has a data.xlsx of the newest version, and every
 * lookup of that gives a new node: the same rows, but another copy (see store/edit/imprint.h).
 */
#pragma once

#include "fs/tree/tree.h"

/* Whether it is a folder that takes saves of the workbook, or that workbook. */
static inline bool node_is_for_editing(const Node *node)
{
    return node->kind == NODE_EDIT || node->kind == NODE_WORKBOOK;
}

Node *edit_folder_find(Tree *tree, const Node *folder, const char *name, GError **error);
bool edit_folder_list(Tree *tree, const Node *folder, GArray *entries, GError **error);
Content *edit_workbook_open(Tree *tree, const Node *workbook, GError **error);
