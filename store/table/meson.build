store_sources += files('block.c', 'key.c', 'pairs.c', 'schema.c', 'settings.c', 'sort.c',
                       'source.c', 'spell.c')
store_libraries += cc.find_library('csv', has_headers: 'csv.h')
store_sources += files('shape.c')
