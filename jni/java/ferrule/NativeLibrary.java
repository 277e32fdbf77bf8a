package ferrule;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads the native library from the jar. */
final class NativeLibrary {
  private static final String FILE = System.mapLibraryName("ferrule_jni");

  private static volatile boolean loaded;

  private NativeLibrary() {}

  /** Not a static initialiser, whose failure would name its cause only the first time. */
  static void load() {
    if (!loaded) {
      loadOnce();
    }
  }

  private static synchronized void loadOnce() {
    if (loaded) {
      return;
    }
    String resource = "native/" + platform() + "/" + FILE;
    Path temporary = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath();
    try (InputStream library = NativeLibrary.class.getResourceAsStream(resource)) {
      if (library == null) {
        throw new UnsatisfiedLinkError(
            "Ferrule's jar has no native library for " + platform() + ": no ferrule/" + resource);
      }
      loadCopy(library, temporary);
    } catch (IOException e) {
      throw failure("copy its native library into", temporary, e);
    }
    loaded = true;
  }

  private static void loadCopy(InputStream library, Path temporary) throws IOException {
    // Only this user can enter the new folder, so nobody else can swap the file.
    Path folder = Files.createTempDirectory(temporary, "ferrule");
    Path copy = folder.resolve(FILE);
    try {
      Files.copy(library, copy);
      System.load(copy.toString());
    } catch (UnsatisfiedLinkError e) {
      throw failure("load its native library from", temporary, e);
    } finally {
      // A loaded library stays mapped. A failure to tidy up must not hide the outcome.
      copy.toFile().delete();
      folder.toFile().delete();
    }
  }

  private static UnsatisfiedLinkError failure(String action, Path folder, Throwable cause) {
    String advice = "-Djava.io.tmpdir must name a folder that is writable and not mounted noexec.";
    var error =
        new UnsatisfiedLinkError(
            "Ferrule could not " + action + " " + folder + ": " + cause + "\n" + advice);
    error.initCause(cause);
    return error;
  }

  private static String platform() {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    String architecture = System.getProperty("os.arch");
    return system + "-" + (architecture.equals("amd64") ? "x86_64" : architecture);
  }
}
