#include "outputs/frame_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace septa {
namespace {

namespace fs = std::filesystem;

/// As the file beside a folder names one within it.
std::string from_beside(const fs::path& file) {
  return file.parent_path().filename() / file.filename();
}

}  // namespace

std::string FrameSeries::frame_file(Index frame, bool in_pieces) const {
  return fmt::format("{}/{:06}.{}vt{}", name, frame, in_pieces ? "p" : "", is_layered ? 's' : 'r');
}

std::string FrameSeries::piece_file(Index frame, int rank) const {
  return fmt::format("{}/{:06}/{}.vt{}", name, frame, rank, is_layered ? 's' : 'r');
}

Index FrameSeries::frame_of(const std::string& file) const {
  Index frame = -1;
  if (file.starts_with(name + '/'))
    std::from_chars(file.data() + name.size() + 1, file.data() + file.size(), frame);
  return frame;
}

std::vector<std::string> default_frame_fields(const std::vector<FieldInfo>& fields) {
  using Role = FieldInfo::Role;
  const bool has_flow = std::ranges::count(fields, Role::velocity, &FieldInfo::role) > 0;
  std::vector<std::string> names;
  for (const FieldInfo& field : fields) {
    const bool is_component = has_flow && std::ranges::count(velocity_names, field.name) > 0;
    if (field.role != Role::derived && !is_component) names.push_back(field.name);
  }
  return names;
}

FrameWriter::FrameWriter(SharedFolder& folder, Grid grid, std::vector<FrameSeries> series,
                         std::vector<double> earlier)
    : folder_(folder),
      grid_(std::move(grid)),
      series_(std::move(series)),
      times_(std::move(earlier)),
      written_(std::ssize(times_)),
      listed_(std::ssize(times_)) {
  folder_.on_first([&](ResultFolder& held) {
    for (const FrameSeries& each : series_) open_collection(held, each);
  });
}

void FrameWriter::open_collection(ResultFolder& folder, const FrameSeries& series) {
  folder.publish(series.collection_file(), [&](const fs::path& file) {
    Collection collection(file);
    for (Index frame = 0; frame < listed_; ++frame)
      for (const bool pieces : {false, true})
        if (const std::string name = series.frame_file(frame, pieces);
            is_there(folder.path() / name))
          collection.add(times_[frame], from_beside(name));
    collection.close();
  });
  collections_.emplace_back(folder.path() / series.collection_file());
  folder.remove_if([&](const std::string& file) { return series.frame_of(file) >= listed_; });
}

void FrameWriter::learn_layout(const std::vector<HostField>& fields) {
  Layout& layout = layouts_.emplace_back();
  for (const HostField& field : fields)
    layout.fields.push_back({.name = field.name, .components = field.components});
  if (!in_pieces()) return;
  const Communicator& ranks = folder_.ranks();
  layout.pieces = ranks.gather(std::vector<FramePiece>{{ranks.rank(), fields.front().box}});
  std::erase_if(layout.pieces, [](const FramePiece& piece) { return piece.box.empty(); });
}

void FrameWriter::add(Simulation& simulation) {
  on_each(folder_.ranks(), [&] { queue_.wait_for_room(); });
  const Index frame = std::ssize(times_);
  const double time = simulation.time();
  times_.push_back(time);
  for (std::size_t series = 0; series < series_.size(); ++series) {
    const FrameSeries& names = series_[series];
    std::vector<HostField> fields;
    Index bytes = 0;
    for (const std::string& name : names.fields) {
      fields.push_back(simulation.fetch(name, names.region.box));
      bytes += fields.back().size() * Index{sizeof(double)};
    }
    if (layouts_.size() == series) learn_layout(fields);
    folder_.on_first([&](ResultFolder& held) {
      for (const FramePiece& piece : layouts_[series].pieces)
        held.claim(names.piece_file(frame, piece.rank));
    });
    on_each(folder_.ranks(), [&] {
      queue_.push([=, this, fields = std::move(fields)] { write(series, frame, time, fields); },
                  bytes);
    });
  }
}

void FrameWriter::write(std::size_t series, Index frame, double time,
                        const std::vector<HostField>& fields) {
  const FrameSeries& names = series_[series];
  const auto write_own = [&](const fs::path& file) {
    write_vtk_frame(file, grid_, names.region, time, fields);
  };
  if (!in_pieces()) {
    folder_.held()->publish(names.frame_file(frame), write_own);
    list(series, frame, time);
  } else if (!fields.front().box.empty()) {
    const fs::path piece = folder_.path() / names.piece_file(frame, folder_.ranks().rank());
    write_unfinished(piece, write_own);
    rename_finished(piece);
  }
  if (series + 1 == series_.size()) written_ = frame + 1;
}

void FrameWriter::list(std::size_t series, Index frame, double time) {
  collections_[series].add(time, from_beside(series_[series].frame_file(frame, in_pieces())));
}

void FrameWriter::list_pieces_before(Index end) {
  for (; listed_ < end; ++listed_)
    for (std::size_t series = 0; series < layouts_.size(); ++series) {
      const FrameSeries& names = series_[series];
      const Layout& layout = layouts_[series];
      const auto file_of = [&](int rank) { return from_beside(names.piece_file(listed_, rank)); };
      folder_.held()->publish_text(names.frame_file(listed_, true),
                                   index_of_pieces(grid_, names.region, times_[listed_],
                                                   layout.fields, layout.pieces, file_of));
      list(series, listed_, times_[listed_]);
    }
}

void FrameWriter::check() {
  on_each(folder_.ranks(), [&] { queue_.check(); });
  if (!in_pieces()) return;
  const auto by_all = static_cast<Index>(-folder_.ranks().largest(-static_cast<double>(written_)));
  folder_.on_first([&](ResultFolder& /*held*/) { list_pieces_before(by_all); });
}

void FrameWriter::wait() {
  on_each(folder_.ranks(), [&] { queue_.wait_until_empty(); });
  check();
}

void FrameWriter::close() {
  wait();
  folder_.on_first([&](ResultFolder& /*held*/) {
    for (Collection& collection : collections_) collection.close();
  });
}

void FrameWriter::salvage() {
  queue_.wait_until_empty();
  if (!in_pieces() || folder_.held() == nullptr) return;
  for (Index frame = listed_; frame < written_; ++frame) {
    for (std::size_t series = 0; series < layouts_.size(); ++series)
      for (const FramePiece& piece : layouts_[series].pieces)
        if (!is_there(folder_.path() / series_[series].piece_file(frame, piece.rank))) return;
    list_pieces_before(frame + 1);
  }
}

}  // namespace septa
