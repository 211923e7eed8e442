// Descriptions and model files.
#include "lamina/precompiled/io_instances.hpp"

namespace lamina {

LAMINA_IO_INSTANCES(, float)
LAMINA_IO_INSTANCES(, double)

}  // namespace lamina
