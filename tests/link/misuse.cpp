// Must not compile with LAMINA_TEST_MISUSE. Its test looks for Lamina's own messages among the compiler's.
#include "lamina/lamina.hpp"

#ifdef LAMINA_TEST_MISUSE
using namespace lamina;

const Conv<4> too_many_axes;
const AnyLayer<float> other_scalar_type = Flatten<double>();
#endif
