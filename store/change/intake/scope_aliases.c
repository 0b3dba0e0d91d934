#include "store/change/intake/scope_aliases.h"

#include "store/table/name_index.h"

static char *own_name(const NameIndex *index, char *name)
{
    const char *meant = name ? name_index_spell(index, name) : NULL;
    return meant && !names_match(meant, name) ? (char *)g_intern_string(meant) : name;
}

Selection *scope_resolve_aliases(const Selection *scope, const Schema *known,
                                 const Settings *settings)
{
    g_autoptr(NameIndex) index = name_index_new(known, settings, false);
    Selection *resolved = g_memdup2(scope, sizeof *scope);
    resolved->conditions = g_array_new(false, false, sizeof(Condition));
    for (size_t i = 0; i < scope->conditions->len; i++) {
        Condition condition = g_array_index(scope->conditions, Condition, i);
        condition.column = own_name(index, condition.column);
        g_array_append_val(resolved->conditions, condition);
    }
    resolved->columns = scope->columns ? g_ptr_array_new_null_terminated(1, NULL, true) : NULL;
    for (size_t i = 0; scope->columns && i < scope->columns->len; i++)
        g_ptr_array_add(resolved->columns, own_name(index, scope->columns->pdata[i]));
    return resolved;
}

void resolved_scope_free(Selection *resolved)
{
    g_array_unref(resolved->conditions);
    g_clear_pointer(&resolved->columns, g_ptr_array_unref);
    g_free(resolved);
}
