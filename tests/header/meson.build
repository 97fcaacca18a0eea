test(
  'header',
  within,
  args: ['host', python.full_path(), files('compiles.py'), vendor_include_options],
  suite: 'header',
  kwargs: test_defaults,
)

# The second file uses handles that the first made, with a copy of the library each and with one between them.
two_files = files('first_file.c', 'second_file.c')
foreach name, options : {'static': [], 'extern': ['-DGPUCORE_EXTERN']}
  program = executable(
    'two_files_' + name,
    two_files,
    c_args: ['-O0', '-DGPUCORE_BACKEND=OPENCL'] + options,
    dependencies: gpucore_dep,
  )
  test('two_files.' + name, within, args: ['opencl', program], suite: 'header', kwargs: test_defaults)
endforeach
