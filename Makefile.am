ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir) -I$(srcdir)/include -D_DEFAULT_SOURCE -DCL_TARGET_OPENCL_VERSION=120 \
	$(OPENCL_CFLAGS) $(CLBLAST_CFLAGS) $(XXHASH_CFLAGS) $(JANSSON_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -pthread -fvisibility=hidden -ffp-contract=off

# The library

pkgconfig_DATA = tensorcl.pc
tensorclincludedir = $(includedir)/tensorcl
tensorclinclude_HEADERS = \
	include/tensorcl/apply.h include/tensorcl/assemble.h include/tensorcl/create.h \
	include/tensorcl/device.h include/tensorcl/dlpack.h include/tensorcl/elementwise.h \
	include/tensorcl/eval.h include/tensorcl/gradient.h include/tensorcl/index.h \
	include/tensorcl/io.h include/tensorcl/linalg.h include/tensorcl/network.h \
	include/tensorcl/opencl.h include/tensorcl/order.h include/tensorcl/parallel.h \
	include/tensorcl/profile.h include/tensorcl/random.h include/tensorcl/read.h \
	include/tensorcl/reduce.h include/tensorcl/tensor.h include/tensorcl/tensorcl.h \
	include/tensorcl/tune.h include/tensorcl/types.h include/tensorcl/views.h

# The fault tests and the fuzzers link the same objects, with their calls to OpenCL and malloc wrapped.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES = \
	base/arena.c base/arena.h base/clock.h base/dtype.c base/dtype.h base/error.c base/error.h \
	base/file.c base/file.h base/library.c base/numbers.h base/table.c base/table.h \
	jit/access.c jit/code.h jit/compiler.h jit/emit.c jit/emit.h jit/emitter.c jit/emitter.h \
	jit/explain.c jit/group.c jit/group.h jit/index.c jit/index.h jit/lower.c jit/lower.h \
	jit/matrix.c jit/matrix.h jit/path.c jit/path.h jit/plan.c jit/plan.h jit/primitives.c \
	jit/primitives.h jit/product.c jit/product.h jit/product_emit.c jit/product_source.c \
	jit/product_source.h jit/render.c jit/required.c jit/routine.c jit/routine.h \
	jit/row_loop.c jit/row_loop.h jit/rows.c jit/rows.h jit/schedule.c jit/schedule.h \
	jit/split.c jit/split.h jit/stages.c jit/statement.c jit/statement.h jit/template.c \
	jit/template.h jit/trace.h \
	kernels/kernels.h \
	runtime/device/blas.c runtime/device/buffer.c runtime/device/derive.c \
	runtime/device/device.c runtime/device/device.h runtime/device/discover.c \
	runtime/device/disk_cache.c runtime/device/host.c runtime/device/internal.h \
	runtime/device/loan.c runtime/device/profile.c runtime/device/profile.h \
	runtime/device/program.c runtime/device/properties.c runtime/device/report.c \
	runtime/device/transfer.c runtime/device/tuning.c runtime/device/tuning.h \
	runtime/gradient/backward.c runtime/gradient/combining.c runtime/gradient/maps.c \
	runtime/gradient/rules.h runtime/gradient/views.c \
	runtime/graph/describe.c runtime/graph/eval.c runtime/graph/eval.h runtime/graph/fault.c \
	runtime/graph/fault.h runtime/graph/handle.c runtime/graph/handle.h runtime/graph/node.c \
	runtime/graph/node.h runtime/graph/plan_cache.c runtime/graph/plan_cache.h \
	runtime/graph/query.c runtime/graph/read.c runtime/graph/request.c runtime/graph/request.h \
	runtime/graph/round.c runtime/graph/round.h runtime/graph/run.c runtime/graph/run.h \
	runtime/graph/snapshot.c runtime/graph/snapshot.h runtime/graph/tape.c \
	runtime/graph/tape.h \
	runtime/io/format.c runtime/io/npy.c runtime/io/npy_header.c runtime/io/npy_header.h \
	runtime/io/safetensors.c runtime/io/stream.c runtime/io/stream.h \
	runtime/ops/apply.c runtime/ops/assemble.c runtime/ops/axes.c runtime/ops/borrow.c \
	runtime/ops/build.h runtime/ops/call.c runtime/ops/call.h runtime/ops/check.c \
	runtime/ops/check.h runtime/ops/create.c runtime/ops/dims.h runtime/ops/elementwise.c \
	runtime/ops/gather.c runtime/ops/history.c runtime/ops/matmul.c runtime/ops/network.c \
	runtime/ops/operations.h runtime/ops/parallel.c runtime/ops/pieces.c runtime/ops/promote.c \
	runtime/ops/random.c runtime/ops/ranges.c runtime/ops/reduce.c runtime/ops/scalar.c \
	runtime/ops/scatter.c runtime/ops/search.c runtime/ops/sort.c runtime/ops/statistics.c \
	runtime/ops/subscript.c runtime/ops/views.c runtime/ops/windows.c \
	runtime/tune/search.c runtime/tune/trial.c runtime/tune/trial.h
nodist_libcore_la_SOURCES = kernels/embedded.c
libcore_la_LIBADD = $(CLBLAST_LIBS) $(OPENCL_LIBS) $(XXHASH_LIBS) $(JANSSON_LIBS) -lm

lib_LTLIBRARIES = libtensorcl.la
libtensorcl_la_SOURCES =
libtensorcl_la_LIBADD = libcore.la
# nodelete: after a dlclose, threads still run our destructors and drivers still run our work.
libtensorcl_la_LDFLAGS = -version-info 0:0:0 -no-undefined -Wl,-z,nodelete

kernel_files = \
	kernels/cpu.cl kernels/cpu_double.cl kernels/float.cl kernels/gpu.cl kernels/integer.cl \
	kernels/memory.cl kernels/memory_cpu.cl kernels/product_cpu.cl kernels/product_gpu.cl \
	kernels/random.cl kernels/sort.cl kernels/sort_cpu.cl kernels/sort_gpu.cl
kernels/embedded.c: $(kernel_files) build-aux/embed
	$(AM_V_GEN)$(MKDIR_P) kernels && \
	(cd $(srcdir) && build-aux/embed $(kernel_files)) > $@.new && mv $@.new $@

if MPI_ENABLED
lib_LTLIBRARIES += libtensorcl-mpi.la
pkgconfig_DATA += tensorcl-mpi.pc
tensorclinclude_HEADERS += include/tensorcl/mpi.h
libtensorcl_mpi_la_SOURCES = mpi/collectives.c
libtensorcl_mpi_la_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
libtensorcl_mpi_la_LIBADD = libtensorcl.la $(MPI_LIBS)
libtensorcl_mpi_la_LDFLAGS = -version-info 0:0:0 -no-undefined
endif

# The tool, the benchmarks and the examples

noinst_LTLIBRARIES += tools/libexpression.la
tools_libexpression_la_SOURCES = \
	tools/compare.c tools/expression.c tools/expression.h tools/function.c tools/measure.c \
	tools/measure.h tools/parser.h tools/scanner.c tools/subscript.c tools/workspace.c \
	tools/workspace.h
LDADD = tools/libexpression.la libtensorcl.la -lm

bin_PROGRAMS = tensorcl
dist_man_MANS = tools/tensorcl.1
tensorcl_SOURCES = tools/commands.c tools/commands.h tools/main.c
tensorcl_LDADD = $(LDADD) $(JANSSON_LIBS)

bench_programs = bench/suite bench/scaling bench/clblast bench/devices bench/startup bench/timer
example_programs = examples/gpt2 examples/many_devices examples/own_kernel examples/train_fashion
noinst_PROGRAMS = $(bench_programs) $(example_programs)
examples_gpt2_SOURCES = examples/gpt2.c examples/gpt2_tokens.h
examples_gpt2_LDADD = libtensorcl.la $(JANSSON_LIBS)
examples_train_fashion_LDADD = libtensorcl.la $(ZLIB_LIBS) -lm
examples_own_kernel_LDADD = libtensorcl.la $(OPENCL_LIBS)
bench_startup_LDADD = $(LDADD) $(OPENCL_LIBS)
bench_clblast_LDADD = $(LDADD) $(CLBLAST_LIBS) $(OPENCL_LIBS)

.PHONY: bench bundle check-oclgrind
bench: $(bench_programs)
	POCL_AFFINITY=1 bench/suite $(srcdir)/bench/rows.txt $(ROWS)
	test -n '$(ROWS)' || POCL_AFFINITY=1 bench/scaling
	test -n '$(ROWS)' || POCL_AFFINITY=1 bench/clblast
	test -n '$(ROWS)' || POCL_AFFINITY=1 bench/devices

# The tests

if TESTS_ENABLED
check_PROGRAMS = tests/tensorcl-tests
tests_tensorcl_tests_SOURCES = \
	tests/accuracy.c tests/devices.c tests/elementwise.c tests/errors.c tests/fusion.c \
	tests/gradients.c tests/growth.c tests/handles.c tests/index.c tests/interop.c tests/io.c \
	tests/lines.c tests/long_rows.c tests/main.c tests/matmul.c tests/meaning.c tests/moving.c \
	tests/process.c tests/programs.c tests/queues.c tests/queues.h tests/random.c \
	tests/reduce.c tests/reference.c tests/reference.h tests/safetensors.c tests/shapes.c \
	tests/support.c tests/support.h tests/threads.c tests/trial.c tests/trial.h tests/types.c \
	tests/views.c
tests_tensorcl_tests_LDADD = libtensorcl.la $(CHECK_LIBS) $(OPENCL_LIBS) -lm

# The linker sends the calls of each function that the shim names there.
shim_flags = $$(grep -hoE '^(WRAP|PLAIN|CREATES|COUNTS|ENQUEUES).\w+' $(srcdir)/tests/shim/*.c | \
	sed 's/.*[^a-zA-Z_]/-Wl,--wrap=/')
shim_sources = tests/shim/allocations.c tests/shim/opencl.c tests/shim/shim.h
check_PROGRAMS += tests/fault-tests
tests_fault_tests_SOURCES = $(shim_sources) tests/shim/injection.c tests/shim/poses.c tests/queues.c \
	tests/reference.c tests/support.c
tests_fault_tests_LDADD = libcore.la $(CHECK_LIBS)
tests_fault_tests_LDFLAGS = $(shim_flags)

# tests/fuzz/run builds this.
EXTRA_PROGRAMS = tests/fuzzer
tests_fuzzer_SOURCES = $(shim_sources) tests/fuzz/calls.c tests/fuzz/targets.c tests/fuzz/targets.h
tests_fuzzer_LDADD = tools/libexpression.la libcore.la
tests_fuzzer_LDFLAGS = $(shim_flags) -Xcompiler -fsanitize=fuzzer

TESTS = tests/gpu_schedule.sh tests/cpu_schedule.sh tests/fault-tests tests/docs.sh tests/tool.sh tests/examples.sh \
	tests/layers.sh
if MPI_ENABLED
check_PROGRAMS += tests/mpi
tests_mpi_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
tests_mpi_LDADD = libtensorcl-mpi.la libtensorcl.la $(MPI_LIBS)
TESTS += tests/mpi.sh
endif
# Saving binaries would double PoCL's time. The tests of the disk cache make their own.
AM_TESTS_ENVIRONMENT = export TENSORCL_CACHE_DIR=/dev/null;

check-oclgrind: $(bin_PROGRAMS) $(check_PROGRAMS)
	srcdir='$(srcdir)' $(srcdir)/tests/oclgrind.sh

bundle: $(bin_PROGRAMS) $(bench_programs) tests/tensorcl-tests
	$(srcdir)/build-aux/bundle $(srcdir) tensorcl-bundle $^
endif

installcheck-local:
	srcdir='$(srcdir)' pkgconfigdir='$(pkgconfigdir)' CC='$(CC)' CXX='$(CXX)' \
	$(srcdir)/tests/installed.sh

clean-local:
	rm -rf tensorcl-bundle

dist-hook:
	cd $(srcdir) && cp --parents python/*.py python/*.toml python/*.in python/tensorcl/py.typed \
	python/tensorcl/*.py python/tensorcl/*.pyi python/tensorcl/*.c python/tests/run \
	python/tests/*.py $(abs_builddir)/$(distdir)

CLEANFILES = kernels/embedded.c
EXTRA_DIST = $(kernel_files) LICENSE README.md docs examples/first_program.c quickstart ruff.toml \
	bench/awkward.txt bench/everyday.txt bench/products.txt bench/random_products.py \
	bench/chart.py bench/startup.sh bench/sweep.py bench/sweep.txt \
	bench/libraries.py bench/models.py bench/overhead.py bench/peers.py bench/rows.txt \
	build-aux/bundle build-aux/embed build-aux/nvidia-icd.sh build-aux/packages.sh \
	build-aux/run-bundle tests/cpu_schedule.sh tests/docs.sh tests/expect.sh tests/gpu_schedule.sh \
	tests/layers.sh tests/drivers tests/fuzz/run tests/fuzz/expression.dict tests/gpu_compilers.sh \
	tests/examples.sh tests/installed.sh tests/mpi.sh tests/oclgrind.sh tests/tool.sh tests/unload.c
