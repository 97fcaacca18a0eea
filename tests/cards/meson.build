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
