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
  'workload.c',
)
tool = executable('gpucore', tool_sources, dependencies: [bench_cases, gpucore['auto']], install: true)
