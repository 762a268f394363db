//! Machine code with the source lines that it came from.

use crate::Subject;
use crate::arch::disassemble::disassemble;
use longship_compiler::interface::Origin;

pub(crate) fn listing(subject: &Subject<'_>, bytes: &[u8], address: usize, origins: &[(u32, Origin)]) -> String {
    let mut text = format!("Compiled method {} {} ({} bytes of code)\n", subject.id, subject.name, bytes.len());
    let (mut start, mut last_place) = (0, String::new());
    let mut list_up_to = |text: &mut String, end: usize| {
        *text += &disassemble(&bytes[start..end], (address + start) as u64);
        start = end;
    };
    for &(offset, origin) in origins {
        let place = (subject.describe)(origin);
        if place != last_place {
            list_up_to(&mut text, offset as usize);
            text += &format!("  ; {}\n", place.escape_debug());
            last_place = place;
        }
    }
    list_up_to(&mut text, bytes.len());
    text
}
