project(
  'gpucore',
  'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c99', 'warning_level=3', 'optimization=2', 'debug=false'],
)

cc = meson.get_compiler('c')
root = include_directories('.')
system = [dependency('threads'), cc.find_library('dl', required: false)]

# What a user depends on: the header alone.
gpucore_dep = declare_dependency(include_directories: root, dependencies: system)
meson.override_dependency('gpucore', gpucore_dep)
if meson.is_subproject()
  # Or the library, compiled once. It is built only for a project that asks for it.
  compiled = static_library('gpucore', 'tools/library.c', dependencies: gpucore_dep, build_by_default: false)
  gpucore_compiled_dep = declare_dependency(compile_args: '-DGPUCORE_EXTERN', link_with: compiled, dependencies: gpucore_dep)
  meson.override_dependency('gpucore-compiled', gpucore_compiled_dep)
  subdir_done()
endif

install_headers('gpucore.h')
import('pkgconfig').generate(
  name: 'gpucore',
  description: 'One C header that runs the same GPU program on CUDA, HIP, OpenCL and Vulkan',
  libraries: system,
  install_dir: get_option('datadir') / 'pkgconfig',
)
if not get_option('programs')
  subdir_done()
endif

fs = import('fs')
libm = cc.find_library('m', required: false)

# The CUDA toolkit's folders, for cc.find_library and cc.has_header. The library itself needs neither.
nvcc = find_program('nvcc', required: false)
cuda_home = get_option('toolkit')
if not fs.is_dir(cuda_home) and nvcc.found()
  cuda_home = fs.parent(fs.parent(nvcc.full_path()))
endif
cuda_library_dirs = [cuda_home / 'lib64', cuda_home / 'lib']
cuda_headers = declare_dependency(
  compile_args: fs.is_dir(cuda_home / 'include') ? ['-isystem', cuda_home / 'include'] : [],
)

# On an NVIDIA card HIP is a set of inline wrappers around CUDA, so it takes headers and link flags.
hip_nvidia = declare_dependency(
  compile_args: '-D__HIP_PLATFORM_NVIDIA__',
  link_args: ['-L' + cuda_home / 'lib64', '-L' + cuda_home / 'lib64/stubs', '-lcudart', '-lnvrtc', '-lcuda'],
  dependencies: cuda_headers,
)
hip_platform = get_option('hip_platform')
if hip_platform == 'auto'
  hip_probe = cc.run(
    '#include <hip/hip_runtime_api.h>\nint main(void) { return hipInit(0) != hipSuccess; }',
    dependencies: hip_nvidia,
    name: 'HIP on an NVIDIA card',
  )
  hip_platform = hip_probe.compiled() and hip_probe.returncode() == 0 ? 'nvidia' : 'amd'
endif

# The implementation, compiled once for each flavour that something links: gpucore['auto'], gpucore['cuda'], ...
# It is optimised as in a program that just includes the header, since the benchmarks' figures must hold for those.
gpucore = {}
foreach flavour : ['auto', 'cuda', 'hip', 'opencl', 'vulkan']
  needs = [gpucore_dep] + (flavour == 'hip' and hip_platform == 'nvidia' ? [hip_nvidia] : [])
  implementation = static_library(
    'gpucore-' + flavour,
    'tools/implementation.c',
    c_args: ['-DGPUCORE_BACKEND=' + flavour.to_upper(), '-DGPUCORE_OPTIMIZE_ALL=0'],
    dependencies: needs,
    build_by_default: false,
  )
  gpucore += {
    flavour: declare_dependency(compile_args: '-DGPUCORE_EXTERN', link_with: implementation, dependencies: gpucore_dep),
  }
endforeach

foreach folder : ['bench', 'tools', 'examples', 'examples/models', 'examples/llama', 'examples/resnet', 'examples/digits', 'bench/training', 'bench/random']
  if fs.is_file(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
if get_option('tests')
  subdir('tests')
endif
summary('HIP platform', hip_platform)
