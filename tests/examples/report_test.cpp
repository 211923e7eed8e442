#include "common/report.hpp"

#include "common/spread.hpp"
#include "support/catch.hpp"

namespace report_test {

using namespace examples;

TEST_CASE("numbers print with fixed decimals, signs and thousands", "[examples][report]") {
  CHECK(fixed(-0.04) == "0.0");
  CHECK(with_sign(2.26) == "+2.3");
  CHECK(grouped(-1234567.4) == "-1,234,567");
  CHECK(grouped(870) == "870");
  CHECK(Spread({1, 3, 8}).str(2) == "4.00 ± 3.61");
  CHECK(Spread({7}).str() == "7.0");
}

TEST_CASE("base64 pads as the standard says", "[examples][report]") {
  CHECK(base64("foo") == "Zm9v");
  CHECK(base64("foob") == "Zm9vYg==");
  CHECK(base64("\xff\xfe") == "//4=");
}

TEST_CASE("a table lines up by characters, not bytes", "[examples][report]") {
  Table table({"η", "mean"});
  table.add({"0.9", "1 ± 2"});
  CHECK(text(table) == "η      mean\n-----------\n0.9   1 ± 2\n");
  CHECK_THROWS_WITH(table.add({"1"}), ContainsSubstring("1 cells"));
}

TEST_CASE("no text that a user supplies becomes markup", "[examples][report]") {
  const std::string name = "<x a='&";
  Report report(name, name);
  Table table({name});
  table.add({name});
  report.headline(name, 1, name, name);
  report.section(name);
  report.paragraph(name);
  report.listing(name);
  report.table(table);
  report.chart({name, {name}, {name}, {{name, {1, 2}, {3, 4}}}});
  report.confusion(name, {name, name}, {0, 1}, {1, 1});
  report.gallery({{lamina::Tensor<float>({2, 3, 1}), name}});
  CHECK_THAT(report.html(), !ContainsSubstring("<x") && ContainsSubstring("&#60;x a=&#39;&#38;"));
}

TEST_CASE("a chart leaves out what its axes cannot show", "[examples][report]") {
  const Curve curve{"loss", {0, 1, 2, 3}, {10, std::nan(""), 0, 0.1}};
  CHECK_THAT(chart_html({"", {}, {.label = "", .logarithmic = true}, {curve}}),
             ContainsSubstring("points='58,10 452,250 '"));
}

TEST_CASE("results.json holds a flat headline beside the details", "[examples][report]") {
  Report report("", "");
  report.detail("names", {"not UTF-8: \xe9"});
  report.headline("gain", 2.5, "", "");
  const Json results = Json::parse(report.json());
  CHECK(results["headline"] == Json{{"gain", 2.5}});
  CHECK(results["names"].size() == 1);
  CHECK_THROWS_WITH(report.headline("loss", std::nan(""), "", ""), ContainsSubstring("loss"));
}

}  // namespace report_test
