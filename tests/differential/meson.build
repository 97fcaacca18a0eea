differential = executable('differential', 'run.c', dependencies: gpucore['auto'])
hip_differential = differential
if hip_platform == 'nvidia'
  hip_differential = executable('differential-hip', 'run.c', dependencies: gpucore['hip'])
endif

if find_program('c++', required: false).found()
  programs = custom_target(
    output: 'programs.txt',
    build_by_default: true,
    command: [python, '-B', files('generate.py'), '@OUTPUT@'],
    depend_files: files('arithmetic.py', 'expressions.py', 'meanings.py', 'model.py', 'program.py', 'statements.py') + files(
      'host.cuh',
      'prelude.cuh',
    ),
  )
  foreach device : ['cuda', 'hip', 'opencl', 'vulkan']
    validation = device == 'vulkan' and spirv_val.found() ? [files('validated'), spirv_val.full_path()] : []
    test(
      'differential.' + device,
      within,
      args: [device, validation, device == 'hip' ? hip_differential : differential, programs],
      suite: ['differential', device],
      kwargs: test_defaults,
    )
  endforeach
else
  test('differential', within, args: ['missing', 'a C++ compiler'], suite: 'differential')
endif

if nvcc.found()
  nvcc_build = custom_target(
    input: 'nvcc.cu',
    output: 'nvcc-build',
    build_by_default: true,
    depfile: 'nvcc-build.d',
    command: [cached_cc, nvcc, '-std=c++17', '-arch=sm_75', '-MMD', '-MF', '@DEPFILE@', '-MT', '@OUTPUT@', '@INPUT@', '-o', '@OUTPUT@'],
  )
  test('nvcc-build', within, args: ['cuda', nvcc_build], suite: ['differential', 'cuda'], kwargs: test_defaults)
endif
