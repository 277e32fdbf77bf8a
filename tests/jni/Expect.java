package tests;

import ferrule.ErrorKind;
import ferrule.FerruleException;
import java.util.Arrays;
import java.util.Objects;

/** Assertions. */
final class Expect {
  private Expect() {}

  static void that(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }

  static void equal(Object expected, Object actual) {
    that(
        Objects.deepEquals(expected, actual),
        "expected and actual differ: " + Arrays.deepToString(new Object[] {expected, actual}));
  }

  static void contains(String text, String part) {
    that(text.contains(part), "no \"" + part + "\" in: " + text);
  }

  static <T extends Throwable> T thrown(Class<T> type, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | LinkageError e) {
      if (type.isInstance(e)) {
        return type.cast(e);
      }
      throw e;
    }
    throw new AssertionError("no " + type.getSimpleName() + " was thrown");
  }

  static void refused(String argument, String fault, Runnable call) {
    var error = thrown(FerruleException.class, call);
    equal(ErrorKind.INVALID_ARGUMENT, error.kind());
    equal(argument, error.details().argumentName());
    contains(error.getMessage(), argument + " " + fault);
  }
}
