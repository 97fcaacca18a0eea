tool_sources = files(
  'main.c',
  'devices.c',
  'translate.c',
)
tool = executable('gpucore', tool_sources, dependencies: gpucore['auto'])
