#include "inputs/files/eclipse/keywords.hpp"

#include <array>

namespace septa::inputs::eclipse {
namespace {

struct Group {
  Role role;
  std::string_view keywords;
};

constexpr std::string_view arrays_of_ones =
    "ACTNUM NTG MULTX MULTY MULTZ MULTX- MULTY- MULTZ- MULTPV SATNUM IMBNUM PVTNUM EQLNUM FIPNUM "
    "ROCKNUM MULTNUM";

constexpr auto groups = std::to_array<Group>(
    {{Role::array, arrays_of_ones},
     {Role::array,
      "PERMX PERMY PERMZ PERMXY PERMYZ PERMZX PORO DX DY DZ DZNET TOPS DEPTH PORV TRANX TRANY "
      "TRANZ FLUXNUM OPERNUM THCONR THCONSF THCROCK HEATCR PRESSURE SWAT SGAS SWATINIT TEMPI"},
     {Role::operation, "EQUALS COPY MULTIPLY ADD MINVALUE MAXVALUE"},
     {Role::unsupported_operation, "EQUALREG ADDREG MULTIREG COPYREG COPYBOX OPERATE OPERATER"},
     {Role::unsupported,
      "IMPORT PYINPUT CARFIN RADFIN RADFIN4 REFINE COARSEN DUALPORO DUALPERM DPGRID SKIP100 "
      "SKIP300"},
     {Role::dimensions, "DIMENS SPECGRID"},
     {Role::box, "BOX"},
     {Role::end_box, "ENDBOX"},
     {Role::include, "INCLUDE"},
     {Role::end_include, "ENDINC"},
     {Role::paths, "PATHS"},
     {Role::title, "TITLE"},
     {Role::skip, "SKIP"},
     {Role::grid_section, "GRID EDIT"},
     {Role::other_section, "RUNSPEC PROPS REGIONS SOLUTION"},
     {Role::end, "SUMMARY SCHEDULE END"},
     {Role::bare,
      "ECHO NOECHO INIT NEWTRAN OLDTRAN OLDTRANR NOGGF NONNC WARN NOWARN ENDSKIP METRIC FIELD LAB"},
     {Role::record,
      "COORD COORDSYS ZCORN DXV DYV DZV DEPTHZ MAPAXES MAPUNITS GRIDUNIT FILEUNIT GDORIENT "
      "GRIDFILE "
      "GDFILE MESSAGES JFUNC PINCH MINPV MINPORV MINPVV RPTGRID RPTGRIDL RPTINIT RPTPROPS RPTREGS "
      "RPTSOL RPTRST"},
     {Role::records,
      "FAULTS MULTFLT MULTREGT MULTREGP NNC EDITNNC THPRESFT AQUNUM AQUCON AQUANCON AQUCT"}});

/// `list` holds words with a blank between them.
bool is_among(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::size_t end = std::min(list.find(' '), list.size());
    if (list.substr(0, end) == word) return true;
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return false;
}

}  // namespace

Role role_of(std::string_view keyword) {
  for (const Group& group : groups)
    if (is_among(keyword, group.keywords)) return group.role;
  return Role::unknown;
}

Words side_effects_of(std::string_view keyword) {
  if (is_among(keyword, "GDFILE PINCH MINPV MINPORV MINPVV")) return {"ACTNUM"};
  if (keyword == "MULTREGP") return {"PORV"};
  if (keyword == "AQUNUM")
    return {"ACTNUM", "PORO", "PORV", "PERMX", "PERMY", "PERMZ", "DEPTH", "PVTNUM", "SATNUM"};
  return {};
}

std::optional<double> default_value_of(std::string_view array) {
  return is_among(array, arrays_of_ones) ? std::optional(1.0) : std::nullopt;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  for (char& c : result)
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
  return result;
}

}  // namespace septa::inputs::eclipse
