// The options that every example takes, and a main() that ends any failure with one clear line.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <iostream>
#include <limits>
#include <new>
#include <string>
#include <system_error>
#include <vector>

#include "lamina/core/error.hpp"

namespace examples {

/// An example adds its own options, as to any CLI::App, and then calls run().
class CommandLine : public CLI::App {
 public:
  struct Help {
    std::string summary;
    std::string data;     ///< what --data names
    std::string predict;  ///< what the inputs of --predict are
  };

  CommandLine(const std::string& name, const Help& help) : CLI::App(help.summary, name), out("out/" + name) {
    option_defaults()->always_capture_default();
    auto* data_option = add_option("--data", data, help.data)
                            ->type_name("PATH")
                            ->check(CLI::Validator(CLI::ExistingPath).description(""));
    add_option("--out", out, "Where the report, the results and the trained model go")->type_name("DIR");
    add_count("--seed", seed, "The seed of all random choices", 0);
    auto* model_option = add_option("--model", model, "A model that this example saved")->type_name("FILE");
    auto* predict_option = add_option("--predict", inputs, help.predict)->type_name("INPUT")->default_str("");
    model_option->needs(predict_option);
    predict_option->needs(model_option)->excludes(data_option);
  }

  /// An option that takes a whole number from `least` on.
  template <class Integer>
  CLI::Option* add_count(const std::string& name, Integer& count, const std::string& help, int least = 1) {
    return add_option(name, count, help)
        ->check(CLI::Range(least, std::numeric_limits<int>::max()).description(""))
        ->type_name("N");
  }

  /// Parses the arguments, then calls `predict` if there is a --model and otherwise `train`. Returns the exit status.
  int run(int argc, const char* const* argv, const std::function<void()>& train, const std::function<void()>& predict) {
    try {
      parse(argc, argv);
      if (inputs.empty()) {
        make_out_folder();  // before the training, not after it
        train();
      } else {
        predict();
      }
      return 0;
    } catch (const CLI::Success& request) {
      return exit(request);
    } catch (const CLI::ParseError& error) {
      return complain(std::string(error.what()) + " (see --help)", 2);
    } catch (const std::bad_alloc&) {
      return complain("out of memory", 1);
    } catch (const std::exception& error) {
      return complain(error.what(), 1);
    }
  }

  std::string data;  ///< empty for the built-in data
  std::string out;
  std::uint64_t seed = 1;
  std::string model;
  std::vector<std::string> inputs;

 private:
  void make_out_folder() const {
    std::error_code error;
    std::filesystem::create_directories(out, error);
    lamina::require(!error, "--out ", out, ": cannot make the folder: ", error.message());
  }

  int complain(const std::string& message, int status) const {
    std::cout.flush();
    std::cerr << get_name() << ": " << message << '\n';
    return status;
  }
};

}  // namespace examples
