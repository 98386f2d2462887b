// septa._core, which the package's Python wraps. _core.pyi describes it.

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "app/converge.hpp"
#include "app/run.hpp"
#include "app/session.hpp"
#include "kernels/interruption.hpp"
#include "outputs/final_state.hpp"
#include "python/core/dlpack.hpp"
#include "python/core/turn.hpp"

namespace septa::python {
namespace {

namespace py = pybind11;
using Array = py::array_t<double, py::array::c_style | py::array::forcecast>;

struct Retire {
  void operator()(Session* session) const { retire(std::shared_ptr<Session>(session)); }
};
using SessionPointer = std::unique_ptr<Session, Retire>;

/// A message may quote bytes of a file that are not UTF-8.
py::str lenient_text(const std::string& text) {
  return py::reinterpret_steal<py::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

void translate(std::exception_ptr raised) {
  try {
    std::rethrow_exception(std::move(raised));
  } catch (const py::error_already_set&) {
    throw;
  } catch (const py::builtin_exception&) {
    throw;
  } catch (const std::exception&) {
    const Failure failure = current_failure();
    const py::object type = py::module_::import("septa._errors").attr("Error");
    PyErr_SetObject(type.ptr(), type(lenient_text(failure.message), failure.status).ptr());
  }
}

/// It takes over the values.
Array array_of(std::vector<double> values) {
  auto owned = std::make_unique<std::vector<double>>(std::move(values));
  const py::capsule owner(owned.get(), [](void* held) {
    const std::unique_ptr<std::vector<double>> freed(static_cast<std::vector<double>*>(held));
  });
  const std::vector<double>& held = *owned.release();
  return Array(std::ssize(held), held.data(), owner);
}

py::dict dict_of(const Table& table) {
  py::dict columns;
  for (const auto& [name, values] : table) columns[lenient_text(name)] = array_of(values);
  return columns;
}

/// A field at the centres or, for an axis from 0 on, the velocity on those faces.
Array fetch(Session& session, const std::string& name, int face_axis) {
  std::vector<Index> shape;
  Array flat = array_of(in_turn([&] {
    Simulation& simulation = *session.simulation();
    const Grid& grid = simulation.problem().grid;
    const HostField field =
        face_axis < 0 ? simulation.fetch(name, grid.box()) : simulation.fetch_faces(face_axis);
    for (int axis = grid.dimensions - 1; axis >= 0; --axis) shape.push_back(field.box.extent(axis));
    if (field.components > 1) shape.push_back(field.components);
    return std::vector(field.values.get(), field.values.get() + field.size());
  }));
  return flat.reshape(shape);
}

struct Outline {
  std::string name;
  std::string device;
  std::vector<std::vector<double>> faces;
  std::vector<std::string> fields;
  std::vector<std::string> final_fields;
  std::vector<std::string> named_fields;
  std::optional<double> end;
  double time = 0;
  Index steps = 0;
};

Outline outline(Session& session) {
  const Turn turn;
  const Simulation& simulation = *session.simulation();
  const Case& input = session.input();
  Outline found;
  found.name = input.name;
  found.device = simulation.device();
  for (int axis = 0; axis < input.problem.grid.dimensions; ++axis)
    found.faces.push_back(input.problem.grid.axes[axis].faces);
  for (const FieldInfo& field : simulation.fields()) {
    found.fields.push_back(field.name);
    if (is_in_final_state(field, input.problem.grid,
                          input.output.fields.value_or(std::vector<std::string>{})))
      found.final_fields.push_back(field.name);
  }
  for (const auto& field : input.fields) found.named_fields.push_back(field.first);
  if (input.problem.time) found.end = input.problem.time->end;
  found.time = simulation.time();
  found.steps = simulation.steps();
  return found;
}

py::list history(Session& session) {
  py::list parts;
  for (auto& [columns, values] : in_turn([&] { return session.history(); }))
    parts.append(py::make_tuple(columns, array_of(std::move(values))));
  return parts;
}

py::dict tables(Session& session, const std::string& kind) {
  py::dict found;
  for (auto& [name, table] : in_turn([&] {
         if (kind == "profiles") return session.simulation()->profiles();
         if (kind == "spectra") return session.simulation()->spectra();
         if (kind == "particles") return session.simulation()->paths();
         Named<Table> lines;
         for (const Line& line : session.input().output.lines)
           lines.emplace_back(line.name, sample_line(*session.simulation(), line));
         return lines;
       }))
    found[lenient_text(name)] = dict_of(table);
  return found;
}

void run(const CaseDraft& draft, RunOptions options, py::object report) {
  Attendant(std::move(report)).attend([&](const Watch& watch) {
    const Timer clock;
    const Case input = draft.resolve();
    options.watch = watch;
    // A run in time stops between steps, so that it can leave a checkpoint.
    const InterruptionScope scope([&] { return !input.problem.time && !watch({}); });
    run_case(input, options, Launch(Launch::Embedded{}), clock);
  });
}

void define_draft(py::module_& module) {
  py::class_<CaseDraft>(module, "Draft")
      .def(py::init([](const std::string& file) { return CaseDraft{std::filesystem::path(file)}; }))
      .def(py::init([](const std::string& text, const std::string& name) {
        return CaseDraft(text, name, /*is_generated=*/true);
      }))
      .def("copy", [](const CaseDraft& draft) { return draft; })
      .def("set", &CaseDraft::set)
      .def("hold_array", &CaseDraft::hold_array)
      .def("check", [](const CaseDraft& draft) { in_turn([&] { draft.read(); }); });
}

void define_session(py::module_& module) {
  py::class_<Outline>(module, "Outline")
      .def_readonly("name", &Outline::name)
      .def_readonly("device", &Outline::device)
      .def_readonly("faces", &Outline::faces)
      .def_readonly("fields", &Outline::fields)
      .def_readonly("final_fields", &Outline::final_fields)
      .def_readonly("named_fields", &Outline::named_fields)
      .def_readonly("end", &Outline::end)
      .def_readonly("time", &Outline::time)
      .def_readonly("steps", &Outline::steps);
  py::class_<Session, SessionPointer>(module, "Session")
      .def(py::init([](const CaseDraft& draft, Device device) {
        return in_turn([&] { return SessionPointer(new Session(draft, device)); });
      }))
      .def("outline", outline)
      .def("draft", [](Session& session) { return in_turn([&] { return session.draft(); }); })
      .def("change", [](Session& session, const CaseDraft& draft,
                        bool is_a_jump) { in_turn([&] { session.change(draft, is_a_jump); }); })
      .def("advance",
           [](Session& session, std::optional<double> target, py::object report) {
             Attendant(std::move(report)).attend([&](const Watch& watch) {
               target ? session.advance(*target, watch) : session.finish(watch);
             });
           })
      .def("gradient",
           [](Session& session, const std::map<std::string, double>& weights,
              const std::string& name) {
             std::vector<double> found;
             Attendant(py::none()).attend([&](const Watch& watch) {
               found = session.gradient(weights, name, watch);
             });
             return array_of(std::move(found));
           })
      .def("fetch", fetch)
      .def("store",
           [](Session& session, const std::string& name, const Array& values) {
             const std::span all(values.data(), values.size());
             in_turn([&] { session.store(name, all); });
           })
      .def("dlpack",
           [](Session& session, const std::string& name) {
             const auto [simulation, field] = in_turn([&] {
               return std::pair(session.simulation(), session.simulation()->locate(name));
             });
             return share(simulation, field);
           })
      .def("dlpack_device",
           [](Session& session) {
             return in_turn([&] { return dlpack_device(*session.simulation()); });
           })
      .def("summary",
           [](Session& session) { return in_turn([&] { return to_json(session.summary()); }); })
      .def("history", history)
      .def("tables", tables);
}

void define_commands(py::module_& module) {
  module.def("run", [](const CaseDraft& draft, const std::string& folder, Device device,
                       bool overwrite, bool resume, py::object report) {
    RunOptions options;
    options.folder = folder;
    options.device = device;
    options.overwrite = overwrite;
    options.resume = resume;
    options.quiet = true;
    run(draft, options, std::move(report));
  });
  module.def("converge", [](const CaseDraft& draft, const std::optional<std::string>& folder,
                            Device device, py::object report) {
    Named<Estimate> estimates;
    Attendant(std::move(report)).attend([&](const Watch& watch) {
      estimates = study_convergence(draft, device, watch);
      if (folder) write_convergence(*folder, estimates);
    });
    return std::pair(to_json(estimates), convergence_table(estimates));
  });
  module.def("held_bytes", [] { return in_turn(held_device_bytes); });
}

}  // namespace
}  // namespace septa::python

PYBIND11_MODULE(_core, module) {
  using namespace septa;
  pybind11::register_local_exception_translator(python::translate);
  module.attr("version") = SEPTA_VERSION;
  pybind11::enum_<Device>(module, "Device")
      .value("auto", Device::automatic)
      .value("cpu", Device::cpu)
      .value("gpu", Device::gpu);
  python::define_draft(module);
  python::define_session(module);
  python::define_commands(module);
}
