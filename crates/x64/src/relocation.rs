//! Giving code its place in the window.

use longship_compiler::interface::{Relocation, Symbol};

/// Stands in for a number until it is known, and makes an instruction take its form with the widest immediate.
pub(crate) const PLACEHOLDER_32: i32 = i32::MAX;
pub(crate) const PLACEHOLDER_64: i64 = i64::MAX;

fn field<const SIZE: usize>(bytes: &mut [u8], offset: u32) -> &mut [u8; SIZE] {
    bytes[offset as usize..].first_chunk_mut().expect("a relocation lies inside the code")
}

/// Moves tier-0 code that was assembled for offset 0 to `start`. Each of `calls` is the place of a distance to code outside.
pub fn move_code(bytes: &mut [u8], calls: &[u32], start: u32) {
    for &offset in calls {
        let distance = field(bytes, offset);
        *distance = u32::from_le_bytes(*distance).wrapping_sub(start).to_le_bytes();
    }
}

/// Fills in optimized code that is to lie at `start`. `value_of` gives a symbol's number, or its offset in the window.
pub fn link(bytes: &mut [u8], relocations: &[Relocation], start: u32, value_of: impl Fn(Symbol) -> u64) {
    for &Relocation { offset, symbol } in relocations {
        let value = value_of(symbol);
        match symbol {
            Symbol::Metadata(_) | Symbol::InterfaceCacheEntry(_) => {
                *field(bytes, offset) = (value as u32).to_le_bytes()
            }
            Symbol::Header(_) => *field(bytes, offset) = value.to_le_bytes(),
            // The field ends its instruction, from where the distance counts.
            Symbol::RootCell(_) | Symbol::Kernel(_) | Symbol::Stub(_) => {
                *field(bytes, offset) = (value as u32).wrapping_sub(start + offset + 4).to_le_bytes();
            }
        }
    }
}

/// Lets every processor execute code that has just been written. Here their caches see to that.
pub fn publish(_code: std::ops::Range<usize>) {}
