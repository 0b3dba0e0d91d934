store_sources += files(
    'parse_job.c',
    'reader.c',
    'records.c',
)
