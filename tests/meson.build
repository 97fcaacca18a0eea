# What each folder's meson.build can use:
#
#   test('name', within, args: ['hiprtc', executable], kwargs: test_defaults)
#                     runs a test in one of the environments that tests/within lists
#   cmocka, libm      dependencies
#   gpucore['auto']   the compiled implementation; a test of internals takes gpucore_dep, the header alone, instead
#   support           tests/support, to go with one of those two
#   vendor_headers    CUDA's headers and the newest Vulkan and shaderc headers: ask cc.has_header which are there
#   test('name', within, args: ['missing', 'cuda.h'])
#                     stands in for a test that can't be built: skipped, or failed under CI=true

within = find_program('within')
list_sources = find_program('list_sources')
cached_cc = find_program('cached_cc')
# The interpreter itself, since a version manager's shim takes 0.15 s to start it.
python = find_program(run_command('python3', '-c', 'import sys; print(sys.executable)', check: true).stdout().strip())
extras = run_command(within, '--extras', check: true).stdout().strip()
test_defaults = {'env': {'GPUCORE_CACHE_DIR': meson.current_build_dir() / 'kernel-cache', 'GPUCORE_TUNING_FILE': ''}, 'timeout': 900}
long_test = test_defaults + {'priority': 1} # starts early, so that it isn't left running alone at the end

cmocka = dependency('cmocka', method: 'pkg-config', required: false)
if not cmocka.found()
  cmocka = cc.find_library('cmocka')
endif

extra_includes = []
foreach folder : ['vulkan/include', 'nvrtc/targets/x86_64-linux/include', 'nvrtc/targets/sbsa-linux/include']
  extra_includes += fs.is_dir(extras / folder) ? ['-isystem' + extras / folder] : []
endforeach
vendor_headers = declare_dependency(compile_args: extra_includes, dependencies: cuda_headers)

support_sources = []
foreach name : run_command(list_sources, 'support', check: true).stdout().split()
  support_sources += files('support' / name + '.c')
endforeach
support = declare_dependency(
  include_directories: include_directories('support'),
  link_with: static_library(
    'support',
    support_sources,
    c_args: '-DGPUCORE_EXTERN',
    dependencies: [cmocka, gpucore_dep],
  ),
  dependencies: [cmocka, libm],
)

device_environments = ['cuda', 'hip', 'opencl', 'vulkan', 'vulkan-new']

foreach folder : ['conformance', 'pytorch', 'training', 'lang', 'differential', 'fuzz', 'abi', 'header', 'install', 'windows', 'portable', 'docs', 'compatibility', 'runtime', 'drivers', 'files', 'stress', 'sanitisers', 'templates', 'cards', 'tiles', 'tune', 'faults', 'selftest', 'bench', 'examples', 'models']
  if fs.is_file(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
