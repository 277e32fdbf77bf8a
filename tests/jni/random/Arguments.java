package tests.random;

import ferrule.Address;
import ferrule.AnyView;
import ferrule.Backend;
import ferrule.Buffer;
import ferrule.C64;
import ferrule.CompiledCode;
import ferrule.DataType;
import ferrule.ElementType;
import ferrule.F16;
import ferrule.F32;
import ferrule.F64;
import ferrule.FerruleException;
import ferrule.I32;
import ferrule.I8;
import ferrule.NativeObject;
import ferrule.Untyped;
import ferrule.View;
import ferrule.calls.CudartCalls;
import ferrule.calls.Handle;
import ferrule.calls.Pointer;
import ferrule.jcuda.NativePointerObject;
import ferrule.jcuda.driver.CUdeviceptr;
import ferrule.nvidia.cudaMemcpyKind;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import tests.arrival.Described.Parameter;
import tests.arrival.NvidiaType;
import tests.random.Operation.Slot;

/** Draws an argument that is likely to fit the fixtures, or one that is likely not to. */
final class Arguments {
  /** What a callback throws. */
  static final class Thrown extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private static final Pattern ZERO =
      Pattern.compile("(?i).*(flags|device|offset|pad|index|layer|ordinal|reserved).*|dev|num.*");
  private static final Pattern ONE =
      Pattern.compile("(?i)k[lu]|[uv]|.*(dilation|window|ElementCount|groupCount|[a-z]alStride).*");
  private static final long[] NEAR = {-2, -1, 0, 0, 1, 1, 3, 3, 4, 5, 7, 8, 9, 16, 17, 33, 64};
  private static final long[] HUGE = {
    Integer.MAX_VALUE,
    Integer.MIN_VALUE,
    1 << 30,
    65536,
    1L << 32,
    (1L << 32) + 2,
    1L << 61,
    (1L << 62) + 1,
    Long.MAX_VALUE,
    Long.MIN_VALUE,
    -65536
  };
  private static final long[] BEYOND_ANY_MACHINE = {1L << 61, Long.MAX_VALUE, Long.MIN_VALUE, -1};
  private static final double[] REALS = {0, -1, 0.5, 1e30, Double.NaN, Double.POSITIVE_INFINITY};
  private static final String[] TEXTS = {
    "",
    "x",
    "counter",
    Fixtures.KERNEL,
    Fixtures.SOURCE,
    "a\0b",
    "\ud800",
    "%s%n",
    "cpu",
    "CUDNN_BACKEND_TENSOR_DESCRIPTOR",
    "CUDNN_ATTR_TENSOR_DIMENSIONS",
    "CUDNN_ATTR_TENSOR_DATA_TYPE",
    "CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR",
    "CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS",
    "x".repeat(5000)
  };
  private static final int[] SHORT_BYTES = {0, 1, 4, 8, 12, 15, 16, 24, 31, 32, 60, 63, 64, 120};
  private static final ElementType<?, ?>[] ELEMENTS = {
    F32.TYPE, F64.TYPE, F16.TYPE, I8.TYPE, I32.TYPE, C64.TYPE, Address.TYPE, Untyped.TYPE
  };

  private final Random random;
  private final Backend backend;
  private final Backend other;
  private final DataType type;
  private final Pools fixtures;
  private final Pools pools;
  private final Guards guards;
  private final List<AnyView> shortViews = new ArrayList<>();
  private boolean isSpoiling;
  private long[] wrongNumbers;

  /** {@code pools} has the fixtures too, and objects that are closed or of another back end. */
  Arguments(
      Random random,
      Backend backend,
      Backend other,
      DataType type,
      Pools fixtures,
      Pools pools,
      Guards guards) {
    this.random = random;
    this.backend = backend;
    this.other = other;
    this.type = type;
    this.fixtures = fixtures;
    this.pools = pools;
    this.guards = guards;
    for (int bytes : SHORT_BYTES) {
      shortViews.add(guards.device(backend, bytes));
    }
  }

  Object fitting(Slot slot) throws ReflectiveOperationException {
    isSpoiling = false;
    return draw(slot.type(), slot.raw(), slot.parameter());
  }

  Object spoiled(Slot slot) throws ReflectiveOperationException {
    return spoiled(slot, NEAR);
  }

  /** An allocation gets no size that the machine might try to give. */
  Object huge(Slot slot, boolean allocates) throws ReflectiveOperationException {
    return spoiled(slot, allocates ? BEYOND_ANY_MACHINE : HUGE);
  }

  private Object spoiled(Slot slot, long[] numbers) throws ReflectiveOperationException {
    isSpoiling = true;
    wrongNumbers = numbers;
    return !slot.raw().isPrimitive() && oneIn(8)
        ? null
        : draw(slot.type(), slot.raw(), slot.parameter());
  }

