foreach name : ['shapes', 'measure']
  if name == 'shapes' and not libcsv.found()
    test('bench_shapes', within, args: ['missing', 'libcsv'], suite: 'bench')
    continue
  endif
  program = executable('bench_' + name, name + '.c', dependencies: [bench_core, cmocka])
  test('bench_' + name, within, args: ['host', program], suite: 'bench', kwargs: test_defaults)
endforeach

write_names = executable(
  'write_names',
  'write_names.c',
  objects: tool.extract_objects('tune_report.c', 'workload.c'),
  link_args: '-Wl,--wrap=gpucore_tuning_study',
  dependencies: [bench_core, gpucore['auto']],
)
test('bench_names', within, args: ['host', python.full_path(), files('names.py'), write_names], suite: 'bench', kwargs: test_defaults)

foreach device : device_environments
  test(
    'bench_command.' + device,
    within,
    args: [device, python.full_path(), files('command.py'), benches[device.split('-')[0]]],
    suite: ['bench', device],
    kwargs: test_defaults,
  )
endforeach

report_command = ['missing', 'matplotlib']
foreach candidate : ['/usr/bin/python3', python.full_path()]
  if fs.is_file(candidate) and run_command(candidate, '-c', 'import matplotlib', check: false).returncode() == 0
    report_command = ['host', candidate, files('report_files.py')]
  endif
endforeach
test('bench_report', within, args: report_command, suite: 'bench', kwargs: test_defaults)

attention_command = [torch_python, '-B', files('../../bench/attention/main.py'), '--library', shared['auto']]
attention_command += ['--backend=vulkan', '--no-peers', '--seconds=0', '--case=backward f16 b2 h4/2 q70 k90 w32 causal']
test(
  'bench_attention',
  within,
  args: torch_python == '' ? ['missing', 'PyTorch'] : ['vulkan', attention_command],
  suite: 'bench',
  kwargs: test_defaults,
)
