// The frames of a recording, one at a time and in constant memory: from a folder, a list of images or a video file.
//
//     Frames frames("walk.avi");
//     while (const auto frame = frames.next()) use(*frame, frames.rate());
#pragma once

#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "common/process.hpp"
#include "lamina/core/finite.hpp"
#include "lamina/io/folders.hpp"
#include "lamina/io/image.hpp"

namespace examples {

struct FrameOptions {
  int channels = 1;                     ///< 1 for grey, 3 for RGB, or 0 for what each image has, and grey from a video
  double rate = 0;                      ///< frames per second; 0 is a video's own rate, and 25 for images
  std::ostream* warnings = &std::cerr;  ///< hears of damage that a video could be read past; may be null
  std::string ffmpeg = "ffmpeg";
};

/// Whether Frames takes this path for a video: any file but a still image.
inline bool is_video(const std::filesystem::path& path) {
  std::error_code missing;
  return is_regular_file(path, missing) &&
         (!lamina::detail::has_image_extension(path) || lamina::detail::folded(path.extension()) == ".gif");
}

namespace video {

/// Reads ffmpeg's YUV4MPEG stream, which states the size and the rate, and spaces frames evenly in time. The stream is
/// always grey: for colour, the red, green and blue planes stand below each other.
class Decoder {
 public:
  Decoder(const std::filesystem::path& path, const FrameOptions& options)
      : channels_(options.channels == 3 ? 3 : 1),
        ffmpeg_(arguments(path, options),
                "it is needed to read videos. Install it (apt-get install ffmpeg), or give a folder of frames") {
    std::istringstream header(ffmpeg_.read_line());
    if (header.str().empty()) {
      finish();
      lamina::fail("the video has no frames");
    }
    for (char key = 0; header >> key; header.ignore(256, ' ')) {
      double frames = 0;
      double seconds = 0;
      if (key == 'W') header >> width_;
      if (key == 'H') header >> height_;
      if (key == 'F' && (header >> frames).ignore() >> seconds && seconds > 0) rate_ = frames / seconds;
    }
    lamina::require(width_ > 0 && height_ >= channels_ && rate_ > 0,
                    "expected a size and a frame rate from ffmpeg, found \"", header.str(), '"');
    bytes_.resize(lamina::detail::to_size(width_ * height_));
  }

  double rate() const { return rate_; }

  /// Nothing once the video has ended; finish() then tells how.
  std::optional<lamina::Tensor<float>> next() {
    if (ffmpeg_.read_line().empty() || !ffmpeg_.read(bytes_)) return std::nullopt;
    auto frame = lamina::Tensor<float>::uninitialized({height_ / channels_, width_, channels_});
    const lamina::Index size = frame.size();
    const unsigned char* byte = bytes_.data();
    for (lamina::Index channel = 0; channel < channels_; ++channel) {
      for (lamina::Index at = channel; at < size; at += channels_) frame[at] = static_cast<float>(*byte++) / 255;
    }
    return frame;
  }

  /// Throws if ffmpeg failed. Otherwise returns its first complaint, if it had any.
  std::string finish() {
    const auto [succeeded, messages] = ffmpeg_.finish();
    std::string complaint = messages.substr(0, messages.find_first_of("\r\n"));
    if (complaint.starts_with('[') || complaint.starts_with("file:")) {  // the decoder's address, or the path again
      const std::size_t end = complaint[0] == '[' ? complaint.find("] ") : complaint.rfind(": ");
      if (end != std::string::npos) complaint.erase(0, end + 2);
    }
    lamina::require(succeeded,
                    "ffmpeg cannot read it as a video: ", complaint.empty() ? "it gave no reason" : complaint);
    return complaint;
  }

 private:
  /// "file:" keeps a name with a dash or a colon from being taken for an option or a protocol, and the whitelist keeps
  /// a playlist from reaching the network.
  static std::vector<std::string> arguments(const std::filesystem::path& path, const FrameOptions& options) {
    lamina::require(lamina::detail::folded(path.extension()) != ".txt",  // which ffmpeg would film
                    "expected a video, found a text file");
    const char* filter = options.channels == 3 ? "format=gbrp,extractplanes=r+g+b,vstack=3" : "format=gray";
    // clang-format off
    return {options.ffmpeg, "-nostdin", "-loglevel", "error", "-protocol_whitelist", "file",
            "-i", "file:" + path.string(), "-map", "0:v:0", "-vf", filter, "-f", "yuv4mpegpipe", "pipe:1"};
    // clang-format on
  }

