// Lamina's own layers in double.
#include "lamina/precompiled/instances.hpp"

namespace lamina {

#define LAMINA_PLAIN(Name) template class Name<double>;  // NOLINT(bugprone-macro-parentheses)
#define LAMINA_RANKED(Name) LAMINA_RANKS(, Name, double)
LAMINA_LAYER_CLASSES(LAMINA_PLAIN, LAMINA_RANKED)
#undef LAMINA_PLAIN
#undef LAMINA_RANKED
LAMINA_CATALOGUE_INSTANCES(, double)

}  // namespace lamina
