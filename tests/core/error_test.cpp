#include "lamina/core/error.hpp"

#include <locale>
#include <string>

#include "support/catch.hpp"

namespace error_test {

using namespace lamina;

struct CountsPrints {
  int* prints;
  friend std::ostream& operator<<(std::ostream& out, const CountsPrints& self) { return out << ++*self.prints; }
};

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST_CASE("fail throws an Error made of its parts", "[core]") {
  CHECK_THROWS_AS(fail("any"), Error);
  CHECK_THROWS_AS(fail("any"), std::runtime_error);
  CHECK_THROWS_WITH(fail("layer ", 3, ' ', std::string("stem"), ": ", 0.5), "layer 3 stem: 0.5");
}

TEST_CASE("require prints its parts only on failure", "[core]") {
  int prints = 0;
  require(true, CountsPrints{&prints});
  CHECK(prints == 0);
  CHECK_THROWS_WITH(require(false, "print ", CountsPrints{&prints}), "print 1");
}

TEST_CASE("Messages ignore the program's locale", "[core]") {
  const std::locale previous = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  const std::string message = detail::text(1.5, ' ', 12345);
  std::locale::global(previous);
  CHECK(message == "1.5 12345");
}

}  // namespace error_test
