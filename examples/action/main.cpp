// Recognises what a person does with a 3D convolutional net, and keeps a log of a long recording.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <ranges>
#include <string>
#include <vector>

#include "action/collections.hpp"
#include "action/diary.hpp"
#include "action/findings.hpp"
#include "action/life_logger/joint_study.hpp"
#include "action/life_logger/joint_synthetic.hpp"
#include "action/life_logger/silhouette_study.hpp"
#include "action/logbook.hpp"
#include "common/command_line.hpp"

namespace {

using namespace examples;
using namespace examples::action;

struct Options : CommandLine {
  Options()
      : CommandLine("action",
                    {.summary = "Trains a 3D convolutional net to recognise actions, and logs them in a recording.",
                     .data = "A folder per action with a video or a folder of frames per clip, or the KTH set",
                     .predict = "One recording: a video, a folder of frames, or images; or a file of joints"}) {
    const auto real = [](double low, double high) { return CLI::Range(low, high).description(""); };
    add_option("--net", nets, "s keeps the channels separate and m mixes them. Several nets are combined")
        ->delimiter(',')
        ->check(CLI::IsMember({"s332", "m332", "m322", "m222", "2d"}))
        ->default_str("s332");
    add_option("--frames", frames, "The net of 7 frames or that of 9; 7, or 9 for KTH")
        ->check(CLI::IsMember({7, 9}))
        ->default_str("");
    add_option("--optimizer", optimizer, "Stochastic diagonal Levenberg-Marquardt, or SGD with momentum")
        ->check(CLI::IsMember({"lm", "sgd"}));
    add_option("--auxiliary", auxiliary, "The weight of the auxiliary outputs; 0 leaves them out")->check(real(0, 1));
    add_option("--rate", settings.rate, "The peak learning rate; 0.002 for lm and 0.03 for sgd")
        ->check(real(1e-9, 10))
        ->default_str("");
    add_flag("--compare", compare, "Train a 2D net, each 3D net and their combination")
        ->excludes("--net", "--optimizer", "--auxiliary", "--rate", "--predict");
    add_count("--trials", trials, "Random splits by person; 5 for KTH, and otherwise each person is left out once")
        ->default_str("");
    add_count("--epochs", settings.epochs, "Passes over the cubes");
    add_count("--cubes", settings.cubes, "Cubes from each clip in an epoch");
    add_count("--batch", settings.batch, "Cubes per update");
    add_flag("--no-mirror", no_mirror, "Do not mirror clips, since left and right mean different things");
    add_option("--fps", fps, "The recordings' frames per second; a video's own, and 25 for images")
        ->check(real(0.1, 1000))
        ->default_str("");
    add_count("--people", people, "The number of synthetic people", 2)->excludes("--data");
    add_option("--joints", joints, "Kinect recordings, laid out as UTKinect is, for the life logger alone")
        ->type_name("DIR")
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
        ->excludes("--data", "--predict", "--compare", "--net", "--frames", "--optimizer", "--auxiliary", "--rate",
                   "--trials", "--epochs", "--cubes", "--batch", "--no-mirror", "--fps", "--people");
  }

  std::vector<Recipe> recipes() const {
    if (compare) return compared_recipes();
    const auto recipe = [&](const std::string& net) { return Recipe{net, optimizer == "sgd", auxiliary}; };
    return nets | std::views::transform(recipe) | std::ranges::to<std::vector>();
  }

