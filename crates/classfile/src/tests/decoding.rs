use super::{decode, decode_in};
use crate::Instruction::*;
use crate::builder::{ClassBuilder, CodeSpec};
use crate::{BinaryOp, Body, Condition, InvokeKind, Kind, Operands, Position, StackOp};

#[test]
fn opcodes_are_normalized() {
    let mut class = ClassBuilder::new("T");
    let (double, text) = (class.double(2.5) as u8, class.string("s"));
    let index = class.interface_method_ref("I", "m", "(J)Z");
    let invoke = Invoke { kind: InvokeKind::Interface, index, argument_slots: 3, result: Kind::Boolean };
    let cases: &[(&[u8], _)] = &[
        (&[0x02], Int(-1)),
        (&[0x11, 0xFF, 0], Int(-256)),
        (&[0x14, 0, double], Wide(Kind::Double, 0)),
        (&[0x12, text as u8], Constant { index: text, kind: Kind::Reference }),
        (&[0x29], Load(Kind::Double, 3)),
        (&[0xC4, 0x37, 1, 0], Store(Kind::Long, 256)),
        (&[0x84, 1, 0xFE], Increment(1, -2)),
        (&[0xC4, 0x84, 1, 0, 0x80, 0], Increment(256, i16::MIN)),
        (&[0x34], ArrayLoad(Kind::Char)),
        (&[0x5D], Stack(StackOp::Dup2X1)),
        (&[0x72], Binary(BinaryOp::Rem, Kind::Float)),
        (&[0x7D], Binary(BinaryOp::Ushr, Kind::Long)),
        (&[0x89], Convert(Kind::Long, Kind::Float)),
        (&[0x8C], Convert(Kind::Float, Kind::Long)),
        (&[0x92], Convert(Kind::Int, Kind::Char)),
        (&[0x98], CompareFloat { kind: Kind::Double, unordered: 1 }),
        (&[0xA3, 0xFF, 0xFF], If(Condition::Gt, Operands::IntInt, Position(0))),
        (&[0xC7, 0, 0], If(Condition::Ne, Operands::RefNull, Position(1))),
        (&[0xB9, 0, index as u8, 3, 0], invoke),
        (&[0xBC, 7], NewArray(Kind::Double)),
    ];
    for &(bytes, expected) in cases {
        // After a return, an instruction needs no operands.
        let body = decode_in(class.clone(), "()V", CodeSpec::new(0, 300, &[&[0xB1], bytes].concat())).unwrap();
        assert_eq!(body.instructions[1..], [expected]);
        assert!(body.wide_constants.iter().all(|&bits| bits == 2.5f64.to_bits()));
    }
}

fn table_switch(default: i32, low: i32, high: i32, offsets: &[i32]) -> Vec<u8> {
    let operands = [&[default, low, high], offsets].concat().into_iter().flat_map(i32::to_be_bytes);
    [0x1A, 0xAA, 0, 0].into_iter().chain(operands).chain([0xB1, 0xB1]).collect()
}

#[test]
fn flow_facts_cover_reachable_code() {
    let body: Body = decode("(I)V", CodeSpec::new(1, 1, &table_switch(23, 5, 6, &[-1, 23]))).unwrap();
    assert_eq!(body.switches[0].cases, [(5, Position(0)), (6, Position(2))]);
    assert!(body.successors(Position(1)).eq([0, 2, 2].map(Position)));
    assert!(body.positions().map(|p| body.bci(p)).eq([0, 1, 24, 25]));
    assert!(body.positions().map(|p| body.stack_depth(p)).eq([Some(0), Some(1), Some(0), None]));
    assert!(body.positions().map(|p| body.is_block_start(p)).eq([true, false, true, false]));
    assert!(body.positions().map(|p| body.is_backward_target(p)).eq([true, false, false, false]));
}

#[test]
fn malformed_code_is_refused() {
    let cases: &[(&[u8], &str)] = &[
        (&[0xCA], "Bad instruction"),
        (&[0x10], "ends inside"),
        (&[0xA7, 0, 1], "Illegal target"),
        (&[0xA7, 0xFF, 0], "Illegal target"),
        (&[0x1E, 0xB1], "Illegal local"),
        (&[0xB2, 0, 2, 0xB1], "Illegal type"),
        (&[0x57, 0xB1], "underflow"),
        (&[0x09, 0x03, 0xB1], "overflow"),
        (&[0x03, 0xA7, 0xFF, 0xFF], "Inconsistent stack"),
        (&[0x00], "Falling off"),
        (&table_switch(23, i32::MIN, i32::MAX, &[]), "ends inside"),
        (&table_switch(23, 1, 0, &[]), "Low key"),
    ];
    for (bytes, expected) in cases {
        let error = decode("()V", CodeSpec::new(2, 1, bytes)).unwrap_err();
        assert!(error.message.contains(expected), "{bytes:?}: {error}");
    }
    let split = CodeSpec { handlers: &[[0, 1, 2, 0]], ..CodeSpec::new(1, 0, &[0x10, 0, 0xB1]) };
    assert_eq!(decode("()V", split).unwrap_err().message, "Illegal exception table entry");
}

#[test]
fn only_methods_with_both_many_blocks_and_a_huge_frame_are_too_complex() {
    let jumps = [[0xA7, 0, 3].repeat(20_000), vec![0xB1]].concat();
    let straight = [vec![0; 60_000], vec![0xB1]].concat();
    assert!(decode("()V", CodeSpec::new(0, 1000, &jumps)).is_ok());
    assert!(decode("()V", CodeSpec::new(0, 0xFFFF, &straight)).is_ok());
    assert_eq!(decode("()V", CodeSpec::new(0, 0xFFFF, &jumps)).unwrap_err().message, "Method is too complex");
}
