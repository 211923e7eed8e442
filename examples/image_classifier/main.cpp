// Trains an image classifier on a folder per class or on IDX files, and uses it on new images.
#include <fstream>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "common/classify.hpp"
#include "common/command_line.hpp"
#include "image_classifier/findings.hpp"
#include "image_classifier/variants.hpp"

namespace {

using namespace examples;
using namespace examples::image_classifier;

struct Options : CommandLine {
  Options()
      : CommandLine("image_classifier",
                    {.summary = "Trains a convolutional net to tell classes of images apart.",
                     .data = "A folder per class (perhaps under train/ and test/), or IDX files under MNIST's names",
                     .predict = "Images to classify"}) {
    add_option("--net", net, "A model description to train instead of the built-in net")
        ->type_name("FILE")
        ->check(CLI::Validator(CLI::ExistingFile).description(""));
    add_flag("--compare", compare, "Train a small net per convolution, pooling, activation and regulariser")
        ->excludes("--net", "--predict");
    add_count("--size", size, "The side that images are scaled to; 32 for folders, and as stored for IDX", 4)
        ->default_str("")
        ->excludes("--net");
    add_option("--classes", classes, "Names for the classes, in their order")
        ->delimiter(',')
        ->type_name("A,B,...")
        ->default_str("");
    add_count("--limit", limit, "Train on at most this many images; all, or 6000 with --compare", 2)->default_str("");
    add_count("--epochs", settings.epochs, "14, or 4 with --compare; more for few images")->default_str("");
    add_count("--batch", settings.batch, "Images per update; 128, or fewer for few images")->default_str("");
    add_option("--rate", settings.rate, "The peak learning rate")->check(CLI::Range(1e-9, 10.0).description(""));
    add_count("--shift", settings.shift, "Move training images by up to this many pixels", 0);
    add_flag("--flip", settings.flip, "Mirror half the training images: right for photos, wrong for writing");
  }

  std::string net;
  bool compare = false;
  Index size = 0;
  std::vector<std::string> classes;
  Index limit = 0;
  Settings settings;
};

Net described_net(const std::string& path, std::size_t classes, std::uint64_t seed) {
  return lamina::detail::naming(path, [&] {
    std::ostringstream description;
    description << std::ifstream(path).rdbuf();
    Net net = from_description(description.str(), {.seed = seed});
    require_classifier(net, classes);
    return net;
  });
}

Collection find_collection(const Options& options, Index limit) {
  Collection found = options.data.empty()
                         ? drawn_shapes(3 * std::min<Index>(limit, 8000) / 2 + 24, Random(options.seed))
                         : find_images(options.data);
  if (options.size > 0) found.shape = {options.size, options.size, found.shape[2]};
  if (!options.classes.empty()) {
    require(options.classes.size() == found.classes.size(), "--classes: expected ", found.classes.size(),
            " names, found ", options.classes.size());
    std::transform(options.classes.begin(), options.classes.end(), found.classes.begin(), as_utf8);
  }
  return found;
}

Trained train_one(Net net, const Data& data, const Settings& settings) {
  std::cout << net << std::endl;
  History history = fit(net, data, settings, stderr);
  return {std::move(net), std::move(history)};
}

void train(const Options& options) {
  const Index usual_limit = options.compare ? 6000 : std::numeric_limits<Index>::max();
  const Index limit = options.limit > 0 ? options.limit : usual_limit;
  Collection found = find_collection(options, limit);
  Net net = options.net.empty() ? built_in_net(found.shape, std::ssize(found.classes), options.seed)
                                : described_net(options.net, found.classes.size(), options.seed);
  std::cout << "Preparing " << found.train.size() + found.test.size() << " images" << std::endl;
  const Data data(std::move(found), net.input_shape(), limit, Random(options.seed).fork(-1));
  std::cout << data.summary << "\n\n";

  Settings settings = options.settings;
  settings.seed = options.seed;
  settings.complete(data.train.size(), options.compare ? 4 : 14);
  Report report("Image classifier", data.summary);
  report.detail("settings", {{"data", data.summary},
                             {"seed", settings.seed},
                             {"epochs", settings.epochs},
                             {"batch", settings.batch},
                             {"rate", settings.rate},
                             {"shift", settings.shift},
                             {"flip", settings.flip}});
  Trained trained = options.compare ? compare(report, data, settings) : train_one(std::move(net), data, settings);
  set_note(trained.net, "classes", data.classes);
  save(trained.net, Path(options.out) / "model.safetensors");
  show_findings(report, trained, data);
  report.write(options.out);
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return options.run(
      argc, argv, [&] { train(options); }, [&] { std::cout << classify(options.model, options.inputs, prepare); });
}
