// Lamina with its files: descriptions, model files, tensors and images. It also needs nlohmann/json and stb.
#pragma once

#include "lamina/io/description.hpp"
#include "lamina/io/fitted_file.hpp"
#include "lamina/io/folders.hpp"
#include "lamina/io/idx.hpp"
#include "lamina/io/image.hpp"
#include "lamina/io/model_file.hpp"
#include "lamina/io/notes.hpp"
#include "lamina/io/safetensors.hpp"
#include "lamina/io/weights.hpp"
#include "lamina/lamina.hpp"

#ifdef LAMINA_PRECOMPILED
#include "lamina/precompiled/io_instances.hpp"
#endif
