#include "common/drawn_faces.hpp"

#include "support/catch.hpp"

namespace drawn_faces_test {

using namespace examples;
using lamina::Random;

TEST_CASE("a drawn face is repeatable, and moves steadily away from its youth", "[examples][faces]") {
  const auto at = [](double age) { return DrawnPerson(Random(3)).draw(age, {}, 28, 23).image; };
  const lamina::Tensor<float> young = at(0);
  const auto distance = [&](double age) { return (at(age).matrix() - young.matrix()).norm(); };
  CHECK(distance(0) == 0);
  CHECK(distance(0.1) < distance(0.5));
  CHECK(distance(0.5) < distance(1));
}

TEST_CASE("the eye landmarks of a drawn face lie on its pupils in any pose", "[examples][faces]") {
  Random random(GENERATE(1U, 2U, 3U));
  const Portrait portrait = DrawnPerson(random).draw(0.4, Sitting::random(random, 1), 120, 100);
  for (const lamina::Point eye : {portrait.landmarks[0], portrait.landmarks[1]}) {
    CHECK(portrait.image(std::lround(eye.y), std::lround(eye.x), 0) < 0.12);
  }
}

}  // namespace drawn_faces_test
