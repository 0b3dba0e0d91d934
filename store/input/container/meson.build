store_sources += files(
    'members.c',
    'payload.c',
    'unpack.c',
)
