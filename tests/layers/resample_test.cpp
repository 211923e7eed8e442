#include <complex>

#include "lamina/layers/spectral_pool.hpp"
#include "lamina/layers/upsample.hpp"
#include "support/layer_table.hpp"

namespace resample_test {

using namespace support;
using Line = std::vector<double>;

/// Replaces each line of the batch along a spatial axis by function(line), which has `size` values.
Array along_lines(const Array& input, int axis, Index size, const std::function<Line(const Line&)>& function) {
  const Shape& shape = input.shape();
  const Index inner = Shape(shape.begin() + axis + 2, shape.end()).elements();
  const Index length = shape[axis + 1];
  Array output(shape.with(axis + 1, size));
  for (Index i = 0; i < input.size() / length; ++i) {
    Line line;
    for (Index k = 0; k < length; ++k) line.push_back(input[(i / inner * length + k) * inner + i % inner]);
    line = function(line);
    for (Index k = 0; k < size; ++k) output[(i / inner * size + k) * inner + i % inner] = line.at(detail::to_size(k));
  }
  return output;
}

const Reference upsample("upsample", [](const LayerCall& call) {
  Array maps = call.input;
  for (int axis = 0; axis < call.rank(); ++axis) {
    const auto length = static_cast<double>(maps.shape()[axis + 1]);
    const nlohmann::json factors = call.options.value("scale_factor", nlohmann::json(2));
    double factor = factors.is_array() ? factors[detail::to_size(axis)] : factors;
    const Index size = call.along("size", axis, static_cast<Index>(length * factor));
    const auto count = static_cast<double>(size);
    if (call.options.contains("size") || count == length) factor = count / length;
    maps = along_lines(maps, axis, size, [&](const Line& line) {
      Line result;
      while (std::ssize(result) < size) {
        const auto o = static_cast<double>(result.size());
        double at = std::clamp((o + 0.5) / factor - 0.5, 0.0, length - 1);
        if (call.flag("align_corners", false)) at = o * (length - 1) / std::max(count - 1, 1.0);
        if (call.options["mode"] == "nearest") at = std::floor(o / factor);
        double& sum = result.emplace_back();
        for (std::size_t i = 0; i < line.size(); ++i)
          sum += line[i] * std::max(0.0, 1 - std::abs(at - static_cast<double>(i)));
      }
      return result;
    });
  }
  return maps;
});

std::complex<double> wave(Index turns, Index steps) {
  return std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(turns) / static_cast<double>(steps));
}

const Reference spectral_pool("spectral_pool", [](const LayerCall& call) {
  Array maps = call.input;
  for (int axis = 0; axis < call.rank(); ++axis) {
    const Index length = maps.shape()[axis + 1];
    const Index size = call.along("size", axis, 0);
    const double scale = 1 / std::sqrt(static_cast<double>(length * (call.flag("unitary", false) ? size : length)));
    maps = along_lines(maps, axis, size, [&](const Line& line) {
      Line result(detail::to_size(size));
      for (Index k = -(size - 1) / 2; k <= size / 2; ++k) {
        std::complex<double> bin;
        for (Index i = 0; i < length; ++i) bin += line[detail::to_size(i)] * wave(-k * i, length);
        for (Index o = 0; o < size; ++o) result[detail::to_size(o)] += scale * (bin * wave(k * o, size)).real();
      }
      return result;
    });
  }
  return maps;
});

TEST_CASE("Upsampling and spectral pooling pass the table's checks", "[layers]") { check_family("resample"); }

TEST_CASE("Spectral pooling to the same size is the identity", "[layers]") {
  const Tensor<float> x = random_tensor({2, 6, 7, 3});
  CHECK(difference(Model({6, 7, 3}, SpectralPool<2>({6, 7})).predict(x), x) < 1e-6);
}

TEST_CASE("Spectral pooling keeps slow waves and removes fast ones, at any input size", "[layers]") {
  const auto waves = [](Index size, double fast) {
    Tensor<float> x({1, size, 1});
    for (Index i = 0; i < size; ++i) {
      x[i] = static_cast<float>(1 + wave(2 * i, size).imag() + fast * wave(4 * i, size).real());
    }
    return x;
  };
  Model model({12, 1}, SpectralPool<1>(6));
  for (const Index size : {12, 9, 40}) {
    CHECK(difference(model.predict(waves(size, 1)), waves(6, 0)) < 1e-6);
    const Tensor<float> delta = random_tensor({1, 6, 1});
    CHECK(model.forward(waves(size, 1)).backward(delta) ==
          Model({size, 1}, SpectralPool<1>(6)).forward(waves(size, 1)).backward(delta));
  }
  CHECK_THROWS_WITH(model.predict(waves(5, 0)), ContainsSubstring("cannot keep 6 frequencies"));
  CHECK_THROWS_WITH(Model({1 << 20, 1}, SpectralPool<1>(1 << 19)), ContainsSubstring("takes a matrix of more than"));
}

TEST_CASE("Upsampling refuses options that contradict each other or leave nothing", "[layers]") {
  const auto build = [](const UpsampleOptions& options) { return Model({4, 5, 2}, Upsample<2>(options)); };
  CHECK_THROWS_WITH(build({.scale_factor = 2, .size = 8}), ContainsSubstring("found both"));
  CHECK_THROWS_WITH(build({.align_corners = true}), ContainsSubstring("linear mode alone"));
  CHECK_THROWS_WITH(build({.scale_factor = 0.1}), ContainsSubstring("leaves 0 positions"));
  CHECK_THROWS_WITH(build({.size = 0}), ContainsSubstring("size: expected 1 to"));
  for (const ScaleFactors& factors : {ScaleFactors(-1), {std::nan("")}, {1e30}, {1, 2, 3}}) {
    CHECK_THROWS_WITH(build({.scale_factor = factors}), ContainsSubstring("scale_factor: expected"));
  }
}

}  // namespace resample_test
