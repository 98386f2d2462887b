#pragma once

#include <span>

#include "solver/physics/model.hpp"
#include "solver/simulation/field_reader.hpp"

namespace septa {

/// Every named field of a simulation. Output, checkpoints and programs reach them through this.
template <class B>
class State {
 public:
  /// Keeps a reference to the mesh. `fields` may have more than `listed` names.
  State(const Mesh<B>& mesh, std::vector<FieldInfo> listed, std::vector<Field> fields);

  const std::vector<FieldInfo>& listed() const { return listed_; }
  /// The fields whose role is `solution`, in order.
  const std::vector<const Field*>& solution() const { return solution_; }
  /// Throws InputError for a name that is not listed.
  const Field& operator[](const std::string& name) const;

  const Mesh<B>& mesh_of(const Field& field) const {
    return mesh_.with_conductors(field.conductors);
  }

  /// As in Simulation.
  HostField fetch(const std::string& name, const Box& box, bool hides = true);
  HostField fetch_faces(int axis);
  /// The same for other values on those faces, in device memory.
  HostField fetch_faces(int axis, AnyValues values);
  std::optional<HostField> fetch_openings(int axis);
  FieldStatistics statistics(const std::string& name);
  void store(const std::string& name, std::span<const double> values);
  void store_velocity(std::span<const double> values);

  /// The stored fields.
  void archive(const ArchiveGroup& state) const;

 private:
  const FieldInfo& info(const std::string& name) const;

  const Mesh<B>& mesh_;
  std::vector<FieldInfo> listed_;
  std::vector<Field> fields_;
  std::vector<const Field*> solution_;
  FieldReader<B> reader_;
};

}  // namespace septa
