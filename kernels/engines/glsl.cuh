// What the two cooperative-matrix engines share.
#pragma once

__native("#extension GL_KHR_cooperative_matrix : require");
__native("#extension GL_KHR_memory_scope_semantics : require");
#if OPERAND_CODE == BF16
__native("#extension GL_EXT_bfloat16 : require");
#define GLSL_TYPE "bfloat16_t"
#else
__native("#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require");
#define GLSL_TYPE "float16_t"
#endif
