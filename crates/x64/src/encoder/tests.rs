//! The encoder against an independent decoder.

use super::*;
use iced_x86::{Decoder, DecoderOptions, Register};
use longship_codegen::Width::{W8, W16, W32, W64};

fn number(register: Register) -> Option<u8> {
    (register != Register::None).then(|| register as u8 - Register::RAX as u8)
}

#[test]
fn every_address_decodes_to_itself() {
    let registers = || (0..16).map(Some).chain([None]);
    for base in registers() {
        for index in registers().filter(|&index| index != Some(RSP)) {
            for displacement in [0, 127, -128, 128, i32::MIN] {
                let memory = Memory { base, index, shift: index.unwrap_or(0) & 3, displacement };
                let mut code = Encoder::default();
                code.mov(W64, R9, Operand::Memory(memory));
                code.vex(vector::FLOAT_ADD.scalar(W64), false, 9, 3, Operand::Memory(memory));
                let bytes = code.bytes;
                let decoded = Decoder::new(64, &bytes, DecoderOptions::NONE).into_iter().map(|instruction| {
                    let memory = Memory {
                        base: number(instruction.memory_base()),
                        index: number(instruction.memory_index()),
                        shift: instruction.memory_index_scale().ilog2() as u8,
                        displacement: instruction.memory_displacement32() as i32,
                    };
                    (instruction.op0_register(), memory)
                });
                assert_eq!(decoded.collect::<Vec<_>>(), [(Register::R9, memory), (Register::XMM9, memory)]);
            }
        }
    }
}

#[test]
fn instructions_decode_to_their_names() {
    type Case = (fn(&mut Encoder), &'static str);
    let cases: &[Case] = &[
        (|code| code.mov(W8, field(RAX, 1), RSI), "mov [rax+1], sil"),
        (|code| code.mov(W16, field(R13, 0), -2), "mov word ptr [r13], 0xfffe"),
        (|code| code.mov_constant(R8, 1 << 40), "mov r8, 0x10000000000"),
        (|code| code.movsx(W8, RAX, RDI), "movsx eax, dil"),
        (|code| code.movzx(W16, R9, RCX), "movzx r9d, cx"),
        (|code| code.sub(W8, RAX, RCX), "sub al, cl"),
        (|code| code.test(W8, R11, 1), "test r11b, 1"),
        (|code| code.cdq(W64), "cqo"),
        (|code| code.idiv(W32, RCX), "idiv ecx"),
        (|code| code.btr(W32, field(RAX, 0), 8), "btr dword ptr [rax], 8"),
        (|code| code.btc(W64, RAX, 63), "btc rax, 0x3f"),
        (|code| code.shiftx(ShiftOp::Right, W64, RAX, RCX, RDX), "sarx rax, rcx, rdx"),
        (|code| code.cmov(Flag::Parity, W64, RAX, RCX), "cmovp rax, rcx"),
        (|code| code.push(R12), "push r12"),
        (|code| code.pop(RBP), "pop rbp"),
        (|code| code.movq_from_xmm(RAX, XMM1), "movq rax, xmm1"),
        (|code| code.jmp_indirect(R11), "jmp r11"),
    ];
    for (emit, text) in cases {
        let mut code = Encoder::default();
        emit(&mut code);
        let decoded: Vec<_> = crate::disassemble::instructions(&code.bytes, 0).map(|(_, text)| text).collect();
        assert_eq!(decoded, [*text]);
    }
}