  private Object draw(Type generic, Class<?> raw, Parameter parameter)
      throws ReflectiveOperationException {
    if (raw.isPrimitive()
        || raw == Integer.class
        || raw == Long.class
        || raw == Double.class
        || raw == Boolean.class) {
      return number(raw, parameter);
    } else if (raw.isArray()) {
      return array(generic, raw.getComponentType(), parameter);
    } else if (raw.isEnum()) {
      return constant(raw, parameter);
    } else if (raw == String.class) {
      return isSpoiling
          ? pick(TEXTS)
          : parameter.name().equals("src") ? Fixtures.SOURCE : Fixtures.KERNEL;
    } else if (raw == Backend.class) {
      return isSpoiling ? other : backend;
    } else if (raw == ElementType.class) {
      return isSpoiling ? pick(ELEMENTS) : F32.TYPE;
    } else if (raw == java.nio.Buffer.class) {
      return nioBuffer();
    } else if (raw == Object.class) {
      return !isSpoiling ? null : oneIn(2) ? new float[4] : pools.any(Object.class, random);
    } else if (NativePointerObject.class.isAssignableFrom(raw)
        && !parameter.isRead()
        && parameter.isReturned()) {
      return raw.getConstructor().newInstance();
    } else if (Pointer.class.isAssignableFrom(raw) && !AnyView.class.isAssignableFrom(raw)
        || raw == NativePointerObject.class) {
      return pointerAs(raw, pointer(parameter));
    } else if (raw == Handle.class || NativePointerObject.class.isAssignableFrom(raw)) {
      return handle(generic, raw, parameter);
    } else if (raw == AnyView.class) {
      return view();
    } else if (raw.isInterface()) {
      return callback(raw, isSpoiling);
    }
    return object(raw);
  }

  private Object number(Class<?> raw, Parameter parameter) {
    if (raw == boolean.class || raw == Boolean.class) {
      return isSpoiling;
    }
    double real = isSpoiling ? REALS[random.nextInt(REALS.length)] : 1;
    if (raw == float.class) {
      return (float) real;
    } else if (raw == double.class || raw == Double.class) {
      return real;
    }
    long whole = isSpoiling ? wrongNumbers[random.nextInt(wrongNumbers.length)] : usual(parameter);
    NvidiaType listed = NvidiaType.named(parameter.type());
    if (listed.kind().equals("enum") && !(isSpoiling && oneIn(3))) {
      whole =
          listed.values()[placeIn(listed.rows().stream().map(row -> row[0]).toList(), parameter)];
    }
    if (raw == long.class || raw == Long.class) {
      return whole;
    } else if (raw == byte.class) {
      return (byte) whole;
    } else if (raw == short.class) {
      return (short) whole;
    } else if (raw == char.class) {
      return (char) whole;
    }
    return (int) whole;
  }

  private long usual(Parameter parameter) {
    String name = parameter.name();
    if (name.isEmpty()) {
      return 1 + random.nextInt(2);
    } else if (name.startsWith("nbDims") || name.equals("elemSize")) {
      return 4;
    } else if (name.equals("sizeInBytes")) {
      return 4 << random.nextInt(2);
    } else if (name.endsWith("InBytes") || name.endsWith("SpaceSize")) {
      return Fixtures.BYTES;
    }
    return ZERO.matcher(name).matches() ? 0 : ONE.matcher(name).matches() ? 1 : 2;
  }

  private Object constant(Class<?> raw, Parameter parameter) {
    Object[] all = raw.getEnumConstants();
    if (raw == DataType.class && !isSpoiling) {
      return type;
    }
    return all[placeIn(Arrays.stream(all).map(Object::toString).toList(), parameter)];
  }

  private int placeIn(List<String> names, Parameter parameter) {
    if (isSpoiling || parameter.name().startsWith("attr")) {
      // A table of pointers in device memory is taken on trust.
      int place = random.nextInt(names.size());
      return names.get(place).endsWith("LAYOUT_BATCH_MODE") ? 0 : place;
    }
    for (String usual : List.of("CUDA_R_32F", "CUBLAS_COMPUTE_32F", "cudaMemcpyDefault")) {
      if (names.contains(usual)) {
        return names.indexOf(usual);
      }
    }
    return 0;
  }

  private Object array(Type generic, Class<?> element, Parameter parameter)
      throws ReflectiveOperationException {
    boolean spoils = isSpoiling;
    boolean isResized = spoils && oneIn(2);
    int length =
        isResized ? random.nextInt(10) : parameter.name().isEmpty() ? 2 << random.nextInt(2) : 8;
    Object array = Array.newInstance(element, length);
    int wrong = spoils && !isResized ? random.nextInt(length) : -1;
    Type inner = generic instanceof GenericArrayType of ? of.getGenericComponentType() : element;
    for (int i = 0; i < length && parameter.isRead(); i++) {
      isSpoiling = i == wrong;
      if (element.isPrimitive() || !isSpoiling || !oneIn(4)) {
        Array.set(array, i, draw(inner, element, parameter));
      }
    }
    isSpoiling = spoils;
    return array;
  }

