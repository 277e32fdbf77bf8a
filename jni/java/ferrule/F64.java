package ferrule;

/** The element type {@code double}: C++'s {@code Buffer<double>} is {@code Buffer<F64>}. */
public final class F64 {
  /** This type, for the calls that cannot tell it from an array. */
  public static final ElementType<F64, double[]> TYPE =
      new ElementType<>(DataType.F64, double[].class);

  private F64() {}
}
