package tests.random;

import static ferrule.calls.CudnnCalls.backendCreateDescriptor;
import static ferrule.calls.CudnnCalls.backendFinalize;
import static ferrule.calls.CudnnCalls.backendSetAttribute;
import static org.junit.jupiter.api.Assertions.assertThrows;

import ferrule.ActivationDescriptor;
import ferrule.ActivationMode;
import ferrule.Backend;
import ferrule.BackendDescriptor;
import ferrule.BandView;
import ferrule.Buffer;
import ferrule.CompiledCode;
import ferrule.ConvolutionDescriptor;
import ferrule.CtcLossDescriptor;
import ferrule.Cublas;
import ferrule.CublasLt;
import ferrule.Cudnn;
import ferrule.DataType;
import ferrule.DropoutDescriptor;
import ferrule.Event;
import ferrule.F32;
import ferrule.Ferrule;
import ferrule.FerruleException;
import ferrule.FilterDescriptor;
import ferrule.Graph;
import ferrule.GraphSweep;
import ferrule.GraphTensor;
import ferrule.I32;
import ferrule.KernelArguments;
import ferrule.KernelModule;
import ferrule.LaunchConfig;
import ferrule.LrnDescriptor;
import ferrule.LtMatmulDescriptor;
import ferrule.LtMatmulPreference;
import ferrule.LtMatrixLayout;
import ferrule.LtTransformDescriptor;
import ferrule.MatrixView;
import ferrule.MemoryPool;
import ferrule.OpTensorDescriptor;
import ferrule.OpTensorOp;
import ferrule.PointwiseMode;
import ferrule.PoolingDescriptor;
import ferrule.PoolingMode;
import ferrule.ReduceTensorDescriptor;
import ferrule.ReduceTensorOp;
import ferrule.RnnCell;
import ferrule.RnnDataDescriptor;
import ferrule.RnnDescriptor;
import ferrule.SourceHeader;
import ferrule.SpatialTransformerDescriptor;
import ferrule.Stream;
import ferrule.TensorDescriptor;
import ferrule.TensorTransformDescriptor;
import ferrule.TriangleView;
import ferrule.Untyped;
import ferrule.View;
import ferrule.calls.CudartCalls;
import ferrule.calls.DriverCalls;
import ferrule.calls.Handle;
import ferrule.calls.Pointer;
import ferrule.jcuda.cuComplex;
import ferrule.jcuda.cuDoubleComplex;
import ferrule.nvidia.cudnnBackendAttributeName_t;
import ferrule.nvidia.cudnnBackendAttributeType_t;
import ferrule.nvidia.cudnnBackendDescriptorType_t;
import ferrule.nvidia.cudnnBackendDescriptor_t;
import ferrule.nvidia.cudnnPointwiseMode_t;

/** Valid objects that fit each other: every extent is 2, and every window 1. */
final class Fixtures {
  static final int BYTES = 8192;
  static final String KERNEL = "idle";
  static final String SOURCE =
      """
      __device__ int counter;
      extern "C" __global__ void idle() {}
      """;

  private Fixtures() {}

  static void addTo(Pools pools, Backend backend, Guards guards, DataType type)
      throws ReflectiveOperationException {
    addMemory(pools, backend, guards, type);
    addRuntime(pools, backend);
    addCudnn(pools, backend, type);
    addCublas(pools, backend, type);
  }

  /** What the owning classes only read, or lack. */
  static void addGraphDescriptors(Pools pools, Backend backend)
      throws ReflectiveOperationException {
    var x = tensor(backend, 1);
    var y = tensor(backend, 2);
    var relu = create(backend, "POINTWISE");
    set(
        backend,
        relu,
        "POINTWISE_MODE",
        "POINTWISE_MODE",
        1,
        Pointer.to(new int[] {cudnnPointwiseMode_t.CUDNN_POINTWISE_RELU_FWD.value()}));
    set(backend, relu, "POINTWISE_MATH_PREC", "DATA_TYPE", 1, Pointer.to(new int[1]));
    backendFinalize(backend, relu);
    var node = create(backend, "OPERATION_POINTWISE");
    nest(backend, node, "OPERATION_POINTWISE_PW_DESCRIPTOR", relu);
    nest(backend, node, "OPERATION_POINTWISE_XDESC", x);
    nest(backend, node, "OPERATION_POINTWISE_YDESC", y);
    backendFinalize(backend, node);
    Pointer cudnn = Pointer.to((Cudnn) pools.all(Cudnn.class).get(0));
    var graph = create(backend, "OPERATIONGRAPH");
    set(backend, graph, "OPERATIONGRAPH_HANDLE", "HANDLE", 1, cudnn);
    nest(backend, graph, "OPERATIONGRAPH_OPS", node);
    backendFinalize(backend, graph);
    var engine = create(backend, "ENGINE");
    nest(backend, engine, "ENGINE_OPERATION_GRAPH", graph);
    set(backend, engine, "ENGINE_GLOBAL_INDEX", "INT64", 1, Pointer.to(new long[1]));
    backendFinalize(backend, engine);
    var config = create(backend, "ENGINECFG");
    nest(backend, config, "ENGINECFG_ENGINE", engine);
    backendFinalize(backend, config);
    var plan = create(backend, "EXECUTION_PLAN");
    set(backend, plan, "EXECUTION_PLAN_HANDLE", "HANDLE", 1, cudnn);
    nest(backend, plan, "EXECUTION_PLAN_ENGINE_CONFIG", config);
    backendFinalize(backend, plan);
    var pack = create(backend, "VARIANT_PACK");
    var memory = pools.all(View.class);
    set(backend, pack, "VARIANT_PACK_UNIQUE_IDS", "INT64", 2, Pointer.to(new long[] {1, 2}));
    set(
        backend,
        pack,
        "VARIANT_PACK_DATA_POINTERS",
        "VOID_PTR",
        2,
        Pointer.to((Pointer) memory.get(0), (Pointer) memory.get(1)));
    backendFinalize(backend, pack);
    for (var one :
        java.util.List.of(
            plan,
            pack,
            x,
            y,
            relu,
            node,
            graph,
            engine,
            config,
            create(backend, "TENSOR"),
            create(backend, "VARIANT_PACK"))) {
      pools.add(ferrule.jcuda.jcudnn.cudnnBackendDescriptor.of(one));
    }
  }

