// With LAMINA_PRECOMPILED: the templates of io.hpp that io.cpp compiles once for a whole program.
#pragma once

#include "lamina/io.hpp"

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LAMINA_IO_INSTANCES(prefix, T) \
  prefix template class Registry<T>; \
  prefix template Model<T> detail::read_description(std::string_view, const Registry<T>&, const DescriptionOptions&, \
                                                    bool); \
  prefix template Model<T> detail::load_model(detail::TensorReader, const Registry<T>&); \
  prefix template std::string describe(const Model<T>&); \
  prefix template void save(const Model<T>&, const std::filesystem::path&);
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

namespace lamina {

LAMINA_IO_INSTANCES(extern, float)
LAMINA_IO_INSTANCES(extern, double)

}  // namespace lamina
