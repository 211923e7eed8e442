// Each row of layers/*.json, forward and backward in training mode, as a share of the machine's limits.
//
// The limits count what any method must move: a pass's two batches, the parameters, and backward their gradients.
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <print>
#include <set>
#include <string>

#include "limits.hpp"
#include "lone_layer.hpp"

namespace lamina::bench {
namespace {

using Json = nlohmann::json;

/// Of the forward pass of a plain layer with the same weights: each meets each position that it serves.
Index multiply_adds(LoneLayer& lone) {
  Index count = 0;
  lone.model().trace(lone.input(), [&](const Layer<float>& layer, auto input, auto output) {
    if (!layer.traits().weighted) return;
    const auto batch = layer.type() == "conv_transpose" ? input : output;
    const bool banked = layer.type() == "tiled_conv" || layer.type() == "locally_connected";
    Index weights = 0;
    Index banks = 1;
    for (const auto& [name, parameter] : lone.model().parameters()) {
      if (name.substr(0, name.rfind('.')) != layer.path()) continue;
      if (parameter->role() == Role::weight) weights += parameter->size();
      if (parameter->role() == Role::bias && banked) banks = parameter->size() / output.shape().back();
    }
    count += weights / banks * (batch.size() / batch.shape().back());
  });
  return count;
}

void time_layer(benchmark::State& state, const std::string& description, bool backward) {
  LoneLayer lone(description);
  const Index passes = backward ? 2 : 1;
  const Index products = passes * multiply_adds(lone);
  lone.forward();
  lone.backward();
  for ([[maybe_unused]] auto _ : state) backward ? lone.backward() : lone.forward();
  if (products > 0) count_flops(state, products);
  count_bytes(state, lone.input().size() + lone.output().size() + passes * lone.model().parameter_count());
}

Json read_rows() {
  Json rows = Json::object();
  for (const auto& file : std::filesystem::directory_iterator(LAMINA_LAYER_ROWS)) {
    rows.update(Json::parse(std::ifstream(file.path())));
  }
  return rows;
}

/// Throws unless every type of the catalogue has a small and a large row.
void check_complete(const Json& rows) {
  std::set<std::string> covered;
  for (const auto& [name, row] : rows.items()) {
    covered.insert(row.at("layers").at(0).at("type").get<std::string>() + name.substr(name.rfind('/')));
  }
  for (const std::string& type : Registry<float>().types()) {
    for (const char* size : {"/small", "/large"}) {
      require(covered.contains(type + size), "no file in ", LAMINA_LAYER_ROWS, " has a row ", type, size);
    }
  }
}

const bool registered = [] {
  try {
    const Json rows = read_rows();
    check_complete(rows);
    for (const auto& [name, row] : rows.items()) {
      for (const bool backward : {false, true}) {
        const std::string title = "layer/" + name + (backward ? "/backward" : "/forward");
        benchmark::RegisterBenchmark(title.c_str(), time_layer, row.dump(), backward)
            ->UseRealTime()
            ->Unit(benchmark::kMicrosecond);
      }
    }
  } catch (const std::exception& error) {
    std::println(stderr, "{}", error.what());
    std::exit(1);
  }
  return true;
}();

}  // namespace
}  // namespace lamina::bench
