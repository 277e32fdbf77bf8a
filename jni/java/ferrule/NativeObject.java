package ferrule;

import java.lang.ref.Cleaner;

/** Stands for a C++ object, which is released at the latest when this one is collected. */
public abstract class NativeObject {
  private static final Cleaner CLEANER = Cleaner.create();

  /** Not an address: an id that has been released never names another object. */
  final long id;

  final Cleaner.Cleanable cleanable;

  NativeObject(long id) {
    this.id = id;
    cleanable = CLEANER.register(this, () -> Glue.release(id));
  }
}
