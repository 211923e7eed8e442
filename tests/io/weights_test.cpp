#include <cstdint>
#include <map>
#include <string>

#include "io/files.hpp"
#include "io/models.hpp"
#include "support/catch.hpp"

namespace weights_test {

using namespace io_files;
using namespace io_models;

/// The nets of tests/data/io/make_torch.py.
template <class T = float>
Model<T> torch_net(int rank) {
  const char* input = rank == 1 ? "[9, 3]" : rank == 2 ? "[9, 8, 3]" : "[9, 8, 7, 3]";
  const std::string kernel = rank == 1 ? "2" : rank == 2 ? "[2, 3]" : "[2, 3, 4]";
  return from_description<T>(description(input, R"({"type": "conv", "filters": 6, "kernel": )" + kernel + R"(},
      {"type": "relu"},
      {"type": "add", "branches": [
          [{"type": "conv", "filters": 6, "kernel": 3, "padding": 1, "groups": 3, "bias": false}, {"type": "tanh"}], []]},
      {"type": "max_pool", "window": 2}, {"type": "flatten"}, {"type": "dense", "units": 5})"));
}

Model<float> two_layers(const std::string& first, const std::string& second, int classes, std::uint64_t seed) {
  const auto dense = [](const std::string& name, int units) {
    return detail::text(R"({"type": "dense", "init": [-1, 1], "units": )", units, R"(, "name": ")", name, "\"}");
  };
  return from_description(description("[4]", dense(first, 3) + "," + dense(second, classes)), {.seed = seed});
}

std::map<std::string, Tensor<float>> tensors(const Model<float>& model) {
  const Folder folder;
  save(model, folder / "model");
  return read_tensors(folder / "model");
}

TEST_CASE("PyTorch's weights give PyTorch's outputs, and are saved as PyTorch wrote them", "[io][weights]") {
  const int rank = GENERATE(1, 2, 3);
  const std::string suffix = detail::text("_", rank, "d");
  const auto path = fixture("torch" + suffix + ".safetensors");
  const auto batches = read_tensors(fixture("torch_batches.safetensors"));
  const Tensor<float>& expected = batches.at("output" + suffix);

  Model<float> model = torch_net(rank);
  static_cast<void>(outputs(model));  // packs the old weights, which loading must then replace
  load_weights(model, path);
  const Tensor<float> found = model.predict(batches.at("input" + suffix));
  REQUIRE(found.shape() == expected.shape());
  CHECK((found.array() - expected.array()).abs().maxCoeff() < 1e-5F);
  CHECK(tensors(model) == read_tensors(path));

  Model<double> precise = torch_net<double>(rank);
  load_weights(precise, bytes(contents(path)));
  const Tensor<float> found_precisely = precise.predict(batches.at("input" + suffix).cast<double>()).cast<float>();
  CHECK((found_precisely.array() - expected.array()).abs().maxCoeff() < 1e-5F);
}

TEST_CASE("a dense layer's weights are [out, in] in the file, at sizes of several slabs", "[io][weights]") {
  const Folder folder;
  const Index inputs = 37;
  const Index units = 300;
  Tensor<float> weights(Shape{units, inputs});
  for (Index i = 0; i < weights.size(); ++i) weights[i] = static_cast<float>(i);
  write_tensors(folder / "weights", {{"0.weight", weights}});

  Model model({inputs}, Dense(units, {.bias = false}));
  load_weights(model, folder / "weights");
  const Tensor<float> identity(Eigen::MatrixXf::Identity(inputs, inputs));
  CHECK(model.predict(identity) == Tensor<float>(weights.matrix().transpose()));
  CHECK(tensors(model).at("0.weight") == weights);
}

TEST_CASE("missing, extra and misshapen tensors are each named, and change nothing", "[io][weights]") {
  const Folder folder;
  auto file = tensors(two_layers("a", "b", 2, 1));
  std::string cause;
  SECTION("missing") {
    file.erase("b.bias");
    cause = "missing from the file: b.bias";
  }
  SECTION("extra") {
    file["c.weight"] = Tensor<float>(Shape{1});
    cause = "not in the model: c.weight";
  }
  SECTION("transposed") {
    file["b.weight"] = Tensor<float>(Shape{3, 2});
    cause = "wrong shape: b.weight (expected [2, 3], found [3, 2])";
  }
  write_tensors(folder / "weights", file);
  Model<float> model = two_layers("a", "b", 2, 2);
  const auto before = tensors(model);
  CHECK_THROWS_WITH(load_weights(model, folder / "weights"),
                    ContainsSubstring("weights: the file is for another model") && EndsWith(cause));
  CHECK(tensors(model) == before);
}

TEST_CASE("PyTorch's count of batches is passed over", "[io][weights]") {
  const Folder folder;
  const auto expected = tensors(two_layers("a", "b", 2, 1));
  auto file = expected;
  file["a.num_batches_tracked"] = Tensor<float>(Shape{});
  write_tensors(folder / "weights", file);
  Model<float> model = two_layers("a", "b", 2, 2);
  load_weights(model, folder / "weights");
  CHECK(tensors(model) == expected);
}

TEST_CASE("renaming goes by the longest match, in whole parts of a name", "[io][weights]") {
  const Folder folder;
  const Model<float> source = two_layers("module.fc", "module.fc2", 2, 1);
  save(source, folder / "weights");
  const auto loaded = [&](const std::string& first, const std::string& second, const WeightOptions& options) {
    Model<float> model = two_layers(first, second, 2, 2);
    load_weights(model, folder / "weights", options);
    return outputs(model);
  };
  CHECK(loaded("stem", "fc2", {.rename = {{"module", ""}, {"module.fc", "stem"}}}) == outputs(source));
  CHECK(loaded("net.fc", "net.fc2", {.rename = {{"module.", "net."}}}) == outputs(source));
  CHECK(loaded("x.module.fc", "x.module.fc2", {.rename = {{"", "x"}}}) == outputs(source));
  CHECK_THROWS_WITH(loaded("a", "b", {.rename = {{"module.fc", "a"}, {"module.fc2", "a"}}}),
                    ContainsSubstring("are renamed to a."));
}

TEST_CASE("an ignored layer keeps its own weights", "[io][weights]") {
  const Folder folder;
  const Model<float> source = two_layers("fc1", "fc", 7, 1);
  save(source, folder / "weights");
  Model<float> model = two_layers("fc1", "fc", 2, 2);
  auto expected = tensors(model);
  for (const char* name : {"fc1.weight", "fc1.bias"}) expected[name] = tensors(source).at(name);
  load_weights(model, folder / "weights", {.ignore = {"fc"}});
  CHECK(tensors(model) == expected);
}

}  // namespace weights_test
