// Flow: how a loop that is bound by memory fetches ahead, and writes results that would not stay in cache.
#pragma once

#include "lamina/kernels/dispatch.hpp"

#define LAMINA_LEAVES "lamina/kernels/simd/flow.inl"
#include "lamina/kernels/each_target.inl"
