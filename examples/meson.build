examples = {}
foreach name : ['first_program', 'custom_kernel']
  examples += {name: executable(name, name + '.c', dependencies: gpucore['auto'])}
endforeach
