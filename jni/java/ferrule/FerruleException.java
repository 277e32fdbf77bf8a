package ferrule;

/** Every failure of Ferrule: C++'s {@code ferrule::Error}, located in the Java program. */
public final class FerruleException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final ErrorDetails details;

  private FerruleException(String message, ErrorDetails details) {
    super(message);
    this.details = details;
  }

  /** What went wrong, in terms that are the same for every library. */
  public ErrorKind kind() {
    return details.kind();
  }

  /** The library's status, or 0 where no C function is involved. */
  public int status() {
    return details.status();
  }

  /** The parts of the message. */
  public ErrorDetails details() {
    return details;
  }

  /** The glue calls this. Only a failure walks the stack, so calls pay nothing for a location. */
  static Throwable fromNative(byte[] message, Object[] fields) {
    ErrorDetails details = ErrorDetails.fromFields(fields);
    StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
        .walk(frames -> frames.filter(FerruleException::isUsers).findFirst())
        .ifPresent(frame -> details.file(fileOf(frame)).line(Math.max(frame.getLineNumber(), 0)));
    String location =
        details.file().isEmpty() ? "" : "\n  called at: " + details.file() + ":" + details.line();
    return new FerruleException(Glue.text(message) + location, details);
  }

  /** The JDK's frames do not count, as in {@code list.forEach(Resource::close)}. */
  private static boolean isUsers(StackWalker.StackFrame frame) {
    Class<?> type = frame.getDeclaringClass();
    return type.getClassLoader() != null
        && !type.getPackageName().equals(FerruleException.class.getPackageName());
  }

  private static String fileOf(StackWalker.StackFrame frame) {
    return frame.getFileName() == null ? frame.getClassName() : frame.getFileName();
  }
}