  lamina::Index channels_;
  Process ffmpeg_;
  lamina::Index width_ = 0;
  lamina::Index height_ = 0;
  double rate_ = 0;
  std::vector<unsigned char> bytes_;
};

}  // namespace video

/// Every error names the file.
class Frames {
 public:
  /// A folder of images in natural order, a video file or one image.
  explicit Frames(const std::filesystem::path& path, FrameOptions options = {})
      : Frames(std::vector{path.string()}, std::move(options)) {}

  /// As from a command line: one path as above, or several images in the order given.
  explicit Frames(const std::vector<std::string>& inputs, FrameOptions options = {})
      : options_(std::move(options)), images_(inputs.begin(), inputs.end()) {
    lamina::require(!inputs.empty(), "expected a video, a folder of frames or images, found nothing");
    lamina::require(options_.channels == 0 || options_.channels == 1 || options_.channels == 3,
                    "expected frames of 0, 1 or 3 channels, found ", options_.channels);
    lamina::require(lamina::is_finite(options_.rate) && options_.rate >= 0, "expected a frame rate above 0, found ",
                    options_.rate);
    name_ = inputs.front();
    std::error_code missing;
    lamina::require(std::filesystem::exists(name_, missing), name_, ": there is no such file or folder");
    if (inputs.size() > 1) {
      for (const auto& image : images_) {
        lamina::require(lamina::detail::has_image_extension(image) || !exists(image, missing), image.string(),
                        ": expected an image; give a video or a folder on its own");
      }
    } else if (std::filesystem::is_directory(name_, missing)) {
      images_ = lamina::list_images(name_);
      lamina::require(!images_.empty(), name_, ": expected a folder of frames, found no images in it");
    } else if (is_video(name_)) {
      images_.clear();
      video_ = lamina::detail::naming(name_, [&] { return std::make_unique<video::Decoder>(name_, options_); });
    }
    if (options_.rate == 0) options_.rate = video_ ? video_->rate() : 25;
  }

  /// Frames per second.
  double rate() const { return options_.rate; }
  /// How many frames next() has returned.
  lamina::Index count() const { return count_; }

  /// The next frame as height x width x channels from 0 to 1, or nothing at the end. All frames have one size.
  std::optional<lamina::Tensor<float>> next() {
    auto frame = video_ ? lamina::detail::naming(name_, [&] { return next_of_video(); }) : next_image();
    if (frame) ++count_;
    return frame;
  }

 private:
  std::optional<lamina::Tensor<float>> next_of_video() {
    if (auto frame = video_->next()) return frame;
    const std::string complaint = std::exchange(video_, nullptr)->finish();
    lamina::require(count_ > 0, "the video has no frames");
    if (!complaint.empty() && options_.warnings != nullptr) {
      *options_.warnings << name_ << ": warning: the video is damaged, and frames may be missing: " << complaint
                         << '\n';
    }
    return std::nullopt;
  }

  std::optional<lamina::Tensor<float>> next_image() {
    if (count_ >= std::ssize(images_)) return std::nullopt;
    const std::filesystem::path& path = images_[lamina::detail::to_size(count_)];
    lamina::Tensor<float> image = lamina::read_image(path, {.channels = options_.channels});
    const lamina::Shape size{image.shape()[0], image.shape()[1]};
    if (count_ == 0) size_ = size;
    lamina::require(size == size_, path.string(), ": expected a frame of the first one's height and width, ", size_,
                    ", found ", size);
    return image;
  }

  FrameOptions options_;
  std::string name_;
  std::vector<std::filesystem::path> images_;
  std::unique_ptr<video::Decoder> video_;
  lamina::Shape size_;
  lamina::Index count_ = 0;
};

}  // namespace examples
