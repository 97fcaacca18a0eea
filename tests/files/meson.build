# The files that the library keeps. The tuning file's tests are in tests/tune.
files_test = test_defaults + {'suite': 'files'}

cache_folder = executable(
  'cache_folder',
  'cache_folder.c',
  '../support/fixture.c',
  '../support/hardships.c',
  scratch_folder,
  c_args: ['-O0', '-DGPUCORE_BACKEND=OPENCL'],
  kwargs: internal_options,
)
test('cache_folder', within, args: ['host', cache_folder], kwargs: files_test)

add_one = executable('add_one', 'add_one.c', include_directories: stand_in_headers, dependencies: [support, gpucore['auto']])
foreach backend, libraries : {
  'vulkan': [],
  'cuda': [stand_ins['cuda'], stand_ins['nvrtc_12']],
  'hip': [stand_ins['rocm_99'], stand_ins['hiprtc_7']],
}
  command = [python.full_path(), files('caches.py'), add_one, tool, backend, libraries]
  test('caches.' + backend, within, args: [backend == 'vulkan' ? 'lavapipe' : 'host', command], kwargs: files_test)
endforeach

read_only_home = executable('read_only_home', 'read_only_home.c', dependencies: [support, gpucore['auto']])
test('read_only_home', within, args: ['pocl', read_only_home], kwargs: files_test)

german = 'LOCPATH=' + extras / 'locales' # ./run test builds de_DE.UTF-8 there
decimal_comma = executable('decimal_comma', 'decimal_comma.c', dependencies: [support, gpucore['auto']])
foreach device : ['cuda', 'opencl', 'vulkan', 'vulkan-new']
  test(
    'decimal_comma.' + device,
    within,
    args: [device, 'env', german, decimal_comma],
    suite: ['files', device],
    kwargs: test_defaults,
  )
endforeach
