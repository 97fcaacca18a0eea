project('consumer', 'c')

executable('consumer', 'main.c', 'other_file.c', dependencies: dependency('gpucore', version: '>=1.0'))

compiled = dependency('gpucore-compiled', required: false) # a subproject has it, and an installed copy doesn't
if compiled.found()
  executable('linked', 'main.c', 'other_file.c', dependencies: compiled, build_by_default: false)
endif
