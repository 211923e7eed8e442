// Where clips come from: a folder of recordings, or the synthetic figure.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "action/kth.hpp"
#include "action/names.hpp"
#include "action/tracker.hpp"
#include "common/figure_recording.hpp"
#include "common/report.hpp"

namespace examples::action {

using Path = std::filesystem::path;

/// A video, or a folder of frames.
struct Take {
  Path path;
  std::string action;
  std::string person;
  std::string kth_video{};           ///< its name in 00sequences.txt, if it has such a name
  std::vector<FrameRange> ranges{};  ///< each is a clip. Without any, the whole is one
};

namespace takes {

inline bool has_video_extension(const Path& name) {
  constexpr auto extensions =
      std::to_array<std::string_view>({".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv",
                                       ".ogv", ".ts", ".mts", ".3gp", ".y4m", ".gif"});
  return std::ranges::contains(extensions, detail::folded(name.extension()));
}

inline std::vector<Path> recordings_in(const Path& folder) {
  return detail::list_entries(folder,
                              [](const Path& name, bool is_folder) { return is_folder || has_video_extension(name); });
}

/// KTH's names give the person and the action. In any other, the person is what comes before the first underscore.
inline Take take_of(const Path& path, const std::string& action) {
  const std::string name = as_utf8((is_directory(path) ? path.filename() : path.stem()).string());
  if (const auto kth = kth_name(name)) return {path, kth->action, kth->person, kth->video};
  require(!action.empty(), path.string(), ": expected a video in a folder named after its action, or one of KTH's ",
          "names such as person01_boxing_d1_uncomp.avi");
  return {path, action, name.substr(0, name.find('_'))};
}

inline void cut_into_sequences(std::vector<Take>& takes, const Path& file) {
  const Sequences sequences = read_csv(file, sequences_in);
  const auto missing = [&](const Take& take) {
    return sequences.contains(take.kth_video) && sequences.at(take.kth_video).empty();
  };
  std::erase_if(takes, missing);
  for (Take& take : takes) {
    require(sequences.contains(take.kth_video), file.string(), ": there is no line for ", take.path.string());
    take.ranges = sequences.at(take.kth_video);
  }
}

/// Ranges may overlap, and KTH's last ones may end a little after their video.
inline std::vector<Clip> clips_of(const Take& take, double rate) {
  const std::string name = as_utf8((take.path.parent_path().filename() / take.path.filename()).generic_string());
  std::vector<FrameRange> ranges = take.ranges;
  std::vector<Clip> clips;
  clips.reserve(ranges.size());
  for (const FrameRange& range : ranges) clips.push_back({text(name, ", frames ", range.first, '-', range.last)});
  if (ranges.empty()) {
    ranges.push_back({1, std::numeric_limits<Index>::max()});
    clips.push_back({name});
  }
  Watcher watcher({take.path.string()}, rate);
  while (const std::optional<Sighting> seen = watcher.next()) {
    for (std::size_t i = 0; i < clips.size(); ++i) {
      const Index frame = watcher.frame_number();
      if (frame >= ranges[i].first && frame <= ranges[i].last) clips[i].frames.push_back(*seen);
    }
  }
  return clips;
}

}  // namespace takes

/// The recordings in ACTION/PERSON[_anything], and videos with KTH's names, cut as 00sequences.txt says if it is there.
inline std::vector<Take> find_takes(const Path& root) {
  require(is_directory(root), root.string(), ": expected a folder with a folder per action, found a file");
  std::vector<Take> found;
  for (const Path& entry : takes::recordings_in(root)) {
    if (!is_directory(entry)) {
      found.push_back(takes::take_of(entry, ""));
      continue;
    }
    const std::vector<Path> recordings = takes::recordings_in(entry);
    require(!recordings.empty(), entry.string(),
            ": expected videos or folders of frames, one for each clip, found none");
    for (const Path& path : recordings) found.push_back(takes::take_of(path, as_utf8(entry.filename().string())));
  }
  if (const Path file = root / "00sequences.txt"; exists(file)) takes::cut_into_sequences(found, file);
  require(!found.empty(), root.string(), ": expected a folder per action with videos or folders of frames, found none");
  return found;
}

inline std::string describe(const Collection& data, const std::string& source) {
  return text(source, ": ", data.clips.size(), " clips of ", data.actions.size(), " actions by ", data.people.size(),
              " people.");
}

/// Finds the person in every frame. A clip without one is left out, and the summary says so.
inline Collection read_collection(const std::vector<Take>& found, const std::string& source, double rate = 0) {
  std::vector<std::vector<Clip>> read(found.size());
  parallel_for(std::ssize(found),
               [&](Index i) { read[detail::to_size(i)] = takes::clips_of(found[detail::to_size(i)], rate); });
  Collection data;
  std::string left_out;
  for (std::size_t i = 0; i < found.size(); ++i) {
    for (Clip& clip : read[i]) {
      if (std::ranges::all_of(clip.frames, [](const Sighting& seen) { return seen.empty(); })) {
        left_out += (left_out.empty() ? " Left out, since nobody was found in them: " : "; ") + clip.name;
        continue;
      }
      clip.action = enrol(data.actions, found[i].action);
      clip.person = enrol(data.people, found[i].person);
      data.clips.push_back(std::move(clip));
    }
  }
  require(data.actions.size() > 1, source, ": expected clips of at least 2 actions, found ", data.actions.size(), '.',
          left_out);
  data.summary = describe(data, source) + left_out;
  return data;
}

/// Silhouettes of people who differ in build and manner, each doing seven things twice before other cameras.
inline Collection synthetic_collection(Index people, Random random) {
  using figure::Action;
  constexpr std::array actions{Action::walk, Action::run,  Action::wave, Action::box,
                               Action::clap, Action::jump, Action::bend};
  constexpr Index each = 2 * std::ssize(actions);
  Collection data;
  for (const Action action : actions) data.actions.push_back(name(action));
  for (Index person = 1; person <= people; ++person) data.people.push_back(text("person ", person));
  data.clips.resize(detail::to_size(people * each));
  parallel_for(people * each, [&](Index i) {
    Random of_person = random.fork(0).fork(i / each);
    Random of_scene = random.fork(1).fork(i);
    const std::size_t action = detail::to_size(i % each / 2);
    const figure::Recording film(figure::Person::random(of_person), figure::Scene::random(of_scene),
                                 {{actions[action], actions[action] == Action::bend ? 3.0 : 1.6}});
    Clip& clip = data.clips[detail::to_size(i)];
    clip = {text(data.actions[action], ", person ", i / each + 1, ", take ", i % 2 + 1), static_cast<int>(action),
            static_cast<int>(i / each)};
    Tracker tracker;
    for (Index frame = 0; frame < film.frames(); ++frame) clip.frames.push_back(tracker.find(film.silhouette(frame)));
  });
  data.summary = describe(data, "Built-in synthetic silhouettes");
  return data;
}

inline bool only_silhouettes(const Collection& data) {
  const auto flat = [](const Sighting& seen) {
    return std::ranges::all_of(seen.pixels, [](int tone) { return tone == 0 || tone == 255; });
  };
  return std::ranges::all_of(data.clips, [&](const Clip& clip) { return std::ranges::all_of(clip.frames, flat); });
}

}  // namespace examples::action
