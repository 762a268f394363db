//! Assembles bytecode from text.
//!
//! The text is words: mnemonics with their operands, and labels, which end in a colon. A local is always an operand
//! (`iload 0`), constants are `int 5`, `long 5`, `float 5`, `double 5` and `null`, a field is `Class.name:I` and a method
//! `Class.name(I)V`. `switch 1=one,5=five default` and `catch from to handler Class` (or `any`) name labels.

use longship_classfile::builder::{ClassBuilder, CodeSpec};
use longship_classfile::{AccessFlags, Body, ClassFile, Position};
use rustc_hash::FxHashMap;

/// Runs of consecutive opcodes, each with its first.
const MNEMONICS: [(u8, &str); 10] = [
    (0x00, "nop null"),
    (0x15, "iload lload fload dload aload"),
    (0x2e, "iaload laload faload daload aaload baload caload saload istore lstore fstore dstore astore"),
    (0x4f, "iastore lastore fastore dastore aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1"),
    (
        0x5e,
        "dup2_x2 swap iadd ladd fadd dadd isub lsub fsub dsub imul lmul fmul dmul idiv ldiv fdiv ddiv irem lrem frem",
    ),
    (0x73, "drem ineg lneg fneg dneg ishl lshl ishr lshr iushr lushr iand land ior lor ixor lxor iinc i2l i2f i2d l2i"),
    (0x89, "l2f l2d f2i f2l f2d d2i d2l d2f i2b i2c i2s lcmp fcmpl fcmpg dcmpl dcmpg ifeq ifne iflt ifge ifgt ifle"),
    (0x9f, "if_icmpeq if_icmpne if_icmplt if_icmpge if_icmpgt if_icmple if_acmpeq if_acmpne goto"),
    (0xab, "switch ireturn lreturn freturn dreturn areturn return getstatic putstatic getfield putfield invokevirtual"),
    (
        0xb7,
        "invokespecial invokestatic invokeinterface invokedynamic new newarray anewarray arraylength athrow checkcast \
            instanceof monitorenter monitorexit wide multianewarray ifnull ifnonnull",
    ),
];
const ARRAY_TYPES: [&str; 8] = ["boolean", "char", "float", "double", "byte", "short", "int", "long"];
const MAX_STACK: u16 = 16;

pub(super) struct Assembly {
    pub body: Body,
    pub labels: FxHashMap<String, Position>,
    /// The class or member that an instruction names.
    pub symbols: FxHashMap<Position, String>,
    /// By pool index.
    pub catch_classes: FxHashMap<u16, String>,
}

/// The class, the name and the descriptor of a field or a method.
pub(super) fn split_member(member: &str) -> (&str, &str, &str) {
    let (class, rest) = member.split_once('.').unwrap_or_else(|| panic!("{member} names no class"));
    let (name, descriptor) = rest.split_at(rest.find(['(', ':']).unwrap_or_else(|| panic!("{member} has no type")));
    (class, name, descriptor.trim_start_matches(':'))
}

fn opcode(mnemonic: &str) -> u8 {
    let find = |&(first, run): &(u8, &str)| Some(first + run.split_whitespace().position(|it| it == mnemonic)? as u8);
    MNEMONICS.iter().find_map(find).unwrap_or_else(|| panic!("{mnemonic} is no instruction"))
}

fn number<T: std::str::FromStr>(word: &str) -> T {
    word.parse().unwrap_or_else(|_| panic!("{word} is no such number"))
}

struct Assembler<'t> {
    words: std::str::SplitWhitespace<'t>,
    class: ClassBuilder,
    bytes: Vec<u8>,
    locals: u16,
    /// For each use of a label: where its offset goes, in how many bytes, and from which instruction it counts.
    jumps: Vec<(&'t str, usize, usize, usize)>,
}

pub(super) fn assemble(access: AccessFlags, descriptor: &str, text: &str) -> Assembly {
    let (words, class) = (text.split_whitespace(), ClassBuilder::new("Test"));
    let mut assembler = Assembler { words, class, bytes: Vec::new(), locals: 0, jumps: Vec::new() };
    let (mut labels, mut offsets, mut symbols) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let (mut position, mut catches) = (Position(0), Vec::new());
    while let Some(word) = assembler.words.next() {
        if let Some(label) = word.strip_suffix(':') {
            labels.insert(label.to_owned(), position);
            offsets.insert(label, assembler.bytes.len());
        } else if word == "catch" {
            catches.push([(); 4].map(|()| assembler.word()));
        } else {
            symbols.extend(assembler.instruction(word).map(|symbol| (position, symbol.to_owned())));
            position = position.next();
        }
    }
    let Assembler { mut class, mut bytes, locals, jumps, .. } = assembler;
    for (label, at, size, from) in jumps {
        bytes[at..at + size].copy_from_slice(&(offsets[label] as i32 - from as i32).to_be_bytes()[4 - size..]);
    }
    let mut catch_classes = FxHashMap::default();
    let handler = |[start, end, target, caught]: [&str; 4]| {
        let index = if caught == "any" { 0 } else { class.class(caught) };
        catch_classes.insert(index, caught.to_owned());
        [offsets[start] as u16, offsets[end] as u16, offsets[target] as u16, index]
    };
    let handlers: Vec<_> = catches.into_iter().map(handler).collect();
    let max_locals = locals.max(argument_slots(descriptor) + u16::from(!access.contains(AccessFlags::STATIC)));
    class.method(
        access,
        "test",
        descriptor,
        CodeSpec { handlers: &handlers, ..CodeSpec::new(MAX_STACK, max_locals, &bytes) },
    );
    let file = class.finish();
    let file = ClassFile::parse(&file).expect("the class is well formed");
    Assembly {
        body: Body::decode(&file.methods[0], &file.pool).expect("the code is well formed"),
        labels,
        symbols,
        catch_classes,
    }
}

