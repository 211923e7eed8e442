#include <cmath>
#include <string>
#include <vector>

#include "io/models.hpp"
#include "support/catch.hpp"

namespace description_test {

using namespace io_models;
using namespace std::string_literals;

TEST_CASE("a description builds the same model as the same layers in C++", "[io][description]") {
  const Model<float> described = from_description(description("[9, 12, 3]", R"(
      {"type": "conv", "filters": 4, "kernel": [3, 5], "stride": [1, 2], "padding": [[1, 2], 0], "name": "stem"},
      {"type": "relu"},
      {"type": "add", "branches": [[{"type": "conv", "filters": 4, "kernel": 1, "groups": 2, "bias": false}], []]},
      {"type": "max_pool", "window": 2}, {"type": "flatten"}, {"type": "dense", "units": 5})"));
  const Model written({9, 12, 3},
                      Conv<2>(4, {.kernel = {3, 5}, .stride = {1, 2}, .padding = {{1, 2}, {0, 0}}, .name = "stem"}),
                      ReLU(), Add(Sequence(Conv<2>(4, {.kernel = 1, .groups = 2, .bias = false})), Sequence()),
                      MaxPool<2>(2), Flatten(), Dense(5));
  CHECK(describe(described) == describe(written));
  CHECK(outputs(described) == outputs(written));
}

TEST_CASE("the seed decides the weights", "[io][description]") {
  const std::string text = description("[4]", R"({"type": "dense", "units": 3})");
  CHECK(outputs(from_description(text, {.seed = 5})) == outputs(from_description(text, {.seed = 5})));
  CHECK_FALSE(outputs(from_description(text, {.seed = 5})) == outputs(from_description(text, {.seed = 6})));
}

TEST_CASE("a layer's rank follows from its input, at any depth", "[io][description]") {
  const auto [input, output] = GENERATE(table<std::string, Shape>(
      {{"[9, 3]", {3, 7, 2}}, {"[9, 8, 3]", {3, 7, 6, 2}}, {"[9, 8, 7, 3]", {3, 7, 6, 5, 2}}}));
  const auto text =
      description(input, R"({"type": "add", "branches": [[{"type": "conv", "filters": 2, "kernel": 3}]]})");
  CHECK(outputs(from_description(text)).shape() == output);
  CHECK(outputs(from_description<double>(text)).shape() == output);
}

TEST_CASE("a description reads the same however an editor saved it", "[io][description]") {
  const std::string clean = describe(from_description(description("[4]", R"({"type": "dense", "units": 3})")));
  const std::string text =
      GENERATE("\xef\xbb\xbf{\r\n\t\"input\": [4],\r\n\t\"layers\": [{\"type\": \"dense\", \"units\": 3}]\r\n}\r\n\r\n",
               R"({"layers": [{"units": 3.0, "name": null, "type": "dense"}], "input": [4.0]})",
               "// a comment\n{\"input\": [4], /* another */ \"layers\": [{\"type\": \"dense\", \"units\": 3}]}");
  CHECK(describe(from_description(text)) == clean);
}

TEST_CASE("a faulty layer is refused with its position and the cause", "[io][description]") {
  const auto [layer, place, cause] = GENERATE(table<std::string, std::string, std::string>(
      {{R"({"type": "Dense"})", "layer 1 (Dense): unknown layer type", "dense, drop_connect, dropout, "},
       {R"({"type": "conv", "filters": 2, "size": 3})", "layer 1 (conv): unknown option \"size\"", "kernel, stride"},
       {R"({"type": "dense"})", "layer 1 (dense)", "\"units\" is missing"},
       {R"({"type": "dense", "units": 2.5, "name": "top"})", "layer top (dense): units", "found 2.5"},
       {R"({"type": "dense", "units": "2"})", "layer 1 (dense): units", "found \"2\""},
       {R"({"type": "dense", "units": {}})", "layer 1 (dense): units", "object"},
       {R"({"type": "dense", "units": 18446744073709551615})", "layer 1 (dense): units", "found 1.8"},
       {R"({"type": "dense", "units": -1})", "layer 1 (dense)", "-1"},
       {R"({"type": "relu", "name": 3})", "layer 1 (relu)", "name: expected a string"},
       {R"({"units": 2})", "layer 1 (no type)", "found {\"units\":2}"},
       {R"("relu")", "layer 1 (no type)", "found \"relu\""},
       {R"({"type": "add"})", "layer 1 (add)", "branches: expected a list"},
       {R"({"type": "add", "branches": [{"type": "relu"}]})", "layer 1 (add)", "each to be a list"},
       {R"({"type": "add", "branches": [[], [{"type": "lstn"}]]})", "layer 1.1.0 (lstn)", "unknown"},
       {R"({"type": "flatten"}, {"type": "max_pool", "window": 2})", "layer 2 (max_pool)", "found 1 axis"}}));
  CHECK_THROWS_WITH(from_description(description("[6, 5, 3]", R"({"type": "relu"}, )" + layer)),
                    StartsWith(place) && ContainsSubstring(cause));
}

TEST_CASE("text that is no description is refused with the cause", "[io][description]") {
  const auto [text, cause] = GENERATE(
      table<std::string, std::string>({{"", "not valid JSON"},
                                       {"models/net.json", "not its path"},
                                       {"{\"input\": [4],\n \"layers\": [,]}", "line 2"},
                                       {"\xff\xfe{\0}\0"s, "UTF-16"},
                                       {"[]", "expected an object"},
                                       {R"({"layers": []})", "\"input\" is missing"},
                                       {R"({"input": [4]})", "\"layers\" is missing"},
                                       {R"({"input": 4, "layers": []})", "input: expected a list"},
                                       {R"({"input": [4], "layers": [], "input": [5]})", "\"input\" appears twice"},
                                       {R"({"input": [4], "layers": [], "x": 1e999})", "not valid JSON"}}));
  CHECK_THROWS_WITH(from_description(text), ContainsSubstring(cause));
}

TEST_CASE("a description past the limits is refused", "[io][description]") {
  const std::string text = description("[4]", R"({"type": "dense", "units": 3}, {"type": "dense", "units": 2})");
  CHECK_NOTHROW(from_description(text, {.max_values = 23}));
  CHECK_THROWS_WITH(from_description(text, {.max_values = 22}), ContainsSubstring("the limit is 22"));
  std::string nested;
  for (int depth = 0; depth < 1000; ++depth) nested += R"({"type": "sequence", "layers": [)";
  CHECK_THROWS_WITH(from_description(description("[4]", nested)), ContainsSubstring("nests deeper"));
}

TEST_CASE("other top-level keys are notes", "[io][description]") {
  Model<float> model = from_description(R"({"input": [4], "layers": [{"type": "relu"}], "batch": 32,
                                            "classes": ["größer", "a \"b\""], "scale": {"mean": [0.1, null]}})");
  set_note(model, "rate", 0.1 + 0.2);
  set_note(model, "author", "me");
  const Model<float> again = from_description(describe(model));
  CHECK(note<int>(again, "batch") == 32);
  CHECK(note<std::vector<std::string>>(again, "classes") == std::vector<std::string>{"größer", "a \"b\""});
  CHECK(note<nlohmann::json>(again, "scale").dump() == R"({"mean":[0.1,null]})");
  CHECK(note<double>(again, "rate") == 0.1 + 0.2);
  CHECK(note<std::string>(again, "author") == "me");
  CHECK(has_note(again, "batch"));
  CHECK_FALSE(has_note(again, "input"));
}

TEST_CASE("a note that cannot be kept or given is an error", "[io][description]") {
  Model model({4}, ReLU());
  set_note(model, "batch", 32);
  CHECK_THROWS_WITH(note<int>(model, "size"), ContainsSubstring("\"size\"") && ContainsSubstring("batch"));
  CHECK_THROWS_WITH(note<std::string>(model, "batch"), ContainsSubstring("\"batch\"") && ContainsSubstring("string"));
  CHECK_THROWS_WITH(set_note(model, "layers", 1), ContainsSubstring("reserve"));
  CHECK_THROWS_WITH(set_note(model, "batch", "caf\xe9"), ContainsSubstring("UTF-8"));
  CHECK_THROWS_WITH(set_note(model, "batch", std::vector{1.0, HUGE_VAL}), ContainsSubstring("finite"));
  CHECK(note<int>(model, "batch") == 32);
}

}  // namespace description_test
