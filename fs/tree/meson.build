fs_sources += files(
    'computed_cache.c',
    'computed_file.c',
    'computed_path.c',
    'content.c',
    'fixed_names.c',
    'list.c',
    'log_csv.c',
    'lookup.c',
    'node.c',
    'printed.c',
    'tree.c',
    'version_files.c',
)
