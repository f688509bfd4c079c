//! What passes between the runner and a supervisor.

use crate::system::process::{Ending, Launch};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

/// Ends whatever a test binary prints before it becomes a supervisor.
pub const GREETING: &str = "mutagen supervisor ready\n";

/// The first message. The answer is a [`Readiness`].
#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub confinement: Confinement,
    /// A file that the supervisor tries to overwrite, with the rights of a command.
    pub bait: Option<PathBuf>,
}

/// Where a supervisor's commands may write.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Confinement {
    Anywhere,
    /// Below these paths.
    Paths {
        files: Vec<PathBuf>,
        /// Cargo makes programs in these.
        builds: Vec<PathBuf>,
    },
    /// In these mounts, in a mount namespace where all else is read-only.
    Mounts {
        /// Each comes after those that it is inside.
        mounts: Vec<Mount>,
        /// Where what is written to overlays is kept until the command ends.
        scratch: PathBuf,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mount {
    pub at: PathBuf,
    pub content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    /// These directories, the first on top. Writes are thrown away after each command.
    Overlay(Vec<PathBuf>),
    /// An overlay of what is really there. Where the kernel refuses that, it stays read-only.
    OverlayIfPossible,
    /// This real file or directory, in which writes last.
    Real(PathBuf),
    /// The socket or pipe that is really there, for as long as it is.
    Socket,
}

/// Why the confinement could not be set up, if so.
pub type Readiness = Result<(), String>;

#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    pub launch: Launch,
    /// End it once any of its processes uses more. What is only reserved does not count.
    pub memory: Option<u64>,
    pub clock: Option<Duration>,
    /// Give up once this file has not grown for this long.
    pub stall: Option<(PathBuf, Duration)>,
    /// From this time on, give up if nothing could wake the command.
    pub deadlock_after: Option<Duration>,
    /// Give up, with a failure, once the output has this text.
    pub stop_at: Option<String>,
    /// Reading processor time costs too much to do for every command.
    pub is_metered: bool,
    /// Asks for [`Reply::contacts`].
    pub is_observed: bool,
    /// It can neither reach an address nor take one, where the system can see to that.
    pub is_offline: bool,
    /// Where it can be observed, kill it at its first attempt to start a program, use a socket, signal
    /// another process, or write anywhere but below these paths, which have no link in them.
    pub sealed_in: Option<Vec<PathBuf>>,
    /// Kill it before it touches any of these, which stand for data that has not been copied.
    pub stand_ins: Vec<PathBuf>,
    /// What is below the overlays has changed.
    pub needs_new_mounts: bool,
    /// Takes the whole of standard output, which is otherwise cut to a bound with standard error.
    pub stdout: Option<PathBuf>,
}

/// The answer to a request, unless the command could not be started.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub ending: Ending,
    pub output: String,
    pub time: Duration,
    /// The processor time that it had, if it was metered.
    pub busy: Duration,
    /// The first few paths that only confinement kept it from changing.
    pub refused: Vec<PathBuf>,
    /// It changed an overlay.
    pub wrote: bool,
    /// A program, such as `sudo`, that it started and that confinement denied its privileges.
    pub unprivileged: Option<PathBuf>,
    /// The stand-ins for which it was killed. If there are any, the rest tells nothing.
    pub lacked: Vec<PathBuf>,
    /// `None` unless they were asked for, and the system could observe all of them.
    pub contacts: Option<Contacts>,
}

impl Reply {
    pub fn new(ending: Ending) -> Reply {
        Reply {
            ending,
            output: String::new(),
            time: Duration::ZERO,
            busy: Duration::ZERO,
            refused: Vec::new(),
            wrote: false,
            unprivileged: None,
            lacked: Vec::new(),
            contacts: None,
        }
    }
}

/// What a command and its descendants used or tried to use, whether or not that worked.
///
/// Paths are absolute, and otherwise as they were named: no link in them is resolved. The places
/// where the loader looked in vain for a program's libraries may be left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contacts {
    /// What it found by a link or a new name of its own making is here by the old name too.
    pub files: BTreeMap<PathBuf, Look>,
    /// Any program after the command's own.
    pub started_program: bool,
    /// One with an address, which may lead outside the command.
    pub used_socket: bool,
    /// What it made, changed or removed. Each is among the files too.
    pub written: BTreeSet<PathBuf>,
}

impl Contacts {
    /// Of two looks at one file, the greater stands.
    pub fn add_file(&mut self, path: PathBuf, look: Look) {
        let known = self.files.entry(path).or_insert(look);
        *known = look.max(*known);
    }
}

/// How much a command may have learned of a file. The greater includes the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Look {
    /// Whether it exists, its metadata, or where it leads.
    Examined,
    /// It was opened for reading, listed or executed.
    Read,
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    to.write_all(&[&bytes.len().to_ne_bytes()[..], &bytes].concat())?;
    to.flush()
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    from.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    from.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
