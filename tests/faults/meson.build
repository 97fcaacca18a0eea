libffi = dependency('libffi', required: false)
faults_test = long_test + {'suite': 'faults'}
if not libffi.found()
  test('faults', within, args: ['missing', 'libffi'], kwargs: faults_test)
  subdir_done()
endif

sweep = executable(
  'sweep',
  'calls.c',
  'device_memory.c',
  'drivers.c',
  'exhaustion.c',
  'host.c',
  'operation_scenes.c',
  'plan.c',
  'programs.c',
  'runtime_scenes.c',
  'stage.c',
  'sweep.c',
  'tuning_scenes.c',
  include_directories: stand_in_headers,
  dependencies: [gpucore['auto'], libffi],
  link_args: '-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free,--wrap=pthread_create,--wrap=gettimeofday,--wrap=dlsym',
)

# name: [environment, backend and stand-ins]. A sweep opens thousands of devices, which is too slow on a GPU.
sweeps = {
  'cuda_stand_in': ['host', ['cuda', stand_ins['cuda'], stand_ins['nvrtc_12'], fake_nvml]],
  'hip_stand_in': ['host', ['hip', stand_ins['rocm_7'], stand_ins['hiprtc_7']]],
  'opencl': ['pocl', ['opencl']],
  'vulkan': ['lavapipe', ['vulkan']],
}
if 'vulkan' in stand_ins
  sweeps += {'vulkan_stand_in': ['host', ['vulkan', stand_ins['vulkan']]]}
endif
foreach name, recipe : sweeps
  test('faults.' + name, within, args: [recipe[0], sweep, recipe[1]], kwargs: faults_test)
endforeach
