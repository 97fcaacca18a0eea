# It reaches the library's internals, so it holds the implementation that operations.c calls.
operations = static_library('operations', 'operations.c', c_args: '-DGPUCORE_EXTERN', dependencies: gpucore_dep)
kernels = executable(
  'kernels',
  'kernels.c',
  c_args: ['-DGPUCORE_EXTERN', '-DGPUCORE_IMPLEMENTATION'],
  link_with: operations,
  dependencies: gpucore_dep,
  override_options: 'optimization=0',
)

# Mesa's compilers are quick. Of each other compiler, one card gets every operation, and the rest get the products.
# GPUCORE_TEST_CARDS=usual gives every card every operation.
lists = {
  'usual': ['radv.*', 'honeykrisp.m1', 'hiprtc.rdna3', 'ocloc.tiger-lake', 'nvrtc.sm_120'],
  'products': [
    'hiprtc.vega',
    'hiprtc.cdna*',
    'hiprtc.rdna[24]',
    'hiprtc.strix',
    'ocloc.arc-*',
    'ocloc.lunar-lake',
    'spirv-cross.m1',
    'nvrtc.sm_[789]*',
  ],
}
foreach list, patterns : lists
  foreach pattern : patterns
    arguments = [python.full_path(), files('cards.py'), kernels, pattern, '--list', list]
    test('cards.' + pattern, within, args: ['pocl', arguments], suite: 'cards', kwargs: long_test)
  endforeach
endforeach
