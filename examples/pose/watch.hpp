// Using a trained net on a recording: a posture for each frame, the timeline, and any falls.
#pragma once

#include <algorithm>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "common/classify.hpp"
#include "common/frames.hpp"
#include "pose/cnn.hpp"
#include "pose/falls.hpp"
#include "pose/skeletons.hpp"

namespace examples::pose {

/// A net with the note "classes". One for joints also has the notes "description" and "extent".
class Watcher {
 public:
  explicit Watcher(Net net) : net_(std::move(net)), classes_(note<std::vector<std::string>>(net_, "classes")) {
    if (takes_joints()) {
      const auto wanted = note<std::string>(net_, "description");
      const auto found = std::ranges::find(descriptions, wanted, name);
      require(found != descriptions.end() && net_.input_shape()[0] == feature_count(*found) &&
                  net_.output_shape() == Shape{classes_.size()},
              "it is not a net that this example trained on joints");
      description_ = *found;
      extent_ = note<double>(net_, "extent");
    } else {
      require_classifier(net_, classes_.size());
      require(net_.input_shape()[2] == 1, "expected a net for silhouettes, found one for colour images");
    }
  }

  bool takes_joints() const { return net_.input_shape().rank() == 1; }
  const std::vector<std::string>& classes() const { return classes_; }

  /// A blank picture shows "nobody".
  Sighting see(TensorView<const float> picture) const {
    const Tensor<float> crop = prepare(picture, net_.input_shape());
    return is_blank(crop) ? Sighting{"nobody"} : sighting(scores_of(net_, crop).view());
  }

  /// Of frames x 20 x 3. A frame of zeros, as the Kinect gives when it tracks no one, shows "nobody".
  std::vector<Sighting> see_joints(const Tensor<float>& joints) const {
    const double extent = extent_of(joints);
    require(extent == 0 || (extent < 4 * extent_ && extent_ < 4 * extent),
            "the joints are in another unit: the net learned from skeletons about ", fixed(extent_, 2),
            " across, and these are ", fixed(extent, 2));
    const Tensor<float> scores = net_.predict(described(joints, description_));
    std::vector<Sighting> frames;
    frames.reserve(detail::to_size(joints.shape()[0]));
    for (Index i = 0; i < joints.shape()[0]; ++i) {
      frames.push_back(joints.sample(i).array().isZero(0) ? Sighting{"nobody"} : sighting(scores.sample(i)));
    }
    return frames;
  }

 private:
  Sighting sighting(TensorView<const float> scores) const {
    const Answer answer(scores);
    return {classes_[detail::to_size(answer.label)], answer.probability};
  }

  Net net_;
  std::vector<std::string> classes_;
  Description description_ = Description::camera;
  double extent_ = 0;
};

inline Table table_of(const std::vector<Span>& spans) {
  Table table({"Posture", "From (s)", "To (s)", "Confidence"});
  for (const Span& span : spans) {
    table.add({span.label, fixed(span.start, 2), fixed(span.end, 2), fixed(100 * span.confidence, 0) + '%'});
  }
  return table;
}

/// A line for each fall, or one that says why there is none.
inline std::string verdicts(const std::vector<Span>& spans, const std::vector<std::string>& classes,
                            const FallRule& rule) {
  const auto has_one_of = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(classes, [&](const std::string& own) { return is_among(names, own); });
  };
  if (!has_one_of(rule.upright) || !has_one_of(rule.down)) {
    return "Falls were not looked for: say with --upright and --down which of these postures they lead from and to: " +
           detail::listed(classes);
  }
  std::string lines;
  for (const Fall& fall : find_falls(spans, rule)) lines += (lines.empty() ? "" : "\n") + verdict(fall);
  return lines.empty() ? "No fall." : lines;
}

/// Whether most pixels lie near the picture's darkest or lightest tone.
inline bool has_two_tones(TensorView<const float> picture) {
  const Tensor<float> tones = masks::telling_channel(picture);
  const float low = tones.array().minCoeff();
  const float range = tones.array().maxCoeff() - low;
  return range < 0.1F || 5 * ((tones.array() - low - range / 2).abs() < 0.35F * range).count() < tones.size();
}

/// The example saves two nets, which are easily mixed up.
inline void require_input_for(const Watcher& watcher, const Path& input) {
  if (watcher.takes_joints()) {
    require(!is_directory(input) && !detail::has_image_extension(input), input.string(),
            ": this net takes a table of joints; for silhouettes give --model model.safetensors");
  } else {
    require(detail::folded(input.extension()) != ".csv", input.string(),
            ": this net takes silhouettes; for a table of joints give --model joints.safetensors");
  }
}

/// Prints what the inputs show. Each video, folder or table is a recording of its own; images together are one, and
/// are also listed singly. A `rate` of 0 is a video's own, 25 for images and the Kinect's 30 for joints.
inline void watch(const Watcher& watcher, const std::vector<std::string>& inputs, double rate, const FallRule& rule,
                  std::ostream& out) {
  const auto tell = [&](const std::string& title, const std::vector<Sighting>& frames, double per_second) {
    const std::vector<Span> spans = timeline_of(frames, per_second);
    out << title << ": " << frames.size() << " frames at " << per_second << " a second\n\n"
        << table_of(spans) << '\n'
        << verdicts(spans, watcher.classes(), rule) << "\n\n";
  };
  std::vector<Sighting> stills;
  Table listing({"Image", "Posture", "Probability"});
  for (const std::string& input : inputs) {
    require_input_for(watcher, input);
    if (watcher.takes_joints()) {
      const auto joints =
          read_csv(input, [](std::vector<CsvRow> rows) { return JointTable(std::move(rows)).joints(); });
      tell(input, watcher.see_joints(joints), rate > 0 ? rate : 30);
      continue;
    }
    Frames source(input, {.channels = 0, .rate = rate});
    std::vector<Sighting> frames;
    while (const auto frame = source.next()) {
      if (frames.empty() && !has_two_tones(*frame)) {
        std::cerr << input << ": warning: this is not a silhouette of two tones, so the answers mean little\n";
      }
      frames.push_back(watcher.see(*frame));
    }
    if (is_video(input) || std::filesystem::is_directory(input)) {
      tell(input, frames, source.rate());
    } else {
      stills.push_back(frames.front());
      listing.add({input, frames.front().posture, fixed(100 * frames.front().probability) + '%'});
    }
  }
  if (!stills.empty()) out << listing << '\n';
  if (stills.size() > 1) tell("The images as a sequence", stills, rate > 0 ? rate : 25);
}

}  // namespace examples::pose
