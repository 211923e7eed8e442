// The activations, each a struct of its constants. Their formulas are in simd/activations.inl.
#pragma once

#include "lamina/kernels/pointwise.hpp"

namespace lamina::kernels {

struct Relu {};
struct Sigmoid {};
struct Tanh {};

}  // namespace lamina::kernels

#define LAMINA_LEAVES "lamina/kernels/simd/activations.inl"
#include "lamina/kernels/each_target.inl"
