/*
 * The numbers by which the kernel knows nodes and dropped files. It keeps them for as long as it
 * has memory to spare, so the kinds that every commit adds take none here: the number of a dropped
 * file, a version, its data.csv or its info.json says what it is. Thread-safe.
 */
#pragma once

#include <fuse_lowlevel.h>

#include "fs/drop/drops.h"

typedef struct Inodes Inodes;

Inodes *inodes_new(Tree *tree);
void inodes_free(Inodes *inodes);

/* Counts one lookup, which the kernel gives back with a forget. */
fuse_ino_t inodes_remember(Inodes *inodes, const Node *node);
void inodes_forget(Inodes *inodes, fuse_ino_t inode, uint64_t lookups);

Node *inodes_find(Inodes *inodes, fuse_ino_t inode, GError **error);

/* A node's st_ino, which is the same in every mount unless the node has a `serial`. */
ino_t node_serial(const Node *node);

/* Also its st_ino. */
fuse_ino_t inode_of_drop(const Drop *drop);

/* The id of the dropped file that @inode stands for, or 0. */
uint64_t inode_drop_id(fuse_ino_t inode);
