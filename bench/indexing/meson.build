# run.py runs these, and builds CUB's side itself.
foreach backend : ['cuda', 'hip', 'opencl', 'vulkan']
  executable('gpucore-bench-indexing-' + backend, 'ours.c', dependencies: gpucore[backend])
endforeach
