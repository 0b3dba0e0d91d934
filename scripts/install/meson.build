# What `meson install` puts beside the program, all under the prefix.

custom_target('man-page', output: 'seriesfs.1', command: [files('man-page'), program],
              capture: true, install: true, install_dir: get_option('mandir') / 'man1')

install_data('completion.bash', rename: 'seriesfs',
             install_dir: get_option('datadir') / 'bash-completion/completions')

# systemd looks in share/ under /usr/local and ~/.local alike, and lib/ is the custom for /usr.
unit_home = get_option('prefix') == '/usr' ? 'lib' : get_option('datadir')
configure_file(input: 'seriesfs.service.in', output: 'seriesfs.service',
               configuration: {'bindir': get_option('prefix') / get_option('bindir')},
               install_dir: unit_home / 'systemd/user')

install_subdir(meson.project_source_root() / 'docs', strip_directory: true,
               install_dir: get_option('datadir') / 'doc/seriesfs')
