// Every convolution algorithm, in all three passes, against plain loops in double over seeded random geometries.
#include "lamina/kernels/conv.hpp"

#include <optional>

#include "kernels/harness.hpp"

namespace kernels_conv_test {

using namespace kernel_harness;
using namespace lamina::kernels;
using lamina::Random;
using lamina::detail::to_size;

std::string describe(const Convolution& conv) {
  std::string text = lamina::detail::text("batch ", conv.batch, ", ", conv.in_channels, " to ", conv.out_channels,
                                          " in ", conv.groups, " groups");
  for (const Axis& a : conv.window.axes) {
    text += lamina::detail::text("; ", a.input, " to ", a.output, " kernel ", a.kernel, " stride ", a.stride,
                                 " dilation ", a.dilation, " before ", a.before);
  }
  return text;
}

Axis make_axis(Index input, Index kernel, Index stride, Index dilation, Index before, Index after) {
  Axis axis{input, 0, kernel, stride, dilation, before};
  axis.input = std::max(input, axis.span() - before - after);
  axis.output = (axis.input + before + after - axis.span()) / stride + 1;
  return axis;
}

constexpr Algorithm drawn[] = {Algorithm::direct, Algorithm::lanewise, Algorithm::samplewise, Algorithm::winograd,
                               Algorithm::phases};

Convolution draw_geometry(Random& random, Algorithm algorithm) {
  const auto rank = static_cast<int>(between(random, 1, 3));
  const bool narrow = algorithm == Algorithm::lanewise;
  const bool folds = algorithm == Algorithm::phases;
  const bool bundles = algorithm == Algorithm::samplewise;
  const Index groups = folds                  ? 1
                       : narrow               ? between(random, 2, random.below(2) == 0 ? 6 : 70)
                       : random.below(3) == 0 ? between(random, 2, 3)
                                              : 1;
  const Index widest = narrow                             ? (random.below(2) == 0 ? 1 : 4)
                       : bundles                          ? 7
                       : rank < 3 && random.below(4) == 0 ? 75
                                                          : 20;
  Convolution conv{between(random, 1, bundles ? 35 : 3), groups * between(random, 1, widest),
                   groups * between(random, 1, widest), groups};
  if (folds && random.below(2) == 0) conv.in_channels = winograd::chunk * between(random, 1, 2);  // folded in place
  const Index taps = std::array<Index, 4>{2, 3, 3, 5}[to_size(random.below(4))];
  for (int axis = 3 - rank; axis < 3; ++axis) {
    Index kernel = between(random, 1, rank == 3 ? 3 : 5);
    Index stride = random.below(2) == 0 ? 1 : between(random, 2, 3);
    if (algorithm == Algorithm::winograd || folds) {
      if (axis > 0) kernel = axis == 1 && taps > 2 && random.below(4) == 0 ? 1 : taps;
      if (rank == 1 && taps == 2) kernel = 3;
      stride = folds && axis > 0 ? between(random, axis, 3) : 1;
      if (folds) kernel = kernel * stride - random.below(stride);
    }
    const Index dilation = !folds && random.below(3) == 0 ? between(random, 2, 3) : 1;
    const Index input = between(random, 1, rank == 1 ? 150 : rank == 2 ? 13 : 6);
    const Index before = random.below(4);
    conv.window[axis] = make_axis(input, kernel, stride, dilation, before, random.below(4));
  }
  return conv;
}

/// As after a ReLU: some kernels pass over zeros.
Doubles with_zeros(Doubles values) {
  for (std::size_t i = 1; i < values.size(); ++i) values[i] = values[i] > 0.5 ? 0 : values[i];
  return values;
}

/// Random operands, and the results of all three passes by their definitions.
struct Case {
  Case(const Convolution& geometry, Random& random)
      : conv(geometry),
        x(with_zeros(draw(random, conv.input_grid().product() * conv.in_channels))),
        w(draw(random, conv.fan_in() * conv.out_channels)),
        dy(draw(random, conv.output_grid().product() * conv.out_channels)),
        y(dy.size()),
        dx(x.size()),
        dw(w.size()),
        db(to_size(conv.out_channels)),
        forward(random, std::ssize(y), conv.out_channels),
        backward(random, std::ssize(x), conv.in_channels),
        accumulate(random.below(2) == 0),
        threads(static_cast<int>(between(random, 1, 5))) {
    for (Index point = 0; point < conv.output_grid().product(); ++point) {
      for (Index tap = 0; tap < conv.window.taps(); ++tap) connect(point, tap);
    }
    for (std::size_t i = 0; i < dy.size(); ++i) db[i % db.size()] += dy[i];
  }

