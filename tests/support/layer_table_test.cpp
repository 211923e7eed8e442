// The checks that every row of the table goes through.
#include "support/layer_table.hpp"

#include <fstream>

#include "io/files.hpp"
#include "lamina/io.hpp"
#include "lamina/lamina.hpp"

namespace layer_table_test {

using namespace support;
using Json = nlohmann::json;

template <class T>
constexpr double tolerance = std::same_as<T, double> ? 1e-11 : 3e-5;

std::map<std::string, std::function<Array(const LayerCall&)>>& references() {
  static std::map<std::string, std::function<Array(const LayerCall&)>> all;
  return all;
}

Array run_references(const Json& layers, Array batch, bool training, const std::string& prefix, const Arrays& state) {
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const auto type = layers[i].at("type").get<std::string>();
    require(references().contains(type), "no Reference is defined for the type ", type);
    batch =
        references()[type]({layers[i], batch, training, layers[i].value("name", prefix + std::to_string(i)), state});
  }
  return batch;
}

struct Row {
  std::string family;
  std::string name;
  Json json;

  bool random() const { return json.value("random", false); }
  /// The mode in which results can be compared with somebody else's.
  Mode mode() const { return random() ? Mode::predict : Mode::train; }

  /// The row between two ReLUs, which its layers may have to compute or gate themselves.
  Row rectified() const {
    Row row = *this;
    const Json relu = {{"type", "relu"}};
    row.json["layers"].insert(row.json["layers"].begin(), relu);
    row.json["layers"].push_back(relu);
    return row;
  }

  /// Nothing stays at a first value such as 0 or 1, behind which a fault could hide.
  Model<float> model() const {
    Model<float> model = described(json.dump(), 5);
    Random random(6);
    const auto move = [&](Stored<float>& tensor, double low, double high) {
      for (float& value : tensor.edit()) value += static_cast<float>(random.uniform(low, high));
    };
    for (const auto& named : model.parameters()) move(*named.item, -0.1, 0.1);
    for (const auto& named : model.buffers()) move(*named.item, 0, 0.5);
    return model;
  }

  Array smooth_inputs() const {
    const auto sample = json.at("input").get<std::vector<Index>>();
    return random_tensor<double>(Shape(sample.begin(), sample.end()).batched(json.value("batch", 3)));
  }
  Array inputs() const {
    const std::string kind = json.value("values", "normal");
    require(kind == "normal" || kind == "ties" || kind == "negative" || kind == "large", "unknown values: ", kind);
    return each_element(smooth_inputs(), [&](double x) -> double {
      if (kind == "ties") return std::clamp(std::round(x), -1.0, 1.0);
      return static_cast<float>(kind == "negative" ? -1 - std::abs(x) : kind == "large" ? 100 * x : x);
    });
  }
};

/// A prediction, and a pass in both directions, under the names that fixtures use.
template <class T>
Arrays results(Model<T> model, const Array& inputs, const Array& output_delta, Mode mode) {
  Arrays all{{"prediction", model.predict(inputs.cast<T>()).template cast<double>()}};
  Pass<T> pass = model.forward(inputs.cast<T>(), mode);
  all["output"] = pass.output().template cast<double>();
  all["input_delta"] = pass.backward(output_delta.cast<T>()).template cast<double>();
  for (const auto& [name, values] : gradients_of(model)) all["gradient/" + name] = values;
  for (const auto& [name, buffer] : model.buffers()) {
    buffer->commit();
    all["buffer/" + name] = in_file_order(*buffer, buffer->data());
  }
  return all;
}

Array some_delta(const Model<float>& model, const Array& inputs) {
  return random_tensor<double>(model.output_shape().batched(inputs.shape()[0]), 2);
}

void check_reference(const Row& row) {
  INFO("against the reference");
  Model<double> model = row.model().cast<double>();
  const Array inputs = row.inputs();
  const Arrays state = state_of(model);
  const Array expected = run_references(row.json["layers"], inputs, false, "", state);
  check_close({{"prediction", model.predict(inputs)}, {"trace", model.trace(inputs, [](auto&&...) {})}},
              {{"prediction", expected}, {"trace", expected}}, tolerance<double>);
  if (row.random()) return;
  check_close({{"output", model.forward(inputs).output()}},
              {{"output", run_references(row.json["layers"], inputs, true, "", state)}}, tolerance<double>);
}

void check_differences(const Row& row) {
  for (const Mode mode : {Mode::train, Mode::predict}) {
    INFO("against finite differences, in " << (mode == Mode::train ? "training" : "prediction"));
    CHECK(check_gradients(row.model().cast<double>(), row.smooth_inputs(), {.mode = mode, .elements = 24}));
  }
}

