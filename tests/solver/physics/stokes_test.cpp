#include "tests/support/backends.hpp"
