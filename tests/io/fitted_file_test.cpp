#include "lamina/io/fitted_file.hpp"

#include "io/files.hpp"
#include "lamina/features/vlad.hpp"
#include "lamina/stats/pca.hpp"
#include "support/tensors.hpp"

namespace fitted_file_test {

using namespace lamina;
using io_files::Folder;
using support::difference;
using support::random_tensor;

/// A program's own fitted class, with every kind of field.
struct Tree {
  Tensor<int> features;
  std::vector<double> thresholds;
  Shape input;
  bool pruned = false;
  std::vector<Tree> children;

  static constexpr std::string_view type = "tree";
  static void list(auto& self, auto& field) {
    field("features", self.features);
    field("thresholds", self.thresholds);
    field("input", self.input);
    field("pruned", self.pruned);
    field("children", self.children);
  }
  void check() const { require(features.size() == std::ssize(thresholds), "a threshold per feature"); }
  friend bool operator==(const Tree&, const Tree&) = default;
};

const Tree leaf{Tensor<int>({0}), {}, {}, false, {}};
const Tree tree{Tensor<int>({2}, {7, 1 << 30}), {0.1, -3}, {4, 5}, true, {leaf, leaf}};

TEST_CASE("every kind of field is saved and loaded", "[io][fitted]") {
  const Folder folder;
  save(tree, folder / "tree");
  CHECK(load<Tree>(folder / "tree") == tree);
  CHECK(load<Tree>(io_files::bytes(io_files::contents(folder / "tree"))) == tree);
}

TEST_CASE("PCA, k-means and VLAD give the same results after loading", "[io][fitted]") {
  const Folder folder;
  const Tensor<float> data = random_tensor({30, 5});
  const PCA pca(data, {.components = 3, .whiten = true});
  const VLAD vlad(data, {.words = 4, .neighbours = 2, .power = 0.7});
  save(pca, folder / "pca");
  save(vlad, folder / "vlad");
  save(vlad.codebook(), folder / "kmeans");
  CHECK(load<PCA<>>(folder / "pca").transform(data) == pca.transform(data));
  CHECK(load<PCA<>>(folder / "pca").explained() == pca.explained());
  CHECK(difference(load<PCA<double>>(folder / "pca").transform(data.cast<double>()), pca.transform(data)) < 1e-6);
  CHECK(load<VLAD>(folder / "vlad").encode(data) == vlad.encode(data));
  CHECK(load<KMeans<>>(folder / "kmeans").predict(data) == vlad.codebook().predict(data));
  CHECK_THROWS_WITH(load<VLAD>(folder / "pca"), EndsWith("pca: expected a fitted vlad, found a fitted pca"));
  CHECK_THROWS_WITH(save(PCA(), folder / "none"), ContainsSubstring("not been fitted"));
}

TEST_CASE("a fitted file of format version 1 still loads", "[io][fitted]") {
  const auto pca = load<PCA<>>(io_files::fixture("pca_version_1.safetensors"));
  CHECK(difference(pca.transform(Tensor<float>({1, 2}, {8, 10})), Tensor<float>({1, 1}, 1)) < 1e-6);
}

TEST_CASE("a damaged, foreign or too new fitted file is refused with the reason", "[io][fitted]") {
  const Folder folder;
  save(tree, folder / "tree");
  const std::string whole = io_files::contents(folder / "tree");
  for (std::size_t size = 0; size < whole.size(); size += 37) {
    REQUIRE_THROWS_WITH(load<Tree>(io_files::bytes(whole.substr(0, size))), ContainsSubstring("truncated"));
  }

  const auto changed = [&](const std::string& name, const Tensor<double>& value, const std::string& version = "1") {
    auto tensors = read_tensors<double>(folder / "tree");
    tensors[name] = value;
    detail::FieldWriter writer;
    for (const auto& entry : tensors) writer(entry.first, entry.second);
    detail::write_safetensors(folder / "changed", writer.outputs(),
                              {{"lamina.version", version}, {"lamina.fitted", "tree"}});
    return load<Tree>(folder / "changed");
  };
  const Tensor<double> one(Shape{}, 1);
  CHECK(changed("pruned", one) == tree);
  CHECK_THROWS_WITH(changed("pruned", one, "2"), ContainsSubstring("too new"));
  CHECK_THROWS_WITH(changed("roots", one), ContainsSubstring("roots is not expected"));
  CHECK_THROWS_WITH(changed("pruned", Tensor<double>({0})), ContainsSubstring("pruned with 0 axes, found [0]"));
  CHECK_THROWS_WITH(changed("features", Tensor<double>({2}, 0.5)), ContainsSubstring("features: expected whole"));
  CHECK_THROWS_WITH(changed("children.count", Tensor<double>(Shape{}, 1e15)),
                    ContainsSubstring("children.2.features is missing"));
  CHECK_THROWS_WITH(changed("children.1.features", one), ContainsSubstring("children.1: a threshold per feature"));
  CHECK_THROWS_WITH(load<Tree>(io_files::fixture("model_version_1.safetensors")), ContainsSubstring("found a model"));
}

}  // namespace fitted_file_test
