// Backpropagation at its smallest: the 2-1-1 net learns XOR, and a linear unit cannot.
#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "common/command_line.hpp"
#include "common/report.hpp"
#include "common/spread.hpp"
#include "lamina/io.hpp"
#include "xor/delta_rule.hpp"

namespace {

using namespace examples;
using namespace examples::delta_rule;

struct PaperRow {
  const char* name;
  const char* key;  // null for the row that is no headline
  Schedule schedule;
  double cycles;
  double deviation;
};

// Momentum multiplies the effective rate by 1 / (1 - α), so row 3's cycles fit α = 0.9 and not the printed 0.1.
const std::array<PaperRow, 5> paper{{{"1", "cycles_slow", {0.1, 0}, 82'000, 24'000},
                                     {"2", "cycles_fast_rate", {0.9, 0}, 8'000, 2'200},
                                     {"3 as printed", nullptr, {0.1, 0.1}, 8'100, 2'200},
                                     {"3 corrected", "cycles_momentum", {0.1, 0.9}, 8'100, 2'200},
                                     {"4", "cycles_fast_both", {0.9, 0.9}, 870, 230}}};

std::string describe(const Schedule& schedule) { return text("η = ", schedule.rate, ", α = ", schedule.momentum); }

/// The cycles of the runs that solved the task. Every schedule starts from the same weights.
std::vector<double> count_cycles(const Patterns& patterns, const Schedule& schedule, std::uint64_t seed, Index runs) {
  std::vector<double> cycles(static_cast<std::size_t>(runs));
  parallel_for(runs, [&](Index run) {
    Model net = direct_net(Random(seed).fork(run).bits());
    cycles[static_cast<std::size_t>(run)] = static_cast<double>(learn(net, patterns, schedule).value_or(0));
  });
  std::erase(cycles, 0);
  return cycles;
}

void compare_with_paper(Report& report, const Patterns& patterns, std::uint64_t seed, Index runs) {
  Table table({"Row", "η", "α", "Paper (XOR)", "Measured", "Paper's deviations off", "Solved"});
  Json rows;
  for (const PaperRow& row : paper) {
    std::cout << "Training " << runs << " nets with " << describe(row.schedule) << std::endl;
    const std::vector<double> cycles = count_cycles(patterns, row.schedule, seed, runs);
    require(!cycles.empty(), "no net learned the patterns within ",
            grouped(static_cast<double>(row.schedule.max_cycles)), " cycles; one hidden unit may be too few for them");
    const Spread spread(cycles);
    const std::string measured = grouped(spread.mean) + " ± " + grouped(spread.deviation);
    table.add({row.name, text(row.schedule.rate), text(row.schedule.momentum),
               grouped(row.cycles) + " ± " + grouped(row.deviation), measured,
               with_sign((spread.mean - row.cycles) / row.deviation), text(cycles.size(), " of ", runs)});
    if (row.key != nullptr)
      report.headline(row.key, spread.mean, grouped(spread.mean), "cycles at " + describe(row.schedule));
    rows[row.name] = {{"rate", row.schedule.rate}, {"momentum", row.schedule.momentum}, {"paper", row.cycles},
                      {"mean", spread.mean},       {"deviation", spread.deviation},     {"cycles", cycles}};
  }
  report.announce("Cycles until every output is within 0.1 of its target", table);
  report.paragraph(
      "A cycle is one pattern. The paper prints α = 0.1 in row 3, but its count of cycles is that of α = 0.9. Means "
      "are over the runs that solved the task.");
  report.detail("rows", rows);
}

/// The net's output around the patterns, from blue (0) through white to orange (1). Dots show the targets.
Tensor<float> decision_surface(const Model<float>& net, const Patterns& patterns) {
  constexpr Index side = 200;
  const float least = patterns.inputs.array().minCoeff();
  const float span = std::max(patterns.inputs.array().maxCoeff() - least, 1e-3F);
  const auto coordinate = [&](Index pixel) { return least + span * (1.5F * static_cast<float>(pixel) / side - 0.25F); };
  Tensor<float> grid({side * side, 2});
  for (Index i = 0; i < side * side; ++i) grid.matrix().row(i) << coordinate(i % side), coordinate(side - i / side);
  const Tensor<float> outputs = net.predict(grid);

  Tensor<float> image({side, side, 3});
  for (Index i = 0; i < side * side; ++i) {
    Index nearest = 0;
    const float distance =
        (patterns.inputs.matrix().rowwise() - grid.matrix().row(i)).rowwise().norm().minCoeff(&nearest);
    const float value = 2 * std::clamp(distance < 0.045F * span ? patterns.targets[nearest] : outputs[i], 0.F, 1.F) - 1;
    const bool outline = (distance >= 0.045F * span && distance < 0.06F * span);
    const auto colour = value < 0 ? std::array{0.1F, 0.5F, 0.75F} : std::array{0.92F, 0.6F, 0.1F};
    for (std::size_t c = 0; c < 3; ++c) {
      image[3 * i + static_cast<Index>(c)] = outline ? 0.1F : std::lerp(1.F, colour[c], std::abs(value));
    }
  }
  return image;
}

/// Adds a row of the net's outputs to the table, and returns how many are on their target's side of 0.5.
Index add_outputs(Table& table, const std::string& name, const Model<float>& net, const Patterns& patterns) {
  const Tensor<float> outputs = net.predict(patterns.inputs);
  const Index right = ((outputs.array() > 0.5F) == (patterns.targets.array() > 0.5F)).count();
  std::string targets;
  std::string shown;
  for (Index i = 0; i < std::min<Index>(patterns.size(), 8); ++i) {
    targets += text(' ', patterns.targets[i]);
    shown += ' ' + fixed(outputs[i], 2);
  }
  table.add({name, targets, shown, text(right, " of ", patterns.size())});
  return right;
}

/// Trains one net under each schedule for the curves, and returns the last.
Model<float> chart_errors(Report& report, const Patterns& patterns, std::uint64_t seed) {
  Chart chart{"Error of one run", {.label = "cycles", .logarithmic = true}, {.label = "summed error of a pass"}};
  Model net = direct_net(seed);
  for (const PaperRow& row : paper) {
    std::vector<double> errors;
    net = direct_net(seed);
    learn(net, patterns, row.schedule, &errors);
    Curve& curve = chart.curves.emplace_back(Curve{describe(row.schedule), {}, {}});
    for (std::size_t pass = 0; pass < errors.size(); pass += 1 + pass / 50) {
      curve.x.push_back(static_cast<double>(pass + 1) * static_cast<double>(patterns.size()));
      curve.y.push_back(errors[pass]);
    }
  }
  report.chart(chart);
  return net;
}

void show_confusion(Report& report, const Model<float>& net, const Patterns& patterns) {
  const auto classes = [](const Tensor<float>& values) {
    std::vector<int> result;
    for (const float value : values) result.push_back(value > 0.5F ? 1 : 0);
    return result;
  };
  report.confusion("The 2-1-1 net's answers", {"0", "1"}, classes(patterns.targets),
                   classes(net.predict(patterns.inputs)));
}

void compare_with_linear(Report& report, const Model<float>& net, const Patterns& patterns, std::uint64_t seed) {
  Table table({"Net", "Targets", "Outputs", "Right"});
  Json right{{"2-1-1 net", add_outputs(table, "2-1-1 net", net, patterns)}};
  std::vector<Picture> surfaces{{decision_surface(net, patterns), "2-1-1 net"}};
  for (const auto& [name, task] : {std::pair("Linear unit, AND", truth_table({0, 0, 0, 1})),
                                   std::pair("Linear unit, XOR", truth_table({0, 1, 1, 0}))}) {
    Model linear = linear_net(seed);
    learn(linear, task, {.rate = 0.02, .max_cycles = 20'000});
    right[name] = add_outputs(table, name, linear, task);
    surfaces.push_back({decision_surface(linear, task), name});
  }
  report.announce("The linear delta rule learns AND and cannot learn XOR", table);
  report.paragraph(
      "An output is right if it is on its target's side of 0.5. Below, the first input runs right and the second up; "
      "blue is an output of 0, white 0.5 and orange 1. A linear unit has one straight boundary, and XOR needs two.");
  report.gallery(surfaces, 280);
  report.detail("patterns_right", right);
}

void train(const CommandLine& options, Index runs) {
  const bool built_in = options.data.empty();
  const Patterns patterns = built_in ? truth_table({0, 1, 1, 0}) : read_csv(options.data, patterns_in);
  const std::string summary = text("The 2-1-1 net with direct connections, trained pattern by pattern from ", runs,
                                   " seeds on ", built_in ? "the built-in truth table of XOR" : options.data, '.');
  std::cout << summary << "\n\n";
  Report report("Backpropagation and XOR", summary);
  compare_with_paper(report, patterns, options.seed, runs);
  const Model net = chart_errors(report, patterns, options.seed);
  show_confusion(report, net, patterns);
  compare_with_linear(report, net, patterns, options.seed);
  report.section("The net");
  report.listing(text(net));
  save(net, std::filesystem::path(options.out) / "model.safetensors");
  report.write(options.out);
}

void predict(const CommandLine& options) {
  const Model<float> net = load(options.model);
  require(net.input_shape() == Shape{2} && net.output_shape() == Shape{1}, options.model,
          ": expected a net with two inputs and one output, found ", net.input_shape(), " and ", net.output_shape());
  for (const std::string& input : options.inputs) {
    const std::size_t comma = input.find(',');
    const auto first = parse_number(csv::trimmed(input.substr(0, comma)));
    const auto second = parse_number(csv::trimmed(input.substr(comma + 1)));
    require(first && second && std::count(input.begin(), input.end(), ',') == 1,
            "--predict: expected two numbers such as 0,1, found \"", input, '"');
    const Tensor<double> pattern({1, 2}, {first.value_or(0), second.value_or(0)});
    std::cout << input << " -> " << fixed(net.predict(pattern.cast<float>())[0], 3) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  CommandLine options("xor", {.summary = "Trains the 2-1-1 net on XOR, and compares its speed with the paper's table.",
                              .data = "A CSV file to learn instead of XOR: two inputs and a target from 0 to 1 per row",
                              .predict = "Pairs of inputs, such as 0,1"});
  Index runs = 100;
  options.add_count("--runs", runs, "The nets trained for each row of the table");
  return options.run(argc, argv, [&] { train(options, runs); }, [&] { predict(options); });
}
