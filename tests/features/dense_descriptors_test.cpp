#include "lamina/features/dense_descriptors.hpp"

#include "features/pictures.hpp"
#include "lamina/features/gradients.hpp"

namespace dense_descriptors_test {

using namespace lamina;
using pictures::drawn;
using std::numbers::pi;
using support::difference;

/// One patch's descriptor, summed pixel by pixel.
Eigen::VectorXd reference(const Tensor<float>& slopes, Index top, Index left, const DescriptorOptions& options) {
  const auto share = [&](Index pixel, Index cell) {
    const auto side = static_cast<double>(options.patch);
    const double width = side / static_cast<double>(options.cells);
    const double at = static_cast<double>(pixel) + 0.5;
    return std::max(1 - std::abs(at / width - (static_cast<double>(cell) + 0.5)), 0.0) *
           std::exp(-std::pow((at - side / 2) / (side / 2), 2) / 2);
  };
  const Index bins = options.orientations;
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(options.cells * options.cells * bins);
  for (Index pixel = 0; pixel < options.patch * options.patch; ++pixel) {
    const Index y = pixel / options.patch;
    const Index x = pixel % options.patch;
    const float* slope = &slopes(top + y, left + x, 0);
    const double position = (std::atan2(slope[1], slope[0]) / (2 * pi) + 1) * static_cast<double>(bins);
    const auto bin = static_cast<Index>(position);
    const double next = position - static_cast<double>(bin);
    for (Index cell = 0; cell < options.cells * options.cells; ++cell) {
      const double weight =
          std::hypot(slope[0], slope[1]) * share(x, cell / options.cells) * share(y, cell % options.cells);
      sums[cell * bins + bin % bins] += weight * (1 - next);
      sums[cell * bins + (bin + 1) % bins] += weight * next;
    }
  }
  return sums.normalized().cwiseMin(options.clip).normalized();
}

TEST_CASE("dense descriptors follow their definition, on a centred grid", "[features][descriptors]") {
  const DescriptorOptions options = GENERATE(DescriptorOptions{}, DescriptorOptions{.patch = 7},
                                             DescriptorOptions{.patch = 9, .stride = 7, .cells = 3, .orientations = 5});
  const Tensor<float> picture = support::random_tensor({22, 31, 1});
  const Tensor<float> slopes = gradients(picture);
  const Index rows = (22 - options.patch) / options.stride + 1;
  const Index columns = (31 - options.patch) / options.stride + 1;
  const Index top = (22 - options.patch - (rows - 1) * options.stride) / 2;
  const Index left = (31 - options.patch - (columns - 1) * options.stride) / 2;
  Tensor<double> expected({rows, columns, options.cells * options.cells * options.orientations});
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      expected.sample(row).matrix().row(column) =
          reference(slopes, top + row * options.stride, left + column * options.stride, options);
    }
  }
  pictures::on_every_isa([&] { CHECK(difference(dense_descriptors(picture, options), expected) < 1e-4); });
}

TEST_CASE("a ramp fills only the bin of its direction, whatever its contrast", "[features][descriptors]") {
  for (int bin = 0; bin < 8; ++bin) {
    const Tensor<float> ramp = drawn(5, 6, [&](double x, double y) {
      return 0.3 + 0.01 * (bin + 1) * (x * std::cos(bin * pi / 4) + y * std::sin(bin * pi / 4));
    });
    Tensor<float> expected({1, 1, 8});
    expected[bin] = 1;
    CHECK(difference(dense_descriptors(ramp, {.patch = 5, .cells = 1}), expected) < 1e-3);
  }
}

TEST_CASE("a patch without contrast gives zeros", "[features][descriptors]") {
  const Tensor<float> faint = drawn(16, 17, [](double x, double) { return 9e-4 * x; });
  CHECK(dense_descriptors(faint) == Tensor<float>({1, 1, 128}));
  CHECK(dense_descriptors(faint, {.contrast = 8e-4}).matrix().norm() == Approx(1));
  CHECK(dense_descriptors(Tensor<float>({16, 17, 1}), {.contrast = 0}) == Tensor<float>({1, 1, 128}));
}

TEST_CASE("dense descriptors refuse wrong options", "[features][descriptors]") {
  const Tensor<float> picture({12, 20, 1});
  CHECK_THROWS_WITH(dense_descriptors(picture),
                    ContainsSubstring("16 pixels does not fit into a picture of [12, 20, 1]"));
  CHECK_THROWS_WITH(dense_descriptors(picture, {.patch = 3}), ContainsSubstring("4 cells, a patch of 3"));
  CHECK_THROWS_WITH(dense_descriptors(picture, {.patch = 8, .stride = 0}), ContainsSubstring("a stride of 0"));
  CHECK_THROWS_WITH(dense_descriptors(picture, {.patch = 8, .clip = 0}), ContainsSubstring("clip"));
}

}  // namespace dense_descriptors_test
