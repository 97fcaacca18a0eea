# CMakeLists.txt builds this on macOS and Windows. Here its operations are left to tests/selftest.
portable = executable('portable', 'internals.c', dependencies: gpucore_dep, override_options: 'optimization=0')
test('portable', within, args: ['host', portable], suite: 'portable', kwargs: test_defaults)
