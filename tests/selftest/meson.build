selftest = [python.full_path(), files('command.py'), tool]
selftest_test = long_test + {'suite': 'selftest'}

libraries = [stand_ins['rocm_7'], stand_ins['hiprtc_7'], examples['first_program']]
test('selftest.stand_in', within, args: ['host', selftest, 'OnAStandIn', libraries], kwargs: selftest_test)
test('selftest.race', within, args: ['vulkan-new', selftest, 'Race'], kwargs: selftest_test)
foreach device : ['cuda', 'hip', 'vulkan'] + (has_gpu ? ['opencl'] : [])
  test('selftest.' + device, within, args: [device, selftest, 'Whole'], kwargs: long_test + {'suite': ['selftest', device]})
endforeach

# rusticl takes seconds for each kernel, and minutes for attention's. It gets what it has been seen to miscompile.
rusticl_test = test_defaults + {'suite': 'rusticl'}
filters = ['--filter', 'operation gemm', '--filter', 'operation reduce', '--filter', 'operation scan']
test('selftest.rusticl', within, args: ['rusticl', tool, 'selftest', '--budget', '900', filters], kwargs: rusticl_test)
foreach name, program : {'first_program': examples['first_program'], 'lang_threads': conformance['lang_threads']}
  test(name + '.rusticl', within, args: ['rusticl', program], kwargs: rusticl_test)
endforeach
conversions = ['rusticl', conformance['lang_meaning']]
only_conversions = {'env': test_defaults['env'] + {'GPUCORE_TEST_FILTER': 'conversions'}}
test('conversions.rusticl', within, args: conversions, kwargs: rusticl_test + only_conversions)
