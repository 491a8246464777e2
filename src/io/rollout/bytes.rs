//! The bytes of a history, from any offset: those of a file, of a compressed file, or in memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use super::{MAX_BYTES, MAX_LINE_BYTES};
use crate::engine::history::read::document;

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// Enough to tell the format of a file by.
const START_BYTES: u64 = 256 << 10;

/// Whether a file is a rollout or has an item on each line, judging by its start alone.
pub fn starts_like_history(path: &Path) -> bool {
    let mut start = Vec::new();
    // Looking at a pipe would use it up.
    path.is_file()
        && File::open(path)
            .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
            .is_ok()
        && (start.starts_with(ZSTD_MAGIC)
            || document::format_of_lines(path, &encoding_rs::UTF_8.decode(&start).0).is_some())
}

/// Holds its file open, so it stays readable after the path is replaced or deleted.
#[derive(Clone)]
pub struct Bytes {
    stored: Arc<Mutex<dyn Stored>>,
    pub is_compressed: bool,
}

trait Stored: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stored for T {}

impl Bytes {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() {
            Self::new(file)
        } else {
            Self::of_stream(file)
        }
    }

    /// A pipe can be read only once, and an item is read again whenever it is shown.
    pub fn of_stream(stream: impl Read) -> io::Result<Self> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut stream.take(MAX_BYTES + 1), &mut copy)?;
        Self::new(copy)
    }

    pub fn in_memory(bytes: Vec<u8>) -> io::Result<Self> {
        Self::new(io::Cursor::new(bytes))
    }

    fn new(stored: impl Stored + 'static) -> io::Result<Self> {
        let plain = Self {
            stored: Arc::new(Mutex::new(stored)),
            is_compressed: false,
        };
        Ok(Self {
            is_compressed: plain.stored_range(0, 4)? == ZSTD_MAGIC,
            ..plain
        })
    }

    pub fn stored_len(&self) -> io::Result<u64> {
        self.stored
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .seek(SeekFrom::End(0))
    }

    pub fn stored_range(&self, position: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        At { bytes: self.clone(), position }
            .take(length)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The unpacked size, unless the file is compressed and does not state it.
    pub fn known_len(&self) -> io::Result<Option<u64>> {
        if self.is_compressed {
            Ok(zstd::zstd_safe::get_frame_content_size(&self.stored_range(0, 32)?)
                .ok()
                .flatten())
        } else {
            self.stored_len().map(Some)
        }
    }

    /// How many of the first `most` unpacked bytes exist. Unpacking to count them keeps none.
    pub fn len_up_to(&self, most: u64) -> io::Result<u64> {
        if !self.is_compressed {
            return Ok(self.stored_len()?.min(most));
        }
        let mut cursor = self.cursor()?;
        cursor.seek(most)?;
        Ok(cursor.position())
    }

    pub fn cursor(&self) -> io::Result<Cursor> {
        let at = At { bytes: self.clone(), position: 0 };
        let stream = if self.is_compressed {
            Stream::Packed(zstd::Decoder::new(at)?)
        } else {
            Stream::Plain(at)
        };
        Ok(Cursor {
            bytes: self.clone(),
            reader: BufReader::with_capacity(64 << 10, stream),
            position: 0,
        })
    }

    /// Up to `length` bytes from the start, unpacked.
    pub fn head(&self, length: u64) -> io::Result<Vec<u8>> {
        let mut head = Vec::new();
        self.cursor()?.take(length).read_to_end(&mut head)?;
        Ok(head)
    }

    /// Enough of the start to tell the format by, ending with a whole line.
    pub fn start(&self) -> io::Result<Vec<u8>> {
        let (mut cursor, mut start) = (self.cursor()?, Vec::new());
        (&mut cursor).take(START_BYTES).read_to_end(&mut start)?;
        if memchr::memchr_iter(b'\n', &start).nth(1).is_none() {
            cursor.take(MAX_LINE_BYTES / 16).read_until(b'\n', &mut start)?;
        }
        Ok(start)
    }
}

/// Reads from a place of its own in bytes that others read too.
struct At {
    bytes: Bytes,
    position: u64,
}

impl Read for At {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut stored = self.bytes.stored.lock().unwrap_or_else(PoisonError::into_inner);
        stored.seek(SeekFrom::Start(self.position))?;
        let count = stored.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

enum Stream {
    Plain(At),
    Packed(zstd::Decoder<'static, BufReader<At>>),
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(at) => at.read(buffer),
            Self::Packed(decoder) => decoder.read(buffer).map_err(|error| {
                io::Error::new(
                    error.kind(),
                    format!("the compressed data is damaged or cut short ({error})"),
                )
            }),
        }
    }
}

/// Reads unpacked bytes. In a compressed file, going back means unpacking again from the start.
pub struct Cursor {
    bytes: Bytes,
    reader: BufReader<Stream>,
    position: u64,
}

impl Cursor {
    pub fn position(&self) -> u64 {
        self.position
    }

    /// How far into the stored bytes it has read.
    pub fn stored_position(&self) -> u64 {
        match self.reader.get_ref() {
            Stream::Plain(_) => self.position,
            Stream::Packed(decoder) => decoder.get_ref().get_ref().position,
        }
    }

    /// Goes to an offset. A compressed file that ends before it leaves the cursor at its end.
    pub fn seek(&mut self, offset: u64) -> io::Result<()> {
        let buffered = self.reader.buffer().len();
        let is_near = offset
            .checked_sub(self.position)
            .is_some_and(|ahead| ahead <= buffered as u64);
        if let (false, Stream::Plain(at)) = (is_near, self.reader.get_mut()) {
            (at.position, self.position) = (offset, offset);
            self.reader.consume(buffered);
        } else if offset < self.position {
            *self = self.bytes.cursor()?;
        }
        let ahead = offset - self.position;
        io::copy(&mut self.take(ahead), &mut io::sink()).map(drop)
    }

    /// Appends the next line, with its newline if it has one, and reads nothing from `end` on.
    pub fn line_into(&mut self, buffer: &mut Vec<u8>, end: u64) -> io::Result<usize> {
        let room = end.saturating_sub(self.position).min(MAX_LINE_BYTES + 1);
        match self.take(room).read_until(b'\n', buffer)? {
            length if length as u64 > MAX_LINE_BYTES => Err(io::Error::other(format!(
                "the line is over the limit of {} MiB",
                MAX_LINE_BYTES >> 20
            ))),
            length => Ok(length),
        }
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
