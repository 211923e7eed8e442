// Lamina with its files: descriptions, model files, tensors and images. Needs nlohmann/json and stb.
#pragma once

#include "lamina/io/folders.hpp"
#include "lamina/io/image.hpp"
#include "lamina/io/safetensors.hpp"
