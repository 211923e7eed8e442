// Trained nets that answer as one, and the files that keep them.
#pragma once

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "action/cubes.hpp"
#include "action/nets.hpp"
#include "lamina/io.hpp"

namespace examples::action {

/// Calls use(maps) on batches of the cubes with these middles.
void for_cubes(std::span<const Sighting> frames, std::span<const Index> middles, const Geometry& size,
               const auto& use) {
  Tensor<float> maps;
  for (const auto some : middles | std::views::chunk(32)) {
    hardwire_batch(std::ssize(some), size, maps,
                   [&](Index i) { return Window(frames, {.middle = some.begin()[i]}, size); });
    use(maps);
  }
}

/// Cubes x actions: the mean of the probabilities that these logits give.
inline Tensor<float> mean_probabilities(const std::vector<Tensor<float>>& logits) {
  return combine(logits, {.rule = Combine::probability});
}

struct Recogniser {
  std::vector<Net> nets{};
  std::vector<std::string> actions{};
  bool silhouettes = false;  ///< it has seen nothing else, so a person in grey video must be made one

  Geometry size() const { return geometry_for(nets.at(0).input_shape()[0]); }

  Tensor<float> probabilities(const Tensor<float>& maps) const {
    std::vector<Tensor<float>> logits;
    logits.reserve(nets.size());
    for (const Net& net : nets) logits.push_back(net.predict(maps));
    return mean_probabilities(logits);
  }
};

/// The first net goes to model.safetensors, whose notes name the files of any others beside it.
inline void save_recogniser(const Recogniser& recogniser, const std::filesystem::path& folder) {
  std::vector<std::string> others;
  for (std::size_t i = 1; i < recogniser.nets.size(); ++i) {
    others.push_back(detail::text("model_", i + 1, ".safetensors"));
    save(recogniser.nets[i], folder / others.back());
  }
  Net first = recogniser.nets.at(0);
  set_note(first, "actions", recogniser.actions);
  set_note(first, "silhouettes", recogniser.silhouettes);
  set_note(first, "combined_with", others);
  save(first, folder / "model.safetensors");
}

inline Recogniser load_recogniser(const std::filesystem::path& path) {
  Net first = load(path);
  return detail::naming(path.string(), [&] {
    require(has_note(first, "actions"), "expected a model that this example saved, found one without actions");
    Recogniser result{{first}, note<std::vector<std::string>>(first, "actions"), note<bool>(first, "silhouettes")};
    for (const std::string& name : note<std::vector<std::string>>(first, "combined_with"))
      result.nets.push_back(load(path.parent_path() / std::filesystem::path(name).filename()));
    for (const Net& net : result.nets) {
      require(net.input_shape() == result.size().input() && net.output_shape() == Shape{result.actions.size()},
              "expected nets from ", result.size().input(), " to ", result.actions.size(), " actions, found one from ",
              net.input_shape(), " to ", net.output_shape());
    }
    return result;
  });
}

}  // namespace examples::action
