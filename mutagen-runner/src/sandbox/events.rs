//! The runner's side of the file in which a job's processes log their events.

use mutagen::__private::{LOG_HEADER, LOG_MARK, LOG_ROOM};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

const END_OF_ROOM: u64 = (LOG_HEADER + LOG_ROOM) as u64;

pub struct Events(File);

impl Events {
    pub fn create(path: &Path) -> io::Result<Events> {
        let mut options = File::options();
        let mut file = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(true)
            .open(path)?;
        // A hole would turn a full disk into a crash of the test that first writes there.
        file.write_all(
            &[
                &LOG_MARK[..],
                &vec![0; END_OF_ROOM as usize - LOG_MARK.len()],
            ]
            .concat(),
        )?;
        Ok(Events(file))
    }

    /// Gives the lines that have been logged, and empties the log.
    pub fn take(&mut self) -> io::Result<String> {
        let (file, mut count) = (&mut self.0, [0; 4]);
        file.seek(SeekFrom::Start(LOG_MARK.len() as u64))?;
        file.read_exact(&mut count)?;
        let mut room = vec![0; LOG_ROOM.min(u32::from_ne_bytes(count) as usize)];
        file.read_exact(&mut room)?;
        file.seek(SeekFrom::Start(LOG_MARK.len() as u64))?;
        file.write_all(&vec![0; count.len() + room.len()])?;

        let mut appended = Vec::new();
        if file.seek(SeekFrom::End(0))? > END_OF_ROOM {
            file.seek(SeekFrom::Start(END_OF_ROOM))?;
            file.read_to_end(&mut appended)?;
            file.set_len(END_OF_ROOM)?;
        }
        // A process that was killed between taking its place and filling it leaves a gap.
        let end_of_lines = |part: &[u8]| memchr::memrchr(b'\n', part).map_or(0, |at| at + 1);
        let parts = room.split(|&byte| byte == 0).chain([&appended[..]]);
        Ok(parts
            .map(|part| String::from_utf8_lossy(&part[..end_of_lines(part)]))
            .collect())
    }
}

/// Changes with each event of a log, and when any other file grows.
pub type Progress = (u64, [u8; LOG_HEADER]);

pub fn progress(path: &Path) -> Option<Progress> {
    let (mut file, mut header) = (File::open(path).ok()?, [0; LOG_HEADER]);
    _ = file.read(&mut header);
    Some((file.metadata().ok()?.len(), header))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_lines_are_taken_once_from_the_room_and_from_after_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut events = Events::create(file.path()).unwrap();
        let (before, room) = (progress(file.path()), b"one\ntw\0\0three\n");
        let count = (room.len() as u32).to_ne_bytes();
        (&file)
            .write_all(&[&LOG_MARK[..], &count, room].concat())
            .unwrap();
        assert_ne!(progress(file.path()), before);
        (&file).seek(SeekFrom::End(0)).unwrap();
        (&file).write_all(b"four\n").unwrap();
        assert_eq!(events.take().unwrap(), "one\nthree\nfour\n");
        assert_eq!(events.take().unwrap(), "");
    }
}
