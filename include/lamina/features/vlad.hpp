// VLAD: a set of local descriptors, in any order and of any count, as one vector of residuals from a codebook.
#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "lamina/features/codebook.hpp"

namespace lamina {

struct VLADOptions {
  /// The size of the codebook.
  Index words = 100;
  /// Each descriptor is shared among at most this many nearest words. 1 is the original, hard assignment.
  Index neighbours = 5;
  /// The width of that sharing. 0 takes it from the data: typically the second word then gets 1/e of the first's share.
  double sigma = 0;
  /// Each value v becomes sign(v) |v|^power, which damps descriptors that occur many times.
  double power = 0.5;
  std::uint64_t seed = 0;
};

/// v_i = Σ_j w_ji (p_j - c_i) for each word c_i, where w_ji ∝ exp(-|p_j - c_i|² / 2σ²) sums to 1 over the words nearest
/// to descriptor p_j. The v_i are joined, raised to the power, and scaled to length 1.
class VLAD {
 public:
  VLAD() = default;

  /// Fits the codebook by k-means to descriptors x features, gathered from all training sets.
  explicit VLAD(const TensorArgument<float>& descriptors, const VLADOptions& options = {}) : power_(options.power) {
    check_power();
    codebook_ = detail::SoftCodebook("VLAD", descriptors, options);
  }

  const KMeans<float>& codebook() const { return codebook_.kmeans(); }
  double sigma() const { return codebook_.sigma(); }
  /// words x features.
  Index outputs() const { return codebook().centres().size(); }

  /// One set, descriptors x features, as `outputs()` values. A set without descriptors gives zeros.
  Tensor<float> encode(const TensorArgument<float>& descriptors) const {
    const WordShares found = codebook_.assign("VLAD", descriptors);
    const Tensor<float>& centres = codebook().centres();
    Tensor<float> code({outputs()});
    auto residuals = code.reshaped(centres.shape()).matrix();
    for (Index entry = 0; entry < found.words.size(); ++entry) {
      const Index word = found.words[entry];
      const Index j = entry / found.words.shape()[1];
      residuals.row(word) += found.shares[entry] * (descriptors.matrix().row(j) - centres.matrix().row(word));
    }
    const auto power = static_cast<float>(power_);
    for (float& v : code) v = std::copysign(power == 0.5F ? std::sqrt(std::abs(v)) : std::pow(std::abs(v), power), v);
    code.array().matrix().normalize();
    return code;
  }

  static constexpr std::string_view type = "vlad";
  static void list(auto& self, auto& field) {
    detail::SoftCodebook::list(self.codebook_, field);
    field("power", self.power_);
  }
  void check() const {
    codebook_.check("VLAD");
    check_power();
  }

 private:
  void check_power() const {
    require(power_ > 0 && power_ <= 1, "VLAD: expected a power above 0 and up to 1, found ", power_);
  }

  detail::SoftCodebook codebook_;
  double power_ = 0;
};

}  // namespace lamina
