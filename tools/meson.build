tool_sources = files(
  'main.c',
  'devices.c',
)
tool = executable('gpucore', tool_sources, dependencies: gpucore['auto'])
