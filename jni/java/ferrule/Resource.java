package ferrule;

import java.util.function.Supplier;

/**
 * Holds device memory or one of NVIDIA's handles. Close it, or make it in a {@link Scope}: the
 * garbage collector releases it too, but cannot tell when device memory is short.
 */
public abstract class Resource extends NativeObject implements AutoCloseable {
  private final Scope scope = Scope.innermost();

  Resource(long id) {
    super(id);
    if (scope != null) {
      scope.add(this);
    }
  }

  /** False once it has been closed. Calls then refuse the object. */
  public final boolean isOpen() {
    return Glue.isLive(id);
  }

  /**
   * Lets go, without waiting. Views, queued work and calls on other threads keep what they use.
   * Closing twice is harmless.
   */
  @Override
  public final void close() {
    // Another thread may be inside clean(), and the object must be closed on return.
    Glue.release(id);
    cleanable.clean();
    if (scope != null) {
      scope.remove(this);
    }
  }

  /** Debuggers and logs print closed objects too, so that must not throw. */
  final String describe(Supplier<String> whileOpen) {
    try {
      return whileOpen.get();
    } catch (FerruleException e) {
      if (isOpen()) {
        throw e;
      }
      return "closed " + getClass().getSimpleName();
    }
  }
}
