store_sources += files(
    'branch.c',
    'columns.c',
    'conflict.c',
    'first_writes.c',
  'rows.c',
  'trio.c',
  'types.c',
    'whole_keys.c',
)
