#pragma once

#include <optional>

#include "samples/io/picture.h"
#include "samples/mnist/files/strokes.h"

namespace mnist {

// Of 255. Anything fainter is taken for the grain of the paper or of compression.
inline constexpr float kLeastContrast = 12;

// Tells ink from background, whatever their colours and the light. Nothing, if the image is blank.
std::optional<Strokes> find_ink(const io::Picture& picture);

}  // namespace mnist
