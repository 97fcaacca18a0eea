foreach name : ['chooser', 'steps', 'views']
  program = executable(name, name + '.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
  test(name, within, args: ['host', program], suite: 'templates', kwargs: test_defaults)
endforeach

compile = executable('compile', 'compile.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
foreach architecture : ['sm_80', 'sm_90a']
  test('compile.' + architecture, within, args: ['nvrtc', compile, architecture], suite: 'templates', kwargs: long_test)
endforeach
foreach architecture : ['gfx90a', 'gfx942', 'gfx1100', 'gfx1201']
  test(
    'compile.' + architecture,
    within,
    args: ['hiprtc', python.full_path(), files('amd_code.py'), compile, architecture, extras / 'hip/bin'],
    suite: 'templates',
    kwargs: long_test,
  )
endforeach

cooperative = executable('cooperative', 'cooperative.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
validator = find_program(extras / 'vulkan/bin/spirv-val', required: false)
command = validator.found() ? ['host', cooperative, validator.full_path()] : ['missing', 'spirv-val']
test('cooperative', within, args: command, suite: 'templates', kwargs: test_defaults)