  private java.nio.Buffer nioBuffer() {
    int bytes = isSpoiling ? SHORT_BYTES[random.nextInt(SHORT_BYTES.length)] : 64;
    ByteBuffer buffer = isSpoiling && oneIn(2) ? ByteBuffer.allocate(bytes) : guards.direct(bytes);
    return switch (isSpoiling ? random.nextInt(6) : 0) {
      case 1 -> buffer.asReadOnlyBuffer();
      case 2 -> buffer.position(random.nextInt(bytes + 1));
      case 3 -> buffer.asDoubleBuffer();
      case 4 -> FloatBuffer.allocate(bytes + 1).position(1).slice();
      default -> buffer;
    };
  }

  private AnyView view() {
    if (isSpoiling && oneIn(2)) {
      return (AnyView) pools.any(AnyView.class, random);
    }
    AnyView memory =
        isSpoiling
            ? shortViews.get(random.nextInt(shortViews.size()))
            : (AnyView) fixtures.any(View.class, random);
    try {
      DataType as = isSpoiling && oneIn(2) ? pick(DataType.values()) : type;
      AnyView typed = memory.reinterpreted(as);
      return isSpoiling ? typed : typed.subview(0, oneIn(3) ? 4 : 16);
    } catch (FerruleException e) {
      return memory;
    }
  }

  private Pointer pointer(Parameter parameter) throws ReflectiveOperationException {
    if (parameter.whyUnchecked().equals("pointer_table")) {
      return table();
    } else if (parameter.whyUnchecked().matches("kernel_arguments|launch_extras")) {
      return null;
    } else if (isSpoiling) {
      return wrongPointer();
    } else if (parameter.whyUnchecked().equals("code_image")) {
      return Pointer.to(
          ((CompiledCode) fixtures.any(CompiledCode.class, random))
              .ptx()
              .getBytes(java.nio.charset.StandardCharsets.UTF_8));
    } else if (parameter.form().equals("opaque") && oneIn(2)) {
      return (Pointer) pools.any(Pointer.class, random);
    } else if (parameter.space().matches("device|any|") && !parameter.form().equals("scalar")) {
      return (Pointer) fixtures.any(View.class, random);
    }
    ByteBuffer host = ByteBuffer.allocate(256).order(java.nio.ByteOrder.nativeOrder());
    if (parameter.form().equals("scalar")) {
      boolean isDouble =
          parameter.type().equals("void")
              ? type == DataType.F64
              : parameter.type().matches("(?i).*double.*");
      return Pointer.to((isDouble ? host.putDouble(0, 1) : host.putFloat(0, 1)).array());
    }
    return Pointer.to(host.putInt(0, random.nextInt(3)).array());
  }

  private Pointer wrongPointer() {
    AnyView tooShort = shortViews.get(random.nextInt(shortViews.size()));
    Pointer known = (Pointer) pools.twin(pools.any(Pointer.class, random));
    try {
      return switch (random.nextInt(12)) {
        case 0 -> Pointer.to(new float[random.nextInt(5)]);
        case 1 -> Pointer.to(new long[] {wrongNumbers[random.nextInt(wrongNumbers.length)], 3});
        case 2 -> oneIn(2) ? Pointer.of(1f) : Pointer.of(1.0);
        case 3 -> Pointer.to(nioBuffer());
        // What a copy writes into a list's entry is an adopted address, so this one cannot change.
        case 4 -> Pointer.to(Pointer.withByteOffset(known, 0), tooShort);
        case 5 -> Pointer.to((Handle<?>) pools.any(Handle.class, random));
        case 6 -> Pointer.withByteOffset(known, wrongNumbers[random.nextInt(wrongNumbers.length)]);
        case 7, 8 -> known;
        default -> tooShort;
      };
    } catch (FerruleException | IllegalArgumentException | ArithmeticException e) {
      return known;
    }
  }

  /** No pool has it, so no call overwrites it with addresses that Ferrule has not seen. */
  private Pointer table() {
    var entries = new Pointer[isSpoiling ? 1 + random.nextInt(3) : 8];
    Arrays.setAll(entries, i -> (Pointer) fixtures.any(View.class, random));
    if (isSpoiling) {
      entries[0] = oneIn(8) ? null : wrongPointer();
    }
    try {
      Buffer<Address> table = Buffer.allocate(backend, Address.TYPE, entries.length);
      CudartCalls.memcpy(
          backend,
          table,
          Pointer.to(entries),
          table.sizeInBytes(),
          cudaMemcpyKind.cudaMemcpyHostToDevice);
      return table;
    } catch (FerruleException e) {
      return Pointer.to(entries);
    }
  }

