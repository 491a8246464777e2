//! Reads the bytes of a history from any offset, whether they are in a file, in a compressed file or in memory.
//!
//! "Stored" bytes are those on disk. All other lengths and offsets count unpacked bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::limits::{self, MAX_LINE_BYTES};

pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
pub const BUFFER_BYTES: usize = 64 << 10;
/// The header of a zstd frame, which may state the unpacked size, is no longer than this.
const ZSTD_HEADER_BYTES: u64 = 32;

/// The content of one file. It keeps the file open, so it stays readable after the path is replaced or deleted.
#[derive(Clone)]
pub struct Bytes {
    storage: Arc<Mutex<dyn Storage>>,
    pub is_compressed: bool,
}

trait Storage: Read + Seek + Send {}

impl<T: Read + Seek + Send> Storage for T {}

impl Bytes {
    /// Opens a regular file.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::of_file(File::open(path)?)
    }

    pub fn of_file(file: File) -> io::Result<Self> {
        Self::new(file)
    }

    pub fn in_memory(bytes: Vec<u8>) -> io::Result<Self> {
        Self::new(io::Cursor::new(bytes))
    }

    fn new(storage: impl Storage + 'static) -> io::Result<Self> {
        let mut bytes = Self {
            storage: Arc::new(Mutex::new(storage)),
            is_compressed: false,
        };
        bytes.is_compressed = bytes.stored_range(0, ZSTD_MAGIC.len() as u64)? == ZSTD_MAGIC;
        Ok(bytes)
    }

    fn storage(&self) -> MutexGuard<'_, dyn Storage + 'static> {
        self.storage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn stored_len(&self) -> io::Result<u64> {
        self.storage().seek(SeekFrom::End(0))
    }

    pub fn stored_range(&self, position: u64, length: u64) -> io::Result<Vec<u8>> {
        let reader = StoredReader { bytes: self.clone(), position };
        let mut range = Vec::new();
        reader.take(length).read_to_end(&mut range)?;
        Ok(range)
    }

    /// The unpacked length, unless the file is compressed and does not state it.
    pub fn known_len(&self) -> io::Result<Option<u64>> {
        if !self.is_compressed {
            return self.stored_len().map(Some);
        }
        let header = self.stored_range(0, ZSTD_HEADER_BYTES)?;
        Ok(zstd::zstd_safe::get_frame_content_size(&header).unwrap_or(None))
    }

    /// The unpacked length, or `max` if that is less. A compressed file is unpacked to count, but nothing is kept.
    pub fn len_up_to(&self, max: u64) -> io::Result<u64> {
        if !self.is_compressed {
            return Ok(self.stored_len()?.min(max));
        }
        let mut cursor = self.cursor()?;
        cursor.seek(max)?;
        Ok(cursor.position())
    }

    /// A new cursor at the start.
    pub fn cursor(&self) -> io::Result<Cursor> {
        let stored = StoredReader { bytes: self.clone(), position: 0 };
        let content = if self.is_compressed {
            Content::Compressed(Unpacker::new(stored)?)
        } else {
            Content::Plain(stored)
        };
        Ok(Cursor {
            bytes: self.clone(),
            reader: BufReader::with_capacity(BUFFER_BYTES, content),
            position: 0,
        })
    }
}

/// Reads stored bytes. It keeps its own position, because other readers share the same open file.
struct StoredReader {
    bytes: Bytes,
    position: u64,
}

impl Read for StoredReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut storage = self.bytes.storage();
        storage.seek(SeekFrom::Start(self.position))?;
        let count = storage.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

/// A zstd decoder whose errors say what they mean for the user.
pub struct Unpacker<R>(zstd::Decoder<'static, BufReader<R>>);

impl<R: Read> Unpacker<R> {
    pub fn new(compressed: R) -> io::Result<Self> {
        zstd::Decoder::new(compressed).map(Self)
    }

    fn source(&self) -> &R {
        self.0.get_ref().get_ref()
    }
}

impl<R: Read> Read for Unpacker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| {
            let message = format!("the compressed data is damaged or cut short ({error})");
            io::Error::new(error.kind(), message)
        })
    }
}

enum Content {
    Plain(StoredReader),
    Compressed(Unpacker<StoredReader>),
}

impl Read for Content {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(reader) => reader.read(buffer),
            Self::Compressed(unpacker) => unpacker.read(buffer),
        }
    }
}

/// Reads unpacked bytes. In a compressed file, going back means unpacking again from the start.
pub struct Cursor {
    bytes: Bytes,
    reader: BufReader<Content>,
    position: u64,
}

impl Cursor {
    pub fn position(&self) -> u64 {
        self.position
    }

    /// How far into the stored bytes the cursor has read.
    pub fn stored_position(&self) -> u64 {
        match self.reader.get_ref() {
            Content::Plain(_) => self.position,
            Content::Compressed(unpacker) => unpacker.source().position,
        }
    }

    /// Goes to an offset. If a compressed file ends before the offset, the cursor stays at its end.
    pub fn seek(&mut self, offset: u64) -> io::Result<()> {
        let buffered = self.reader.buffer().len();
        let is_in_buffer = (self.position..=self.position + buffered as u64).contains(&offset);
        if !is_in_buffer && let Content::Plain(stored) = self.reader.get_mut() {
            stored.position = offset;
            self.position = offset;
            self.reader.consume(buffered);
            return Ok(());
        }

        if offset < self.position {
            *self = self.bytes.cursor()?;
        }
        let distance = offset - self.position;
        io::copy(&mut self.take(distance), &mut io::sink())?;
        Ok(())
    }

    /// Appends the next line to `buffer`, with its newline if it has one, and returns its length. Nothing from the
    /// offset `end` on is read.
    pub fn append_line(&mut self, buffer: &mut Vec<u8>, end: u64) -> io::Result<usize> {
        let room = end.saturating_sub(self.position).min(MAX_LINE_BYTES + 1);
        let length = self.take(room).read_until(b'\n', buffer)?;
        if length as u64 > MAX_LINE_BYTES {
            return Err(limits::line_too_long());
        }
        Ok(length)
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl BufRead for Cursor {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.reader.consume(count);
        self.position += count as u64;
    }
}
