#include "inputs/files/text_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "inputs/files/text_file.hpp"

namespace septa::inputs {

class TextBlock::Decoder {
 public:
  Decoder(const ByteSource& source, std::size_t block_bytes)
      : stream_(source.open()),
        name_(source.name),
        origin_(source.origin),
        block_bytes_(block_bytes),
        unconverted_(stream_->take(2)),
        utf16_(utf16_order(unconverted_)) {}

  bool has_ended() const { return has_ended_; }

  std::string next_block() {
    std::size_t length = 0;
    while (length == 0 && !has_ended_) {
      read_more();
      length = has_ended_ ? pending_.size() : block_length();
    }
    std::string block = std::exchange(pending_, pending_.substr(length));
    block.resize(length);
    if (block.find('\0') != std::string::npos)
      refuse(origin_, fmt::format("reads {}, which holds NUL bytes, so is damaged or not text. "
                                  "Save or copy it again.",
                                  name_));
    return plain_utf8(std::move(block), has_ended_);
  }

 private:
  void read_more() {
    // Doubling keeps the search for the end of a giant word linear.
    const std::size_t wanted = std::max(block_bytes_, pending_.size());
    const std::string more = stream_->take(wanted);
    has_ended_ = more.size() < wanted;
    unconverted_ += more;
    pending_ +=
        utf16_ ? take_utf16(unconverted_, *utf16_, has_ended_) : std::exchange(unconverted_, {});
  }

  /// 0 if the pending text has no place to cut it yet.
  std::size_t block_length() const {
    constexpr std::size_t longest_whole_line = 1U << 18U;
    std::string_view text = pending_;
    if (text.ends_with('\r')) text.remove_suffix(1);  // its \n may follow
    std::size_t last = text.find_last_of("\r\n");
    // A comma may be decimal, unless nothing else sets the numbers apart.
    for (const char* separators : {" \t", ";", ","})
      if (last == std::string_view::npos && text.size() > longest_whole_line)
        last = text.find_last_of(separators);
    return last == std::string_view::npos ? 0 : last + 1;
  }

  std::unique_ptr<ByteStream> stream_;
  std::string name_;
  Origin origin_;
  std::size_t block_bytes_;
  std::string unconverted_;
  std::optional<std::endian> utf16_;
  std::string pending_;
  bool has_ended_ = false;
};

TextBlock::TextBlock(std::unique_ptr<Decoder> decoder) : text_(decoder->next_block()) {
  if (!decoder->has_ended()) decoder_ = std::move(decoder);
}

/// In a loop, since a long chain of destructors would overflow the stack.
TextBlock::~TextBlock() {
  while (next_.use_count() == 1) next_ = std::shared_ptr(next_->next_);
}

std::shared_ptr<TextBlock> TextBlock::next() {
  if (decoder_) next_ = std::make_shared<TextBlock>(std::move(decoder_));
  return next_;
}

std::shared_ptr<TextBlock> TextSource::start() const {
  if (held_) return held_;
  return std::make_shared<TextBlock>(std::make_unique<TextBlock::Decoder>(bytes_, block_bytes_));
}

TextSource TextSource::held() const {
  TextSource result = *this;
  result.held_ = start();
  return result;
}

}  // namespace septa::inputs
