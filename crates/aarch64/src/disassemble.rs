//! Machine code as text, for `-XX:+PrintAssembly` and for tests.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

/// One line for each instruction of `bytes`, which lie at `address`.
pub fn disassemble(bytes: &[u8], address: u64) -> String {
    instructions(bytes, address).map(|(address, text)| format!("{address:#06x}  {text}\n")).collect()
}

/// Each instruction's address, and its text. Tables and constants after the code are decoded like the rest.
pub fn instructions(bytes: &[u8], address: u64) -> impl Iterator<Item = (u64, String)> {
    (address..).step_by(4).zip(bytes.as_chunks::<4>().0).map(|(address, word)| (address, text(word, address)))
}

fn text(word: &[u8; 4], address: u64) -> String {
    let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
        return format!(".word {:#010x}", u32::from_le_bytes(*word));
    };
    let text = instruction.to_string();
    // The decoder gives a target as `$+distance`.
    let origin = if instruction.opcode == Opcode::ADRP { address & !0xfff } else { address };
    let distance = instruction.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => Some(distance),
        _ => None,
    });
    match text.split_once('$').zip(distance) {
        Some(((start, _), distance)) => format!("{start}{:#x}", origin.wrapping_add_signed(distance)),
        None => text,
    }
}
