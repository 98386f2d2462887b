#pragma once
// A text of any length, decoded a block at a time.

#include <memory>
#include <string>
#include <string_view>

#include "inputs/files/byte_source.hpp"

namespace septa::inputs {

/// A block of a text as decode_text() gives it. It ends with a line or, within a very long line,
/// with a word. Only the blocks from the earliest one in use onward are in memory.
class TextBlock {
 public:
  class Decoder;

  explicit TextBlock(std::unique_ptr<Decoder> decoder);
  TextBlock(const TextBlock&) = delete;
  TextBlock& operator=(const TextBlock&) = delete;
  ~TextBlock();

  std::string_view text() const { return text_; }
  /// Null after the last block.
  std::shared_ptr<TextBlock> next();

 private:
  std::string text_;
  std::unique_ptr<Decoder> decoder_;  ///< of the rest, until that is asked for
  std::shared_ptr<TextBlock> next_;
};

class TextSource {
 public:
  explicit TextSource(ByteSource bytes, std::size_t block_bytes = 1U << 16U)
      : bytes_(std::move(bytes)), block_bytes_(block_bytes) {}

  const std::string& name() const { return bytes_.name; }
  const Origin& origin() const { return bytes_.origin; }

  /// The first block of a new pass.
  std::shared_ptr<TextBlock> start() const;
  /// The same text, whose passes share their blocks: it is decoded once, and stays in memory.
  TextSource held() const;

 private:
  ByteSource bytes_;
  std::size_t block_bytes_;
  std::shared_ptr<TextBlock> held_;
};

}  // namespace septa::inputs
