executable(
  'gpucore-bench-translate',
  'main.c',
  'sources.c',
  c_args: ['-DGPUCORE_BACKEND=CUDA', '-DGPUCORE_OPTIMIZE_ALL=1'],
  dependencies: gpucore_dep,
  build_by_default: false,
)
