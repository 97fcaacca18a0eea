# It reaches the library's internals, so it holds the implementation that the support code calls.
tiles = executable(
  'tiles',
  'tiles.c',
  c_args: ['-DGPUCORE_EXTERN', '-DGPUCORE_IMPLEMENTATION'],
  dependencies: [support, gpucore_dep],
  override_options: 'optimization=0',
)
here = meson.current_source_dir()
foreach device : device_environments
  test('tiles.' + device, within, args: [device, tiles, here], suite: ['tiles', device], kwargs: test_defaults)
endforeach
foreach architecture, compiler : {'sm_90a': 'nvrtc', 'gfx942': 'hiprtc', 'gfx1100': 'hiprtc'}
  test('tiles.' + architecture, within, args: [compiler, tiles, here, architecture], suite: 'tiles', kwargs: test_defaults)
endforeach
test('tiles.models', within, args: ['pocl', tiles, here, 'models'], suite: 'tiles', kwargs: long_test)
