store_sources += files(
    'batch.c',
    'field.c',
    'file.c',
    'flat_writer.c',
    'metadata.c',
    'regroup.c',
    'stream.c',
)
