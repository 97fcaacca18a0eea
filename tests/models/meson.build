# Each entry is a name, an environment, a script and its cases. A CPU takes seconds to compile each kernel, so the two
# that CI has share some of the cases.
everywhere = ['Llama.test_f32', 'Llama.test_every_type', 'ResNet']
model_tests = [
  ['tiny_models.cuda', 'cuda', 'tiny.py', everywhere],
  ['tiny_models.hip', 'hip', 'tiny.py', everywhere],
  ['tiny_models.opencl', 'opencl', 'tiny.py', everywhere + ['Llama.test_full_context']],
  ['tiny_models.vulkan', 'vulkan', 'tiny.py', everywhere + ['Llama.test_q4_0']],
  ['tiny_models.two_devices', 'host', 'tiny.py', ['Llama.test_two_devices']],
  ['model_refusals', 'host', 'refusals.py', []],
]
if get_option('reference_python') != ''
  foreach device : ['cuda', 'hip', 'opencl', 'vulkan']
    model_tests += [['real_models.' + device, device, 'real.py', []]]
  endforeach
endif

test('model_downloads', python, args: ['-B', files('downloads.py')], suite: 'models')

model_programs = []
foreach entry : model_tests
  device = entry[1]
  is_real = entry[2] == 'real.py'
  interpreter = is_real ? get_option('reference_python') : torch_python
  ending = device == 'hip' and hip_platform == 'nvidia' ? '-hip' : ''
  command = ['missing', stb.found() ? 'PyTorch' : 'stb']
  if interpreter != '' and stb.found()
    programs = [models['llama' + ending], models['resnet' + ending]]
    model_programs += programs
    command = [device, interpreter, '-B', files(entry[2]), programs, entry[3]]
  endif
  test(entry[0], within, args: command, suite: [is_real ? 'real-models' : 'models', device], kwargs: long_test)
endforeach
alias_target('model-examples', models['llama'], model_programs)
