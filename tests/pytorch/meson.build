torch_python = ''
finds_torch = 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))'
foreach candidate : ['/usr/bin/python3', python.full_path()]
  if fs.is_file(candidate) and run_command(candidate, '-c', finds_torch, check: false).returncode() == 0
    torch_python = candidate
  endif
endforeach

foreach device : device_environments
  command = [device, torch_python, '-B', files('agreement.py'), shared.get(device, shared['auto'])]
  test(
    'pytorch.' + device,
    within,
    args: torch_python == '' ? ['missing', 'PyTorch'] : command,
    suite: ['pytorch', device],
    kwargs: test_defaults,
  )
endforeach
