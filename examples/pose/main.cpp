// Tells postures apart from silhouettes or from Kinect joints, and flags falls in a recording.
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include "common/command_line.hpp"
#include "pose/fall_drill.hpp"
#include "pose/findings.hpp"

namespace {

using namespace examples;
using namespace examples::pose;

struct Options : CommandLine {
  Options()
      : CommandLine("pose", {.summary = "Tells postures apart from silhouettes or Kinect joints, and flags falls.",
                             .data = "A folder of silhouettes per posture; test.txt may name the test files",
                             .predict = "Silhouettes as images, a folder of frames or a video; or a table of joints"}) {
    add_option("--joints", joints, "A CSV file: person, posture, then x, y and z of 20 joints")
        ->type_name("FILE")
        ->check(CLI::Validator(CLI::ExistingFile).description(""))
        ->excludes("--predict");
    add_count("--epochs", epochs, "Of the CNN; 60, or 10 on the built-in data")->default_str("");
    add_count("--size", size, "The side of the CNN's input", 16);
    add_flag("--validate", validate, "Leave the test silhouettes alone, and score on a fifth of the training ones");
    add_count("--drawn", drawn, "The number of built-in training silhouettes", 40)->excludes("--data", "--joints");
    add_count("--people", people, "The number of built-in people with joints", 3)->excludes("--data", "--joints");
    add_count("--falls", drills, "The number of built-in recordings with a fall")->excludes("--data", "--joints");
    add_real("--rate", rate, "Frames per second; a video's own, 25 for images, 30 for joints")
        ->default_str("")
        ->needs("--predict");
    add_real("--within", rule.within, "A fall goes from upright to down within so many seconds");
    add_real("--stay", rule.stay, "and stays down for so many");
    add_option("--upright", rule.upright, "The postures that a fall starts from")->delimiter(',')->type_name("A,B,...");
    add_option("--down", rule.down, "The postures that it ends in")->delimiter(',')->type_name("A,B,...");
  }

  CLI::Option* add_real(const std::string& name, double& value, const std::string& help) {
    return add_option(name, value, help)->check(CLI::Range(0.001, 10000.0).description(""))->type_name("X");
  }

  bool built_in() const { return data.empty() && joints.empty(); }

  std::string joints;
  Index epochs = 0;
  Index size = 48;
  bool validate = false;
  Index drawn = 2400;
  int people = 8;
  Index drills = 20;
  double rate = 0;
  FallRule rule;
};

void say(Report& report, const std::string& key, const std::string& summary) {
  report.announce(summary);
  report.detail(key, summary);
}

void learn_silhouettes(Report& report, const Options& options) {
  const Shape input{options.size, options.size, 1};
  const Random random(options.seed);
  std::cout << "Preparing the silhouettes" << std::endl;
  Silhouettes data = options.built_in() ? drawn_silhouettes(options.drawn, input, random.fork(0))
                                        : read_silhouettes(options.data, input, random.fork(0));
  if (options.validate) std::tie(data.train, data.test) = hold_out(data.train, random.fork(1));
  const std::string part = options.validate ? "validation" : "test";
  say(report, "silhouette_data",
      text(data.source, ": ", data.classes.size(), " postures, with ", data.train.size(), " training and ",
           data.test.size(), ' ', part, " images."));

  Net net = silhouette_net(input, std::ssize(data.classes), options.seed);
  const Index usual_epochs = options.built_in() ? 10 : 60;
  const History history = fit(net, data.train, options.validate ? data.test : Crops(),
                              options.epochs > 0 ? options.epochs : usual_epochs, options.seed);
  set_note(net, "classes", data.classes);
  save(net, Path(options.out) / "model.safetensors");
  show_silhouettes(report, net, history, data, part);
  if (options.built_in()) show_drills(report, Watcher(net), options.rule, options.drills, random.fork(2));
}

void learn_joints(Report& report, const Options& options, const Skeletons& data) {
  say(report, "joint_data",
      text(data.source, ": ", data.labels.size(), " frames of ", data.people.size(), " people in ", data.classes.size(),
           " postures."));
  for (const std::string& posture : lone_postures(data)) {
    report.announce(
        text("Warning: only one person shows \"", posture, "\", so those frames count as wrong. Is it misspelt?"));
  }
  const std::vector<Method> methods = joint_methods(std::ssize(data.classes), options.seed);
  std::vector<Outcome> outcomes;
  for (const Method& method : methods) {
    std::cout << "Leaving each person out: " << method.name << std::endl;
    outcomes.emplace_back(method, leave_one_out(data, method));
  }
  show_joints(report, data, methods, outcomes);

  const Choice choice = choose(data, methods.front(), everyone(data));
  Net net = train_joint_net(frames_of(data, everyone(data), choice.description), std::ssize(data.classes),
                            choice.setting, options.seed);
  set_note(net, "classes", data.classes);
  set_note(net, "description", name(choice.description));
  set_note(net, "extent", extent_of(data.joints));
  const Path path = Path(options.out) / "joints.safetensors";
  save(net, path);
  report.announce(
      text("The net in ", path.string(), " is trained on everyone (", shown(methods.front(), choice), ")."));
}

void train(const Options& options) {
  Report report("Postures", options.built_in() ? "On built-in synthetic data." : "From silhouettes or from 20 joints.");
  report.detail("seed", options.seed);
  Skeletons skeletons;  // read first, so that a fault in the table does not wait for the CNN
  if (options.built_in()) skeletons = drawn_skeletons(options.people, 90, Random(options.seed).fork(3));
  if (!options.joints.empty()) skeletons = read_skeletons(options.joints);
  if (options.built_in() || !options.data.empty()) learn_silhouettes(report, options);
  if (!skeletons.people.empty()) learn_joints(report, options, skeletons);
  report.write(options.out);
}

void predict(const Options& options) {
  Net net = load(options.model);
  const Watcher watcher = lamina::detail::naming(options.model, [&] { return Watcher(std::move(net)); });
  watch(watcher, options.inputs, options.rate, options.rule, std::cout);
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return options.run(argc, argv, [&] { train(options); }, [&] { predict(options); });
}
