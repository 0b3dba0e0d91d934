fs_sources += files(
    'content.c',
    'layout.c',
    'list.c',
    'log_csv.c',
    'lookup.c',
    'node.c',
    'pieces.c',
    'stall.c',
    'tree.c',
    'version_files.c',
)
