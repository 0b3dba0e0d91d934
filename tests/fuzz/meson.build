# Each name is a libFuzzer target, fuzz_NAME.c. They link only in the build that scripts/fuzz makes.
foreach name : ['arrow', 'checkpoint', 'chunks', 'layout', 'numbers', 'parquet', 'paths',
                'settings', 'times', 'xlsx']
    executable('fuzz_' + name, 'fuzz_' + name + '.c', 'support.c', dependencies: [fs, libarchive],
               link_args: '-fsanitize=fuzzer', build_by_default: false)
endforeach
