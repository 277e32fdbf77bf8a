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
   *
   * @throws FerruleException if it has been closed already
   */
  @Override
  public final void close() {
    if (!release()) {
      String function = getClass().getSimpleName() + ".close";
      Glue.refuse(function, "this", "has been closed", "an open object");
    }
  }

  /** False if it had been closed already. */
  final boolean release() {
    boolean wasOpen = Glue.release(id);
    cleanable.clean();
    if (scope != null) {
      scope.remove(this);
    }
    return wasOpen;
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