  std::vector<std::string> nets{"s332"};
  Index frames = 0;
  std::string optimizer = "lm";
  double auxiliary = Recipe().auxiliary;
  bool compare = false;
  Index trials = 0;
  bool no_mirror = false;
  double fps = 0;
  int people = 4;
  std::string joints;
  Settings settings;
};

/// KTH's names bring the paper's protocol with them.
Experiment plan(const Options& options, const Collection& data, bool kth) {
  const Index trials = options.trials == 0 && kth ? 5 : options.trials;
  Settings settings = options.settings;
  settings.size = geometry_for(options.frames == 0 ? (kth ? 9 : 7) : options.frames);
  settings.mirror = !options.no_mirror;
  settings.seed = options.seed;
  return {data, trials > 0 ? random_trials(data, trials, Random(options.seed).fork(1)) : leave_one_person_out(data),
          options.recipes(), settings};
}

void study_clips(const Options& options) {
  std::vector<Take> takes;
  if (!options.data.empty()) {
    takes = find_takes(options.data);
    std::cout << "Finding the person in " << takes.size() << " recordings" << std::endl;
  }
  const Collection data = takes.empty() ? synthetic_collection(options.people, Random(options.seed))
                                        : read_collection(takes, as_utf8(options.data), options.fps);
  const auto named_as_kth = [](const Take& take) { return !take.kth_video.empty(); };
  const Experiment experiment = plan(options, data, !takes.empty() && std::ranges::all_of(takes, named_as_kth));
  const Settings& settings = experiment.settings;
  std::cout << data.summary << '\n';
  if (const std::string warning = untaught_warning(data, experiment.folds); !warning.empty())
    std::cout << warning << '\n';
  std::cout << "\nTraining on cubes of " << settings.size.frames << " frames, and testing on" << std::endl;
  const Outcome outcome = experiment.run(std::cout);

  Recogniser recogniser{.actions = data.actions, .silhouettes = only_silhouettes(data)};
  for (const auto& [recipe, trained] : std::views::zip(experiment.recipes, outcome.trained)) {
    if (recipe.combined) recogniser.nets.push_back(trained.net);
  }
  save_recogniser(recogniser, options.out);

  Report report("Recognising actions", data.summary);
  report.detail("settings", {{"data", data.summary},
                             {"seed", settings.seed},
                             {"frames", settings.size.frames},
                             {"folds", experiment.folds.size()},
                             {"cubes", settings.cubes},
                             {"epochs", settings.epochs},
                             {"batch", settings.batch},
                             {"mirror", settings.mirror}});
  const Findings findings(experiment, outcome);
  findings.show_scores(report);
  findings.show_details(report);
  compare_life_loggers(data, experiment.folds, settings.mirror, options.seed, options.out, report);
  if (takes.empty())
    study_joint_logger(synthetic_joints(options.seed, options.people), options.seed, options.out, report);
  report.write(options.out);
}

void study_joints(const Options& options) {
  const JointCollection data = read_joint_folder(options.joints);
  std::cout << data.summary << std::endl;
  Report report("The life logger", data.summary);
  study_joint_logger(data, options.seed, options.out, report);
  report.write(options.out);
}

void watch(const Options& options, auto diary) {
  Watcher watcher(options.inputs, options.fps);
  while (const auto seen = watcher.next()) diary.add(*seen);
  diary.finish();
}

/// record(write) goes through the recording. Without --out, the log goes beside the report on the training.
void keep_log(const Options& options, const std::vector<std::string>& labels, const auto& record) {
  const Path folder = options.count("--out") > 0 ? Path(options.out) : Path(options.out) / "log";
  std::error_code error;
  create_directories(folder, error);
  require(!error, "--out ", folder.string(), ": cannot make the folder: ", error.message());
  const auto start = std::chrono::steady_clock::now();
  Logbook logbook(folder / "activity_log.csv", labels, std::cout);
  record([&](const Activity& activity) { logbook.add(activity); });
  require(logbook.seconds() > 0, options.inputs.front(), ": the recording is shorter than a frame at 25 a second");
  const double speed =
      logbook.seconds() / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  Report report("Activity log", as_utf8(options.inputs.front() + ", as seen by " + options.model));
  logbook.show(report);
  report.headline("times_real_time", speed, fixed(speed) + "×", "as fast as real time, reading included");
  report.write(folder);
}

void predict_with_life_logger(const Options& options) {
  const auto logger = load<LifeLogger>(options.model);
  require(!logger.reads_joints() || options.inputs.size() == 1, "expected one file of joints, found ",
          options.inputs.size());
  require(!logger.reads_joints() || !takes::has_video_extension(options.inputs.front()), options.inputs.front(),
          ": this life logger reads files of joints, not videos");
  require(!logger.reads_joints() || options.fps == 0,
          "--fps is for pictures; a file of joints has its time in its frame numbers");
  keep_log(options, logger.labels(), [&](const ActivityLog::Write& write) {
    if (logger.reads_joints()) {
      log_joint_file(logger, options.inputs.front(), write);
    } else {
      watch(options, SilhouetteDiary(logger, write));
    }
  });
}

void predict_with_nets(const Options& options) {
  const Recogniser recogniser = load_recogniser(options.model);
  std::vector<std::string> labels = recogniser.actions;
  labels.emplace_back("nobody");
  keep_log(options, labels, [&](const ActivityLog::Write& write) { watch(options, CubeDiary(recogniser, write)); });
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return options.run(
      argc, argv, [&] { options.joints.empty() ? study_clips(options) : study_joints(options); },
      [&] { is_life_logger(options.model) ? predict_with_life_logger(options) : predict_with_nets(options); });
}
