#pragma once

#include <string>
#include <vector>

#include "samples/mnist/files/digit.h"
#include "samples/mnist/files/weights.h"

namespace mnist {

struct NamedDigit {
  std::string name;  // Such as "two.pgm".
  Digit digit;
};

// The files under weights/ and digits/, which are compiled into the program.
Weights bundled_weights();
std::vector<NamedDigit> bundled_digits();

}  // namespace mnist
