# Each folder adds its sources and libraries, and includes only the folders before it.
store_sources = []
store_libraries = []
subdir('base')
subdir('value')
subdir('table')
subdir('parquet')
subdir('arrow')
subdir('input')
subdir('sql')
subdir('remote')
subdir('chunk')
subdir('db')
subdir('select')
subdir('change')
subdir('upkeep')
subdir('sync')
subdir('output')
subdir('edit')

store_library = static_library('store', store_sources, include_directories: root,
                               dependencies: store_libraries)
store = declare_dependency(link_with: store_library, include_directories: root,
                           dependencies: store_libraries)
