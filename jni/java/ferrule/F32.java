package ferrule;

/** The element type {@code float}: C++'s {@code Buffer<float>} is {@code Buffer<F32>}. */
public final class F32 {
  /** This type, for the calls that cannot tell it from an array. */
  public static final ElementType<F32, float[]> TYPE =
      new ElementType<>(DataType.F32, float[].class);

  private F32() {}
}
