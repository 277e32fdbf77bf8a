package tests;

import ferrule.Backend;
import ferrule.Buffer;
import ferrule.Cublas;
import ferrule.F32;
import ferrule.FerruleException;
import ferrule.Scope;
import ferrule.TensorDescriptor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Scopes, the cleaner, and objects that threads share. */
final class LifetimeTest {
  public static void aScopeClosesWhatThisThreadMadeInIt(Backend backend) {
    var before = new Cublas(backend);
    var outer = Scope.open();
    var buffer = Buffer.zeros(backend, F32.TYPE, 1);
    var inner = Scope.open();
    var matrix = buffer.rowMajor(1, 1);
    var owner = buffer.backend();
    var elsewhere = CompletableFuture.supplyAsync(() -> new Cublas(backend)).join();
    new Cublas(backend).close();

    Expect.thrown(IllegalStateException.class, outer::close);
    inner.close();
    Expect.equal(List.of(false, true), List.of(matrix.isOpen(), buffer.isOpen()));
    outer.close();
    Expect.equal(false, buffer.isOpen());
    Expect.equal(List.of(true, true), List.of(before.isOpen(), elsewhere.isOpen()));
    Expect.equal(backend, owner);
    Expect.thrown(IllegalStateException.class, outer::close);
  }

  public static void aViewKeepsItsMemory(Backend backend) {
    var buffer = Buffer.copyOf(backend, new float[] {1, 2, 3});
    var view = buffer.subview(1, 2);
    buffer.close();
    Expect.equal(new float[] {2, 3}, view.toHost(F32.TYPE));
  }

  public static void theCleanerReleasesWhatWasForgotten() throws Exception {
    Method liveObjects = Class.forName("ferrule.Glue").getDeclaredMethod("liveObjects");
    liveObjects.setAccessible(true);
    var forgotten = new Object[1000];
    Arrays.setAll(forgotten, i -> Buffer.zeros(Backend.cpu(), F32.TYPE, 1));
    Expect.that((long) liveObjects.invoke(null) >= forgotten.length, "objects are not counted");
    Arrays.fill(forgotten, null);
    // Only the runner's back ends may stay. A cleaner that never runs times the test out.
    while ((long) liveObjects.invoke(null) > 3) {
      System.gc();
    }
  }

  public static void aCloseThatRacesACallIsAnExceptionAtWorst(Backend backend) {
    var ones = new float[1 << 16];
    Arrays.fill(ones, 1);
    for (int round = 0; round < 100; round++) {
      var blas = new Cublas(backend);
      var x = Buffer.copyOf(backend, ones);
      var y = Buffer.zeros(backend, F32.TYPE, ones.length);
      var victim = round % 2 == 0 ? x : blas;
      var closing = CompletableFuture.runAsync(victim::close);
      int calls = 0;
      try {
        for (; ; calls++) {
          blas.axpy(1, x, y);
        }
      } catch (FerruleException e) {
        Expect.equal((victim == x ? "x" : "this") + " has been closed", e.details().argument());
      }
      closing.join();
      var expected = new float[ones.length];
      Arrays.fill(expected, calls);
      Expect.that(Arrays.equals(expected, y.toHost(F32.TYPE)), "a call was cut short");
      y.close();
    }
  }

  public static void threadsMayShareABuilder() {
    var builder = TensorDescriptor.builder(Backend.cpu()).dims(2, 2, 2, 2);
    var building = new CompletableFuture<Void>();
    var changing =
        CompletableFuture.runAsync(
            () -> {
              while (!building.isDone()) {
                builder.dims(3, 3, 3, 3, 3).dims(2, 2, 2, 2);
              }
            });
    try {
      for (int i = 0; i < 20_000; i++) {
        try (var descriptor = builder.build()) {
          long count = descriptor.elementCount();
          Expect.that(count == 16 || count == 243, "torn dims: " + descriptor);
        }
      }
    } finally {
      building.complete(null);
    }
    changing.join();
  }
}
