// read-box CASE RANKS I J K I_END J_END K_END reads a box of the first scalar's initial file, as
// one of RANKS would. It prints the values as raw doubles, then the peak memory to standard error.

#include <cstdio>
#include <fstream>
#include <iostream>
#include <string>

#include "inputs/case.hpp"

int main(int count, char** words) {
  if (count != 9) return 1;
  try {
    septa::Box box;
    for (int axis = 0; axis < 3; ++axis)
      box = box.with(axis, std::stoi(words[3 + axis]), std::stoi(words[6 + axis]));
    const septa::Case input = septa::read_case(words[1], {}, std::stoi(words[2]));
    const auto values = input.problem.scalars.at(0).equation.initial.data.at(0)->read(box);
    std::fwrite(values.data(), sizeof(double), values.size(), stdout);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
  // Unlike getrusage, this leaves out the process that started this one.
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with("VmHWM")) std::cerr << line << '\n';
}