  private Object pointerAs(Class<?> raw, Pointer pointer) {
    if (raw == Pointer.class || pointer == null) {
      return pointer;
    }
    try {
      Pointer twin = (Pointer) pools.twin(pointer);
      return raw == CUdeviceptr.class ? CUdeviceptr.of(twin) : ferrule.jcuda.Pointer.of(twin);
    } catch (FerruleException e) {
      return null;
    }
  }

  private Object handle(Type generic, Class<?> raw, Parameter parameter)
      throws ReflectiveOperationException {
    Class<?> marker = Pools.markerOf(generic);
    if (marker == null) {
      return raw == Handle.class
          ? pools.any(Handle.class, random)
          : raw.getConstructor().newInstance();
    }
    // An unchecked cast can put any handle in the place of any other.
    Object handle =
        isSpoiling && oneIn(4) ? pools.any(Handle.class, random) : pooled(marker, parameter.name());
    if (raw == Handle.class) {
      return handle;
    }
    try {
      return raw.getMethod("of", Handle.class).invoke(null, pools.twin(handle));
    } catch (InvocationTargetException e) {
      return raw.getConstructor().newInstance();
    }
  }

  private Object pooled(Class<?> wanted, String name) {
    List<Object> valid = fixtures.all(wanted);
    if (isSpoiling || valid.isEmpty()) {
      return pools.any(wanted, random);
    } else if (wanted.getSimpleName().matches("cudnnTensorDescriptor_t|TensorDescriptor")) {
      return valid.get(
          name.matches("(?i).*(bias|mean).*")
              ? 1
              : name.matches("[hc]Desc") ? 2 : name.matches("(probs|gradients)Desc") ? 3 : 0);
    }
    return name.equals("executionPlan")
        ? valid.get(1)
        : name.equals("variantPack") ? valid.get(2) : fixtures.any(wanted, random);
  }

  private Object object(Class<?> raw) throws ReflectiveOperationException {
    boolean isPlain =
        !NativeObject.class.isAssignableFrom(raw)
            && Arrays.stream(raw.getConstructors()).anyMatch(one -> one.getParameterCount() == 0);
    if (raw.isRecord() && pools.all(raw).isEmpty()) {
      Constructor<?> canonical = raw.getConstructors()[0];
      return canonical.newInstance(
          Arrays.stream(canonical.getParameterTypes())
              .map(part -> Array.get(Array.newInstance(part, 1), 0))
              .toArray());
    } else if (!isPlain || isSpoiling && oneIn(2) && !pools.all(raw).isEmpty()) {
      return pooled(raw, "");
    }
    Object made = raw.getConstructor().newInstance();
    boolean spoils = isSpoiling;
    Field[] fields =
        Arrays.stream(raw.getFields())
            .filter(field -> !Modifier.isStatic(field.getModifiers()))
            .sorted(Comparator.comparing(Field::getName))
            .toArray(Field[]::new);
    for (Field field : fields) {
      isSpoiling = spoils && oneIn(Math.max(1, fields.length / 2));
      if (isSpoiling || Pointer.class.isAssignableFrom(field.getType())) {
        field.set(made, draw(field.getGenericType(), field.getType(), Operation.UNDESCRIBED));
      }
    }
    Method[] setters =
        Arrays.stream(raw.getMethods())
            .filter(one -> one.getReturnType() == raw && one.getParameterCount() == 1)
            .sorted(Comparator.comparing(Method::toString))
            .toArray(Method[]::new);
    for (Method setter : setters) {
      Class<?> taken = setter.getParameterTypes()[0];
      isSpoiling = spoils && oneIn(Math.max(1, setters.length / 2));
      if (isSpoiling || taken == AnyView.class && !raw.getName().endsWith("Options")) {
        setter.invoke(made, draw(taken, taken, Operation.UNDESCRIBED));
      }
    }
    isSpoiling = spoils;
    return made;
  }

  private static Object callback(Class<?> raw, boolean fails) {
    return Proxy.newProxyInstance(
        raw.getClassLoader(),
        new Class<?>[] {raw},
        (self, method, values) -> {
          if (method.getDeclaringClass() == Object.class) {
            return method.invoke(raw, values);
          } else if (fails) {
            throw new Thrown();
          }
          return null;
        });
  }

  private boolean oneIn(int count) {
    return random.nextInt(count) == 0;
  }

  private <T> T pick(T[] all) {
    return all[random.nextInt(all.length)];
  }
}
