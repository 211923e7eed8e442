// A program's own stb_image implementation, which must not clash with the one inside Lamina.
#include <span>

#define STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include <stb_image_write.h>

int width_by_own_stb(std::span<const unsigned char> image) {
  int width = 0;
  int height = 0;
  int channels = 0;
  stbi_image_free(stbi_load_from_memory(image.data(), static_cast<int>(image.size()), &width, &height, &channels, 0));
  return width;
}
