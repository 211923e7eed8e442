// The stored scikit-learn results that tests/data/stats/make_sklearn.py writes.
#pragma once

#include <string>

#include "lamina/io/safetensors.hpp"
#include "support/tensors.hpp"

namespace sklearn {

inline support::Arrays result(const std::string& name) {
  return support::under(lamina::read_tensors<double>(LAMINA_TEST_DATA "/stats/sklearn.safetensors"), name + "/");
}

}  // namespace sklearn
