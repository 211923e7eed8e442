#include "lamina/core/finite.hpp"

#include <limits>

#include "support/catch.hpp"

namespace finite_test {

using namespace lamina;

TEMPLATE_TEST_CASE("is_finite refuses infinities and NaN, and nothing else", "[core]", float, double) {
  using Limits = std::numeric_limits<TestType>;
  for (const TestType value : {TestType{0}, Limits::max(), Limits::lowest(), Limits::denorm_min()}) {
    CHECK(is_finite(value));
  }
  for (const TestType value : {Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(), -Limits::quiet_NaN()}) {
    CHECK_FALSE(is_finite(value));
  }
}

}  // namespace finite_test
