package tests;

import ferrule.Backend;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Runs each public method of a class: on every back end, if it takes one. */
public final class Runner {
  private Runner() {}

  public static void main(String[] args) throws ReflectiveOperationException {
    Method[] methods = Class.forName("tests." + args[0]).getDeclaredMethods();
    Arrays.sort(methods, Comparator.comparing(Method::getName));
    boolean passed = true;
    for (Method method : methods) {
      if (!Modifier.isPublic(method.getModifiers())) {
        continue;
      }
      if (method.getParameterCount() == 0) {
        passed &= passes(method);
        continue;
      }
      for (Backend backend : List.of(Backend.cpu(), Backend.reference(), Backend.cuda())) {
        passed &= passes(method, backend);
      }
    }
    System.exit(passed ? 0 : 1);
  }

  private static boolean passes(Method test, Object... arguments) throws IllegalAccessException {
    String name = test.getName() + " " + Arrays.toString(arguments);
    try {
      test.invoke(null, arguments);
      System.out.println("PASS " + name);
      return true;
    } catch (InvocationTargetException e) {
      System.out.println("FAIL " + name);
      e.getCause().printStackTrace(System.out);
      return false;
    }
  }
}
