store_sources += files(
    'body.c',
    'column.c',
    'ipc.c',
    'messages.c',
    'scan.c',
    'schema.c',
)
