// The stored scikit-learn results that the scripts in tests/data/stats write.
#pragma once

#include <string>

#include "lamina/io/safetensors.hpp"
#include "support/tensors.hpp"

namespace sklearn {

inline support::Arrays result(const std::string& name) {
  return support::under(lamina::read_tensors<double>(LAMINA_TEST_DATA "/stats/sklearn.safetensors"), name + "/");
}

/// Labelled data, queries, and what one classifier makes of them. Every set has a constant feature. "narrow" has
/// labels far apart and a class of one sample, and "wide" more features than samples.
template <class T = float>
class Case {
 public:
  Case(const std::string& set, const std::string& method)
      : data(stored(set + "/data").cast<T>()),
        labels(stored(set + "/labels").cast<int>()),
        queries(stored(set + "/queries").cast<T>()),
        prefix_(set + "/" + method + "/") {}

  const support::Array& operator[](const std::string& name) const { return stored(prefix_ + name); }

  lamina::Tensor<T> data;
  lamina::Tensor<int> labels;
  lamina::Tensor<T> queries;

 private:
  static const support::Array& stored(const std::string& name) {
    static const support::Arrays all = lamina::read_tensors<double>(LAMINA_TEST_DATA "/stats/classifiers.safetensors");
    return all.at(name);
  }

  std::string prefix_;
};

}  // namespace sklearn
