#include <functional>
#include <numeric>

#include "kernels/harness.hpp"
#include "lamina/kernels/pointwise.hpp"

namespace math_test {

enum class Function { exp, expm1, log, power, logistic, tanh, below, density, uniform, normal };
constexpr double exponent = 0.75;

template <class T>
struct Probe {
  Function function;
  std::uint64_t key;
  const T* x;
  T* y;
};

}  // namespace math_test

#define LAMINA_LEAVES "kernels/math_probe.inl"
#include "lamina/kernels/each_target.inl"

namespace math_test {

using namespace kernel_harness;
using Exact = long double;

template <class T>
std::vector<T> computed(Function function, const std::vector<T>& x, std::uint64_t key = 0) {
  std::vector<T> y = unwritten<T>(x.size());
  lamina::kernels::pointwise<T>({}, std::ssize(x), Probe<T>{function, key, x.data(), y.data()});
  return y;
}

struct Accuracy {
  const char* name;
  Function function;
  Exact (*exact)(Exact);
  double units;  ///< the largest relative error, in epsilons
  /// What rounding the exponent of an inner e^x adds to that.
  Exact (*conditioning)(Exact) = [](Exact /*x*/) { return 0.0L; };
};

Exact half_square(Exact x) { return x * x / 2; }

const Accuracy accuracies[] = {
    {"exp", Function::exp, [](Exact x) { return std::exp(x); }, 1.5},
    {"expm1", Function::expm1, [](Exact x) { return std::expm1(x); }, 2.5},
    {"log", Function::log, [](Exact x) { return std::log(x); }, 2.5},
    {"power", Function::power, [](Exact x) { return std::pow(x, Exact{exponent}); }, 2.5,
     [](Exact x) { return std::abs(std::log(x)); }},
    {"logistic", Function::logistic, [](Exact x) { return 1 / (1 + std::exp(-x)); }, 2.5},
    {"tanh", Function::tanh, [](Exact x) { return std::tanh(x); }, 3},
    {"Φ", Function::below, [](Exact x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }, 5,
     [](Exact x) { return half_square(std::min(x, 0.0L)); }},
    {"φ", Function::density, [](Exact x) { return std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi_v<Exact>); },
     2.5, half_square}};

/// Both signs of: every binade, the range in which e^x is finite, and the neighbourhood of 0 and 1.
template <class T>
std::vector<T> arguments() {
  using Limits = std::numeric_limits<T>;
  lamina::Random random(1);
  std::vector<T> all;
  const auto add = [&](double x) { all.insert(all.end(), {static_cast<T>(x), static_cast<T>(-x)}); };
  for (int binade = Limits::min_exponent; binade < Limits::max_exponent; ++binade)
    add(std::ldexp(random.uniform(1, 1.99), binade));
  for (const double reach : {2.0, 10.0, 40.0, 0.7 * Limits::max_exponent}) {
    for (int i = 0; i < 1500; ++i) add(random.uniform(0, reach));
  }
  for (int digit = 0; digit < Limits::digits; ++digit) add(1 + std::ldexp(random.uniform(-1, 1), -digit));
  return all;
}

TEST_CASE("The vector functions are within a few roundings of libm, wherever the result is in range", "[kernels]") {
  on_every_target([]<class T>(T /*type*/) {
    using Limits = std::numeric_limits<T>;
    const std::vector<T> x = arguments<T>();
    for (const Accuracy& accuracy : accuracies) {
      const std::vector<T> y = computed(accuracy.function, x);
      Exact worst = 0;
      T worst_at = 0;
      for (std::size_t i = 0; i < x.size(); ++i) {
        const Exact exact = accuracy.exact(x[i]);
        if (std::isnan(exact)) continue;  // outside the domain
        Exact error = std::abs((y[i] - exact) / exact) / Limits::epsilon() - accuracy.conditioning(x[i]);
        if (std::abs(exact) < 4 * Limits::min()) error = std::abs(y[i]) <= 4 * Limits::min() ? 0 : HUGE_VAL;
        if (exact > Limits::max() / 2) error = y[i] >= Limits::max() / 2.01 ? 0 : HUGE_VAL;
        if (std::isnan(error)) error = HUGE_VAL;
        if (error > worst) worst_at = x[i];
        worst = std::max(worst, error);
      }
      INFO(accuracy.name << " at " << worst_at);
      CHECK(worst <= accuracy.units);
    }
  });
}

TEST_CASE("The vector functions keep a NaN, and reach their limits at zero and infinity", "[kernels]") {
  on_every_target([]<class T>(T /*type*/) {
    using Limits = std::numeric_limits<T>;
    using Values = std::vector<T>;
    for (const Accuracy& accuracy : accuracies) {
      INFO(accuracy.name);
      for (const T y : computed<T>(accuracy.function, {Limits::quiet_NaN(), -Limits::quiet_NaN()}))
        CHECK(std::isnan(y));
    }
    const T infinity = Limits::infinity();
    CHECK(computed<T>(Function::exp, {-infinity, 0}) == Values{0, 1});
    CHECK(computed<T>(Function::exp, {infinity})[0] > Limits::max() / 4);
    CHECK(computed<T>(Function::expm1, {-infinity, 0}) == Values{-1, 0});
    CHECK(computed<T>(Function::log, {1, infinity}) == Values{0, infinity});
    CHECK(computed<T>(Function::power, {0, 1}) == Values{0, 1});
    CHECK(computed<T>(Function::logistic, {0, infinity}) == Values{0.5, 1});
    CHECK(computed<T>(Function::logistic, {-infinity})[0] < Limits::min());
    CHECK(computed<T>(Function::tanh, {-infinity, 0, infinity}) == Values{-1, 0, 1});
    CHECK(computed<T>(Function::below, {-infinity, infinity}) == Values{0, 1});
    CHECK(computed<T>(Function::density, {-infinity, infinity}) == Values{0, 0});
  });
}

/// The largest gap between the values' distribution function and the given one.
double kolmogorov_distance(Doubles values, const std::function<double(double)>& below) {
  std::sort(values.begin(), values.end());
  double worst = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    worst = std::max(worst, std::abs(below(values[i]) - static_cast<double>(i) / static_cast<double>(values.size())));
  }
  return worst;
}

TEST_CASE("Vector draws follow their distributions, and are the same on every target", "[kernels]") {
  constexpr std::size_t count = 100'003;
  const std::uint64_t key = lamina::Random(GENERATE(1U, 2U)).bits();
  const Doubles uniform = computed(Function::uniform, Doubles(count), key);
  const Doubles normal = computed(Function::normal, Doubles(count), key);
  const double bound = 1.95 / std::sqrt(count);  // exceeded once in a thousand seeds
  CHECK(kolmogorov_distance(uniform, [](double x) { return x; }) < bound);
  CHECK(kolmogorov_distance(normal, [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }) < bound);
  for (const std::size_t gap : {1U, 2U, 16U, 4096U}) {
    const double sum = std::inner_product(normal.begin() + static_cast<Index>(gap), normal.end(), normal.begin(), 0.0);
    CHECK(std::abs(sum) < 4 * std::sqrt(count));
  }
  on_every_target([&]<class T>(T /*type*/) {
    CHECK(error(computed(Function::uniform, std::vector<T>(count), key), uniform) == 0);
    CHECK(error(computed(Function::normal, std::vector<T>(count), key), normal) < 1e-6);
  });
}

}  // namespace math_test
