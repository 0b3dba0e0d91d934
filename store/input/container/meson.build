store_sources += files(
    'fingerprint.c',
    'members.c',
    'payload.c',
    'unpack.c',
)
