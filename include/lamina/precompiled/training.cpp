// Models, optimizers and the trainer.
#include "lamina/precompiled/instances.hpp"

namespace lamina {

LAMINA_MODEL_INSTANCES(, float)
LAMINA_MODEL_INSTANCES(, double)

}  // namespace lamina
