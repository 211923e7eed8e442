// Elementary functions and random numbers on vectors, for the leaves of other kernels.
#pragma once

#include "lamina/kernels/dispatch.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/math.inl"
#include "lamina/kernels/each_target.inl"
