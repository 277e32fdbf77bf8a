package ferrule;

/**
 * Names a buffer's element type at run time: {@link F32#TYPE} or {@link F64#TYPE}.
 *
 * @param <T> the element type, as in {@code Buffer<F32>}
 * @param <A> the array that holds such elements on the host
 */
public final class ElementType<T, A> {
  private final DataType dataType;
  private final Class<A> arrayClass;

  ElementType(DataType dataType, Class<A> arrayClass) {
    this.dataType = dataType;
    this.arrayClass = arrayClass;
  }

  /** The same type, as descriptors take it. */
  public DataType dataType() {
    return dataType;
  }

  A asArray(Object array) {
    return arrayClass.cast(array);
  }

  @Override
  public String toString() {
    return dataType.toString();
  }
}
