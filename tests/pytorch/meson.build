shared_gpucore = shared_library('gpucore', files('../../tools/implementation.c'), dependencies: gpucore_dep)
shared_hip = shared_gpucore
if hip_platform == 'nvidia'
  shared_hip = shared_library(
    'gpucore-hip',
    files('../../tools/implementation.c'),
    c_args: '-DGPUCORE_BACKEND=HIP',
    dependencies: [gpucore_dep, hip_nvidia],
  )
endif

torch_python = ''
finds_torch = 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))'
foreach candidate : ['/usr/bin/python3', python.full_path()]
  if fs.is_file(candidate) and run_command(candidate, '-c', finds_torch, check: false).returncode() == 0
    torch_python = candidate
  endif
endforeach

foreach device : device_environments
  command = [device, torch_python, '-B', files('agreement.py'), device == 'hip' ? shared_hip : shared_gpucore]
  test(
    'pytorch.' + device,
    within,
    args: torch_python == '' ? ['missing', 'PyTorch'] : command,
    suite: ['pytorch', device],
    kwargs: test_defaults,
  )
endforeach
