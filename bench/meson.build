cjson = dependency('libcjson', method: 'pkg-config', required: false)
if not cjson.found()
  cjson = cc.find_library('cjson', has_headers: 'cjson/cJSON.h')
endif

libcsv = cc.find_library('csv', has_headers: 'csv.h', required: false)
summary('shape files (libcsv)', libcsv.found(), bool_yn: true)

bench_basics = declare_dependency(compile_args: ['-DGPUCORE_EXTERN', '-D_POSIX_C_SOURCE=200809L'], dependencies: [gpucore_dep, libm])

# The cases, and how to queue one. The gpucore tool takes the same cases.
bench_cases = declare_dependency(
  link_with: static_library(
    'cases',
    'inputs.c',
    'machine.c',
    'ours.c',
    'problem.c',
    'selection.c',
    libcsv.found() ? ['shapes.c', 'table.c'] : 'shapes_without_csv.c',
    'suites.c',
    'support.c',
    dependencies: [bench_basics, libcsv],
  ),
  dependencies: bench_basics,
)

# Checking, timing and reporting them.
bench_core = declare_dependency(
  link_with: static_library(
    'bench',
    'check.c',
    'contender.c',
    'measure.c',
    'options.c',
    'reference.c',
    'results.c',
    dependencies: [bench_cases, cjson],
  ),
  dependencies: [bench_cases, cjson],
)

# The peers are optional. None of their libraries needs a driver in order to load.
peer_recipes = {
  'cudart': {'header': 'cuda_runtime_api.h', 'libraries': ['cudart'], 'sources': files('peers/cuda.c')},
  'cublas': {'header': 'cublasLt.h', 'libraries': ['cublas', 'cublasLt', 'cudart'], 'sources': files('peers/cublas.c')},
  'cudnn': {
    'header': 'cudnn_graph.h', # since version 9
    'libraries': ['cudnn', 'cudart'],
    'sources': files('peers/cudnn.c', 'peers/cudnn_classic.c', 'peers/cudnn_graph.c'),
  },
  'clblast': {'header': 'clblast_c.h', 'libraries': ['clblast', 'OpenCL'], 'sources': files('peers/clblast.c')},
}
peers = {}
foreach name, recipe : peer_recipes
  found = cc.has_header(recipe['header'], dependencies: cuda_headers)
  needs = [cuda_headers]
  foreach library_name : recipe['libraries']
    library = cc.find_library(library_name, required: false)
    if not library.found()
      library = cc.find_library(library_name, dirs: cuda_library_dirs, required: false)
    endif
    found = found and library.found()
    needs += library
  endforeach
  if found
    peers += {
      name: declare_dependency(
        compile_args: '-DBENCH_' + name.to_upper(),
        sources: recipe['sources'],
        dependencies: needs,
      ),
    }
  endif
  summary(name, found, section: 'Peers of the benchmarks', bool_yn: true)
endforeach

subdir('overhead')

benches = {}
foreach backend : ['cuda', 'hip', 'opencl', 'vulkan']
  needs = [overhead_suite, bench_core, gpucore[backend]]
  foreach name, peer : peers
    if name != 'clblast' or backend == 'opencl'
      needs += peer
    endif
  endforeach
  bench = executable(
    'gpucore-bench-' + backend,
    'main.c',
    dependencies: needs,
    install: true,
    install_rpath: 'cudart' in peers ? ':'.join(cuda_library_dirs) : '',
  )
  benches += {backend: bench}
endforeach
alias_target('benches', benches['cuda'], benches['hip'], benches['opencl'], benches['vulkan'])

# For the attention suite and the tests against PyTorch, which are in Python.
shared = {}
foreach flavour : hip_platform == 'nvidia' ? ['auto', 'hip'] : ['auto']
  shared += {flavour: shared_library('gpucore-' + flavour, dependencies: gpucore[flavour].as_link_whole())}
endforeach
alias_target('shared-libraries', shared['auto'], shared.get('hip', shared['auto']))

# against_release.py and call_cost.py build these themselves. Here the compiler's warnings and clang-tidy see them.
executable('call_cost', 'call_cost.c', dependencies: gpucore['auto'])
executable('gpucore-bench-timer', 'timer.c', dependencies: [overhead_suite, bench_core, gpucore['auto']])

subdir('start')
report_dir = get_option('prefix') / get_option('datadir') / 'gpucore'
install_data('report.py', install_dir: report_dir)
install_subdir('reporting', install_dir: report_dir, exclude_directories: '__pycache__')
install_symlink('gpucore-report', pointing_to: report_dir / 'report.py', install_dir: get_option('bindir'))

subdir('translate')
subdir('map')
subdir('indexing')
