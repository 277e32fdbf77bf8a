"""The members of generated classes that take Java's functions or any values. They only forward."""

from tools.reference.links import link_to

MEMBERS = {
    "Ferrule": [
        """
/** Sends all that Ferrule logs to the sink. Null restores System.err. */
public static void setLogSink(LogSink sink) {
  Hooks.setLogSink(sink);
}
""",
        """
/**
 * On the CPU, <code>KernelModule.kernel(name)</code> gives this function from now on. A GPU ignores
 * it. It runs in stream order on another thread, and must not call Ferrule. What it throws fails
 * the next synchronisation. A pointer's size is 8.
 */
public static void registerHostKernel(
    String name, int[] parameterSizes, java.util.function.Consumer<HostLaunch> function) {
  HostFunctions.registerHostKernel(name, parameterSizes, function);
}
""",
    ],
    "Kernel": [
        f"""
/**
 * Queues it. An argument is a view, null, a Boolean, or a boxed number of its parameter's own type.
 * <code>launchWith</code> takes structs too. Can call {link_to("cuLaunchKernel")}.
 */
public void launch(Stream stream, LaunchConfig config, Object... arguments) {{
  HostFunctions.launch(this, stream, config, arguments);
}}
"""
    ],
    "Stream": [
        f"""
/**
 * Queues a function. It runs on another thread, and must not call Ferrule. The next
 * <code>synchronize()</code> reports what it throws. Can call {link_to("cudaLaunchHostFunc")}.
 */
public void enqueue(Runnable function) {{
  HostFunctions.enqueue(this, function);
}}
""",
        f"""
/**
 * Captures what the function queues. If it throws, the stream is left usable. Can call
 * {link_to("cudaStreamBeginCapture")}.
 */
public CapturedGraph capture(Runnable queueWork) {{
  return HostFunctions.capture(this, queueWork);
}}
""",
    ],
}
