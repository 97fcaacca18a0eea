finds_packages = 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))'
has_digits = torch_python != '' and run_command(
  [torch_python, '-c', finds_packages, 'matplotlib', 'sklearn', 'tqdm'],
  check: false,
).returncode() == 0

foreach device : ['cuda', 'hip', 'opencl', 'vulkan']
  command = [device, torch_python, '-B', files('operations.py'), shared.get(device, shared['auto'])]
  command = torch_python == '' ? ['missing', 'PyTorch'] : command
  test('training.' + device, within, args: command, suite: ['training', device], kwargs: test_defaults)
endforeach

# A CPU takes a second to compile each of the example's kernels, so only one of the two drivers for it trains.
foreach device : ['cuda', 'hip', 'opencl'] + (has_gpu ? ['vulkan'] : [])
  command = [device, torch_python, '-B', files('digits.py'), models.get('digits-' + device, models['digits'])]
  command = has_digits ? command : ['missing', 'PyTorch, scikit-learn, tqdm or Matplotlib']
  test('digits.' + device, within, args: command, suite: ['training', device], kwargs: long_test)
endforeach
