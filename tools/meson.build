tool_sources = files(
  'main.c',
  'devices.c',
  'translate.c',
  'tune.c',
  'tune_report.c',
  'calibrate.c',
  'predict.c',
  'placement.c',
  'precompile.c',
  'selftest.c',
  'selftest_tasks.c',
  'workload.c',
)
tool = executable('gpucore', tool_sources, dependencies: [bench_cases, gpucore['auto']], install: true)
