#include <atomic>
#include <future>
#include <numeric>
#include <set>

#include "support/nets.hpp"
#include "support/training.hpp"

namespace dataset_test {

using namespace support;

/// 1, 2, 3, ...
Tensor<float> ramp(const Shape& shape) {
  Tensor<float> values(shape);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

Batch<float> all_of(const Dataset<float>& data, std::uint64_t seed = 0) {
  Batch<float> batch;
  data.read(detail::all_samples(data.size()), batch, Random(seed));
  return batch;
}

/// So many copies of one sample.
Dataset<float> repeated(Batch<float> sample, std::size_t count) {
  return Dataset(std::move(sample)).subset(std::vector<Index>(count));
}

Example<float> numbered(Index index) {
  return {.input = Tensor<float>({2}, static_cast<float>(index)), .label = static_cast<int>(index), .group = 7};
}

TEST_CASE("A split parts the samples, with their targets, the same way for the same seed", "[train]") {
  const Dataset data(20, numbered);
  const auto [first, second] = data.split(0.25, {.seed = 3});
  const Batch<float> few = all_of(first);
  const Batch<float> many = all_of(second);
  std::set<int> seen(few.labels.begin(), few.labels.end());
  seen.insert(many.labels.begin(), many.labels.end());
  CHECK(few.groups == std::vector<int>(5, 7));
  CHECK(many.size() == 15);
  CHECK(seen.size() == 20);
  CHECK(few.inputs(4, 1) == static_cast<float>(few.labels[4]));
  CHECK(all_of(data.split(0.25, {.seed = 3}).first).labels == few.labels);
  CHECK(all_of(data.split(0.25, {.seed = 4}).first).labels != few.labels);
  CHECK(all_of(data.split(0.75, {.shuffle = false}).second.subset({4, 0})).labels == Tensor<int>({2}, {19, 15}));
  CHECK_THROWS_WITH(data.split(0.01), EndsWith("leaves a part empty"));
  CHECK_THROWS_WITH(data.subset({20}), "Dataset: no sample 20 among 20");
}

TEST_CASE("Maps apply in order, and each draws its own numbers for each batch", "[train]") {
  const Dataset<float> data(ramp({2, 1}));
  const auto twice = [](Batch<float>& batch) { batch.inputs.array() *= 2; };
  const auto as_target = [](Batch<float>& batch) { batch.values = batch.inputs; };
  const Batch<float> mapped = all_of(data.map(twice).map(as_target).map(twice));
  CHECK(mapped.inputs == Tensor<float>({2, 1}, {4, 8}));
  CHECK(mapped.values == Tensor<float>({2, 1}, {2, 4}));

  std::set<std::uint64_t> draws;
  const auto draw = [&](Batch<float>& /*batch*/, Random random) { draws.insert(random.bits()); };
  data.map(draw).map(draw).for_each_batch(1, [](const Batch<float>& /*batch*/) {});
  CHECK(draws.size() == 4);
  CHECK_THROWS_WITH(all_of(data.map([](Batch<float>& batch) { batch.inputs.resize({1, 1}); })), StartsWith("map:"));
}

TEST_CASE("Crops, shifts and flips give every allowed window, and nothing else", "[train]") {
  const Index channels = GENERATE(1, 3, 8, 19);
  const Index width = GENERATE(4, 21);
  const Tensor<float> image = ramp({1, 5, width, channels});
  std::set<std::vector<float>> expected;
  for (int variant = 0; variant < 5 * 4 * 4; ++variant) {
    const Index top = variant % 5 - 1;
    const Index left = variant / 5 % 4 - 1;
    std::vector<float> window;
    for (Index i = 0; i < 3 * (width - 1) * channels; ++i) {
      const Index row = i / channels / (width - 1);
      const Index column = i / channels % (width - 1);
      const Index y = top + (variant / 20 % 2 == 1 ? 2 - row : row);
      const Index x = left + (variant / 40 == 1 ? width - 2 - column : column);
      window.push_back(y >= 0 && y < 5 && x >= 0 && x < width ? image(0, y, x, i % channels) : 0);
    }
    expected.insert(window);
  }
  const Dataset<float> data = repeated({.inputs = image}, 1500)
                                  .augment({.flip = true, .flip_vertical = true, .shift = 1, .crop = {3, width - 1}});
  on_each_isa([&] {
    const Tensor<float> inputs = all_of(data).inputs;
    REQUIRE(inputs.shape() == Shape{1500, 3, width - 1, channels});
    std::set<std::vector<float>> found;
    for (Index i = 0; i < 1500; ++i) found.emplace(inputs.sample(i).begin(), inputs.sample(i).end());
    CHECK((found == expected));
  });
}

TEST_CASE("Sequences and clips are cropped along every axis, but a clip is never shifted in time", "[train]") {
  CHECK(all_of(Dataset(ramp({1, 6, 1})).augment({.crop = {2}, .center = true})).inputs ==
        Tensor<float>({1, 2, 1}, {3, 4}));
  const Tensor<float> clips =
      all_of(repeated({.inputs = ramp({1, 4, 6, 5, 1})}, 60).augment({.shift = 1, .crop = {2, 3, 5}})).inputs;
  std::set<int> first_frames;
  for (Index i = 0; i < 60; ++i) {
    first_frames.insert(static_cast<int>(clips(i, 0, 1, 2, 0) - 1) / 30);
    CHECK(clips(i, 1, 1, 2, 0) == clips(i, 0, 1, 2, 0) + 30);
  }
  CHECK(first_frames == std::set{0, 1, 2});
}

TEST_CASE("Targets move with the inputs if they have an entry per position", "[train]") {
  const Tensor<float> image = ramp({1, 4, 6, 1});
  const AugmentOptions options{.flip = true, .shift = 2, .crop = {3, 5}};
  const Batch<float> moved =
      all_of(repeated({.inputs = image, .labels = ramp({1, 4, 6}).cast<int>(), .values = image}, 9).augment(options));
  CHECK(moved.values == moved.inputs);
  CHECK(moved.labels == moved.inputs.reshaped({9, 3, 5}).cast<int>());
  const Batch<float> kept =
      all_of(repeated({.inputs = image, .labels = Tensor<int>({1}, 2), .values = ramp({1, 4})}, 1).augment(options));
  CHECK(kept.labels == Tensor<int>({1}, 2));
  CHECK(kept.values == ramp({1, 4}));
}

TEST_CASE("Noise is normal and independent, and follows from the seed", "[train][threads]") {
  const Dataset<float> data = Dataset(Tensor<float>({400, 251}, 1), Tensor<float>({400, 251})).augment({.noise = 0.5});
  const Batch<float> batch = all_of(data);
  const Eigen::ArrayXd z = (batch.inputs.array().cast<double>() - 1) / 0.5;
  CHECK_THAT(z.mean(), WithinAbs(0, 0.015));
  CHECK_THAT(z.square().mean(), WithinAbs(1, 0.02));
  CHECK_THAT(z.square().square().mean(), WithinAbs(3, 0.15));
  for (const Index lag : {1, 4, 8, 16, 251, 200 * 251}) {
    CHECK_THAT((z.head(z.size() - lag) * z.tail(z.size() - lag)).mean(), WithinAbs(0, 0.02));
  }
  CHECK((batch.values.array() == 0).all());
  CHECK(all_of(data).inputs == batch.inputs);
  CHECK(all_of(data, 1).inputs != batch.inputs);
}

TEST_CASE("Augmentation that does not fit the samples is refused", "[train]") {
  const Dataset<float> images(ramp({2, 4, 6, 1}));
  CHECK_THROWS_WITH(all_of(images.augment({.crop = {5, 5}})), "crop: expected sizes within [4, 6], found [5, 5]");
  CHECK_THROWS_WITH(all_of(images.augment({.crop = {3}})), StartsWith("crop:"));
  CHECK_THROWS_WITH(all_of(images.augment({.shift = 4})), StartsWith("shift: expected less than 4"));
  CHECK_THROWS_WITH(all_of(Dataset(ramp({2, 4})).augment({.flip = true})), EndsWith("found shape [4]"));
  CHECK_THROWS_WITH(images.augment({.noise = -1}), StartsWith("noise:"));
}

TEST_CASE("A lazy data set names a sample that differs from the others", "[train]") {
  const Dataset<float> ragged(3, [](Index index) { return Example<float>{.input = Tensor<float>({2 + index / 2})}; });
  CHECK_THROWS_WITH(all_of(ragged), "Dataset: sample 2: expected an input of shape [2] as in sample 0, found [3]");
  const Dataset<float> unlabelled(
      2, [](Index index) { return index == 0 ? numbered(0) : Example<float>{.input = Tensor<float>({2})}; });
  CHECK_THROWS_WITH(all_of(unlabelled), StartsWith("Dataset: sample 1: expected labels"));
}

TEST_CASE("A fit on prefetched samples equals one on samples in memory", "[train][threads]") {
  const Batch<float> all = stripes(23);
  const auto train = [](const Dataset<float>& data) {
    Model<float> model = small_net();
    Trainer(model, CrossEntropy(), SGD())
        .fit(data.augment({.flip = true, .noise = 0.1}), quietly({.epochs = 2, .batch = 2}));
    return state_of(model);
  };
  const Dataset lazy(23, [&](Index i) {
    return Example<float>{.input = Tensor<float>(all.inputs.sample(i)), .label = all.labels[i]};
  });
  const Arrays expected = train(Dataset(all));
  CHECK(train(lazy.prefetch({.batches = 1})) == expected);
  CHECK(train(lazy.prefetch({.batches = 4, .threads = 3})) == expected);
}

TEST_CASE("Prefetching reads ahead, but no farther than asked", "[train][threads]") {
  std::atomic<int> loads = 0;
  std::promise<void> reached;
  const Dataset data(50, [&](Index index) {
    ++loads;
    if (index == 3) reached.set_value();
    return numbered(index);
  });
  data.prefetch({.batches = 3}).for_each_batch(1, [&](const Batch<float>& batch) {
    CHECK(reached.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready);
    CHECK(batch.labels[0] == 0);
    return false;
  });
  CHECK(loads == 4);
}

TEST_CASE("A sample that fails to load is thrown in its turn", "[train][threads]") {
  const Dataset data(50, [](Index index) {
    require(index != 9, "no such file");
    return numbered(index);
  });
  int batches = 0;
  CHECK_THROWS_WITH(data.prefetch({.threads = 2}).for_each_batch(2, [&](const Batch<float>& /*batch*/) { ++batches; }),
                    "no such file");
  CHECK(batches == 4);
  CHECK_THROWS_WITH(data.prefetch({.threads = 0}), StartsWith("prefetch:"));
}

}  // namespace dataset_test
