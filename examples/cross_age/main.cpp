// Recognising people at an age that the net has not seen yet: a plain CNN against four with a hidden state.
#include <chrono>
#include <filesystem>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "common/classify.hpp"
#include "common/command_line.hpp"
#include "cross_age/cost.hpp"
#include "cross_age/findings.hpp"
#include "lamina/io.hpp"

namespace {

using namespace examples;
using namespace examples::cross_age;
using lamina::Random;

struct Options : CommandLine {
  Options()
      : CommandLine("cross_age",
                    {.summary = "Trains face recognisers step by step in age, and tests them on ages still to come.",
                     .data = "Photo series: a folder per person, or one folder of names such as 001A02.JPG",
                     .predict = "Photos of the people that the model learned"}) {
    add_option("--morph", morph, "A folder per person, and perhaps landmarks.csv: people are paired and morphed")
        ->type_name("DIR")
        ->check(CLI::Validator(CLI::ExistingDirectory).description(""))
        ->excludes("--data", "--predict");
    add_count("--people", people, "The number of drawn faces", 2)->excludes("--data", "--morph");
    add_count("--repeats", repeats, "Runs with other weights and other pairs or drawn faces, for mean and spread");
    add_option("--net", net, "AlexNet's shape scaled down, or the full one")
        ->check(CLI::IsMember({"small", "alexnet"}));
    add_count("--per-step", per_step, "Photos of each person in a step");
    add_count("--primary-epochs", settings.primary_epochs, "Epochs in the primary step");
    add_count("--epochs", settings.epochs, "Epochs in each later step");
    add_count("--batch", settings.batch, "Photos per update");
    add_option("--rate", settings.rate, "The learning rate")->check(CLI::Range(1e-9, 10.0).description(""));
    add_option("--reach", settings.reach, "A fixed reach for the drift model, instead of the measured one")
        ->check(CLI::Range(0.0, 1000.0).description(""));
    add_flag("--compare-cost", compare_cost, "Also measure time and memory, against nets that join a CNN and an LSTM");
  }

  std::string morph;
  std::string net = "small";
  Index people = 30;
  Index repeats = 1;
  Index per_step = 2;
  bool compare_cost = false;
  Settings settings;
};

/// A line that others add to. It ends with the time taken, before any error is printed.
class ProgressLine {
 public:
  explicit ProgressLine(const std::string& opening) { std::cout << opening; }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    std::cout << " (" << fixed(std::chrono::duration<double>(Clock::now() - start_).count()) << " s)" << std::endl;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

struct Cast {
  std::string description;
  std::function<std::vector<Person>(Random)> people;  ///< of one repeat
};

Cast choose_cast(const Options& options, const Shape& size, std::vector<std::string>& remarks) {
  if (!options.morph.empty()) {
    return {
        "Morphs between random pairs of the people in " + options.morph,
        [faces = read_faces(options.morph, size, remarks)](Random random) { return morphed_people(faces, random); }};
  }
  if (!options.data.empty()) {
    return {"The photo series in " + options.data,
            [albums = find_albums(options.data, 2, remarks)](Random) { return photographed_people(albums); }};
  }
  return {"Built-in synthetic faces, drawn and aged by this program",
          [size, count = options.people](Random random) { return drawn_people(count, size, random); }};
}

void train(const Options& options) {
  Settings settings = options.settings;
  if (options.net == "alexnet") settings.size = alexnet();
  std::vector<std::string> remarks;
  const Cast cast = choose_cast(options, settings.size.photo, remarks);
  std::cout << cast.description << ".\n";
  for (const std::string& remark : remarks) std::cout << remark << '\n';

  std::vector<Outcome> outcomes;
  std::vector<Cost> costs;
  std::string summary;
  std::string layers;
  for (Index repeat = 0; repeat < options.repeats; ++repeat) {
    const Random random = Random(options.seed).fork(repeat);
    const Series series(cast.people(random.fork(0)), settings.size.input, options.per_step);
    summary = text(series.people().size(), " identities, a primary step and ", series.steps(), " more, ",
                   series.fresh(series.target()), " target photos, ", options.repeats, " repeat(s).");
    if (repeat == 0) std::cout << summary << "\n\n";
    const ProgressLine progress(text("Repeat ", repeat + 1, " of ", options.repeats, ':'));
    outcomes.push_back(Run(series, settings, random.fork(1).bits()).perform([&](Net& net) {
      if (repeat > 0) return;
      layers = text(net);
      std::vector<std::string> names = series.names();
      for (std::string& name : names) name = as_utf8(name);
      set_note(net, "classes", names);
      save(net, Path(options.out) / "model.safetensors");
    }));
    if (repeat == 0 && options.compare_cost) {
      std::cout << ", cost" << std::flush;
      costs = measure_costs(series, settings, random.fork(2));
    }
  }

  Report report("Recognising faces across ages", cast.description + ": " + summary);
  for (const std::string& remark : remarks) report.paragraph(remark);
  report.paragraph(
      "Plain is a CNN fine-tuned from step to step. A, B and C give its fifth convolution the previous step's mean "
      "output; their equations are a reading of the paper's prose. Drift trains on where each person's features are "
      "heading. No model is told at test time whom it sees.");
  report.detail("settings", {{"data", cast.description},
                             {"net", options.net},
                             {"seed", options.seed},
                             {"repeats", options.repeats},
                             {"per_step", options.per_step},
                             {"primary_epochs", settings.primary_epochs},
                             {"epochs", settings.epochs},
                             {"batch", settings.batch},
                             {"rate", settings.rate}});
  Findings(std::move(outcomes)).write(report);
  if (options.compare_cost) write_costs(report, costs);
  report.section("The saved drift model");
  report.listing(layers);
  report.write(options.out);
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return options.run(
      argc, argv, [&] { train(options); }, [&] { std::cout << classify(options.model, options.inputs, prepare); });
}
