//! Where the parts of a valid class file are, so that mutations can aim at them.

use anyhow::{Result, anyhow};
use longship_classfile::{Body, ClassFile};
use std::ops::Range;

pub const UTF8_TAG: u8 = 1;

/// All positions are offsets into `bytes`.
pub struct Layout {
    pub bytes: Vec<u8>,
    /// Each entry of the constant pool, from its tag.
    pub constants: Vec<Range<usize>>,
    pub methods: Vec<MethodLayout>,
}

pub struct MethodLayout {
    /// `max_stack` is eight bytes before this and `max_locals` six. The exception table's length comes right after.
    pub code: Range<usize>,
    pub instructions: Vec<usize>,
    pub handler_count: usize,
}

impl Layout {
    pub fn new(bytes: Vec<u8>) -> Result<Self> {
        let class = ClassFile::parse(&bytes).map_err(|error| anyhow!("{error}"))?;
        let mut methods = Vec::new();
        for method in &class.methods {
            let Some(code) = &method.code else { continue };
            let body = Body::decode(method, &class.pool).map_err(|error| anyhow!("{error}"))?;
            // The parser borrows the code from the file's bytes.
            let start = code.bytes.as_ptr().addr() - bytes.as_ptr().addr();
            methods.push(MethodLayout {
                code: start..start + code.bytes.len(),
                instructions: body.positions().map(|position| start + usize::from(body.bci(position))).collect(),
                handler_count: code.handlers().len(),
            });
        }
        Ok(Self { constants: constants(&bytes), methods, bytes })
    }

    /// The offset of the class's access flags, which its members and attributes follow.
    pub fn pool_end(&self) -> usize {
        self.constants.last().expect("a class has at least its name").end
    }
}

pub fn word_at(bytes: &[u8], offset: usize) -> u16 {
    u16::from_be_bytes([bytes[offset], bytes[offset + 1]])
}

fn constants(bytes: &[u8]) -> Vec<Range<usize>> {
    let (mut entries, mut offset, mut index) = (Vec::new(), 10, 1);
    while index < word_at(bytes, 8) {
        let (size, slots) = match bytes[offset] {
            UTF8_TAG => (3 + usize::from(word_at(bytes, offset + 1)), 1),
            5 | 6 => (9, 2),
            7 | 8 | 16 | 19 | 20 => (3, 1),
            15 => (4, 1),
            _ => (5, 1),
        };
        entries.push(offset..offset + size);
        offset += size;
        index += slots;
    }
    entries
}
