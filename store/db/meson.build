store_sources += files('dataset.c', 'layer.c', 'log.c', 'query.c', 'segment.c', 'store.c', 'tag.c',
                       'version.c')
store_libraries += dependency('sqlite3')
