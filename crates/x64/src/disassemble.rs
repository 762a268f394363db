//! Machine code as text, for `-XX:+PrintAssembly` and for tests.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions};

/// One line for each instruction of `bytes`, which lie at `address`.
pub fn disassemble(bytes: &[u8], address: u64) -> String {
    instructions(bytes, address).map(|(address, text)| format!("{address:#06x}  {text}\n")).collect()
}

/// Each instruction's address, and its text in Intel syntax. Tables and constants after the code are decoded like the rest.
pub fn instructions(bytes: &[u8], address: u64) -> impl Iterator<Item = (u64, String)> {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);

    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).into_iter().map(move |instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip(), text)
    })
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