/// The field types in a descriptor, a method's result included.
pub(super) fn types_in(descriptor: &str) -> Vec<&str> {
    let (mut types, mut rest) = (Vec::new(), descriptor);
    while !rest.is_empty() {
        rest = rest.trim_start_matches(['(', ')']);
        let element = rest.trim_start_matches('[');
        let length = if element.starts_with('L') { element.find(';').expect("a class name ends") + 1 } else { 1 };
        let (first, others) = rest.split_at(rest.len() - element.len() + length);
        types.push(first);
        rest = others;
    }
    types
}

fn argument_slots(descriptor: &str) -> u16 {
    types_in(descriptor).iter().rev().skip(1).map(|&it| if matches!(it, "J" | "D") { 2 } else { 1 }).sum()
}

impl<'t> Assembler<'t> {
    fn word(&mut self) -> &'t str {
        self.words.next().expect("an operand follows")
    }

    fn jump(&mut self, label: &'t str, size: usize, from: usize) {
        self.jumps.push((label, self.bytes.len(), size, from));
        self.bytes.resize(self.bytes.len() + size, 0);
    }

    fn constant(&mut self, mnemonic: &str) {
        let word = self.word();
        let (opcode, index) = match mnemonic {
            "int" => (0x13, self.class.integer(number(word))),
            "float" => (0x13, self.class.float(number(word))),
            "long" => (0x14, self.class.long(number(word))),
            _ => (0x14, self.class.double(number(word))),
        };
        self.bytes.push(opcode);
        self.bytes.extend(index.to_be_bytes());
    }

    /// Returns the symbol that the instruction names.
    fn instruction(&mut self, mnemonic: &str) -> Option<&'t str> {
        if matches!(mnemonic, "int" | "long" | "float" | "double") {
            self.constant(mnemonic);
            return None;
        }
        let (start, opcode) = (self.bytes.len(), opcode(mnemonic));
        self.bytes.push(opcode);
        match opcode {
            0x15..=0x19 | 0x36..=0x3a | 0x84 => {
                let local: u8 = number(self.word());
                self.locals = self.locals.max(u16::from(local) + if mnemonic.starts_with(['l', 'd']) { 2 } else { 1 });
                let amount = (mnemonic == "iinc").then(|| number::<i8>(self.word()) as u8);
                self.bytes.extend([local].into_iter().chain(amount));
            }
            0x99..=0xa7 | 0xc6 | 0xc7 => {
                let label = self.word();
                self.jump(label, 2, start);
            }
            0xab => {
                let (cases, default) = (self.word().split(','), self.word());
                self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
                self.jump(default, 4, start);
                self.bytes.extend((cases.clone().count() as u32).to_be_bytes());
                for (key, label) in cases.map(|case| case.split_once('=').expect("a case has a label")) {
                    self.bytes.extend(number::<i32>(key).to_be_bytes());
                    self.jump(label, 4, start);
                }
            }
            0xbc => {
                let element = self.word();
                self.bytes.push(4 + ARRAY_TYPES.iter().position(|&it| it == element).expect("a primitive type") as u8);
            }
            0xb2..=0xb9 | 0xbb | 0xbd | 0xc0 | 0xc1 | 0xc5 => return Some(self.symbol(opcode)),
            _ => {}
        }
        None
    }

    fn symbol(&mut self, opcode: u8) -> &'t str {
        let symbol = self.word();
        if opcode > 0xb9 {
            self.bytes.extend(self.class.class(symbol).to_be_bytes());
            let dimensions = (opcode == 0xc5).then(|| number::<u8>(self.word()));
            self.bytes.extend(dimensions);
            return symbol;
        }
        let (class, name, descriptor) = split_member(symbol);
        let index = match opcode {
            0xb2..=0xb5 => self.class.field_ref(class, name, descriptor),
            0xb9 => self.class.interface_method_ref(class, name, descriptor),
            _ => self.class.method_ref(class, name, descriptor),
        };
        self.bytes.extend(index.to_be_bytes());
        if opcode == 0xb9 {
            self.bytes.extend([argument_slots(descriptor) as u8 + 1, 0]);
        }
        symbol
    }
}
