#include "app/failure.hpp"

#include <csignal>
#include <new>

#include "app/stop_signal.hpp"
#include "kernels/error.hpp"
#include "kernels/interruption.hpp"
#include "outputs/shared_folder.hpp"

namespace septa {
namespace {

// `verify` gives 1, and signals 128 and above.
constexpr int bad_input = 2;
constexpr int not_converged = 3;
constexpr int out_of_resources = 4;
constexpr int internal_error = 70;  // EX_SOFTWARE of sysexits.h

}  // namespace

Failure current_failure() {
  try {
    throw;
  } catch (const FailedElsewhere& error) {
    return {0, error.what()};
  } catch (const InputError& error) {
    return {bad_input, error.what()};
  } catch (const NumericalError& error) {
    return {not_converged, error.what()};
  } catch (const ResourceError& error) {
    return {out_of_resources, error.what()};
  } catch (const Interrupted& error) {
    return {status_for_signal(SIGINT), error.what()};
  } catch (const std::bad_alloc&) {
    return {out_of_resources, "out of memory. Use fewer cells, or a larger machine."};
  } catch (const std::exception& error) {
    return {internal_error, std::string("a fault in Septa itself: ") + error.what()};
  }
}

}  // namespace septa
