// The format that the host names with FORMAT, FORMAT_ELEMENTS and FORMAT_BYTES.
#pragma once

#define QUOTED(text) #text
// clang-format off
#define DECODER_FILE(name) QUOTED(kernels/formats/name.cuh)
// clang-format on
#include "kernels/formats/decode.cuh"
#include DECODER_FILE(FORMAT)

typedef BlockFormat<FORMAT, FORMAT_ELEMENTS, FORMAT_BYTES> ChosenFormat;
