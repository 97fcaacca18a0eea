executable(
  'gpucore-bench-translate',
  'main.c',
  'sources.c',
  c_args: ['-DGPUCORE_BACKEND=CUDA', '-DGPUCORE_OPTIMIZE_ALL=1'],
  dependencies: gpucore_dep,
  build_by_default: false,
)

# against_shaderc.py builds it twice. This is so that clang-tidy reads it too.
executable(
  'gpucore-bench-modules',
  'modules.c',
  c_args: '-DGPUCORE_BACKEND=VULKAN',
  dependencies: [gpucore_dep, cc.find_library('m')],
  build_by_default: false,
)
