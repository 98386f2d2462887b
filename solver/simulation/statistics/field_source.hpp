#pragma once

#include "solver/physics/model.hpp"
#include "solver/problem/field_list.hpp"
#include "solver/simulation/field_reader.hpp"

namespace septa {

/// The fields on the device, as results show them: doubles at the cell centres, with NaN in masked
/// cells. Means, spectra and integrals read through this, and know nothing of how a model stores
/// them.
template <class B>
class FieldSource {
 public:
  using Finder = std::function<const Field&(const std::string&)>;
  struct Options {
    bool hides = false;     ///< hidden cells are NaN too
    bool on_faces = false;  ///< a velocity is that of each cell's low face
  };

  /// `find` is not called before the first reading.
  FieldSource(const Mesh<B>& mesh, const Problem& problem, Finder find)
      : mesh_(mesh), listed_(list_fields(problem)), find_(std::move(find)), reader_(mesh) {}

  const Mesh<B>& mesh() const { return mesh_; }
  const Field& operator[](const std::string& name) const { return find_(name); }

  /// Calls take(sink) for each slab of this rank's cells.
  void read(const std::string& name, Options options, const typename FieldReader<B>::Writer& take);
  /// Into the interior of a field of the mesh. Of a vector it takes the length.
  void copy(const std::string& name, Options options, CellView<double> values);

 private:
  const Mesh<B>& mesh_;
  std::vector<FieldInfo> listed_;
  Finder find_;
  FieldReader<B> reader_;
};

}  // namespace septa
