// What all pooling, resampling and tiled layers owe besides the table's checks: threads, curvature and a steady memory.
#include "support/allocations.hpp"
#include "support/nets.hpp"

namespace spatial_layers_test {

using namespace support;

std::string any_layer() {
  return GENERATE(R"("max_pool", "window": 3, "stride": 2)", R"("avg_pool", "window": 3, "stride": 2)",
                  R"("lp_pool", "p": 3, "window": 3, "stride": 2)", R"("mixed_pool", "window": 3, "stride": 2)",
                  R"("stochastic_pool", "window": 3, "stride": 2)", R"("subsample", "window": 3, "stride": 2)",
                  R"("subsample", "window": 2, "summary": "max", "per_frame": true)",
                  R"("adaptive_max_pool", "size": 3)", R"("adaptive_avg_pool", "size": 3)", R"("global_max_pool")",
                  R"("global_avg_pool")", R"("pyramid_pool", "levels": [1, 2, 3])",
                  R"("spectral_pool", "size": [3, 4])", R"("upsample", "scale_factor": 1.5)",
                  R"("upsample", "scale_factor": 1.5, "mode": "linear")", R"("tiled_conv", "filters": 3, "padding": 1)",
                  R"("locally_connected", "filters": 3, "stride": 2)");
}

std::string alone(const Shape& input, const std::string& layer) {
  return detail::text(R"({"input": )", input, R"(, "layers": [{"type": )", layer, "}]}");
}

TEST_CASE("Spatial layers give the same results on any number of threads, and sum over passes", "[layers][threads]") {
  const std::string layer = any_layer();
  const int chosen = threads();
  for (const Index batch : {1, 7}) {
    CAPTURE(layer, batch);
    const Tensor<float> x = random_tensor({batch, 25, 22, 35});
    const Model<float> fresh = described(alone(x.shape().sample(), layer));
    const Tensor<float> delta = random_tensor(fresh.output_shape().batched(batch), 2);
    const auto results = [&](int count, int passes) {
      set_threads(count);
      Model<float> model = fresh;
      Pass<float> pass = model.forward(x);
      if (passes == 2) pass.backward(delta);
      Arrays all{{"output", pass.output().cast<double>()}, {"input delta", pass.backward(delta).cast<double>()}};
      for (const auto& [name, parameter] : model.parameters()) {
        (all[name] = parameter->gradient().cast<double>()).array() /= passes;
      }
      set_threads(chosen);
      return all;
    };
    const Arrays expected = results(1, 1);
    check_close(results(2, 1), expected, 1e-5);
    check_close(results(5, 2), expected, 1e-5);
  }
}

void check_curvature(const std::string& layer) {
  CAPTURE(layer);
  Model<double> model = described_in_double(alone({5, 6, 2}, layer));
  for (const auto& named : model.parameters()) named.item->edit().array() *= 1.5;
  for (const auto& named : model.buffers()) named.item->edit().array() += 0.3;
  const Array x = random_tensor<double>({1, 5, 6, 2});
  Array curvature = random_tensor<double>(model.output_shape().batched(1), 2);
  curvature.array() = curvature.array().abs();

  detail::Run<double> run(model.network(), {.keeps = true});
  run.forward(x, run.buffer(curvature.shape()));
  Array at_input(x.shape());
  const auto results = [&] {
    Arrays all = gradients_of(model);
    all["input"] = at_input;
    model.clear_gradients();
    return all;
  };
  Arrays expected = results();
  for (Index i = 0; i < curvature.size(); ++i) {
    Array one(curvature.shape());
    one[i] = 1;
    run.backward(one, at_input);
    for (const auto& [name, slopes] : results()) expected[name].array() += curvature[i] * slopes.array().square();
  }
  run.curvature(curvature, at_input);
  check_close(results(), expected, 1e-11);
}

TEST_CASE("Spatial layers pass back curvature by the squares of their derivatives", "[layers]") {
  check_curvature(any_layer());
}

TEST_CASE("HiddenStateConv passes back curvature to its input and to the weights of its state", "[layers]") {
  for (const char* form : {"A", "B", "C"}) {
    check_curvature(detail::text(R"("hidden_state_conv", "filters": 2, "form": ")", form, '"'));
  }
}

TEST_CASE("Spatial layers allocate nothing in a steady step or prediction", "[layers]") {
  const std::string layer = any_layer();
  CAPTURE(layer);
  Model<float> model = described(alone({5, 6, 2}, R"("dense", "units": 2}, {"type": )" + layer));
  const Tensor<float> x = random_tensor({3, 5, 6, 2});
  Tensor<float> y(model.output_shape().batched(3));
  Trainer trainer(model, SquaredError(), SGD({.rate = 1e-4}));
  CHECK(steady_allocations([&] { trainer.step(x, y); }) == 0);
  CHECK(steady_allocations([&] { model.predict(x, y); }) == 0);
}

}  // namespace spatial_layers_test
