# Each NAME.c here is one executable, run once per device. `meson test --suite opencl` picks a device.
# Meson lists the folder only when it configures, as ./run test does each time, so a test fails if the list is stale.
conformance_tests = run_command(list_sources, 'conformance', check: true).stdout().split()
test('conformance_list', list_sources, args: ['conformance', '--expect', conformance_tests], suite: 'conformance')

has_gpu = false
foreach node : ['/dev/nvidiactl', '/dev/kfd', '/dev/dxg', '/dev/dri/renderD128']
  has_gpu = has_gpu or fs.exists(node)
endforeach

conformance = {}
foreach name : conformance_tests
  if name == 'runtime_handles' and not cc.has_header('dlpack/dlpack.h')
    test(name, within, args: ['missing', 'dlpack/dlpack.h'], suite: 'conformance')
    continue
  endif
  program = executable(name, name + '.c', dependencies: [support, gpucore['auto']])
  conformance += {name: program}
  hip_program = program
  if hip_platform == 'nvidia'
    hip_program = executable(name + '-hip', name + '.c', dependencies: [support, gpucore['hip']])
  endif
  if name == 'several_devices'
    test(name + '.all', within, args: ['host', program, 'all'], suite: 'conformance', kwargs: test_defaults)
  endif
  foreach device : device_environments
    test(
      name + '.' + device,
      within,
      args: [device, device == 'hip' ? hip_program : program],
      suite: ['conformance', device],
      is_parallel: not name.startswith('ops_huge') or device == 'vulkan-new' or not has_gpu, # on a GPU they take up to 16 GiB
      kwargs: test_defaults,
    )
  endforeach
endforeach

# lavapipe's subgroups are as wide as its vectors: 8 lanes by default, and 4 here.
test(
  'ops_reduce.narrow_subgroups',
  within,
  args: ['vulkan-new', 'env', 'LP_NATIVE_VECTOR_WIDTH=128', 'GPUCORE_TEST_FILTER=*wave', conformance['ops_reduce']],
  suite: ['conformance', 'vulkan-new'],
  kwargs: test_defaults,
)
