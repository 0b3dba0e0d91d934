store_sources += files(
    'blob.c',
    'checksum.c',
    'dataset.c',
    'layer.c',
    'log.c',
    'memo_age.c',
    'pool.c',
    'query.c',
    'retraction.c',
    'schemas.c',
    'segment.c',
    'store.c',
    'tag.c',
    'turn.c',
    'upkeep.c',
    'version.c',
)
store_libraries += dependency('sqlite3')
