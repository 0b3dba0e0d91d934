# Each name is a cmocka program, unit/test_NAME.c. scripts/test runs these and then pytest.
unit_tests = [
    'binary_values',
    'cache',
    'check',
    'chunk',
    'chain',
    'commit',
    'crashes',
    'damage',
    'erase',
    'expiry',
    'fields',
    'input',
    'offsets',
    'profile',
    'prune',
    'remote',
    'settings',
    'store',
    'suggest',
    'types',
    'upgrade',
    'value',
    'windows',
]
unit_support = files('unit/faulty_disk.c', 'unit/store_support.c')

cmocka = dependency('cmocka')
support = static_library('support', unit_support, dependencies: [fs, cmocka])
foreach name : unit_tests
    unit_test = executable('test_' + name, 'unit/test_' + name + '.c', link_with: support,
                           c_args: '-DKEPT_STORES="@0@"'.format(meson.current_source_dir() / 'stores'),
                           dependencies: [fs, cmocka])
    test(name, unit_test, env: {'G_SLICE': 'always-malloc'}, timeout: 300)
endforeach

subdir('fuzz')

if get_option('b_sanitize') == 'thread'
    executable('seriesfs', '../fs/cli/main.c', 'thread_annotations.c', dependencies: fs,
               link_args: '-Wl,--wrap=g_atomic_rc_box_release_full,--wrap=g_ptr_array_unref')
endif
