views = executable('views', 'views.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
test('views', within, args: ['host', views], suite: 'templates', kwargs: test_defaults)

compile = executable('compile', 'compile.c', dependencies: [cmocka, gpucore_dep], override_options: 'optimization=0')
foreach architecture : ['sm_80', 'sm_90a']
  test('compile.' + architecture, within, args: ['nvrtc', compile, architecture], suite: 'templates', kwargs: test_defaults)
endforeach
foreach architecture : ['gfx90a', 'gfx942', 'gfx1100', 'gfx1201']
  test(
    'compile.' + architecture,
    within,
    args: ['hiprtc', python.full_path(), files('amd_code.py'), compile, architecture, extras / 'hip/bin'],
    suite: 'templates',
    kwargs: test_defaults,
  )
endforeach
