package ferrule;

import ferrule.calls.Pointer;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;

/**
 * Elements in memory that a device can reach. A view keeps its memory alive.
 *
 * <p>On the host they are in the element type's own array, or in any type's {@code byte[]}. An NIO
 * buffer gives what lies between its position and its limit, and neither of those moves.
 *
 * @param <T> the element type, such as {@link F32}
 */
public sealed class View<T> extends AnyView permits Buffer {
  final ElementType<T, ?> elementType;

  View(long id, ElementType<T, ?> elementType) {
    super(id);
    this.elementType = elementType;
  }

  /** The same, for device memory. */
  public static <T> View<T> borrow(
      Backend backend, ElementType<T, ?> type, Pointer data, long size) {
    return borrow(backend, type, data, size, MemoryKind.DEVICE);
  }

  /**
   * Memory that something else owns. For an address, the caller vouches for its size, kind and
   * lifetime. Memory that Ferrule knows is checked, and kept alive.
   */
  public static <T> View<T> borrow(
      Backend backend, ElementType<T, ?> type, Pointer data, long size, MemoryKind kind) {
    Glue.requireNonNull("View.borrow", "kind", kind);
    return new View<>(ViewNatives.viewAt(backend, type, data, size, kind), type);
  }

  /** The device address, for other bindings. It is good while the memory is. */
  public final long data() {
    try {
      return Glue.addressOf(id);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * The bytes of pinned or managed memory, once Ferrule's work on them is done. The buffer keeps
   * the memory alive until it is collected. Of 2 GiB or more, take a subview.
   */
  public final ByteBuffer hostSpan() {
    try {
      return ViewNatives.byteBuffer(id, true, 0, -1);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** {@code count} elements from {@code offset} on. */
  @Override
  public final View<T> subview(long offset, long count) {
    try {
      return new View<>(ViewNatives.subview(id, offset, count), elementType);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(byte[] host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /** The same, queued on the stream with {@code cudaMemcpyAsync}. */
  public final void copyFromHost(byte[] host, Stream stream) {
    upload(host, stream);
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(short[] host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /** The same, queued on the stream with {@code cudaMemcpyAsync}. */
  public final void copyFromHost(short[] host, Stream stream) {
    upload(host, stream);
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(int[] host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /** The same, queued on the stream with {@code cudaMemcpyAsync}. */
  public final void copyFromHost(int[] host, Stream stream) {
    upload(host, stream);
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(long[] host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /** The same, queued on the stream with {@code cudaMemcpyAsync}. */
  public final void copyFromHost(long[] host, Stream stream) {
    upload(host, stream);
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(float[] host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /** The same, queued on the stream with {@code cudaMemcpyAsync}. */
  public final void copyFromHost(float[] host, Stream stream) {
    upload(host, stream);
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(double[] host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /** The same, queued on the stream with {@code cudaMemcpyAsync}. */
  public final void copyFromHost(double[] host, Stream stream) {
    upload(host, stream);
  }

  /**
   * The host must hold exactly the view's elements. {@code cudaMemcpy} reads them before it
   * returns.
   */
  public final void copyFromHost(java.nio.Buffer host) {
    ViewNatives.transfer(this, false, host, null);
  }

  /**
   * The same, queued on the stream with {@code cudaMemcpyAsync}. A buffer over pinned memory is
   * read when its turn comes.
   */
  public final void copyFromHost(java.nio.Buffer host, Stream stream) {
    upload(host, stream);
  }

  private void upload(Object host, Stream stream) {
    Glue.requireNonNull("View.copyFromHost", "stream", stream);
    ViewNatives.transfer(this, false, host, stream);
  }

  /**
   * Waits for all the work that Ferrule has queued on the memory, and copies it to a new array with
   * {@code cudaMemcpy}.
   */
  public final <A> A toHost(ElementType<T, A> type) {
    Glue.requireNonNull("View.toHost", "type", type);
    if (type != elementType) {
      Glue.refuse("View.toHost", "type", "has type " + type, elementType + ", like the view");
    }
    A host = type.newArray("View.toHost", sizeInBytes());
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final byte[] toHost(byte[] host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final short[] toHost(short[] host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final int[] toHost(int[] host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final long[] toHost(long[] host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final float[] toHost(float[] host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final double[] toHost(double[] host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }

  /** The same, into {@code host}, which must hold exactly as many elements, and is returned. */
  public final <B extends java.nio.Buffer> B toHost(B host) {
    ViewNatives.transfer(this, true, host, null);
    return host;
  }
}
