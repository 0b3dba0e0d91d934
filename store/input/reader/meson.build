store_sources += files(
    'file_facts.c',
    'no_rows.c',
    'parse_job.c',
    'reader.c',
    'records.c',
    'resume.c',
    'row_spool.c',
    'typed.c',
    'typed_block.c',
)
