//! The compiler as a library.

use std::sync::Barrier;
use std::thread;

use oven::{Cache, Chip, Compiled, Emit, Error, Options, Source, Target};

const TWO_KERNELS: &str = r#"
func.func @"größe"(%out: !llvm.ptr) attributes {oven.kernel, oven.block = array<i32: 8, 4, 1>} {
  %small = oven.smem "small" : !oven.array<3xf32, shared>
  %large = oven.smem "large" : !oven.array<16384xf32, shared>
  %region = oven.smem : !llvm.ptr<3>
  return
}
func.func @plain(%out: !llvm.ptr, %x: f32) attributes {oven.kernel} {
  %i = oven.thread_id x : i32
  %y = math.sin %x : f32
  oven.store %y, %out, %i : (f32, !llvm.ptr, i32)
  return
}"#;

fn options(chip: &str) -> Options {
    let target: Target = chip.parse().unwrap();
    Options::new(target.loadable()).target(target)
}

fn compile(text: &str, options: &Options) -> Result<Compiled, Error> {
    oven::compile(&Source::mlir("test.mlir", text), options)
}

fn ptx_version(text: &str, chip: &str) -> String {
    let ptx = String::from_utf8(compile(text, &options(chip)).unwrap().bytes).unwrap();
    ptx.lines().find_map(|line| line.strip_prefix(".version ")).unwrap().to_owned()
}

fn calling(intrinsic: &str) -> String {
    format!("func.func @k() {{\n  llvm.call_intrinsic \"{intrinsic}\"() : () -> ()\n  return\n}}")
}

#[test]
fn kernels_are_described_for_a_loader() {
    let compiled = compile(TWO_KERNELS, &options("sm_90")).unwrap();
    let [large, plain] = &compiled.kernels[..] else { panic!("{:?}", compiled.kernels) };
    assert_eq!((&*large.name, &*large.symbol), ("größe", "gr_u00f6_u00dfe"));
    assert_eq!(large.block, Some([8, 4, 1]));
    assert_eq!((large.static_shared_bytes, large.extra_shared_bytes), (16, 65536));
    assert!(large.uses_launch_shared && !plain.uses_launch_shared);
    assert!(compiled.warnings.to_string().contains("must add 65536 bytes"));
}

#[test]
fn a_chosen_kernel_is_compiled_without_the_faults_of_the_others() {
    assert!(matches!(compile(TWO_KERNELS, &options("gfx942")), Err(Error::Source(_))));
    let compiled = compile(TWO_KERNELS, &options("gfx942").kernel("plain")).unwrap();
    assert_eq!(compiled.kernels.len(), 1);
}

#[test]
fn ptx_has_the_lowest_version_that_chip_and_code_need() {
    assert_eq!(ptx_version(&calling("llvm.donothing"), "sm_75"), "6.3");
    assert_eq!(ptx_version(&calling("llvm.donothing"), "sm_90"), "7.8");
    assert_eq!(ptx_version(&calling("llvm.nvvm.cp.async.bulk.commit.group"), "sm_90"), "8.0");
    let tanh = r#"func.func @k(%p: !llvm.ptr, %x: f32) {
      %y = llvm.call_intrinsic "llvm.tanh"(%x) {fastmathFlags = #llvm.fastmath<afn>} : (f32) -> f32
      llvm.store %y, %p : f32, !llvm.ptr
      return }"#;
    assert_eq!(ptx_version(tanh, "sm_75"), "7.0");
    let fp8 = tanh.replace("tanh\"(%x)", "nvvm.ff.to.e4m3x2.rn\"(%x, %x)");
    let fp8 = fp8.replace("(f32) -> f32", "(f32, f32) -> i16").replace("%p : f32", "%p : i16");
    let fp8 = fp8.replace("{fastmathFlags = #llvm.fastmath<afn>}", "");
    assert_eq!([ptx_version(&fp8, "sm_89"), ptx_version(&fp8, "sm_90")], ["8.1", "7.8"]);
}

#[test]
fn an_intrinsic_that_the_chip_lacks_is_a_located_error_and_the_process_goes_on() {
    let needs_hopper = calling("llvm.nvvm.cp.async.bulk.commit.group");
    let Err(Error::Source(diagnostics)) = compile(&needs_hopper, &options("sm_75")) else {
        panic!("sm_75 has no bulk copies");
    };
    let report = &diagnostics.reports()[0];
    assert!(report.message.starts_with("cannot generate code for sm_75"), "{}", report.message);
    assert_eq!(report.positions[0].line, 2);
    assert!(compile(TWO_KERNELS, &options("sm_80")).is_ok());
}

