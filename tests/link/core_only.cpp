// lamina.hpp pulls in neither JSON nor stb.
#include "lamina/lamina.hpp"

#if defined(NLOHMANN_JSON_VERSION_MAJOR) || defined(STBI_VERSION) || defined(INCLUDE_STB_IMAGE_WRITE_H)
#error "lamina.hpp must need Eigen alone"
#endif
