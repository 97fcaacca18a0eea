command = ['opencl', 'xvfb-run', '--auto-servernum', python.full_path(), files('under_wine.py')]
foreach name : ['x86_64-w64-mingw32-gcc', 'wine', 'xvfb-run', 'glslc']
  if not find_program(name, required: false).found()
    command = ['missing', name]
  endif
endforeach
test('windows', within, args: command, suite: 'windows', kwargs: long_test)
