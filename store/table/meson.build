store_sources += files(
    'block.c',
    'cell_print.c',
    'cell_range.c',
    'interleave.c',
    'key.c',
    'name_pattern.c',
    'pairs.c',
    'profile.c',
    'schema.c',
    'series_range.c',
    'settings.c',
    'sort.c',
    'source.c',
    'source_map.c',
    'statistics.c',
    'type.c',
)
store_libraries += cc.find_library('csv', has_headers: 'csv.h')
