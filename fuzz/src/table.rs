//! Tables of kernels for the launcher. It must trust where a pointer leads, so each is valid or null;
//! all else comes from the input. The layouts are those of `oven_launcher.h`.

use std::any::Any;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{CStr, CString, c_char};
use std::sync::LazyLock;
use std::{iter, ptr};

use oven::{Emit, Options, Source};
use oven_launcher as _;

const OK: i32 = 0;
const INTERNAL: i32 = 7;
const CPU: u32 = 1;

/// The launcher keeps what it has loaded for a kernel's address, and a process has only so many
/// mappings. So the kernels that can be loaded take turns at this many addresses.
const LOADABLE_KERNELS: usize = 4000;
thread_local!(static LOADABLE: RefCell<VecDeque<Box<Kernel>>> = RefCell::default());

/// It touches no memory, so any arguments are safe.
static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let source = Source::python("k.py", "def k(a: int, b: int): assert b or a != 7");
    let options = Options::new(Emit::So).target("cpu-portable".parse().expect("it is a target"));
    oven::compile(&source, &options).expect("the kernel is valid").bytes
});

#[repr(C)]
struct Parameter([u32; 4], [*const c_char; 2]);

#[repr(C)]
struct Code([u32; 2], [*const c_char; 2], *const u8, [u64; 3]);

#[repr(C)]
struct Kernel([u32; 2], [*const c_char; 3], [u32; 6], List<Parameter>, List<Code>);

#[repr(C)]
struct Table([u32; 2], [*const c_char; 2], List<Kernel>, u64);

#[repr(C)]
struct Config([u32; 10], usize, [u32; 4]);

type List<T> = *const *const T;

unsafe extern "C" {
    fn oven_find(table: *const Table, name: *const c_char) -> *const Kernel;
    fn oven_launch(kernel: *const Kernel, config: &Config, words: *const u64, count: usize) -> i32;
    fn oven_message() -> *const c_char;
}

/// The input is a word for each field, where `.` or no word gives what a valid table has.
struct Fields<'a> {
    words: Box<dyn Iterator<Item = &'a [u8]> + 'a>,
    /// What the pointers lead to.
    owned: Vec<Box<dyn Any>>,
    has_image: bool,
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let odd = ["0", "2", "k", "null", "cpu-avx2", "sm_90", "4294967295"];
    let seed = |(place, word)| format!("{}{word}{}", ". ".repeat(place), " .".repeat(70 - place));
    (0..70).flat_map(|place| odd.map(|word| seed((place, word)).into_bytes())).collect()
}

impl<'a> Fields<'a> {
    fn next(&mut self) -> Option<&'a [u8]> {
        self.words.next().filter(|word| *word != b".")
    }

    fn number(&mut self, usual: u32) -> u32 {
        let given = self.next().and_then(|word| str::from_utf8(word).ok()?.parse::<i128>().ok());
        given.map_or(usual, |number| number as u32)
    }

    fn header<T>(&mut self, second: u32) -> [u32; 2] {
        [self.number(size_of::<T>() as u32), self.number(second)]
    }

    fn keep<T: 'static>(&mut self, items: Vec<T>) -> *const T {
        let start = items.as_ptr();
        self.owned.push(Box::new(items));
        start
    }

    fn text(&mut self, usual: &str) -> *const c_char {
        match self.next().unwrap_or(usual.as_bytes()) {
            b"null" => ptr::null(),
            text => self.keep(CString::new(text).unwrap_or_default().into_bytes_with_nul()).cast(),
        }
    }

    fn list<T: 'static>(&mut self, usual: u32, item: fn(&mut Self) -> *const T) -> (List<T>, u32) {
        let count = self.number(usual) % 4;
        let items: Vec<_> = iter::repeat_with(|| item(self)).take(count as usize).collect();
        (if items.is_empty() { ptr::null() } else { self.keep(items) }, count)
    }

    fn parameter(&mut self) -> *const Parameter {
        let ([size, ty], flags, bytes) =
            (self.header::<Parameter>(4), self.number(0), self.number(4));
        let parameter = Parameter([size, ty, flags, bytes], ["a", "i32"].map(|it| self.text(it)));
        self.keep(vec![parameter])
    }

    fn code(&mut self) -> *const Code {
        let (header, names) =
            (self.header::<Code>(CPU), ["cpu-portable", "k"].map(|it| self.text(it)));
        // Any part of a real library would go to the system's loader, which trusts it.
        let (image, bytes) = match self.next() {
            None => (IMAGE.as_ptr(), IMAGE.len()),
            Some(b"null") => (ptr::null(), 0),
            Some(other) => (other.as_ptr(), other.len().min(32)),
        };
        self.has_image |= image == IMAGE.as_ptr();
        let code = Code(header, names, image, [bytes as u64, self.number(0).into(), 0]);
        self.keep(vec![code])
    }

    fn kernel(&mut self) -> *const Kernel {
        let (header, names) = (self.header::<Kernel>(1), ["k"; 3].map(|it| self.text(it)));
        let [flags, x, y, z] = [0; 4].map(|it| self.number(it));
        let (parameters, codes) = (self.list(2, Self::parameter), self.list(1, Self::code));
        let numbers = [flags, x, y, z, parameters.1, codes.1];
        let kernel = Kernel(header, names, numbers, parameters.0, codes.0);
        if !self.has_image {
            return self.keep(vec![kernel]);
        }
        LOADABLE.with_borrow_mut(|slots| {
            if slots.len() < LOADABLE_KERNELS {
                slots.push_front(Box::new(kernel));
            } else {
                slots.rotate_right(1);
                *slots[0] = kernel;
            }
            &raw const *slots[0]
        })
    }

    fn config(&mut self) -> Config {
        let [size, kind, index, x, y, z, threads, rows, layers, shared] =
            [48, CPU, 0, 1, 1, 1, 32, 1, 1, 0].map(|it| self.number(it));
        // No GPU is opened, the size stays inside the structure, and a grid ends soon or is refused.
        let kind = if kind < 4 { kind & CPU } else { kind };
        let size = if size <= 4096 { size % 65 } else { size };
        let [x, y, z] = [x, y, z].map(|it| if it > i32::MAX as u32 { it } else { it % 4 });
        let numbers = [size, kind, index, x, y, z, threads, rows, layers, shared];
        Config(numbers, 0, [self.number(0), 0, 0, 0])
    }
}

pub(crate) fn find_and_launch(input: &[u8]) -> bool {
    let words = Box::new(input.split(|&byte| byte == b' '));
    let mut fields = Fields { words, owned: Vec::new(), has_image: false };
    let (header, names) =
        (fields.header::<Table>(1), ["library", "oven"].map(|it| fields.text(it)));
    let (name, config) = (fields.text("k"), fields.config());
    let (count, arguments) = (fields.number(2) % 4, [0; 4].map(|it| fields.number(it).into()));
    let (kernels, kernel_count) = fields.list(1, Fields::kernel);
    let table = Table(header, names, kernels, kernel_count.into());
    // SAFETY: every pointer is null or leads to what the header says, and `IMAGE` is the only code.
    let (status, message) = unsafe {
        let kernel = oven_find(&table, name);
        assert!(kernel.is_null() || header[1] == 1, "a table of another version was read");
        let status = oven_launch(kernel, &config, arguments.as_ptr(), count as usize);
        (status, CStr::from_ptr(oven_message()).to_string_lossy())
    };
    assert!((OK..INTERNAL).contains(&status), "status {status}: {message}");
    assert!(status == OK || !message.is_empty(), "status {status} has no message");
    status == OK
}
