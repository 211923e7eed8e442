// The convolutions' kernels.
#include "lamina/precompiled/instances.hpp"

namespace lamina {

LAMINA_CONVOLUTION_INSTANCES(, float)
LAMINA_CONVOLUTION_INSTANCES(, double)

}  // namespace lamina
