#include "cross_age/cost.hpp"
#include "support/catch.hpp"

namespace cross_age_cost_test {

using namespace examples;
using namespace examples::cross_age;

TEST_CASE("an LSTM is shown each photo after the same person's previous one", "[examples][cross_age]") {
  auto people = drawn_people(3, {8, 6, 3}, lamina::Random(1));
  people[0].photos = 3;  // whose photo in step 1 is a repeat, and so comes last
  people[1].photos = people[2].photos = 10;
  const Series series(people, {4, 3, 1}, 2);
  const Tensor<float> pairs = with_previous_photos(series, 2);
  REQUIRE(series.photos(2).labels == Tensor<int>({5}, {1, 1, 2, 2, 0}));
  REQUIRE(pairs.shape() == Shape{5, 2, 4, 3, 1});
  const Tensor<int> previous({5}, {1, 1, 3, 3, 4});
  for (Index i = 0; i < 5; ++i) {
    CHECK((pairs.sample(i).sample(0).array() == series.photos(1).images.sample(previous[i]).array()).all());
    CHECK((pairs.sample(i).sample(1).array() == series.photos(2).images.sample(i).array()).all());
  }
}

TEST_CASE("a net's memory is its weights three times over, and what a batch needs", "[examples][cross_age]") {
  const auto bytes = [](Index batch) {
    const Net net({10}, lamina::Dense(1000), lamina::Tanh(), lamina::Dense(2));
    const lamina::Dataset<float> data(Tensor<float>({batch, 10}), Tensor<int>({batch}));
    return measure_cost("", net, data, {.epochs = 1, .batch = batch}, lamina::Random(1)).bytes;
  };
  const double hidden = 1000 * sizeof(float);
  CHECK(bytes(1) >= 3 * 13'002 * sizeof(float) + hidden);
  CHECK(bytes(201) - bytes(1) >= 200 * hidden);
}

TEST_CASE("the claim sets the mean of A, B and C against each net with an LSTM", "[examples][cross_age]") {
  std::ostringstream console;
  Report report("", "", console);
  write_costs(report, {{"plain", 1, 99, 99},
                       {"A", 1, 1, 10},
                       {"B", 1, 2, 20},
                       {"C", 1, 6, 30},
                       {"drift", 1, 99, 99},
                       {"after", 1, 6, 80},
                       {"beside", 1, 4, 20}});
  CHECK(
      Json::parse(report.json())["headline"] ==
      Json{{"time_lstm_after", 50}, {"memory_lstm_after", 25}, {"time_lstm_beside", 75}, {"memory_lstm_beside", 100}});
}

}  // namespace cross_age_cost_test
