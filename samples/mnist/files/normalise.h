#pragma once

#include "samples/io/picture.h"
#include "samples/mnist/files/digit.h"

namespace mnist {

// Leaves a 28x28 light-on-dark picture as it is. In any other it finds the digit and frames it as
// MNIST's are: fitted to 20x20, at full contrast, and centred by mass. Throws ImageError if blank.
Digit normalise(const io::Picture& picture);

}  // namespace mnist
