#include <clocale>
#include <locale>
#include <set>
#include <string>
#include <vector>

#include "io/files.hpp"
#include "io/models.hpp"
#include "support/catch.hpp"

namespace model_file_test {

using namespace io_files;
using namespace io_models;

/// A user's layer: y = gain x + offset, with a learned gain per channel and a buffer that counts steps.
template <class T = float>
class Gain : public LayerOf<Gain<T>> {
 public:
  explicit Gain(double offset = 0) : offset_(offset) {}

  std::string_view type() const override { return "gain"; }
  void list(Fields<T>& fields) override {
    fields.option("offset", offset_);
    fields.parameter("weight", gain_);
    fields.buffer("steps", steps_);
  }
  void build(const Shape& input, Setup& setup) override {
    gain_ = Parameter<T>(setup.uniform<T>({input.back()}, 0.5, 1.5));
    steps_ = Buffer<T>(Tensor<T>(Shape{}));
  }
  Shape output_shape(const Shape& input) const override { return input; }
  void forward(TensorView<const T> input, TensorView<T> output, Context<T>& /*context*/) const override {
    for (Index i = 0; i < input.size(); ++i) {
      output[i] = gain_.data()[i % gain_.size()] * input[i] + static_cast<T>(offset_);
    }
  }
  void backward(const Backward<T>& pass, Context<T>& /*context*/) override {
    for (Index i = 0; i < pass.input.size(); ++i) {
      gain_.edit_gradient()[i % gain_.size()] += pass.output_delta[i] * pass.input[i];
      pass.input_delta[i] = pass.output_delta[i] * gain_.data()[i % gain_.size()];
    }
    steps_.stage()[0] += 1;
  }

