store_sources += files('cursor.c', 'diff.c', 'snapshot.c')
store_sources += files('aggregate.c', 'filter.c', 'fold.c', 'groups.c', 'history.c', 'pack.c',
                       'range.c', 'reduce.c', 'select.c', 'series.c', 'subtotals.c', 'summary.c',
                       'wide.c')
