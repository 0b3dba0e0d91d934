/*
 * Copies libyaml's document, which allows repeated keys and aliases that loop, into a plain tree.
 */
#include "fs/job/yaml_tree.h"

#include <stdio.h>
#include <yaml.h>

#include "store/base/file.h"
#include "store/base/problems.h"

enum {
    FILE_BYTES_MAX = 64 * 1024, /* libyaml takes quadratic time over deep nesting */
    DEPTH_MAX = 8,
    ENTRIES_MAX = 10000, /* aliases can multiply them */
};

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_parser_t, yaml_parser_delete)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_document_t, yaml_document_delete)

typedef struct {
    yaml_document_t *document;
    Problems *problems;
    int entries;
} Copier;

void yaml_entry_free(YamlEntry *entry)
{
    g_free(entry->key);
    g_free(entry->text);
    g_clear_pointer(&entry->entries, g_ptr_array_unref);
    g_free(entry);
}

const YamlEntry *yaml_entry_find(const YamlEntry *mapping, const char *key)
{
    for (guint i = 0; i < mapping->entries->len; i++) {
        const YamlEntry *entry = mapping->entries->pdata[i];
        if (g_str_equal(entry->key, key))
            return entry;
    }
    return NULL;
}

static int64_t line_of(yaml_mark_t mark)
{
    return (int64_t)mark.line + 1;
}

static char *text_of(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE ? g_strdup((char *)node->data.scalar.value) : NULL;
}

static void copy_value(Copier *copier, const yaml_node_t *node, int depth, YamlEntry *into)
{
    into->text = text_of(node);
    if (node->type != YAML_MAPPING_NODE)
        return;
    into->entries = g_ptr_array_new_with_free_func((GDestroyNotify)yaml_entry_free);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top && !copier->problems->count; pair++) {
        const yaml_node_t *key = yaml_document_get_node(copier->document, pair->key);
        g_autoptr(YamlEntry) entry = g_new0(YamlEntry, 1);
        entry->key = text_of(key);
        entry->line = line_of(key->start_mark);
        const YamlEntry *twin = entry->key ? yaml_entry_find(into, entry->key) : NULL;
        if (!entry->key) {
            problems_add(copier->problems, entry->line, NULL, "a key must be a name");
        } else if (twin) {
            problems_add(copier->problems, entry->line, NULL,
                         "\"%s\" is already on line %" G_GINT64_FORMAT, entry->key, twin->line);
        } else if (depth > DEPTH_MAX || ++copier->entries > ENTRIES_MAX) {
            problems_add(copier->problems, entry->line, NULL, "too many or too deeply nested keys");
        } else {
            copy_value(copier, yaml_document_get_node(copier->document, pair->value), depth + 1,
                       entry);
            g_ptr_array_add(into->entries, g_steal_pointer(&entry));
        }
    }
}

/* Of bytes that are not text, libyaml gives only the offset. */
static void add_syntax_problem(Problems *problems, const yaml_parser_t *parser, const char *text)
{
    int64_t line = line_of(parser->problem_mark);
    for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++)
        line += text[i] == '\n';
    if (parser->context)
        problems_add(problems, line, NULL, "%s, %s from line %" G_GINT64_FORMAT, parser->problem,
                     parser->context, line_of(parser->context_mark));
    else
        problems_add(problems, line, NULL, "%s", parser->problem);
}

static void parse(const char *text, size_t length, YamlEntry *root, Problems *problems)
{
    g_auto(yaml_parser_t) parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, length);
    g_auto(yaml_document_t) document = {0};
    g_auto(yaml_document_t) second = {0};
    if (!yaml_parser_load(&parser, &document) || !yaml_parser_load(&parser, &second)) {
        add_syntax_problem(problems, &parser, text);
    } else if (yaml_document_get_root_node(&second)) {
        problems_add(problems, line_of(second.start_mark), NULL, "a second document starts here");
    } else if (yaml_document_get_root_node(&document)) {
        const yaml_node_t *node = yaml_document_get_root_node(&document);
        root->line = line_of(node->start_mark);
        copy_value(&(Copier){&document, problems, 0}, node, 1, root);
    }
}

YamlEntry *yaml_tree_load(const char *path, GError **error)
{
    g_autofree char *text = g_malloc(FILE_BYTES_MAX + 1);
    g_autoptr(FILE) file = fopen(path, "rbe");
    size_t length = file ? fread(text, 1, FILE_BYTES_MAX + 1, file) : 0;
    if (!file || ferror(file)) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (length > FILE_BYTES_MAX) {
        error_set(error, ERROR_REFUSED, "%s is longer than %d bytes", path, FILE_BYTES_MAX);
        return NULL;
    }

    g_auto(Problems) problems = {0};
    g_autoptr(YamlEntry) root = g_new0(YamlEntry, 1);
    root->line = 1;
    parse(text, length, root, &problems);
    return problems_check(&problems, ERROR_REFUSED, path, error) ? g_steal_pointer(&root) : NULL;
}