  void connect(Index point, Index tap) {
    Index input = 0;
    Index stride = 1;
    Index o = point;
    Index k = tap;
    for (int axis = 2; axis >= 0; --axis) {
      const Axis& a = conv.window[axis];
      const Index position = o % a.output * a.stride - a.before + k % a.kernel * a.dilation;
      if (position < 0 || position >= a.input) return;
      input += position * stride;
      stride *= a.input;
      o /= a.output;
      k /= a.kernel;
    }
    input += o * stride;
    const Index per_group = conv.in_channels / conv.groups;
    for (Index filter = 0; filter < conv.out_channels; ++filter) {
      const Index first = input * conv.in_channels + filter / (conv.out_channels / conv.groups) * per_group;
      const auto out = to_size(point * conv.out_channels + filter);
      // Plain pointers, since this file is not optimised.
      const auto weight = to_size(tap * per_group * conv.out_channels + filter);
      const double* inputs = &x[to_size(first)];
      const double* weights = &w[weight];
      double* input_deltas = &dx[to_size(first)];
      double* gradients = &dw[weight];
      double& output = y[out];
      const double delta = dy[out];
      for (Index c = 0, at = 0; c < per_group; ++c, at += conv.out_channels) {
        output += weights[at] * inputs[c];
        input_deltas[c] += weights[at] * delta;
        gradients[at] += inputs[c] * delta;
      }
    }
  }

