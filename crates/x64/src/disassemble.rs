//! Machine code as text, for `-XX:+PrintAssembly` and for tests.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};

/// One line in Intel syntax for each instruction of `bytes`, which lie at `address`. Tables and constants after the
/// code are decoded like the rest.
pub fn disassemble(bytes: &[u8], address: u64) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);

    let mut text = String::new();
    for instruction in Decoder::with_ip(64, bytes, address, DecoderOptions::NONE) {
        text += &format!("{:#06x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::disassemble;

    #[test]
    fn branch_targets_are_absolute() {
        let text = disassemble(&[0x8d, 0x04, 0x37, 0xeb, 0xfb], 0x1000);
        assert_eq!(text, "0x1000  lea eax, [rdi+rsi]\n0x1003  jmp short 0x1000\n");
    }
}
