examples = {}
foreach name : ['first_program', 'custom_kernel']
  examples += {name: executable(name, name + '.c', dependencies: gpucore['auto'])}
endforeach
foreach name : ['transpose', 'histogram', 'scan', 'mandelbrot', 'nbody', 'tuned_filter']
  examples += {name: executable(name, name + '.c', dependencies: [gpucore['auto']] + (name == 'nbody' ? [libm] : []))}
endforeach
