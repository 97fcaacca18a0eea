# Other folders' tests again, with a tool watching. These run on the CPU's drivers, since a GPU's upset the sanitisers.
# Each tool is also shown a mistake, which must fail.
expect_caught = find_program('expect_caught')
mistakes = executable('mistakes', 'mistakes.c', dependencies: gpucore['auto'])
keep_drivers = static_library('keep_drivers', 'keep_drivers.c').extract_all_objects(recursive: false)
programs = conformance + stress + {'mistakes': mistakes}

# With no kernel cache the front end runs every time. PoCL has a cache of its own, which the plain tests share.
watched = {
  'env': {
    'GPUCORE_CACHE_DIR': '',
    'GPUCORE_TUNING_FILE': '',
    'LSAN_OPTIONS': 'print_suppressions=0:suppressions="@0@"'.format(meson.current_source_dir() / 'leaks.supp'),
    'TSAN_OPTIONS': 'suppressions="@0@"'.format(meson.current_source_dir() / 'races.supp'),
    'UBSAN_OPTIONS': 'print_stacktrace=1',
  },
  'timeout': 900,
  'suite': 'sanitisers',
}

sanitisers = {
  'asan': {
    'flags': ['-fsanitize=address,undefined', '-fno-sanitize-recover=all'],
    'tests': {
      'lang_meaning': ['pocl'],
      'lang_threads': ['pocl'],
      'one_lap': ['pocl', 'lavapipe'],
      'ops_conv': ['pocl'],
      'ops_convert': ['pocl'],
      'ops_gemm': ['pocl'],
      'ops_pool': ['pocl'],
      'ops_quantised': ['pocl'],
      'ops_reduce': ['pocl'],
      'ops_refusals': ['pocl'],
      'ops_rows': ['pocl'],
      'runtime_buffers': ['pocl', 'lavapipe'],
      'runtime_cache': ['lavapipe'],
      'runtime_faults': ['pocl'],
      'runtime_graphs': ['pocl', 'lavapipe'],
      'runtime_launch': ['pocl', 'lavapipe'],
      'runtime_memory': ['pocl', 'lavapipe'],
      'runtime_native': ['pocl', 'lavapipe'],
      'runtime_queues': ['pocl', 'lavapipe'],
      'runtime_stale': ['pocl'],
      'tune_kernels': ['pocl'],
      'mistakes': [],
    },
    'mistakes': {
      'use_a_closed_device': 'heap-use-after-free',
      'misalign_a_shape': 'misaligned address',
      'leak_a_list': 'detected memory leaks',
    },
  },
  'tsan': {
    'flags': ['-fsanitize=thread'],
    'tests': {'threads': ['pocl', 'lavapipe'], 'tune_kernels': ['pocl'], 'mistakes': []},
    'mistakes': {'share_a_queue': 'ThreadSanitizer: data race'},
  },
}

foreach sanitiser, recipe : sanitisers
  if not cc.links('int main(void) { return 0; }', args: recipe['flags'], name: sanitiser)
    test(sanitiser, within, args: ['missing', recipe['flags'][0]], suite: 'sanitisers')
    continue
  endif
  # Only the library is instrumented. Optimising it would take minutes.
  implementation = static_library(
    'gpucore-' + sanitiser,
    '../../tools/implementation.c',
    c_args: recipe['flags'] + ['-O0', '-g1'],
    dependencies: gpucore_dep,
  )
  foreach name, devices : recipe['tests']
    program = executable(
      name + '-' + sanitiser,
      objects: [programs[name].extract_all_objects(recursive: false), keep_drivers],
      link_args: recipe['flags'],
      dependencies: [support, declare_dependency(link_with: implementation), gpucore_dep],
    )
    foreach device : devices
      test('.'.join([name, sanitiser, device]), within, args: [device, program], kwargs: watched)
    endforeach
    foreach mistake, words : name == 'mistakes' ? recipe['mistakes'] : {}
      test('caught.' + mistake, expect_caught, args: [words, 'pocl', program, mistake], kwargs: watched)
    endforeach
  endforeach
endforeach

# name: which of its tests. Oclgrind interprets kernels, so it gets small ones, beside one_lap in tests/stress.
foreach name, filter : {
  'lang_divergence': '*',
  'lang_threads': '*warp*',
  'ops_conv': 'groups',
  'ops_convert': 'between_layouts',
  'ops_gemm': 'f32_activations*',
  'ops_pool': '*padding*',
  'ops_quantised': '*quantising',
  'ops_reduce': 'every_set_of_axes',
  'ops_rows': 'layer_norm*',
  'runtime_launch': '*',
}
  command = ['env', 'GPUCORE_TEST_FILTER=' + filter, programs[name]]
  test(name + '.oclgrind', within, args: ['oclgrind', command], kwargs: watched)
endforeach
foreach mistake, words : {'overrun_in_a_kernel': 'Invalid write', 'skip_a_barrier': 'data race'}
  test('caught.' + mistake, expect_caught, args: [words, 'oclgrind', mistakes, mistake], kwargs: watched)
endforeach

vulkan_hazard = executable(
  'vulkan_hazard',
  'vulkan_hazard.c',
  c_args: ['-O0', '-DGPUCORE_BACKEND=VULKAN'],
  dependencies: gpucore_dep,
)
test('caught.vulkan_hazard', expect_caught, args: ['SYNC-HAZARD', 'vulkan-new', vulkan_hazard], kwargs: watched)