void check_instruction_sets(const Row& row) {
  struct Restore {
    Isa chosen = isa();
    ~Restore() { set_isa(chosen); }
  } const restore;
  const Model<float> model = row.model();
  const Array inputs = row.inputs();
  const Array delta = some_delta(model, inputs);
  const Arrays expected = results(model.cast<double>(), inputs, delta, row.mode());
  for (const Isa each : supported_isas()) {
    INFO("float on " << to_string(each) << " against double");
    set_isa(each);
    check_close(results(model, inputs, delta, row.mode()), expected, tolerance<float>);
  }
}

template <class T>
void check_pytorch(const Row& row, Model<T> model) {
  INFO("against PyTorch, in " << sizeof(T) * 8 << " bits");
  const Arrays stored = fixture("layers/" + row.family, row.name);
  set_state(model, under(stored, "state/"));
  const Arrays found = results(model, stored.at("input"), stored.at("output_delta"), row.mode());
  Arrays expected = under(stored, "expected/");
  expected.emplace("output", expected.at("prediction"));  // stored only where the two differ
  check_close(found, expected, tolerance<T>);
  CHECK(under(found, "gradient/").size() == under(expected, "gradient/").size());
}

/// A trainer asks for no input δ, which takes other paths through the layers.
void check_step(const Row& row) {
  if (row.random()) return;
  INFO("a trainer's step against a pass and an update");
  Model<float> stepped = row.model();
  Model<float> by_hand = stepped;
  const Tensor<float> inputs = row.smooth_inputs().cast<float>();
  const Tensor<float> targets = some_delta(stepped, row.inputs()).cast<float>();
  Trainer(stepped, SquaredError(), SGD({.rate = 0.5})).step(inputs, targets);
  Pass<float> pass = by_hand.forward(inputs);
  pass.backward(evaluate(SquaredError(), pass.output(), targets).delta);
  SGD({.rate = 0.5}).update(by_hand);
  check_close(state_of(stepped), state_of(by_hand), tolerance<float>);
}

void check_life_cycle(const Row& row) {
  INFO("trained, copied, saved and loaded");
  Model<float> model = row.model();
  const Tensor<float> inputs = row.smooth_inputs().cast<float>();
  const Tensor<float> untrained = model.predict(inputs);
  CHECK(model.predict(inputs) == untrained);

  const Model<float> copy = model;
  Trainer trainer(model, SquaredError(), SGD({.rate = 1e-3, .momentum = 0.5}));
  for (int step = 0; step < 3; ++step) trainer.step(inputs, some_delta(model, row.inputs()).cast<float>());
  const Tensor<float> trained = model.predict(inputs);
  CHECK(copy.predict(inputs) == untrained);
  if (model.parameter_count() > 0) CHECK(trained != untrained);

  const Model<float> loaded = saved_and_loaded(model);
  CHECK(describe(loaded) == describe(model));
  CHECK(loaded.predict(inputs) == trained);
  CHECK(loaded.predict(inputs) == trained);
}

void check_row(const Row& row) {
  for (const bool rectified : {false, true}) {
    INFO((rectified ? "between two ReLUs" : "alone"));
    const Row variant = rectified ? row.rectified() : row;
    check_reference(variant);
    check_differences(variant);
    check_instruction_sets(variant);
    check_step(variant);
  }
  check_life_cycle(row);
  if (!row.json.value("torch", true)) return;
  check_pytorch(row, described(row.json.dump()));
  check_pytorch(row, described_in_double(row.json.dump()));
}

std::filesystem::path data(const std::string& file) { return std::filesystem::path(LAMINA_TEST_DATA) / file; }

}  // namespace layer_table_test

namespace support {

Reference::Reference(const std::string& type, std::function<Array(const LayerCall&)> forward) {
  require(layer_table_test::references().emplace(type, std::move(forward)).second, "two references for ", type);
}

Array LayerCall::run(const nlohmann::json& layers, const Array& batch, int branch) const {
  const std::string prefix = path + "." + (branch < 0 ? "" : std::to_string(branch) + ".");
  return layer_table_test::run_references(layers, batch, training, prefix, state);
}

void check_family(const std::string& family) {
  std::ifstream file(layer_table_test::data("layers/" + family + ".json"));
  const auto rows = nlohmann::json::parse(file);
  REQUIRE(!rows.empty());
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    DYNAMIC_SECTION(row.key()) { layer_table_test::check_row({family, row.key(), *row}); }
  }
}

Arrays fixture(const std::string& file, const std::string& name) {
  Arrays found = under(read_tensors<double>(layer_table_test::data(file + ".safetensors")), name + "/");
  require(!found.empty(), file, ".safetensors has no case \"", name, "\": run its script again");
  return found;
}

Model<float> described(const std::string& description, std::uint64_t seed) {
  return from_description(description, {.seed = seed});
}

Model<double> described_in_double(const std::string& description, std::uint64_t seed) {
  return from_description<double>(description, {.seed = seed});
}

Model<float> saved_and_loaded(const Model<float>& model) {
  const io_files::Folder folder;
  save(model, folder / "model.safetensors");
  return load(folder / "model.safetensors");
}

}  // namespace support