#[test]
fn what_llvm_cannot_compile_is_located_and_is_no_internal_error() {
    let call = |name| format!("%y = llvm.call_intrinsic \"llvm.{name}\"(%x) : (f32) -> f32");
    let cases = [
        ("sm_90", call("tanh"), "llvm.tanh", 3),
        ("gfx942", call("amdgcn.tanh"), "llvm.amdgcn.tanh", 3),
        ("cpu", call("spv.saturate"), "llvm.spv.saturate", 3),
        ("sm_75", "nvvm.cp.async.bulk.commit.group %y = llvm.fneg %x : f32".into(), "bulk", 3),
        (
            "sm_75",
            "llvm.fence syncscope(\"cluster\") seq_cst %y = llvm.fneg %x : f32".into(),
            "cluster",
            2,
        ),
    ];
    for (target, op, word, line) in cases {
        let text = format!(
            "\nfunc.func @k(%p: !llvm.ptr, %x: f32) {{\n{op}\nllvm.store %y, %p : f32, !llvm.ptr return }}"
        );
        let Err(Error::Source(diagnostics)) = compile(&text, &options(target)) else {
            panic!("{target} has {op}");
        };
        let (report, message) = (&diagnostics.reports()[0], diagnostics.to_string());
        assert!(report.message.contains(word) && !message.contains("internal"), "{message}");
        assert_eq!(report.positions[0].line, line, "{message}");
    }
}

#[test]
fn an_output_that_the_target_lacks_is_refused() {
    let options = Options::new(Emit::Ptx).target("gfx942".parse().unwrap());
    assert!(matches!(compile(TWO_KERNELS, &options), Err(Error::Options(_))));
}

#[test]
fn a_file_saved_on_windows_gives_the_same_code() {
    let windows = format!("\u{feff}{}", TWO_KERNELS.replace('\n', "\r\n").replace("  ", "\t"));
    let code = |text: &str| compile(text, &options("sm_90")).unwrap().bytes;
    assert_eq!(code(&windows), code(TWO_KERNELS));
}

#[test]
fn threads_compile_at_once_to_the_same_bytes() {
    let for_every_chip = || {
        let code = |chip: Chip| compile(TWO_KERNELS, &options(chip.name()).kernel("plain"));
        Chip::all().map(|chip| code(chip).unwrap().bytes).collect::<Vec<_>>()
    };
    let alone = for_every_chip();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(for_every_chip() == alone));
        }
    });
}

#[test]
fn many_threads_link_fail_and_share_a_cache_at_once() {
    const THREADS: usize = 16;
    let python = Source::python("add.py", include_str!("../examples/01_vector_add.py"));
    let jobs = [
        (python.clone(), "gfx942"),
        (python.clone(), "cpu"),
        (python, "sm_90"),
        (Source::python("wrong.py", "def k(): missing"), "sm_90"),
        (Source::mlir("fatal.mlir", calling("llvm.nvvm.cp.async.bulk.commit.group")), "sm_75"),
    ];
    let outcome = |job: usize, cache: Option<Cache>| {
        let (source, target) = &jobs[job % jobs.len()];
        let compiled = oven::compile(source, &options(target).cache(cache));
        compiled.map(|it| it.bytes).map_err(|error| error.to_string())
    };
    let (folder, start) = (tempfile::tempdir().unwrap(), Barrier::new(THREADS));
    let all_jobs = |first: usize| {
        let cache = first.is_multiple_of(2).then(|| Cache::new(folder.path(), 1 << 20));
        start.wait();
        (first..first + jobs.len())
            .map(|job| (job, outcome(job, cache.clone())))
            .collect::<Vec<_>>()
    };
    let outcomes: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|it| scope.spawn(move || all_jobs(it))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    let alone: Vec<_> = (0..jobs.len()).map(|job| outcome(job, None)).collect();
    assert_eq!(alone.iter().filter(|it| it.is_ok()).count(), 3);
    assert!(outcomes.iter().all(|(job, outcome)| *outcome == alone[job % jobs.len()]));
}

#[test]
fn a_parameter_without_a_name_goes_by_the_one_that_is_reported() {
    let options = options("sm_90").kernel("plain");
    let name = compile(TWO_KERNELS, &options).unwrap().kernels[0].parameters[1].name.clone();
    let ptx = compile(TWO_KERNELS, &options.argument(name, 0)).unwrap().bytes;
    assert!(!String::from_utf8(ptx).unwrap().contains("[plain_param_1]"));
}

#[test]
fn a_relative_import_never_reads_a_file_beside_the_folder() {
    let outer = tempfile::tempdir().unwrap();
    let folder = outer.path().join("kernels");
    std::fs::create_dir(&folder).unwrap();
    std::fs::write(outer.path().join("kernels.py"), "N = 3").unwrap();
    for dots in [".", ".."] {
        let text = format!(
            "import oven.language as ol\nfrom {dots} import N\ndef k(p: ol.ptr):\n    p[0] = N\n"
        );
        let outcome = oven::compile(&Source::detect("k.py", text, &folder), &options("sm_90"));
        assert!(matches!(outcome, Err(Error::Source(_))), "{dots}");
    }
}

#[test]
fn a_panic_in_an_observer_ends_the_launch_with_an_error() {
    use oven_runtime::{Backend, Device, Launch};
    let text = "func.func @k() attributes {oven.kernel} {
      %zero = arith.constant 0 : i64
      %0 = oven.probe %zero, %zero {site = 0 : i32} : (i64, i64) -> i64
      return
    }";
    let code = compile(text, &options("cpu")).unwrap().bytes;
    let kernel = Device::open(Backend::Cpu, 0).unwrap().load(&code).unwrap().kernel("k").unwrap();
    // SAFETY: the kernel has no parameters.
    let outcome = unsafe { kernel.observe(&Launch::new([1; 3], [1; 3]), &[], &mut |_| panic!()) };
    assert_eq!(outcome, Err(oven_runtime::Error::System("the observer panicked".into())));
}
