fs_sources += files(
    'daemon.c',
    'files.c',
    'folders.c',
    'handshake.c',
    'inodes.c',
    'interrupt.c',
    'loop.c',
    'names.c',
    'point.c',
    'process.c',
    'recent.c',
    'reply.c',
    'server.c',
    'status.c',
    'writers.c',
)
fs_libraries += declare_dependency(dependencies: dependency('fuse3', version: '>= 3.14'),
                                   compile_args: '-DFUSE_USE_VERSION=312')
