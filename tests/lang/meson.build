foreach name : ['front_end', 'exports', 'preprocessor', 'printing']
  program = executable(name, name + '.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
  test(name, within, args: ['host', program], suite: 'lang', kwargs: test_defaults)
endforeach
test('commands', python, args: [files('test_commands.py'), tool], suite: 'lang', kwargs: test_defaults)
cxx = find_program('c++', required: false)
if cxx.found()
  test('predefined', python, args: [files('predefined.py'), cxx.full_path()], suite: 'lang', kwargs: test_defaults)
else
  test('predefined', within, args: ['missing', 'a C++ compiler'], suite: 'lang')
endif

compile_kernels = executable(
  'compile_kernels',
  'compile_kernels.c',
  dependencies: [cmocka, gpucore_dep],
  override_options: 'optimization=0',
)
foreach architecture, compiler : {'sm_80': 'nvrtc', 'gfx942': 'hiprtc', 'gfx1100': 'hiprtc'}
  test(
    'compile_kernels.' + architecture,
    within,
    args: [compiler, compile_kernels, meson.current_source_dir() / '../conformance/kernels', architecture],
    suite: 'lang',
    kwargs: test_defaults,
  )
endforeach
