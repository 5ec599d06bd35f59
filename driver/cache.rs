//! A folder of results that any number of processes share. It is only ever a shortcut: what cannot be
//! read or written is computed again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use crate::whole_files;

/// Each has its share of the limit, so that a write lists only a few files.
const SHELVES: u8 = 16;
const DEFAULT_LIMIT: u64 = 512 << 20;

/// A cache on disk. An entry is a checksum and a value, in a file that appears whole or not at all.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

impl Cache {
    /// One that holds at most `limit` bytes, and drops what was used longest ago.
    pub fn new(folder: impl Into<PathBuf>, limit: u64) -> Self {
        Self { folder: folder.into(), limit }
    }

    /// The user's: in `OVEN_CACHE_DIR` or else the usual place, and up to `OVEN_CACHE_BYTES`.
    pub fn of_user() -> Option<Self> {
        let folder = std::env::var_os("OVEN_CACHE_DIR").filter(|folder| !folder.is_empty());
        let folder = folder.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("oven")))?;
        let limit = std::env::var("OVEN_CACHE_BYTES").ok().and_then(|bytes| bytes.parse().ok());
        Some(Self::new(folder, limit.unwrap_or(DEFAULT_LIMIT)))
    }

    /// The value for a key, unless it is missing or damaged.
    pub fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        let path = self.path(key);
        let entry = fs::read(&path).ok()?;
        let (sum, value) = entry.split_at_checked(Sha256::output_size())?;
        _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        (sum == checksum(&path, value)).then(|| value.to_vec())
    }

    /// Stores a value, if the folder can take it.
    pub fn put(&self, key: &[u8], value: &[u8]) {
        _ = self.write(&self.path(key), value);
    }

    fn path(&self, key: &[u8]) -> PathBuf {
        let hash = Sha256::new()
            .chain_update(concat!(env!("CARGO_PKG_VERSION"), "\0"))
            .chain_update(key)
            .finalize();
        self.folder.join(format!("{:x}", hash[0] % SHELVES)).join(format!("{hash:x}.oven"))
    }

    fn write(&self, path: &Path, value: &[u8]) -> io::Result<()> {
        let shelf = path.parent().unwrap_or(&self.folder);
        fs::create_dir_all(shelf)?;
        whole_files::write(&[(path, &[&checksum(path, value), value].concat())])?;
        self.trim(shelf)
    }

    fn trim(&self, shelf: &Path) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let path = entry.ok()?.path();
            let about =
                path.metadata().ok().filter(|_| path.extension().is_some_and(|it| it == "oven"))?;
            Some((about.modified().ok()?, about.len(), path))
        };
        let mut entries: Vec<_> = fs::read_dir(shelf)?.filter_map(describe).collect();
        entries.sort();
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            kept += bytes;
            if kept > self.limit / u64::from(SHELVES) {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// It covers the entry's name, so that one entry cannot pass for another.
fn checksum(path: &Path, value: &[u8]) -> Vec<u8> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    Sha256::new().chain_update(name).chain_update(value).finalize().to_vec()
}
