package tests;

import ferrule.Backend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** One test, since a process loads the library only once. */
final class LoadingTest {
  public static void everyFailureNamesItsCauseAndSuccessLeavesNoFile() throws IOException {
    Path folder = Path.of(System.getenv("TEST_TMPDIR"), "extracted");
    System.setProperty("java.io.tmpdir", folder.toString());

    String architecture = System.setProperty("os.arch", "vax");
    Expect.contains(failure(), "no native library for linux-vax");
    System.setProperty("os.arch", architecture);

    for (int attempt = 0; attempt < 2; attempt++) {
      Expect.contains(failure(), "NoSuchFileException: " + folder);
    }

    Files.createDirectory(folder);
    Expect.equal("cpu", Backend.cpu().name());
    Expect.equal(new String[0], folder.toFile().list());
  }

  private static String failure() {
    return Expect.thrown(UnsatisfiedLinkError.class, Backend::cpu).getMessage();
  }
}
