package ferrule;

import ferrule.calls.Pointer;
import java.util.function.Consumer;

/**
 * The owner of memory. It serves wherever a view does.
 *
 * @param <T> the element type, such as {@link F32}
 */
public final class Buffer<T> extends View<T> {
  private Buffer(long id, ElementType<T, ?> elementType) {
    super(id, elementType);
  }

  /**
   * Device memory from the back end's allocator, for any stream. It is not initialised. The default
   * allocator calls {@code cudaMallocAsync}.
   */
  public static <T> Buffer<T> allocate(Backend backend, ElementType<T, ?> type, long size) {
    return new Buffer<>(ViewNatives.allocate(backend, type, size, ViewNatives.DEVICE), type);
  }

  /**
   * The same without waiting, for work that comes later in the stream's order, as {@code
   * cudaMallocAsync} has it.
   */
  public static <T> Buffer<T> allocate(Stream stream, ElementType<T, ?> type, long size) {
    return new Buffer<>(ViewNatives.allocate(stream, type, size), type);
  }

  /** Device memory whose every bit is 0, by {@code cudaMemset}. */
  public static <T> Buffer<T> zeros(Backend backend, ElementType<T, ?> type, long size) {
    return allocate(backend, type, size).filledBy(Buffer::zero);
  }

  /** A new buffer with these elements, by {@code cudaMemcpy}. */
  public static Buffer<F32> copyOf(Backend backend, float[] host) {
    return copyOf(backend, F32.TYPE, host);
  }

  /** A new buffer with these elements, by {@code cudaMemcpy}. */
  public static Buffer<F64> copyOf(Backend backend, double[] host) {
    return copyOf(backend, F64.TYPE, host);
  }

  /** A new buffer with these elements, by {@code cudaMemcpy}. */
  public static Buffer<I32> copyOf(Backend backend, int[] host) {
    return copyOf(backend, I32.TYPE, host);
  }

  /** A new buffer with these elements, by {@code cudaMemcpy}. */
  public static Buffer<I64> copyOf(Backend backend, long[] host) {
    return copyOf(backend, I64.TYPE, host);
  }

  /** The same for any element type, from its array. */
  public static <T, A> Buffer<T> copyOf(Backend backend, ElementType<T, A> type, A host) {
    return uploaded(backend, type, host);
  }

  /** The same, from what lies between the buffer's position and its limit. */
  public static <T> Buffer<T> copyOf(
      Backend backend, ElementType<T, ?> type, java.nio.Buffer host) {
    return uploaded(backend, type, host);
  }

  /** The source may be on another device or another back end. */
  public static <T> Buffer<T> copyOf(Backend backend, View<T> source) {
    Glue.requireNonNull("Buffer.copyOf", "source", source);
    return allocate(backend, source.elementType, source.size()).filledBy(to -> to.copyFrom(source));
  }

  /**
   * Page-locked host memory from {@code cudaMallocHost}, for copies that overlap other work. This
   * and the kinds below wait for their work when they are freed.
   */
  public static <T> Buffer<T> allocatePinned(Backend backend, ElementType<T, ?> type, long size) {
    return new Buffer<>(ViewNatives.allocate(backend, type, size, ViewNatives.PINNED), type);
  }

  /**
   * Memory from {@code cudaMallocManaged}, which moves between the host and the devices as they use
   * it.
   */
  public static <T> Buffer<T> allocateManaged(Backend backend, ElementType<T, ?> type, long size) {
    return new Buffer<>(ViewNatives.allocate(backend, type, size, ViewNatives.MANAGED), type);
  }

  /**
   * Page-locks a direct buffer from its position to its limit with {@code cudaHostRegister}, and
   * keeps it alive.
   */
  public static <T> Buffer<T> pin(Backend backend, ElementType<T, ?> type, java.nio.Buffer host) {
    return new Buffer<>(ViewNatives.pin(backend, type, host), type);
  }

  /**
   * Takes over memory that a checked call of either layer has allocated, or device memory at an
   * address, which will be freed with {@code cudaFree}.
   */
  public static <T> Buffer<T> adopt(
      Backend backend, ElementType<T, ?> type, Pointer data, long size) {
    return new Buffer<>(ViewNatives.viewAt(backend, type, data, size, null), type);
  }

  private static <T> Buffer<T> uploaded(Backend backend, ElementType<T, ?> type, Object host) {
    Glue.requireNonNull("Buffer.copyOf", "type", type);
    Glue.requireNonNull("Buffer.copyOf", "host", host);
    long size = ViewNatives.bytesOf(host) / Ferrule.sizeOf(type.dataType());
    return allocate(backend, type, size)
        .filledBy(to -> ViewNatives.transfer(to, false, host, null));
  }

  /** Nobody else could close it if that fails. */
  private Buffer<T> filledBy(Consumer<Buffer<T>> fill) {
    try {
      fill.accept(this);
      return this;
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }
}