 private:
  double offset_;
  Parameter<T> gain_;
  Buffer<T> steps_;
};

void train(Model<float>& model) {
  Trainer trainer(model, SquaredError(), SGD({.rate = 0.01}));
  const Tensor<float> inputs = random_batch(model);
  const Tensor<float> targets(outputs(model).shape(), 0.25F);
  for (int step = 0; step < 3; ++step) trainer.step(inputs, targets);
}

/// Every type of layer, with options that are not the defaults.
Model<float> every_layer() {
  return from_description(description("[9, 12, 2]", R"(
      {"type": "conv", "filters": 4, "kernel": [2, 3], "dilation": [2, 1], "padding": "same", "groups": 2, "name": "stem"},
      {"type": "batch_norm", "momentum": 0.5}, {"type": "conv_transpose", "filters": 4, "padding": 1},
      {"type": "relu"},
      {"type": "hidden_state_conv", "filters": 4, "form": "A", "kernel": [1, 3]},
      {"type": "hidden_state_conv", "filters": 4, "form": "C", "kernel": 1, "dilation": 2},
      {"type": "hidden_state_conv", "filters": 4, "form": "drift", "identities": 2, "reach": 1.5},
      {"type": "add", "name": "block", "branches": [[{"type": "dense", "units": 4, "bias": false}], []]},
      {"type": "each_frame", "layers": [{"type": "lstm", "units": 3, "num_layers": 2, "dropout": 0.25},
          {"type": "gru", "units": 2, "bidirectional": true}]},
      {"type": "concat", "branches": [
          [{"type": "tiled_conv", "filters": 3, "tile": [2, 3], "padding": 1}, {"type": "upsample", "scale_factor": [1.5, 1]},
           {"type": "inception", "filters_1": 1, "reduce_3": 2, "filters_3": 2, "reduce_5": 1, "filters_5": 1, "pool_filters": 1},
           {"type": "lp_pool", "p": 2.5, "window": [2, 1]}, {"type": "mixed_pool", "window": [1, 2], "prediction": "majority"},
           {"type": "stochastic_pool", "window": 2, "stride": 1}, {"type": "adaptive_avg_pool", "size": 3}, {"type": "pyramid_pool"}],
          [{"type": "spectral_pool", "size": [6, 5]}, {"type": "subsample", "window": 2, "stride": 1}, {"type": "locally_connected", "filters": 2},
           {"type": "network_in_network", "filters": [3, 2], "kernel": 1}, {"type": "adaptive_max_pool", "size": 2}, {"type": "global_max_pool"}],
          [{"type": "max_pool", "window": [2, 3], "stride": 2, "padding": [0, 1]}, {"type": "flatten"}],
          [{"type": "sequence", "name": "side", "layers": [
              {"type": "avg_pool", "window": 2, "ceil_mode": true}, {"type": "conv", "filters": 3, "kernel": 1},
              {"type": "sigmoid"}, {"type": "global_avg_pool"}]}]]},
      {"type": "sequence", "layers": [{"type": "dropout", "rate": 0.3}, {"type": "tanh"}]},
      {"type": "standardize"}, {"type": "fast_dropout", "units": 24, "rate": 0.25}, {"type": "leaky_relu", "slope": 0.2},
      {"type": "reshape", "shape": [2, -1]}, {"type": "spatial_dropout", "rate": 0.1}, {"type": "maxout", "pieces": 3},
      {"type": "layer_norm", "axes": 2}, {"type": "prelu", "shared": true}, {"type": "rrelu", "upper": 0.5},
      {"type": "standout", "units": 12, "activation": "tanh"}, {"type": "gelu", "approximate": "tanh"}, {"type": "silu"},
      {"type": "drop_connect", "units": 12, "rate": 0.25}, {"type": "probout", "lambda": 2}, {"type": "elu", "alpha": 2},
      {"type": "local_response_norm", "size": 3}, {"type": "slice", "first": 1, "count": 4}, {"type": "flatten"},
      {"type": "dense", "units": 5, "init": [-0.125, 0.1]}, {"type": "softmax"})"),
                          {.seed = 3});
}

std::string saved(const Model<float>& model) {
  const Folder folder;
  save(model, folder / "model");
  return contents(folder / "model");
}

/// The file with a piece of its header replaced.
std::string edited(const std::string& file, const std::string& from, const std::string& to) {
  const std::size_t length = detail::integer_at(file, 0, 4, false);
  std::string header = file.substr(8, length);
  return safetensors(header.replace(header.find(from), from.size(), to), file.substr(8 + length));
}

TEST_CASE("every type of layer is trained, saved and loaded to give the same bits", "[io][model_file]") {
  Model<float> model = every_layer();
  for (const std::string& type : Registry<float>().types()) {
    CHECK_THAT(describe(model), ContainsSubstring(R"("type": ")" + type + '"'));
  }
  train(model);
  set_note(model, "classes", std::vector<std::string>{"größer", "<b>\n\"x\""});
  const Folder folder;
  save(model, folder / u8"mödel 1.safetensors");
  const Model<float> again = load(folder / u8"mödel 1.safetensors");
  CHECK(outputs(again) == outputs(model));
  CHECK(note<std::vector<std::string>>(again, "classes").at(1) == "<b>\n\"x\"");
  CHECK(saved(again) == saved(model));
}

TEST_CASE("tensors are named after their layer's name, or else its position", "[io][model_file]") {
  const Model model({4}, Dense(4),
                    Add(Sequence(ReLU(), Dense(4, {.bias = false})), Sequence(Dense(4, {.name = "a.b"}))));
  std::set<std::string> names;
  for (const auto& tensor : read_tensors(bytes(saved(model)))) names.insert(tensor.first);
  CHECK(names == std::set<std::string>{"0.weight", "0.bias", "1.0.1.weight", "a.b.weight", "a.b.bias"});
}

TEST_CASE("a model loads in either scalar type, and from memory at any alignment", "[io][model_file]") {
  const Folder folder;
  const Model<float> model = every_layer();
  const Model<double> precise = load<double>(bytes(" " + saved(model)).subspan(1));
  CHECK(outputs(precise) == outputs(model.cast<double>()));
  save(precise, folder / "model");
  CHECK(outputs(load(folder / "model")) == outputs(model));

  const Model<double> drawn = from_description<double>(describe(model));
  save(drawn, folder / "model");
  CHECK(outputs(load<double>(folder / "model")) == outputs(drawn));
}

TEST_CASE("a user's layer trains, saves, and loads through a registry", "[io][model_file]") {
  Model model({5}, Dense(3), Gain(0.1), Dense(2));
  train(model);
  const std::string file = saved(model);
  CHECK(read_tensors(bytes(file)).at("1.steps")[0] == 3);
  CHECK_THROWS_WITH(load(bytes(file)), StartsWith("layer 1 (gain): unknown") && ContainsSubstring("Registry"));

  const Model<float> again = load(bytes(file), Registry<float>().add<Gain>());
  CHECK(outputs(again) == outputs(model));
  CHECK(saved(again) == file);
  CHECK(outputs(load(bytes(file), Registry<double>().add<Gain<double>>())) == outputs(model.cast<double>()));
  CHECK(describe(from_description(describe(model), Registry<float>().add<Gain>())) == describe(model));
}

TEST_CASE("a file of format version 1 gives the outputs that it gave when it was written", "[io][model_file]") {
  const Model<float> model = load(fixture("model_version_1.safetensors"));
  const auto expected = note<std::vector<float>>(model, "outputs");
  const Tensor<float> found = outputs(model);
  REQUIRE(found.size() == std::ssize(expected));
  for (Index i = 0; i < found.size(); ++i) CHECK_THAT(found[i], WithinAbs(expected[detail::to_size(i)], 1e-6));
}

TEST_CASE("a file cut at any byte is called truncated, and changes nothing", "[io][model_file]") {
  const std::string text = description("[4]", R"({"type": "dense", "units": 3}, {"type": "dense", "units": 2})");
  const std::string file = saved(from_description(text, {.seed = 1}));
  Model<float> model = from_description(text, {.seed = 2});
  const std::string before = saved(model);
  for (std::size_t size = 0; size < file.size(); ++size) {
    CAPTURE(size);
    REQUIRE_THROWS_WITH(load(bytes(file).first(size)), StartsWith("the file is truncated"));
    REQUIRE_THROWS_WITH(load_weights(model, bytes(file).first(size)), StartsWith("the file is truncated"));
  }
  CHECK(saved(model) == before);
}

TEST_CASE("too new, damaged, another model and no model each get their own message", "[io][model_file]") {
  const Folder folder;
  Model model({4}, Dense(3));
  const std::string file = saved(model);
  const auto too_new = folder.write("new", edited(file, R"(version":"1")", R"(version":"2")"));
  CHECK_THROWS_WITH(load(too_new), ContainsSubstring("new: the file is too new"));
  CHECK_THROWS_WITH(load_weights(model, too_new), ContainsSubstring("new: the file is too new"));
  CHECK_THROWS_WITH(load(bytes(edited(file, R"(version":"1")", R"(version":"1x")"))), ContainsSubstring("damaged"));
  CHECK_THROWS_WITH(load(bytes(edited(file, "0.bias", "1.bias"))), ContainsSubstring("do not fit its description"));
  CHECK_THROWS_WITH(load_weights(model, bytes(saved(Model({4}, Dense(2))))),
                    StartsWith("the file is for another model"));
  CHECK_THROWS_WITH(load(fixture("torch_1d.safetensors")), ContainsSubstring("not a Lamina model file"));
  CHECK_THROWS_WITH(load(fixture("corners.jpg")), ContainsSubstring("corners.jpg: not a safetensors file"));
  CHECK_THROWS_WITH(load(folder / "gone"), ContainsSubstring("gone: cannot open"));
}

TEST_CASE("a small file cannot demand a huge model", "[io][model_file]") {
  const std::string file = edited(saved(Model({4}, Dense(3))), R"(\"input\": [4])", R"(\"input\": [6000000])");
  CHECK_THROWS_WITH(load(bytes(file)), ContainsSubstring("the limit is"));
}

/// While it lives, numbers are written as 1.234,5: in streams always, and in C if such a locale is installed.
class CommaLocale {
 public:
  CommaLocale() {
    for (const char* name : {"de_DE.UTF-8", "fr_FR.UTF-8"}) {
      if (std::setlocale(LC_NUMERIC, name) != nullptr) break;
    }
  }
  CommaLocale(const CommaLocale&) = delete;
  CommaLocale& operator=(const CommaLocale&) = delete;
  ~CommaLocale() { std::locale::global(before_); }

 private:
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale before_ = std::locale::global(std::locale(std::locale::classic(), new Comma));
};

TEST_CASE("a locale with a decimal comma changes no file", "[io][model_file]") {
  Model model({1200}, Dropout(0.25), Dense(1), Dense(1100));
  set_note(model, "scale", 1234.5);
  const std::string file = saved(model);
  const CommaLocale comma;
  CHECK(saved(model) == file);
  CHECK(saved(load(bytes(file))) == file);
}

}  // namespace model_file_test
