// Compiles the file that LAMINA_LEAVES names once per target, each time in that target's namespace.
// NOLINTBEGIN(readability-duplicate-include)

namespace lamina::kernels {
inline namespace LAMINA_BUILD {

#ifdef LAMINA_X86_TARGETS

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma")
#endif
#define LAMINA_VECTOR_BITS 512
namespace avx512 {
#include LAMINA_LEAVES
}
#undef LAMINA_VECTOR_BITS
#ifdef __clang__
#pragma clang attribute pop
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC pop_options
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif
#define LAMINA_VECTOR_BITS 256
namespace avx2 {
#include LAMINA_LEAVES
}
#undef LAMINA_VECTOR_BITS
#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif

#define LAMINA_VECTOR_BITS 128
namespace baseline {
#include LAMINA_LEAVES
}
namespace baseline_double {
#include LAMINA_LEAVES
}
#undef LAMINA_VECTOR_BITS

}  // namespace LAMINA_BUILD
}  // namespace lamina::kernels

#undef LAMINA_LEAVES
// NOLINTEND(readability-duplicate-include)
