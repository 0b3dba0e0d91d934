project('seriesfs', 'c', version: '0.2.0', license: 'MIT', meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=3', 'debug=true'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-DSERIESFS_VERSION="@0@"'.format(meson.project_version()),
                      '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
                      language: 'c')
# The oldest GLib that serves. A newer one then warns of nothing that this one still needs.
add_project_arguments('-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74', language: 'c')
# Symbols are bound at the start rather than during a first request, and are then read-only.
add_project_link_arguments('-Wl,-z,now', language: 'c')
root = include_directories('.')

subdir('store')
subdir('fs')
if get_option('wheel')
    subdir_done()
endif
program = executable('seriesfs', 'fs/cli/main.c', dependencies: fs, install: true)
subdir('scripts/install')
if get_option('tests')
    subdir('tests')
endif
