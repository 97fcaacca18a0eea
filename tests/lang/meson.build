spirv_val = find_program(extras / 'vulkan/bin/spirv-val', required: false) # the system's may not know today's extensions

foreach name : ['front_end', 'exports', 'preprocessor', 'printing']
  program = executable(name, name + '.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
  test(name, within, args: ['host', program], suite: 'lang', kwargs: test_defaults)
endforeach
spirv = executable('spirv', 'spirv.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
if spirv_val.found()
  folders = [fs.parent(spirv_val.full_path()), meson.current_source_dir() / '../conformance/kernels']
  test('spirv', within, args: ['host', spirv, folders], suite: 'lang', kwargs: test_defaults)
else
  test('spirv', within, args: ['missing', 'spirv-val'], suite: 'lang')
endif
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
