# A release's folder never changes, so it uses nothing else of the tests'.
compatibility_test = test_defaults + {'suite': 'compatibility'}

foreach release : ['1.0']
  name = 'compatibility.' + release
  interface = [python.full_path(), files('interface.py', release / 'interface.txt')]
  test(name + '.interface', within, args: ['host', interface], kwargs: compatibility_test)

  programs = {}
  foreach program : ['runtime', 'operations', 'tuned']
    programs += {
      program: executable(name + '.' + program, release / program + '.c', dependencies: [cmocka, libm, gpucore['auto']]),
    }
  endforeach
  foreach device : ['opencl', 'vulkan', 'cuda']
    foreach program : ['runtime', 'operations']
      test(
        '.'.join([name, program, device]),
        within,
        args: [device, programs[program]],
        suite: ['compatibility', device],
        kwargs: test_defaults,
      )
    endforeach
  endforeach

  stored = [python.full_path(), files(release / 'stored.py'), programs['tuned'], files('upgraded_tool'), benches['opencl']]
  setting = ['env', 'GPUCORE_TOOL=' + tool.full_path()]
  test(name + '.stored', within, args: ['opencl', setting, stored], depends: tool, kwargs: compatibility_test)
endforeach
