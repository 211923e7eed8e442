#include "common/timeline.hpp"

#include "support/catch.hpp"

namespace timeline_test {

using namespace examples;

TEST_CASE("spans of one label join unless a gap parts them, and average their confidence over time",
          "[examples][timeline]") {
  std::vector<Span> spans;
  for (const Span& span : {Span{0, 3, "a", 1}, {3, 4, "a", 0.6}, {5, 6, "a"}, {6, 7, "b"}}) extend(spans, span);
  REQUIRE(spans.size() == 3);
  CHECK(spans[0].end == 4);
  CHECK(spans[0].confidence == Approx(0.9));
}

TEST_CASE("a timeline draws spans to scale, and its labels as plain text", "[examples][timeline]") {
  const std::string html = timeline_html({"<x", {{"<x", {{0, 5, "<x"}, {5, 10, "b"}}}}, {{5, "<x"}}});
  CHECK_THAT(html, ContainsSubstring("<rect x='525' y='49' width='415'") && !ContainsSubstring("<x"));
  CHECK_THAT(timeline_html({"nothing", {}}), !ContainsSubstring("nan"));
}

}  // namespace timeline_test
