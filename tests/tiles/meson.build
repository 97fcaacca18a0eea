# It reaches the library's internals, so it holds the implementation that the support code calls.
tiles = executable(
  'tiles',
  'tiles.c',
  c_args: ['-DGPUCORE_EXTERN', '-DGPUCORE_IMPLEMENTATION'],
  dependencies: [support, gpucore_dep],
  override_options: 'optimization=0',
)
attention = files('attention.cu')
foreach device : device_environments
  test('tiles.' + device, within, args: [device, tiles, attention], suite: ['tiles', device], kwargs: test_defaults)
endforeach
foreach architecture, compiler : {'sm_90a': 'nvrtc', 'gfx942': 'hiprtc', 'gfx1100': 'hiprtc'}
  test('tiles.' + architecture, within, args: [compiler, tiles, attention, architecture], suite: 'tiles', kwargs: test_defaults)
endforeach
