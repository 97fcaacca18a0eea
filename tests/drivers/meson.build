# stand_ins['cuda'] and the like are libraries that take a driver's place: stand_ins.h says how to use them.
stand_in_headers = include_directories('.')
unused_parameters = '-Wno-unused-parameter'
fake_hip = ['fake_hip.c', 'fake_gpu.c']

# name: [soname, sources, definitions]. Each HIP runtime takes the first name that gpucore tries, so that a real ROCm
# never wins. Those of ROCm 99 find no hiprtc on any machine.
stand_ins = {}
foreach name, recipe : {
  'cuda': ['libcuda.so.1', ['fake_cuda.c', 'fake_gpu.c'], ['-DFAKE_VERSION=12040']],
  'nvrtc_12': ['libnvrtc.so.12', ['fake_rtc.c'], ['-DFAKE_RTC_VERSION=12040']],
  'nvrtc_13': ['libnvrtc.so.13', ['fake_rtc.c'], ['-DFAKE_RTC_VERSION=13000']],
  'rocm_5': ['libamdhip64.so.7', fake_hip, ['-DFAKE_VERSION=50200000']],
  'rocm_6': ['libamdhip64.so.7', fake_hip, ['-DFAKE_VERSION=60200000']],
  'rocm_7': ['libamdhip64.so.7', fake_hip, ['-DFAKE_VERSION=70000000']],
  'rocm_99': ['libamdhip64.so.7', fake_hip, ['-DFAKE_VERSION=990000000']],
  'rocm_99_with_hiprtc': [
    'libamdhip64.so.7',
    fake_hip + ['fake_rtc.c'],
    ['-DFAKE_VERSION=990000000', '-DFAKE_HIPRTC', '-DFAKE_RTC_VERSION=9000'],
  ],
  'hiprtc_5': ['libhiprtc.so.5', ['fake_rtc.c'], ['-DFAKE_HIPRTC', '-DFAKE_RTC_VERSION=9000']],
  'hiprtc_6': ['libhiprtc.so.6', ['fake_rtc.c'], ['-DFAKE_HIPRTC', '-DFAKE_RTC_VERSION=9000']],
  'hiprtc_7': ['libhiprtc.so.7', ['fake_rtc.c'], ['-DFAKE_HIPRTC', '-DFAKE_RTC_VERSION=9000']],
}
  stand_ins += {
    name: shared_module(
      'fake_' + name,
      recipe[1],
      c_args: recipe[2] + [unused_parameters],
      link_args: ['-Wl,-Bsymbolic,-soname,' + recipe[0]],
      dependencies: system,
    ),
  }
endforeach

nvrtc_builtins = shared_module(
  'nvrtc-builtins',
  'fake_rtc.c',
  name_suffix: 'so.12.4',
  c_args: ['-DFAKE_RTC_VERSION=12040', unused_parameters],
  link_args: '-Wl,-soname,libnvrtc-builtins.so.12.4',
)

driver_test = test_defaults + {'suite': 'drivers'}

cuda_on_stand_in = executable(
  'cuda_on_stand_in',
  'cuda_on_stand_in.c',
  c_args: unused_parameters,
  dependencies: [support, gpucore['auto']],
)
test(
  'cuda_on_stand_in',
  within,
  args: ['host', cuda_on_stand_in, stand_ins['cuda'], stand_ins['nvrtc_13'], stand_ins['nvrtc_12'], stand_ins['rocm_99']],
  depends: nvrtc_builtins,
  kwargs: driver_test,
)

unbuildable_configs = executable('unbuildable_configs', 'unbuildable_configs.c', dependencies: [support, gpucore['auto']])
test(
  'unbuildable_configs',
  within,
  args: ['host', unbuildable_configs, stand_ins['cuda'], stand_ins['nvrtc_12']],
  kwargs: driver_test,
)

hip_on_amd = executable(
  'hip_on_amd',
  'hip_on_amd.c',
  '../support/fixture.c',
  scratch_folder,
  c_args: ['-O0', '-DGPUCORE_BACKEND=HIP'],
  kwargs: internal_options,
)
foreach name, libraries : {
  'rocm_5': [stand_ins['rocm_5'], stand_ins['hiprtc_5']],
  'rocm_6': [stand_ins['rocm_6'], stand_ins['hiprtc_6']],
  'rocm_7': [stand_ins['rocm_7'], stand_ins['hiprtc_7']],
  'hiprtc_inside': [stand_ins['rocm_99_with_hiprtc'], stand_ins['rocm_99_with_hiprtc']],
  'hiprtc_missing': [stand_ins['rocm_99']],
}
  test('hip_on_amd.' + name, within, args: ['host', hip_on_amd] + libraries, kwargs: driver_test)
endforeach

fake_opencl = shared_module(
  'fake_opencl',
  'fake_opencl.c',
  c_args: unused_parameters,
  link_args: '-Wl,-Bsymbolic,-soname,libOpenCL.so.1',
  dependencies: gpucore_dep,
)
opencl_on_apple = executable(
  'opencl_on_apple',
  'opencl_on_apple.c',
  c_args: unused_parameters,
  dependencies: [support, gpucore['auto']],
)
test('opencl_on_apple', within, args: ['host', opencl_on_apple, fake_opencl], kwargs: driver_test)

if cc.has_header_symbol('vulkan/vulkan_core.h', 'VK_KHR_cooperative_matrix', dependencies: vendor_headers)
  stand_ins += {
    'vulkan': shared_module(
      'fake_vulkan',
      'fake_vulkan.c',
      c_args: unused_parameters,
      link_args: '-Wl,-soname,libvulkan.so.1',
      dependencies: vendor_headers,
    ),
  }
  vulkan_on_stand_in = executable(
    'vulkan_on_stand_in',
    'vulkan_on_stand_in.c',
    c_args: unused_parameters,
    dependencies: [support, gpucore['auto']],
  )
  test(
    'vulkan_on_stand_in',
    within,
    args: ['host', 'env', 'MALLOC_PERTURB_=0', vulkan_on_stand_in, stand_ins['vulkan']], # it maps 4 GiB, and uses little
    kwargs: driver_test,
  )
  defaults = executable('defaults', 'defaults.c', c_args: unused_parameters, dependencies: [support, gpucore['auto']])
  libraries = [stand_ins['cuda'], stand_ins['rocm_6'], stand_ins['hiprtc_6'], fake_opencl, stand_ins['vulkan']]
  test('defaults', within, args: ['host', defaults, libraries], kwargs: driver_test)
else
  test('vulkan_on_stand_in', within, args: ['missing', 'vulkan_core.h of 1.3.255 or later'], kwargs: driver_test)
endif
