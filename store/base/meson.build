store_sources += files(
    'advice.c',
    'blocking.c',
    'budget.c',
    'cache.c',
    'cancel.c',
    'error.c',
    'file.c',
    'heap.c',
    'library.c',
    'problems.c',
    'progress.c',
    'spill.c',
    'suggest.c',
    'workers.c',
)
store_libraries += [dependency('dl'), dependency('glib-2.0', version: '>= 2.74'),
                    dependency('jansson'), dependency('threads')]
