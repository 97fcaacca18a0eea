# These see the library's internals, so each includes the whole header.
tune_options = internal_options + {'c_args': ['-O0', '-DGPUCORE_BACKEND=OPENCL']}
fake_nvml = shared_module('fake_nvml', 'fake_nvml.c', link_args: '-Wl,-soname,libnvidia-ml.so.1')

# name: [environment, other sources, arguments]
foreach name, recipe : {
  'search': ['host', [], files('recorded_table.csv')],
  'file': [['host', 'env', german], ['../support/hardships.c', scratch_folder], files('format_1.txt')],
  'model': ['host', ['../../tools/placement.c'], []],
  'profiles': ['host', [], []],
  'meters': ['opencl', ['../support/fixture.c', scratch_folder], fake_nvml],
}
  program = executable('tune_' + name, name + '.c', recipe[1], kwargs: tune_options)
  test('tune_' + name, within, args: [recipe[0], program, recipe[2]], suite: 'tune', kwargs: test_defaults)
endforeach

test('tune_commands', within, args: ['opencl', python.full_path(), files('commands.py'), tool], suite: 'tune', kwargs: test_defaults)
