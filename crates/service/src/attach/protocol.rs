//! Version 1 of the attach protocol, which the tools of every JDK speak. A request is five strings, each ended by a zero byte:
//! the version, an operation and three arguments. A reply is a status on a line of its own, and then text.

use std::io::{self, BufRead, BufReader, Read, Write};

pub(super) const VERSION: &str = "1";
const MAX_REQUEST_SIZE: u64 = 256 << 10;

const FAILED: i32 = -1;
const BAD_VERSION: i32 = 101;

#[derive(Debug, PartialEq)]
pub(super) struct Request {
    pub operation: String,
    pub arguments: [String; 3],
}

/// A status other than 0, and why.
#[derive(Debug, PartialEq)]
pub(super) struct Failure(i32, String);

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self(FAILED, reason)
    }
}

pub(super) fn read_request(peer: impl Read) -> Result<Request, Failure> {
    let mut peer = BufReader::new(peer.take(MAX_REQUEST_SIZE));
    let mut next = || {
        let mut bytes = Vec::new();
        peer.read_until(0, &mut bytes).map_err(|error| format!("Cannot read the request: {error}"))?;
        match bytes.pop() {
            Some(0) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            _ => Err(format!("The request is cut short, or longer than {MAX_REQUEST_SIZE} bytes")),
        }
    };
    if next()? != VERSION {
        return Err(Failure(BAD_VERSION, format!("Longship speaks version {VERSION} of the attach protocol")));
    }
    Ok(Request { operation: next()?, arguments: [next()?, next()?, next()?] })
}

pub(super) fn write_reply(mut peer: impl Write, reply: Result<String, Failure>) -> io::Result<()> {
    let (status, text) = reply.map_or_else(|Failure(status, reason)| (status, reason + "\n"), |text| (0, text));
    peer.write_all(format!("{status}\n{text}").as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_five_strings() {
        let arguments = ["Thread.print -l", "", ""].map(String::from);
        let request = read_request(&b"1\0jcmd\0Thread.print -l\0\0\0"[..]);
        assert_eq!(request, Ok(Request { operation: "jcmd".into(), arguments }));
    }

    #[test]
    fn any_other_request_fails() {
        assert!(matches!(read_request(&b"2\09\0jcmd\0help\0"[..]), Err(Failure(BAD_VERSION, _))));
        assert!(matches!(read_request(&b"1\0jcmd\0help"[..]), Err(Failure(FAILED, _))));
        assert!(matches!(read_request(io::repeat(b'1')), Err(Failure(FAILED, _))));
    }
}
