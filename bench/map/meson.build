foreach backend : ['cuda', 'hip', 'opencl', 'vulkan']
  executable('gpucore-bench-map-' + backend, 'main.c', dependencies: [bench_cases, gpucore[backend]])
endforeach