  /** Objects that only a failure, a launch or a particular call gives. */
  static void addSpecimens(Pools pools, Backend backend) throws ReflectiveOperationException {
    pools.add(assertThrows(FerruleException.class, () -> backend.onDevice(-5)));
    pools.add(
        Buffer.allocatePinned(backend, F32.TYPE, 16),
        Buffer.allocateManaged(backend, F32.TYPE, 16),
        Buffer.zeros(backend, I32.TYPE, 4));
    pools.add(new GraphSweep(), new SourceHeader("a.h", ""));
    pools.add(cuComplex.cuCmplx(1, 2), cuDoubleComplex.cuCmplx(1, 2));
    Pointer freed = CudartCalls.malloc(backend, 64);
    CudartCalls.free(backend, freed);
    pools.add(freed, CudartCalls.malloc(backend, 64), CudartCalls.mallocHost(backend, 64));
    var escaped = new java.util.ArrayList<Object>();
    Ferrule.registerHostKernel(
        "leaks",
        new int[0],
        launch ->
            launch.forEachBlock(
                block -> {
                  escaped.add(block);
                  block.forEachThread(escaped::add);
                }));
    var stream = new Stream(backend);
    KernelModule.compile(backend, SOURCE.replace(KERNEL, "leaks"))
        .kernel("leaks")
        .launch(stream, new LaunchConfig());
    stream.synchronize();
    Ferrule.unregisterHostKernel("leaks");
    pools.add(escaped.toArray());
  }

  /** A kernel with no parameters, since a launch takes its arguments on trust. */
  static void registerKernel() {
    Ferrule.unregisterHostKernel(KERNEL);
    Ferrule.unregisterHostGlobal("counter");
    Ferrule.registerHostGlobal("counter", Integer.BYTES);
    Ferrule.registerHostKernel(KERNEL, new int[0], launch -> {});
  }

  private static Handle<cudnnBackendDescriptor_t> tensor(Backend backend, long id) {
    var tensor = create(backend, "TENSOR");
    set(backend, tensor, "TENSOR_DATA_TYPE", "DATA_TYPE", 1, Pointer.to(new int[1]));
    set(backend, tensor, "TENSOR_DIMENSIONS", "INT64", 4, Pointer.to(new long[] {2, 2, 2, 2}));
    set(backend, tensor, "TENSOR_STRIDES", "INT64", 4, Pointer.to(new long[] {8, 4, 2, 1}));
    set(backend, tensor, "TENSOR_UNIQUE_ID", "INT64", 1, Pointer.to(new long[] {id}));
    set(backend, tensor, "TENSOR_BYTE_ALIGNMENT", "INT64", 1, Pointer.to(new long[] {4}));
    backendFinalize(backend, tensor);
    return tensor;
  }

  private static Handle<cudnnBackendDescriptor_t> create(Backend backend, String type) {
    return backendCreateDescriptor(
        backend, cudnnBackendDescriptorType_t.valueOf("CUDNN_BACKEND_" + type + "_DESCRIPTOR"));
  }

  private static void nest(
      Backend backend, Handle<cudnnBackendDescriptor_t> outer, String name, Handle<?> inner) {
    set(backend, outer, name, "BACKEND_DESCRIPTOR", 1, Pointer.to(inner));
  }

  private static void set(
      Backend backend,
      Handle<cudnnBackendDescriptor_t> descriptor,
      String name,
      String type,
      int count,
      Pointer values) {
    backendSetAttribute(
        backend,
        descriptor,
        cudnnBackendAttributeName_t.valueOf("CUDNN_ATTR_" + name),
        cudnnBackendAttributeType_t.valueOf("CUDNN_TYPE_" + type),
        count,
        values);
  }

