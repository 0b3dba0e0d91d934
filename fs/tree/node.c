/* Makes nodes, and says what each kind is like. */
#include "fs/tree/node.h"

#include <sys/stat.h>

Node *node_new(NodeKind kind, const Node *parent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    Node *node = g_atomic_rc_box_new0(Node);
    node->kind = kind;
    node->key = g_strconcat(parent ? parent->key : "", name, "/", NULL);
    node->dataset = parent ? parent->dataset : 0;
    node->scope = parent && parent->scope ? g_atomic_rc_box_acquire(parent->scope) : NULL;
    return node;
}

Node *node_ref(const Node *node)
{
    return g_atomic_rc_box_acquire((Node *)node);
}

void node_set_scope(Node *node, Selection *scope)
{
    if (node->scope)
        g_atomic_rc_box_release_full(node->scope, (GDestroyNotify)selection_clear);
    node->scope = scope ? g_atomic_rc_box_dup(sizeof *scope, scope) : NULL;
    if (scope)
        *scope = (Selection){0};
}

static void node_clear(void *data)
{
    Node *node = data;
    g_free(node->key);
    g_free(node->text);
    g_free(node->path);
    g_free(node->interval);
    node_set_scope(node, NULL);
    g_clear_pointer(&node->computed, computed_free);
}

void node_unref(Node *node)
{
    if (node)
        g_atomic_rc_box_release_full(node, node_clear);
}

Node *node_new_link(const Node *parent, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *target = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return node_set_text(node_new(NODE_LINK, parent, "%s/%s", name, target), target);
}

Node *node_set_text(Node *node, char *text)
{
    node->text = text;
    node->size = (int64_t)strlen(text);
    return node;
}

mode_t node_kind_type(NodeKind kind)
{
    return kind == NODE_LINK ? S_IFLNK : kind >= NODE_README ? S_IFREG : S_IFDIR;
}

bool node_is_writable(const Node *node)
{
    return node->kind == NODE_ROOT || node->kind == NODE_DATASET || node->kind == NODE_SETTINGS ||
           node->kind == NODE_TAGS || node->kind == NODE_DROP_FOLDER ||
           node->kind == NODE_REJECTED || node->kind == NODE_EDIT || node->kind == NODE_WORKBOOK;
}

bool node_is_permanent(const Node *node)
{
    switch (node->kind) {
    case NODE_DATASET:
    case NODE_VERSION:
    case NODE_STATUS:
    case NODE_SETTINGS:
    case NODE_LOG:
    case NODE_COMPUTED:
    case NODE_WORKBOOK:
    case NODE_REJECTED_FILE:
    case NODE_LINK:
        return false;
    default:
        return true;
    }
}
