// VTK's STL reader, with the checks that it leaves out.

#include "inputs/files/stl_file.hpp"

#include <dlfcn.h>
#include <vtkFloatArray.h>
#include <vtkPolyData.h>
#include <vtkSTLReader.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "inputs/files/text_file.hpp"
#include "inputs/files/vtk_silence.hpp"
#include "kernels/error.hpp"

namespace septa::inputs {
namespace {

constexpr std::size_t stl_header_bytes = 84;
constexpr std::size_t stl_facet_bytes = 50;
/// Keeps the number of corners within an int.
constexpr std::size_t most_stl_bytes = std::size_t{16} << 30U;

/// The reader's module draws in much of VTK, which would slow the start of every run. So it is
/// loaded on first use, and all else about the reader is called through virtual functions.
vtkSmartPointer<vtkSTLReader> new_stl_reader() {
  void* library = dlopen(SEPTA_VTK_GEOMETRY_LIBRARY, RTLD_LAZY);
  void* create =
      library ? dlsym(library, "_ZN12vtkSTLReader3NewEv") : nullptr;  // vtkSTLReader::New
  if (!create) throw ResourceError(fmt::format("cannot load VTK's STL reader: {}.", dlerror()));
  return vtkSmartPointer<vtkSTLReader>::Take(reinterpret_cast<vtkSTLReader* (*)()>(create)());
}

/// VTK takes any byte beyond ASCII for a sign of a binary file.
ByteSource as_plain_ascii(const ByteSource& source) {
  std::string text = decode_text(source.open()->take());
  for (char* next = text.data(); *next != '\0'; ++next)
    if (static_cast<unsigned char>(*next) > '~') *next = '_';
  return unpacked_copy(bytes_in_memory(std::move(text), source.name, source.origin));
}

/// The header of a binary file may begin with "solid" too, so its length decides.
ByteSource checked_stl(const NamedFile& file) {
  ByteSource source = unpacked_bytes(file, most_stl_bytes);
  if (std::ifstream(file.name).get() == 0x1f) source = unpacked_copy(source);
  const std::size_t size = std::filesystem::file_size(source.path);
  const std::string start = source.open()->take(512);
  std::size_t facets = 0;
  for (std::size_t n = stl_header_bytes; n > 80 && size >= stl_header_bytes; --n)
    facets = 256 * facets + static_cast<unsigned char>(start[n - 1]);
  const std::size_t expected = stl_header_bytes + stl_facet_bytes * facets;
  if (size == stl_header_bytes && facets == 0)
    file.refuse("which holds no triangles. Export it again.");
  if (size >= expected && size < expected + stl_facet_bytes) return source;

  const std::string text = lower_case(decode_text(start));
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (text.find('\0') == std::string::npos || size < stl_header_bytes) {
    if (first != std::string::npos && text.substr(first).starts_with("solid"))
      return as_plain_ascii(source);
    file.refuse(
        "which is not an STL file: it is not binary STL, nor text that starts with 'solid'.");
  }
  // Programs that write as they go may leave the count at 0.
  if (facets == 0 && (size - stl_header_bytes) % stl_facet_bytes == 0) return source;
  file.refuse(
      "which is cut short, or is not an STL file: its header counts {} triangles, which take {} "
      "bytes, but it has {}. Export it again.",
      facets, expected, size);
}

}  // namespace

TriangleMesh read_stl(const NamedFile& file) {
  const ByteSource source = checked_stl(file);
  const VtkSilence silence;
  const auto reader = new_stl_reader();
  reader->SetFileName(source.path.c_str());
  reader->SetMerging(0);  // welding by hash is several times as fast
  reader->Update();
  if (const auto& complaint = silence.complaint())
    file.refuse("which is damaged or cut short ({}). Export it again.", *complaint);

  vtkPoints* corners = reader->GetOutput()->GetPoints();
  vtkFloatArray* array = corners ? vtkFloatArray::SafeDownCast(corners->GetData()) : nullptr;
  if (!array || array->GetNumberOfValues() == 0 || array->GetNumberOfValues() % 9 != 0)
    file.refuse("which holds no triangles. Export it again.");
  auto mesh = TriangleMesh::welded(
      {array->GetPointer(0), static_cast<std::size_t>(array->GetNumberOfValues())});
  if (!mesh) file.refuse("which has a coordinate that is not a finite number. Export it again.");
  return std::move(*mesh);
}

}  // namespace septa::inputs