  Convolution conv;
  Doubles x, w, dy, y, dx, dw, db;
  Steps forward, backward;
  bool accumulate;
  int threads;
};

/// One algorithm whatever its cost, where it applies. Without one, whichever the library chooses.
template <class T>
ConvPasses<T> passes_for(std::optional<Algorithm> algorithm, const Convolution& conv) {
  const bool transforms = algorithm == Algorithm::winograd || algorithm == Algorithm::phases;
  if (!algorithm || (transforms && !has_winograd<T>())) return {conv_output<T>, conv_input_delta<T>, conv_gradient<T>};
  ConvPasses<T> passes = passes_of<T>(*algorithm);
  if (algorithm == Algorithm::phases && !phases::covers_input(conv)) passes.input_delta = conv_input_delta<T>;
  return passes;
}

template <class T>
void check(const Case& c, std::optional<Algorithm> algorithm) {
  const ConvPasses<T> passes = passes_for<T>(algorithm, c.conv);
  const bool transforms =
      has_winograd<T>() && (!algorithm || algorithm == Algorithm::winograd || algorithm == Algorithm::phases);
  const double allowed = transforms ? 1e-4 : tolerance<T>;
  Workspace workspace{.scratch = {}, .threads = c.threads};
  const auto x = as<T>(c.x);
  const auto w = as<T>(c.w);
  const auto dy = as<T>(c.dy);

  auto y = unwritten<T>(c.y.size());
  c.forward.use<T>(
      [&](const auto& epilogue) { passes.output(workspace, c.conv, x.data(), w.data(), y.data(), epilogue); });
  CHECK(error(y, c.forward.applied_to(c.y)) < allowed);

  auto dx = unwritten<T>(c.dx.size());
  c.backward.use<T>(
      [&](const auto& epilogue) { passes.input_delta(workspace, c.conv, dy.data(), w.data(), dx.data(), epilogue); });
  CHECK(error(dx, c.backward.applied_to(c.dx)) < allowed);

  // Filters that a cache keeps: built, found again, and built anew for the next version of the weights.
  if (transforms && c.threads > 1) {
    const std::vector<T> zeros(w.size());
    PackedCache<T> cache;
    passes.output(workspace, c.conv, x.data(), {zeros.data(), &cache, 1}, y.data(), {});
    for (int call = 0; call < 2; ++call) {
      passes.output(workspace, c.conv, x.data(), {w.data(), &cache, 2}, y.data(), {});
      CHECK(error(y, c.y) < allowed);
      passes.input_delta(workspace, c.conv, dy.data(), {w.data(), &cache, 2}, dx.data(), {});
      CHECK(error(dx, c.dx) < allowed);
    }
  }

  // Adding to minus half the gradient leaves half of it.
  const auto scaled = [](Doubles values, double factor) {
    for (double& value : values) value *= factor;
    return values;
  };
  auto dw = c.accumulate ? as<T>(scaled(c.dw, -0.5)) : unwritten<T>(c.dw.size());
  auto db = c.accumulate ? as<T>(scaled(c.db, -0.5)) : unwritten<T>(c.db.size());
  passes.gradient(workspace, c.conv, x.data(), dy.data(), {dw.data(), c.accumulate}, {db.data(), c.accumulate});
  CHECK(error(dw, scaled(c.dw, c.accumulate ? 0.5 : 1)) < allowed);
  CHECK(error(db, scaled(c.db, c.accumulate ? 0.5 : 1)) < allowed);
}

void check_everywhere(const Convolution& conv, Random& random, Algorithm algorithm) {
  const Case c(conv, random);
  INFO(describe(conv) << "; threads " << c.threads);
  on_every_target([&](auto zero) { check<decltype(zero)>(c, algorithm); });
}

TEST_CASE("each convolution algorithm agrees with plain loops on random geometries", "[kernels]") {
  for (const Algorithm algorithm : drawn) {
    INFO("algorithm " << static_cast<int>(algorithm));
    Random random(static_cast<std::uint64_t>(algorithm));
    for (int trial = 0; trial < 60; ++trial) check_everywhere(draw_geometry(random, algorithm), random, algorithm);
  }
}

TEST_CASE("convolutions large enough to be cut into many tasks agree with plain loops", "[kernels]") {
  const auto plane = [](Index batch, Index in, Index out, Index groups, const Axis& height, const Axis& width) {
    return Convolution{batch, in, out, groups, {{Axis{}, height, width}}};
  };
  const std::pair<Algorithm, Convolution> cases[] = {
      {Algorithm::direct, plane(1, 5, 19, 1, make_axis(67, 4, 2, 1, 1, 2), make_axis(83, 3, 1, 1, 2, 0))},
      {Algorithm::direct, plane(1, 9, 21, 1, Axis{}, make_axis(3001, 4, 3, 2, 5, 1))},
      {Algorithm::direct, plane(2, 170, 190, 1, make_axis(5, 3, 1, 1, 1, 1), make_axis(4, 3, 1, 1, 1, 0))},
      {Algorithm::direct,
       {1, 4, 18, 2, {{make_axis(9, 2, 2, 1, 1, 0), make_axis(21, 3, 1, 2, 0, 1), make_axis(23, 3, 1, 1, 1, 1)}}}},
      {Algorithm::lanewise, plane(2, 70, 70, 70, make_axis(47, 3, 2, 1, 1, 1), make_axis(53, 5, 1, 1, 2, 2))},
      {Algorithm::samplewise, plane(19, 3, 7, 1, make_axis(47, 4, 1, 1, 1, 1), make_axis(33, 3, 2, 1, 2, 0))},
      {Algorithm::samplewise,
       {17, 6, 4, 2, {{make_axis(6, 3, 1, 1, 1, 0), make_axis(30, 2, 1, 1, 0, 1), make_axis(25, 2, 1, 1, 1, 0)}}}},
      {Algorithm::samplewise, plane(16, 4, 6, 2, Axis{}, make_axis(1500, 5, 1, 2, 3, 0))},
      {Algorithm::phases, plane(2, 3, 20, 1, make_axis(67, 11, 4, 1, 0, 0), make_axis(59, 11, 4, 1, 2, 2))},
      {Algorithm::phases, plane(5, 16, 21, 1, make_axis(54, 4, 2, 1, 1, 1), make_axis(47, 3, 2, 1, 1, 1))},
      {Algorithm::phases, plane(2, 80, 90, 1, make_axis(13, 3, 2, 1, 1, 1), make_axis(16, 5, 3, 1, 2, 2))},
      {Algorithm::winograd, plane(9, 70, 75, 1, make_axis(20, 3, 1, 1, 1, 1), make_axis(23, 3, 1, 1, 1, 1))},
      {Algorithm::winograd, plane(3, 140, 150, 1, make_axis(9, 3, 1, 1, 1, 1), make_axis(6, 3, 1, 1, 1, 1))},
      {Algorithm::winograd, plane(3, 12, 17, 1, make_axis(37, 3, 1, 2, 2, 2), make_axis(45, 3, 1, 1, 0, 1))},
      {Algorithm::winograd,
       {1, 9, 17, 1, {{make_axis(150, 3, 1, 1, 1, 1), make_axis(4, 3, 1, 1, 1, 1), make_axis(7, 3, 1, 1, 1, 1)}}}},
      {Algorithm::positionwise, plane(5, 23, 37, 1, make_axis(17, 1, 1, 1, 0, 0), make_axis(19, 1, 1, 1, 0, 0))},
      {Algorithm::positionwise, plane(1, 700, 530, 1, Axis{}, Axis{})},
      {Algorithm::positionwise, plane(1, 1003, 601, 1, Axis{}, Axis{})},
      {Algorithm::positionwise, plane(37, 300, 410, 1, Axis{}, Axis{})}};
  Random random(11);
  for (const auto& [algorithm, conv] : cases) check_everywhere(conv, random, algorithm);
}

TEST_CASE("a cache that is full of other layouts changes no bit of a convolution", "[kernels]") {
  Random random(5);
  const Axis side = make_axis(8, 3, 1, 1, 1, 1);
  const Convolution conv{1, 70, 90, 1, {{Axis{}, side, side}}};
  const auto x = as<float>(draw(random, conv.input_grid().product() * conv.in_channels));
  const auto w = as<float>(draw(random, conv.fan_in() * conv.out_channels));
  const auto output = [&](PackedCache<float>& cache) {
    Workspace workspace;
    auto y = unwritten<float>(to_size(conv.output_grid().product() * conv.out_channels));
    conv_output<float>(workspace, conv, x.data(), {w.data(), &cache, 1}, y.data());
    return y;
  };
  const auto fill = [](float* value) { *value = 1; };
  PackedCache<float> empty;
  PackedCache<float> full;
  for (int layout = 0; layout < PackedCache<float>::layouts; ++layout) REQUIRE(full.get(layout, 1, 1, fill) != nullptr);
  REQUIRE(full.get(-1, 1, 1, fill) == nullptr);
  CHECK(output(full) == output(empty));
}

TEST_CASE("the chosen algorithm agrees with plain loops, and untouched inputs get exactly zero", "[kernels]") {
  Random random(12);
  Index untouched = 0;
  for (int trial = 0; trial < 45; ++trial) {
    const Case c(draw_geometry(random, drawn[trial % 5]), random);
    INFO(describe(c.conv));
    on_every_target([&](auto zero) {
      using T = decltype(zero);
      check<T>(c, std::nullopt);
      Workspace workspace;
      auto dx = unwritten<T>(c.dx.size());
      conv_input_delta<T>(workspace, c.conv, as<T>(c.dy).data(), as<T>(c.w).data(), dx.data());
      Index nonzero = 0;
      for (std::size_t i = 0; i < dx.size(); ++i) {
        untouched += c.dx[i] == 0 ? 1 : 0;
        nonzero += c.dx[i] == 0 && dx[i] != 0 ? 1 : 0;
      }
      CHECK(nonzero == 0);
    });
  }
  CHECK(untouched > 0);
}

TEST_CASE("dense passes agree with plain loops at every remainder of the register tile", "[kernels]") {
  Random random(13);
  for (Index rows = 1; rows <= 20; ++rows) {
    const Index inputs = between(random, 1, 300);
    check_everywhere({rows, inputs, 7 * rows - 3}, random, Algorithm::positionwise);
  }
}

}  // namespace kernels_conv_test
