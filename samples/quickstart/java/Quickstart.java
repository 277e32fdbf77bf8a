package quickstart;

import ferrule.Backend;
import ferrule.Buffer;
import ferrule.ConvolutionDescriptor;
import ferrule.Cublas;
import ferrule.Cudnn;
import ferrule.DataType;
import ferrule.F32;
import ferrule.FilterDescriptor;
import ferrule.Scope;
import ferrule.TensorDescriptor;
import java.util.Arrays;
import java.util.Random;

/** A convolution, then a GEMM. */
public final class Quickstart {
  private Quickstart() {}

  // [start]
  public static void main(String[] args) {
    var backend = Backend.cpu(); // Or Backend.cuda(); nothing below changes.
    var scores = scores(backend, noise(8 * 3 * 32 * 32), noise(16 * 3 * 3 * 3), noise(16384 * 10));
    System.out.println(backend + ": " + Arrays.toString(Arrays.copyOf(scores, 10)));
  }

  @SuppressWarnings("try") // The scope is never named again, which -Xlint would point out.
  public static float[] scores(Backend backend, float[] images, float[] filters, float[] weights) {
    try (var scope = Scope.open()) {
      var dnn = new Cudnn(backend);
      var blas = new Cublas(backend);
      var xDesc = TensorDescriptor.builder(backend).type(DataType.F32).dims(8, 3, 32, 32).build();
      var wDesc = FilterDescriptor.builder(backend).type(DataType.F32).dims(16, 3, 3, 3).build();
      var conv = ConvolutionDescriptor.builder(backend).padding(1, 1).stride(1, 1).build();
      var yDesc = conv.outputDescriptor(xDesc, wDesc);
      var x = Buffer.copyOf(backend, images);
      var w = Buffer.copyOf(backend, filters);
      var y = Buffer.allocate(backend, F32.TYPE, yDesc.elementCount());
      var fc = Buffer.copyOf(backend, weights);
      var scores = Buffer.allocate(backend, F32.TYPE, 8 * 10);

      dnn.convolutionForward(conv, xDesc, x, wDesc, w, yDesc, y);
      blas.gemm(y.rowMajor(8, 16384), fc.rowMajor(16384, 10), scores.rowMajor(8, 10));
      float[] result = scores.toHost(new float[8 * 10]);
      return result;
    }
  }

  // [end]

  /** Repeatable numbers between -0.5 and 0.5. */
  public static float[] noise(int count) {
    var random = new Random(count);
    var values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = random.nextFloat() - 0.5f;
    }
    return values;
  }
}
