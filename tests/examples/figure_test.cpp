#include "common/figure_recording.hpp"
#include "common/silhouette.hpp"
#include "support/catch.hpp"

namespace figure_test {

using namespace examples::figure;
using examples::bounding_box;
using examples::Box;

const Camera camera{.height = 60, .width = 84, .distance = 3, .elevation = 0};

Index area(const Rendering& seen, Part part) { return (seen.parts().array() == static_cast<int>(part)).count(); }
double head_height(const Body& body) { return body.joints()[head].y(); }

TEST_CASE("the figure keeps its bones' lengths and rests on the floor in every posture", "[examples][figure]") {
  lamina::Random random(1);
  const Build build = Build::random(random);
  const Body at_ease(build, {});
  const auto length = [](const Body& body, std::size_t joint) {
    return (body.joints()[joint] - body.joints()[parents[joint]]).norm();
  };
  for (const Posture posture : postures) {
    Pose pose = random_pose(posture, random);
    pose.lift = 0;
    const Body body(build, pose, {0.4, -0.7, 130});
    for (std::size_t joint = 0; joint < joint_count; ++joint)
      CHECK(length(body, joint) == Approx(length(at_ease, joint)));
    double lowest = 1;
    for (const Limb& limb : body.limbs())
      lowest = std::min({lowest, limb.from.y() - limb.from_radius, limb.to.y() - limb.to_radius});
    CHECK_THAT(lowest, WithinAbs(0, 1e-12));
  }
}

TEST_CASE("joints have the Kinect's axes, and lie on the silhouette", "[examples][figure]") {
  const Body body({}, {});
  const Tensor<float> joints = kinect_joints(body, camera);
  CHECK(joints(head + 0, 1) > joints(left_foot + 0, 1));
  CHECK(joints(right_hand + 0, 0) > joints(left_hand + 0, 0));
  CHECK_THAT(joints(spine + 0, 2), WithinAbs(3, 0.01));
  const Rendering seen(body, camera);
  for (const std::size_t joint : {hip_centre, head, left_knee, right_shoulder}) {
    const Vector point = camera.see(body.joints()[joint]);
    const lamina::Point pixel = camera.project(point);
    CHECK_THAT(seen.depth()(std::lround(pixel.y), std::lround(pixel.x), 0), WithinAbs(point.z() - 0.07, 0.07));
  }
}

TEST_CASE("a silhouette is as tall as the build and the camera say", "[examples][figure]") {
  const Tensor<float> mask = Rendering(Body({.height = 1.9}, {}), camera).silhouette();
  CHECK_THAT(static_cast<double>(bounding_box(mask).value_or(Box()).height),
             WithinAbs(1.9 * camera.focal_length() / 3, 2));
}

TEST_CASE("the face shows from the front and the hair from behind, and clothes have their colours",
          "[examples][figure]") {
  const Rendering front(Body({}, {}), camera);
  const Rendering back(Body({}, {}, {.heading = 180}), camera);
  CHECK(area(front, Part::face) > 2 * area(back, Part::face));
  CHECK(area(back, Part::hair) > area(front, Part::hair));
  const Tensor<float> picture = front.colour({.shirt = {0, 1, 0}}, Tensor<float>({60, 84, 3}));
  CHECK(front.parts()(21, 42, 0) == static_cast<int>(Part::torso));
  CHECK(picture(21, 42, 0) == 0);
  CHECK(picture(21, 42, 1) > 0.5F);
}

TEST_CASE("a recording chains its actions without a jump, and stays in the room", "[examples][figure]") {
  using enum Action;
  const Recording film({}, {.camera = camera, .rate = 10},
                       {{run, 3}, {sit_down, 2}, {stand_up, 2}, {wave, 1}, {fall, 2}});
  REQUIRE(film.frames() == 100);
  CHECK(film.action(29) == run);
  CHECK(film.action(30) == sit_down);
  Vector last = film.body(0).joints()[hip_centre];
  for (Index frame = 1; frame < film.frames(); ++frame) {
    const Vector hips = film.body(frame).joints()[hip_centre];
    CHECK((hips - last).norm() < 0.35);
    CHECK(std::hypot(hips.x(), hips.z()) < 2.2);
    last = hips;
  }
  CHECK(head_height(film.body(79)) > 1.5);
  CHECK(head_height(film.body(90)) < 0.3);
  CHECK_THROWS_WITH(film.grey(100), ContainsSubstring("no frame 100"));
}

TEST_CASE("a walker goes the way they face", "[examples][figure]") {
  const Recording film({}, {.camera = camera, .heading = 90, .rate = 10}, {{Action::walk, 2}});
  CHECK_THAT(film.body(10).joints()[hip_centre].x() - film.body(0).joints()[hip_centre].x(), WithinAbs(1.2, 0.1));
  CHECK(film.body(0).joints()[left_foot].x() > film.body(0).joints()[left_ankle].x());
}

TEST_CASE("a frame is the same whenever it is drawn, and its noise follows the seed", "[examples][figure]") {
  const auto film = [](std::uint64_t seed) {
    return Recording({}, {.camera = camera, .seed = seed}, {{Action::box, 1}});
  };
  CHECK(film(1).grey(7) == film(1).grey(7));
  CHECK(film(1).grey(7).shape() == lamina::Shape{60, 84, 1});
  CHECK_FALSE(film(1).silhouette(7) == film(2).silhouette(7));
  CHECK_FALSE(film(1).depth(7) == film(2).depth(7));
  CHECK_FALSE(film(1).joints(7) == film(2).joints(7));
}

}  // namespace figure_test
