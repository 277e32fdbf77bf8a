#pragma once

namespace ferrule {

/// output = alpha * result + beta * output. With beta 0 the output is not read.
struct Scaling {
  double alpha = 1;
  double beta = 0;
};

}  // namespace ferrule