  private static void addMemory(Pools pools, Backend backend, Guards guards, DataType type)
      throws ReflectiveOperationException {
    for (int i = 0; i < 8; i++) {
      View<Untyped> memory = guards.device(backend, BYTES);
      MatrixView matrix = memory.reinterpreted(type).subview(0, 16).columnMajor(4, 4);
      pools.add(
          memory,
          matrix,
          TriangleView.lower(matrix),
          memory.reinterpreted(type).strided(4, 2),
          BandView.columnMajor(memory.reinterpreted(type), 4, 4, 1, 1));
    }
  }

  private static void addRuntime(Pools pools, Backend backend) throws ReflectiveOperationException {
    var stream = new Stream(backend);
    CompiledCode code = CompiledCode.compile(backend, SOURCE);
    KernelModule module = KernelModule.load(backend, code);
    pools.add(
        stream,
        new Event(backend),
        new MemoryPool(backend),
        stream.capture(() -> {}),
        code,
        module,
        module.kernel(KERNEL),
        new KernelArguments(),
        new LaunchConfig());
    pools.add(
        ferrule.jcuda.driver.CUfunction.of(DriverCalls.moduleGetFunction(backend, module, KERNEL)),
        ferrule.jcuda.runtime.cudaGraph.of(CudartCalls.graphCreate(backend, 0)));
  }

  private static void addCudnn(Pools pools, Backend backend, DataType type)
      throws ReflectiveOperationException {
    var cudnn = new Cudnn(backend);
    var tensor = TensorDescriptor.builder(backend).type(type).dims(2, 2, 2, 2);
    var filter = FilterDescriptor.builder(backend).type(type).dims(2, 2, 1, 1);
    var convolution = ConvolutionDescriptor.builder(backend).padding(0, 0).computeType(type);
    var activation = ActivationDescriptor.builder(backend).mode(ActivationMode.RELU);
    var pooling = PoolingDescriptor.builder(backend).mode(PoolingMode.values()[0]).window(1, 1);
    var lrn = LrnDescriptor.builder(backend).size(3);
    var op = OpTensorDescriptor.builder(backend).op(OpTensorOp.ADD).computeType(type);
    var reduce =
        ReduceTensorDescriptor.builder(backend).op(ReduceTensorOp.values()[0]).computeType(type);
    var dropout = DropoutDescriptor.builder(backend).probability(0.5);
    var rnn =
        RnnDescriptor.builder(backend).cell(RnnCell.LSTM).inputSize(2).hiddenSize(2).type(type);
    var sequences = RnnDataDescriptor.builder(backend).type(type).lengths(2, 2).vectorSize(2);
    var ctc = CtcLossDescriptor.builder(backend);
    var spatial = SpatialTransformerDescriptor.builder(backend).type(type).dims(2, 2, 2, 2);
    var transform = TensorTransformDescriptor.builder(backend).paddingBefore(0, 0, 0, 0);
    pools.add(
        cudnn,
        tensor,
        filter,
        convolution,
        activation,
        pooling,
        lrn,
        op,
        reduce,
        dropout,
        rnn,
        sequences,
        ctc,
        spatial,
        transform);
    TensorDescriptor x = tensor.build();
    FilterDescriptor w = filter.build();
    ConvolutionDescriptor sweep = convolution.build();
    pools.add(x, w, sweep, cudnn.prepareConvolutionForward(sweep, x, w, x));
    pools.add(
        tensor.dims(1, 2, 1, 1).build(),
        tensor.dims(1, 2, 2).build(),
        tensor.dims(2, 2, 2).build());
    pools.add(
        activation.build(),
        pooling.build(),
        lrn.build(),
        op.build(),
        reduce.build(),
        dropout.build(cudnn),
        rnn.build(),
        sequences.build(),
        ctc.build(),
        spatial.build(),
        transform.build());
    Graph.Builder graph = Graph.builder(backend);
    GraphTensor input = graph.input("x", new long[] {2, 2, 2, 2});
    GraphTensor sum = graph.pointwise(PointwiseMode.ADD, new GraphTensor[] {input, input});
    graph.output("y", sum);
    pools.add(
        graph,
        input,
        sum,
        graph.build(cudnn),
        new BackendDescriptor(backend, "CUDNN_BACKEND_TENSOR_DESCRIPTOR"));
  }

  private static void addCublas(Pools pools, Backend backend, DataType type)
      throws ReflectiveOperationException {
    var lt = new CublasLt(backend);
    var matmul = LtMatmulDescriptor.builder(backend).computeType(type);
    var layout = LtMatrixLayout.builder(backend).type(type).rows(2).columns(2);
    var preference = LtMatmulPreference.builder(backend);
    var transform = LtTransformDescriptor.builder(backend);
    pools.add(new Cublas(backend), lt, matmul, layout, preference, transform);
    pools.add(matmul.build(), layout.build(), preference.build(), transform.build());
    var matrices = pools.all(MatrixView.class);
    pools.add(
        lt.prepareMatmul(
            (MatrixView) matrices.get(0),
            (MatrixView) matrices.get(1),
            (MatrixView) matrices.get(2)));
  }
}
