foreach ending, flavour : model_flavours
  executable('resnet18' + ending, 'resnet18.c', dependencies: [trainable_network, flavour])
endforeach
