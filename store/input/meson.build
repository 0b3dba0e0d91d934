store_sources += files('aside.c', 'candidate.c', 'cells.c', 'cutter.c', 'decimals.c', 'epoch.c',
                       'faults.c', 'fields.c', 'fold.c', 'header.c', 'input.c', 'json.c',
                       'layout.c', 'members.c', 'names.c', 'numeral.c', 'order.c', 'own.c',
                       'pattern.c', 'payload.c', 'piece.c', 'records.c', 'retype.c', 'rules.c',
                       'sample.c', 'separator.c', 'sheet.c', 'spelling.c', 'table.c',
                       'time_fields.c', 'times.c', 'unpack.c', 'words.c', 'workbook.c', 'xml.c')
# Only its headers are used; base/library.h says why.
libarchive = dependency('libarchive', version: ['>= 3', '< 4'])
store_libraries += [dependency('expat'), libarchive.partial_dependency(compile_args: true),
                    dependency('libzstd'), dependency('zlib')]
